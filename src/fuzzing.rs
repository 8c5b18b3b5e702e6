//! Takes any bytes through all that the page and the command do. `cargo fuzz` calls these (see
//! docs/building.md), and so do the seeded mutations below. A panic is a finding.
//!
//! In a native build, this is the only caller of the queries that the page alone asks. So the compiler reports
//! a query that is never fuzzed as dead code.

use std::io;

use crate::api::verification::{Accelerator, ModelSide};
use crate::api::{
    Comparison, Cut, Feed, FeedSource, Folding, Format, GivenSizes, Inspector, LayerComparison, Pixels,
    Preprocessing, Runner, SceneMode, Settings, SideFileContent, Snapshot, Subject, Written, cached,
    example_scene, model_names,
};
use crate::edit::flags::FLAGS;
use crate::exec::Budget;
use crate::feed::Resize;
use crate::graph::Tensor;

/// Of each kind of thing, so that an input takes milliseconds.
const MAX_VISITED: usize = 12;
const MAX_RUN_ELEMENTS: u64 = 1 << 10;
const MAX_COPIED: u64 = 1 << 20;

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

/// One of each kind, by names that most models have.
const EDITS: &str = "rename #0=a
order-inputs #0
order-outputs #0
add-output t3
remove-output #0
port-type #0=int8@0.5,1
port-type #0=float32
channels #0=first
fold-normalization #0=1/2
resize #0=2,10,10,3
resize #0=N,4
set t1=1
replace t1=a.npy
option op0.stride_w=1
metadata name=a
normalization #0=1/2
labels #0=a.txt
strip
remove-input #0=1";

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
    if let Ok(mut edited) = open() {
        // Any more would make each input slow.
        let chosen =
            EDITS.lines().cycle().skip(bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % 97);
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

/// Makes those of the edits that the model takes.
fn edit_and_save(model: &mut Inspector, lines: &str, file: &[u8]) {
    let read = |line: &str| {
        let (name, value) = line.split_once(' ').unwrap_or((line, ""));
        let mut edit = FLAGS.iter().find(|flag| flag.name == name)?.read(value).ok()?;
        edit.file_mut().into_iter().for_each(|own| own.data = Some(file.to_vec().into()));
        Some(edit)
    };
    let mut taken = Vec::new();
    for edit in lines.lines().filter_map(read).take(MAX_VISITED) {
        taken.push(edit);
        if model.set_edits(taken.clone()).is_err() {
            taken.pop();
        }
    }
    model.edit_arguments();
    draw(&model.at(1), 1, SceneMode::Step);
    for id in 0..MAX_VISITED as u32 {
        model.latest().editable(0, Subject::Node(id));
        model.latest().editable(0, Subject::Tensor(id));
    }
    step_and_save(model, Format::Tflite);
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

fn step_and_save(model: &mut Inspector, target: Format) {
    model.report();
    model.structure();
    model.ports_for_edit();
    let start = model.latest();
    start.problems();
    for device in Inspector::devices() {
        start.fit(device.name).ok();
        start.placed(device.name, 0).ok();
    }
    start.micro_header("net");
    start.find("1 f32");
    start.cost_csv(0, GivenSizes::default()).ok();
    start.live_tensors(0, 1, GivenSizes::default()).ok();
    let subgraphs = model.summary().subgraphs.len();
    draw(&start, subgraphs, SceneMode::Inference);
    model.configure(&Settings { target: Some(target), ..Settings::default() }).expect("the default passes");
    let last = model.at(MAX_VISITED);
    draw(&last, subgraphs, SceneMode::Step);
    last.overview_changes(0);
    last.inputs();
    last.cost_sheet(0, GivenSizes::default()).ok();
    interpret(&last, subgraphs);
    let step = last.step;
    model.timeline.blocked();
    // Odd values, such as infinite weights, may fail a check. That takes the steps back, as it should.
    let operators = model
        .timeline
        .check_step(step)
        .ok()
        .flatten()
        .map_or(model.summary().operators, |step| step.operators);
    let Ok(written) = model.latest().write() else { return };
    if let Some(bytes) = joined(&written) {
        let again = Inspector::open(bytes).expect("a saved model opens");
        assert_eq!(again.summary().operators, operators);
    }
}

fn look_into_bundle(model: &Inspector) {
    for index in 0..MAX_VISITED {
        model.member_content(index).ok();
        model.member_file(index, true).ok();
    }
    let Ok(written) = model.bundle(None).and_then(|bundle| model.latest().write_bundle(bundle)) else {
        return;
    };
    if let Some(bytes) = joined(&written) {
        let name = Some(model.file.origin.name.as_str());
        Inspector::open_model(bytes, name, &mut |_| SideFileContent::Missing).expect("a saved bundle opens");
    }
}

/// `None` if it is too long to copy.
fn joined(written: &Written) -> Option<Vec<u8>> {
    (written.parts.iter().map(|part| part.len()).sum::<u64>() <= MAX_COPIED)
        .then(|| written.parts.iter().flat_map(|part| part.read().expect("parts that can be read")).collect())
}

/// Runs each subgraph twice, since a second run finds plans made and weights packed.
fn interpret(model: &Snapshot, subgraphs: usize) {
    for runner in (0..subgraphs.min(MAX_VISITED)).filter_map(|subgraph| model.runner(subgraph).ok()) {
        runner.limit_to(Budget::TINY);
        let graph = runner.graph();
        let is_small = |&id| graph.tensor(id).element_count().is_some_and(|count| count <= MAX_RUN_ELEMENTS);
        let Some(Ok(inputs)) = graph.inputs().iter().all(is_small).then(|| runner.feed(&[])) else {
            continue;
        };
        for mut run in (0..2).filter_map(|_| runner.begin(&inputs, graph.outputs()).ok()) {
            while run.done < 4 * MAX_VISITED && run.step().is_some() {}
        }
    }
}

/// Any bytes stand in for what LiteRT.js gives.
fn verify(model: &mut Inspector) {
    let Ok(mut verification) = model.verification(0, 0, &[]) else { return };
    for (side, fill) in [(ModelSide::Original, 0), (ModelSide::Step, 1)] {
        verification.for_litert(side).ok();
        verification.record(side, Accelerator::Wasm, &vec![vec![fill; 64]; 3]);
    }
    verification.runner.limit_to(Budget::TINY);
    verification.interpret().ok();
    verification.outputs();
    serde_json::to_string(&verification.caveats).ok();
}

fn draw(model: &Snapshot, subgraphs: usize, mode: SceneMode) {
    for subgraph in 0..subgraphs.min(MAX_VISITED) {
        model.scene(0, subgraph, mode, None).to_svg(&Default::default());
        model.scene(0, subgraph, SceneMode::Single, Some(&Folding::default()));
        model.details(subgraph, Subject::Subgraph);
        for id in 0..MAX_VISITED as u32 {
            for (subject, is_node) in [(Subject::Node(id), true), (Subject::Tensor(id), false)] {
                model.details(subgraph, subject);
                model.constants_at(subgraph, subject);
                model.place_name(subgraph, is_node, id);
            }
        }
    }
}

/// A damaged shape may take gigabytes.
fn is_small(runner: &Runner) -> bool {
    let is_small = |tensor: &Tensor| tensor.element_count().is_some_and(|count| count <= MAX_RUN_ELEMENTS);
    runner.graph().tensors().all(|(_, tensor)| is_small(tensor))
}

fn compare_layers(mut layers: LayerComparison) {
    layers.limit_to(Budget::TINY);
    if layers.runners.iter().all(is_small) && layers.begin(&[]).is_ok() {
        (0..MAX_VISITED).for_each(|_| _ = layers.advance());
        layers.report();
    }
}

/// `None` if the model was not run.
fn run_and_look(model: &Snapshot) -> Option<()> {
    let runner = model.runner_or(None, 0).ok()?;
    runner.limit_to(Budget::TINY);
    if !is_small(&runner) {
        return None;
    }
    let (mut recording, _) = model.record(&runner, &[]).ok()?;
    for _ in 0..MAX_VISITED {
        recording.step();
        recording.record();
    }
    recording.report();
    for id in 0..MAX_VISITED as u32 {
        recording.tensors_at(Subject::Node(id));
        recording.summary(id).ok();
        recording.open(id, true).and_then(|values| values.sample(&[], &[], 2)).ok();
    }
    Some(())
}

fn look_at_weights(model: &Snapshot) {
    let constants = model.constants(0).unwrap_or_default();
    for (constant, dequantize) in constants.iter().zip([false, true].repeat(MAX_VISITED / 2)) {
        model.weights_summary(0, constant.index).ok();
        let Ok(weights) = model.weights(0, constant.index, dequantize) else { continue };
        let rank = constant.shape.len();
        weights.window(&vec![0; rank], &vec![2; rank]).ok();
        weights.sample(&[], &[], 2).ok();
        weights.scale_plot().ok();
        weights.scan(&weights.whole()).map(|mut scan| (scan.advance(), scan.progress())).ok();
        if let Some(npy) = weights.npy(&weights.whole()).ok().filter(|npy| npy.body.len() <= MAX_COPIED) {
            npy.body.write_to(&mut io::sink()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mutations(original: &[u8], count: usize, bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
        let mut random = fastrand::Rng::with_seed(original.len() as u64);
        (0..count).map(move |_| {
            let mut mutated = original.to_vec();
            for _ in 0..random.usize(1..4) {
                mutated[random.usize(..original.len())] = bytes[random.usize(..bytes.len())];
            }
            mutated
        })
    }

    #[test]
    fn mutated_examples_of_every_pass_go_through_everything() {
        let mut opened = 0;
        for pass in crate::passes::catalog() {
            let original = crate::assemble(pass.example).unwrap();
            opened += mutations(&original, 8, &[0, 1, 2, 3, 7, 127, 255]).filter(|bytes| file(bytes)).count();
        }
        assert!(opened > 100, "only {opened} got past the reader");
    }

    #[test]
    fn mutated_bundles_are_shown_and_saved_back() {
        let mut opened = 0;
        for original in crate::format::bundle::tests::one_of_each_kind() {
            assert!(file(&original));
            for bytes in mutations(&original, 60, &[0, 1, 2, 8, 10, 127, 255]) {
                opened += Inspector::open(bytes).map(|model| look_into_bundle(&model)).iter().count();
            }
        }
        assert!(opened > 100, "only {opened} got past the reader");
    }

    #[test]
    #[cfg(not(target_arch = "wasm32"))]
    fn mutated_input_files_are_refused_or_fed() {
        for original in crate::feed::tests::files::one_of_each_kind() {
            assert!(feed(&original));
            mutations(&original, 12, b"\0\x01\x02\x07 1,(").for_each(|bytes| _ = feed(&bytes));
        }
    }

    #[test]
    fn mutated_edits_are_refused_or_work() {
        for lines in EDITS.lines().collect::<Vec<_>>().chunks(4).map(|lines| lines.join("\n")) {
            mutations(lines.as_bytes(), 12, b"0129,-=[]e").for_each(|bytes| edits(&bytes));
        }
    }

    #[test]
    fn mutated_shapes_rules_and_options_are_refused_or_work() {
        mutations(b"N, 2147483647, H, 3", 40, b"0129,x-? N").for_each(|bytes| shape(&bytes));
        let rule = br#"{"version": 1, "operators": [{"name": "Op", "outputs": [{"shape": ["inputs[0].shape[0] * 2", 4]}]}]}"#;
        sample().add_rules(rule).unwrap();
        mutations(rule, 100, b"019-+*/%[]( ").for_each(|bytes| rules(&bytes));
        let options = b"a\0\x01\x03\x01\x01\x01\x07\x04\x02\x24\x01";
        assert!(crate::schema::flex::decode(options).is_some());
        mutations(options, 2000, &Vec::from_iter(0..=255)).for_each(|bytes| flexbuffers(&bytes));
    }
}
