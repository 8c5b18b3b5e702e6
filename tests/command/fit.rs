//! `fuselens fit`, and `optimize --device`. Each device's own tests hold its rules.

use crate::support::Folder;
use serde_json::{Value, json};

/// The GPU delegate has no REVERSE_SEQUENCE. The layers have 4×8×8 MACs and 4×2×8.
const SPLIT: &str = "
    in x: f32[4,8]
    const w: f32[8,8] = random
    const v: f32[2,8] = random
    a = FULLY_CONNECTED(x, w, _)
    b = TANH(a)
    c = REVERSE_SEQUENCE(b, [8,8,8,8]) seq_dim=1
    y = FULLY_CONNECTED(c, v, _)
    out y";

fn split() -> Folder {
    Folder::with(SPLIT)
}

fn action<'a>(fit: &'a Value, kind: &str) -> &'a Value {
    let mut actions = fit["advice"].as_array().unwrap().iter().map(|advice| &advice["action"]);
    actions.find(|action| action["kind"] == kind).unwrap_or_else(|| panic!("no {kind} in {fit:#}"))
}

#[test]
fn a_delegate_lists_what_it_refuses_strands_and_runs() {
    let fit = split().json("fit model.tflite --device gpu");
    assert_eq!(fit["whole"], false);
    assert_eq!(
        (&fit["refused"][0]["op"], &fit["refused"][0]["operator"]),
        (&json!("REVERSE_SEQUENCE"), &json!(2))
    );
    // It keeps only its largest partition.
    assert_eq!((&fit["partitions"], &fit["stranded"]), (&json!([[0, 1]]), &json!([3])));
    assert_eq!(fit["left_to_cpu"], 2);
    assert_eq!(fit["share_of_macs"], 256.0 / (256.0 + 64.0));
}

#[test]
fn strict_is_a_gate_and_a_wrong_device_is_a_wrong_call() {
    let folder = split();
    folder.text("fit model.tflite --device CPU --strict");
    folder.fails("fit model.tflite --device gpu --strict", 1, "leaves 2 of 4 operators to the CPU");
    folder.fails("fit model.tflite --strict", 1, "leaves");
    folder.fails("fit model.tflite --device npu", 2, "xnnpack");
    folder.fails("optimize model.tflite -o out.circle --device gpu", 2, "reads only TFLite");
    let devices = folder.json("fit model.tflite")["devices"].as_array().unwrap().clone();
    let names: Vec<_> = devices.iter().map(|fit| &fit["device"]).collect();
    assert_eq!(names, ["cpu", "xnnpack", "gpu", "micro", "onert"]);
}

#[test]
fn the_advised_cut_runs_wholly() {
    let folder = split();
    let fit = folder.json("fit model.tflite --device gpu");
    let to = &action(&fit, "cut")["to"][0];
    folder.text(&format!("extract model.tflite -o part.tflite --to t{to}"));
    let part = folder.json("fit part.tflite --device gpu");
    assert_eq!((&part["whole"], &part["operators"]), (&json!(true), &json!(2)));
}

#[test]
fn the_advised_steps_and_sizes_get_the_model_there() {
    let folder = Folder::with("in x: f32[1,8]; y = GELU(x) approximate=true; out y");
    action(&folder.json("fit model.tflite --device micro"), "optimize");
    assert_eq!(folder.json("optimize model.tflite -o out.tflite --device micro")["fit"]["whole"], true);
    folder.text("fit out.tflite --device micro --strict");

    let folder = Folder::with(
        "in x: f32[?,?,4]; in y: f32[?,?,2,2]; shape = SHAPE(y) out_type=INT32; z = RESHAPE(x, shape); out z",
    );
    action(&folder.json("fit model.tflite --device gpu"), "fix_sizes");
    folder.text("optimize model.tflite -o out.tflite --device gpu --input x=1x3x4 --input y=1x3x2x2");
    folder.text("fit out.tflite --device gpu --strict");
}

#[test]
fn a_refused_conversion_at_a_port_advises_the_inner_type() {
    let folder = Folder::with("in x: f16[1,8]; wide = DEQUANTIZE(x); y = TANH(wide); out y");
    let fit = folder.json("fit model.tflite --device micro");
    assert_eq!(action(&fit, "port_type"), &json!({ "kind": "port_type", "tensor": 0, "dtype": "FLOAT32" }));
    let edit = json!({ "kind": "port-type", "port": "x", "dtype": "float32", "quantization": null });
    assert!(fit["advice"].as_array().unwrap().iter().any(|advice| advice["edit"] == edit));
    assert!(
        folder.text("fit model.tflite --device micro").contains("edit MODEL -o OUT --port-type x=float32")
    );
}

#[test]
fn a_dynamic_input_is_taken_at_its_stored_size_unless_it_is_given_another() {
    let folder = Folder::with(
        "in x: f32[?1,?1,?1,1]; const w: f32[1,3,3,1] = 1; const b: f32[1] = 0; y = CONV_2D(x, w, b) padding=SAME; out y",
    );
    let head = |flags| {
        folder.json(&format!("fit model.tflite --device micro{flags}"))["arena"]["head_bytes"].clone()
    };
    // The input and the output, each rounded up to 16 bytes.
    assert_eq!([head(""), head(" --input x=1x8x8x1")], [2 * 16, 2 * 256]);
}
