//! `fuselens diff`, run as a user runs it.

use crate::support::Folder;
use serde_json::json;

const MODEL: &str = "
    in x: f32[1,8,8,3]
    const filter: f32[4,1,1,3] = random
    conv = CONV_2D(x, filter, [0.1,0.2,0.3,0.4])
    relu = RELU(conv)
    y = TANH(relu)
    out y";

#[test]
fn a_fusion_is_one_removal_and_one_change_in_either_format() {
    let folder = Folder::with(MODEL);
    folder.text("optimize model.tflite -o fused.circle --target circle --passes fuse-relu");
    let diff = folder.json("diff model.tflite fused.circle");
    let operators =
        |list: &str| diff[list].as_array().unwrap().iter().map(|one| one["op"].clone()).collect::<Vec<_>>();
    assert_eq!(
        ["added", "removed", "changed"].map(operators),
        [vec![], vec![json!("RELU")], vec![json!("CONV_2D")]]
    );
    assert!(folder.text("diff model.tflite fused.circle").contains("fused_activation_function: NONE → RELU"));
}

#[test]
fn the_format_is_no_difference_and_a_bad_file_is_named() {
    let folder = Folder::with(MODEL);
    folder.text("optimize model.tflite -o model.circle --target circle --passes none");
    assert_eq!(folder.json("diff model.tflite model.circle")["same"], true);
    folder.write("notes.txt", b"no model at all");
    folder.fails("diff model.tflite notes.txt", 1, "notes.txt");
}
