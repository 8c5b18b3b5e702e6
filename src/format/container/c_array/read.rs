//! Finds the lists of numbers, and the strings, whose bytes are a model.

use std::ops::Range;

use super::initializer::LiteralStyle;
use super::lengths::{self, NamedNumber};
use super::tokens::Token::{self, End, Number, Punctuation, Quote, Word};
use super::tokens::{Tokens, decoded, may_be_text};
use crate::data::{Concatenation, Data, Source};
use crate::format::error::{Cause, ReadError};
use crate::format::read::format_of;

type Result<T> = std::result::Result<T, ReadError>;

/// Text that has shown no model after this long is taken to hold none.
const MAX_PREAMBLE: u64 = 64 << 20;
/// C fills an array with zeros up to its declared size. If more than this many are missing, the array is cut short.
const MAX_IMPLIED_ZEROS: u64 = 4096;
const CHUNK: usize = 1 << 20;
const MAX_WORDS: usize = 32;
const MAX_NAMED_NUMBERS: usize = 1 << 16;
/// Lengths are sought among no more arrays than this, since each is compared with every other.
const MAX_MEASURED: usize = 64;

/// A model in C source, and what it takes to put another in its place.
pub struct Array {
    pub name: String,
    pub content: Data,
    /// False for a bare list of bytes, which has no names to keep.
    pub is_declared: bool,
    /// The whole source, as UTF-8.
    pub(super) text: Data,
    pub(super) declared_at: u64,
    /// The identifiers and keywords of its declaration.
    pub(super) words: Vec<String>,
    /// Where its bytes are in the text.
    pub(super) span: Range<u64>,
    pub(super) style: LiteralStyle,
    pub(super) is_macro: bool,
    pub(super) lengths: Vec<NamedNumber>,
    /// Other numbers that equal its length.
    pub(super) equal_numbers: Vec<NamedNumber>,
    pub(super) has_sizeof: bool,
}

/// The arrays that are models. Together they take at most `limit` bytes.
pub fn models(file: &Data, limit: u64) -> Result<Vec<Array>> {
    if !may_be_text(&file.read_up_to(0, 1024)?) {
        return Ok(Vec::new());
    }
    let text = &decoded(file, limit)?;
    let tokens = Tokens::new(text);
    let mut parser =
        Parser { text, tokens, budget: limit, models: Vec::new(), numbers: Vec::new(), has_sizeof: false };
    let result = parser.run();
    if let Some(cause) = parser.tokens.failure {
        return Err(cause.into());
    }
    result?;
    let mut models = parser.models;
    let measured = models.len().min(MAX_MEASURED);
    for index in 0..measured {
        let (own, others) = lengths::of(&models[index], &models[..measured], &parser.numbers);
        let array = &mut models[index];
        (array.lengths, array.equal_numbers, array.has_sizeof) = (own, others, parser.has_sizeof);
    }
    Ok(models)
}

/// What has been seen of the declaration that an array belongs to.
#[derive(Default)]
struct Declaration {
    start: u64,
    /// The latest identifiers and keywords.
    words: Vec<String>,
    /// The word before `[`.
    name: Option<String>,
    size: Option<u64>,
    /// Where the latest `{` ends.
    brace: Option<u64>,
    /// Whether this is a preprocessor directive.
    is_directive: bool,
}

impl Declaration {
    fn restart(&mut self, start: u64) {
        *self = Declaration { start, is_directive: self.is_directive, ..Declaration::default() };
    }

    fn add_word(&mut self, word: &[u8]) {
        if self.words.len() == MAX_WORDS {
            self.words.remove(0);
        }
        self.words.push(String::from_utf8_lossy(word).into());
    }

    fn style(&self) -> LiteralStyle {
        let has = |word| self.words.iter().any(|own| own == word);
        match () {
            _ if has("int8_t") || has("signed") => LiteralStyle::Signed,
            _ if has("char") && !has("unsigned") => LiteralStyle::Characters,
            _ => LiteralStyle::Unsigned,
        }
    }
}

/// The bytes of a list or a string, collected while they may still be a model.
#[derive(Default)]
struct Bytes {
    full: Concatenation,
    chunk: Vec<u8>,
    is_model: bool,
}

struct Parser<'a> {
    text: &'a Data,
    tokens: Tokens<'a>,
    budget: u64,
    models: Vec<Array>,
    numbers: Vec<NamedNumber>,
    has_sizeof: bool,
}

impl Parser<'_> {
    fn run(&mut self) -> Result<()> {
        let (mut declaration, mut previous) = (Declaration::default(), End);
        // A directive may stand in the middle of a declaration.
        let mut interrupted = Declaration::default();
        let mut token = self.tokens.next();
        while token != End && (self.tokens.fetched <= MAX_PREAMBLE || !self.models.is_empty()) {
            let start = self.tokens.start;
            if declaration.is_directive && self.tokens.starts_line {
                (declaration, previous) = (std::mem::take(&mut interrupted), End);
            }
            if let Number(Some(value)) = token {
                self.note(value as u64, previous, &declaration);
            }
            // A namespace or a function opens with a brace too, and the declaration starts after that.
            if token == Word
                && (previous == Punctuation(b'{') || (previous == End && declaration.brace.is_some()))
            {
                declaration.restart(start);
            }
            match token {
                Number(size) if previous == Punctuation(b'[') => {
                    declaration.size = size.and_then(|size| size.try_into().ok());
                }
                Number(_) | Punctuation(b'-') | Quote => {
                    (previous, token) = (token, self.array(token, previous, &declaration)?);
                    continue;
                }
                Word if declaration.brace.is_none() => {
                    self.has_sizeof |= self.tokens.word == b"sizeof";
                    declaration.add_word(&self.tokens.word);
                }
                Punctuation(b'#') if !declaration.is_directive => {
                    let directive = Declaration { start, is_directive: true, ..Declaration::default() };
                    interrupted = std::mem::replace(&mut declaration, directive);
                }
                Punctuation(b'[') if previous == Word => declaration.name = declaration.words.last().cloned(),
                Punctuation(b'{') => declaration.brace = Some(start + 1),
                Punctuation(b';' | b'}') => declaration.restart(start),
                _ => {}
            }
            (previous, token) = (token, self.tokens.next());
        }
        Ok(())
    }

    /// Remembers the latest token, a number, if it stands where a length could.
    fn note(&mut self, value: u64, previous: Token, declaration: &Declaration) {
        let is_bound =
            previous == Punctuation(b'[') || (previous == Punctuation(b',') && declaration.brace.is_none());
        let is_value = matches!(previous, Word | Punctuation(b'=' | b'{' | b'(' | b')'));
        // A model is longer than its 8-byte header, so a smaller number is not its length.
        if value <= 8 || !(is_bound || is_value) || self.numbers.len() == MAX_NAMED_NUMBERS {
            return;
        }
        let words = &declaration.words;
        let name = match previous {
            Punctuation(b'[') => declaration.name.as_ref(),
            _ => words.iter().rfind(|word| lengths::names_a_length(word)).or(words.last()),
        };
        let suffix = self.tokens.word.iter().rev().take_while(|byte| b"uUlL".contains(byte)).count();
        let span = self.tokens.start..self.tokens.position().saturating_sub(suffix as u64);
        // In `aligned(16)`, the number is not named.
        let name = name.filter(|name| previous != Punctuation(b'(') || lengths::names_a_length(name));
        if let Some(name) = name.filter(|_| !span.is_empty()).cloned() {
            self.numbers.push(NamedNumber { span, value, line: self.tokens.line, name, is_bound });
        }
    }

    /// Reads what starts at `first`, and keeps it if it is a model. Gives the token after it.
    fn array(&mut self, first: Token, previous: Token, declaration: &Declaration) -> Result<Token> {
        let mut bytes = Bytes::default();
        // The first byte may have a cast.
        let start = declaration.brace.filter(|_| previous == Punctuation(b')') && first != Quote);
        let start = start.unwrap_or(self.tokens.previous_end);
        let next = if first == Quote { self.strings(&mut bytes)? } else { self.list(first, &mut bytes)? };
        if !bytes.is_model {
            return Ok(next);
        }
        match next {
            Punctuation(b'}' | b';') => {}
            Punctuation(b',' | b')') if first == Quote => {}
            // When `xxd -i` reads standard input, it writes a bare list of bytes.
            End if first != Quote && declaration.brace.is_none() => {}
            End => return Err(Cause::Container("is cut short: its C array is never closed").into()),
            _ => return Err(self.stray()),
        }
        let len = bytes.full.size() + bytes.chunk.len() as u64;
        let implied = declaration.size.and_then(|size| size.checked_sub(len)).unwrap_or(0);
        if implied <= MAX_IMPLIED_ZEROS && first != Quote {
            (0..implied).try_for_each(|_| self.push(&mut bytes, Some(0)).map(drop))?;
        }
        bytes.chunk.shrink_to_fit();
        bytes.full.push(bytes.chunk.into());
        self.budget = self.budget.checked_sub(1024).ok_or(Cause::UnpacksTooLarge)?;
        let span = start..if first == Quote { self.tokens.previous_end } else { self.tokens.start };
        while self.numbers.pop_if(|number| number.span.start >= span.start).is_some() {}
        let name = declaration.name.as_ref().or(declaration.words.last());
        self.models.push(Array {
            name: name.map_or("model", |name| name).into(),
            content: Data::new(bytes.full),
            is_declared: name.is_some(),
            text: self.text.clone(),
            declared_at: declaration.start,
            words: declaration.words.clone(),
            span,
            style: if first == Quote { LiteralStyle::Strings } else { declaration.style() },
            is_macro: declaration.is_directive,
            lengths: Vec::new(),
            equal_numbers: Vec::new(),
            has_sizeof: false,
        });
        Ok(next)
    }

    fn list(&mut self, mut token: Token, bytes: &mut Bytes) -> Result<Token> {
        loop {
            if token == Punctuation(b'(') {
                // A cast, as in `(char)0xff`.
                token = self.tokens.next();
                while token == Word {
                    token = self.tokens.next();
                }
                if token != Punctuation(b')') {
                    return Ok(token);
                }
                token = self.tokens.next();
            }
            let sign = if token == Punctuation(b'-') { -1 } else { 1 };
            if sign < 0 {
                token = self.tokens.next();
            }
            let Number(value) = token else { return Ok(token) };
            let may_be_model = self.push(bytes, value.map(|value| sign * value))?;
            token = self.tokens.next();
            if token != Punctuation(b',') || !may_be_model {
                return Ok(token);
            }
            token = self.tokens.next();
        }
    }

    /// Reads adjacent string literals, which C joins into one.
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

    /// Appends a byte, and says whether the bytes may still be a model.
    fn push(&mut self, bytes: &mut Bytes, value: Option<i64>) -> Result<bool> {
        let Some(value @ -128..=255) = value else {
            return if bytes.is_model { Err(self.stray()) } else { Ok(false) };
        };
        bytes.chunk.push(value as u8);
        if !bytes.is_model {
            bytes.is_model = format_of(&bytes.chunk).is_some();
            return Ok(bytes.is_model || bytes.chunk.len() < 8);
        }
        self.budget = self.budget.checked_sub(1).ok_or(Cause::UnpacksTooLarge)?;
        if bytes.chunk.len() == CHUNK {
            bytes.full.push(std::mem::take(&mut bytes.chunk).into());
        }
        Ok(true)
    }

    fn stray(&self) -> ReadError {
        Cause::StrayInArray { line: self.tokens.line }.into()
    }
}
