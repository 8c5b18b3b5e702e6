//! `fuselens compare`, run as a user runs it.

use crate::support::Folder;

/// `model.tflite` doubles its input. `clipped.tflite` does too, but can hold only -1.28 to 1.27 of the result.
fn twins() -> Folder {
    let folder = Folder::with("in x: f32[2]; twice = ADD(x, x); y = NEG(twice); out y");
    let clipped = "in x: f32[2]; twice = ADD(x, x); stored: i8[2]@0.01,0 = QUANTIZE(twice)
                   real = DEQUANTIZE(stored); y = NEG(real); out y";
    folder.write("clipped.tflite", &fuselens::assemble(clipped).unwrap());
    folder
}

fn raw(values: [f32; 2]) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

#[test]
fn errors_are_summed_over_a_folder() {
    let folder = twins();
    std::fs::create_dir(folder.0.path().join("samples")).unwrap();
    folder.write("samples/a.bin", &raw([0.5, -0.5]));
    folder.write("samples/b.bin", &raw([1.0, 0.0]));
    let report = folder.json("compare model.tflite clipped.tflite --feed x=samples");
    let worst = &report["layers"][report["worst"].as_u64().unwrap() as usize];
    assert_eq!((&report["runs"], &worst["name"]), (&2.into(), &"stored".into()));
    assert_eq!(worst["cause"]["kind"], "saturation");
    // The results are 1, -1, 2 and 0, and only the 2 is clipped.
    let expected = 10.0 * (6.0 / (2.0f64 - 1.27).powi(2)).log10();
    assert!((worst["own_snr_db"].as_f64().unwrap() - expected).abs() < 0.01);
    let last = report["layers"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["own_snr_db"], &last["total_snr_db"]), (&200.0.into(), &worst["own_snr_db"]));
}

#[test]
fn the_table_ends_with_the_worst_layer_and_its_cause() {
    let folder = twins();
    folder.write("x.bin", &raw([1.0, 0.0]));
    let text = folder.text("compare model.tflite clipped.tflite --feed x.bin");
    assert!(
        text.contains("Worst layer: QUANTIZE \"stored\", 8.8 dB by itself\nLikely cause: saturation."),
        "{text}"
    );
    assert!(text.contains("1 of 2 lie outside B's range, -1.28 to 1.27"), "{text}");
    assert!(folder.text("compare model.tflite model.tflite").ends_with("No layer adds any error.\n"));
}

#[test]
fn a_size_for_the_first_model_holds_for_both() {
    let folder = Folder::with("in x: f32[?]; y = SLICE(x, [2], [2]); out y");
    assert!(folder.json("compare model.tflite model.tflite")["stopped"].as_str().unwrap().contains("SLICE"));
    assert_eq!(
        folder.json("compare model.tflite model.tflite --input x=4")["layers"][0]["total_snr_db"],
        200.0
    );
}

#[test]
fn a_wrong_feed_or_file_is_named() {
    let folder = twins();
    folder.write("notes.txt", b"no model at all");
    folder.fails("compare model.tflite notes.txt", 1, "notes.txt");
    folder.fails("compare model.tflite clipped.tflite --feed image=notes.txt", 2, "no input \"image\"");
}
