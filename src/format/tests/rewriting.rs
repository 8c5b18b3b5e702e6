use std::rc::Rc;

use super::*;
use crate::format::compression::{Compression, Lookup};
use Format::Tflite;

fn words(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn push(root: &mut Record, name: &str, record: Record) {
    let records = root.records(name).iter().cloned().chain([record]).collect();
    root.set(name, Value::Records(records));
}

/// With things that the graph does not carry.
fn cluttered() -> Vec<u8> {
    edited(&bytes_of(&model(CONV_RELU)), |root| {
        push(root, "operator_codes", record(Tflite, "OperatorCode", &[("deprecated_builtin_code", 9)]));
        push(root, "buffers", record(Tflite, "Buffer", &[]));
        root.set("metadata_buffer", Value::Ints(vec![3]));
        at(root, "subgraphs.0.operators.2").set("debug_metadata_index", 4);
        at(root, "subgraphs.0.operators.2").set("intermediates", Value::Ints(vec![-1, 3]));
        at(root, "subgraphs.0.operators.1").set("builtin_options", 8);
        let mut quantization = record(Tflite, "QuantizationParameters", &[]);
        quantization.set("min", Value::Floats(vec![f32::NAN]));
        at(root, "subgraphs.0.tensors.0").set("quantization", Value::Record(Box::new(quantization)));
        at(root, "subgraphs.0.tensors.0").set("name", Value::Text(b"\xff\0x"[..].into()));
    })
}

#[test]
fn an_unrewritten_model_is_saved_as_it_was() {
    assert_eq!(save(&cluttered(), Tflite, untouched).unwrap(), (cluttered(), Vec::new()));
}

#[test]
fn a_rewrite_drops_its_orphans_and_keeps_the_rest() {
    let (bytes, warnings) = save(&cluttered(), Tflite, |graph| {
        fuse_relu(graph);
        remove_unused(graph);
    })
    .unwrap();
    let mut root = root_of(&bytes);
    assert!(warnings.is_empty());
    assert_eq!(root.records("operator_codes").len(), 2);
    // The sentinel, w, b and the one that was never used.
    assert_eq!(root.records("buffers").len(), 4);
    assert_eq!(root.ints("metadata_buffer"), [2]);
    let tanh = at(&mut root, "subgraphs.0.operators.1");
    assert_eq!((tanh.int("debug_metadata_index"), tanh.ints("intermediates")), (4, &[-1, 2][..]));
    assert_eq!((tanh.ints("inputs"), tanh.ints("outputs")), (&[3][..], &[4][..]));
    let graph = &open(&bytes).subgraphs[0];
    assert_eq!([0, 1].map(|id| graph.node(NodeId(id)).op), [Op::CONV_2D, Op::TANH]);
    assert_eq!(graph.node(NodeId(0)).activation(), Activation::RELU);
    assert_eq!(graph.outputs(), [TensorId(4)]);
    assert_eq!(
        graph.tensor(TensorId(2)).data.as_ref().unwrap().read().unwrap(),
        1f32.to_le_bytes().repeat(100)
    );
}

#[test]
fn tensors_with_the_same_data_share_a_buffer() {
    let (bytes, _) = save(&bytes_of(&model(CONV_RELU)), Tflite, |graph| {
        let copy = graph.tensor(id(graph, "w")).clone();
        graph.replace_tensor(TensorId(7), copy);
    })
    .unwrap();
    let mut root = root_of(&bytes);
    assert_eq!(at(&mut root, "subgraphs.0.tensors.7").int("buffer"), 2);
    assert_eq!(root.records("buffers").len(), 4);
}

#[test]
fn signatures_and_side_tensors_follow_their_tensors() {
    let mut model = model(CONV_RELU);
    let details = record(Tflite, "BlockwiseQuantization", &[("scales", 3), ("zero_points", -1)]);
    let quantization = Some(Rc::new(Quantization { details: Some(details), ..Quantization::default() }));
    let w = Tensor { quantization, ..model.subgraphs[0].tensor(TensorId(2)).clone() };
    model.subgraphs[0].replace_tensor(TensorId(2), w);
    let outputs = vec![Port { name: "y".into(), tensor: TensorId(6) }];
    model.signatures = vec![Signature { key: "run".into(), subgraph: 0, inputs: Vec::new(), outputs }].into();
    let (bytes, _) = save(&bytes_of(&model), Tflite, remove_unused).unwrap();
    assert_eq!(open(&bytes).signatures[0].outputs[0].tensor, TensorId(5));
    let mut root = root_of(&bytes);
    let details = at(&mut root, "subgraphs.0.tensors.1.quantization.details");
    assert_eq!((details.int("scales"), details.int("zero_points")), (2, -1));
}

#[test]
fn versions_rise_for_changed_nodes_only_and_never_fall() {
    let text = "in x: f32[1,2,2,1]
        c: f32[1,2,2,1] = TRANSPOSE_CONV([1,2,2,1], [[[[1.0]]]], x)
        r: f32[1,2,2,1] = RELU(c)
        y: f32[1,2,2,1] = TRANSPOSE_CONV([1,2,2,1], [[[[1.0]]]], r)
        out y";
    for (stored, runtime, versions, raised) in
        [(1, "1.9.0", [4, 1], "2.13.0"), (1, "2.20.1", [4, 1], "2.20.1"), (5, "1.9.0", [5, 5], "1.9.0")]
    {
        let bytes = bytes_of(&with_metadata(model(text), "x", format!("{runtime:\0<16}").as_bytes()));
        let bytes = edited(&bytes, |root| {
            at(root, "operator_codes.0").set("version", stored);
            at(root, "metadata.0").set("name", Value::Text("min_runtime_version".into()));
        });
        let (bytes, _) = save(&bytes, Tflite, fuse_relu).unwrap();
        assert_eq!([0, 1].map(|id| open(&bytes).subgraphs[0].node(NodeId(id)).version), versions);
        assert_eq!(metadata(&bytes, "min_runtime_version").unwrap(), format!("{raised:\0<16}").as_bytes());
    }
}

#[test]
fn new_nodes_get_the_version_that_litert_gives_them() {
    for (declarations, node, version) in [
        ("in x: f32[1,4]\nconst w: f32[2,4] = 1", "y = FULLY_CONNECTED(x, w, _)", 1),
        ("in x: f32[1,4]\nconst w: f32[2,4] = 1", "y = FULLY_CONNECTED(x, w)", 6),
        ("in x: f32[1,4]\nconst w: i8[2,4]@1/2 = 1", "y = FULLY_CONNECTED(x, w, _)", 12),
        ("in x: f32[1,4,4,4]\nconst w: f32[2,1,1,2] = 1", "y = CONV_2D(x, w, _)", 6),
        ("in x: f32[1,4,4,1]", "y = DEPTHWISE_CONV_2D(x, x, _) dilation_h_factor=2", 2),
        ("in x: i8[1]@2", "y: i8[1]@1 = MUL(x, x)", 3),
        ("in x: i8[1]@0.5", "y: i8[1]@1 = MUL(x, x)", 2),
        ("in x: f32[1,1,1,1,1]", "y = TRANSPOSE(x, [0,1,2,4,3])", 4),
        ("in x: f32[1]", "y = BROADCAST_TO(x, [2])", 2),
    ] {
        let model = open(&bytes_of(&model(&format!("{declarations}\n{node}\nout y"))));
        assert_eq!(model.subgraphs[0].node(NodeId(0)).version, version, "{node}");
    }
}

/// The entry after a rewrite, or the warning that it was dropped.
fn after(rewrite: fn(&mut Graph), name: &str, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let (saved, warnings) = save(&bytes_of_with(name, bytes), Tflite, rewrite).unwrap();
    assert_eq!(metadata(&saved, name).is_none(), !warnings.is_empty());
    metadata(&saved, name).ok_or_else(|| warnings[0].clone())
}

/// The entry is named afterwards, since it describes a graph that has no file yet.
fn bytes_of_with(name: &str, bytes: &[u8]) -> Vec<u8> {
    let bytes = bytes_of(&with_metadata(model(CONV_RELU), "x", bytes));
    edited(&bytes, |root| at(root, "metadata.0").set("name", Value::Text(name.into())))
}

#[test]
fn a_memory_plan_survives_removals_only() {
    let (name, plan) = ("OfflineMemoryAllocation", words(&[1, 0, 7, 0, -1, -1, -1, 192, 6592, 192]));
    assert_eq!(after(untouched, name, &plan).unwrap(), plan);
    assert_eq!(after(remove_unused, name, &plan).unwrap(), words(&[1, 0, 6, 0, -1, -1, 192, 6592, 192]));
    assert!(after(fuse_relu, name, &plan).unwrap_err().contains(name));
}

#[test]
fn operator_indices_are_corrected_or_dropped() {
    let name = "model_control_dependencies";
    assert_eq!(after(fuse_relu, name, &[1, 1, 1, 0, 4]).unwrap(), [1, 1, 1, 0, 2]);
    assert!(after(fuse_relu, name, &[1, 1, 1, 2, 4]).is_err());
    assert!(after(fuse_relu, name, &[1, 1, 1, 0]).is_err());
    let origins = words(&[3, 0, 1, 10, 1, 1, 11, 2, 2, 12, 13]);
    assert_eq!(after(fuse_relu, "ONE_op_table", &origins).unwrap(), words(&[2, 0, 1, 10, 1, 2, 12, 13]));
    assert!(after(fuse_relu, "ONE_execution_plan_table", &origins).is_err());
    assert_eq!(after(fuse_relu, "TFLITE_METADATA", b"kept").unwrap(), b"kept");
}

#[test]
fn compression_metadata_is_corrected_or_refuses_the_save() {
    let lookup = |tensor, value_buffer| Compression {
        subgraphs: vec![vec![Lookup { tensor, value_buffer, index_bits: 2 }]],
        is_newer: false,
    };
    let mut entry = lookup(2, 3).encode().read().unwrap();
    let bytes = bytes_of_with("COMPRESSION_METADATA", &entry);
    assert_eq!(open(&bytes).subgraphs[0].tensor(TensorId(2)).encoding, Encoding::Compressed);
    let corrected = after(remove_unused, "COMPRESSION_METADATA", &entry).unwrap();
    assert_eq!(Compression::read(&corrected.into()).unwrap(), lookup(1, 2));
    assert!(save(&bytes, Format::Circle, untouched).unwrap_err().contains("COMPRESSION_METADATA"));

    add_unknown_slot(&mut entry, 0, 2);
    let newer = bytes_of_with("COMPRESSION_METADATA", &entry);
    assert_eq!(save(&newer, Tflite, untouched).unwrap().0, newer);
    assert!(save(&newer, Tflite, remove_unused).unwrap_err().contains("COMPRESSION_METADATA"));
}

#[test]
fn a_signature_that_is_cleared_is_left_out() {
    let file = bytes_of(&model("in x: f32[?,3]; out x"));
    let fix = |graph: &mut Graph| {
        let tensor = Tensor { shape_signature: Vec::new(), ..graph.tensor(TensorId(0)).clone() };
        graph.replace_tensor(TensorId(0), tensor);
    };
    let (saved, _) = save(&file, Tflite, fix).unwrap();
    assert!(at(&mut root_of(&saved), "subgraphs.0.tensors.0").get("shape_signature").is_none());
    assert_eq!(*open(&saved).quirks, []);

    let empty = edited(&saved, |root| {
        at(root, "subgraphs.0.tensors.0").set("shape_signature", Value::Ints(Vec::new()))
    });
    assert_eq!(*open(&empty).quirks, [(0, TensorId(0), Quirk::EmptySignature)]);
}
