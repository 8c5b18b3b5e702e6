//! Searching, and the places that links name.

use tsify::Ts;
use wasm_bindgen::prelude::*;

use super::{OpenModel, Refusal, each_to_js};
use crate::analysis::search::{Hit, Match};
use crate::api::Inspector;
use crate::graph::{NodeId, TensorId};

/// Three numbers for each hit: its subgraph, its node or -1, and its tensor or -1. There may be very many.
pub(super) fn find(inspector: &Inspector, query: &str) -> Vec<i32> {
    let mut numbers = Vec::new();
    for Hit { subgraph, node, tensor } in inspector.find(query) {
        numbers.extend([
            subgraph as i32,
            node.map_or(-1, |id| id.0 as i32),
            tensor.map_or(-1, |id| id.0 as i32),
        ]);
    }
    numbers
}

/// Some of what `find` gave, in words. None, if they are of another step and one no longer exists.
pub(super) fn describe_hits(inspector: &Inspector, hits: &[i32]) -> Result<Vec<Ts<Match>>, Refusal> {
    let mut matches = Vec::new();
    for &[subgraph, node, tensor] in hits.as_chunks().0 {
        let (node, tensor) = (node.try_into().ok().map(NodeId), tensor.try_into().ok().map(TensorId));
        let hit = Hit { subgraph: subgraph as usize, node, tensor };
        let Some(found) = inspector.describe_hit(hit) else { return Ok(Vec::new()) };
        matches.push(found);
    }
    each_to_js(&matches)
}

#[wasm_bindgen]
impl OpenModel {
    pub fn find(&self, query: &str) -> Vec<i32> {
        find(&self.inspector, query)
    }

    #[wasm_bindgen(js_name = describeHits)]
    pub fn describe_hits(&self, hits: &[i32]) -> Result<Vec<Ts<Match>>, Refusal> {
        describe_hits(&self.inspector, hits)
    }

    #[wasm_bindgen(js_name = placeName)]
    pub fn place_name(&self, subgraph: usize, is_node: bool, id: u32, is_before: bool) -> Option<String> {
        self.inspector.place_name(subgraph, is_node, id, is_before)
    }

    #[wasm_bindgen(js_name = namedPlace)]
    pub fn named_place(&self, subgraph: usize, name: &str, is_before: bool) -> Option<u32> {
        self.inspector.named_place(subgraph, name, is_before)
    }
}
