mod follow;
mod labels;
mod shapes;
mod strip;

use serde_json::{Value as Json, json};

use super::document::{Document, set_text, table};
use crate::Inspector;
use crate::edit::testing::*;
use crate::format::metadata::{MODEL_METADATA, decode};
use crate::format::{Written, put_records, take_records};
use crate::graph::{Metadata, Model};
use crate::schema::Unknown;

const PICTURE: &str = "in x: f32[1,8,8,3]; y = MEAN(x, [1,2]); z = NEG(y); out y, z";
const PETS: &[u8] = b"cat\ndog\nfox\n";

fn model_of(model: &Inspector) -> Model {
    model.latest().state().model.clone()
}

fn from_parts(written: Written) -> Inspector {
    Inspector::open(written.parts.iter().flat_map(|part| part.read().unwrap()).collect::<Vec<_>>()).unwrap()
}

/// A later state of the model that `opened` has, as it reads back from its file.
fn written(opened: &Inspector, model: &Model) -> Inspector {
    from_parts(opened.file.write(model, model.format, None).unwrap())
}

/// The edited model, as it reads back from its file. Any file of labels holds `PETS`.
#[track_caller]
fn after(model: &Inspector, flags: &str) -> Inspector {
    reopened(&with_edits(reopened(model), flags, PETS).unwrap())
}

/// The model with metadata that no edit would write.
fn described(model: &Inspector, change: impl FnOnce(&mut Document)) -> Inspector {
    let (source, mut changed) = (model_of(model), model_of(model));
    let mut document = Document::complete(&source).unwrap();
    change(&mut document);
    document.store(&model.file, &source, &mut changed).unwrap();
    written(model, &changed)
}

/// The model with a further file of labels on its first output, whatever their count.
fn with_labels(model: &Inspector, name: &str, text: &str) -> Inspector {
    described(model, |document| {
        let (entry, mut file) = (&mut document.entries[1][0], table("AssociatedFile"));
        set_text(&mut file, "name", name);
        file.set_member("type", "TENSOR_AXIS_LABELS");
        let files = [take_records(entry, "associated_files"), vec![file]].concat();
        put_records(entry, "associated_files", files);
        document.added = Some((name.into(), text.into()));
    })
}

fn metadata(model: &Inspector) -> Json {
    json!(
        decode(model_of(model).metadata.iter().find(|entry| entry.name == MODEL_METADATA).unwrap()).unwrap()
    )
}

fn entries(model: &Inspector, side: &str) -> Json {
    metadata(model)["subgraph_metadata"][0][format!("{side}_tensor_metadata")].clone()
}

fn names(entries: Json) -> Vec<String> {
    entries.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap().into()).collect()
}

/// Each as `name: content`.
fn files(model: &Inspector) -> Vec<String> {
    let file = |(index, file): (usize, &crate::analysis::overview::Attachment)| {
        let content = model.attachment(index).unwrap().read().unwrap();
        format!("{}: {}", file.name, String::from_utf8(content).unwrap())
    };
    model.overview().attachments.iter().enumerate().map(file).collect()
}

fn warnings(model: &Inspector, flags: &str) -> String {
    let model = with_edits(reopened(model), flags, PETS).unwrap();
    model.timeline.describe(0..usize::MAX).into_iter().flat_map(|step| step.harms).collect()
}

#[test]
fn new_metadata_has_what_loaders_demand() {
    let flags = "--metadata author=Me --normalization x=127.5,127.5,127.5/127.5 --labels y=/home/me/pets.txt";
    let model = after(&opened(PICTURE), flags);
    let input = json!({
        "name": "x",
        "content": {"content_properties_type": "ImageProperties", "content_properties": {"color_space": "RGB"}},
        "process_units": [{"options_type": "NormalizationOptions", "options": {"mean": [127.5], "std": [127.5]}}],
        "stats": {"min": [-1.0], "max": [1.0]},
    });
    let output = json!({
        "name": "y",
        "content": {"content_properties_type": "FeatureProperties", "content_properties": {}},
        "associated_files": [{"name": "pets.txt", "type": "TENSOR_AXIS_LABELS"}],
    });
    let subgraph =
        json!({"input_tensor_metadata": [input], "output_tensor_metadata": [output, {"name": "z"}]});
    assert_eq!(
        metadata(&model),
        json!({"author": "Me", "min_parser_version": "1.0.0", "subgraph_metadata": [subgraph]})
    );
    assert_eq!(files(&model), ["pets.txt: cat\ndog\nfox\n"]);
    let form = model.metadata_for_edit();
    assert_eq!((&*form.author, form.outputs[1].classes, &*form.outputs[1].port), ("Me", Some(3), "z"));
    assert_eq!(form.outputs[0].labels.as_ref().unwrap().first, ["cat", "dog", "fox"]);
}

#[test]
fn edited_files_show_before_a_save_and_go_with_their_edit() {
    let original = saved(&opened(PICTURE));
    let mut model = with_edits(opened(PICTURE), "--labels y=pets.txt", PETS).unwrap();
    assert_eq!(files(&model).len(), 1);
    model.set_edits(Vec::new()).unwrap();
    assert!(files(&model).is_empty() && saved(&model) == original);
}

#[test]
fn a_wrong_normalization_is_refused() {
    assert_refused(
        PICTURE,
        "--normalization x=1,2/1",
        "2 means, but \"x\" needs one, or one for each channel: 3",
    );
    assert_refused(PICTURE, "--normalization x=1/0", "no deviation may be 0");
    assert_refused(PICTURE, "--normalization x=nan/1", "finite");
}

#[test]
fn what_keeps_loaders_out_is_told_unless_a_later_edit_cures_it() {
    let float = opened(PICTURE);
    assert!(warnings(&float, "--labels y=a.txt").contains("until the metadata states its normalization"));
    assert_eq!(warnings(&float, "--labels y=a.txt --normalization x=0/255"), "");
    assert!(warnings(&float, "--normalization x=1,2,3/4").contains("differs by channel"));
    let bytes = opened("in x: u8[1,8,8,3]@0.0078125,128; y = DEQUANTIZE(x); out y");
    assert_eq!(warnings(&bytes, "--normalization x=127.5/127.5"), "");
    assert!(warnings(&bytes, "--normalization x=0/255").contains("does not amount to"));
}

#[test]
fn metadata_that_is_newer_or_damaged_is_not_overwritten() {
    let mut model = model_of(&opened(PICTURE));
    let mut document = Document::complete(&model).unwrap();
    set_text(&mut document.root, "name", "net");
    document.root.unknown.push(Unknown::Slot(9));
    let refusal = document.store(&opened(PICTURE).file, &model.clone(), &mut model).unwrap_err();
    assert!(refusal.contains("field 9 of ModelMetadata"), "{refusal}");

    model.metadata.push(Metadata { name: MODEL_METADATA.into(), data: b"not a table".to_vec().into() });
    let refusal = with_edits(written(&opened(PICTURE), &model), "--metadata name=a", &[]).err().unwrap();
    assert!(refusal.contains("cannot be read"), "{refusal}");
    assert!(warnings(&written(&opened(PICTURE), &model), "--rename x=a").contains("stays as it is"));
}
