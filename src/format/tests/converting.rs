use super::*;
use crate::schema::Norm;
use Format::{Circle, Tflite};

#[test]
fn numbers_and_slots_are_matched_by_name() {
    let text = "in x: f32[1,4]\nconst w: u4[4] = 1\ny: f32[1,4] = GELU(x) approximate=true\nout y";
    let tflite = edited(&bytes_of(&model(text)), |root| {
        at(root, "subgraphs.0").set("debug_metadata_index", 2);
        let mut quantization = record(Tflite, "QuantizationParameters", &[]);
        let details = record(Tflite, "BlockwiseQuantization", &[("block_size", 32)]);
        quantization.set("details", Value::Record(Box::new(details)));
        at(root, "subgraphs.0.tensors.1").set("quantization", Value::Record(Box::new(quantization)));
    });
    let (circle, _) = save(&tflite, Circle, untouched).unwrap();
    let mut root = root_of(&circle);
    assert_eq!((&circle[4..8], root.int("version")), (&b"CIR0"[..], 0));
    assert_eq!(at(&mut root, "subgraphs.0").int("debug_metadata_index"), 2);
    assert_eq!(at(&mut root, "subgraphs.0.tensors.1").int("type"), -1);
    assert_eq!(at(&mut root, "subgraphs.0.tensors.1.quantization.details").int("block_size"), 32);
    let code = at(&mut root, "operator_codes.0");
    assert_eq!((code.int("deprecated_builtin_code"), code.int("builtin_code")), (127, 150));
    assert_eq!(print(&open(&circle)), print(&model(text)));
    assert_eq!(root_of(&save(&circle, Tflite, untouched).unwrap().0), root_of(&tflite));
}

#[test]
fn a_rewrite_may_bring_an_operator_that_only_the_target_has() {
    let normalize = |graph: &mut Graph| {
        let mut patch = Patch::new(graph);
        patch.add_node(
            Node::new(Op::INSTANCE_NORM, &[id(graph, "r")], &[id(graph, "y")]).with(Norm::EPSILON, 0.5),
        );
        Change::apply(graph, patch, NodeId(2), |_, _| false).unwrap();
    };
    let tflite = bytes_of(&model(CONV_RELU));
    let (circle, _) = save(&tflite, Circle, normalize).unwrap();
    assert_eq!(open(&circle).subgraphs[0].node(NodeId(2)).get(Norm::EPSILON), 0.5);
    assert_eq!(at(&mut root_of(&circle), "operator_codes.2").int("deprecated_builtin_code"), -2);
    assert_eq!(save(&tflite, Tflite, normalize).unwrap_err(), "TFLite cannot hold operator INSTANCE_NORM.");
    assert_eq!(save(&circle, Tflite, untouched).unwrap_err(), "TFLite cannot hold operator INSTANCE_NORM.");
}

#[test]
fn what_the_target_lacks_is_named() {
    let tflite = edited(&bytes_of(&model(CONV_RELU)), |root| {
        at(root, "subgraphs.0.tensors.0").set("external_buffer", 0);
        at(root, "subgraphs.0.tensors.1").set("external_buffer", 1);
        at(root, "subgraphs.0.tensors.2").set("type", 19);
    });
    let error = save(&tflite, Circle, untouched).unwrap_err();
    assert_eq!(error, "Circle cannot hold Tensor.external_buffer, tensor type INT2.");
    assert_eq!(save(&tflite, Circle, remove_unused).unwrap_err(), "Circle cannot hold tensor type INT2.");
    let circle = bytes_of(&Model { format: Circle, ..model(CONV_RELU) });
    let circle = edited(&circle, |root| at(root, "subgraphs.0.tensors.1").set("compression_type", 1));
    assert_eq!(save(&circle, Tflite, untouched).unwrap_err(), "TFLite cannot hold Tensor.compression_type.");
}
