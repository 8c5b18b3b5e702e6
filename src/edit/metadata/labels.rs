//! Attaching an output's labels.

use super::classes::{Classes, describe_detections, detection_role};
use super::document::{Document, describe_content, image, set_text, table};
use super::labels_file::{self, LabelsFile};
use super::{described_port, normalization};
use crate::edit::{EditFile, Editor, Outcome, Side};
use crate::format::metadata::labels::{AXIS_LABELS, LabelText, label_kind};
use crate::format::{put_records, take_records};

const MAX_NAME_BYTES: usize = 255;

pub fn set_labels(editor: &mut Editor, port: &str, file: &EditFile) -> Outcome {
    let (id, position) = described_port(editor, port, Side::Output)?;
    let mut document = Document::complete(&editor.model)?;
    let graph = &editor.before.model.subgraphs[0];
    let (output, shape) = (graph.describe_tensor(id), &graph.tensor(id).shape);
    let Classes { kind, count } = Classes::of(editor.before, id, &document.entries[1][position])?;
    let about_file = |cause: String| format!("The labels file {:?} {cause}.", file.name);
    let LabelsFile { labels, was_numbered } = labels_file::read(file.data()?, count).map_err(about_file)?;
    match count {
        Some(needed) if needed != labels.len() => {
            let (given, hint) = (counted(labels.len(), "label", "labels"), hint(&labels, needed, shape));
            let needed = counted(needed, "class", "classes");
            return Err(about_file(format!("has {given}, but {output} has {needed}{hint}")));
        }
        Some(_) => {}
        None => editor.warn(format!(
            "The model does not tell how many classes {output} has, so the count is unchecked."
        )),
    }
    if was_numbered {
        editor.warn(format!(
            "The number that starts each line was taken for its class, so class 0 is {:?}.",
            labels[0]
        ));
    }

    let attached = editor.file.attachments(&editor.model);
    let attached = attached.map_err(|cause| format!("The attached files cannot be read. {cause}"))?;
    let referred_to = document.files();
    let mut files = take_records(&mut document.entries[1][position], "associated_files");
    // Loaders take the first file of a kind for the labels, and the others for their translations.
    let first = files.iter().position(|own| label_kind(own) == Some(kind));
    let mut own = first.map_or_else(|| table("AssociatedFile"), |first| files.remove(first));
    files.retain(|other| {
        let Some(translated) = label_kind(other).and_then(|_| LabelText::attached(&attached, other)) else {
            return true;
        };
        let fits = translated.fits(labels.len());
        let fate = if fits { "stay as they are" } else { "were removed, since their count differs" };
        editor.warn(format!("The translated labels in {:?} {fate}.", other.text("name")));
        fits
    });
    let is_taken = |name: &str| {
        let users = referred_to.iter().filter(|used| **used == name).count();
        let is_replaced = first.is_some() && own.text("name") == name && users == 1;
        !is_replaced && (users > 0 || attached.iter().any(|entry| entry.name == name))
    };
    let name = free_name(&file.name, &is_taken);
    set_text(&mut own, "name", &name);
    own.set_member("type", kind);
    files.insert(first.unwrap_or(files.len()).min(files.len()), own);
    put_records(&mut document.entries[1][position], "associated_files", files);

    if detection_role(graph, id).is_some() {
        describe_detections(graph, &mut document.entries[1]);
    }
    let is_mask = kind == AXIS_LABELS && matches!(shape[..], [_, (2..), (2..), _]);
    let properties = if is_mask { image("GRAYSCALE") } else { table("FeatureProperties") };
    describe_content(&mut document.entries[1][position], properties, is_mask.then_some((1, 2)));
    if let ([input], [entry]) = (graph.inputs(), &mut document.entries[0][..]) {
        normalization::describe_picture(entry, graph.tensor(*input));
    }
    let summary = format!("Attached {} to {output}, as {name:?}", counted(labels.len(), "label", "labels"));
    // The Task Library splits at line feeds alone, and would keep a carriage return or a byte order mark.
    document.added = Some((name, (labels.join("\n") + "\n").into_bytes()));
    document.store(editor.file, editor.source, &mut editor.model)?;
    editor.step(0, summary);
    Ok(())
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// The likely cause of a wrong count, as a further sentence.
fn hint(labels: &[String], needed: usize, shape: &[i32]) -> String {
    let hint = match labels {
        [only] if only.split([',', ';', '\t']).count() == needed => {
            "Put each label on a line of its own".into()
        }
        [_, _] if needed == 1 => "With one score, give only the label that a high score means".into(),
        _ if labels.len() + 1 == needed => {
            "If the model's first class is the background, add a first line for that".into()
        }
        [first, ..] if labels.len() == needed + 1 => {
            format!(
                "If the first line, {first:?}, is a heading or a background class that the model lacks, remove it"
            )
        }
        [_, _, ..] if shape.contains(&(labels.len() as i32)) => {
            "Another of its axes has that size, but labels are for the last".into()
        }
        _ => return String::new(),
    };
    format!(". {hint}")
}

/// The file's own name without its folders, which are no business of those who get the model.
fn free_name(path: &str, is_taken: &dyn Fn(&str) -> bool) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_plain = name.len() <= MAX_NAME_BYTES && !name.contains(char::REPLACEMENT_CHARACTER);
    let parts = name.rsplit_once('.').filter(|(stem, _)| is_plain && !stem.is_empty());
    let (stem, ending) = parts.unwrap_or(("labels", "txt"));
    let numbered = (2..).map(|number| format!("{stem}_{number}.{ending}"));
    std::iter::once(format!("{stem}.{ending}"))
        .chain(numbered)
        .find(|name| !is_taken(name))
        .expect("endless names")
}
