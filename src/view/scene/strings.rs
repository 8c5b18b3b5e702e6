//! Each distinct text once, with a guess at its width. The page shortens what turns out not to fit.

use std::collections::HashMap;

use crate::schema::{is_control_or_bidi, printable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextId(pub i32);

impl TextId {
    pub const EMPTY: TextId = TextId(0);
}

pub struct Strings {
    ids: HashMap<String, TextId>,
    texts: Vec<String>,
    /// Each text's width, in hundredths of the font size.
    widths: Vec<i32>,
}

/// Texts are cut to this length: no box shows more, and a file may hold a name of any length.
const MAX_CHARS: usize = 120;

impl Strings {
    pub fn new() -> Strings {
        Strings {
            ids: HashMap::from([(String::new(), TextId::EMPTY)]),
            texts: vec![String::new()],
            widths: vec![0],
        }
    }

    pub fn intern(&mut self, text: &str) -> TextId {
        let text = text.char_indices().nth(MAX_CHARS).map_or(text, |(end, _)| &text[..end]);
        if let Some(&id) = self.ids.get(text) {
            return id;
        }
        if text.contains(is_control_or_bidi) {
            return self.intern(&printable(text));
        }
        let id = TextId(self.widths.len() as i32);
        self.widths.push(text.chars().map(char_width).sum());
        self.ids.insert(text.into(), id);
        self.texts.push(text.into());
        id
    }

    pub fn width(&self, text: TextId, font_size: i32) -> i32 {
        (self.widths[text.0 as usize] * font_size + 99) / 100
    }

    pub fn text(&self, text: TextId) -> &str {
        &self.texts[text.0 as usize]
    }

    pub fn into_table(self) -> Vec<String> {
        self.texts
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
