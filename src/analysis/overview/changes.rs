//! What a step changes that the graph cannot show: signatures, metadata and attached files.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::Overview;
use crate::format::file::ModelFile;
use crate::format::metadata::OutlineRow;
use crate::passes::State;

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct OverviewChange {
    /// The signature, entry or list that it belongs to.
    pub part: String,
    pub name: String,
    /// `None` where it is absent.
    pub before: Option<String>,
    pub after: Option<String>,
}

pub(crate) fn between(states: [&State; 2], file: &ModelFile) -> Vec<OverviewChange> {
    let [before, after] = states.map(|state| listed(state, file));
    let keys = after.keys().chain(before.keys().filter(|&key| !after.contains_key(key)));
    let change = |key: &(String, String)| OverviewChange {
        part: key.0.clone(),
        name: key.1.clone(),
        before: before.get(key).cloned(),
        after: after.get(key).cloned(),
    };
    keys.filter(|&key| before.get(key) != after.get(key)).map(change).collect()
}

/// Each value under its part and its name.
fn listed(state: &State, file: &ModelFile) -> IndexMap<(String, String), String> {
    let overview = Overview::of(state, file);
    let mut values = IndexMap::new();
    let mut add = |part: &str, name: &str, value: String| {
        if !value.is_empty() {
            values.insert((part.to_owned(), name.to_owned()), value);
        }
    };
    add("Model", "description", overview.description);
    for signature in overview.signatures {
        for (side, ports) in [("inputs", signature.inputs), ("outputs", signature.outputs)] {
            add(
                &format!("Signature {}", signature.key),
                side,
                ports.iter().map(|port| &port.name).join(", "),
            );
        }
    }
    for entry in overview.metadata {
        if entry.content.rows.is_empty() {
            add(&entry.name, "", format!("{} bytes", entry.content.bytes));
        }
        let mut path = Vec::new();
        for OutlineRow { depth, name, value } in entry.content.rows {
            path.truncate(depth);
            path.push(name);
            add(&entry.name, &path.join(" › "), value.unwrap_or_default());
        }
    }
    // Labels in another order have the same name and size.
    for entry in file.attachments(&state.model).unwrap_or_default() {
        add("Attached files", &entry.name, format!("{} bytes, CRC {:08x}", entry.size, entry.checksum));
    }
    values
}

#[cfg(test)]
mod tests {
    use crate::edit::testing::{edited, edits, opened};

    #[test]
    fn an_attached_file_of_the_same_size_shows_as_changed() {
        let mut model = opened("in x: f32[1,2]; y = ABS(x); out y");
        model.set_edits([b"a\nb", b"b\na"].map(|labels| edits("--labels y=l.txt", labels)).concat()).unwrap();
        assert!(model.at(2).overview_changes(1).iter().any(|change| change.name == "l.txt"));
    }

    #[test]
    fn a_metadata_edit_lists_only_the_value_that_it_changed() {
        let mut model =
            edited("in x: f32[4]; y = ABS(x); out y", "--metadata author=Ada --metadata author=Bo").unwrap();
        let [change] = &model.at(2).overview_changes(1)[..] else { panic!("not one change") };
        let (before, after) = (change.before.as_deref(), change.after.as_deref());
        assert_eq!((&*change.part, &*change.name), ("TFLITE_METADATA", "author"));
        assert_eq!((before, after), (Some("Ada"), Some("Bo")));
    }
}
