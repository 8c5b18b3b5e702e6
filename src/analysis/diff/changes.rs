//! What differs between two subgraphs, once their operators are paired.

use std::collections::HashMap;
use std::io;

use super::matching::Matching;
use super::options;
use super::pairs::Pairs;
use super::report::{DiffAspect, DiffChange, DiffPart, DiffPlace, Difference};
use super::side::{Side, Source};
use super::tensors::{Compared, Tensors};
use crate::graph::TensorId;
use crate::graph::naming;
use crate::ops::definition;
use crate::schema::{DType, Op};

/// How many tensors are traced through operators that only one side has.
const MAX_TRACED: usize = 128;

struct Lister<'a> {
    matching: &'a Matching<'a>,
    subgraphs: &'a Pairs,
    tensors: Tensors<'a>,
    /// By side and tensor, whether it is an output of the subgraph.
    outputs: [Vec<bool>; 2],
}

pub fn list(
    matching: &Matching,
    subgraphs: &Pairs,
    compared: &mut Compared,
    found: &mut Vec<Difference>,
) -> io::Result<()> {
    let outputs = matching.sides.map(|side| side.graph.flags(side.graph.outputs()));
    let mut lister = Lister { matching, subgraphs, outputs, tensors: Tensors::new(matching.sides, compared) };
    lister.ports(false, found)?;
    lister.ports(true, found)?;
    let [a, b] = matching.sides;
    let writes = [0, 1].map(|side| writes_before(matching, side));
    for rank in a.running_order() {
        let Some(partner) = matching.operators.partner(0, rank) else {
            found.push(lone_operator(a, 0, rank));
            continue;
        };
        let mut changes = lister.operator([rank, partner])?;
        let counts = [writes[0][rank], writes[1][partner]];
        if counts[0] != counts[1] {
            let texts = counts.map(|count| count.to_string());
            changes.push(DiffChange::new(DiffAspect::Order, "earlier writes to its variable", texts));
        }
        if !changes.is_empty() {
            let places = [Some(place(a, rank)), Some(place(b, partner))];
            found.push(operator_difference(a, rank, places, changes));
        }
    }
    let added = b.running_order().into_iter().filter(|&rank| matching.operators.is_free(1, rank));
    found.extend(added.map(|rank| lone_operator(b, 1, rank)));
    Ok(())
}

/// The difference for an operator that only the side at `index` has.
pub fn lone_operator(side: &Side, index: usize, rank: usize) -> Difference {
    let mut places = [None, None];
    places[index] = Some(place(side, rank));
    operator_difference(side, rank, places, Vec::new())
}

fn operator_difference(
    side: &Side,
    rank: usize,
    places: [Option<DiffPlace>; 2],
    changes: Vec<DiffChange>,
) -> Difference {
    let node = side.node(rank);
    let custom_code = (node.op == Op::CUSTOM).then(|| node.title().into());
    Difference { custom_code, ..Difference::new(DiffPart::Operator, &node.op.to_string(), places, changes) }
}

fn place(side: &Side, rank: usize) -> DiffPlace {
    let name = side.node(rank).outputs.first().map(|&id| side.graph.tensor(id).name.to_string());
    let display_name = side.graph.node_display_name(side.order[rank]);
    DiffPlace {
        subgraph: side.index,
        index: side.order[rank].index(),
        name: name.unwrap_or_default(),
        display_name,
    }
}

/// By rank, how many shared operators write an operator's variable before it runs. No edge shows that order.
fn writes_before(matching: &Matching, index: usize) -> Vec<usize> {
    let side = matching.sides[index];
    let (mut counts, mut by_variable) = (vec![0; side.order.len()], HashMap::new());
    for rank in side.running_order().into_iter().filter(|&rank| !matching.operators.is_free(index, rank)) {
        let node = side.node(rank);
        let is_state = |&id: &TensorId| side.graph.tensor(id).dtype == DType::Resource;
        let Some(handle) = node.reads().find(is_state) else { continue };
        // Several handles may name one variable.
        let variable = side.producer(handle).map_or(handle.0.into(), |maker| side.traits[maker].options);
        let count: &mut usize = by_variable.entry(variable).or_insert(0);
        counts[rank] = *count;
        *count += usize::from(node.op == Op::ASSIGN_VARIABLE);
    }
    counts
}

impl Lister<'_> {
    fn ports(&mut self, is_output: bool, found: &mut Vec<Difference>) -> io::Result<()> {
        let sides = self.matching.sides;
        let (part, word) = if is_output { (DiffPart::Output, "Output") } else { (DiffPart::Input, "Input") };
        let id = |side: usize, position: usize| sides[side].ports(is_output)[position];
        for row in self.matching.ports[usize::from(is_output)].rows() {
            let mut changes = Vec::new();
            if let [Some(a), Some(b)] = row {
                let ids = [id(0, a), id(1, b)];
                if a != b {
                    changes.push(DiffChange::new(
                        DiffAspect::Order,
                        "position",
                        [a, b].map(|at| at.to_string()),
                    ));
                }
                changes.extend(self.renaming(ids));
                if is_output && self.is_rewired(ids) {
                    changes.push(self.rewiring("source", ids.map(Some)));
                }
                self.tensors.compare("", ids, &mut changes)?;
                if changes.is_empty() {
                    continue;
                }
            }
            let places = [0, 1].map(|side| {
                let id = id(side, row[side]?);
                let name = sides[side].graph.tensor(id).name.to_string();
                let display_name = naming::display_name(&name);
                Some(DiffPlace { subgraph: sides[side].index, index: id.index(), name, display_name })
            });
            found.push(Difference::new(part, word, places, changes));
        }
        Ok(())
    }

    fn operator(&mut self, pair: [usize; 2]) -> io::Result<Vec<DiffChange>> {
        let sides = self.matching.sides;
        let [a, b] = [0, 1].map(|side| sides[side].node(pair[side]));
        let settings = [0, 1].map(|side| &sides[side].settings[pair[side]][..]);
        let mut changes = options::differences(DiffAspect::Option, settings);
        self.callees([a.callees(), b.callees()], &mut changes);
        let rule = definition(a);
        for position in 0..a.inputs.len().max(b.inputs.len()) {
            let ids = [a.input(position), b.input(position)];
            let role = || rule.operand_name(position);
            match ids {
                [None, None] => {}
                [Some(a), Some(b)] => {
                    if let Some(stored) = self.constants([a, b]) {
                        self.tensors.compare(&role(), stored, &mut changes)?;
                    } else if self.is_rewired([a, b]) {
                        changes.push(self.rewiring(&role(), ids));
                    }
                }
                _ => changes.push(self.rewiring(&role(), ids)),
            }
        }
        for (role, ours, theirs) in
            [("output", &a.outputs, &b.outputs), ("intermediate", &a.intermediates, &b.intermediates)]
        {
            if ours.len() != theirs.len() {
                let counts = [ours.len().to_string(), theirs.len().to_string()];
                changes.push(DiffChange::new(DiffAspect::Operand, &format!("{role}s"), counts));
            }
            for (number, (&a, &b)) in (1..).zip(ours.iter().zip(theirs)) {
                let role = if ours.len() == 1 { role.into() } else { format!("{role} {number}") };
                self.tensors.compare(&role, [a, b], &mut changes)?;
                // A signature may also name a tensor that is none of the subgraph's outputs.
                if !self.outputs[0][a.index()] && !self.outputs[1][b.index()] {
                    changes.extend(self.renaming([a, b]));
                }
            }
        }
        Ok(changes)
    }

    fn renaming(&self, ids: [TensorId; 2]) -> Option<DiffChange> {
        let [a, b] = [0, 1].map(|side| self.matching.sides[side].port_names(ids[side]));
        let names = [a?, b?];
        (names[0] != names[1]).then(|| DiffChange::new(DiffAspect::Name, "in the signature", names))
    }

    fn callees(&self, callees: [Vec<(&str, i64)>; 2], changes: &mut Vec<DiffChange>) {
        for position in 0..callees[0].len().max(callees[1].len()) {
            let [a, b] = [0, 1].map(|side| callees[side].get(position));
            let partner = a.and_then(|a| self.subgraphs.partner(0, usize::try_from(a.1).ok()?));
            let is_same = match partner {
                Some(partner) => b.is_some_and(|b| b.1 == partner as i64),
                None => a == b && a.is_some_and(|a| !self.subgraphs.is_free(0, a.1 as usize)),
            };
            if let Some((role, _)) = a.or(b).filter(|_| !is_same) {
                let text = |callee: Option<&(&str, i64)>| {
                    callee.map_or_else(|| "none".into(), |callee| format!("subgraph {}", callee.1))
                };
                let change = DiffChange::new(DiffAspect::Operand, role, [text(a), text(b)]);
                changes.push(DiffChange { note: (a == b).then(|| "another subgraph".into()), ..change });
            }
        }
    }

    /// The constants behind two operands, unless paired conversions read them, whose own difference lists them.
    fn constants(&self, ids: [TensorId; 2]) -> Option<[TensorId; 2]> {
        let sides = self.matching.sides;
        let stored = [0, 1].map(|side| sides[side].unconverted(ids[side], &|_| true));
        let is_stored = |side: usize| sides[side].source(stored[side]) == Source::Stored;
        let is_own = |side: usize| self.matching.unconverted(side, ids[side]) == stored[side];
        (is_stored(0) && is_stored(1) && (is_own(0) || is_own(1))).then_some(stored)
    }

    /// Operators that were added or removed on an operand's way do not count as rewiring it.
    fn is_rewired(&self, ids: [TensorId; 2]) -> bool {
        let is_stored = |side: usize| self.matching.sides[side].source(ids[side]) == Source::Stored;
        if is_stored(0) != is_stored(1) {
            return true;
        }
        let (Some(a), Some(b)) = (self.origins(0, ids[0]), self.origins(1, ids[1])) else { return false };
        !(a.is_empty() && b.is_empty() || a.iter().any(|source| b.contains(source)))
    }

    /// The nearest sources upstream that both sides have. `None` if they are too far.
    fn origins(&self, index: usize, id: TensorId) -> Option<Vec<Source>> {
        let side = self.matching.sides[index];
        let (mut origins, mut traced, mut next) = (Vec::new(), vec![id], 0);
        while let Some(&id) = traced.get(next) {
            next += 1;
            if let Some(source) = self.matching.common_source(index, id) {
                origins.push(source);
            } else if let Some(producer) = side.producer(id) {
                for operand in side.node(producer).reads() {
                    (traced.len() < MAX_TRACED).then_some(())?;
                    if !traced.contains(&operand) {
                        traced.push(operand);
                    }
                }
            }
        }
        Some(origins)
    }

    fn rewiring(&self, role: &str, ids: [Option<TensorId>; 2]) -> DiffChange {
        let text = |index: usize| {
            let side = self.matching.sides[index];
            let Some(id) = ids[index] else { return "none".into() };
            match side.source(id) {
                Source::Stored => format!("constant {}", side.shape(id)),
                Source::Input(_) => format!("input {}", side.graph.describe_tensor(id)),
                Source::Result(rank, _) => {
                    format!("{} {}", side.node(rank).title(), side.graph.describe_tensor(id))
                }
            }
        };
        let change = DiffChange::new(DiffAspect::Operand, role, [text(0), text(1)]);
        DiffChange { note: (change.a == change.b).then(|| format!("another {}", change.a)), ..change }
    }
}
