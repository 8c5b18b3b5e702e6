//! Takes any bytes through all that the page and the command do. `cargo fuzz` calls these (see
//! docs/building.md), and so do the seeded mutations in `tests.rs`. A panic is a finding.
//!
//! In a native build, this is the only caller of the queries that the page alone asks. So the compiler reports
//! a query that is never fuzzed as dead code.

mod editing;
mod queries;
mod runs;
#[cfg(test)]
mod tests;

use crate::api::{
    Comparison, Cut, Feed, FeedSource, Format, Inspector, Pixels, Preprocessing, SideFileContent, cached,
    example_scene, model_names,
};
use crate::feed::Resize;
use editing::{EDITS, edit_and_save};
use queries::{look_at_weights, look_into_bundle, step_and_save};
use runs::{compare_layers, run_and_look, verify};

/// Of each kind of thing, so that an input takes milliseconds.
const MAX_VISITED: usize = 12;

/// What shapes and rules are tried on.
const MODEL: &str = "
    in x: f32[?,8,8,3]
    const w: f32[4,3,3,3] = random
    const b: f32[4] = random
    conv = CONV_2D(x, w, b) padding=VALID stride=2
    y = RELU(conv)
    flat = RESHAPE(y, [-1,36])
    z: f32[1,2] = CUSTOM:Op(flat, y, [1,2])
    out z";

/// A model, or any container of one. Says whether it opened.
pub fn file(bytes: &[u8]) -> bool {
    model_names(&cached(bytes.to_vec()));
    let open = || Inspector::open(bytes.to_vec());
    let Ok(mut model) = open() else { return false };
    model.overview();
    model.metadata_for_edit();
    look_into_bundle(&model);
    model.add_side_files(&mut |_| SideFileContent::Beside(bytes.to_vec().into())).ok();
    look_at_weights(&model.latest());
    if run_and_look(&model.latest()).is_some() {
        verify(&mut model);
    }
    let cut = Cut { subgraph: 0, from: vec![bytes.len() as u32 % 5], to: Vec::new() };
    model.latest().write_part(&cut).ok();
    // An edited model goes through every query again, so only one input in three gets two edits, chosen by its bytes.
    let sum: usize = bytes.iter().map(|&byte| usize::from(byte)).sum();
    if let Some(Ok(mut edited)) = sum.is_multiple_of(3).then(open) {
        let chosen = EDITS.lines().cycle().skip(sum % 97);
        edit_and_save(&mut edited, &chosen.step_by(5).take(2).collect::<Vec<_>>().join("\n"), b"a\nb");
    }
    let target = [Format::Tflite, Format::Circle][bytes.len() % 2];
    step_and_save(&mut model, target);
    if let Ok(Ok(comparison)) = open().map(|original| Comparison::of_files([original, model])) {
        comparison.bundles(&mut |_, _| SideFileContent::Missing);
        comparison.view();
        comparison.scene(0);
        // Both go the same way once their tensors are paired, so each input runs one of them.
        let layers = [comparison.layers(0), comparison.models[1].latest().layers(0)];
        let chosen = layers.into_iter().nth(bytes.iter().filter(|&&byte| byte > 0).count() % 2);
        chosen.into_iter().flatten().for_each(compare_layers);
    }
    true
}

pub fn flexbuffers(bytes: &[u8]) {
    crate::schema::flex::decode(bytes);
    crate::schema::flex::integer_field(bytes, "bytecode_offset");
    crate::schema::flex::scalar_field(bytes, "max_detections");
    crate::schema::flex::text_at(bytes, 1);
}

pub fn shape(bytes: &[u8]) {
    let (mut model, text) = (sample(), String::from_utf8_lossy(bytes));
    // The text is also tried wherever else the page takes one: as a search, a link's place and a pass's name.
    model.latest().find(&text);
    model.latest().named_place(0, &text);
    example_scene(&text).ok();
    if model.resize_input(0, model.inputs()[0].id, Some(&text)).is_ok() {
        step_and_save(&mut model, Format::Tflite);
    }
}

/// Edits, one on a line, as a flag's name and its value. The bytes are also each file that they name.
pub fn edits(bytes: &[u8]) {
    edit_and_save(&mut sample(), &String::from_utf8_lossy(bytes), bytes);
}

pub fn rules(bytes: &[u8]) {
    let mut model = sample();
    if model.add_rules(bytes).is_ok() {
        step_and_save(&mut model, Format::Tflite);
    }
}

/// A file for an input. Says whether any input took it.
pub fn feed(bytes: &[u8]) -> bool {
    const INPUTS: [&str; 4] = ["f32[1,?,?,3]", "i8[1,3,4,4]@0.5,1", "i16[1,?]", "string[?]"];
    let runners = INPUTS.map(|input| {
        let model = crate::assemble(&format!("in x: {input}; out x")).expect("valid notation");
        Inspector::open(model).and_then(|model| model.latest().runner(0)).expect("a valid model")
    });
    let file = || FeedSource::File(bytes.to_vec().into());
    let pixels = Pixels { width: bytes.len() / 12, height: 3, rgba: bytes.to_vec().into() };
    let resize = [Resize::Stretch, Resize::Crop, Resize::Letterbox][bytes.len() % 3];
    let [is_taken, ..] =
        [("x", file()), ("x.bin", file()), ("x", FeedSource::Pixels(pixels))].map(|(name, source)| {
            let preprocessing = Preprocessing { resize, ..Preprocessing::default() };
            let feeds = [Feed { input: None, name: name.into(), source, preprocessing }];
            runners[0].feed_with(&runners[1], &feeds).ok();
            runners.iter().filter(|runner| runner.feed(&feeds).is_ok()).count() > 0
        });
    is_taken
}

fn sample() -> Inspector {
    Inspector::open(crate::assemble(MODEL).expect("valid notation")).expect("a valid model")
}
