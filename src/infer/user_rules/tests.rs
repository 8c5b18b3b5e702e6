use crate::graph::notation;
use crate::infer::Assumptions;
use crate::ops::{definition, explanation};

/// `n=5 half=0.5 on=true sizes=[2,3] odd-name=7`
const OPTIONS: &str = "6e0068616c66006f6e0073697a65730002020304046f64642d6e616d6500051d200c1b1905000000\
        01000000050000000000003f0500000007000000010000002f0000000e06066a28192601";

fn file(name: &str, output: &str) -> String {
    format!(r#"{{"version": 1, "operators": [{{"name": "{name}", "outputs": [{output}]}}]}}"#)
}

/// The output of an operator on `i8 N×H×6×3`, `f32 6×1` and the constant `[4, 9]`, or the error.
fn outcome(json: &str) -> String {
    let text =
        format!("in a: i8[?,?,6,3]\nin b: f32[6,1]\ny: u8 = CUSTOM:Op(a, b, [4,9]) bytes={OPTIONS}\nout y");
    let (model, mut assumptions) = (notation::parse(&text).unwrap().model, Assumptions::default());
    if let Err(cause) = assumptions.rules.add(json.as_bytes()) {
        return cause;
    }
    let facts = crate::ops::infer(&model, assumptions);
    let fact = &facts.of(0)[model.subgraphs[0].outputs()[0].index()];
    fact.failure().map_or_else(|| format!("{} {}", fact.dtype.short_name(), fact.shape_text()), Into::into)
}

fn shape(shape: &str) -> String {
    outcome(&file("Op", &format!(r#"{{"shape": {shape}}}"#)))
}

#[test]
fn shapes_follow_inputs_and_options() {
    for (given, expected) in [
        (r#""inputs[0].shape""#, "u8 N×H×6×3"),
        (r#""broadcast(inputs[1].shape, inputs[0].shape[-1:])""#, "u8 6×3"),
        (r#""options.sizes""#, "u8 2×3"),
        (r#"["*inputs[0].shape[:-2]", "*inputs[2].values", 7, null]"#, "u8 N×H×4×9×7×n3_5"),
        (r#"["(inputs[0].shape[1] * 4 + 1) // 2", "options.sizes[-1] + options.on"]"#, "u8 (2 * H)×4"),
        (r#"["options['odd-name']", "*inputs[0].shape[3:1]", "*inputs[1].shape[-9:9]"]"#, "u8 7×6×1"),
        (
            r#"["2 + 3 * 4 - 1 - 1", "-(-7 // 2)", "-7 % 3", "max(1, options.n, 2)", "min(8, 6)"]"#,
            "u8 12×4×2×5×6",
        ),
        ("[]", "u8 scalar"),
    ] {
        assert_eq!(shape(given), expected, "{given}");
    }
}

#[test]
fn a_type_is_named_or_an_inputs() {
    assert_eq!(outcome(&file("Op", r#"{"shape": [1], "type": "int64"}"#)), "i64 1");
    assert_eq!(outcome(&file("Op", r#"{"shape": [1], "type": "inputs[0].type"}"#)), "i8 1");
}

#[test]
fn errors_name_the_entry_and_the_cause() {
    let deep = format!(r#"["{}1"]"#, "(".repeat(10_000));
    let long = format!(r#"["{}1"]"#, "1+".repeat(10_000));
    for (given, cause) in [
        (r#"["4 / 2"]"#, r#"expected +, -, *, //, % or the end at "/ 2""#),
        (r#"["inputs[0].shape"]"#, "a list stands where one size belongs"),
        (r#"["höhe"]"#, r#""höhe" is none of"#),
        ("[-1]", "not -1"),
        (r#"[1], "dtype": "f32""#, "unknown field `dtype`"),
        (r#"[1], "type": "real""#, r#""real" is no type"#),
        (&deep, "of 24 levels"),
        (&long, "limit of 400 tokens"),
        (r#"["options.m"]"#, r#"no option "m", only ["half", "n""#),
        (r#"["options.half"]"#, "holds 0.5, not a whole number"),
        (r#"["inputs[1].shape[2]"]"#, "inputs[1].shape has no index 2, as its length is 2"),
        (r#""inputs[3].shape""#, "the operator has no inputs[3]"),
        (r#"["options.n % 0"]"#, "it divides 5 by 0"),
        (r#"["options.n - 6"]"#, "the shape would be -1"),
    ] {
        let message = shape(given);
        assert!(
            ["rule for \"Op\"", "outputs[0]", cause].iter().all(|part| message.contains(part)),
            "{message}"
        );
    }
    assert_eq!(outcome(&file("Op", "")), r#"your rule for "Op" gives 0 outputs, but the file lists 1"#);
}

#[test]
fn the_file_is_checked_as_a_whole() {
    let entry = r#"{"name": "A", "outputs": []}"#;
    for (json, cause) in [
        (r#"{"version": 2, "newer": 1}"#, "version 2, but this release reads version 1"),
        (r#"{"operators": []}"#, "missing field `version`"),
        (r#"{"version": 1, "operators": [], "ops": []}"#, "unknown field `ops`"),
        (r#"{"version": 1, "operators": [{"outputs": []}]}"#, "operators[0]: missing field `name`"),
        (
            &format!(r#"{{"version": 1, "operators": [{entry}, {entry}]}}"#),
            r#""A": the file has two of them"#,
        ),
    ] {
        assert!(outcome(json).contains(cause), "{}", outcome(json));
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    assert_eq!(outcome(&format!("\u{feff}{}\r\n", file("Op", "\r\n{\"shape\": [2]}"))), "u8 2");
}

#[test]
fn a_users_rule_comes_before_ours() {
    let model = notation::parse("in x: f32[2]\ny = CUSTOM:FlexErf(x)").unwrap().model;
    let mut assumptions = Assumptions::default();
    assumptions.rules.add(file("FlexErf", r#"{"shape": [5]}"#).as_bytes()).unwrap();
    let node = model.subgraphs[0].node(model.subgraphs[0].order()[0]);
    assert!(definition(node).has_effects && explanation(node, &assumptions).contains("your rules file"));
    assert_eq!(crate::ops::infer(&model, assumptions).of(0)[1].shape_text(), "5");
}
