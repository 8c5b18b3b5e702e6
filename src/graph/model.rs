use std::rc::Rc;

use super::side_file::SideFile;
use super::{Damage, Graph, Node, Quirk, Signature, Signatures, TensorId};
use crate::data::Data;
use crate::schema::{Format, Text};

#[derive(Clone)]
pub struct Model {
    /// The format of the file that the model was read from.
    pub format: Format,
    /// The schema version that the file states, if runtimes refuse it.
    pub refused_version: Option<i64>,
    pub description: Text,
    pub subgraphs: Vec<Graph>,
    pub signatures: Signatures,
    pub metadata: Vec<Metadata>,
    /// The attached files as a zip, once an edit has changed them. Until then they are those that end the file.
    pub attached_zip: Option<Data>,
    /// Whether saving also leaves out the debug data that only the file has.
    pub is_stripped: bool,
    pub side_files: Rc<[SideFile]>,
    /// A description of each field or value in the file that is newer than our schemas.
    pub unknown: Vec<String>,
    pub damage: Rc<[Damage]>,
    /// Whether the file keeps weights after its FlatBuffer. Saving leaves them there.
    pub has_appended_weights: bool,
    /// Each with its subgraph and its tensor, which a step may have removed since.
    pub quirks: Rc<[(usize, TensorId, Quirk)]>,
}

#[derive(Clone, Debug)]
pub struct Metadata {
    pub name: Text,
    pub data: Data,
}

impl Model {
    /// The signatures' subgraph indices and tensor ids must be in range.
    pub fn new(format: Format, mut subgraphs: Vec<Graph>, signatures: Vec<Signature>) -> Model {
        for signature in &signatures {
            for port in signature.inputs.iter().chain(&signature.outputs) {
                subgraphs[signature.subgraph].expose(port.tensor);
            }
        }
        Model {
            format,
            description: Text::default(),
            subgraphs,
            signatures: signatures.into(),
            refused_version: None,
            metadata: Vec::new(),
            attached_zip: None,
            is_stripped: false,
            side_files: Rc::new([]),
            unknown: Vec::new(),
            damage: Rc::new([]),
            has_appended_weights: false,
            quirks: Rc::new([]),
        }
    }

    pub fn operator_count(&self) -> usize {
        self.subgraphs.iter().map(Graph::node_count).sum()
    }

    /// The subgraphs that a node runs, each with its role. Indices that are out of range are left out.
    pub fn callees(&self, node: &Node) -> impl Iterator<Item = (&'static str, usize)> + use<> {
        let count = self.subgraphs.len();
        let existing = move |index| usize::try_from(index).ok().filter(|&index| index < count);
        node.callees().into_iter().filter_map(move |(role, index)| Some((role, existing(index)?)))
    }

    /// Whether an application can run the subgraph.
    pub fn is_entry(&self, subgraph: usize) -> bool {
        subgraph == 0 || self.signatures.of(subgraph).next().is_some()
    }

    /// The operator, if any, whose compiled code holds addresses from the model's memory plan. Saving drops a plan
    /// once anything is added or changed, and such code would then read the wrong memory.
    pub fn needing_memory_plan(&self) -> Option<String> {
        self.metadata.iter().find(|entry| entry.name == "OfflineMemoryAllocation")?;
        self.subgraphs.iter().find_map(|graph| {
            let id = graph.order().into_iter().find(|&id| graph.node(id).custom_code == "ethos-u")?;
            Some(graph.describe_node(id))
        })
    }

    /// The names that signatures give a tensor.
    pub fn port_names(&self, subgraph: usize, tensor: TensorId) -> impl Iterator<Item = &Text> {
        self.signatures.naming(subgraph, tensor).map(|(_, name)| name)
    }
}
