//! Finds the rule for a node.

use std::sync::LazyLock;

use super::{Assumptions, Category, Rule, Type, builtin, circle, custom};
use crate::graph::{Graph, Model, Node};
use crate::schema::Op;

/// Nothing can be assumed of an operator that we do not know.
static NO_RULE: Rule =
    Rule::new(Op::CUSTOM, Category::Other, &["input"]).types(&[Type::Stored]).with_effects();

/// What holds for every node with this code. It knows nothing of any one custom operator.
pub fn rule_for(op: Op) -> &'static Rule {
    /// By code, counted from the lowest that Circle's signed byte can hold.
    static RULES: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
        let mut rules = Vec::new();
        for rule in builtin::FAMILIES.iter().chain([&circle::RULES]).flat_map(|family| family.iter()) {
            rules.resize(rules.len().max(position(rule.op) + 1), &NO_RULE);
            rules[position(rule.op)] = rule;
        }
        rules
    });
    fn position(op: Op) -> usize {
        op.0.wrapping_sub(i8::MIN.into()) as usize
    }
    RULES.get(position(op)).copied().unwrap_or(&NO_RULE)
}

/// A custom operator goes by its name: the user's rule comes first, and then ours.
pub fn rule_of<'a>(node: &Node, assumptions: &'a Assumptions) -> &'a Rule {
    if node.is_damaged {
        return &NO_RULE;
    }
    let name = (node.op == Op::CUSTOM).then(|| node.custom_code.to_str());
    let named = name.and_then(|name| assumptions.rules.get(&name).or_else(|| custom::built_in(&name)));
    named.unwrap_or_else(|| rule_for(node.op))
}

impl Rule {
    /// `filter`, or `values 3` past the end of the list.
    pub fn operand_name(&self, position: usize) -> String {
        match (self.operands.get(position), self.operands.last()) {
            (Some(name), _) => (*name).into(),
            (None, Some(last)) => format!("{last} {}", position + 2 - self.operands.len()),
            (None, None) => format!("input {}", position + 1),
        }
    }
}

/// Which nodes do more than compute their outputs from their operands.
pub struct Effects {
    /// For each subgraph, whether running it does.
    subgraphs: Vec<bool>,
}

impl Effects {
    pub fn of(model: &Model) -> Effects {
        let mut effects = Effects { subgraphs: vec![true; model.subgraphs.len()] };
        // Callees usually follow their callers. One that does not keeps the cautious answer.
        for (index, graph) in model.subgraphs.iter().enumerate().rev() {
            effects.subgraphs[index] = graph.order().into_iter().any(|id| effects.has(graph, graph.node(id)));
        }
        effects
    }

    pub fn has(&self, graph: &Graph, node: &Node) -> bool {
        let is_impure = |(_, index): (_, i64)| {
            usize::try_from(index).ok().and_then(|index| self.subgraphs.get(index)) != Some(&false)
        };
        rule_for(node.op).has_effects
            || node.outputs.is_empty()
            || node.reads().chain(node.outputs.iter().copied()).any(|id| graph.tensor(id).is_variable)
            || node.callees().into_iter().any(is_impure)
    }
}
