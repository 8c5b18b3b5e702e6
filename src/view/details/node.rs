use serde::Serialize;

use super::Property;
use super::tensor::TensorSummary;
use crate::analysis::cost::CostCounter;
use crate::analysis::cost::sheet::NodeCost;
use crate::analysis::history::History;
use crate::format::metadata::{Decoded, flexible_options, from_flexbuffers};
use crate::graph::{Node, NodeId, TensorId};
use crate::ops::definition;
use crate::schema::{Op, Record};
use crate::view::{Mention, TypedSubgraph};

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct NodeDetails {
    pub id: u32,
    pub operator: String,
    pub display_name: String,
    pub is_custom: bool,
    /// The version as stored. A rewritten node gets its version when the model is saved.
    pub version: Option<i32>,
    /// The step that made it or last changed it.
    pub origin_step: Option<usize>,
    /// The file's nodes that went into it. Empty if no step wrote it.
    pub sources: Vec<Mention>,
    pub inputs: Vec<Operand>,
    pub outputs: Vec<Operand>,
    pub intermediates: Vec<Operand>,
    pub options: Vec<Property>,
    pub cost: NodeCost,
    pub callees: Vec<Callee>,
    /// What the file says of it that is newer than our tables.
    pub unknown: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Operand {
    pub role: String,
    /// `None` for an optional operand that was left out.
    pub tensor: Option<TensorSummary>,
}

/// A subgraph that a node runs.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Callee {
    pub role: String,
    pub subgraph: usize,
    pub name: String,
}

impl TypedSubgraph<'_> {
    pub(super) fn node(&self, id: NodeId, history: History) -> Option<NodeDetails> {
        let node = self.graph.get_node(id)?;
        let origin_step = history.origin_step(self.index, id);
        let sources = origin_step.map(|_| history.sources(self.index, id)).unwrap_or_default();
        let opened = &history.start.model.subgraphs[self.index];
        let input = |(position, &id): (usize, &Option<TensorId>)| {
            self.operand(definition(node).operand_name(position), id)
        };
        Some(NodeDetails {
            id: id.0,
            operator: node.title().into(),
            display_name: self.graph.node_display_name(id),
            is_custom: node.op == Op::CUSTOM,
            version: origin_step.is_none().then_some(node.version),
            origin_step,
            sources: sources.into_iter().map(|id| Mention::of_node(opened, id)).collect(),
            inputs: node.inputs.iter().enumerate().map(input).collect(),
            outputs: self.numbered("output", &node.outputs),
            intermediates: self.numbered("intermediate", &node.intermediates),
            options: options(node),
            cost: CostCounter::of(history.state, self.index)?.node_cost(node),
            callees: self.model.callees(node).map(|(role, index)| self.callee(role, index)).collect(),
            unknown: node.unknown.clone(),
        })
    }

    pub(super) fn operand(&self, role: String, id: Option<TensorId>) -> Operand {
        Operand { role, tensor: id.map(|id| self.summary(id)) }
    }

    fn numbered(&self, role: &str, ids: &[TensorId]) -> Vec<Operand> {
        let role = |number| if ids.len() == 1 { role.into() } else { format!("{role} {number}") };
        (1..).zip(ids).map(|(number, &id): (usize, _)| self.operand(role(number), Some(id))).collect()
    }

    fn callee(&self, role: &str, subgraph: usize) -> Callee {
        Callee { role: role.into(), subgraph, name: self.model.subgraphs[subgraph].name.to_string() }
    }
}

fn options(node: &Node) -> Vec<Property> {
    let foreign = node.options.as_ref().filter(|_| node.own_options().is_none());
    let table = foreign.map(|options| Property::new("stored as", options.table.name));
    let custom = node
        .custom_options
        .as_ref()
        .map(|data| Property::new("custom options", format!("{} bytes", data.len())));
    let mut properties: Vec<_> =
        table.into_iter().chain(node.options.iter().flat_map(fields)).chain(custom).collect();
    for (name, value) in flexible_options(node).and_then(from_flexbuffers).iter().flat_map(Decoded::paths) {
        properties.push(Property { name, value });
    }
    properties
}

/// Every field, with its default if the file leaves it out.
pub(super) fn fields(record: &Record) -> impl Iterator<Item = Property> {
    record.table.fields.iter().map(|field| Property::new(field.name, record.show(field)))
}
