//! The attached files that name an output's classes, one on each line.

use crate::format::container::zip::Entry;
use crate::schema::Record;

/// The labels of an output that has a score for each class.
pub const AXIS_LABELS: &str = "TENSOR_AXIS_LABELS";
/// The labels of an output that holds the numbers of classes.
pub const VALUE_LABELS: &str = "TENSOR_VALUE_LABELS";
pub const MAX_BYTES: u64 = 16 << 20;
const LONGEST_SHOWN: usize = 200;

/// The type of an `AssociatedFile`, if that is one of labels.
pub fn label_kind(file: &Record) -> Option<&'static str> {
    file.member("type").filter(|kind| [AXIS_LABELS, VALUE_LABELS].contains(kind))
}

pub struct LabelText(String);

impl LabelText {
    pub fn new(bytes: &[u8]) -> LabelText {
        LabelText(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').into())
    }

    /// Reads what an `AssociatedFile` names. Of several files with that name, zip readers take the last.
    pub fn attached(attached: &[Entry], file: &Record) -> Option<LabelText> {
        let name = file.text("name");
        let entry = attached.iter().rfind(|entry| name == entry.name.as_str() && entry.size <= MAX_BYTES)?;
        Some(LabelText::new(&entry.checked_content().ok()?.read().ok()?))
    }

    /// Without blank last lines.
    pub fn count(&self) -> usize {
        self.0.trim_end().lines().count()
    }

    /// Whether it can be meant for this many classes. Blank last lines may be classes without a name.
    pub fn fits(&self, classes: usize) -> bool {
        (self.count()..=self.0.lines().count()).contains(&classes)
    }

    /// Each label, cut to a length that can be shown.
    pub fn shown(&self) -> impl Iterator<Item = String> {
        self.0.lines().map(|line| line.trim().chars().take(LONGEST_SHOWN).collect())
    }
}
