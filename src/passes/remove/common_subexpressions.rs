use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::duplicate_constants::{SMALLEST, is_plain_constant, same_constant};
use crate::passes::draft::KEEPS_ITS_NAME;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "remove-common-subexpressions",
    summary: "Two operators that compute the same from the same operands become one.",
    example: "in x: f32[2,8]; once = EXP(x); again = EXP(x); y = MUL(once, again); out y",
    role: Role::Default,
    anchors: &[],
    rewrite,
};

/// If a tensor has more readers than this, a duplicate operator is looked up in an index rather than searched for.
const MAX_COMPARED: usize = 8;

fn rewrite(site: &Site) -> Attempt {
    let (graph, node) = (site.graph, site.anchor);
    let exposed = |node: MatchedNode| node.outputs.iter().copied().find(|&output| graph.is_exposed(output));
    let is_earlier = |twin: MatchedNode| graph.place(twin.id) < graph.place(node.id);
    // The earlier one stays, unless only the later one writes an output of the graph.
    let outlasts = |twin: MatchedNode| match (exposed(node), exposed(twin)) {
        (None, Some(_)) => true,
        (Some(_), None) => false,
        _ => is_earlier(twin),
    };
    // A duplicate reads the same tensors, small constants aside, so search the one with the fewest readers.
    let shared = node.reads().min_by_key(|&id| (is_small_constant(site, id), graph.readers(id).len()));
    let shared = shared.ok_or(NoMatch)?;
    let as_twin = |id| {
        MatchedNode::at(graph, id)
            .filter(|&twin| twin.op == node.op && outlasts(twin) && computes_the_same(site, twin, node))
    };
    let twin = match graph.readers(shared) {
        few if few.len() <= MAX_COMPARED => few.iter().copied().find_map(as_twin),
        _ => site.expressions.find(site, shared, as_twin),
    };
    let twin = twin.filter(|_| !site.effects.has(graph, &node)).ok_or(NoMatch)?;
    if let Some(output) = exposed(node) {
        return blocked(output, KEEPS_ITS_NAME);
    }

    let mut draft = site.draft();
    draft.remove_node(node.id);
    if !is_earlier(twin) {
        draft.add_node(twin.to_node());
    }
    node.outputs.iter().zip(&twin.outputs).for_each(|(&own, &kept)| draft.redirect(own, kept));
    draft.finish(format!("{node} removed, since it repeats {twin}"))
}

/// The readers of much-read tensors, by what they compute. Entries may be stale, so each hit is checked.
#[derive(Default)]
pub struct ExpressionIndex(RefCell<Index>);

#[derive(Default)]
struct Index {
    /// The tensors whose readers are indexed. A later or changed reader is added when it is the anchor.
    entered: HashSet<TensorId>,
    by_digest: HashMap<u64, BTreeSet<NodeId>>,
}

impl ExpressionIndex {
    /// The first answer that `pick` gives for a node that looks like the anchor, which reads `shared`.
    fn find<T>(&self, site: &Site, shared: TensorId, pick: impl Fn(NodeId) -> Option<T>) -> Option<T> {
        let (graph, index) = (site.graph, &mut *self.0.borrow_mut());
        if index.entered.insert(shared) {
            for &id in graph.readers(shared).iter().filter(|&&id| !is_wide(graph.node(id))) {
                index.by_digest.entry(digest(site, graph.node(id))).or_default().insert(id);
            }
        }
        let alike = index.by_digest.entry(digest(site, &site.anchor)).or_default();
        alike.insert(site.anchor.id);
        let mut removed = Vec::new();
        let is_live = |&id: &NodeId| {
            removed.extend(graph.get_node(id).is_none().then_some(id));
            graph.get_node(id).is_some()
        };
        let found = alike.iter().copied().filter(is_live).take(4 * MAX_READERS).find_map(pick);
        removed.iter().for_each(|id| _ = alike.remove(id));
        found
    }
}

/// A hash that is equal for duplicates, whatever the order of their operands.
fn digest(site: &Site, node: &Node) -> u64 {
    let of_operand = |id: TensorId| {
        let mut hasher = DefaultHasher::new();
        node.title().hash(&mut hasher);
        match is_small_constant(site, id) {
            true => site.tensor(id).bytes().ok().hash(&mut hasher),
            false => id.hash(&mut hasher),
        }
        hasher.finish()
    };
    node.reads().map(of_operand).fold(0, u64::wrapping_add)
}

fn is_small_constant(site: &Site, id: TensorId) -> bool {
    is_plain_constant(site.graph, id) && site.tensor(id).dense_size().is_some_and(|size| size < SMALLEST)
}

fn computes_the_same(site: &Site, first: MatchedNode, again: MatchedNode) -> bool {
    let small =
        |id: &Option<TensorId>| id.filter(|&id| is_small_constant(site, id)).map(|id| site.tensor(id));
    let same_operand = |(a, b)| a == b || small(a).zip(small(b)).is_some_and(|(a, b)| same_constant(a, b));
    let same_result = |(&a, &b): (&TensorId, &TensorId)| {
        let (a_fact, b_fact) = (site.fact(a), site.fact(b));
        a_fact.dtype == b_fact.dtype
            && site.tensor(a).quantized_like(site.tensor(b))
            && (a_fact.is_inferred() || a_fact.shape == b_fact.shape)
    };
    let commutes = first.is(Trait::Commutative) && !site.tensor(first.output()).is_quantized();
    (first.inputs.len(), first.outputs.len()) == (again.inputs.len(), again.outputs.len())
        && first.intermediates == again.intermediates
        && first.unknown.is_empty()
        && first.own_options() == again.own_options()
        && first.outputs.iter().zip(&again.outputs).all(same_result)
        && (first.inputs.iter().zip(&again.inputs).all(same_operand)
            || (commutes && first.inputs.iter().rev().zip(&again.inputs).all(same_operand)))
        && first.custom_options == again.custom_options
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, model, expected);
    }

    #[test]
    fn constants_count_by_value_and_an_output_keeps_its_name() {
        check(
            "in x: f32[2]; a = MUL(x, 2.0); y = EXP(a); b = MUL(2.0, x); out y, b",
            expect![[r#"
                b = MUL(2.0, x)
                y = EXP(b)
            "#]],
        );
        check(
            "in x: f32[2]; a = EXP(x); b = EXP(x); out a, b",
            expect![[
                r#"blocked: Tensor "b" is an output, which needs an operator of its own to keep its name."#
            ]],
        );
    }

    #[test]
    fn any_difference_keeps_both() {
        for pair in [
            "a = MUL(x, 2.0); b = MUL(x, 3.0)",
            "a = SUB(x, 2.0); b = SUB(2.0, x)",
            "a = ADD(x, x); b = ADD(x, x) act=RELU",
            "a: i8@1,0 = QUANTIZE(x); b: i8@2,0 = QUANTIZE(x)",
            "a: i32 = CAST(x); b: i64 = CAST(x)",
            "a = RANDOM_UNIFORM(s); b = RANDOM_UNIFORM(s)",
        ] {
            check(&format!("in x: f32[2]; in s: i32[1]; {pair}; out a, b"), expect![""]);
        }
    }
}
