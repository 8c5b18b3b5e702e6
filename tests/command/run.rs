//! `fuselens run`, run as a user runs it.

use crate::support::Folder;
use serde_json::json;

const MODEL: &str = "
    in x: f32[1,3]
    doubled = ADD(x, x)
    y = NEG(doubled)
    out y";

fn raw(values: &[f32]) -> &[u8] {
    bytemuck::cast_slice(values)
}

/// The name of each array of an `.npz`, with its last value.
fn saved(folder: &Folder, name: &str) -> Vec<(String, f32)> {
    let bytes = folder.read(name);
    let archive = rawzip::ZipArchive::from_slice(&bytes).unwrap();
    let (mut records, mut arrays) = (archive.entries(), Vec::new());
    while let Some(record) = records.next_entry().unwrap() {
        let last = *archive.get_entry(record.wayfinder()).unwrap().data().last_chunk().unwrap();
        arrays.push((String::from_utf8_lossy(record.file_path().as_ref()).into(), f32::from_le_bytes(last)));
    }
    arrays
}

#[test]
fn the_outputs_or_the_kept_tensors_are_saved_and_feed_back() {
    let folder = Folder::with(MODEL);
    folder.write("a=b.bin", raw(&[3.0, 1.0, 2.0]));
    let run = |flags: &str| {
        let report = folder.json(&format!("run model.tflite --feed x=a=b.bin {flags}"));
        (report, saved(&folder, "v.npz"))
    };
    let (report, arrays) = run("-o v.npz --repeat 3");
    assert_eq!(arrays, [("#2.npy".into(), -4.0)]);
    assert_eq!((&report["stopped"], &report["time"]["runs"]), (&json!(null), &json!(3)));
    assert_eq!(report["outputs"][0]["range"], json!([-6.0, -2.0]));
    assert_eq!(report["outputs"][0]["classes"][0]["index"], 1);
    let (report, arrays) = run("-o v.npz --keep doubled");
    assert_eq!(arrays, [("#1.npy".into(), 4.0)]);
    assert_eq!(report["kept"][0]["first_values"], json!([6.0, 2.0, 4.0]));
    assert_eq!(run("-o v.npz --keep all").1.len(), 3);
    assert!(folder.text("run model.tflite --feed v.npz").contains("\n  -6 -2 -4\n"));
}

#[test]
fn a_run_that_stops_says_where_and_saves_what_it_has() {
    let folder = Folder::with("in x: f32[1]; a = ADD(x, x); y: f32[1] = CUSTOM:Mine(a); out y");
    folder.write("x.bin", raw(&[1.5]));
    let report = folder.json("run model.tflite --feed #0=x.bin --keep all -o v.npz");
    assert!(report["stopped"].as_str().unwrap().starts_with("Mine \"y\" cannot run"), "{report}");
    assert_eq!(saved(&folder, "v.npz")[1..], [("#1.npy".into(), 3.0)]);
}

#[test]
fn the_first_nan_is_named() {
    let folder = Folder::with("in x: f32[2]; root = SQRT(x); y = NEG(root); out y");
    folder.write("x.bin", raw(&[4.0, -4.0]));
    let text = folder.text("run model.tflite --feed x.bin");
    assert!(text.contains("-2 NaN") && text.contains("SQRT \"root\"  The first NaN is here"), "{text}");
}

#[test]
fn a_folder_is_fed_in_order_without_its_other_files() {
    let folder = Folder::with(MODEL);
    for (name, value) in [("b.bin", 2.0), ("a.BIN", 1.0), ("._a.bin", 9.0)] {
        folder.write(name, raw(&[value; 3]));
    }
    let output = folder.run("run model.tflite --feed . -o v.npz");
    assert!(String::from_utf8_lossy(&output.stderr).contains(r#""._a.bin", "model.tflite""#));
    assert_eq!(saved(&folder, "v.npz"), [("a.BIN/#2.npy".into(), -2.0), ("b.bin/#2.npy".into(), -4.0)]);
}

#[test]
fn a_picture_is_prepared_as_the_flags_say() {
    let (folder, mut picture) = (Folder::with("in x: f32[1,1,1,3]; out x"), Vec::new());
    let mut encoder = png::Encoder::new(&mut picture, 1, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[0, 51, 255]).unwrap();
    folder.write("p.png", &picture);
    let values = |flags: &str| {
        folder.json(&format!("run model.tflite --feed p.png {flags}"))["outputs"][0]["first_values"].take()
    };
    assert_eq!(values("--normalize -1..1"), json!([-1.0, -0.6, 1.0]));
    assert_eq!(values("--normalize 0.5/0.5"), json!([-1.0, -0.6, 1.0]));
    assert_eq!(values("--channels BGR --normalize 5,1,0/2"), json!([125.0, 25.0, 0.0]));
    folder.fails("run model.tflite --feed p.png --normalize 1,2/0", 2, "no deviation 0");
}

#[test]
fn a_wrong_call_loses_nothing() {
    let folder = Folder::with(MODEL);
    folder.write("short.bin", raw(&[1.0]));
    folder.write("v.npz", b"old");
    for (flags, status, cause) in [
        ("--feed short.bin -o v.npz", 2, "short.bin: The file has 4 bytes"),
        ("--feed v.npz -o v.npz", 2, "would be lost"),
        ("--feed y=short.bin", 2, "Its inputs are: t0 \"x\""),
        ("--feed x=gone.npy", 2, "gone.npy"),
        ("--feed rate=0.1/gone.npy", 2, "rate=0.1/gone.npy: "),
        ("-o v.npz.gz", 2, "written as an .npz"),
        ("--signature serve", 2, "no signature \"serve\""),
        ("-o model.tflite", 2, "Not written"),
        ("-o gone/v.npz", 1, "Not written"),
    ] {
        folder.fails(&format!("run model.tflite {flags}"), status, cause);
    }
    assert_eq!(folder.read("v.npz"), b"old");
    assert_eq!(folder.names(), ["model.tflite", "short.bin", "v.npz"]);
}
