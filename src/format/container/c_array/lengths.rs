//! Which of a source's numbers are an array's length. Being equal to it is not enough, since an arena's size may be too.

use std::ops::Range;

use super::initializer::LiteralStyle;
use super::read::Array;

const LENGTH_WORDS: [&str; 5] = ["len", "size", "bytes", "sz", "count"];

/// A number that is given a name, or that bounds an array.
#[derive(Clone)]
pub struct NamedNumber {
    /// Where its digits are in the text, without a suffix such as `U`.
    pub span: Range<u64>,
    pub value: u64,
    pub line: u64,
    /// The name of the constant, or of the array that it bounds.
    pub name: String,
    pub is_bound: bool,
}

pub fn names_a_length(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_type = name.ends_with("_t") || name == "sizeof";
    LENGTH_WORDS.iter().any(|word| name.contains(word)) && !name.contains("arena") && !is_type
}

/// The numbers that equal the length of `array`: those that are its length, and those that may be anything.
pub fn of(array: &Array, all: &[Array], numbers: &[NamedNumber]) -> (Vec<NamedNumber>, Vec<NamedNumber>) {
    let len = array.content.len();
    // A string's size counts the zero that ends it.
    let values = len..=len + u64::from(array.style == LiteralStyle::Strings);
    let is_declared = |number: &NamedNumber| match number.is_bound {
        true => {
            number.name == array.name || (array.declared_at..array.span.start).contains(&number.span.start)
        }
        false => array.words.contains(&number.name),
    };
    let name_match = |number: &NamedNumber, array: &Array| {
        let (name, own) = (normalized(&number.name), normalized(&array.name));
        let has_name = name.starts_with(&own) || (own.len() > 3 && name.contains(&own));
        if has_name { own.len() } else { 0 }
    };
    let is_anothers = |number: &NamedNumber| {
        let (own, distance) =
            (name_match(number, array), |array: &Array| array.span.end.abs_diff(number.span.start));
        // The branches of an `#if` may each have an array of one name.
        all.iter().any(|other| {
            name_match(number, other) > own
                || (own > 0
                    && other.name == array.name
                    && other.content.len() == len
                    && distance(other) < distance(array))
        })
    };
    let equal = numbers.iter().filter(|number| values.contains(&number.value));
    let equal: Vec<_> = equal.filter(|number| !is_anothers(number)).cloned().collect();
    let is_length = |number: &NamedNumber| !number.is_bound && names_a_length(&number.name);
    let is_named_after = |number: &NamedNumber| is_length(number) && name_match(number, array) > 0;
    let has_own = equal.iter().any(is_named_after);
    let is_alone = all.iter().filter(|other| other.content.len() == len).count() == 1;
    let is_about_model = |number: &NamedNumber| {
        let name = normalized(&number.name);
        let mut topics = array.name.split('_').filter(|word| word.len() > 3).chain(["model", "tflite"]);
        LENGTH_WORDS.contains(&&*name)
            || name == "length"
            || topics.any(|topic| name.contains(&normalized(topic)))
    };
    equal.into_iter().partition(|number| {
        is_declared(number)
            || is_named_after(number)
            || (!has_own && is_alone && is_length(number) && is_about_model(number))
    })
}

/// `g_face_len` and `kFaceLen` both start with `face`.
fn normalized(name: &str) -> String {
    let constant = name.strip_prefix('k').filter(|rest| rest.starts_with(char::is_uppercase));
    name.strip_prefix("g_").or(constant).unwrap_or(name).replace('_', "").to_ascii_lowercase()
}
