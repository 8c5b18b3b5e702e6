//! `fuselens weights`, run as a user runs it.

use crate::support::Folder;
use serde_json::json;

const MODEL: &str = "
    in x: f32[1,3]
    const bias: f32[2] = 0.1 NaN
    const packed: i8[4,3]@0.5/0.25/2/1,0,0 = 1 2 3 4 5 6 7 8 9 10 11 -12
    kernel = DEQUANTIZE(packed)
    y = FULLY_CONNECTED(x, kernel, _)
    out y";

#[test]
fn constants_are_listed_by_size() {
    let listed = &Folder::with(MODEL).json("weights model.tflite")["constants"];
    assert_eq!(
        listed[0],
        json!({"index": 2, "name": "packed", "display_name": "packed", "dtype": "INT8", "shape": [4, 3], "bytes": 12})
    );
    assert_eq!((&listed[1]["name"], listed.get(2)), (&json!("bias"), None));
}

#[test]
fn a_slice_is_measured_printed_and_exported() {
    let folder = Folder::with(MODEL);
    let column = folder.json("weights model.tflite packed --slice :,-1 --dequantize");
    assert_eq!(column["values"], json!([1.5, 1.5, 18.0, -12.0]));
    assert_eq!(
        (&column["statistics"]["mean"], &column["statistics"]["min"]),
        (&json!(2.25), &json!("-12.0"))
    );
    assert_eq!(folder.json("weights model.tflite #1")["values"], json!([0.1, "NaN"]));
    let printed = folder.text("weights model.tflite packed --slice 2:");
    assert!(
        printed.split_whitespace().collect::<Vec<_>>().join(" ").ends_with("[2, :] 7 8 9 [3, :] 10 11 -12")
    );
    folder.text("weights model.tflite packed --slice -1 --dequantize -o row.npy");
    assert_eq!(folder.read("row.npy")[128..], [10f32, 11.0, -12.0].map(f32::to_le_bytes).concat());
}

#[test]
fn a_wrong_call_names_its_cause() {
    let folder = Folder::with(MODEL);
    folder.fails("weights model.tflite kernel", 2, "unpacked from t2");
    folder.fails("weights model.tflite packed --slice 4", 2, "4 is out of range for size 4");
    folder.fails("weights model.tflite --subgraph 1", 2, "no subgraph 1");
}
