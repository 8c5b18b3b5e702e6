mod decoding;
mod saving;

use std::io::Read;

use crate::format::container::tests::{DEFLATED, Packing, STORED, gzip, litertlm, tar_of, zip_of};

fn model(op: &str) -> Vec<u8> {
    crate::assemble(&format!("in x: f32[2]; y = {op}(x); out y")).unwrap()
}

/// A protobuf field of under 128 bytes, with a number under 16.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, content.len() as u8], content].concat()
}

/// A BPE model, whose end is `[end]`.
fn sentencepiece() -> Vec<u8> {
    let pieces = [("<unk>", 2), ("<s>", 3), ("[end]", 3), ("a\\\n", 1), ("<turn>", 4), ("<0x00>", 6)];
    let piece = |(text, kind): (&str, u8)| {
        field(1, &[&field(1, text.as_bytes())[..], b"\x15\0\0\0\0\x18", &[kind]].concat())
    };
    [pieces.map(piece).concat(), field(2, b"\x18\x02\xfa\x02\x05[end]"), field(3, &field(1, b"identity"))]
        .concat()
}

/// A section that holds a `tokenizer.json`.
fn zlib_section(json: &str) -> Vec<u8> {
    let mut section = (json.len() as u64).to_le_bytes().to_vec();
    flate2::read::ZlibEncoder::new(json.as_bytes(), Default::default()).read_to_end(&mut section).unwrap();
    section
}

const HUGGING_FACE: &str = r#"{"added_tokens": [{"id": 4, "content": "<end>"}], "normalizer": null,
    "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "Split"}, {"type": "ByteLevel"}]},
    "model": {"type": "BPE", "vocab": {"b": 0, "a": 1, "ba": 2}, "merges": [["b", "a"]], "unk_token": null}}"#;

/// Start token 2, stop tokens `<end>` and 1 then 300, sampling by TOP_P at 0.5, and 4,096 tokens.
fn llm_metadata() -> Vec<u8> {
    let ids = |ids: &[u8]| field(1, &field(1, ids));
    let stops = [field(2, &field(2, b"<end>")), field(2, &ids(b"\x01\xac\x02"))].concat();
    [field(1, &ids(&[2])), stops, field(4, b"\x08\x02\x1d\0\0\0\x3f"), b"\x28\x80\x20".to_vec()].concat()
}

fn language_model() -> Vec<u8> {
    litertlm(&[
        (5, None, &llm_metadata()),
        (3, Some("decoder"), &model("ABS")),
        (4, None, &sentencepiece()),
        (6, Some("decoder"), &zlib_section(HUGGING_FACE)),
        (99, None, b"newer"),
    ])
}

pub fn one_of_each_kind() -> [Vec<u8>; 4] {
    let files =
        [("a", &model("ABS")[..]), ("TOKENIZER_MODEL", &sentencepiece()), ("METADATA", &llm_metadata())];
    let inner = zip_of(&files, Packing { is_zip64: true, ..STORED });
    [
        language_model(),
        zip_of(&[("t", &inner)], STORED),
        zip_of(&files[..2], DEFLATED),
        tar_of(&[("a.gz", &gzip(files[0].1))]),
    ]
}
