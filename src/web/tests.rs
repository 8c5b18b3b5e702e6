use js_sys::{Array, Reflect, Uint8Array};
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

use super::download::Download;
use super::*;
use crate::api::{Source, Written};

wasm_bindgen_test_configure!(run_in_dedicated_worker);

const MODEL: &str = "
    in x: f32[?,8,8,3]
    const w: f32[4,3,3,3] = random
    const b: f32[4] = random
    conv = CONV_2D(x, w, b) padding=VALID
    y = RELU(conv)
    out y";

fn blob_of(bytes: &[u8]) -> Blob {
    Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).unwrap()
}

fn data_of(blob: &Blob) -> Data {
    Data::new(BlobSource::new(blob.clone()).unwrap())
}

fn collect(mut download: Download) -> Blob {
    let pieces = std::iter::repeat_with(|| download.next_piece().unwrap());
    Blob::new_with_blob_sequence(&pieces.take_while(|piece| !piece.is_undefined()).collect::<Array>())
        .unwrap()
}

fn open() -> OpenModel {
    OpenModel::new(blob_of(&crate::assemble(MODEL).unwrap()), None, None).unwrap()
}

fn at(value: impl Into<JsValue>, path: &str) -> JsValue {
    path.split('.').fold(value.into(), |value, key| Reflect::get(&value, &key.into()).unwrap())
}

fn json<T: Tsify>(text: &str) -> Ts<T> {
    Ts::new_unchecked(js_sys::JSON::parse(text).unwrap())
}

#[wasm_bindgen_test]
fn a_blob_is_read_by_range_and_not_past_its_end() {
    let source = BlobSource::new(blob_of(&[10, 11, 12, 13, 14])).unwrap();
    let mut buffer = [0; 3];
    source.read_at(2, &mut buffer).unwrap();
    assert_eq!((source.size(), buffer), (5, [12, 13, 14]));
    assert_eq!(source.read_at(3, &mut buffer).unwrap_err().kind(), std::io::ErrorKind::UnexpectedEof);
}

#[wasm_bindgen_test]
fn slices_of_the_file_and_new_bytes_join_in_order() {
    let model = open();
    let (file, new) = (&model.inspector.file.bytes, vec![7; 3 << 19]);
    let parts = vec![file.slice(5, 3).unwrap(), new.clone().into(), file.slice(4, 1).unwrap()];
    let download = model.download(Written { parts, warnings: Vec::new() });
    assert_eq!(download.new_bytes(), new.len() as f64);
    assert!(data_of(&collect(download)).read().unwrap() == [b"FL3", &new[..], b"T"].concat());
}

#[wasm_bindgen_test]
fn inferred_shapes_reach_javascript() {
    let details = open()
        .details(0, json(r#"{"node": 0}"#), false, json(r#"{"step": 0, "since": 0}"#))
        .unwrap()
        .unwrap();
    assert_eq!(at(details, "outputs.0.tensor.shape"), "N×6×6×4");
}

#[wasm_bindgen_test]
fn a_model_is_stepped_saved_and_opened_again() {
    let mut model = open();
    model.configure(json(r#"{"passes": ["fuse-relu"], "target": "circle"}"#)).unwrap();
    assert!(model.find_steps(10));
    let steps = model.steps_from(0).unwrap();
    assert_eq!(steps.iter().map(|step| at(step.js_value(), "pass")).collect::<Vec<_>>(), ["fuse-relu"]);
    let saved = OpenModel::new(collect(model.save(1, None).unwrap()), None, None).unwrap();
    assert_eq!(at(saved.summary().unwrap(), "format"), "circle");
    assert_eq!(at(saved.summary().unwrap(), "operators"), 1);
}

#[wasm_bindgen_test]
fn a_file_that_is_no_model_is_refused() {
    let refusal = OpenModel::new(blob_of(b"These are words, and not a model."), None, None).err().unwrap();
    assert_eq!(at(refusal, "name"), "Refusal");
}
