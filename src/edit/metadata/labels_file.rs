//! A text file of labels, as people and their tools save one.

use itertools::Itertools;

use crate::data::Data;
use crate::edit::Outcome;
use crate::format::container::c_array::decoded;
use crate::format::metadata::labels::MAX_BYTES;

/// What published label maps have for a class that is not used.
const UNUSED: &str = "???";
const MAX_CLASSES: usize = 1 << 20;

pub struct LabelsFile {
    pub labels: Vec<String>,
    /// Whether each line's leading number was taken for its class, and left out of the label.
    pub was_numbered: bool,
}

/// `needed` settles what blank lines and leading numbers mean. An error completes a sentence about the file.
pub fn read(file: &Data, needed: Option<usize>) -> Outcome<LabelsFile> {
    let text = text_of(file)?;
    let mut lines: Vec<_> = text.trim_end().split('\n').map(unquoted).collect();
    let filled = lines.iter().filter(|line| !line.is_empty()).count();
    if filled == 0 {
        return Err("holds no labels".into());
    }
    if is_structured(text.trim()) {
        return Err("holds JSON or a list in code. Give one label on each line, and nothing else".into());
    }
    if let Some(labels) = by_number(&lines, needed) {
        return Ok(LabelsFile { labels, was_numbered: true });
    }
    // Otherwise a blank line stands for a class without a name.
    if needed == Some(filled) {
        lines.retain(|line| !line.is_empty());
    }
    Ok(LabelsFile { labels: lines, was_numbered: false })
}

/// The text with `\n` for each line end.
fn text_of(file: &Data) -> Outcome<String> {
    if file.len() > MAX_BYTES {
        return Err(format!("is over the limit of {} MB for labels", MAX_BYTES >> 20));
    }
    let bytes = decoded(file, MAX_BYTES).and_then(|text| Ok(text.read()?));
    let bytes =
        bytes.map_err(|cause| format!("cannot be read: {}", cause.to_string().trim_end_matches('.')))?;
    let text =
        String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n").replace('\u{feff}', "");
    // Old Windows tools end a file with Ctrl-Z.
    let text = text.trim_end_matches('\x1a');
    let is_foreign = |c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && c != '\t';
    match text.split('\n').position(|line| line.contains(is_foreign)) {
        Some(line) => Err(format!("is not text in UTF-8, at line {}. Save it as UTF-8", line + 1)),
        None => Ok(text.into()),
    }
}

/// A spreadsheet quotes a cell that has a comma.
fn unquoted(line: &str) -> String {
    let line = line.trim();
    let inner = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let inner = inner.filter(|inner| !inner.replace("\"\"", "").contains('"'));
    inner.map_or(line.into(), |inner| inner.trim().replace("\"\"", "\""))
}

/// A dictionary with one class on each line has just the right number of lines. `[PAD]` is a label, though.
fn is_structured(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default().trim_end();
    let is_enclosed = |open: char, close: char| {
        text.starts_with(open)
            && text.ends_with(close)
            && (!first.contains(close) || first.contains(['"', '\'']))
    };
    is_enclosed('[', ']') || is_enclosed('{', '}') || first.replace(' ', "") == "item{"
}

/// The labels of lines such as `0 cat` or `1: dog`, if their numbers run from 0 or 1 to just the last class.
///
/// In `1 star`, `2 stars` and `3 stars` the number is part of the label, which shows in that the rest repeats.
fn by_number(lines: &[String], needed: Option<usize>) -> Option<Vec<String>> {
    let split = |line: &String| {
        let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let number: usize = line[..line.len() - rest.len()].parse().ok()?;
        let name = rest.trim_start();
        let name = name.strip_prefix([':', ',', ';']).or(name.strip_prefix(". ")).unwrap_or(name);
        // As in `1,000` or `9:30`.
        let is_one_number = rest.len() == name.len() + 1
            && !rest.starts_with([' ', '\t'])
            && name.starts_with(char::is_numeric);
        (name.len() < rest.len() && !name.trim().is_empty() && !is_one_number)
            .then(|| (number, unquoted(name)))
    };
    let numbered: Vec<_> = lines.iter().filter(|line| !line.is_empty()).map(split).collect::<Option<_>>()?;
    let (first, last) = numbered.iter().map(|own| own.0).minmax().into_option()?;
    // A few names do repeat in real lists, such as ImageNet's two cranes.
    let names = numbered.iter().map(|own| own.1.trim_end_matches('s')).unique().count();
    if first > 1 || last >= MAX_CLASSES || names * 10 < numbered.len() * 7 {
        return None;
    }
    let count = last - first + 1;
    // Without a count to go by, numbers from 1 may or may not leave out a class 0.
    if needed.map_or(first != 0, |needed| needed != count) {
        return None;
    }
    let mut labels = vec![None; count];
    for (number, name) in numbered {
        if labels[number - first].replace(name).is_some() {
            return None;
        }
    }
    Some(labels.into_iter().map(|label| label.unwrap_or_else(|| UNUSED.into())).collect())
}
