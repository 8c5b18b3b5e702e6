//! What someone typed, as terms. A term keeps every reading that it allows: `32` is a size, an index, and part of
//! a name.

use crate::graph::Reference;
use crate::schema::DType;

const QUOTES: [char; 7] = ['"', '\'', '`', '“', '”', '‘', '’'];

pub struct Term {
    /// The term in lower case.
    pub text: String,
    /// The term without `_` and `-`, so that `conv2d` is `CONV_2D`.
    pub operator: String,
    pub dtype: Option<DType>,
    pub shape: Option<Vec<Size>>,
    pub index: Option<Index>,
}

#[derive(Debug, PartialEq)]
pub enum Size {
    Fixed(i64),
    /// Any size that is not a number.
    Dynamic,
    /// A symbol or an expression, as `plain_expression` spells it.
    Spelled(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Index {
    /// `t12`, `op12` or `1:t12`
    Of(Reference),
    /// `#12`: an operator's or a tensor's.
    Either(u32),
    /// `12`, which may also be a size or part of a name.
    Perhaps(u32),
}

pub fn parse(query: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    for word in words(&query.to_ascii_lowercase()) {
        // Python shows NumPy's arrays as `array([1, 8], dtype=int32)`, whose type is not the tensor's.
        let word =
            word.strip_prefix("array(").and_then(|rest| rest.split_inclusive(']').next()).unwrap_or(&word);
        // Other viewers write `float32[1,8]`.
        match word.find('[').map(|at| word.split_at(at)).filter(|(dtype, _)| dtype_of(dtype).is_some()) {
            Some((dtype, shape)) => terms.extend([Term::new(dtype), Term::new(shape)]),
            None => terms.push(Term::new(word)),
        }
    }
    terms.retain(|term| !term.text.is_empty());
    terms
}

impl Term {
    fn new(word: &str) -> Term {
        // Our own messages shorten long names with an ellipsis.
        let text = word.trim_matches(|c| QUOTES.contains(&c) || c == '…' || c == ',');
        let index = match text.strip_prefix('#') {
            Some(digits) => digits.parse().ok().map(Index::Either),
            None => Reference::parse(text).map(Index::Of).or(text.parse().ok().map(Index::Perhaps)),
        };
        let mut operator = String::new();
        normalize(text.strip_prefix("tfl.").unwrap_or(text), &mut operator);
        Term { text: text.into(), operator, dtype: dtype_of(text), shape: shape_of(text), index }
    }
}

pub fn normalize(operator: &str, into: &mut String) {
    into.clear();
    into.extend(operator.chars().filter(|c| !matches!(c, '_' | '-')).map(|c| c.to_ascii_lowercase()));
}

/// An expression without spaces and parentheses, which a size has or lacks depending on where it stands.
pub fn plain_expression(text: &str) -> String {
    text.chars().filter(|c| !matches!(c, ' ' | '(' | ')')).map(|c| c.to_ascii_lowercase()).collect()
}

/// Spaces separate words, except in brackets, in quotes, and within a shape such as `1, 56` or `1 x 56`.
fn words(query: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    let (mut depth, mut is_quoted) = (0_usize, false);
    let is_space = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}');
    for piece in query.split(is_space).filter(|piece| !piece.is_empty()) {
        match words.last_mut() {
            Some(word) if depth > 0 || is_quoted => word.extend([" ", piece]),
            Some(word) if continues_shape(word, piece) => word.push_str(piece),
            _ => words.push(piece.into()),
        }
        let opens = !is_quoted && piece.starts_with(QUOTES);
        let closes = piece.trim_end_matches(',').ends_with(QUOTES) && !(opens && piece.chars().count() == 1);
        is_quoted = (is_quoted || opens) && !closes;
        for byte in piece.bytes() {
            match byte {
                b'[' | b'(' => depth += 1,
                b']' | b')' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
    }
    words
}

fn continues_shape(word: &str, piece: &str) -> bool {
    // A longer name is more likely a term of its own, as in `conv2d, 32`.
    let is_brief = |text: &str| {
        let is_brief = |size: &Size| !matches!(size, Size::Spelled(name) if name.len() > 1);
        shape_of(text).is_some_and(|sizes| sizes.iter().all(is_brief))
    };
    let is_separator = |text: &str| matches!(text, "x" | "×" | ",");
    let is_open = word.ends_with([',', '×', 'x']) && !is_separator(word);
    is_brief(word) && (is_separator(piece) || (is_open && is_brief(piece)))
}

fn dtype_of(text: &str) -> Option<DType> {
    match text {
        "fp16" => Some(DType::F16),
        "fp32" => Some(DType::F32),
        "fp64" => Some(DType::F64),
        _ => DType::from_name(text),
    }
}

/// The shape may be unfinished, since each keystroke is searched for.
fn shape_of(text: &str) -> Option<Vec<Size>> {
    if matches!(text, "[]" | "()" | "scalar") {
        return Some(Vec::new());
    }
    let inner = text.trim_matches(['[', ']', ' ']);
    // NumPy prints an array without commas, as in `[ 1  2 32 32]`.
    let is_size = |word: &str| {
        word != "x" && (word == "?" || word.parse::<i64>().is_ok() || word.chars().all(char::is_alphabetic))
    };
    let listed: Vec<_> = inner.split(' ').collect();
    let inner = &if text.starts_with('[') && listed.len() > 1 && listed.iter().all(|word| is_size(word)) {
        listed.join(",")
    } else {
        inner.into()
    };
    let has_commas = inner.contains([',', '×']);
    let mut sizes = Vec::new();
    let mut start = 0;
    for (at, c) in inner.char_indices().chain([(inner.len(), ',')]) {
        if matches!(c, ',' | '×')
            || (c == 'x' && !has_commas && separates_sizes(&inner[start..at], &inner[at + 1..]))
        {
            let word = plain_expression(&inner[start..at]);
            start = at + c.len_utf8();
            match word.as_str() {
                "" => {}
                "?" | "-1" | "none" | "null" => sizes.push(Size::Dynamic),
                _ => sizes.push(word.parse().map_or(Size::Spelled(word), Size::Fixed)),
            }
        }
    }
    (!sizes.is_empty()).then_some(sizes)
}

/// Whether an `x` stands between sizes, as in `nxhx3`, rather than in a name, as in `1xmax_len`.
fn separates_sizes(before: &str, after: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphabetic() || c == '_';
    !before.is_empty()
        && (before.len() == 1
            || !before.ends_with(is_in_name)
            || after.starts_with(|c| !is_in_name(c))
            || before == "none")
}
