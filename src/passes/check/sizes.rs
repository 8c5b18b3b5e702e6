//! At which sizes a region is run: numbers for its symbols, and smaller ones where that changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::region::{Excerpt, Region};
use crate::graph::{Model, TensorId};
use crate::infer::{Assumptions, Facts, Symbol};
use crate::ops;
use crate::schema::Format;

/// The limit on a trial, in multiply-adds. A check then takes a fraction of a second at most.
const MOST_WORK: u64 = 20_000_000;
/// Below this much work, looking for smaller sizes costs more than it saves.
const LITTLE_WORK: u64 = 100_000;
/// What making and moving one element costs, in multiply-adds.
const WORK_PER_ELEMENT: u64 = 10;

#[derive(Clone)]
pub struct Choice {
    pub symbols: BTreeMap<Symbol, i64>,
    pub shapes: BTreeMap<TensorId, Vec<i64>>,
}

/// The sizes to try, each with whether it was reduced. The last is not.
pub fn choices(region: &Region) -> Result<Vec<(Choice, bool)>, String> {
    let runs = |choice: &Choice| {
        infer(&region.excerpts(&choice.shapes)[0]).map(|(model, facts)| work(&model, &facts))
    };
    // Odd sizes that differ from each other reveal the most faults. Multiples of 8 and 32 suit models that demand them.
    let schemes: [fn(i64, &Symbol) -> i64; 5] = [
        |at, _| 2 * at + 3,
        |at, _| 2 * at + 9,
        |at, _| 8 * (at + 1),
        |_, _| 32,
        |_, symbol| symbol.placeholder(),
    ];
    let mut found = Err("no size was found at which it runs".to_owned());
    for scheme in schemes {
        let choice = assign(region, scheme)?;
        if let Some(work) = runs(&choice).filter(|_| choice.shapes.values().flatten().all(|&size| size >= 0))
        {
            found = Ok((choice, work));
            break;
        }
    }
    let (full, work) = found?;
    if work <= LITTLE_WORK {
        return Ok(vec![(full, false)]);
    }

    // A size that a constant mentions, in its shape or its values, is probably tied to it.
    let mentioned: BTreeSet<i64> = (region.constants())
        .flat_map(|constant| {
            let values = (constant.element_count() <= Some(16)).then(|| constant.ints().ok()).flatten();
            constant.shape.iter().map(|&size| size.into()).chain(values.unwrap_or_default())
        })
        .collect();
    let may_shrink: [&dyn Fn(usize, usize, i64) -> bool; 3] =
        [&|_, _, size| !mentioned.contains(&size), &|axis, rank, _| axis + 1 < rank, &|axis, _, _| axis >= 2];
    let mut choices: Vec<(Choice, bool)> = Vec::new();
    for may_shrink in may_shrink {
        let mut choice = full.clone();
        for shape in choice.shapes.values_mut() {
            let rank = shape.len();
            // Strides of 2 and 4 pad the reduced size as they pad the real one.
            let large = shape
                .iter_mut()
                .enumerate()
                .filter(|(axis, size)| **size > 11 && may_shrink(*axis, rank, **size));
            large.for_each(|(_, size)| *size = 8 + *size % 4);
        }
        if choice.shapes != full.shapes && choices.iter().all(|(known, _)| known.shapes != choice.shapes) {
            choices.push((choice, true));
        }
    }
    choices.push((full, false));
    Ok(choices)
}

fn assign(region: &Region, scheme: fn(i64, &Symbol) -> i64) -> Result<Choice, String> {
    let operands = region.operands();
    let facts = || operands.iter().map(|&id| region.fact(id));
    let dims = facts().flat_map(|fact| fact.shape.iter().flat_map(|shape| shape.iter()));
    let values = facts()
        .flat_map(|fact| fact.values.iter().flat_map(|values| values.iter()).filter_map(|value| value.dim()));
    let distinct: BTreeSet<_> = dims.chain(values).flat_map(|dim| dim.symbols()).collect();
    let symbols: BTreeMap<_, _> =
        (0..).zip(distinct).map(|(at, symbol)| (symbol.clone(), scheme(at, symbol))).collect();
    let sizes = |id| {
        let dims = region.fact(id).shape.as_ref().ok_or("the rank of an operand is unknown")?;
        let size = |dim: &crate::infer::Dim| {
            dim.evaluate(&|symbol| symbols[symbol]).filter(|&size| size <= i32::MAX.into())
        };
        Ok((id, dims.iter().map(|dim| size(dim).unwrap_or(-1)).collect()))
    };
    let shapes = operands.iter().copied().map(sizes).collect::<Result<Vec<_>, &str>>()?;
    Ok(Choice { symbols, shapes: shapes.into_iter().collect() })
}

/// `None` if an operator cannot run at these sizes.
fn infer(excerpt: &Excerpt) -> Option<(Model, Facts)> {
    let model = Model::new(Format::Circle, vec![excerpt.graph.clone()], Vec::new());
    let facts = ops::infer(&model, Assumptions::default());
    facts.of(0).iter().all(|fact| fact.failure().is_none()).then_some((model, facts))
}

/// The work of running both sides, unless it is too much. Sizes that were reduced must also suit both.
pub fn affordable_work(excerpts: &[Excerpt; 2], is_reduced: bool) -> Option<u64> {
    let [before, after] =
        excerpts.each_ref().map(|excerpt| infer(excerpt).map(|(model, facts)| work(&model, &facts)));
    let total = before?.max(after.or((!is_reduced).then_some(0))?);
    (total <= MOST_WORK).then_some(total)
}

/// A tensor whose size follows from its operands' values counts as empty.
fn work(model: &Model, facts: &Facts) -> u64 {
    let (graph, facts) = (&model.subgraphs[0], facts.of(0));
    let elements = facts
        .iter()
        .filter_map(|fact| fact.element_count().as_int())
        .map(|count| count.unsigned_abs().saturating_mul(WORK_PER_ELEMENT));
    let products = graph.order().into_iter().map(|id| ops::work(graph.node(id), facts));
    elements.chain(products).fold(0, u64::saturating_add)
}
