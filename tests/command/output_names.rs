//! The name of an output picks what is written.

use std::io::Read;

use crate::support::Folder;

const MODEL: &str = "in x: f32[2]; sum = ADD(x, x); y = RELU(sum); out y";

#[test]
fn the_ending_picks_the_format() {
    let folder = Folder::with(MODEL);
    for command in ["optimize", "extract --to sum"] {
        for (name, target, identifier) in [("a.CIRCLE", "circle", b"CIR0"), ("a.bin", "tflite", b"TFL3")] {
            folder.text(&format!("{command} model.tflite -o flagged --target {target}"));
            let expected = folder.read("flagged");
            assert_eq!(&expected[4..8], identifier);
            folder.text(&format!("{command} model.tflite -o {name}"));
            assert_eq!(folder.read(name), expected);
            folder.text(&format!("{command} model.tflite -o {name}.Gz"));
            let mut unpacked = Vec::new();
            flate2::read::GzDecoder::new(&folder.read(&format!("{name}.Gz"))[..])
                .read_to_end(&mut unpacked)
                .unwrap();
            assert_eq!(unpacked, expected);
            folder.text(&format!("{command} model.tflite -o {name}.cc"));
            assert_eq!(folder.json(&format!("inspect {name}.cc"))["format"], target);
        }
    }
    assert_eq!(folder.run("optimize a.bin.Gz -o a.bin.Gz").stderr, b"");
}

#[test]
fn a_name_that_cannot_be_honoured_is_refused() {
    let folder = Folder::with(MODEL);
    folder.text("optimize model.tflite -o model.circle");
    for command in ["optimize", "extract --to y"] {
        for (call, cause) in [
            ("model.tflite -o a.litertlm", "LiteRT-LM"),
            ("model.tflite -o a.TASK", "MediaPipe"),
            ("model.tflite -o a.zip", "a zip archive"),
            ("model.tflite -o a.tar.gz", "a tar archive"),
            ("model.tflite -o a.7z", "an archive"),
            ("model.tflite -o a.tflite.xz", "compression"),
            ("model.tflite -o a.onnx", "another format"),
            ("model.tflite -o a.circle --target tflite", "--target says"),
            ("model.tflite -o a.tflite.gz --target circle", "--target says"),
            ("model.circle -o a.tflite", "Add --target tflite"),
        ] {
            folder.fails(&format!("{command} {call}"), 2, cause);
        }
    }
    assert_eq!(folder.names(), ["model.circle", "model.tflite"]);
    folder.text("extract model.circle --to y -o a.tflite --target tflite");
    assert_eq!(&folder.read("a.tflite")[4..8], b"TFL3");
}

#[test]
fn a_c_array_keeps_its_names_even_in_place() {
    let folder = Folder::with(MODEL);
    let (bytes, head) =
        (folder.read("model.tflite"), "#include \"net.h\"\nalignas(8) const unsigned char net[] = {");
    let list = format!("{bytes:?}").replace(['[', ']'], "");
    folder.write("net.cc", format!("{head}{list}}};\nconst int net_size = {};\n", bytes.len()).as_bytes());
    folder.text("optimize model.tflite -o expected.tflite");
    let len = folder.read("expected.tflite").len();
    assert_ne!(len, bytes.len());
    for name in ["other.cpp", "net.cc"] {
        assert_eq!(folder.run(&format!("optimize net.cc -o {name}")).stderr, b"");
        let text = String::from_utf8(folder.read(name)).unwrap();
        assert!(
            text.starts_with(head) && text.ends_with(&format!("}};\nconst int net_size = {len};\n")),
            "{text}"
        );
        assert_eq!(folder.json(&format!("diff expected.tflite {name}"))["same"], true);
    }
}
