//! `fuselens find` and `fuselens draw`, run as a user runs them.

use crate::support::Folder;
use serde_json::json;

const MODEL: &str = "
    in x: f32[?,6]
    sum = ADD(x, x)
    positive = RELU(sum)
    out positive";

#[test]
fn find_lists_what_fits_every_term() {
    let folder = Folder::with(MODEL);
    let expected = json!({"subgraph": 0, "kind": "operator", "index": 1, "op": "RELU", "activation": null,
        "tensor": 2, "name": "positive", "display_name": "positive", "label": "5×6 f32"});
    assert_eq!(folder.json("find model.tflite relu [5, 6] --input x=5x6"), json!({"matches": [expected]}));
    assert!(folder.text("find model.tflite Nx6").ends_with("3 results\n"));
    assert_eq!(folder.text("find model.tflite relu int8"), "Nothing matches.\n");
    folder.fails("find model.tflite ", 2, "empty");
}

#[test]
fn draw_writes_the_model_a_step_or_the_result() {
    let folder = Folder::with(MODEL);
    let draw = |flags: &str| {
        let drawn = folder.json(&format!("draw model.tflite -o out.svg{flags}"));
        let svg = String::from_utf8(folder.read("out.svg")).unwrap();
        (drawn["step"].as_u64().unwrap(), svg.matches(">Add<").count(), svg.contains(">Before<"))
    };
    assert_eq!(draw(""), (0, 1, false));
    assert_eq!(draw(" --step 1"), (1, 2, true));
    assert_eq!(draw(" --passes fuse-relu"), (1, 1, false));
    folder.fails("draw model.tflite -o out.svg --step 2", 2, "make 1 step");
    folder.fails("draw model.tflite -o out.svg --subgraph 1", 2, "no subgraph 1");
    folder.fails("draw model.tflite -o model.tflite", 2, "must end in .svg");
    folder.fails("draw model.tflite -o missing/out.svg", 1, "Not written");
}
