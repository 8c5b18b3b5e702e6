//! Values as people type or paste them: `1, -1, 16`, `[1 2 3]` or `[[0, 0], [1, 1]]`.

use crate::edit::Outcome;
use crate::graph::MAX_RANK;

const MAX_BYTES: usize = 1 << 20;

pub struct Literal {
    pub items: Vec<String>,
    /// What the brackets say, if there are any.
    pub shape: Option<Vec<i32>>,
}

impl Literal {
    pub fn parse(text: &str) -> Outcome<Literal> {
        if text.len() > MAX_BYTES {
            return Err("The values take more than 1 MB of text. Save them as a .npy file.".into());
        }
        // Editors and documents put these in place of a hyphen and a blank.
        let text = text.replace(['−', '–'], "-").replace(['\u{feff}', '\u{200b}'], " ");
        let packed: String = text.split_whitespace().collect();
        if [",,", "[,", "(,"].iter().any(|gap| packed.contains(gap)) || packed.starts_with(',') {
            return Err("A value is missing ahead of a comma.".into());
        }
        let spaced = text.replace(['[', '('], " [ ").replace([']', ')'], " ] ").replace(',', " ");
        let words: Vec<_> = spaced.split_whitespace().collect();
        let items = words.iter().filter(|word| !["[", "]"].contains(word)).map(|&word| word.to_owned());
        let items: Vec<_> = items.collect();
        if words.is_empty() {
            return Err("No value was given. An empty list is written [].".into());
        }
        if items.len() == words.len() {
            return Ok(Literal { items, shape: None });
        }
        let mut rest = &words[..];
        let shape = shape(&mut rest, MAX_RANK).filter(|_| rest.is_empty());
        let shape = shape.ok_or("The brackets do not pair up, or the rows differ in length.")?;
        Ok(Literal { items, shape: Some(shape) })
    }
}

/// Takes one value or list off `words`.
fn shape(words: &mut &[&str], depth: usize) -> Option<Vec<i32>> {
    match *words.split_off_first()? {
        "[" => {}
        "]" => return None,
        _ => return Some(Vec::new()),
    }
    let (mut count, mut row) = (0, None);
    while *words.first()? != "]" {
        let own = shape(words, depth.checked_sub(1)?)?;
        (*row.get_or_insert_with(|| own.clone()) == own).then(|| count += 1)?;
    }
    words.split_off_first();
    Some([vec![count], row.unwrap_or_default()].concat())
}
