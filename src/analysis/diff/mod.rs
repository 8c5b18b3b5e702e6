//! What differs between two models, whatever their names, their numbering and their order of operators.
//!
//! Each subgraph is described (`side`), its operators are paired with the other's (`matching`), and each pair is
//! compared (`changes`). A poor pairing makes the list longer, but hides nothing. Side 0 is A, and side 1 is B.

pub mod bundle;
mod changes;
mod file;
mod hash;
mod matching;
mod options;
mod order;
mod pairs;
pub mod report;
mod side;
mod tensors;
#[cfg(test)]
mod tests;
mod weights;

use std::io;

pub use weights::Reals;

use crate::error::Error;
use crate::format::file::ModelFile;
use crate::graph::{Node, TensorId};
use crate::passes::State;
use matching::Matching;
use pairs::{Pairs, Ties};
use report::{DiffAspect, DiffChange, DiffPart, DiffPlace, Difference};
use side::ComparedModel;
use side::Side;

#[derive(Clone)]
pub struct Diff {
    /// Differences with the same heading follow each other.
    pub differences: Vec<Difference>,
    /// Every subgraph of either model, once.
    pub subgraphs: Vec<Correspondence>,
    pub unchanged_operators: usize,
    pub not_compared: Vec<String>,
}

impl Diff {
    /// Whether anything differs in the graphs or their weights.
    pub fn differs(&self) -> bool {
        self.differences.iter().any(|found| found.part != DiffPart::File)
    }
}

/// Which parts of one of B's subgraphs stand for which of A's.
#[derive(Clone, Default)]
pub struct Correspondence {
    pub indices: [Option<usize>; 2],
    /// For each node and tensor of B, the id of its partner in A.
    pub nodes: Vec<Option<usize>>,
    pub tensors: Vec<Option<usize>>,
    /// For each input and each output of B, the position of its partner in A.
    pub ports: [Vec<Option<usize>>; 2],
}

/// Compares two models and the files attached to them. Fails only if a file cannot be read.
pub fn compare(states: [&State; 2], files: [&ModelFile; 2]) -> Result<Diff, Error> {
    let zips = [0, 1].map(|side| files[side].attachments(&states[side].model).ok());
    let subjects = [0, 1].map(|side| {
        let State { model, facts } = states[side];
        ComparedModel { model, facts, attachments: zips[side].as_deref().unwrap_or_default() }
    });
    let mut diff =
        diff(subjects).map_err(|cause| Error::unreadable(format!("Weights cannot be read: {cause}")))?;
    for (side, letter) in ["A", "B"].into_iter().enumerate() {
        if zips[side].is_none() {
            diff.not_compared.push(format!("the files attached to {letter}, whose zip cannot be read"));
        }
    }
    Ok(diff)
}

/// The options in which two operators of one kind differ.
pub fn option_changes(nodes: [&Node; 2]) -> Vec<DiffChange> {
    let [a, b] = nodes.map(|node| options::of(node).unwrap_or_default());
    options::differences(DiffAspect::Option, [&a, &b])
}

fn diff(subjects: [ComparedModel; 2]) -> io::Result<Diff> {
    let (mut sides, mut digests) = ([Vec::new(), Vec::new()], side::Digests::new());
    for (subject, sides) in subjects.into_iter().zip(&mut sides) {
        for index in 0..subject.model.subgraphs.len() {
            sides.push(Side::new(subject, index, &mut digests)?);
        }
    }
    let (pairs, matchings) = pair_subgraphs(&sides);
    let models = subjects.map(|subject| subject.model);
    let (mut differences, mut subgraphs) = (file::differences(subjects)?, Vec::new());
    let mut compared = tensors::Compared::new();
    for indices in pairs.rows() {
        let pair = [0, 1].map(|side| indices[side].map(|index| &sides[side][index]));
        differences.extend(subgraph_difference(pair));
        if let Some(matching) = indices[0].and_then(|index| matchings[index].as_ref()) {
            changes::list(matching, &pairs, &mut compared, &mut differences)?;
            subgraphs.push(Correspondence::of(matching));
            continue;
        }
        for (index, side) in pair.into_iter().enumerate() {
            let Some(side) = side else { continue };
            differences.extend(
                side.running_order().into_iter().map(|rank| changes::lone_operator(side, index, rank)),
            );
        }
        subgraphs.push(Correspondence { indices, ..Correspondence::default() });
    }
    report::group(&mut differences);
    let touched = differences.iter().filter(|found| found.part == DiffPart::Operator && found.a.is_some());
    let unchanged_operators = models[0].operator_count() - touched.count();
    Ok(Diff { differences, subgraphs, unchanged_operators, not_compared: file::not_compared(models) })
}

/// Pairs entry points by their signatures, and other subgraphs by the operators that call them. The matchings are
/// indexed by A's subgraph.
fn pair_subgraphs<'a>(sides: &'a [Vec<Side<'a>>; 2]) -> (Pairs, Vec<Option<Matching<'a>>>) {
    type Key = fn(&Side) -> Option<u64>;
    let keys: [(Key, Ties); 5] = [
        (|side| hash::of_name(signature_keys(side).as_bytes()), Ties::Skip),
        (|side| (side.index == 0).then_some(0), Ties::Skip),
        (|side| Some(side.fingerprint), Ties::Zip),
        (|side| hash::of_name(side.graph.name.as_bytes()), Ties::Skip),
        (|side| side.subject.model.is_entry(side.index).then_some(0), Ties::Zip),
    ];
    let mut pairs = Pairs::new([sides[0].len(), sides[1].len()]);
    let mut matchings: Vec<_> = sides[0].iter().map(|_| None).collect();
    for (key, ties) in keys {
        let mut pending = pairs.alike(&|side, index| key(&sides[side][index]), ties);
        pending.reverse();
        while let Some(pair @ [a, b]) = pending.pop() {
            if !pairs.join(pair) {
                continue;
            }
            let matching = Matching::of([&sides[0][a], &sides[1][b]]);
            for row in matching.operators.rows().into_iter().rev() {
                let [Some(ours), Some(theirs)] = row else { continue };
                let callees =
                    sides[0][a].node(ours).callees().into_iter().zip(sides[1][b].node(theirs).callees());
                pending.extend(
                    callees.rev().filter_map(|(a, b)| Some([a.1.try_into().ok()?, b.1.try_into().ok()?])),
                );
            }
            matchings[a] = Some(matching);
        }
    }
    (pairs, matchings)
}

fn signature_keys(side: &Side) -> String {
    let own = side.subject.model.signatures.of(side.index);
    sorted_list(own.map(|signature| signature.key.to_string()).collect())
}

fn sorted_list(mut texts: Vec<String>) -> String {
    texts.sort();
    texts.join(", ")
}

fn subgraph_difference(sides: [Option<&Side>; 2]) -> Option<Difference> {
    let mut changes = Vec::new();
    if let [Some(a), Some(b)] = sides {
        let keys = [a, b].map(signature_keys).map(|keys| if keys.is_empty() { "none".into() } else { keys });
        (keys[0] != keys[1]).then_some(())?;
        changes.push(DiffChange::new(DiffAspect::Name, "signature", keys));
    }
    let place = |side: &Side| DiffPlace {
        subgraph: side.index,
        index: side.index,
        name: side.graph.name.to_string(),
        display_name: side.graph.name.to_string(),
    };
    Some(Difference::new(DiffPart::Subgraph, "Subgraph", sides.map(|side| side.map(place)), changes))
}

impl Correspondence {
    fn of(matching: &Matching) -> Correspondence {
        let [a, b] = matching.sides;
        let mut nodes = vec![None; b.graph.node_id_limit()];
        let mut tensors = Pairs::new([a.graph.tensor_id_limit(), b.graph.tensor_id_limit()]);
        let mut join = |a: TensorId, b: TensorId| _ = tensors.join([a.index(), b.index()]);
        for row in matching.ports[0].rows() {
            if let [Some(ours), Some(theirs)] = row {
                join(a.graph.inputs()[ours], b.graph.inputs()[theirs]);
            }
        }
        for row in matching.operators.rows() {
            let [Some(ours), Some(theirs)] = row else { continue };
            nodes[b.order[theirs].index()] = Some(a.order[ours].index());
            let (ours, theirs) = (a.node(ours), b.node(theirs));
            ours.outputs.iter().zip(&theirs.outputs).for_each(|(&ours, &theirs)| join(ours, theirs));
            for operands in ours.inputs.iter().zip(&theirs.inputs) {
                if let (&Some(ours), &Some(theirs)) = operands
                    && [a.source(ours), b.source(theirs)] == [side::Source::Stored; 2]
                {
                    join(ours, theirs);
                }
            }
        }
        let in_a = |pairs: &Pairs, count| (0..count).map(|item| pairs.partner(1, item)).collect();
        Correspondence {
            indices: [Some(a.index), Some(b.index)],
            nodes,
            tensors: in_a(&tensors, b.graph.tensor_id_limit()),
            ports: [0, 1].map(|kind| in_a(&matching.ports[kind], b.ports(kind == 1).len())),
        }
    }
}
