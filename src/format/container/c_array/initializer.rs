//! Bytes as the text of an initializer, computed as it is read.

use std::io;

use crate::data::{Concatenation, Data, Source};

const BYTES_PER_LINE: u64 = 12;

/// How bytes are written. C++ refuses a number in braces that the element type cannot hold.
#[derive(Clone, Copy, PartialEq)]
pub enum LiteralStyle {
    /// `0xff`
    Unsigned,
    /// `-1`
    Signed,
    /// `'\xff'`, since a plain `char` is signed on some processors only.
    Characters,
    /// `"\377"`
    Strings,
}

pub struct Initializer {
    bytes: Concatenation,
    /// The text of each of the 256 values in turn, all of one width.
    items: Vec<u8>,
    opening: String,
    closing: &'static str,
}

impl Initializer {
    /// Each line comes after a `line_break`.
    pub fn new(parts: Vec<Data>, style: LiteralStyle, line_break: &str) -> Initializer {
        let mut bytes = Concatenation::default();
        parts.into_iter().for_each(|part| bytes.push(part));
        let item = |byte: u8| match style {
            LiteralStyle::Unsigned => format!(" 0x{byte:02x},"),
            LiteralStyle::Signed => format!(" {:4},", byte as i8),
            LiteralStyle::Characters => format!(" '\\x{byte:02x}',"),
            LiteralStyle::Strings => format!("\\{byte:03o}"),
        };
        let (indent, closing) = if style == LiteralStyle::Strings { ("  \"", "\"") } else { (" ", "") };
        let items = (0..=255).flat_map(|byte| item(byte).into_bytes()).collect();
        Initializer { bytes, items, opening: format!("{line_break}{indent}"), closing }
    }

    pub fn count(&self) -> u64 {
        self.bytes.size()
    }

    fn width(&self) -> usize {
        self.items.len() / 256
    }

    fn text_length(&self, count: u64) -> u64 {
        let margins = (self.opening.len() + self.closing.len()) as u64;
        self.width() as u64 * count + margins * count.div_ceil(BYTES_PER_LINE)
    }
}

impl Source for Initializer {
    fn size(&self) -> u64 {
        self.text_length(self.count())
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (line_length, width) = (self.text_length(BYTES_PER_LINE), self.width());
        let lines = offset / line_length..(offset + buffer.len() as u64).div_ceil(line_length);
        let [start, end] = [lines.start, lines.end].map(|line| (line * BYTES_PER_LINE).min(self.count()));
        let mut bytes = vec![0; (end - start) as usize];
        self.bytes.read_at(start, &mut bytes)?;
        let mut text = Vec::with_capacity(buffer.len() + 2 * line_length as usize);
        for line in bytes.chunks(BYTES_PER_LINE as usize) {
            text.extend_from_slice(self.opening.as_bytes());
            for &byte in line {
                text.extend_from_slice(&self.items[usize::from(byte) * width..][..width]);
            }
            text.extend_from_slice(self.closing.as_bytes());
        }
        text.read_at(offset % line_length, buffer)
    }
}
