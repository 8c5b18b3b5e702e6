//! Searching, and the places that links name.

use tsify::Ts;
use wasm_bindgen::prelude::*;

use super::{OpenModel, Refusal, StepSpan, each_to_js};
use crate::api::page::Hit;
use crate::api::{Match, NodeId, Snapshot, TensorId};

/// Three numbers for each hit: its subgraph, its node or -1, and its tensor or -1. There may be very many.
pub(super) fn find(model: &Snapshot, query: &str) -> Vec<i32> {
    let numbers = |Hit { subgraph, node, tensor }| {
        [subgraph as i32, node.map_or(-1, |id| id.0 as i32), tensor.map_or(-1, |id| id.0 as i32)]
    };
    model.find(query).into_iter().flat_map(numbers).collect()
}

/// Describes some hits of `find`. Empty if they are from another step, and one of them no longer exists.
pub(super) fn describe_hits(model: &Snapshot, hits: &[i32]) -> Result<Vec<Ts<Match>>, Refusal> {
    let mut matches = Vec::new();
    for &[subgraph, node, tensor] in hits.as_chunks().0 {
        let (node, tensor) = (node.try_into().ok().map(NodeId), tensor.try_into().ok().map(TensorId));
        let hit = Hit { subgraph: subgraph as usize, node, tensor };
        let Some(found) = model.describe_hit(hit) else { return Ok(Vec::new()) };
        matches.push(found);
    }
    each_to_js(&matches)
}

#[wasm_bindgen]
impl OpenModel {
    pub fn find(&mut self, query: &str, span: Ts<StepSpan>) -> Result<Vec<i32>, Refusal> {
        Ok(find(&self.at(span)?, query))
    }

    #[wasm_bindgen(js_name = describeHits)]
    pub fn describe_hits(&mut self, hits: &[i32], span: Ts<StepSpan>) -> Result<Vec<Ts<Match>>, Refusal> {
        describe_hits(&self.at(span)?, hits)
    }

    #[wasm_bindgen(js_name = placeName)]
    pub fn place_name(
        &mut self,
        subgraph: usize,
        is_node: bool,
        id: u32,
        is_before: bool,
        span: Ts<StepSpan>,
    ) -> Result<Option<String>, Refusal> {
        Ok(self.pane(span, is_before)?.place_name(subgraph, is_node, id))
    }

    #[wasm_bindgen(js_name = namedPlace)]
    pub fn named_place(
        &mut self,
        subgraph: usize,
        name: &str,
        is_before: bool,
        span: Ts<StepSpan>,
    ) -> Result<Option<u32>, Refusal> {
        Ok(self.pane(span, is_before)?.named_place(subgraph, name))
    }
}
