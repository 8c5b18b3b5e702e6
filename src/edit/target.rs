//! What an edit's names mean: things of the opened file, or else tensors that earlier edits made.

use itertools::Itertools;

use super::lookup::{self, find_ports, stated_subgraph};
use super::{Edit, Editor, Outcome};
use crate::graph::{Graph, Model, NodeId, Reference, Referent, TensorId, qualified};

/// How many meanings of a name a message gives.
const MAX_LISTED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Input,
    Output,
}

pub const SIDES: [Side; 2] = [Side::Input, Side::Output];

impl Side {
    pub fn of(self, graph: &Graph) -> &[TensorId] {
        match self {
            Side::Input => graph.inputs(),
            Side::Output => graph.outputs(),
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Side::Input => "input",
            Side::Output => "output",
        }
    }
}

/// A tensor with its subgraph.
pub type Located = (usize, TensorId);

impl Editor<'_> {
    /// The ports on these sides that a name means, one in a subgraph at most. There are several where signatures
    /// share the name. `#0` counts on the first of the sides.
    pub fn ports(&self, name: &str, sides: &[Side]) -> Outcome<Vec<Located>> {
        let is_port = |&(subgraph, id): &Located| {
            let graph = &self.model.subgraphs[subgraph];
            self.model.is_entry(subgraph) && sides.iter().any(|side| side.of(graph).contains(&id))
        };
        let found = find_ports(self.source, sides, name).or_else(|cause| {
            // An edit may have made an output of it.
            let added = self.tensor(name).ok().filter(|found| is_port(found) && !name.starts_with('#'));
            added.map(|port| vec![port]).ok_or_else(|| self.explain(name, cause))
        })?;
        let found: Vec<_> = found.into_iter().unique().filter(is_port).collect();
        if found.is_empty() {
            return Err(format!("An earlier edit removed {name:?}."));
        }
        if !found.iter().map(|port| port.0).all_unique() {
            return Err(ambiguous(name, &found));
        }
        Ok(found)
    }

    pub fn tensor(&self, name: &str) -> Outcome<Located> {
        let (subgraph, id) =
            find_tensor(self.source, &self.model, name).map_err(|cause| self.explain(name, cause))?;
        let is_there = self.model.subgraphs[subgraph].get_tensor(id).is_some();
        is_there.then_some((subgraph, id)).ok_or_else(|| format!("An earlier edit removed {name:?}."))
    }

    /// An operator goes by `op23`, or by a tensor that it writes.
    pub fn operator(&self, name: &str) -> Outcome<(usize, NodeId)> {
        let (subgraph, id) =
            find_operator(self.source, &self.model, name).map_err(|cause| self.explain(name, cause))?;
        let is_there = self.model.subgraphs[subgraph].get_node(id).is_some();
        is_there.then_some((subgraph, id)).ok_or_else(|| format!("An earlier edit removed {name:?}."))
    }

    /// Why a name means nothing.
    fn explain(&self, name: &str, cause: String) -> String {
        let old = self.earlier.iter().find_map(|edit| match edit {
            Edit::Rename { port, to } if to == name => Some(port),
            _ => None,
        });
        old.map_or(cause, |old| {
            format!("A name means the one in the original model, so write {old:?} for {name:?}.")
        })
    }
}

fn subgraph_of(source: &Model, name: &str) -> Outcome<usize> {
    let subgraph = stated_subgraph(name).unwrap_or(0);
    source
        .subgraphs
        .get(subgraph)
        .map(|_| subgraph)
        .ok_or_else(|| format!("There is no subgraph {subgraph}."))
}

/// The tensors that edits made.
fn made<'a>(
    source: &'a Model,
    edited: &'a Model,
) -> impl Iterator<Item = (Located, &'a crate::graph::Tensor)> {
    source.subgraphs.iter().zip(&edited.subgraphs).enumerate().flat_map(|(subgraph, (old, new))| {
        let ids = (old.tensor_id_limit()..new.tensor_id_limit()).map(|index| TensorId(index as u32));
        ids.filter_map(move |id| Some(((subgraph, id), new.get_tensor(id)?)))
    })
}

fn find_tensor(source: &Model, edited: &Model, name: &str) -> Outcome<Located> {
    if let Some((found, _)) = made(source, edited).find(|(_, tensor)| tensor.name == name) {
        return Ok(found);
    }
    let subgraph = subgraph_of(source, name)?;
    let cause = match lookup::tensor(source, subgraph, name) {
        Ok(id) => return Ok((subgraph, id)),
        Err(cause) => cause.to_string(),
    };
    let tensors = source.subgraphs.iter().enumerate().flat_map(|(subgraph, graph)| {
        graph.tensors().filter_map(move |(id, own)| {
            (own.name == name || source.port_names(subgraph, id).any(|own| *own == name))
                .then_some((subgraph, id))
        })
    });
    match tensors.take(MAX_LISTED).collect_vec()[..] {
        [] | [(0, _), ..] => Err(cause),
        [only] => Ok(only),
        ref several => Err(ambiguous(name, several)),
    }
}

fn ambiguous(name: &str, meant: &[Located]) -> String {
    let indices = meant.iter().take(MAX_LISTED).map(|&(subgraph, id)| qualified(subgraph, id)).join(" or ");
    format!("{name:?} could mean {indices}. Give one by its index.")
}

fn find_operator(source: &Model, edited: &Model, name: &str) -> Outcome<(usize, NodeId)> {
    if let Some(Reference { to: Referent::Node(id), .. }) = Reference::parse(name) {
        let subgraph = subgraph_of(source, name)?;
        let found = source.subgraphs[subgraph].get_node(id).map(|_| (subgraph, id));
        return found.ok_or_else(|| format!("The model has no operator {name}."));
    }
    let (subgraph, id) = find_tensor(source, edited, name)?;
    let graphs = [source, edited].map(|model| &model.subgraphs[subgraph]);
    let producer =
        graphs.into_iter().find(|graph| graph.get_tensor(id).is_some()).and_then(|graph| graph.producer(id));
    Ok((subgraph, producer.ok_or_else(|| format!("No operator writes {name:?}."))?))
}

/// The name by which a further edit can refer to something of `edited`, if there is any.
pub fn name_of(source: &Model, edited: &Model, subgraph: usize, thing: Referent) -> Option<String> {
    let (old, new) = (source.subgraphs.get(subgraph)?, edited.subgraphs.get(subgraph)?);
    match thing {
        Referent::Node(id) if old.get_node(id).and(new.get_node(id)).is_some() => {
            Some(qualified(subgraph, id))
        }
        Referent::Node(id) => {
            let name = new.tensor(*new.get_node(id)?.outputs.first()?).name.to_string();
            (find_operator(source, edited, &name) == Ok((subgraph, id))).then_some(name)
        }
        Referent::Tensor(id) => {
            let own = old.get_tensor(id).unwrap_or(new.get_tensor(id)?).name.to_string();
            // The name must also survive a flag's `NAME=VALUE` and a list's commas.
            let is_plain = !own.is_empty()
                && own.trim() == own
                && !own.contains(['=', ','])
                && !own.starts_with(['#', '-'])
                && !own.contains(char::is_control);
            let means_it = |name: &String| {
                let ports = find_ports(source, &SIDES, name).unwrap_or_default();
                find_tensor(source, edited, name) == Ok((subgraph, id))
                    && ports.iter().all(|&port| port == (subgraph, id))
            };
            let by_index = [qualified(subgraph, id), format!("{subgraph}:{id}")];
            is_plain.then(|| own.clone()).into_iter().chain(by_index).chain([own]).find(means_it)
        }
    }
}
