//! Long short-term memory: one step, a sequence, and a sequence in both directions.

mod basic;
mod float;
mod integer;
mod narrow_gates;
mod wide_inputs;

use super::recurrent::{SEQUENCE, TWO_WAYS, batch_of, both_ways, leading_pair, recurrent};
use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    recurrent(Op::LSTM, ONE_WAY)
        .macs(|ctx| ctx.per_step(1, if is_basic(ctx.node) { &[2] } else { MATRICES }))
        .weights(1..18)
        .weights(20..24)
        .shapes(step, "The input's batch by the recurrent weights' width. The basic kernel adds its state and two scratch tensors.")
        .types(&[Type::Like(0), Type::Like(4), Type::Like(0), Type::Like(4)])
        .kernel(Each(|ctx| if is_basic(ctx.node) { basic::run(ctx) } else { Ok(vec![run_full(ctx)?]) }))
        .axes(only_batch_apart),
    recurrent(Op::UNIDIRECTIONAL_SEQUENCE_LSTM, ONE_WAY)
        .macs(|ctx| ctx.per_step(2, MATRICES))
        .weights(1..18)
        .weights(20..24)
        .shape(sequence, SEQUENCE)
        .kernel(One(run_full)),
    recurrent(Op::BIDIRECTIONAL_SEQUENCE_LSTM, BOTH_WAYS)
        .macs(|ctx| Some(ctx.per_step(2, MATRICES)? + ctx.per_step(2, FURTHER_MATRICES)?))
        .weights(1..35)
        .weights(40..48)
        .shapes(bidirectional, TWO_WAYS)
        .kernel(Each(float::both_ways)),
];

/// The input, the weights and biases of a cell for each prefix, and then the rest.
macro_rules! operands {
    ($($way:literal),+; $($rest:literal),+) => {
        &["input", $(
            concat!($way, "input to input weights"), concat!($way, "input to forget weights"),
            concat!($way, "input to cell weights"), concat!($way, "input to output weights"),
            concat!($way, "recurrent to input weights"), concat!($way, "recurrent to forget weights"),
            concat!($way, "recurrent to cell weights"), concat!($way, "recurrent to output weights"),
            concat!($way, "cell to input weights"), concat!($way, "cell to forget weights"),
            concat!($way, "cell to output weights"),
            concat!($way, "input gate bias"), concat!($way, "forget gate bias"),
            concat!($way, "cell gate bias"), concat!($way, "output gate bias"),
            concat!($way, "projection weights"), concat!($way, "projection bias"),
        )+ $($rest),+]
    };
}

const ONE_WAY: &[&str] = operands!(""; "output state", "cell state",
    "input norm weights", "forget norm weights", "cell norm weights", "output norm weights");
const BOTH_WAYS: &[&str] = operands!("forward ", "backward ";
    "forward output state", "forward cell state", "backward output state", "backward cell state",
    "auxiliary input",
    "forward auxiliary to input weights", "forward auxiliary to forget weights",
    "forward auxiliary to cell weights", "forward auxiliary to output weights",
    "backward auxiliary to input weights", "backward auxiliary to forget weights",
    "backward auxiliary to cell weights", "backward auxiliary to output weights");

/// Where the operands of one cell start. A group has one for each gate: input, forget, cell and output.
struct Cell {
    weights: usize,
    states: usize,
    norms: Option<usize>,
    auxiliary: Option<usize>,
}

const INPUT: usize = 0;
const FORGET: usize = 1;
const CELL: usize = 2;
const OUTPUT: usize = 3;

const ONLY: Cell = Cell { weights: 1, states: 18, norms: Some(20), auxiliary: None };
const FORWARD: Cell = Cell { weights: 1, states: 35, norms: None, auxiliary: Some(40) };
const BACKWARD: Cell = Cell { weights: 18, states: 37, norms: None, auxiliary: Some(44) };

/// The operands of a one-way layer that are not weights.
const VARYING: &[usize] = &[0, ONLY.states, ONLY.states + 1];

/// The input, recurrent and projection weights of the first cell.
const MATRICES: &[usize] = &[1, 2, 3, 4, 5, 6, 7, 8, 16];
/// Those of the backward cell, and the auxiliary weights of both.
const FURTHER_MATRICES: &[usize] = &[18, 19, 20, 21, 22, 23, 24, 25, 33, 40, 41, 42, 43, 44, 45, 46, 47];

fn is_basic(node: &Node) -> bool {
    node.get(LSTM::KERNEL_TYPE) == Some(LSTMKernelType::BASIC)
}

fn run_full(ctx: &KernelContext) -> Evaluated {
    match (ctx.dtype(0)?, ctx.node.intermediates.len()) {
        (dtype, _) if dtype.is_float() => float::one_way(ctx),
        (DType::I8, 5) => integer::run(ctx),
        (DType::I8, 12) if ctx.node.op == Op::LSTM => narrow_gates::run(ctx),
        (DType::I8, _) => {
            Err(EvalError::Invalid("it lacks the intermediates that give its gates' scales".into()))
        }
        (DType::I16, _) => wide_inputs::run(ctx),
        (dtype, _) => Err(unsupported(format_args!("kernel for {dtype}"))),
    }
}

fn step(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    if is_basic(ctx.node) {
        return basic_step(ctx);
    }
    operand_count(ctx, &[20, 24])?;
    let [batch, depth] = leading_pair(ctx, 0)?;
    let width = ONLY.width(ctx, &batch, &depth)?;
    Ok(vec![vec![batch, width]])
}

/// The operands are the input, the last output, all weights in one matrix, the bias and the last state.
fn basic_step(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    operand_count(ctx, &[5])?;
    let ([batch, depth], [rows, units]) = (ctx.ranked(0)?, ctx.ranked(1)?);
    let batch = ctx.equal(&batch, &rows, "the batches of the input and the last output")?;
    let (gates, joined, output) = (&units * 4, depth + &units, vec![batch.clone(), units]);
    ctx.equal_shapes(&ctx.ranked::<2>(2)?, &[gates.clone(), joined.clone()], "the weights and the gates")?;
    ctx.equal(&ctx.ranked::<1>(3)?[0], &gates, "the numbers of biases and gates")?;
    ctx.equal_shapes(&ctx.ranked::<2>(4)?, &output, "the last state and the last output")?;
    Ok(vec![output.clone(), output, vec![batch.clone(), joined], vec![batch, gates]])
}

fn sequence(ctx: &ShapeContext) -> Inferred {
    operand_count(ctx, &[20, 24])?;
    let input = ctx.ranked(0)?;
    let width = ONLY.width(ctx, batch_of(ctx, &input), &input[2])?;
    Ok([&input[..2], &[width]].concat())
}

fn bidirectional(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    operand_count(ctx, &[48])?;
    all_or_none(ctx, &[41, 42, 43, 45, 46, 47])?;
    let input = ctx.ranked(0)?;
    let width = |cell: Cell| cell.width(ctx, batch_of(ctx, &input), &input[2]);
    Ok(both_ways(ctx, &input, width(FORWARD)?, width(BACKWARD)?))
}

impl Cell {
    fn input_weights(&self, gate: usize) -> usize {
        self.weights + gate
    }

    fn recurrent_weights(&self, gate: usize) -> usize {
        self.weights + 4 + gate
    }

    /// The cell gate has none.
    fn peephole(&self, ctx: &KernelContext, gate: usize) -> Option<usize> {
        Some(self.weights + 8 + gate.min(CELL)).filter(|&operand| gate != CELL && ctx.has(operand))
    }

    fn bias(&self, gate: usize) -> usize {
        self.weights + 11 + gate
    }

    /// The bias comes next.
    fn projection(&self) -> usize {
        self.weights + 15
    }

    fn norm(&self, ctx: &KernelContext, gate: usize) -> Option<usize> {
        self.norms.filter(|norms| ctx.has(norms + FORGET)).map(|norms| norms + gate)
    }

    /// The number of units, and the width of the output.
    fn sizes(&self, ctx: &KernelContext) -> Evaluated<[usize; 2]> {
        let [units, _] = ctx.sizes(self.input_weights(OUTPUT))?;
        let width = *ctx.shape(self.recurrent_weights(OUTPUT))?.last().ok_or_else(misfit)?;
        ensure_valid(
            width == units || ctx.has(self.projection()),
            "without a projection, it needs an output for each unit",
        )?;
        Ok([units, width])
    }

    /// Checks the cell's operands, and returns the width of its output.
    fn width(&self, ctx: &ShapeContext, batch: &Dim, depth: &Dim) -> Inferred<Dim> {
        let [weights, recurrent, peepholes, biases, projection] = [
            self.weights,
            self.recurrent_weights(INPUT),
            self.weights + 8,
            self.bias(INPUT),
            self.projection(),
        ];
        for clip in [AnyLSTM::CELL_CLIP, AnyLSTM::PROJ_CLIP] {
            let value = ctx.node.get(clip);
            require!(value >= 0.0, "{clip} must not be negative, but is {value}");
        }
        // A vector stands for a diagonal matrix, in this one kernel.
        let is_diagonal = |operand| {
            ctx.node.op == Op::UNIDIRECTIONAL_SEQUENCE_LSTM
                && ctx.fact(operand).is_ok_and(|fact| fact.rank() == Some(1))
        };
        let [units, _] = ctx.ranked(weights + 3)?;
        let width = match is_diagonal(recurrent + 3) {
            true => units.clone(),
            false => ctx.ranked::<2>(recurrent + 3)?[1].clone(),
        };
        let per_unit = std::slice::from_ref(&units);

        // Without an input gate, the forget gate does its work too.
        all_or_none(ctx, &[weights, recurrent, biases])?;
        let first_gate = usize::from(!ctx.has(weights));
        for gate in first_gate..4 {
            fits(ctx, weights + gate, &[units.clone(), depth.clone()])?;
            if !is_diagonal(recurrent + gate) {
                fits(ctx, recurrent + gate, &[units.clone(), width.clone()])?;
            }
            fits(ctx, biases + gate, per_unit)?;
            if let Some(norms) = self.norms.filter(|norms| ctx.has(norms + 1)) {
                fits(ctx, norms + gate, per_unit)?;
            }
        }
        let peepholes: Vec<_> = (peepholes + first_gate..peepholes + 3).collect();
        if all_or_none(ctx, &peepholes)? {
            peepholes.into_iter().try_for_each(|operand| fits(ctx, operand, per_unit))?;
        }
        if ctx.has(projection) || ctx.has(projection + 1) {
            fits(ctx, projection, &[width.clone(), units.clone()])?;
        }
        if ctx.has(projection + 1) {
            fits(ctx, projection + 1, std::slice::from_ref(&width))?;
        }
        for (state, size) in [(self.states, &width), (self.states + 1, &units)] {
            let what = format_args!("the elements of {} and those that the batch needs", ctx.name(state));
            ctx.has_elements(state, batch * size, what)?;
        }
        Ok(width)
    }
}

/// Whether these operands, which only make sense together, are there.
pub fn all_or_none(ctx: &ShapeContext, operands: &[usize]) -> Inferred<bool> {
    let given = operands.iter().any(|&operand| ctx.has(operand));
    operands.iter().filter(|_| given).try_for_each(|&operand| ctx.fact(operand).map(drop))?;
    Ok(given)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    /// Four units that read three features and are projected to five outputs, for a batch of two.
    const PARTS: &str =
        "in w: f32[4,3]; in r: f32[4,5]; in b: f32[4]; in p: f32[5,4]; var h: f32[2,5]; var c: f32[2,4]";
    const CELL: &str = "w, w, w, w, r, r, r, r, _, _, _, b, b, b, b, p, _";
    const COUPLED: &str = "_, w, w, w, _, r, r, r, _, b, b, _, b, b, b, p, _";

    #[test]
    fn one_step_gives_a_row_for_each_of_the_batch() {
        check(&format!("{PARTS}; in x: f32[2,3]; y = LSTM(x, {CELL}, h, c)"), "f32 2×5");
        check(&format!("{PARTS}; in x: f32[2,3]; y = LSTM(x, {COUPLED}, h, c, _, b, b, b)"), "f32 2×5");
        check(
            "in x: f32[2,3]; in h: f32[2,4]; in w: f32[16,7]; in b: f32[16]; in c: f32[2,4]; y, s, j, g = LSTM(x, h, w, b, c) kernel_type=BASIC act=TANH",
            "f32 2×4, f32 2×4, f32 2×7, f32 2×16",
        );
    }

    #[test]
    fn a_sequence_keeps_its_length() {
        check(
            &format!("{PARTS}; in x: f32[2,7,3]; y = UNIDIRECTIONAL_SEQUENCE_LSTM(x, {CELL}, h, c)"),
            "f32 2×7×5",
        );
        check(
            &format!(
                "{PARTS}; in x: f32[?,2,3]; y = UNIDIRECTIONAL_SEQUENCE_LSTM(x, {CELL}, h, c) time_major=true"
            ),
            "f32 N×2×5",
        );
        check(
            &format!(
                "{PARTS}; var d: f32[2,4]; in x: f32[2,7,3]; y = UNIDIRECTIONAL_SEQUENCE_LSTM(x, w, w, w, w, b, b, b, b, _, _, _, b, b, b, b, _, _, d, c) diagonal_recurrent_tensors=true"
            ),
            "f32 2×7×4",
        );
    }

    #[test]
    fn two_directions_may_merge() {
        let node = format!(
            "BIDIRECTIONAL_SEQUENCE_LSTM(x, {CELL}, {COUPLED}, h, c, h, c, _, _, _, _, _, _, _, _, _)"
        );
        check(&format!("{PARTS}; in x: f32[7,2,3]; y, z = {node}"), "f32 7×2×5, f32 7×2×5");
        check(&format!("{PARTS}; in x: f32[7,2,3]; y = {node} merge_outputs=true"), "f32 7×2×10");
    }

    #[test]
    fn unfit_operands_are_refused() {
        check(
            &format!("{PARTS}; in x: f32[3,3]; y = LSTM(x, {CELL}, h, c)"),
            "error: the elements of output state and those that the batch needs must be equal, but are 10 and 15",
        );
        check(
            &format!("{PARTS}; in x: f32[2,6]; y = LSTM(x, {CELL}, h, c)"),
            "error: input to input weights must be 4×6, but is 4×3",
        );
        check(
            &format!("{PARTS}; in x: f32[2,3]; y = LSTM(x, {CELL}, h, c, _)"),
            "error: it takes 20 or 24 operands, but is given 21",
        );
    }
}
