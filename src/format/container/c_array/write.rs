//! A model as C source: a new file, or the one that it came from with other bytes in its array.

use std::io;

use super::initializer::{Initializer, LiteralStyle};
use super::read::Array;
use crate::data::Data;
use crate::format::Written;
use crate::format::flatbuffer::ALIGNMENT;

/// Compiles as C11 and as C++11. The array is named after `stem`. A header's array is private to each includer.
pub fn source(parts: Vec<Data>, stem: &str, is_header: bool) -> Vec<Data> {
    let initializer = Initializer::new(parts, LiteralStyle::Unsigned, "\n");
    let (name, len) = (identifier(stem), initializer.count());
    let length_type = if len > u32::MAX.into() { "unsigned long long" } else { "unsigned int" };
    let (array, length) =
        (format!("const unsigned char {name}[]"), format!("const {length_type} {name}_len"));
    let (preamble, storage) = match is_header {
        true => ("#pragma once\n".into(), "static "),
        false => (format!("extern {array};\nextern {length};\n"), ""),
    };
    let head = format!(
        "{preamble}\n#ifndef __cplusplus\n#include <stdalign.h>\n#endif\n\nalignas({ALIGNMENT}) {storage}{array} = {{"
    );
    let tail = format!("\n}};\n{storage}{length} = {len};\n");
    vec![head.into_bytes().into(), Data::new(initializer), tail.into_bytes().into()]
}

/// A C identifier for a file name. The prefix keeps it from being a keyword, or starting with a digit.
pub fn identifier(stem: &str) -> String {
    let mut name = String::from("g");
    for word in
        stem.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
    {
        name.push('_');
        name.push_str(word);
    }
    if name == "g" { "g_model".into() } else { name }
}

impl Array {
    /// The whole source file, with a new model and its length. Names, types, linkage and sections are what firmware
    /// links against, so nothing else changes.
    pub fn with_model(&self, Written { parts, mut warnings }: Written) -> io::Result<Written> {
        let has_returns = self.text.read_up_to(0, 4096)?.contains(&b'\r');
        let line_break =
            [if self.is_macro { " \\" } else { "" }, if has_returns { "\r\n" } else { "\n" }].concat();
        let initializer = Initializer::new(parts, self.style, &line_break);
        let (old, new) = (self.content.len(), initializer.count());
        let mut edits = vec![(self.span.clone(), Data::new(initializer))];
        if self.style != LiteralStyle::Strings {
            edits.push((self.span.end..self.span.end, line_break.into_bytes().into()));
        }
        if new != old {
            for number in &self.lengths {
                edits.push((number.span.clone(), (number.value - old + new).to_string().into_bytes().into()));
            }
            warnings.extend(self.stale_length().map(|remedy| {
                format!("The array {} had {old} bytes, and now has {new}. {remedy}", self.name)
            }));
        }
        edits.sort_by_key(|(span, _)| span.start);
        let (mut parts, mut done) = (Vec::new(), 0);
        for (span, text) in edits {
            parts.extend(self.text.slice(done, span.start.saturating_sub(done)));
            parts.push(text);
            done = span.end;
        }
        parts.extend(self.text.slice(done, self.text.len() - done));
        parts.retain(|part| !part.is_empty());
        Ok(Written { parts, warnings })
    }

    /// A warning if the old length may still stand somewhere.
    fn stale_length(&self) -> Option<String> {
        match self.equal_numbers.first() {
            Some(number) => Some(format!(
                "{} in line {} has the old length too, and was left as it is.",
                number.name, number.line
            )),
            None if self.has_sizeof || self.lengths.iter().any(|number| !number.is_bound) => None,
            None => Some("This source has no constant for that. If another file has, change it.".into()),
        }
    }
}
