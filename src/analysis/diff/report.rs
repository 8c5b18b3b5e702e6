//! Differences, as the page and the command show them.

use std::collections::HashMap;

use serde::Serialize;

use super::weights::Distance;

/// One operator, input, output or other part that the models do not share as it is.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Difference {
    pub part: DiffPart,
    pub status: DiffStatus,
    /// An operator's code, or a word for any other part.
    pub op: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_code: Option<String>,
    /// The heading that all differences of this kind are listed under.
    pub heading: String,
    pub a: Option<DiffPlace>,
    pub b: Option<DiffPlace>,
    pub changes: Vec<DiffChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum DiffPart {
    Input,
    Output,
    Subgraph,
    Operator,
    /// Outside the graph, such as metadata.
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum DiffStatus {
    Removed,
    Added,
    Changed,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct DiffPlace {
    pub subgraph: usize,
    /// The operator's index in the file, the tensor's for an input or output, or the subgraph's own.
    pub index: usize,
    /// An operator goes by the name of its first output.
    pub name: String,
    pub display_name: String,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct DiffChange {
    pub aspect: DiffAspect,
    /// What it is that differs, such as `stride_w` or `filter type`.
    pub of: String,
    /// The value in A and in B. Both are empty where `note` says it all.
    pub a: String,
    pub b: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance: Option<Distance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum DiffAspect {
    Option,
    Operand,
    Order,
    Name,
    Shape,
    StoredShape,
    Type,
    Quantization,
    Values,
    /// Values that differ only as far as their new type or scale makes them.
    Rounding,
    File,
}

/// The word for each aspect, in the order that a heading names them.
const ASPECT_WORDS: [(DiffAspect, &str); 9] = [
    (DiffAspect::Option, "options"),
    (DiffAspect::Operand, "operands"),
    (DiffAspect::Order, "order"),
    (DiffAspect::Name, "name"),
    (DiffAspect::Shape, "shape"),
    (DiffAspect::StoredShape, "stored shape"),
    (DiffAspect::Type, "type"),
    (DiffAspect::Quantization, "quantization"),
    (DiffAspect::Values, "constants"),
];

impl DiffChange {
    pub(super) fn new(aspect: DiffAspect, of: &str, [a, b]: [String; 2]) -> DiffChange {
        DiffChange { aspect, of: of.into(), a, b, note: None, distance: None }
    }
}

impl Difference {
    pub(super) fn new(
        part: DiffPart,
        op: &str,
        [a, b]: [Option<DiffPlace>; 2],
        changes: Vec<DiffChange>,
    ) -> Difference {
        let status = match (&a, &b) {
            (Some(_), None) => DiffStatus::Removed,
            (None, Some(_)) => DiffStatus::Added,
            _ => DiffStatus::Changed,
        };
        Difference { part, status, op: op.into(), custom_code: None, heading: String::new(), a, b, changes }
    }

    pub fn title(&self) -> &str {
        self.custom_code.as_ref().unwrap_or(&self.op)
    }

    fn kind(&self) -> String {
        match (self.part, self.status) {
            (DiffPart::File, _) => "Outside the graph".into(),
            (_, DiffStatus::Removed) => format!("{} removed", self.title()),
            (_, DiffStatus::Added) => format!("{} added", self.title()),
            (DiffPart::Operator, _) => self.aspects(),
            _ => format!("{} changed", self.op),
        }
    }

    /// `Options and shape changed`, `Type changed, weights rounded`.
    fn aspects(&self) -> String {
        let has = |aspect| self.changes.iter().any(|change| change.aspect == aspect);
        let words: Vec<_> =
            ASPECT_WORDS.iter().filter(|(aspect, _)| has(*aspect)).map(|word| word.1).collect();
        let mut text = match words.split_last() {
            Some((last, [])) => format!("{last} changed"),
            Some((last, others)) => format!("{} and {last} changed", others.join(", ")),
            None => "constants changed".into(),
        };
        if has(DiffAspect::Rounding) && !has(DiffAspect::Values) {
            text += ", weights rounded";
        }
        text[..1].make_ascii_uppercase();
        text
    }
}

/// Gives each difference its heading, and puts those with the same heading together.
pub(super) fn group(differences: &mut [Difference]) {
    let mut ranks = HashMap::new();
    for difference in differences.iter_mut() {
        difference.heading = difference.kind();
        let rank = (difference.part, difference.status, ranks.len());
        ranks.entry((difference.part, difference.heading.clone())).or_insert(rank);
    }
    differences.sort_by_cached_key(|difference| ranks[&(difference.part, difference.heading.clone())]);
}
