use super::values::Values;
use super::*;
use crate::api::{Inspector, Snapshot};

const MODEL: &str = "
    in x: f32[?,8,8,3]
    const w: f32[40,1,1,3] = 0.5 -2
    const b: f32[40] = 0
    const q: i8[2,2]@0.5/0.25,0,1 = 3 -4
    conv: f32[1,9,9,40] = CONV_2D(x, w, b) padding=VALID stride=2
    y = RELU6(conv)
    z: f32[2,3] = CUSTOM:Mystery(y, q, _)
    last = ABS(z)
    out last";
const CONV: Subject = Subject::Node(0);
const RELU6: Subject = Subject::Node(1);

fn open() -> Inspector {
    Inspector::open(crate::assemble(MODEL).unwrap()).unwrap()
}

fn node(model: &Snapshot, subject: Subject) -> Option<NodeDetails> {
    match model.details(0, subject)? {
        Details::Node(node) => Some(node),
        other => panic!("{other:?}"),
    }
}

fn tensor(name: &str) -> TensorDetails {
    let inspector = open();
    let state = inspector.latest().state();
    let (id, _) = state.model.subgraphs[0].tensors().find(|(_, tensor)| tensor.name == name).unwrap();
    match inspector.latest().details(0, Subject::Tensor(id.0)) {
        Some(Details::Tensor(tensor)) => *tensor,
        other => panic!("{other:?}"),
    }
}

fn value<'a>(properties: &'a [Property], name: &str) -> &'a str {
    &properties.iter().find(|property| property.name == name).unwrap().value
}

#[test]
fn a_node_shows_its_operands_and_options() {
    let conv = node(&open().latest(), CONV).unwrap();
    let shape = |operand: &Operand| operand.tensor.as_ref().unwrap().shape.clone();
    let shapes: Vec<_> = conv.inputs.iter().chain(&conv.outputs).map(shape).collect();
    assert_eq!(shapes, ["N×8×8×3", "40×1×1×3", "40", "N×4×4×40"]);
    assert_eq!(conv.inputs[2].role, "bias");
    assert_eq!(value(&conv.options, "padding"), "VALID");
    assert_eq!(value(&conv.options, "dilation_w_factor"), "1");
    let custom = node(&open().latest(), Subject::Node(2)).unwrap();
    assert!(custom.is_custom && custom.operator == "Mystery" && custom.inputs[2].tensor.is_none());
}

#[test]
fn a_step_is_described_from_either_side() {
    let mut inspector = open();
    let [before, after] = [0, 1].map(|step| node(&inspector.at(step), CONV).unwrap());
    assert_eq!((value(&before.options, "fused_activation_function"), before.origin_step), ("NONE", None));
    assert_eq!((value(&after.options, "fused_activation_function"), after.origin_step), ("RELU6", Some(1)));
    assert!(node(&inspector.at(0), RELU6).is_some());
    assert!(node(&inspector.at(1), RELU6).is_none());
}

#[test]
fn a_stale_shape_stands_beside_the_inferred_one() {
    let conv = tensor("conv");
    assert_eq!((&*conv.summary.shape, conv.stored_shape.as_deref()), ("N×4×4×40", Some("1×9×9×40")));
    assert_eq!(conv.producer.unwrap().id, 0);
    assert_eq!(conv.readers.iter().map(|reader| reader.id).collect::<Vec<_>>(), [1]);
}

#[test]
fn a_shape_taken_on_trust_says_so() {
    let (custom, downstream) = (tensor("z"), tensor("last"));
    assert!(!custom.summary.is_inferred && !custom.is_computed);
    assert!(downstream.summary.is_inferred && downstream.caveat.unwrap().contains("upstream"));
    assert!(tensor("y").caveat.is_none());
}

#[test]
fn a_constant_shows_its_first_values_and_its_quantization() {
    let Some(Values::Known { first, count }) = tensor("w").values else { panic!("no values") };
    assert_eq!((first.len(), count, first[..3].join(" ")), (96, 120, "0.5 -2.0 0.5".into()));
    let quantized = tensor("q");
    assert_eq!(quantized.summary.preview.as_deref(), Some("3, -4, 3, -4"));
    assert_eq!(quantized.summary.quantization.as_deref(), Some("2 scales along axis 1"));
    assert_eq!(value(&quantized.quantization, "scale"), "0.5, 0.25");
}

#[test]
fn what_does_not_exist_has_no_details() {
    let inspector = open();
    assert!(inspector.latest().details(1, Subject::Subgraph).is_none());
    assert!(inspector.latest().details(0, Subject::Node(99)).is_none());
    assert!(inspector.latest().details(0, Subject::Tensor(99)).is_none());
}

#[test]
fn an_input_that_a_signature_names_is_no_output() {
    use crate::graph::{Model, Port, Signature};
    let plain = crate::assemble::typed_model("in x: f32[1]; y = ABS(x); out y").unwrap();
    let inputs = vec![Port { name: "a".into(), tensor: TensorId(0) }];
    let signature = Signature { key: "run".into(), subgraph: 0, inputs, outputs: Vec::new() };
    let model = Model::new(plain.format, plain.subgraphs, vec![signature]);
    let parts = crate::format::write(&model, None, model.format).unwrap().parts;
    let inspector =
        Inspector::open(Vec::from_iter(parts.iter().flat_map(|part| part.read().unwrap()))).unwrap();
    let Some(Details::Tensor(input)) = inspector.latest().details(0, Subject::Tensor(0)) else {
        panic!("no t0")
    };
    assert_eq!(input.roles, ["input"]);
}
