//! Plain recurrent layers and SVDF, with what the LSTMs share with them.

use super::lstm::all_or_none;
use crate::ops::prelude::*;
use crate::schema::{Bidirectional, DType, Op, SVDF, Sequence};

pub const SEQUENCE: &str = "The input's batch and time, then the recurrent weights' width.";
pub const TWO_WAYS: &str =
    "The input's batch and time, then each direction's width, or their sum with merge_outputs.";

const ONE_WAY: &[&str] = &["input", "weights", "recurrent weights", "bias", "state"];
const BOTH_WAYS: &[&str] = &[
    "input",
    "forward weights",
    "forward recurrent weights",
    "forward bias",
    "forward state",
    "backward weights",
    "backward recurrent weights",
    "backward bias",
    "backward state",
    "auxiliary input",
    "forward auxiliary weights",
    "backward auxiliary weights",
];

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::RNN, Category::Layer, ONE_WAY)
        .macs(|sizes| sizes.per_step(1, &[1, 2]))
        .weights(1..4)
        .shape(step, "The input's batch by the recurrent weights' width.")
        .with_effects(),
    OpDef::new(Op::UNIDIRECTIONAL_SEQUENCE_RNN, Category::Layer, ONE_WAY)
        .macs(|sizes| sizes.per_step(2, &[1, 2]))
        .weights(1..4)
        .shape(sequence, SEQUENCE)
        .with_effects(),
    OpDef::new(Op::BIDIRECTIONAL_SEQUENCE_RNN, Category::Layer, BOTH_WAYS)
        .macs(|sizes| sizes.per_step(2, &[1, 2, 5, 6, 10, 11]))
        .weights(1..4)
        .weights(5..8)
        .weights(10..12)
        .shapes(bidirectional, TWO_WAYS)
        .with_effects(),
    OpDef::new(Op::SVDF, Category::Layer, &["input", "feature weights", "time weights", "bias", "state"])
        .macs(|sizes| sizes.per_step(1, &[1, 2]))
        .weights(1..4)
        .shape(svdf, "The input's batch by the number of filters divided by the rank.")
        .with_effects(),
];

fn step(call: &Call) -> Inferred {
    let [batch, depth] = leading_pair(call, 0)?;
    let units = units(call, 1, &batch, &depth)?;
    Ok(vec![batch, units])
}

fn sequence(call: &Call) -> Inferred {
    let input = call.ranked(0)?;
    Ok([&input[..2], &[units(call, 1, batch_of(call, &input), &input[2])?]].concat())
}

fn bidirectional(call: &Call) -> Inferred<Vec<Vec<Dim>>> {
    operand_count(call, &[12])?;
    let input = call.ranked(0)?;
    let width = |first| units(call, first, batch_of(call, &input), &input[2]);
    let (forward, backward) = (width(1)?, width(5)?);
    if all_or_none(call, &[10, 11])? {
        let [_, _, depth] = call.ranked(9)?;
        fits(call, 9, &[input[0].clone(), input[1].clone(), depth.clone()])?;
        fits(call, 10, &[forward.clone(), depth.clone()])?;
        fits(call, 11, &[backward.clone(), depth])?;
    }
    Ok(both_ways(call, &input, forward, backward))
}

/// Checks the weights, recurrent weights, bias and state that start at `first`.
fn units(call: &Call, first: usize, batch: &Dim, depth: &Dim) -> Inferred<Dim> {
    call.typed(0, &[DType::F32])?;
    let [units, _] = call.ranked(first)?;
    fits(call, first, &[units.clone(), depth.clone()])?;
    fits(call, first + 1, &[units.clone(), units.clone()])?;
    call.equal(&call.fact(first + 2)?.element_count(), &units, "the numbers of biases and units")?;
    fits(call, first + 3, &[batch.clone(), units.clone()])?;
    stateful(call, first + 3)?;
    Ok(units)
}

fn svdf(call: &Call) -> Inferred {
    let ([batch, depth], [filters, _], [_, memory]) =
        (leading_pair(call, 0)?, call.ranked(1)?, call.ranked(2)?);
    let units = call.divide(&filters, call.positive_option(SVDF::RANK)?, "the number of filters")?;
    fits(call, 1, &[filters.clone(), depth])?;
    fits(call, 2, &[filters.clone(), memory.clone()])?;
    if call.has(3) {
        call.equal(&call.fact(3)?.element_count(), &units, "the numbers of biases and units")?;
    }
    fits(call, 4, &[batch.clone(), memory * filters])?;
    stateful(call, 4)?;
    Ok(vec![batch, units])
}

/// The kernels for one step read two dimensions, and ignore any more.
pub fn leading_pair(call: &Call, operand: usize) -> Inferred<[Dim; 2]> {
    let dims = if_known(call.rank_within(operand, 2, usize::MAX))?;
    Ok([0, 1].map(|axis| dims.map(|dims| dims[axis].clone()).into()))
}

pub fn batch_of<'a>(call: &Call, sequence: &'a [Dim; 3]) -> &'a Dim {
    &sequence[usize::from(call.node.get(Sequence::TIME_MAJOR))]
}

pub fn both_ways(call: &Call, input: &[Dim; 3], forward: Dim, backward: Dim) -> Vec<Vec<Dim>> {
    let widths = if call.node.get(Bidirectional::MERGE_OUTPUTS) {
        vec![forward + backward]
    } else {
        vec![forward, backward]
    };
    widths.into_iter().map(|width| [&input[..2], &[width]].concat()).collect()
}

/// LiteRT writes a state only to a variable. ONE also takes a constant as the first state.
pub fn stateful(call: &Call, operand: usize) -> Inferred<()> {
    require(call.tensor(operand)?.is_variable || !call.is_for_litert(), || {
        format!("{} must be a variable tensor", call.name(operand))
    })
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    const PARTS: &str = "in w: f32[4,3]; in r: f32[4,4]; in b: f32[4]; var h: f32[2,4]";

    #[test]
    fn units_replace_the_features() {
        check(&format!("{PARTS}; in x: f32[2,3]; y = RNN(x, w, r, b, h)"), "f32 2×4");
        check(
            &format!(
                "{PARTS}; in x: f32[?,2,3]; y = UNIDIRECTIONAL_SEQUENCE_RNN(x, w, r, b, h) time_major=true"
            ),
            "f32 N×2×4",
        );
        let node = "BIDIRECTIONAL_SEQUENCE_RNN(x, w, r, b, h, w, r, b, h, _, _, _)";
        check(&format!("{PARTS}; in x: f32[2,7,3]; y, z = {node}"), "f32 2×7×4, f32 2×7×4");
        check(&format!("{PARTS}; in x: f32[2,7,3]; y = {node} merge_outputs=true"), "f32 2×7×8");
        check(
            &format!("{PARTS}; in x: f32[5,3]; y = RNN(x, w, r, b, h)"),
            "error: state must be 5×4, but is 2×4",
        );
        check(
            &format!("{PARTS}; in x: f32[2,3]; in s: f32[2,4]; y = RNN(x, w, r, b, s)"),
            "error: state must be a variable tensor",
        );
    }

    #[test]
    fn svdf_sums_filters_by_rank() {
        let start =
            "in x: f32[2,3]; in f: f32[8,3]; in t: f32[8,5]; var s: f32[2,40]; y = SVDF(x, f, t, _, s)";
        check(&format!("{start} rank=2"), "f32 2×4");
        check(&format!("{start} rank=3"), "error: the number of filters must be a multiple of 3, but is 8");
    }
}
