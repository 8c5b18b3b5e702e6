//! The `fuselens` command, run as a user runs it.

use std::fs;

use crate::support::{Folder, shape_of};
use serde_json::{Value, json};

const CLASSIFIER: &str = "
    in image: f32[?,8,8,3]
    const filter: f32[4,3,3,3] = random
    conv = CONV_2D(image, filter, [0.1,0.2,0.3,0.4]) stride=2
    relu = RELU(conv)
    flat = RESHAPE(relu, [-1,64])
    out flat";

#[test]
fn inspect_gives_inferred_shapes_at_any_size() {
    let folder = Folder::with(CLASSIFIER);
    let report = folder.json("inspect model.tflite");
    assert_eq!(report["format"], "tflite");
    assert_eq!(
        report["subgraphs"][0]["operators"][0],
        json!({"op": "CONV_2D", "inputs": [0, 1, 2], "outputs": [3]})
    );
    assert_eq!(shape_of(&report, "flat"), &json!(["N", 64]));

    let report = folder.json("inspect model.tflite --input image=2,H,8,3");
    assert_eq!(shape_of(&report, "conv"), &json!([2, "(H + 1) // 2", 4, 4]));
    assert!(folder.text("inspect model.tflite --input #0=3x16x16x3").contains("[12, 64]"));
}

#[test]
fn optimize_writes_the_result_and_lists_the_steps() {
    let folder = Folder::with(CLASSIFIER);
    let done = folder.json("optimize model.tflite -o out.circle --target circle");
    assert_eq!(done["steps"].as_array().unwrap().len(), 1);
    assert_eq!(done["steps"][0]["pass"], "fuse-relu");
    let result = folder.json("inspect out.circle");
    assert_eq!(result["format"], "circle");
    assert_eq!(result["subgraphs"][0]["operators"].as_array().unwrap().len(), 2);
    assert!(folder.text("optimize model.tflite -o model.tflite").contains("3 → 2 operators in 1 step"));
    assert!(folder.text("optimize model.tflite -o model.tflite").contains("2 → 2 operators in 0 steps"));
}

#[test]
fn a_new_size_is_saved_unless_the_model_fails_at_it() {
    let folder = Folder::with(CLASSIFIER);
    folder.text("optimize model.tflite -o out.tflite --input image=5x8x8x3");
    assert_eq!(shape_of(&folder.json("inspect out.tflite"), "flat"), &json!([5, 64]));

    let before = folder.read("out.tflite");
    folder.fails("optimize model.tflite -o out.tflite --input image=1x6x6x3", 1, "RESHAPE");
    assert_eq!(folder.read("out.tflite"), before);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
    folder.fails("inspect model.tflite --strict --input image=1x6x6x3", 1, "RESHAPE");
}

#[test]
fn a_wrong_call_exits_with_2() {
    let folder = Folder::with(CLASSIFIER);
    folder.fails("optimize model.tflite", 2, "--output");
    folder.fails("optimize model.tflite -o out --passes fuse-all", 2, "no pass called \"fuse-all\"");
    folder.fails(
        "optimize model.tflite -o out --passes default,resolve-squared-difference",
        2,
        "undo each other",
    );
    folder.fails("inspect model.tflite --input photo=1x2", 2, "Its inputs are: t0 \"image\"");
    folder.fails("inspect model.tflite --input image=1x2.5", 2, "not a shape");
}

#[test]
fn it_has_a_version_and_completes_itself() {
    let folder = Folder::with(CLASSIFIER);
    assert_eq!(
        folder.text("--version"),
        format!(
            "fuselens {}
",
            env!("CARGO_PKG_VERSION")
        )
    );
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = folder.text(&format!("completions {shell}"));
        assert!(script.contains("optimize") && script.contains("no-check"), "{shell}");
    }
}

#[test]
fn a_size_that_data_decides_has_a_name_that_follows_it() {
    let folder =
        Folder::with("in mask: bool[?,4]\nplaces = WHERE(mask)\nflat = RESHAPE(places, [-1])\nout flat");
    assert_eq!(shape_of(&folder.json("inspect model.tflite"), "flat"), &json!(["2 * n1"]));
    folder.fails("inspect model.tflite --input mask=n1,4", 2, "cannot be used as a name");
}

#[test]
fn what_rests_on_a_stored_shape_may_be_stale_after_a_resize() {
    let folder = Folder::with("in x: f32[2]\na: f32[2] = CUSTOM:Mystery(x)\ny = NEG(a)\nout y");
    let marks = |line| {
        folder.json(line)["subgraphs"][0]["tensors"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tensor| json!([tensor["inferred"], tensor["possibly_stale"]]))
            .collect::<Value>()
    };
    assert_eq!(
        marks("inspect model.tflite --input x=2"),
        json!([[true, false], [false, false], [true, false]])
    );
    assert_eq!(
        marks("inspect model.tflite --input x=3"),
        json!([[true, false], [false, true], [true, true]])
    );
}

#[test]
fn a_dash_leaves_a_pass_out() {
    let folder = Folder::with("in x: f32[2]; sum = ADD(x, x); y = RELU(sum); idle = NEG(x); out y");
    let fuses_and_removes = |list: &str| {
        let done = folder.json(&format!("optimize model.tflite -o out.tflite --passes {list}"));
        let passes: Vec<_> =
            done["steps"].as_array().unwrap().iter().map(|step| step["pass"].clone()).collect();
        (passes.iter().any(|pass| pass == "fuse-relu"), passes.iter().any(|pass| pass != "fuse-relu"))
    };
    assert_eq!(fuses_and_removes("default"), (true, true));
    for list in ["default,-fuse-relu", "-fuse-relu,default", "-fuse-relu", "default --passes -fuse-relu"] {
        assert_eq!(fuses_and_removes(list), (false, true), "{list}");
    }
    assert_eq!(fuses_and_removes("fuse-relu,-fuse-relu"), (false, false));
    assert_eq!(folder.json("draw model.tflite -o a.svg --passes -fuse-relu")["step"], 1);
    folder.fails("optimize model.tflite -o out.tflite --passes -fuse", 2, "no pass called \"fuse\"");
}

#[test]
fn a_tensorflow_js_model_is_named_as_such() {
    let folder = Folder::with("in x: f32[2]; out x");
    folder.write("model.json", b"\xef\xbb\xbf{\r\n \"modelTopology\": {\"outputs\": []}}");
    folder.fails("inspect model.json", 1, "a TensorFlow.js model");
    folder.fails("inspect model.tflite --rules model.json", 2, "a TensorFlow.js model");
}
