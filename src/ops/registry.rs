//! Finds the definition for a node.

use std::sync::LazyLock;

use super::{Category, OpDef, builtin, circle, custom, stablehlo};
use crate::graph::{Model, Node};
use crate::infer::{Assumptions, Facts, InferenceRule, Type};
use crate::schema::Op;

/// Nothing can be assumed of an operator that we do not know.
static UNKNOWN: OpDef =
    OpDef::new(Op::CUSTOM, Category::Other, &["input"]).types(&[Type::Stored]).with_effects();

/// The definitions by `position`, with `UNKNOWN` for the codes that have none.
static BUILTIN: LazyLock<Vec<&OpDef>> = LazyLock::new(|| {
    let families = builtin::FAMILIES.iter().chain(stablehlo::FAMILIES).chain([&circle::DEFINITIONS]);
    let mut table = Vec::new();
    for definition in families.copied().flatten() {
        table.resize(table.len().max(position(definition.op) + 1), &UNKNOWN);
        table[position(definition.op)] = definition;
    }
    table
});

/// Circle's own operators have negative codes, which fit a signed byte.
fn position(op: Op) -> usize {
    op.0.wrapping_sub(i8::MIN.into()) as usize
}

/// What holds for every node with this code. For CUSTOM, that is nothing.
pub fn definition_for(op: Op) -> &'static OpDef {
    BUILTIN.get(position(op)).copied().unwrap_or(&UNKNOWN)
}

/// The definition of a node's operator. A custom operator goes by its name.
pub fn definition(node: &Node) -> &'static OpDef {
    match node.op {
        _ if node.is_damaged => &UNKNOWN,
        Op::CUSTOM => custom::named(&node.custom_code.to_str(), node.version).unwrap_or(&UNKNOWN),
        op => definition_for(op),
    }
}

/// How the shapes of a node's outputs follow, in a sentence for users.
pub fn explanation(node: &Node, assumptions: &Assumptions) -> &'static str {
    match assumptions.rules.covers(node) {
        true => "What your rules file says for this operator.",
        false => definition(node).explanation,
    }
}

pub fn inference_rule(node: &Node) -> &'static InferenceRule {
    &definition(node).inference
}

/// Infers the shape and type of every tensor of a model.
pub fn infer(model: &Model, assumptions: Assumptions) -> Facts {
    Facts::infer(model, inference_rule, assumptions)
}

/// The operator that only clamps to these bounds.
pub fn clamp_with(bounds: (f32, f32)) -> Option<Op> {
    BUILTIN.iter().find(|definition| definition.clamp_bounds == Some(bounds)).map(|definition| definition.op)
}
