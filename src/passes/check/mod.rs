//! Checks a step by running the operators that it touched, before and after, on the same seeded inputs.

mod compare;
mod inputs;
mod region;
mod sizes;
#[cfg(test)]
mod tests;

use std::fmt;

use super::{Role, State, Step};
use crate::exec;
use crate::graph::TensorId;
use crate::infer::{Range, Ranges};
use crate::tensor::EvalError;
use compare::Baseline;
pub use compare::{is_ordinary, tolerance};
use region::{Excerpt, Region};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Exact,
    /// The largest difference, as a share of its element, or of the inputs where the element is smaller.
    Close(f64),
    /// Quantized values moved, by one step at most.
    OneStep,
    /// The step could not be run, for this reason.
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

/// What was wrong, as a clause: "a result of 0.5 became 0.0".
type Fault = String;

/// How often the region grows by the operators upstream before a difference counts as a fault.
const MAX_WIDENINGS: usize = 4;

/// What the tensors that a step starts from can hold. A rewrite may rely on that, so its check keeps to it.
/// `state` is the model just after `step`.
pub fn operand_ranges(state: &State, step: &Step, ranges: &Ranges) -> Vec<(TensorId, Range)> {
    let (graph, facts) = (&state.model.subgraphs[step.subgraph], state.facts.of(step.subgraph));
    let renamed = |id| step.redirections.iter().find(|(from, _)| *from == id).map(|(_, to)| *to);
    let range = |id: TensorId| {
        let live = graph.get_tensor(id).map(|_| id).or_else(|| renamed(id))?;
        Some((id, ranges.of(graph, facts, live)))
    };
    Region::of(state, step).operands().into_iter().filter_map(range).collect()
}

/// `state` is the model just after `step`.
pub fn check(state: &State, step: &Step) -> Result<Verdict, Fault> {
    if step.pass.role == Role::Lossy {
        return Ok(Verdict::Unchecked("this pass changes results on purpose".into()));
    }
    let mut region = Region::of(state, step);
    if region.pairs.is_empty() {
        return Ok(Verdict::Exact);
    }
    let mut result = check_region(&region, step);
    // A rewrite may rely on how its operands are related, as on one being the mean of another.
    for _ in 0..MAX_WIDENINGS {
        if result.is_ok() || !region.widen() {
            break;
        }
        match check_region(&region, step) {
            Ok(Verdict::Unchecked(_)) => break,
            wider => result = wider,
        }
    }
    result
}

/// Smaller sizes come first. A difference at one of those may only mean that the rewrite depends on the size.
fn check_region(region: &Region, step: &Step) -> Result<Verdict, Fault> {
    let choices = match sizes::choices(region) {
        Ok(choices) => choices,
        Err(reason) => return Ok(Verdict::Unchecked(reason)),
    };
    let mut result = Ok(Verdict::Unchecked("it is too large to run".into()));
    for choice @ &sizes::Choice { is_reduced, .. } in &choices {
        let excerpts = region.excerpts(&choice.shapes);
        let Some(work) = sizes::affordable_work(&excerpts, is_reduced) else { continue };
        match run_trials(region, step, choice, &excerpts, work) {
            Err(_) if is_reduced => {}
            unchecked @ Ok(Verdict::Unchecked(_)) if is_reduced => result = unchecked,
            decided => return decided,
        }
    }
    result
}

fn run_trials(
    region: &Region,
    step: &Step,
    choice: &sizes::Choice,
    excerpts: &[Excerpt; 2],
    work: u64,
) -> Result<Verdict, Fault> {
    let mut comparison = compare::Comparison::default();
    for (seed, trial) in (0..).zip(inputs::trials(excerpts, &step.ranges, work)) {
        let arrays = inputs::generate(region, choice, &step.ranges, trial, seed);
        let run = |excerpt: &Excerpt| {
            exec::run(&excerpt.graph, excerpt.bind(arrays.as_ref().map_err(Clone::clone)?))
        };
        let [before, after] = excerpts.each_ref().map(run);
        let (before, after) = match (before, after) {
            (Ok(before), Ok(after)) => (before, after),
            (Err(EvalError::Unsupported(reason) | EvalError::Invalid(reason)), _)
            | (_, Err(EvalError::Unsupported(reason))) => {
                comparison.skip(reason);
                continue;
            }
            (_, Err(EvalError::Invalid(cause))) => return Err(format!("the result does not run: {cause}")),
        };
        let baseline = Baseline { excerpt: &excerpts[0], arrays: &before, trial, survey: Default::default() };
        for (&old, &new) in excerpts[0].results.iter().zip(&excerpts[1].results) {
            let tensors = [excerpts[0].graph.tensor(old), excerpts[1].graph.tensor(new)];
            comparison.compare([&before[&old], &after[&new]], tensors, &baseline)?;
        }
    }
    Ok(comparison.verdict())
}
