use super::*;
use crate::graph::{Quantization, Tensor, TensorId};

const SECRETS: &str = "graph secret_net; in x: f32[2]; const secret_weights: f32[2] = 2 3
    secret_sum = ADD(x, secret_weights); y = NEG(secret_sum); out y";

fn holds(model: &Inspector, text: &str) -> bool {
    saved(model).windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn names_and_debug_data_leave_the_file_and_plans_stay() {
    let plain = opened(SECRETS);
    let mut model = model_of(&plain);
    model.description = "secret description".into();
    let sum = model.subgraphs[0].tensor(TensorId(2)).clone();
    let range = Quantization { min: vec![-1.0], max: vec![1.0], ..Quantization::default() };
    model.subgraphs[0].replace_tensor(TensorId(2), Tensor { quantization: Some(range.into()), ..sum });
    let plan: Vec<u8> = [1, 0, 4, 0, -1, 4096, 0].into_iter().flat_map(i32::to_le_bytes).collect();
    let entries = [
        ("debug_metadata", &b"secret.py"[..]),
        ("OfflineMemoryAllocation", &plan),
        ("ONE_source_table", b"secret layer"),
        ("ONE_execution_plan_table", b"steps"),
    ];
    model.metadata =
        entries.map(|(name, bytes)| Metadata { name: name.into(), data: bytes.to_vec().into() }).into();
    let original = written(&plain, &model);
    let head =
        |model: &Inspector| json!(model.fit("micro").unwrap())["arena"]["head_bytes"].as_u64().unwrap();
    assert!(head(&with_edits(reopened(&original), "--strip", &[]).unwrap()) > 4096);
    let stripped = after(&original, "--metadata name=net --rename x=input --strip");
    assert!(holds(&original, "secret") && !holds(&stripped, "secret"));
    let (kept, graph) = (model_of(&stripped).metadata, graph(&stripped));
    let names = Vec::from_iter(kept.iter().map(|entry| entry.name.to_string()));
    assert_eq!(names, ["OfflineMemoryAllocation", "ONE_execution_plan_table", MODEL_METADATA]);
    assert_eq!(kept[0].data.read().unwrap(), plan);
    assert_eq!(Vec::from_iter(graph.tensors().map(|(_, own)| own.name.to_string())), ["input", "", "", "y"]);
    assert_eq!(graph.tensor(TensorId(2)).quantization, None);
    assert_eq!(outputs(&stripped, &[&[1.0]]), [[-3.0, -4.0]]);
}

#[test]
fn names_that_delegates_go_by_stay() {
    let text = "in x: f32[2]; a: f32[2] = CUSTOM:FlexAbs(x); inner = NEG(a); staged = ABS(inner)
        y: f32[2] = CUSTOM:DISPATCH_OP(staged); out y
        graph called; in p: f32[2]; q = NEG(p); out q";
    let stripped = after(&opened(text), "--strip");
    assert_eq!(["called", "staged", "inner"].map(|name| holds(&stripped, name)), [true, true, false]);
}
