//! `fuselens extract` and `fuselens overview`.
#![cfg(not(target_arch = "wasm32"))]

mod support;

use serde_json::json;
use support::{Folder, shape_of};

const MODEL: &str = "
    in x: f32[?,4]
    a = NEG(x)
    b = ADD(a, x)
    c = NEG(b)
    y: f32[?,4] = CUSTOM:Tail(c) bytes=6b0001030101010304022401
    out y";

/// `labels.txt`, which holds "cat\ndog\n", as Python's `zipfile` writes it.
const ZIP: &str = "\
    504b030414000000000000002100219022f108000000080000000a0000006c6162656c732e7478746361740a646f670a\
    504b0102140314000000000000002100219022f108000000080000000a00000000000000000000008001000000006c61\
    62656c732e747874504b0506000000000100010038000000300000000000";

#[test]
fn extract_writes_the_part_and_says_what_else_it_needs() {
    let folder = Folder::with(MODEL);
    let part = folder.json("extract model.tflite -o part.tflite --from a --to c --input x=3x4");
    assert_eq!([&part["inputs"][0]["name"], &part["inputs"][1]["name"]], ["a", "x"]);
    assert_eq!(part["kept_operators"], json!([1, 2]));
    assert_eq!(shape_of(&folder.json("inspect part.tflite --strict"), "c"), &json!([3, 4]));
    folder.fails("extract model.tflite -o part.tflite --from a", 0, "do not cut every path");
    folder.fails("extract model.tflite -o part.tflite --to nothing", 2, "no tensor \"nothing\"");
    folder.fails("extract model.tflite -o part.tflite --subgraph 1", 2, "no subgraph 1");
}

#[test]
fn overview_counts_operators_and_decodes_options() {
    let about = Folder::with(MODEL).json("overview model.tflite");
    assert_eq!(about["operators"][0]["op"], "NEG");
    assert_eq!(about["operators"][0]["count"], 2);
    // LiteRT's runtime_version.cc has ADD from 1.5.0, and NEG from 1.9.0.
    assert_eq!(about["runtime"], json!({"at_least": "1.9.0", "not_counted": ["Tail"]}));
    assert_eq!(about["custom_options"][0]["content"]["decoded"], json!({"k": 3}));
}

#[test]
fn an_attached_file_is_listed_written_and_compared() {
    let folder = Folder::with(MODEL);
    folder.write("bare.tflite", &folder.read("model.tflite"));
    let zip = (0..ZIP.len()).step_by(2).map(|at| u8::from_str_radix(&ZIP[at..at + 2], 16).unwrap());
    folder.write("model.tflite", &folder.read("model.tflite").into_iter().chain(zip).collect::<Vec<_>>());
    assert_eq!(
        folder.json("overview model.tflite")["attachments"],
        json!([{"name": "labels.txt", "bytes": 8}])
    );
    folder.text("overview model.tflite --attachment labels.txt -o out.txt");
    assert_eq!(folder.read("out.txt"), b"cat\ndog\n");
    folder.fails("overview model.tflite --attachment other -o out.txt", 2, "\"labels.txt\"");
    folder.fails("overview model.tflite --attachment labels.txt -o model.tflite", 1, "would be lost");
    let mut spoiled = folder.read("model.tflite");
    let cat = spoiled.windows(4).position(|word| word == b"cat\n").unwrap();
    spoiled[cat] = b'b';
    folder.write("spoiled.tflite", &spoiled);
    folder.fails("overview spoiled.tflite --attachment labels.txt -o out.txt", 1, "checksum");
    let diff = folder.text("diff bare.tflite model.tflite");
    assert!(diff.contains("labels.txt: none → 8 bytes, CRC-32 f1229021"), "{diff}");
}
