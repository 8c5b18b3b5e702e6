//! Shapes as people type them: `1x224x224x3`, `1×224×224×3`, `[N, 224, 224, 3]`, `(None, 224, 224, 3)`.

use crate::graph::MAX_RANK;
use crate::infer::{Size, Symbol};

/// A dimension's name ends up in expressions in Python's syntax, where these words mean something else.
const RESERVED: &str = "min max and as assert async await break class continue def del elif else except finally for \
    from global if import in is lambda nonlocal not or pass raise return try while with yield True False";

pub fn parse(text: &str) -> Result<Vec<Size>, String> {
    let text = text.trim();
    let bracketed = [('[', ']'), ('(', ')')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close));
    // Python writes a shape of rank 1 as `(3,)`.
    let inner = bracketed.map_or(text, |inner| inner.trim().strip_suffix(',').unwrap_or(inner)).trim();
    if (inner.is_empty() && bracketed.is_some()) || text == "scalar" {
        return Ok(Vec::new());
    }
    let words: Vec<_> = match () {
        _ if inner.contains([',', '×']) => inner.split([',', '×']).collect(),
        // NumPy prints an array without commas.
        _ if bracketed.is_some() && inner.split_whitespace().all(|word| word.parse::<i64>().is_ok()) => {
            inner.split_whitespace().collect()
        }
        _ => split_at_x(inner),
    };
    if words.len() > MAX_RANK {
        return Err(format!("A shape can have at most {MAX_RANK} dimensions."));
    }
    words
        .into_iter()
        .map(|word| size(word.trim()).map_err(|cause| format!("{text:?} is not a shape: {cause}.")))
        .collect()
}

/// An `x` between lower-case letters belongs to a name, as in `1xmax_len`.
fn split_at_x(text: &str) -> Vec<&str> {
    let in_name = |neighbour: Option<char>| neighbour.is_none_or(|c| c.is_ascii_lowercase() || c == '_');
    let in_number =
        |neighbour: Option<char>| neighbour.is_some_and(|c| c.is_ascii_digit() || " ?-".contains(c));
    let (mut words, mut start) = (Vec::new(), 0);
    for (at, letter) in text.match_indices(['x', 'X']) {
        let (before, after) = (text[..at].chars().next_back(), text[at + 1..].chars().next());
        let separates = if letter == "x" {
            !(in_name(before) && in_name(after))
        } else {
            in_number(before) && in_number(after)
        };
        if separates {
            words.push(&text[start..at]);
            start = at + 1;
        }
    }
    words.push(&text[start..]);
    words
}

fn size(word: &str) -> Result<Size, String> {
    let is_name = word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !word.contains("__");
    match word {
        "" => Err("a dimension is missing; write one as 1x96x96x3 or N,96,96,3, and a scalar as []".into()),
        "-1" | "?" | "None" | "none" | "null" => Ok(Size::Dynamic),
        _ if RESERVED.split(' ').any(|reserved| reserved == word) || Symbol::is_reserved(word) => {
            Err(format!("{word} cannot be used as a name"))
        }
        _ if is_name => Ok(Size::Named(word.into())),
        _ if word.bytes().all(|byte| byte.is_ascii_digit()) => word
            .parse()
            .map(Size::Fixed)
            .map_err(|_| format!("{word} is above the largest size, {}", i32::MAX)),
        _ => Err(format!("{word:?} is neither a size, nor a name, nor one of -1, ? and None")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let word = |size| match size {
            Size::Fixed(size) => size.to_string(),
            Size::Named(name) => name,
            Size::Dynamic => "?".into(),
        };
        parse(text).map_or("error".into(), |sizes| sizes.into_iter().map(word).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn every_usual_spelling_reads() {
        for text in
            ["1x224x0x3", "1×224×0×3", "[1, 224, 0, 3]", " 1 x 224 x 0 x 3 ", "1X224X0X3", "(1,224,0,3)"]
        {
            assert_eq!(read(text), "1 224 0 3", "{text}");
        }
        for text in ["(None, 8)", "-1x8", "?x8", "[-1,8]", "Nonex8"] {
            assert_eq!(read(text), "? 8", "{text}");
        }
        assert_eq!(["[]", "()", "(3,)"].map(read), ["", "", "3"]);
    }

    #[test]
    fn an_x_in_a_name_is_no_separator() {
        assert_eq!(
            ["NxHxWx3", "1xmax_len", "batchx8", "1xindex", "x,X"].map(read),
            ["N H W 3", "1 max_len", "batch 8", "1 index", "x X"]
        );
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "1x", "1xx3", "1,,3", "-2", "1.5", "[1,2", "1 2", "max,3", "3000000000"] {
            assert_eq!(read(text), "error", "{text}");
        }
    }
}
