//! A tokenizer for C. It reads in chunks, since the source is six times the size of its model.

use std::io;

use crate::data::{Concatenation, Data};
use crate::format::error::{Cause, ReadError};

const CHUNK: usize = 1 << 20;
const MAX_WORD: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    /// A number or a character. `None` if it is no integer.
    Number(Option<i64>),
    /// An identifier or a keyword. Its text is in `Tokens::word`.
    Word,
    /// The quote that opens a string. `Tokens::character` gives the rest.
    Quote,
    Punctuation(u8),
    End,
}

/// Whether a file with these first bytes may be text.
pub fn may_be_text(head: &[u8]) -> bool {
    !head.contains(&0) || matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0xef, 0xbb, 0xbf, ..])
}

/// The text as UTF-8, in at most `limit` bytes of memory. PowerShell writes `xxd -i > model.h` as UTF-16.
pub fn decoded(file: &Data, limit: u64) -> Result<Data, ReadError> {
    // `encoding_rs` would add the tables of every other encoding to the page's download.
    let code_unit = match file.read_up_to(0, 2)?[..] {
        [0xff, 0xfe] => u16::from_le_bytes,
        [0xfe, 0xff] => u16::from_be_bytes,
        _ => return Ok(file.clone()),
    };
    if file.len() / 2 > limit {
        return Err(Cause::UnpacksTooLarge.into());
    }
    let (mut text, mut units) = (Concatenation::default(), Vec::new());
    file.for_each_chunk(|offset, chunk| {
        let pairs = chunk.as_chunks().0.iter().skip(usize::from(offset == 0));
        units.extend(pairs.map(|&pair| code_unit(pair)));
        // A chunk may end between the two halves of a surrogate pair.
        let first_half = units.pop_if(|unit| (0xd800..0xdc00).contains(unit));
        text.push(String::from_utf16_lossy(&units).into_bytes().into());
        units = Vec::from_iter(first_half);
        Ok(())
    })?;
    Ok(Data::new(text))
}

pub struct Tokens<'a> {
    file: &'a Data,
    chunk: Vec<u8>,
    at: usize,
    /// How much of the file has been fetched.
    pub fetched: u64,
    pub line: u64,
    pub word: Vec<u8>,
    /// Where the latest token starts, and where the one before it ended.
    pub start: u64,
    pub previous_end: u64,
    /// Whether a line ended, without a backslash, before the latest token.
    pub starts_line: bool,
    /// A failed read gives `Token::End`, and its error is kept here.
    pub failure: Option<io::Error>,
}

impl<'a> Tokens<'a> {
    pub fn new(file: &'a Data) -> Tokens<'a> {
        Tokens {
            file,
            chunk: Vec::new(),
            at: 0,
            fetched: 0,
            line: 1,
            word: Vec::new(),
            start: 0,
            previous_end: 0,
            starts_line: true,
            failure: None,
        }
    }

    pub fn position(&self) -> u64 {
        self.fetched - (self.chunk.len() - self.at) as u64
    }

    pub fn next(&mut self) -> Token {
        (self.previous_end, self.starts_line) = (self.position(), false);
        loop {
            self.start = self.position();
            let Some(byte) = self.take() else { return Token::End };
            match byte {
                b'/' if self.take_if(b'/') => self.skip_line(),
                b'/' if self.take_if(b'*') => self.skip_comment(),
                b'"' => return Token::Quote,
                b'\'' => {
                    let value = self.character(b'\'');
                    return Token::Number(value.filter(|_| self.take_if(b'\'')));
                }
                b'0'..=b'9' => return Token::Number(integer(self.read_word(byte))),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                    self.read_word(byte);
                    return Token::Word;
                }
                b'\\' => {
                    self.take_if(b'\r');
                    self.take_if(b'\n');
                }
                b'\r' | b'\n' => self.starts_line = true,
                // Non-ASCII bytes count as spaces, since text copied from a web page has no-break spaces.
                ..=b' ' | 0x7f.. => {}
                _ => return Token::Punctuation(byte),
            }
        }
    }

    /// The next value inside quotes. `None` once they close, or the line ends.
    pub fn character(&mut self, quote: u8) -> Option<i64> {
        loop {
            let byte = self.take().filter(|&byte| byte != quote && byte != b'\n')?;
            if byte != b'\\' {
                return Some(byte.into());
            }
            if let Some(b'0'..=b'7') = self.peek() {
                return Some(self.digits(8, 3));
            }
            return Some(match self.take()? {
                b'x' => self.digits(16, 8),
                b'\r' | b'\n' => {
                    self.take_if(b'\n');
                    continue;
                }
                b'a' => 7,
                b'b' => 8,
                b't' => 9,
                b'n' => 10,
                b'v' => 11,
                b'f' => 12,
                b'r' => 13,
                b'e' => 27,
                byte @ (b'\\' | b'\'' | b'"' | b'?') => byte.into(),
                _ => i64::MAX,
            });
        }
    }

    fn digits(&mut self, radix: u32, limit: usize) -> i64 {
        let mut value = 0;
        for _ in 0..limit {
            let Some(digit) = self.peek().and_then(|byte| char::from(byte).to_digit(radix)) else {
                break;
            };
            self.take();
            value = value * i64::from(radix) + i64::from(digit);
        }
        value
    }

    fn read_word(&mut self, first: u8) -> &[u8] {
        self.word.clear();
        self.word.push(first);
        while let Some(byte) = self.peek().filter(|&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            self.at += 1;
            if self.word.len() < MAX_WORD {
                self.word.push(byte);
            }
        }
        &self.word
    }

    fn skip_line(&mut self) {
        self.starts_line = true;
        while let Some(byte) = self.take().filter(|byte| !b"\r\n".contains(byte)) {
            if byte == b'\\' {
                self.take_if(b'\r');
                self.take_if(b'\n');
            }
        }
    }

    fn skip_comment(&mut self) {
        while self.take().is_some_and(|byte| !(byte == b'*' && self.take_if(b'/'))) {}
    }

    fn take_if(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.take().is_some()
    }

    fn take(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.at += 1;
        self.line += u64::from(byte == b'\n');
        Some(byte)
    }

    #[inline]
    fn peek(&mut self) -> Option<u8> {
        self.chunk.get(self.at).copied().or_else(|| self.fetch())
    }

    #[cold]
    fn fetch(&mut self) -> Option<u8> {
        let bytes =
            self.file.read_up_to(self.fetched, CHUNK).map_err(|cause| self.failure = Some(cause)).ok()?;
        self.fetched += bytes.len() as u64;
        self.chunk = bytes;
        self.at = 0;
        self.chunk.first().copied()
    }
}

fn integer(mut word: &[u8]) -> Option<i64> {
    while let [rest @ .., b'u' | b'U' | b'l' | b'L'] = word {
        word = rest;
    }
    let (radix, digits) = match word {
        [b'0', b'x' | b'X', digits @ ..] if !digits.is_empty() => (16, digits),
        [b'0', b'b' | b'B', digits @ ..] if !digits.is_empty() => (2, digits),
        [b'0', digits @ ..] => (8, digits),
        digits => (10, digits),
    };
    digits.iter().try_fold(0i64, |value, &byte| {
        value.checked_mul(radix.into())?.checked_add(char::from(byte).to_digit(radix)?.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn utf16_keeps_a_character_that_lies_across_two_chunks() {
        // After the byte order mark, the first half of the pair is the last unit of the first megabyte.
        let text = " ".repeat((1 << 19) - 2) + "\u{1f600};";
        for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
            let file: Vec<u8> = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(bytes_of).collect();
            assert!(decoded(&file.into(), u64::MAX).unwrap().read().unwrap() == text.as_bytes());
        }
    }
}
