//! Faults of the file itself: references that lead nowhere, names that are not text, and its version.

use super::Severity::{Error, Warning};
use super::{Problem, Scope};
use crate::graph::{Damage, DamageSite, Model};
use crate::infer::Facts;

pub fn find(model: &Model, facts: &Facts) -> Vec<Problem> {
    let mut found = Vec::new();
    for &Damage { subgraph, site, ref predicate } in model.damage.iter() {
        let Some(graph) = model.subgraphs.get(subgraph) else { continue };
        let scope = Scope { model, facts, subgraph, graph };
        found.extend(match site {
            DamageSite::Node(id) => graph.get_node(id).map(|_| scope.at_node(Error, id, predicate)),
            DamageSite::Tensor(id) => graph.get_tensor(id).map(|_| scope.at_tensor(Error, id, predicate)),
            DamageSite::Other(subject) => Some(scope.at_large(Error, format!("{subject} {predicate}."))),
        });
    }
    let of_file =
        |message| Problem { severity: Error, subgraph: 0, node: None, tensor: None, device: None, message };
    found.extend(model.subgraphs.is_empty().then(|| of_file("The model has no subgraph.".into())));
    found.extend(model.refused_version.map(|version| {
        of_file(format!("The model has schema version {version}, but LiteRT reads only version 3."))
    }));
    for (subgraph, graph) in model.subgraphs.iter().enumerate() {
        let scope = Scope { model, facts, subgraph, graph };
        if !graph.name.is_utf8() {
            found.push(scope.at_large(Warning, format!("Subgraph {subgraph} {NOT_TEXT}.")));
        }
        let garbled = graph.tensors().filter(|(_, tensor)| !tensor.name.is_utf8());
        found.extend(garbled.map(|(id, _)| scope.at_tensor(Warning, id, NOT_TEXT)));
    }
    found
}

const NOT_TEXT: &str = "has a name that is not valid UTF-8";
