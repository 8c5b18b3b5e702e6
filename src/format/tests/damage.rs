//! A damaged model opens, lists its damage, and keeps the passes away from it.

use super::*;
use crate::view::scene::SceneMode;
use crate::{Inspector, Settings};

/// Two fusions that do not touch. Tensors count from `x`, and the damage goes into the first.
const TWO_FUSIONS: &str = "
    in x: f32[2]
    const k: f32[2] = 1 2
    a: f32[2] = ADD(x, k)
    b: f32[2] = RELU(a)
    in z: f32[2]
    c: f32[2] = MUL(z, z)
    d: f32[2] = RELU(c)
    out b, d";

fn with(path: &str, name: &str, value: impl Into<Value>) -> Vec<u8> {
    edited(&bytes_of(&model(TWO_FUSIONS)), |root| at(root, path).set(name, value))
}

/// Checks that every operator is drawn and that `problem` is listed. Gives the model with RELUs fused.
#[track_caller]
fn lists(bytes: Vec<u8>, problem: &str) -> Inspector {
    let mut model = Inspector::open(bytes).unwrap();
    let found: Vec<_> = model.report().diagnostics.into_iter().map(|found| found.message).collect();
    assert!(found.iter().any(|message| message.contains(problem)), "{found:#?}");
    let picture = model.latest().scene(0, 0, SceneMode::Single, None).to_svg(&Default::default()).text;
    assert_eq!((picture.matches(">Relu<").count(), picture.matches(">Mul<").count()), (2, 1));
    model.optimize(&Settings { passes: vec!["fuse-relu".into()], ..Settings::default() }).unwrap();
    model
}

fn operators(model: &Inspector) -> Vec<String> {
    model.report().subgraphs[0].operators.iter().map(|operator| operator.op.clone()).collect()
}

#[test]
fn an_index_out_of_range_is_listed_and_stops_a_save() {
    let (add, ints) = ("subgraphs.0.operators.0", |ints: &[i64]| Value::Ints(ints.to_vec()));
    let inputs =
        lists(with(add, "inputs", ints(&[0, 70])), "reads tensor 70, which is out of range (there are 7)");
    assert_eq!(operators(&inputs), ["ADD", "RELU", "MUL"]);
    let others = [
        lists(with(add, "outputs", ints(&[-5])), "writes tensor -5"),
        lists(with(add, "opcode_index", 9), "has the operator code 9"),
        lists(with("subgraphs.0.tensors.1", "buffer", 99), "\"k\" refers to buffer 99"),
        lists(with("subgraphs.0", "outputs", ints(&[3, 6, 7])), "The list of outputs holds tensor 7"),
    ];
    for model in others.iter().chain([&inputs]) {
        assert!(model.save(&mut Vec::new()).unwrap_err().to_string().contains("out of range"));
    }
}

#[test]
fn passes_leave_a_cycle_a_second_writer_and_a_short_buffer_alone() {
    let cycle = with("subgraphs.0.operators.0", "inputs", Value::Ints(vec![0, 3]));
    let twice = with("subgraphs.0.operators.1", "outputs", Value::Ints(vec![2]));
    let short = with("subgraphs.0.tensors.1", "shape", Value::Ints(vec![3, 2]));
    for (bytes, problem) in [
        (cycle, "reads \"b\" before RELU \"b\" writes it"),
        (twice, "is written more than once"),
        (short, "has 8 bytes of data, but FLOAT32 of shape [3, 2] takes 24"),
    ] {
        let (model, mut saved) = (lists(bytes, problem), Vec::new());
        assert_eq!(operators(&model), ["ADD", "RELU", "MUL"], "{problem}");
        model.save(&mut saved).unwrap();
        assert_eq!(open(&saved).operator_count(), 3);
    }
}

#[test]
fn a_name_that_is_not_utf8_is_listed_and_kept() {
    let mut bytes = bytes_of(&model(&TWO_FUSIONS.replace(" x", " name").replace("(x", "(name")));
    let start = bytes.windows(4).position(|word| word == b"name").unwrap();
    bytes[start + 1] = 0xff;
    let mut saved = Vec::new();
    lists(bytes, "\"n\u{fffd}me\" has a name that is not valid UTF-8").save(&mut saved).unwrap();
    assert!(saved.windows(4).any(|word| word == b"n\xffme"));
}

#[test]
fn a_version_that_litert_refuses_and_a_lack_of_subgraphs_are_listed() {
    let whole = bytes_of(&model(TWO_FUSIONS));
    lists(edited(&whole, |root| root.set("version", 7)), "schema version 7");
    let empty = edited(&whole, |root| drop(root.take("subgraphs")));
    assert!(crate::fuzzing::file(&empty));
    assert_eq!(
        Inspector::open(empty).unwrap().latest().problems().problems[0].message,
        "The model has no subgraph."
    );
}

#[test]
fn a_subgraph_that_calls_itself_is_listed() {
    let call = "in flag: bool[1]\ne, f = IF(flag, d, d, flag) then_subgraph_index=0 else_subgraph_index=0";
    lists(bytes_of(&model(&format!("{TWO_FUSIONS}\n{call}"))), "runs subgraph 0 from within itself");
}
