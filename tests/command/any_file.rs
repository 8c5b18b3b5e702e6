//! The command on wrong files, on right ones under odd names, and on small ones that describe huge tensors.

use crate::support::Folder;

const MODEL: &str = "in x: f32[2]\nconst k: f32[2] = 1 2\nsum = ADD(x, k)\ny = RELU(sum)\nout y";

#[test]
fn a_wrong_file_exits_with_1_and_has_its_cause_named() {
    let folder = Folder::with(MODEL);
    // The first bytes of each format, as its own writer gives them.
    let cases: [(&[u8], &str); 10] = [
        (b"", "The file is empty."),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", "a Git LFS pointer"),
        (b"\n<!DOCTYPE html>\n<html><title>404</title>", "an HTML page"),
        (b"\xef\xbb\xbf<HTML><BODY>Sign in", "an HTML page"),
        (b"\x08\x08\x12\x07pytorch\x1a\x052.1.0:", "an ONNX model"),
        (b"\x89HDF\r\n\x1a\n\0\0\0\0", "Keras"),
        (b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.", "a PyTorch model"),
        (b"\x10\0\0\0\0\0\0\0{\"w\":{\"dtype\":0}}", "a safetensors file"),
        (b"GGUF\x03\0\0\0\x23\x01\0\0\0\0\0\0", "a GGUF model"),
        (b"Some words, and no more.", "not a TFLite or Circle model"),
    ];
    for (bytes, cause) in cases {
        folder.write("wrong.tflite", bytes);
        folder.fails("inspect wrong.tflite", 1, cause);
    }
    folder.fails("inspect .", 1, "This is a folder, not a model file.");
    folder.fails("inspect absent", 1, "absent");
}

#[test]
fn a_file_that_is_cut_short_says_by_how_much() {
    let folder = Folder::with("in x: f32[4000]\nconst k: f32[4000] = random\ny = ADD(x, k)\nout y");
    let whole = folder.read("model.tflite");
    folder.write("short", &whole[..whole.len() - 5000]);
    folder.fails("inspect short", 1, "cut short by at least 5000 bytes");
}

#[test]
fn every_answer_about_a_damaged_model_comes_with_a_warning() {
    let folder = Folder::with("in x: f32[2]\nin z: f32[2]\ny = ADD_N(z, x, z, x, z)\nout y");
    let mut bytes = folder.read("model.tflite");
    let operands = [5u32, 1, 0, 1, 0, 1].map(u32::to_le_bytes).concat();
    let start = bytes.windows(24).position(|window| window == operands).unwrap();
    bytes[start + 4] = 77;
    folder.write("damaged", &bytes);
    for call in ["cost", "overview", "weights", "draw -o out.svg", "diff model.tflite"] {
        folder.fails(&format!("{call} damaged"), 0, "warning: damaged: ADD_N \"y\" reads tensor 77");
    }
    assert_eq!(folder.json("diff damaged damaged")["same"], false);
    assert!(folder.json("inspect damaged")["cost"]["notes"][0].as_str().unwrap().contains("out of range"));
}

#[test]
fn one_long_text_does_not_pad_every_row() {
    let chain: String = (0..100).map(|index| format!("t{} = NEG(t{index})\n", index + 1)).collect();
    let folder =
        Folder::with(&format!("in x: f32[2]\nt0: f32[2] = CUSTOM:{}(x)\n{chain}out t100", "C".repeat(9000)));
    assert!(folder.text("inspect model.tflite").len() < 50_000);
}

#[test]
fn content_decides_the_format() {
    let folder = Folder::with(MODEL);
    let expected = folder.json("inspect model.tflite");
    for name in ["OTHER.TFLITE", "model.bin", "model.lite", "model", "model.circle", "模型é.zip"] {
        folder.write(name, &folder.read("model.tflite"));
        assert_eq!(folder.json(&format!("inspect {name}")), expected, "{name}");
    }
    #[cfg(unix)]
    for script in [
        "cp model.tflite 'my model' && fuselens inspect --json 'my model'",
        "gzip -c model.tflite > packed && fuselens inspect --json packed",
        "fuselens inspect --json - < model.tflite",
        "gzip -c model.tflite | fuselens inspect --json -",
        "cat model.tflite | fuselens inspect --json /dev/stdin",
    ] {
        let report: serde_json::Value = serde_json::from_slice(&folder.shell(script).stdout).expect(script);
        assert_eq!(report, expected, "{script}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn huge_shapes_take_no_memory() {
    let square = "in x: f32[2147483647,2147483647]\nt = TRANSPOSE(x, [1,0])\nm = BATCH_MATMUL(x, t)\ny = RELU(m)\nout y";
    let tiled = "in x: f32[1]\nconst k: f32[1,1] = 1\nt = TILE(k, [1000000,1000000])\ns = ADD(t, x)\ny = RELU(s)\nout y";
    for model in [square, tiled] {
        let folder = Folder::with(model);
        for call in ["inspect", "cost", "draw -o out.svg", "optimize -o out.tflite", "diff out.tflite"] {
            let done = folder.shell(&format!("ulimit -v 2000000 && fuselens {call} model.tflite"));
            assert!(done.status.success(), "{call}: {}", String::from_utf8_lossy(&done.stderr));
        }
        assert!(folder.read("out.tflite").len() < 2000);
    }
}

#[test]
fn a_models_text_does_nothing_in_a_terminal_a_picture_or_a_spreadsheet() {
    const TEXT: &str = "=1+1\"'<script>&\u{1b}[2J\u{7}\r\n\u{9b}\u{202e}";
    let stand_in = "Q".repeat(TEXT.len());
    let folder = Folder::with(&format!(
        "in {stand_in}0: f32[2]\nconst {stand_in}1: f32[2] = 1 2\n{stand_in}2 = ADD({stand_in}0, {stand_in}1)
         {stand_in}3 = RELU({stand_in}2)\n{stand_in}4: f32[2] = CUSTOM:{stand_in}({stand_in}3)\nout {stand_in}4"
    ));
    let mut bytes = folder.read("model.tflite");
    while let Some(start) = bytes.windows(TEXT.len()).position(|word| word == stand_in.as_bytes()) {
        bytes[start..][..TEXT.len()].copy_from_slice(TEXT.as_bytes());
    }
    folder.write("text.tflite", &bytes);
    let steers = |c: char| c.is_control() && c != '\n' || c == '\u{202e}';
    for call in ["inspect", "overview", "cost", "weights", "optimize -o out.tflite", "diff out.tflite"] {
        let printed = folder.text(&format!("{call} text.tflite"));
        assert!(printed.contains("=1+1") && !printed.contains(steers), "{call}: {printed:?}");
    }
    let json = folder.text("inspect text.tflite --json");
    assert!(!json.contains(steers), "{json:?}");
    assert_eq!(folder.json("inspect text.tflite")["subgraphs"][0]["tensors"][0]["name"], format!("{TEXT}0"));
    assert!(!folder.text("find text.tflite script").contains(steers));
    let complaint = String::from_utf8(folder.run("inspect text.tflite --input other=1").stderr).unwrap();
    assert!(complaint.contains("=1+1") && !complaint.contains(steers), "{complaint:?}");

    folder.text("draw text.tflite -o out.svg");
    let svg = String::from_utf8(folder.read("out.svg")).unwrap();
    let picture = roxmltree::Document::parse(&svg).unwrap();
    assert!(picture.descendants().any(|node| node.text().is_some_and(|text| text.contains("<script>"))));
    assert!(!picture.descendants().any(|node| node.has_tag_name("script")));

    let csv = folder.text("cost text.tflite --csv");
    assert_eq!(csv.lines().count(), 4);
    assert_eq!(csv.matches("\"'=1+1\"\"'").count(), csv.matches("=1+1").count());
}
