//! `--rules`, with the example of the manual.

use crate::support::{Folder, shape_of};
use serde_json::json;

/// The options are `output_height=16 output_width=12`.
const MODEL: &str = "
    in image: f32[1,48,48,32]
    crop: f32[1,16,12,32] = CUSTOM:TransformTensorBilinear(image) bytes=\
    6f75747075745f686569676874006f75747075745f776964746800021c0f020102100c0404042401
    relu = RELU(crop)
    out relu";

fn with_rules() -> Folder {
    let manual = include_str!("../../docs/guides/custom-operators.md");
    let folder = Folder::with(MODEL);
    folder.write(
        "rules.json",
        manual.split("```").find_map(|part| part.strip_prefix("json")).unwrap().as_bytes(),
    );
    folder
}

#[test]
fn a_rule_carries_a_new_size_through_its_operator() {
    let folder = with_rules();
    let inspect = "inspect model.tflite --input image=B,96,96,8";
    assert_eq!(shape_of(&folder.json(inspect), "relu"), &json!([1, 16, 12, 32]));
    assert_eq!(
        shape_of(&folder.json(&format!("{inspect} --rules rules.json")), "relu"),
        &json!(["B", 16, 12, 8])
    );
}

#[test]
fn the_last_file_wins() {
    let folder = with_rules();
    let rules = json!({"version": 1, "operators": [{"name": "TransformTensorBilinear", "outputs": [{"shape": [3]}]}]});
    folder.write("later.json", rules.to_string().as_bytes());
    let report = folder.json("inspect model.tflite --rules rules.json --rules later.json");
    assert_eq!(shape_of(&report, "relu"), &json!([3]));
}

#[test]
fn a_bad_rules_file_is_a_wrong_call() {
    let folder = with_rules();
    folder.write("bad.json", br#"{"version": 1, "operators": [{"name": "Mine", "outputs": [{}]}]}"#);
    let cause = r#"bad.json: In the rule for "Mine": outputs[0]: missing field `shape`."#;
    folder.fails("inspect model.tflite --rules bad.json", 2, cause);
    folder.fails("optimize model.tflite -o out.tflite --rules absent.json", 2, "absent.json");
}

#[test]
fn a_file_whose_rules_are_all_for_other_operators_gets_a_warning() {
    let folder = with_rules();
    assert_eq!(folder.run("inspect model.tflite --rules rules.json").stderr, b"");
    let rules =
        json!({"version": 1, "operators": [{"name": "TransformTensor", "outputs": [{"shape": [3]}]}]});
    folder.write("typo.json", rules.to_string().as_bytes());
    folder.fails("inspect model.tflite --rules typo.json", 0, r#"these rules are for: "TransformTensor""#);
}
