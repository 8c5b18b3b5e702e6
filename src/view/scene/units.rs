//! What gets a card between a graph's inputs and outputs: operators, and the closed groups that hide others.

use super::fold::{Closed, Fold};
use crate::graph::{Graph, NodeId, TensorId};

pub enum Unit<'a> {
    Operator(NodeId),
    Group(Contents<'a>),
}

/// A closed group as of one step, with the tensors that cross its border.
pub struct Contents<'a> {
    pub closed: &'a Closed,
    pub operators: usize,
    pub inputs: Vec<TensorId>,
    pub outputs: Vec<TensorId>,
}

/// The units in the order of execution, each with its section of the layout.
pub fn list<'a>(graph: &Graph, fold: Option<&'a Fold>) -> Vec<(Unit<'a>, usize)> {
    let Some(fold) = fold else {
        return graph.order().into_iter().map(|id| (Unit::Operator(id), 0)).collect();
    };
    let empty = |closed| Contents { closed, operators: 0, inputs: Vec::new(), outputs: Vec::new() };
    let mut groups: Vec<_> = fold.closed.iter().map(empty).collect();
    let holder = |node| fold.holder(fold.position(graph, node));
    let mut units = Vec::new();
    for id in graph.order() {
        let inside = holder(id);
        match inside {
            Some(group) => groups[group].operators += 1,
            None => units.push((Unit::Operator(id), fold.position(graph, id))),
        }
        for tensor in graph.node(id).reads() {
            let producer = graph.producer(tensor);
            let from = producer.and_then(holder);
            if from != inside && (producer.is_some() || graph.is_input(tensor)) {
                from.into_iter().for_each(|group| groups[group].outputs.push(tensor));
                inside.into_iter().for_each(|group| groups[group].inputs.push(tensor));
            }
        }
    }
    for &tensor in graph.outputs() {
        graph
            .producer(tensor)
            .and_then(holder)
            .into_iter()
            .for_each(|group| groups[group].outputs.push(tensor));
    }
    for mut group in groups.into_iter().filter(|group| group.operators > 0) {
        for tensors in [&mut group.inputs, &mut group.outputs] {
            tensors.sort_unstable();
            tensors.dedup();
        }
        let start = group.closed.start;
        units.push((Unit::Group(group), start));
    }
    units.sort_by_key(|&(_, position)| position);
    units.into_iter().map(|(unit, position)| (unit, fold.section(position))).collect()
}
