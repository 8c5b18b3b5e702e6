//! Changes to a model that reach further than a patch: its ports, its signatures and its metadata.

use std::rc::Rc;

use super::subgraph::{Place, Placed};
use super::{Change, Graph, Model, Node, NodeId, Signatures, Tensor, TensorId};
use crate::schema::Text;

impl Graph {
    pub fn add_tensor(&mut self, tensor: Tensor) -> TensorId {
        let id = TensorId(self.tensor_id_limit() as u32);
        self.replace_tensor(id, tensor);
        id
    }

    /// Replaces a node under its id and in its place. What it alone read stays.
    pub fn replace_node(&mut self, id: NodeId, node: Node) {
        let place = self.place(id).clone();
        self.put_node(id, Some(Placed { node: Rc::new(node), place }));
    }

    /// Adds a node that runs ahead of all the others.
    pub fn prepend(&mut self, node: Node) -> NodeId {
        let id = NodeId(self.node_id_limit() as u32);
        let place = Place { lead: -1 - id.0 as i32, file_index: 0, inserted: vec![id.0] };
        self.put_node(id, Some(Placed { node: Rc::new(node), place }));
        id
    }
}

impl Model {
    /// Sets a subgraph's inputs and outputs, together with the signatures that go with them.
    pub fn set_ports(&mut self, subgraph: usize, ports: [Vec<TensorId>; 2], signatures: Signatures) {
        let ([inputs, outputs], graph) = (ports, &mut self.subgraphs[subgraph]);
        graph.put_ports(inputs, outputs);
        for signature in signatures.of(subgraph) {
            signature.inputs.iter().chain(&signature.outputs).for_each(|port| graph.expose(port.tensor));
        }
        self.signatures = signatures;
    }
}

/// All that differs between two states of a model with the same subgraphs, kept so that it can be made again.
pub enum ModelChange {
    /// Of nodes and tensors alone, in this subgraph.
    Inside(usize, Change),
    /// `outline` is the later model without its subgraphs.
    Anywhere { graphs: Vec<GraphChange>, outline: Box<Model> },
}

pub struct GraphChange {
    subgraph: usize,
    name: Text,
    ports: [Vec<TensorId>; 2],
    change: Change,
}

impl ModelChange {
    /// `after` is a changed copy of `before`. It is only borrowed mutably so that its subgraphs need no copying.
    pub fn between(before: &Model, after: &mut Model) -> ModelChange {
        let subgraphs = std::mem::take(&mut after.subgraphs);
        let outline = after.clone();
        after.subgraphs = subgraphs;
        let has_new_signatures = !std::ptr::eq(&*before.signatures, &*after.signatures);
        let changed = |(subgraph, (old, new)): (usize, (&Graph, &Graph))| {
            let change = Change::between(old, new);
            let is_same = change.is_empty()
                && (&old.name, old.inputs(), old.outputs()) == (&new.name, new.inputs(), new.outputs());
            let ports = || [new.inputs().to_vec(), new.outputs().to_vec()];
            (has_new_signatures || !is_same).then(|| GraphChange {
                subgraph,
                name: new.name.clone(),
                ports: ports(),
                change,
            })
        };
        let graphs = before.subgraphs.iter().zip(&after.subgraphs).enumerate().filter_map(changed).collect();
        ModelChange::Anywhere { graphs, outline: outline.into() }
    }

    pub fn redo(&self, model: &mut Model) {
        let (graphs, outline) = match self {
            ModelChange::Inside(subgraph, change) => return change.redo(&mut model.subgraphs[*subgraph]),
            ModelChange::Anywhere { graphs, outline } => (graphs, &**outline),
        };
        *model = Model { subgraphs: std::mem::take(&mut model.subgraphs), ..outline.clone() };
        for GraphChange { subgraph, name, ports, change } in graphs {
            change.redo(&mut model.subgraphs[*subgraph]);
            model.subgraphs[*subgraph].name = name.clone();
            model.set_ports(*subgraph, ports.clone(), outline.signatures.clone());
        }
    }
}
