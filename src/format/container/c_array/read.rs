//! Finds the lists of numbers, and the strings, whose bytes are a model.

use super::tokens::Token::{self, End, Mark, Number, Quote, Word};
use super::tokens::{Tokens, decoded, may_begin};
use crate::data::{Data, Source};
use crate::format::container::joined::Joined;
use crate::format::error::{Cause, ReadError};
use crate::format::read::format_of;

type Result<T> = std::result::Result<T, ReadError>;

/// Text that has shown no model after this long is taken for something else.
const LONGEST_PREAMBLE: u64 = 64 << 20;
/// C fills an array with zeros up to its declared size. More than this is a loss, and no shorthand.
const MOST_IMPLIED_ZEROS: u64 = 4096;
const CHUNK: usize = 1 << 20;

/// Each model with its array's name. Together they take at most `most` bytes.
pub fn models(file: &Data, most: u64) -> Result<Vec<(String, Data)>> {
    if !may_begin(&file.read_some(0, 1024)?) {
        return Ok(Vec::new());
    }
    let text = decoded(file, most)?;
    let mut parser = Parser { tokens: Tokens::new(&text), room: most, models: Vec::new() };
    let result = parser.run();
    match parser.tokens.failure {
        Some(cause) => Err(cause.into()),
        None => result.map(|()| parser.models),
    }
}

/// What has been seen of the declaration that an array belongs to.
#[derive(Default)]
struct Declaration {
    last_word: Vec<u8>,
    /// The word before `[`.
    name: Option<Vec<u8>>,
    size: Option<u64>,
    has_brace: bool,
}

/// A list or a string, for as long as it may be a model.
#[derive(Default)]
struct Bytes {
    full: Joined,
    chunk: Vec<u8>,
    is_model: bool,
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    room: u64,
    models: Vec<(String, Data)>,
}

impl Parser<'_> {
    fn run(&mut self) -> Result<()> {
        let (mut declaration, mut previous) = (Declaration::default(), End);
        let mut token = self.tokens.next();
        while token != End && (self.tokens.fetched <= LONGEST_PREAMBLE || !self.models.is_empty()) {
            match token {
                Number(size) if previous == Mark(b'[') => {
                    declaration.size = size.and_then(|size| size.try_into().ok());
                }
                Number(_) | Mark(b'-') | Quote => {
                    (previous, token) = (token, self.array(token, &declaration)?);
                    continue;
                }
                Word if !declaration.has_brace => declaration.last_word.clone_from(&self.tokens.word),
                Mark(b'[') if previous == Word => declaration.name = Some(declaration.last_word.clone()),
                Mark(b'{') => declaration.has_brace = true,
                Mark(b';' | b'}') => declaration = Declaration::default(),
                _ => {}
            }
            // A namespace or a function opens with a brace too, and the declaration starts after that.
            if (previous, token) == (Mark(b'{'), Word) {
                declaration = Declaration { last_word: self.tokens.word.clone(), ..Declaration::default() };
            }
            (previous, token) = (token, self.tokens.next());
        }
        Ok(())
    }

    /// Reads what starts at `first`, and keeps it if it is a model. Gives the token after it.
    fn array(&mut self, first: Token, declaration: &Declaration) -> Result<Token> {
        let mut bytes = Bytes::default();
        let next = if first == Quote { self.strings(&mut bytes)? } else { self.list(first, &mut bytes)? };
        if !bytes.is_model {
            return Ok(next);
        }
        match next {
            Mark(b'}' | b';') => {}
            Mark(b',' | b')') if first == Quote => {}
            // `xxd -i` gives standard input no declaration.
            End if first != Quote && !declaration.has_brace => {}
            End => return Err(Cause::Container("is cut short: its C array is never closed").into()),
            _ => return Err(self.stray()),
        }
        let len = bytes.full.size() + bytes.chunk.len() as u64;
        let implied = declaration.size.and_then(|size| size.checked_sub(len)).unwrap_or(0);
        if implied <= MOST_IMPLIED_ZEROS && first != Quote {
            (0..implied).try_for_each(|_| self.push(&mut bytes, Some(0)).map(drop))?;
        }
        bytes.chunk.shrink_to_fit();
        bytes.full.push(bytes.chunk.into());
        self.room = self.room.checked_sub(1024).ok_or(Cause::UnpacksTooLarge)?;
        let name = String::from_utf8_lossy(declaration.name.as_ref().unwrap_or(&declaration.last_word));
        self.models.push((if name.is_empty() { "model".into() } else { name.into() }, Data::new(bytes.full)));
        Ok(next)
    }

    fn list(&mut self, mut token: Token, bytes: &mut Bytes) -> Result<Token> {
        loop {
            if token == Mark(b'(') {
                // A cast, as in `(char)0xff`.
                token = self.tokens.next();
                while token == Word {
                    token = self.tokens.next();
                }
                if token != Mark(b')') {
                    return Ok(token);
                }
                token = self.tokens.next();
            }
            let sign = if token == Mark(b'-') { -1 } else { 1 };
            if sign < 0 {
                token = self.tokens.next();
            }
            let Number(value) = token else { return Ok(token) };
            let may_be_model = self.push(bytes, value.map(|value| sign * value))?;
            token = self.tokens.next();
            if token != Mark(b',') || !may_be_model {
                return Ok(token);
            }
            token = self.tokens.next();
        }
    }

    /// Neighbouring strings are one.
    fn strings(&mut self, bytes: &mut Bytes) -> Result<Token> {
        let mut may_be_model = true;
        loop {
            while let Some(value) = self.tokens.character(b'"') {
                may_be_model = may_be_model && self.push(bytes, Some(value))?;
            }
            match self.tokens.next() {
                Quote => {}
                other => return Ok(other),
            }
        }
    }

    /// Whether the bytes may still be a model.
    fn push(&mut self, bytes: &mut Bytes, value: Option<i64>) -> Result<bool> {
        let Some(value @ -128..=255) = value else {
            return if bytes.is_model { Err(self.stray()) } else { Ok(false) };
        };
        bytes.chunk.push(value as u8);
        if !bytes.is_model {
            bytes.is_model = format_of(&bytes.chunk).is_some();
            return Ok(bytes.is_model || bytes.chunk.len() < 8);
        }
        self.room = self.room.checked_sub(1).ok_or(Cause::UnpacksTooLarge)?;
        if bytes.chunk.len() == CHUNK {
            bytes.full.push(std::mem::take(&mut bytes.chunk).into());
        }
        Ok(true)
    }

    fn stray(&self) -> ReadError {
        Cause::StrayInArray { line: self.tokens.line }.into()
    }
}
