//! At which sizes a region is run: numbers for its symbols, and smaller ones where that changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::region::{Excerpt, Region};
use crate::graph::{Model, TensorId};
use crate::infer::{Assumptions, Dim, Fact, Symbol};
use crate::ops;
use crate::schema::Format;

/// The limit on a trial, in multiply-adds. A check then takes a fraction of a second at most.
const MAX_WORK: u64 = 200_000_000;
/// Below this much work, looking for smaller sizes costs more than it saves.
const LITTLE_WORK: u64 = 250_000;
/// What making and moving one element costs, in multiply-adds.
const WORK_PER_ELEMENT: u64 = 25;

#[derive(Clone)]
pub struct Choice {
    pub symbols: BTreeMap<Symbol, i64>,
    pub shapes: BTreeMap<TensorId, Vec<i64>>,
    /// Whether some sizes are smaller than the model has them.
    pub is_reduced: bool,
}

/// The sizes to try. Only the last are not reduced.
pub fn choices(region: &Region) -> Result<Vec<Choice>, String> {
    let (full, work) = full_sizes(region)?;
    if work <= LITTLE_WORK {
        return Ok(vec![full]);
    }
    // A size that a constant mentions, in its shape or its values, is probably tied to it.
    let mut mentioned = BTreeSet::new();
    for constant in region.constants() {
        let values = (constant.element_count() <= Some(16)).then(|| constant.ints().ok()).flatten();
        mentioned.extend(constant.shape.iter().map(|&size| size.into()).chain(values.unwrap_or_default()));
    }
    let smaller = [
        reduced(&full, |_, _, size| !mentioned.contains(&size)),
        reduced(&full, |axis, rank, _| axis + 1 < rank),
        reduced(&full, |axis, _, _| axis >= 2),
    ];
    let smaller = smaller.into_iter().filter(|choice| choice.shapes != full.shapes);
    Ok(smaller.unique_by(|choice| choice.shapes.clone()).chain([full.clone()]).collect())
}

/// The first sizes at which the region runs, and the work of running it.
fn full_sizes(region: &Region) -> Result<(Choice, u64), String> {
    // Odd sizes that differ from each other reveal the most faults. Multiples of 8 and 32 suit models that demand them.
    let schemes: [fn(i64, &Symbol) -> i64; 5] = [
        |at, _| 2 * at + 3,
        |at, _| 2 * at + 9,
        |at, _| 8 * (at + 1),
        |_, _| 32,
        |_, symbol| symbol.placeholder(),
    ];
    for scheme in schemes {
        let choice = assign(region, scheme)?;
        let is_valid = choice.shapes.values().flatten().all(|&size| size >= 0);
        if is_valid && let Some(work) = work(&region.excerpts(&choice.shapes)[0]) {
            return Ok((choice, work));
        }
    }
    Err("no size was found at which it runs".into())
}

/// `may_shrink` is given an axis, the rank and the size.
fn reduced(full: &Choice, may_shrink: impl Fn(usize, usize, i64) -> bool) -> Choice {
    let mut choice = Choice { is_reduced: true, ..full.clone() };
    for shape in choice.shapes.values_mut() {
        // Strides of 2 and 4 pad the reduced size as they pad the real one.
        let shrink = |(axis, &size)| {
            if size > 11 && may_shrink(axis, shape.len(), size) { 8 + size % 4 } else { size }
        };
        *shape = shape.iter().enumerate().map(shrink).collect();
    }
    choice
}

fn assign(region: &Region, scheme: fn(i64, &Symbol) -> i64) -> Result<Choice, String> {
    let operands = region.operands();
    let distinct: BTreeSet<_> = operands.iter().map(|&id| region.fact(id)).flat_map(Fact::symbols).collect();
    let symbols: BTreeMap<_, _> =
        (0..).zip(distinct).map(|(at, symbol)| (symbol.clone(), scheme(at, symbol))).collect();
    let size = |dim: &Dim| dim.evaluate(&|symbol| symbols[symbol]).filter(|&size| size <= i32::MAX.into());
    let sizes =
        |id| Some((id, region.fact(id).shape.as_ref()?.iter().map(|dim| size(dim).unwrap_or(-1)).collect()));
    let shapes: Option<_> = operands.iter().copied().map(sizes).collect();
    Ok(Choice { shapes: shapes.ok_or("the rank of an operand is unknown")?, symbols, is_reduced: false })
}

/// The work of running both sides, unless it is too much. Sizes that were reduced must also suit both.
pub fn affordable_work(excerpts: &[Excerpt; 2], is_reduced: bool) -> Option<u64> {
    let [before, after] = excerpts.each_ref().map(work);
    let total = before?.max(after.or((!is_reduced).then_some(0))?);
    (total <= MAX_WORK).then_some(total)
}

/// `None` if an operator cannot run at these sizes. A tensor whose size follows from its operands' values
/// counts as empty.
fn work(Excerpt { graph, .. }: &Excerpt) -> Option<u64> {
    let facts =
        ops::infer(&Model::new(Format::Circle, vec![graph.clone()], Vec::new()), Assumptions::default());
    let facts = Some(facts.of(0)).filter(|facts| facts.iter().all(|fact| fact.failure().is_none()))?;
    let counts = facts.iter().filter_map(|fact| fact.element_count().as_int());
    let elements = counts.map(|count| count.unsigned_abs().saturating_mul(WORK_PER_ELEMENT));
    let products = graph.order().into_iter().map(|id| ops::work(graph.node(id), facts));
    Some(elements.chain(products).fold(0, u64::saturating_add))
}
