use super::*;
use Format::Tflite;

const BYTECODE: &[u8] = b"code for an NPU";

fn offsets(bytes: &[u8]) -> Vec<u64> {
    let file = Data::from(bytes.to_vec());
    let model = read(&file).unwrap();
    let data = model.subgraphs[0].tensors().filter_map(|(_, tensor)| tensor.data.as_ref());
    data.map(|data| data.range_in(&file).unwrap().start).collect()
}

fn stored_after(bytes: &[u8]) -> Vec<bool> {
    root_of(bytes).records("buffers").iter().map(|buffer| buffer.int("offset") > 1).collect()
}

/// FlexBuffers for `{bytecode_offset, bytecode_size}`, with 2-byte values.
fn dispatch_options(offset: u16) -> Vec<u8> {
    let keys = b"bytecode_offset\0bytecode_size\0";
    let numbers = [2, 32, 18, 4, 2, 2, offset, BYTECODE.len() as u16].map(u16::to_le_bytes);
    [keys, numbers.as_flattened(), &[9, 9, 6, 37, 1]].concat()
}

/// One empty stored file called `a`, whose offsets count from `base`.
fn zip(base: u32) -> Vec<u8> {
    let member = [&b"PK\x03\x04"[..], &[0; 22], &[1, 0, 0, 0], b"a"].concat();
    let entry = [&b"PK\x01\x02"[..], &[0; 24], &[1], &[0; 13], &base.to_le_bytes(), b"a"].concat();
    let end =
        [&b"PK\x05\x06\0\0\0\0\x01\0\x01\0\x2f\0\0\0"[..], &(base + 31).to_le_bytes(), &[0, 0]].concat();
    [member, entry, end].concat()
}

/// At 4096: bytecode, a buffer, custom options, three stray bytes and a zip.
pub fn with_everything_after() -> Vec<u8> {
    let old_style = [&b"<npu_byte_code>4096\0\0\0\0\0\0\0"[..], b"15\0\0\0\0\0\0\0\0\0"].concat();
    let mut bytes = edited(&bytes_of(&with_metadata(model(CONV_RELU), "NPU_BYTE_CODE", b"?")), |root| {
        at(root, "buffers.4").set("data", Value::Bytes(old_style.into()));
        *at(root, "buffers.1") = record(Tflite, "Buffer", &[("offset", 4111), ("size", 8)]);
        at(root, "subgraphs.0.operators.0")
            .set("custom_options", Value::Bytes(dispatch_options(4096).into()));
        at(root, "subgraphs.0.operators.2").set("large_custom_options_offset", 4119);
        at(root, "subgraphs.0.operators.2").set("large_custom_options_size", 4);
    });
    bytes.resize(4096, 0);
    [&bytes, BYTECODE, b"12345678", b"opts", b"???", &zip(4126)].concat()
}

/// Adds a long name, so that all that follows the FlatBuffer must move.
fn grow(graph: &mut Graph) {
    graph.replace_tensor(TensorId(7), Tensor::new(&"n".repeat(5000), DType::U8));
}

#[test]
fn data_is_aligned_and_untouched_weights_stay_ranges_of_the_original() {
    let bytes = bytes_of(&model(CONV_RELU));
    assert_eq!(offsets(&bytes).iter().map(|offset| offset % 16).collect::<Vec<_>>(), [0, 0, 0]);
    let (start, file) = (offsets(&bytes)[1], Data::from(bytes));
    let parts = write(&read(&file).unwrap(), Some(&file), Tflite).unwrap().parts;
    assert!(parts.iter().any(|part| part.range_in(&file) == Some(start..start + 1200)));
}

#[test]
fn weights_move_after_a_flatbuffer_that_would_be_too_large() {
    let model = model(CONV_RELU);
    let written = write_within(&model, None, Tflite, 2000).unwrap();
    let bytes = join(&written.parts);
    assert_eq!(written.warnings.len(), 1);
    assert_eq!(stored_after(&bytes), [false, true, true, true, false]);
    assert_eq!(metadata(&bytes, "buffer_location").unwrap(), b"outside flatbuffers");
    assert!(offsets(&bytes).iter().all(|offset| offset % 16 == 0));
    assert!(open(&bytes).subgraphs[0].tensors().eq(model.subgraphs[0].tensors()));
    assert!(write_within(&model, None, Tflite, 100).is_err());
}

#[test]
fn what_follows_the_flatbuffer_moves_with_its_offsets() {
    let (bytes, warnings) = save(&with_everything_after(), Tflite, grow).unwrap();
    assert_eq!(stored_after(&bytes), [false, true, false, false, false]);
    let graph = &open(&bytes).subgraphs[0];
    let options = |node| graph.node(NodeId(node)).custom_options.as_ref().unwrap().read().unwrap();
    assert_eq!(graph.tensor(TensorId(1)).data.as_ref().unwrap().read().unwrap(), b"12345678");
    assert_eq!(options(2), b"opts");

    // The next multiple of the 4096 that it was aligned to.
    assert!(bytes[8192..].starts_with(BYTECODE));
    assert_eq!(options(0), dispatch_options(8192));
    assert!(
        metadata(&bytes, "NPU_BYTE_CODE").unwrap().starts_with(b"<npu_byte_code>8192\0\0\0\0\0\0\x0015\0")
    );

    let (rest, attached) = bytes.split_at(bytes.len() - zip(0).len());
    assert_eq!(attached, zip(rest.len() as u32));
    assert!(rest.ends_with(b"???"));
    assert_eq!(
        warnings,
        ["Nothing in the model explains 3 of the bytes after it. They were kept, but may have moved."]
    );
}

#[test]
fn a_zip_whose_offsets_count_from_its_own_start_is_carried_too() {
    let (bytes, warnings) = save(&[bytes_of(&model(CONV_RELU)), zip(0)].concat(), Tflite, grow).unwrap();
    assert!(bytes.ends_with(&zip((bytes.len() - zip(0).len()) as u32)) && warnings.is_empty());
}

#[test]
fn bytecode_that_cannot_be_carried_refuses_the_save() {
    let huge = |graph: &mut Graph| graph.name = "n".repeat(70_000).as_str().into();
    assert!(save(&with_everything_after(), Tflite, huge).unwrap_err().contains("its field cannot hold"));
    let bytes = edited(&bytes_of(&model(CONV_RELU)), |root| {
        at(root, "subgraphs.0.operators.0")
            .set("custom_options", Value::Bytes(dispatch_options(9000).into()));
    });
    let missing = format!("reaches {} bytes past the end", 9015 - bytes.len());
    assert!(save(&bytes, Tflite, untouched).unwrap_err().contains(&missing));
}
