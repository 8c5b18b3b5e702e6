use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::data::Identity;
use crate::graph::Graph;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "remove-duplicate-constants",
    summary: "Constants of 64 bytes or more that are equal in every way are stored once.",
    example: "in x: f32[2,16]; const table: f32[16] = 1 2 3; const copy: f32[16] = 1 2 3
        scaled = MUL(x, table); y = ADD(scaled, copy); out y",
    role: Role::Default,
    anchors: &[],
    rewrite,
};

/// Sharing a constant of fewer bytes than this is not worth a step.
pub const SMALLEST: u64 = 64;

pub fn is_plain_constant(graph: &Graph, id: TensorId) -> bool {
    graph.get_tensor(id).is_some_and(|tensor| tensor.dense_data().is_ok()) && graph.is_constant(id)
}

pub fn same_constant(a: &Tensor, b: &Tensor) -> bool {
    a.dtype == b.dtype && a.shape == b.shape && a.quantized_like(b) && a.dense_data() == b.dense_data()
}

fn is_candidate(graph: &Graph, id: TensorId) -> bool {
    is_plain_constant(graph, id)
        && graph.tensor(id).dense_size() >= Some(SMALLEST)
        && !graph.readers(id).is_empty()
        && !graph.is_exposed(id)
}

fn rewrite(site: &Site) -> Attempt {
    let (mut draft, mut settled, mut groups) = (site.draft(), HashSet::new(), Vec::new());
    for kept in site.anchor.reads().filter(|&id| is_candidate(site.graph, id)) {
        let copies =
            if settled.insert(kept) { site.constants.copies_of(site.graph, kept) } else { Vec::new() };
        copies.iter().for_each(|&copy| draft.redirect(copy, kept));
        groups.extend((!copies.is_empty()).then_some((kept, copies.len())));
        settled.extend(copies);
        // Each step copies the anchor node, so one with very many operands gets all its duplicates removed at once.
        if !groups.is_empty() && !is_wide(&site.anchor) {
            break;
        }
    }
    let copies: usize = groups.iter().map(|(_, copies)| copies).sum();
    let count = if copies == 1 { "A copy".into() } else { format!("{copies} copies") };
    let originals = match groups[..] {
        [] => return Err(NoMatch),
        [(kept, _)] => format!("constant {}", site.graph.describe_tensor(kept)),
        _ => format!("{} constants", groups.len()),
    };
    draft.finish(format!("{count} of {originals} removed"))
}

/// A subgraph's constants by content. Entries may be stale, so each hit is checked against the graph.
#[derive(Default)]
pub struct ConstantIndex(RefCell<Index>);

#[derive(Default)]
struct Index {
    /// Every tensor below this id has been looked at.
    seen: u32,
    /// By `quick_hash`, the first constant that has it. Constants are read in full only once a second one does.
    lookalikes: HashMap<u64, Option<TensorId>>,
    digests: HashMap<TensorId, Option<u64>>,
    /// Grouped by buffer, since constants that share one are stored once already.
    by_digest: HashMap<u64, HashMap<Identity, Vec<TensorId>>>,
}

impl ConstantIndex {
    fn copies_of(&self, graph: &Graph, id: TensorId) -> Vec<TensorId> {
        let index = &mut *self.0.borrow_mut();
        let limit = graph.tensor_id_limit() as u32;
        // A folded tensor becomes a constant under its old id.
        for new in (std::mem::replace(&mut index.seen, limit)..limit).map(TensorId).chain([id]) {
            index.add(graph, new);
        }
        let digest = index.digests.get(&id).copied().flatten();
        let Some(buffers) = digest.and_then(|digest| index.by_digest.get_mut(&digest)) else {
            return Vec::new();
        };
        buffers.retain(|_, users| users.iter().any(|&user| is_candidate(graph, user)));
        let is_copy = |&other: &TensorId| {
            other != id && is_candidate(graph, other) && same_constant(graph.tensor(id), graph.tensor(other))
        };
        let elsewhere = buffers.values().filter(|_| buffers.len() > 1).flatten();
        elsewhere.copied().filter(is_copy).sorted().collect()
    }
}

impl Index {
    fn add(&mut self, graph: &Graph, id: TensorId) -> Option<()> {
        if self.digests.contains_key(&id) || !is_candidate(graph, id) {
            return None;
        }
        self.digests.insert(id, None);
        let look = quick_hash(graph.tensor(id))?;
        let waiting = self.lookalikes.insert(look, None);
        if waiting.is_none() {
            self.lookalikes.insert(look, Some(id));
        }
        for id in waiting?.into_iter().chain([id]).filter(|&id| is_candidate(graph, id)) {
            let data = graph.tensor(id).dense_data().ok()?;
            let digest = data.digest().ok()? ^ look;
            self.digests.insert(id, Some(digest));
            self.by_digest.entry(digest).or_default().entry(data.identity()).or_default().push(id);
        }
        Some(())
    }
}

/// A hash of the type, shape and scales, and of a few bytes from the middle of the data.
fn quick_hash(tensor: &Tensor) -> Option<u64> {
    let (data, mut sample) = (tensor.dense_data().ok()?, [0; SMALLEST as usize]);
    data.read_at(data.len().checked_sub(SMALLEST)? / 2, &mut sample).ok()?;
    let scales = tensor.effective_quantization().into_iter().flat_map(|quantization| &quantization.scale);
    let mut hasher = DefaultHasher::new();
    (tensor.dtype.short_name(), &tensor.shape, sample).hash(&mut hasher);
    scales.for_each(|scale| scale.to_bits().hash(&mut hasher));
    Some(hasher.finish())
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(constants: &str, expected: Expect) {
        let model = format!("{constants}; y = CONCATENATION(a, b, c); out y");
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn all_copies_go() {
        check(
            "const a: f32[16] = 1; const b: f32[16] = 1; const c: f32[16] = 1",
            expect!["y = CONCATENATION(a, a, a)"],
        );
    }

    #[test]
    fn a_difference_outside_the_sample_counts() {
        let ones = "1 ".repeat(63);
        check(
            &format!("const a: f32[64] = 1; const b: f32[64] = {ones}2; const c: f32[64] = 1"),
            expect!["y = CONCATENATION(a, b, a)"],
        );
    }

    #[test]
    fn quantization_counts() {
        check("const a: u8[64]@1,0 = 0; const b: u8[64]@2,0 = 0; const c: u8[64]@1,3 = 0", expect![""]);
    }
}
