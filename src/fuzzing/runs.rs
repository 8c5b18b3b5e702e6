//! Runs a model in each way that the page and the command do, if it is small.

use super::MAX_VISITED;
use crate::api::verification::{Accelerator, ModelSide};
use crate::api::{Inspector, LayerComparison, Runner, Snapshot, Subject};
use crate::exec::Budget;
use crate::graph::Tensor;

const MAX_RUN_ELEMENTS: u64 = 1 << 10;

/// Runs each subgraph twice, since a second run finds plans made and weights packed.
pub fn interpret(model: &Snapshot, subgraphs: usize) {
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
pub fn verify(model: &mut Inspector) {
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

/// A damaged shape may take gigabytes.
fn is_small(runner: &Runner) -> bool {
    let is_small = |tensor: &Tensor| tensor.element_count().is_some_and(|count| count <= MAX_RUN_ELEMENTS);
    runner.graph().tensors().all(|(_, tensor)| is_small(tensor))
}

pub fn compare_layers(mut layers: LayerComparison) {
    layers.limit_to(Budget::TINY);
    if layers.runners.iter().all(is_small) && layers.begin(&[]).is_ok() {
        (0..MAX_VISITED).for_each(|_| _ = layers.advance());
        layers.report();
    }
}

/// `None` if the model was not run.
pub fn run_and_look(model: &Snapshot) -> Option<()> {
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
