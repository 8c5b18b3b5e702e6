//! A file's parts as C source, computed as it is read.

use std::io;

use crate::data::{Data, Source};
use crate::format::container::joined::Joined;
use crate::format::flat::ALIGNMENT;

const IN_A_LINE: u64 = 12;
/// A line break and a space, and then ` 0x00,` for each byte.
const LINE: u64 = 2 + 6 * IN_A_LINE;

/// Compiles as C11 and as C++11. The array is named after `stem`. A header's array is private to each includer.
pub fn source(parts: Vec<Data>, stem: &str, is_header: bool) -> Vec<Data> {
    let mut bytes = Joined::default();
    parts.into_iter().for_each(|part| bytes.push(part));
    let (name, len) = (identifier(stem), bytes.size());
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
    vec![head.into_bytes().into(), Data::new(Listing(bytes)), tail.into_bytes().into()]
}

/// The prefix keeps it from being a keyword, or starting with a digit.
fn identifier(stem: &str) -> String {
    let mut name = String::from("g");
    for word in stem.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        name.push('_');
        name.push_str(word);
    }
    if name == "g" { "g_model".into() } else { name }
}

struct Listing(Joined);

impl Source for Listing {
    fn size(&self) -> u64 {
        6 * self.0.size() + 2 * self.0.size().div_ceil(IN_A_LINE)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let lines = offset / LINE..(offset + buffer.len() as u64).div_ceil(LINE);
        let [start, end] = [lines.start, lines.end].map(|line| (line * IN_A_LINE).min(self.0.size()));
        let mut bytes = vec![0; (end - start) as usize];
        self.0.read_at(start, &mut bytes)?;
        let mut text = Vec::with_capacity(buffer.len() + 2 * LINE as usize);
        let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
        for line in bytes.chunks(IN_A_LINE as usize) {
            text.extend_from_slice(b"\n ");
            for byte in line {
                text.extend_from_slice(&[b' ', b'0', b'x', digit(byte >> 4), digit(byte & 15), b',']);
            }
        }
        text.read_at(offset % LINE, buffer)
    }
}
