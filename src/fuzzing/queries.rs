//! Asks an open model all that the page can ask, and saves it.

use std::io;

use super::MAX_VISITED;
use super::runs::interpret;
use crate::api::{
    Folding, Format, GivenSizes, Inspector, SceneMode, Settings, SideFileContent, Snapshot, Subject, Written,
};

const MAX_COPIED: u64 = 1 << 20;

pub fn step_and_save(model: &mut Inspector, target: Format) {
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

pub fn look_into_bundle(model: &Inspector) {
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

pub fn draw(model: &Snapshot, subgraphs: usize, mode: SceneMode) {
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

pub fn look_at_weights(model: &Snapshot) {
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
