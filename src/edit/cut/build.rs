//! A planned part as a model of its own.

use std::collections::HashSet;

use super::plan::Plan;
use crate::graph::{Graph, Model, Node, NodeId, Port, Signature, Tensor, TensorId};
use crate::infer::{Basis, Facts};
use crate::schema::Text;

/// Metadata that is still true of any part, or that is corrected or dropped later.
const VALID_FOR_ANY_PART: [&str; 14] = [
    "TFLITE_METADATA",
    "min_runtime_version",
    "CONVERSION_METADATA",
    "COMPRESSION_METADATA",
    "NPU_BYTE_CODE",
    "LiteRtStamp",
    "OfflineMemoryAllocation",
    "ONE_execution_plan_table",
    "ONE_op_table",
    "ONE_source_table",
    "buffer_location",
    "debug_metadata",
    "keep_stablehlo_constant",
    "model_control_dependencies",
];

impl Plan<'_> {
    /// The part as a model, whose subgraphs are those of `self.subgraphs`. Adds to the warnings.
    pub fn build(&mut self, facts: &Facts) -> Result<Model, String> {
        let mut graphs = Vec::new();
        for index in self.subgraphs.clone() {
            graphs.push(self.subgraph(index, facts)?);
        }
        let signatures = Vec::from_iter(self.signature()).into();
        let has_same_ports = self.subgraphs[0] == 0
            && self.inputs == self.graph.inputs()
            && self.outputs == self.graph.outputs();
        for name in self.model.metadata.iter().map(|entry| &entry.name) {
            if !has_same_ports && !VALID_FOR_ANY_PART.iter().any(|known| name == known) {
                self.warnings.push(format!("Metadata {name} is kept, but may hold of the whole model only."));
            }
        }
        Ok(Model { subgraphs: graphs, signatures, ..self.model.clone() })
    }

    fn subgraph(&mut self, index: usize, facts: &Facts) -> Result<Graph, String> {
        let (graph, is_cut) = (&self.model.subgraphs[index], index == self.subgraphs[0]);
        let (ids, inputs, outputs) = match is_cut {
            true => (self.nodes.clone(), self.inputs.clone(), self.outputs.clone()),
            false => (graph.order(), graph.inputs().to_vec(), graph.outputs().to_vec()),
        };
        let mut nodes = Vec::new();
        for (number, node) in self.initializers.iter().enumerate().filter(|_| is_cut) {
            nodes.push((NodeId((graph.node_id_limit() + number) as u32), self.relinked(node)?));
        }
        let mut used = [&inputs[..], &outputs].concat();
        for id in ids {
            let node = graph.node(id);
            let failure = node.outputs.iter().find_map(|id| facts.of(index)[id.index()].failure());
            if let Some(failure) = failure.filter(|_| !facts.assumptions.is_resized()) {
                self.warnings.push(format!("{} cannot run: {failure}.", graph.describe_node(id)));
            }
            used.extend(node.reads());
            used.extend([&node.outputs[..], &node.intermediates].concat());
            nodes.push((id, self.relinked(node)?));
        }
        let mut tensors = vec![None; graph.tensor_id_limit()];
        while let Some(id) = used.pop() {
            if let (Some(tensor), Some(slot @ None)) = (graph.get_tensor(id), tensors.get_mut(id.index())) {
                used.extend(tensor.quantization.iter().flat_map(|quantization| quantization.side_tensors()));
                *slot = Some(facts.resized(index, id, tensor).unwrap_or_else(|| tensor.clone()));
            }
        }
        if is_cut {
            inputs.iter().for_each(|&id| tensors[id.index()] = Some(self.as_input(id, facts)));
            spare_inputs(graph, &inputs, &mut nodes, &mut tensors);
        }
        Ok(Graph::with_gaps(graph.name.clone(), tensors, nodes, inputs, outputs))
    }

    fn relinked(&self, node: &Node) -> Result<Node, String> {
        let position = |old| self.position_of(usize::try_from(old).ok()?);
        let relinked = node.with_callees(|old| position(old).map(|new| new as i64));
        relinked.ok_or_else(|| format!("{} runs a subgraph that does not exist.", node.title()))
    }

    /// A tensor as an input of the part. Its inferred shape is stored, since a runtime takes an input's on trust.
    fn as_input(&mut self, id: TensorId, facts: &Facts) -> Tensor {
        let (subgraph, stored) = (self.subgraphs[0], self.graph.tensor(id));
        let fact = &facts.of(subgraph)[id.index()];
        let name = self.graph.describe_tensor(id);
        if fact.shape.is_none() {
            self.warnings
                .push(format!("The shape of {name} is unknown, so give it one before running the part."));
        } else if facts.may_be_stale(fact) {
            self.warnings
                .push(format!("The shape of {name} rests on one that was stored for another input size."));
        }
        let restated = match fact.basis {
            Basis::Rule | Basis::Passed if fact.shape.is_some() => Some(fact.restate_exactly(stored)),
            // The stored shape is for the old size, so only its rank still holds.
            Basis::Rule if facts.assumptions.is_resized() => {
                Some(Tensor { shape_signature: vec![-1; stored.shape.len()], ..stored.clone() })
            }
            _ => facts.resized(subgraph, id, stored),
        };
        Tensor { data: None, ..restated.unwrap_or_else(|| stored.clone()) }
    }

    /// The subgraph's first signature, with the part's inputs and outputs.
    fn signature(&mut self) -> Option<Signature> {
        let signatures = &self.model.signatures;
        let kept = signatures.iter().position(|signature| signature.subgraph == self.subgraphs[0]);
        for (_, lost) in signatures.iter().enumerate().filter(|(position, _)| Some(*position) != kept) {
            self.warnings.push(format!("Signature {:?} is dropped.", lost.key));
        }
        let old = &signatures[kept?];
        Some(Signature {
            key: old.key.clone(),
            subgraph: 0,
            inputs: signature_ports(self.graph, &self.inputs, &old.inputs),
            outputs: signature_ports(self.graph, &self.outputs, &old.outputs),
        })
    }
}

/// An operator that is kept for one result may write a new input as another. That result gets a spare tensor.
fn spare_inputs(
    graph: &Graph,
    inputs: &[TensorId],
    nodes: &mut [(NodeId, Node)],
    tensors: &mut Vec<Option<Tensor>>,
) {
    let is_chosen = graph.flags(inputs);
    for (_, node) in nodes {
        for output in node.outputs.iter_mut().filter(|id| is_chosen[id.index()] && !graph.is_input(**id)) {
            let name = format!("{}/unused", graph.tensor(*output).name);
            let twin =
                tensors[output.index()].clone().map(|tensor| Tensor { name: name.as_str().into(), ..tensor });
            *output = TensorId(tensors.len() as u32);
            tensors.push(twin);
        }
    }
}

/// A signature's ports for these tensors. An old port keeps its name. A new one takes its tensor's name, followed
/// by the tensor's index if that name is empty or taken.
pub fn signature_ports(graph: &Graph, ids: &[TensorId], old: &[Port]) -> Vec<Port> {
    let mut ports = old.to_vec();
    let (is_kept, has_port) =
        (graph.flags(ids), graph.flags(&Vec::from_iter(old.iter().map(|port| port.tensor))));
    ports.retain(|port| is_kept[port.tensor.index()]);
    let mut taken: HashSet<_> = ports.iter().map(|port| port.name.to_string()).collect();
    for &tensor in ids.iter().filter(|id| !has_port[id.index()]) {
        let whole = graph.tensor(tensor).name.to_str();
        let mut name = whole.split(';').find(|part| !part.is_empty()).unwrap_or_default().to_owned();
        while name.is_empty() || !taken.insert(name.clone()) {
            name += &format!("#{}", tensor.0);
        }
        ports.push(Port { name: Text::from(name.as_str()), tensor });
    }
    ports
}
