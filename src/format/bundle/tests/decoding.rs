use serde_json::{Value, json};

use super::*;
use crate::format::bundle::Member;
use crate::format::container::Catalog;

fn members(file: Vec<u8>) -> Vec<Member> {
    Catalog::of(&file.into()).unwrap().members().into_iter().cloned().collect()
}

fn tree(member: &Member) -> Value {
    serde_json::to_value(member.decode().unwrap()).unwrap()
}

fn vocabulary(member: &Member) -> String {
    String::from_utf8(member.vocabulary().unwrap().read().unwrap()).unwrap()
}

fn in_zip(name: &str, content: &[u8]) -> Member {
    members(zip_of(&[(name, content)], DEFLATED)).remove(0)
}

#[test]
fn every_section_is_listed_in_order_and_decoded() {
    let found = members(language_model());
    let names: Vec<_> = found.iter().map(|member| &member.name).collect();
    assert_eq!(
        names,
        ["header", "llm_metadata.pb", "decoder", "tokenizer.spiece", "decoder.tokenizer.json", "section_4"]
    );
    let header = tree(&found[0]);
    assert_eq!(header["version"], "1.5.0");
    assert_eq!(header["sections"][1], json!({"data_type": "TFLiteModel", "model_type": "decoder"}));
    assert_eq!(header["sections"][4], json!({"data_type": 99}));
    assert_eq!(
        tree(&found[1]),
        json!({
            "start_token": {"token_ids": {"ids": [2]}},
            "stop_tokens": [{"token_str": "<end>"}, {"token_ids": {"ids": [1, 300]}}],
            "sampler_params": {"type": "TOP_P", "p": 0.5},
            "max_num_tokens": 4096,
        })
    );
    assert_eq!(
        tree(&found[3]),
        json!({
            "library": "SentencePiece", "algorithm": "BPE", "vocabulary_size": 6,
            "unk_id": 0, "bos_id": 1, "eos_id": 2, "pad_id": null,
            "byte_fallback": false, "normalizer": "identity", "add_dummy_prefix": true,
            "special_token_count": 4, "special_tokens": {"<unk>": 0, "<s>": 1, "[end]": 2, "<turn>": 4},
        })
    );
    assert_eq!(vocabulary(&found[3]), "<unk>\n<s>\n[end]\na\\\\\\n\n<turn>\n<0x00>\n");
    assert_eq!(
        tree(&found[4]),
        json!({
            "library": "Hugging Face", "algorithm": "BPE", "vocabulary_size": 4, "merges": 1,
            "pre_tokenizer": ["Split", "ByteLevel"], "special_token_count": 1, "special_tokens": {"<end>": 4},
        })
    );
    assert_eq!(vocabulary(&found[4]), "b\na\nba\n\n<end>\n");
    assert_eq!(found[4].bytes().unwrap().read().unwrap(), HUGGING_FACE.as_bytes());
    assert_eq!(tree(&found[5]), Value::Null);
}

#[test]
fn a_tasks_metadata_is_read_as_the_message_that_fits() {
    let parameters = [field(6, b"<s>"), field(5, b"</s>"), b"\x78\x07".to_vec()].concat();
    assert_eq!(
        tree(&in_zip("METADATA", &parameters)),
        json!({"start_token": "<s>", "stop_tokens": ["</s>"], "field_15": [7]})
    );
    assert_eq!(tree(&in_zip("METADATA", &llm_metadata()))["max_num_tokens"], 4096);
    assert_eq!(tree(&in_zip("any name", &sentencepiece()))["vocabulary_size"], 6);
}

#[test]
fn a_member_that_does_not_read_says_why_and_spoils_no_model() {
    let far = r#"{"model": {"vocab": {"a": 4000000000}}}"#;
    for (name, content, cause) in [
        ("METADATA", &llm_metadata()[..4], "no protobuf"),
        ("TOKENIZER_MODEL", b"", "no pieces"),
        ("tokenizer.json", b"{}", "missing field `model`"),
        ("tokenizer.json", far.as_bytes(), "the limit"),
    ] {
        let error = in_zip(name, content).decode().unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    let file = language_model();
    let catalog = Catalog::of(&file[..file.len() - 1].to_vec().into()).unwrap();
    assert_eq!(catalog.names(), ["decoder"]);
    assert!(catalog.caveat().unwrap().contains("sections[4]"));
}
