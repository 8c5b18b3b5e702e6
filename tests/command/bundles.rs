//! A bundle's members are shown and taken out, its models go back into it, and `diff` compares them all.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::Folder;

const FUSABLE: &str = "in x: f32[2]; sum = ADD(x, x); y = RELU(sum); out y";

fn model(op: &str) -> Vec<u8> {
    fuselens::assemble(&format!("in x: f32[2]; y = {op}(x); out y")).unwrap()
}

/// Each file is stored, with a data descriptor.
fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, content) in files {
        let (mut entry, config) = archive.new_file(*name).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(content).unwrap();
        let (_, written) = writer.finish().unwrap();
        entry.finish(written).unwrap();
    }
    archive.finish().unwrap()
}

fn column(rows: &Value, fields: &[&str]) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| Value::from_iter(fields.iter().map(|field| row[field].clone())))
        .collect()
}

#[test]
fn a_model_goes_back_into_its_bundle_even_in_place() {
    let folder = Folder::with(FUSABLE);
    let other = model("ABS");
    folder.write(
        "a.task",
        &zip(&[("other", &other), ("net", &folder.read("model.tflite")), ("d/notes", b"words")]),
    );
    let bundle = &folder.json("overview a.task --model net")["bundle"];
    assert_eq!(
        column(&bundle["members"], &["name", "kind", "is_open"]),
        json!([["other", "model", false], ["net", "model", true], ["d/notes", "file", false]])
    );
    for (command, name) in [("optimize", "b.task"), ("edit", "b.zip.gz"), ("optimize", "a.task")] {
        folder.text(&format!("{command} model.tflite -o alone.tflite"));
        assert_eq!(folder.run(&format!("{command} a.task --model net -o {name}")).stderr, b"");
        for (member, expected) in
            [("net", &folder.read("alone.tflite")[..]), ("other", &other), ("notes", b"words")]
        {
            assert_eq!(folder.run(&format!("overview {name} --member {member} -o -")).stdout, expected);
        }
    }
    assert_eq!(folder.json("overview a.task --model net")["operators"][0]["count"], 1);
    for (call, cause) in [
        ("optimize a.task -o c.litertlm", "did not come from a LiteRT-LM bundle"),
        ("optimize a.task -o c.task --target circle", "would not take Circle"),
        ("extract a.task --to y -o c.task", "a part is saved as a file of its own"),
        ("overview a.task --member none -o c", r#""other", "net", "d/notes""#),
        ("overview a.task --vocabulary net -o c", "no tokenizer"),
    ] {
        folder.fails(call, 2, cause);
    }
    assert!(folder.names().iter().all(|name| !name.starts_with('c')));
}

#[test]
fn the_ending_picks_which_of_the_bundles_around_a_model_is_written() {
    let folder = Folder::with(FUSABLE);
    let inner = zip(&[("net", &folder.read("model.tflite"))]);
    let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(inner.len() as u64);
    archive.append_data(&mut header, "inner.task", &inner[..]).unwrap();
    let archive = archive.into_inner().unwrap();
    folder.write("misnamed.task", &archive);
    let names =
        |file: &str| column(&folder.json(&format!("overview {file}"))["bundle"]["members"], &["name"]);

    folder.text("optimize misnamed.task -o all.tgz");
    assert_eq!(folder.read("all.tgz")[..2], [0x1f, 0x8b]);
    assert_eq!(names("all.tgz"), json!([["inner.task"], ["inner.task/net"]]));
    folder.fails("optimize all.tgz -o inner.task", 0, "without the rest of the file that held it");
    assert_eq!(names("inner.task"), json!([["net"]]));
    folder.fails("optimize misnamed.task -o misnamed.task", 1, "the rest of it would be lost");
    assert_eq!(folder.read("misnamed.task"), archive);
}

#[test]
fn diff_compares_every_model_of_two_bundles() {
    let folder = Folder::with(FUSABLE);
    let (abs, neg) = (&model("ABS")[..], &model("NEG")[..]);
    folder.write(
        "a",
        &zip(&[("first", abs), ("v1/net", abs), ("old", abs), ("cut", &abs[..40]), ("notes", b"1")]),
    );
    folder.write("b", &zip(&[("first", abs), ("notes", b"2"), ("new", abs), ("cut", abs), ("v2/net", neg)]));
    let diff = folder.json("diff a b");
    assert_eq!(
        column(&diff["models"], &["a", "b", "status"]),
        json!([
            ["first", "first", "same"],
            ["v1/net", "v2/net", "changed"],
            ["old", null, "removed"],
            ["cut", "cut", "unknown"],
            [null, "new", "added"],
        ])
    );
    assert_eq!(diff["models"][1]["diff"]["added"][0]["op"], "NEG");
    assert_eq!(column(&diff["file"][0]["changes"], &["of"]), json!([["notes"]]));
    assert_eq!((&diff["same"], &diff["added"]), (&json!(false), &json!([])));
    let text = folder.text("diff a b");
    assert!(text.contains("Model v1/net → v2/net\n  ABS removed (1)"), "{text}");
    assert!(text.ends_with("Models: 1 removed, 1 added, 1 changed, 1 unchanged, 1 not wholly compared\n"));

    folder.write("c", &zip(&[("one", abs), ("two", neg)]));
    folder.write("reordered", &zip(&[("two", neg), ("one", abs)]));
    assert_eq!(folder.json("diff c reordered")["same"], true);
    let chosen = folder.json("diff a b --model net");
    assert_eq!((&chosen["added"][0]["op"], &chosen["models"]), (&json!("NEG"), &Value::Null));
    assert_eq!(chosen["not_compared"][0], "the models in A other than v1/net");
}
