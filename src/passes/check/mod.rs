//! Checks a step by running the operators that it touched, before and after, on the same seeded inputs.

mod compare;
mod inputs;
mod region;
mod sizes;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;

use super::fuse::LARGE_SHIFT;
use super::{Role, State, Step};
use crate::eval::{self, Array, Stop};
use crate::graph::TensorId;
use crate::schema::Op;
use region::{Excerpt, Region};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Exact,
    /// The largest difference, as a share of the largest value.
    Close(f64),
    /// Quantized values moved, by one step at most.
    OneStep,
    /// With the reason.
    Unchecked(String),
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::Exact => f.write_str("exact"),
            Verdict::Close(error) => {
                let unit = 10f64.powf(error.log10().floor());
                write!(f, "within {:.0e}", (error / unit).ceil() * unit)
            }
            Verdict::OneStep => f.write_str("within one quantization step"),
            Verdict::Unchecked(reason) => write!(f, "not checked: {reason}"),
        }
    }
}

/// What was wrong, as a clause: "its results differ by 0.5".
type Fault = String;

/// How many operators upstream are drawn in, one after another, before a difference counts as a fault.
const MOST_WIDENINGS: usize = 4;

/// `state` is the model just after `step`.
pub fn check(state: &State, step: &Step) -> Result<Verdict, Fault> {
    if step.pass.role == Role::Lossy {
        return Ok(Verdict::Unchecked("this pass changes results on purpose".into()));
    }
    let mut region = Region::of(state, step);
    if region.pairs().is_empty() {
        return Ok(Verdict::Exact);
    }
    let mut result = check_region(&region);
    // A rewrite may rely on where an operand comes from, as on a RELU's never being negative.
    for _ in 0..MOST_WIDENINGS {
        if result.is_ok() || !region.widen() {
            break;
        }
        match check_region(&region) {
            Ok(Verdict::Unchecked(_)) => break,
            wider => result = wider,
        }
    }
    result
}

/// Smaller sizes come first. A difference at one of those may only mean that the rewrite depends on the size.
fn check_region(region: &Region) -> Result<Verdict, Fault> {
    let choices = match sizes::choices(region) {
        Ok(choices) => choices,
        Err(reason) => return Ok(Verdict::Unchecked(reason)),
    };
    let mut result = Ok(Verdict::Unchecked("it is too large to run".into()));
    for (choice, is_reduced) in choices {
        let excerpts = region.excerpts(&choice.shapes);
        let Some(work) = sizes::affordable_work(&excerpts, is_reduced) else { continue };
        match run_trials(region, &choice, &excerpts, work) {
            Err(_) if is_reduced => {}
            unchecked @ Ok(Verdict::Unchecked(_)) if is_reduced => result = unchecked,
            decided => return decided,
        }
    }
    result
}

fn run_trials(
    region: &Region,
    choice: &sizes::Choice,
    excerpts: &[Excerpt; 2],
    work: u64,
) -> Result<Verdict, Fault> {
    let mut tally = compare::Tally::default();
    for (seed, &magnitude) in (0..).zip(inputs::magnitudes(work)) {
        let arrays = inputs::generate(region, choice, magnitude, seed);
        let [before, after] =
            excerpts.each_ref().map(|excerpt| eval::run(&excerpt.graph, excerpt.bind(&arrays)));
        let (before, after) = match (before, after) {
            (Ok(before), _) if overflows(&excerpts[0], &before) => continue,
            (Ok(before), Ok(after)) => (before, after),
            (Err(Stop::Unsupported(reason) | Stop::Invalid(reason)), _)
            | (_, Err(Stop::Unsupported(reason))) => {
                tally.skip(reason);
                continue;
            }
            (_, Err(Stop::Invalid(cause))) => return Err(format!("the result does not run: {cause}")),
        };
        let magnitude = magnitude.max(largest_sum(&excerpts[0], &before));
        for (&old, &new) in excerpts[0].results.iter().zip(&excerpts[1].results) {
            let tensors = (excerpts[0].graph.tensor(old), excerpts[1].graph.tensor(new));
            tally.compare(&before[&old], &after[&new], tensors.0, tensors.1, magnitude)?;
        }
    }
    Ok(tally.verdict())
}

/// A sum on the way is rounded at its own size, however small the result. One beyond `LARGE_SHIFT` may be
/// a way to round on purpose, so it excuses no more than that.
fn largest_sum(excerpt: &Excerpt, arrays: &HashMap<TensorId, Array>) -> f64 {
    let sums =
        [Op::ADD, Op::SUB, Op::CONV_2D, Op::DEPTHWISE_CONV_2D, Op::TRANSPOSE_CONV, Op::FULLY_CONNECTED];
    let inner = arrays.iter().filter(|&(&id, _)| is_inner_result(excerpt, id, &sums));
    let sizes = inner.flat_map(|(_, array)| &array.values).map(|value| value.abs());
    sizes.fold(0.0, f64::max).min(LARGE_SHIFT.into())
}

fn is_inner_result(Excerpt { graph, .. }: &Excerpt, id: TensorId, of: &[Op]) -> bool {
    graph.producer(id).is_some_and(|node| of.contains(&graph.node(node).op)) && !graph.readers(id).is_empty()
}

/// A formula that overflows on the way, as a softmax may without its maximum, has no result to keep.
fn overflows(excerpt: &Excerpt, arrays: &HashMap<TensorId, Array>) -> bool {
    let is_inner = |id| is_inner_result(excerpt, id, &[Op::EXP, Op::SUM]);
    arrays.iter().any(|(&id, array)| is_inner(id) && array.values.iter().any(|value| value.is_infinite()))
}
