use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset, field_index_to_field_offset as slot};
use serde_json::json;

use super::{decode, from_flexbuffers};
use crate::graph::Metadata;

type Offset = WIPOffset<UnionWIPOffset>;

fn decoded(name: &str, bytes: &[u8]) -> Result<serde_json::Value, String> {
    decode(&Metadata { name: name.into(), data: bytes.to_vec().into() }).map(|tree| json!(tree))
}

fn table(builder: &mut FlatBufferBuilder, bytes: &[(u16, u8)], offsets: &[(u16, Offset)]) -> Offset {
    let start = builder.start_table();
    bytes.iter().for_each(|&(field, byte)| builder.push_slot_always(slot(field), byte));
    offsets.iter().for_each(|&(field, offset)| builder.push_slot_always(slot(field), offset));
    builder.end_table(start).as_union_value()
}

/// The slots and tags are those of tflite-support's metadata_schema.fbs.
fn model_metadata() -> Vec<u8> {
    let builder = &mut FlatBufferBuilder::new();
    let mean = builder.create_vector(&[0.1f32, 127.5]).as_union_value();
    let normalization = table(builder, &[], &[(0, mean)]);
    let unit = table(builder, &[(0, 1)], &[(1, normalization)]);
    let units = builder.create_vector(&[unit]).as_union_value();
    let names = ["batch", "height"].map(|name| builder.create_string(name));
    let names = builder.create_vector(&names).as_union_value();
    let file = table(builder, &[(2, 2)], &[]);
    let files = builder.create_vector(&[file]).as_union_value();
    let input = table(builder, &[], &[(2, names), (4, units), (6, files)]);
    let inputs = builder.create_vector(&[input]).as_union_value();
    let subgraph = table(builder, &[], &[(2, inputs)]);
    let subgraphs = builder.create_vector(&[subgraph]).as_union_value();
    let root = table(builder, &[(20, 1)], &[(3, subgraphs)]);
    builder.finish(root, Some("M001"));
    builder.finished_data().to_vec()
}

#[test]
fn model_metadata_reads_by_its_schema() {
    let input = json!({
        "dimension_names": ["batch", "height"],
        "process_units": [{"options_type": "NormalizationOptions", "options": {"mean": [0.1, 127.5]}}],
        "associated_files": [{"type": "TENSOR_AXIS_LABELS"}],
    });
    assert_eq!(
        decoded("TFLITE_METADATA", &model_metadata()).unwrap(),
        json!({"subgraph_metadata": [{"input_tensor_metadata": [input]}], "fields_newer_than_fuselens": 1})
    );
}

#[test]
fn damaged_metadata_says_why() {
    let whole = model_metadata();
    assert!(
        decoded("TFLITE_METADATA", &whole[..whole.len() - 4])
            .unwrap_err()
            .starts_with("The entry is cut short")
    );
    assert!(decoded("TFLITE_METADATA", b"some other bytes").unwrap_err().contains("identifier"));
}

#[test]
fn conversion_modes_have_names() {
    let builder = &mut FlatBufferBuilder::new();
    let modes = builder.create_vector(&[1003i32, 9]).as_union_value();
    let options = table(builder, &[(1, 1)], &[(0, modes)]);
    let root = table(builder, &[], &[(1, options)]);
    builder.finish_minimal(root);
    let options = &decoded("CONVERSION_METADATA", builder.finished_data()).unwrap()["options"];
    assert_eq!(options["model_optimization_modes"], json!(["PTQ_FULL_INTEGER", 9]));
    assert_eq!([&options["allow_custom_ops"], &options["force_select_tf_ops"]], [true, false]);
}

#[test]
fn only_text_reads_as_text() {
    assert_eq!(decoded("min_runtime_version", b"1.14.0\0\0\0"), Ok(json!("1.14.0")));
    for bytes in [&b"\x01\0\0\0"[..], b"\0\0", b"a\xff"] {
        assert_eq!(decoded("other", bytes), Ok(json!(null)));
    }
}

#[test]
fn flexbuffers_options_become_paths_and_a_struct_does_not() {
    // {"m": {"k": [1, 2]}, "t": float32(0.6)}, written by the `flatbuffers` package for Python.
    let paths = from_flexbuffers(&hex::decode("6d006b000201020404010801010109287400021304000000050000000100000002000000160000009a99193f240e0a2601").unwrap().into()).unwrap().paths();
    assert_eq!(paths, [("m.k".into(), "[1, 2]".into()), ("t".into(), "0.6".into())]);
    assert_eq!(from_flexbuffers(&vec![7, 0, 4, 1].into()), None);
}
