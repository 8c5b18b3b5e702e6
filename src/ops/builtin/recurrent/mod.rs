//! Plain recurrent layers and SVDF, with what the LSTMs share with them.

mod rnn;
pub mod steps;
mod svdf;
pub mod weights;

use super::lstm::all_or_none;
use crate::ops::prelude::*;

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

/// A layer with a state, which runs over a sequence unless it says otherwise. Weights follow its input.
pub const fn recurrent(op: Op, operands: &'static [&'static str]) -> OpDef {
    OpDef::new(op, Category::Layer, operands).weights(1..4).axes(sequence_axis).with_effects()
}

pub const DEFINITIONS: &[OpDef] = &[
    recurrent(Op::RNN, ONE_WAY)
        .macs(|ctx| ctx.per_step(1, &[1, 2]))
        .shape(step, "The input's batch by the recurrent weights' width.")
        .kernel(One(rnn::one_way))
        .axes(only_batch_apart),
    recurrent(Op::UNIDIRECTIONAL_SEQUENCE_RNN, ONE_WAY)
        .macs(|ctx| ctx.per_step(2, &[1, 2]))
        .shape(sequence, SEQUENCE)
        .kernel(One(rnn::one_way)),
    recurrent(Op::BIDIRECTIONAL_SEQUENCE_RNN, BOTH_WAYS)
        .macs(|ctx| ctx.per_step(2, &[1, 2, 5, 6, 10, 11]))
        .weights(5..8)
        .weights(10..12)
        .shapes(bidirectional, TWO_WAYS)
        .kernel(Each(rnn::both_ways)),
    recurrent(Op::SVDF, &["input", "feature weights", "time weights", "bias", "state"])
        .macs(|ctx| ctx.per_step(1, &[1, 2]))
        .shape(svdf, "The input's batch by the number of filters divided by the rank.")
        .kernel(One(svdf::run))
        .axes(only_batch_apart),
];

fn step(ctx: &ShapeContext) -> Inferred {
    let [batch, depth] = leading_pair(ctx, 0)?;
    let units = units(ctx, 1, &batch, &depth)?;
    Ok(vec![batch, units])
}

fn sequence(ctx: &ShapeContext) -> Inferred {
    let input = ctx.ranked(0)?;
    Ok([&input[..2], &[units(ctx, 1, batch_of(ctx, &input), &input[2])?]].concat())
}

fn bidirectional(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    operand_count(ctx, &[12])?;
    let input = ctx.ranked(0)?;
    let width = |first| units(ctx, first, batch_of(ctx, &input), &input[2]);
    let (forward, backward) = (width(1)?, width(5)?);
    if all_or_none(ctx, &[10, 11])? {
        let [_, _, depth] = ctx.ranked(9)?;
        fits(ctx, 9, &[input[0].clone(), input[1].clone(), depth.clone()])?;
        fits(ctx, 10, &[forward.clone(), depth.clone()])?;
        fits(ctx, 11, &[backward.clone(), depth])?;
    }
    Ok(both_ways(ctx, &input, forward, backward))
}

/// Checks the weights, recurrent weights, bias and state that start at `first`.
fn units(ctx: &ShapeContext, first: usize, batch: &Dim, depth: &Dim) -> Inferred<Dim> {
    let [units, _] = ctx.ranked(first)?;
    fits(ctx, first, &[units.clone(), depth.clone()])?;
    fits(ctx, first + 1, &[units.clone(), units.clone()])?;
    ctx.has_elements(first + 2, &units, "the numbers of biases and units")?;
    fits(ctx, first + 3, &[batch.clone(), units.clone()])?;
    Ok(units)
}

fn svdf(ctx: &ShapeContext) -> Inferred {
    let ([batch, depth], [filters, _], [_, memory]) = (leading_pair(ctx, 0)?, ctx.ranked(1)?, ctx.ranked(2)?);
    let units = ctx.divide(&filters, ctx.positive_option(SVDF::RANK)?, "the number of filters")?;
    fits(ctx, 1, &[filters.clone(), depth])?;
    fits(ctx, 2, &[filters.clone(), memory.clone()])?;
    if ctx.has(3) {
        ctx.has_elements(3, &units, "the numbers of biases and units")?;
    }
    fits(ctx, 4, &[batch.clone(), memory * filters])?;
    Ok(vec![batch, units])
}

/// The kernels for one step read two dimensions, and ignore any more.
pub fn leading_pair(ctx: &ShapeContext, operand: usize) -> Inferred<[Dim; 2]> {
    let dims = if_known(ctx.rank_within(operand, 2, usize::MAX))?;
    Ok([0, 1].map(|axis| dims.map(|dims| dims[axis].clone()).into()))
}

pub fn batch_of<'a>(ctx: &ShapeContext, sequence: &'a [Dim; 3]) -> &'a Dim {
    &sequence[usize::from(ctx.node.get(Sequence::TIME_MAJOR))]
}

pub fn both_ways(ctx: &ShapeContext, input: &[Dim; 3], forward: Dim, backward: Dim) -> Vec<Vec<Dim>> {
    let widths = if ctx.node.get(Bidirectional::MERGE_OUTPUTS) {
        vec![forward + backward]
    } else {
        vec![forward, backward]
    };
    widths.into_iter().map(|width| [&input[..2], &[width]].concat()).collect()
}

fn sequence_axis(axis: &OperandAxis) -> Option<AxisRole> {
    let time = usize::from(!axis.ctx.node.get(Sequence::TIME_MAJOR));
    if axis.index == time && !axis.is_last() { Some(AxisRole::Time) } else { rows_apart(axis) }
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
    }

    #[test]
    fn svdf_sums_filters_by_rank() {
        let start =
            "in x: f32[2,3]; in f: f32[8,3]; in t: f32[8,5]; var s: f32[2,40]; y = SVDF(x, f, t, _, s)";
        check(&format!("{start} rank=2"), "f32 2×4");
        check(&format!("{start} rank=3"), "error: the number of filters must be a multiple of 3, but is 8");
    }
}
