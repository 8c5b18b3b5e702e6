//! `fuselens extract` and `fuselens overview`.

use crate::support::{Folder, shape_of};
use serde_json::json;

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

#[test]
fn the_oldest_runtime_follows_from_types_though_version_1_is_stored() {
    let runtime = |weights: &str, rest: &str| {
        let mut model =
            fuselens::assemble(&format!("in x: f32[1,2]; const w: {weights}@0.5,0 = 1; {rest}; out y"))
                .unwrap();
        store_version_1(&mut model);
        let folder = Folder::with(MODEL);
        folder.write("model.tflite", &model);
        let about = folder.json("overview model.tflite");
        assert_eq!(about["operators"][0]["version"], 1);
        (about["operators"][0]["needed_version"].clone(), about["runtime"].clone())
    };
    // By LiteRT's op_version.cc and runtime_version.cc.
    let since =
        |version: i32, release: &str| (json!(version), json!({"at_least": release, "not_counted": []}));
    assert_eq!(runtime("i4[2,2]", "y: f32[2,2] = DEQUANTIZE(w)"), since(6, "2.18.0"));
    assert_eq!(runtime("i8[2,2]", "y: f32[2,2] = DEQUANTIZE(w)"), since(2, "1.14.0"));
    assert_eq!(runtime("i4[2,2]", "y: f32[1,2] = EMBEDDING_LOOKUP([0], w)"), since(4, "2.18.0"));
    let (_, hybrid) = runtime("i4[2,2]", "y: f32[1,2] = FULLY_CONNECTED(x, w)");
    assert_eq!(hybrid, json!({"at_least": "2.1.0", "not_counted": ["FULLY_CONNECTED with INT4 operands"]}));
}

/// In the first operator code, as quantizers leave it. The codes are the model's field 1, and a version is field 2.
fn store_version_1(model: &mut [u8]) {
    let word = |at: usize| i32::from_le_bytes(model[at..at + 4].try_into().unwrap());
    let follow = |at: usize| at + word(at) as usize;
    let field = |table: usize, index: usize| {
        let slot = (table as i32 - word(table)) as usize + 4 + 2 * index;
        table + usize::from(u16::from_le_bytes([model[slot], model[slot + 1]]))
    };
    let version = field(follow(follow(field(follow(0), 1)) + 4), 2);
    model[version] = 1;
}
