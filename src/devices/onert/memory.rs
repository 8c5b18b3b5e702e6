//! onert frees a tensor after the last operator that reads it, even if it is also an output of the model.

use itertools::Itertools;

use crate::devices::prelude::*;

/// The outputs whose memory a later operator's result may take.
pub fn blockers(candidate: Candidate) -> Vec<Blocker> {
    const DEMAND: &str =
        "not be both an output of the model and read before the end, since its memory is then reused";
    let Some(graph) = candidate.model.subgraphs.first() else { return Vec::new() };
    let is_end = |id: &NodeId| graph.node(*id).outputs.iter().all(|&own| graph.readers(own).is_empty());
    let ends = graph.order().into_iter().filter(is_end).count();
    let blocker = |&id: &TensorId| {
        let (producer, readers) = (graph.producer(id)?, graph.readers(id));
        // onert has an order of its own, in which any operator whose result is not read may come last.
        let lasts = readers.is_empty() || readers.iter().copied().unique().filter(is_end).count() == ends;
        let refusal = candidate.tensor(0, id).must(lasts, DEMAND, "").or_it(Effect::Wrong).err()?;
        Some(Blocker { subgraph: 0, node: Some(producer), refusal: *refusal })
    };
    graph.outputs().iter().filter_map(blocker).collect()
}
