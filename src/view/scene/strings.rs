//! Each distinct text once, with a guess at its width. The page shortens what turns out not to fit.

use indexmap::IndexMap;

use crate::schema::{is_control_or_bidi, printable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextId(pub i32);

impl TextId {
    pub const EMPTY: TextId = TextId(0);
}

/// Each text, with its width in hundredths of the font size. A `TextId` is an index into it.
pub struct Strings(IndexMap<String, i32>);

/// Texts are cut to this length: no box shows more, and a file may hold a name of any length.
const MAX_CHARS: usize = 120;

impl Strings {
    pub fn new() -> Strings {
        Strings(IndexMap::from([(String::new(), 0)]))
    }

    pub fn intern(&mut self, text: &str) -> TextId {
        let text = text.char_indices().nth(MAX_CHARS).map_or(text, |(end, _)| &text[..end]);
        if let Some(index) = self.0.get_index_of(text) {
            return TextId(index as i32);
        }
        if text.contains(is_control_or_bidi) {
            return self.intern(&printable(text));
        }
        TextId(self.0.insert_full(text.into(), text.chars().map(char_width).sum()).0 as i32)
    }

    pub fn width(&self, text: TextId, font_size: i32) -> i32 {
        (self.0[text.0 as usize] * font_size + 99) / 100
    }

    pub fn text(&self, text: TextId) -> &str {
        self.0.get_index(text.0 as usize).map_or("", |(text, _)| text)
    }

    pub fn into_table(self) -> Vec<String> {
        self.0.into_keys().collect()
    }
}

/// A character's width in hundredths of the font size, a little wider than in most system fonts.
pub fn char_width(c: char) -> i32 {
    match c {
        ' ' | ',' | '.' | ':' | ';' | 'i' | 'j' | 'l' | 'I' => 30,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '/' | '-' => 40,
        'm' | 'w' | 'M' | 'W' | '%' => 90,
        'A'..='Z' | '×' | '+' => 70,
        _ if c.is_ascii() => 60,
        _ => 100,
    }
}
