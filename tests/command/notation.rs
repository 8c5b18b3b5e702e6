//! Tensors print as `t23` and operators as `op23`, and what is printed can be pasted into a flag.

use crate::support::{Folder, shape_of};
use serde_json::json;

/// Tensors are numbered as they appear, so the main subgraph's input is t1 and has position #0.
const MODEL: &str = "
    const w: f32[2] = 1 2
    in x: f32[1,2]
    sum = ADD(x, w)
    y = RELU(sum)
    out y
    graph other
    const v: f32[2] = 3 4
    in p: f32[2]
    q = MUL(p, v)
    out q";

#[test]
fn every_command_prints_the_same_notation() {
    let folder = Folder::with(MODEL);
    folder.write("b.tflite", &fuselens::assemble(&MODEL.replace("MUL", "SUB")).unwrap());
    for (line, words) in [
        ("inspect model.tflite", &["op1", "t3", "1:op0", "1:t2"][..]),
        ("overview model.tflite", &["t1", "t3"]),
        ("cost model.tflite", &["op1"]),
        ("cost model.tflite --subgraph 1", &["1:op0"]),
        ("find model.tflite f32", &["op1", "t3", "1:op0", "1:t2"]),
        ("weights model.tflite", &["t0"]),
        ("weights model.tflite --subgraph 1", &["1:t0"]),
        ("weights model.tflite 1:t0", &["1:t0"]),
        ("extract model.tflite -o part.tflite --to sum", &["t1", "t2"]),
        ("diff model.tflite b.tflite", &["1:op0"]),
        ("optimize model.tflite -o out.tflite", &["STEP"]),
    ] {
        let text = folder.text(line);
        assert!(!text.contains('#'), "{line}: {text}");
        for word in words {
            assert!(text.split_whitespace().any(|printed| printed == *word), "{line} lacks {word}: {text}");
        }
    }
}

#[test]
fn what_is_printed_is_taken_by_every_flag() {
    let folder = Folder::with(MODEL);
    for name in ["t1", "T1", "0:t1", "#0"] {
        let report = folder.json(&format!("inspect model.tflite --input {name}=5x2"));
        assert_eq!(shape_of(&report, "y"), &json!([5, 2]), "{name}");
    }
    folder.fails("inspect model.tflite --input t0=5x2", 2, "Its inputs are: t1 \"x\"");
    for name in ["t2", "op0", "0:op0", "#2", "\"sum\"", "…um", "su…"] {
        let part = folder.json(&format!("extract model.tflite -o part.tflite --to {name}"));
        assert_eq!(part["outputs"][0]["name"], "sum", "{name}");
    }
    let part = folder.json("extract model.tflite -o part.tflite --from 1:t1 --to 1:op0");
    assert_eq!(part["outputs"][0]["name"], "q");
    assert_eq!(folder.json("weights model.tflite t0")["values"], json!([1.0, 2.0]));
    assert_eq!(folder.json("weights model.tflite 1:t0")["values"], json!([3.0, 4.0]));
    folder.fails("weights model.tflite 1:t0 --subgraph 0", 2, "is in subgraph 1");
    for (query, names) in [("op0", "sum q"), ("1:op0", "q"), ("t0", "w v"), ("0:t0", "w"), ("1:t2", "q")] {
        let found = folder.json(&format!("find model.tflite {query}"));
        let found = found["matches"].as_array().unwrap().iter().map(|one| one["name"].as_str().unwrap());
        assert_eq!(found.collect::<Vec<_>>().join(" "), names, "{query}");
    }
}

#[test]
fn a_tensor_that_is_named_like_an_index_keeps_its_name() {
    let folder = Folder::with("in t1: f32[2]; in t0: f32[2]; a = ABS(t1); b = NEG(t0); out a, b");
    for (name, resized) in [("t1", "a"), ("0:t1", "b")] {
        let report = folder.json(&format!("inspect model.tflite --input {name}=7"));
        assert_eq!(shape_of(&report, resized), &json!([7]), "{name}");
        let part = folder.json(&format!("extract model.tflite -o part.tflite --from {name}"));
        assert_eq!(part["outputs"][0]["name"], resized, "{name}");
    }
    folder.fails("inspect model.tflite --input t1=7", 0, "write 0:t1");
    folder.fails("extract model.tflite -o part.tflite --from t1", 0, "write 0:t1");
}

#[cfg(unix)]
#[test]
fn a_whole_label_can_be_pasted() {
    let folder =
        Folder::with("in x: f32[4]; a = ABS(x); p, q = SPLIT(0, a) num_splits=2; y = ADD(p, q); out y");
    let json = |call: &str| -> serde_json::Value {
        serde_json::from_slice(&folder.shell(&format!("fuselens {call} model.tflite --json")).stdout)
            .expect(call)
    };
    for (label, names) in [
        (r#"ABS "a""#, "a"),
        (r#"t1 "a""#, "a"),
        (r#"ABS op0 "a""#, "a"),
        ("op1", "p q"),
        ("SPLIT op1", "p q"),
    ] {
        let part = json(&format!("extract -o part.tflite --to '{label}'"));
        let outputs = part["outputs"].as_array().unwrap().iter().map(|port| port["name"].as_str().unwrap());
        assert_eq!(outputs.collect::<Vec<_>>().join(" "), names, "{label}");
    }
    assert_eq!(shape_of(&json(r#"inspect --input 't0 "x"=[ 3  4]'"#), "a"), &json!([3, 4]));
}
