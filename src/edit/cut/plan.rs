//! Which operators, inputs and subgraphs belong to a part.

use std::collections::HashSet;

use super::Cut;
use super::needs::Dependencies;
use super::state::{Accesses, Resource, called};
use crate::edit::printed::listed;
use crate::graph::{Encoding, Graph, Model, Node, NodeId, TensorId};
use crate::schema::{DType, Op};

pub struct Plan<'a> {
    pub model: &'a Model,
    pub graph: &'a Graph,
    /// The subgraph that is cut, and then those that the part calls, in the model's order.
    pub subgraphs: Vec<usize>,
    /// The chosen inputs that the part needs, and then the subgraph's own inputs that it needs.
    pub inputs: Vec<TensorId>,
    pub outputs: Vec<TensorId>,
    /// The subgraph's other outputs, each with whether it lies beside the part rather than past it.
    pub dropped: Vec<(TensorId, bool)>,
    pub nodes: Vec<NodeId>,
    /// The CALL_ONCE operators of other subgraphs that give the part's variables their first values.
    pub initializers: Vec<&'a Node>,
    pub warnings: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn of(model: &'a Model, graph: &'a Graph, cut: &Cut) -> Result<Plan<'a>, String> {
        let (from, to) = (chosen(graph, &cut.from)?, chosen(graph, &cut.to)?);
        let needs = Dependencies::of(model, graph);
        let mut outputs = if to.is_empty() { graph.outputs().to_vec() } else { to };
        if cut.to.is_empty() && !from.is_empty() {
            let downstream = needs.downstream(&from);
            outputs.retain(|&id| downstream.has_tensor(id));
            if outputs.is_empty() {
                return Err(format!(
                    "No output depends on {}, so say where the part ends.",
                    listed(graph, &from)
                ));
            }
        }
        let needed = needs.upstream(&outputs, &from);
        let mut nodes = graph.order();
        nodes.retain(|&id| needed.has_node(id));
        if nodes.is_empty() {
            return Err("The part would hold no operator.".into());
        }
        let (past, is_kept) = (needs.downstream(&outputs), graph.flags(&outputs));
        let dropped = graph.outputs().iter().filter(|id| !is_kept[id.index()]);
        let dropped = dropped.map(|&id| (id, !past.has_tensor(id) || needed.has_tensor(id))).collect();
        let mut plan = Plan {
            model,
            graph,
            subgraphs: vec![cut.subgraph],
            inputs: Vec::new(),
            outputs,
            dropped,
            nodes,
            initializers: Vec::new(),
            warnings: Vec::new(),
        };
        plan.choose_inputs(&from, |id| needed.has_tensor(id));
        plan.check_ports()?;
        let resources = needed.resources();
        plan.find_initializers(&resources);
        plan.gather_subgraphs()?;
        plan.note_lost_writers(&resources);
        Ok(plan)
    }

    /// The index that one of the model's subgraphs has in the part.
    pub fn position_of(&self, subgraph: usize) -> Option<usize> {
        let callee = || Some(self.subgraphs[1..].binary_search(&subgraph).ok()? + 1);
        (self.subgraphs[0] == subgraph).then_some(0).or_else(callee)
    }

    fn choose_inputs(&mut self, from: &[TensorId], is_needed: impl Fn(TensorId) -> bool) {
        let unneeded: Vec<_>;
        (self.inputs, unneeded) = from.iter().partition(|&&id| is_needed(id));
        let mut further = self.graph.inputs().to_vec();
        further.retain(|id| is_needed(*id) && !from.contains(id));
        if !unneeded.is_empty() {
            let names = listed(self.graph, &unneeded);
            self.warnings.push(format!("The part does not need {names}, so it has no such input."));
        }
        if !further.is_empty() && !self.inputs.is_empty() {
            let names = listed(self.graph, &further);
            self.warnings
                .push(format!("The chosen inputs do not cut every path, so the part also takes {names}."));
        }
        self.inputs.extend(further);
    }

    fn check_ports(&mut self) -> Result<(), String> {
        let graph = self.graph;
        for (position, &id) in self.inputs.iter().chain(&self.outputs).enumerate() {
            let (tensor, name) = (graph.tensor(id), graph.describe_tensor(id));
            let is_input = position < self.inputs.len();
            let is_new_input = is_input && !graph.is_input(id);
            let fault = match tensor.dtype {
                DType::Resource | DType::Variant => "is a handle, which an application cannot pass",
                _ if is_new_input && tensor.is_variable => "is a state that operators change in place",
                _ if is_new_input && tensor.encoding != Encoding::Dense => "is not stored as plain values",
                _ if is_new_input && graph.is_written_twice(id) => "is written more than once",
                _ if is_new_input && graph.is_constant(id) => {
                    self.warnings
                        .push(format!("{name} was a constant, and some kernels take only constants."));
                    continue;
                }
                _ => continue,
            };
            return Err(format!(
                "{name} cannot be an {}: it {fault}.",
                if is_input { "input" } else { "output" }
            ));
        }
        Ok(())
    }

    /// Finds the CALL_ONCE operators elsewhere that set the part's variables. A loop's body, say, has none itself.
    fn find_initializers(&mut self, resources: &HashSet<Resource>) {
        if resources.is_empty() {
            return;
        }
        let mut accesses = Accesses::new(self.model);
        let is_initializer = |node: &&Node| node.op == Op::CALL_ONCE;
        let own = self.nodes.iter().map(|&id| self.graph.node(id)).filter(is_initializer);
        let mut known: Vec<_> = own.map(Node::callees).collect();
        for graph in &self.model.subgraphs {
            for node in graph.order().into_iter().map(|id| graph.node(id)).filter(is_initializer) {
                let stands_alone =
                    node.inputs.is_empty() && node.outputs.is_empty() && node.intermediates.is_empty();
                if stands_alone
                    && !known.contains(&node.callees())
                    && accesses.of(graph, node).may_write(resources)
                {
                    known.push(node.callees());
                    self.initializers.push(node);
                }
            }
        }
    }

    fn gather_subgraphs(&mut self) -> Result<(), String> {
        let mut nodes = self.initializers.clone();
        nodes.extend(self.nodes.iter().map(|&id| self.graph.node(id)));
        let callees = called(self.model, &nodes);
        if callees.contains(&self.subgraphs[0]) {
            return Err("The part runs the subgraph that it is cut from.".into());
        }
        self.subgraphs.extend(callees);
        Ok(())
    }

    fn note_lost_writers(&mut self, resources: &HashSet<Resource>) {
        let mut accesses = Accesses::new(self.model);
        let writes = |(index, graph): (usize, &Graph)| {
            let may_write = |id| {
                let node = graph.node(id);
                node.op != Op::CALL_ONCE && accesses.of(graph, node).may_write(resources)
            };
            self.position_of(index).is_none() && graph.order().into_iter().any(may_write)
        };
        if !resources.is_empty()
            && let Some(index) = self.model.subgraphs.iter().enumerate().position(writes)
        {
            self.warnings.push(format!(
                "The part reads a variable that subgraph {index}, which is left out, may write."
            ));
        }
    }
}

/// The tensors that the user chose, each once, in the order given.
fn chosen(graph: &Graph, ids: &[u32]) -> Result<Vec<TensorId>, String> {
    let mut tensors = Vec::new();
    for &id in ids {
        graph.get_tensor(TensorId(id)).ok_or_else(|| format!("Tensor t{id} does not exist at this step."))?;
        if !tensors.contains(&TensorId(id)) {
            tensors.push(TensorId(id));
        }
    }
    Ok(tensors)
}
