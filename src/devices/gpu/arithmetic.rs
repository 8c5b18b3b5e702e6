//! Element-wise operators, SOFTMAX, and changes of quantization.

use itertools::Itertools;

use super::layers::has_known_activation;
use super::layout::{BATCH, CHANNELS, at_rank, bhwc};
use super::tensors::*;
use crate::devices::prelude::*;

pub fn binary(operator: &OpSignature) -> Check {
    operator.has_inputs(2..=2)?;
    computed_inputs(operator, 1..=2)?;
    has_known_activation(operator)?;
    let (left, right) = (operator.input(0)?, operator.input(1)?);
    match (is_constant(left), is_constant(right)) {
        (true, _) => with_constant(operator, right, left),
        (_, true) => with_constant(operator, left, right),
        _ if left.id == right.id => {
            let is_rewritten = matches!(operator.op, Op::ADD | Op::ADD_N | Op::MUL);
            require(is_rewritten, "its operands must be two different tensors", "")
        }
        _ if left.rank() == right.rank() => Ok(()),
        _ => {
            for operand in [left, right] {
                operand.must(
                    operand.rank() > 0,
                    "have rank 1 or more, to be broadcast",
                    "a computed scalar",
                )?;
            }
            // The result before the last reshape gets the stored type, where it should be a float.
            let output = operator.output(0)?;
            let ranks = format_args!("ranks {} and {}", left.rank(), right.rank());
            let holds = output.dtype.is_float() || !is_real(output);
            require(holds, "its operands must have one rank, if it is quantized", ranks).or_it(Effect::Wrong)
        }
    }
}

/// Two computed operands are reshaped to one rank, but beside a constant nothing is.
fn with_constant(operator: &OpSignature, computed: Operand, fixed: Operand) -> Check {
    let (shape, fixed_shape, rank) = (computed.shape(), fixed.shape(), operator.output(0)?.rank());
    let is_scalar = fixed_shape.iter().all(|&size| size == 1);
    let is_readable = is_real(fixed) || fixed.dtype == I32;
    fixed.must(!is_scalar || is_readable, "be a float, INT32, or 8-bit with a scale", fixed.dtype)?;
    fixed.must(!is_sparse(fixed), "not be sparse", "")?;
    can_be_uploaded(fixed)?;

    let found = format_args!("{} beside {}", ShapeText(&fixed_shape), ShapeText(&shape));
    let (layout, needed) = (bhwc(&shape), at_rank(&fixed_shape, rank));
    let wrong = |holds, demand| fixed.must(holds, demand, found).or_it(Effect::Wrong);
    wrong(layout == at_rank(&shape, rank), "not have a higher rank than the computed operand")?;
    if is_scalar {
        Ok(())
    } else if is_real(fixed) {
        // Such a constant is laid out from its last axis, so its first is the batch only at rank 4.
        let taken = at_rank(&fixed_shape, 4);
        let is_aligned = taken == needed || repeats_one_row(fixed);
        wrong(is_aligned, "not vary along the result's first axis, if it is a constant below rank 4")?;
        wrong(taken[BATCH] == 1 || layout[BATCH] > 1, "not raise the batch size, if it is a constant")
    } else {
        wrong(bhwc(&fixed_shape) == needed, "have the result's rank, if it is an integer constant")?;
        // The constant is made the second operand, and only the kernel that broadcasts the first swaps them back.
        let commutes = matches!(
            operator.op,
            Op::ADD
                | Op::MUL
                | Op::MAXIMUM
                | Op::MINIMUM
                | Op::EQUAL
                | Op::NOT_EQUAL
                | Op::LOGICAL_AND
                | Op::LOGICAL_OR
        );
        let is_second = operator.node.input(1) == Some(fixed.id);
        let is_swapped_back = layout != bhwc(&operator.output(0)?.shape());
        wrong(commutes || is_second || is_swapped_back, "not be an integer constant with several elements")
    }
}

/// Whether a small constant is the same all along its first axis. The kernel reads only the start of that axis.
fn repeats_one_row(operand: Operand) -> bool {
    const LARGEST: u64 = 1 << 16;
    let Some(stored) = constant(operand).map(|stored| stored.tensor) else { return false };
    let is_small =
        stored.dtype.width().is_some() && stored.element_count().is_some_and(|count| count <= LARGEST);
    let (Some(Ok(bytes)), Some(&rows @ 1..)) = (is_small.then(|| stored.bytes()), stored.shape.first())
    else {
        return false;
    };
    bytes.chunks((bytes.len() / rows as usize).max(1)).all_equal()
}

pub fn power(operator: &OpSignature) -> Check {
    binary(operator)?;
    let (base, exponent) = (operator.input(0)?, operator.input(1)?);
    // The kernel has shortcuts for these numbers, and takes a constant base for the exponent.
    if let Some(value) = scalar(base).filter(|value| [1.5, 2.0, 3.0].contains(value)) {
        return require(false, "a constant base must not be 1.5, 2 or 3", value).or_it(Effect::Wrong);
    }
    match scalar(exponent).filter(|&value| value.abs() % 2.0 == 1.0 && value != 3.0) {
        Some(odd) => {
            let rule = "an odd exponent other than 3 must have a base that cannot be negative";
            require(is_never_negative(base), rule, odd).or_it(Effect::Wrong)
        }
        None => Ok(()),
    }
}

pub fn select(operator: &OpSignature) -> Check {
    let (condition, output) = (operator.input(0)?, operator.output(0)?);
    let (choices, shape) = ([operator.input(1)?, operator.input(2)?], output.shape());
    for choice in choices {
        let own = choice.shape();
        let holds = own == shape || matches!(own[..], [] | [1]);
        choice.must(holds, "have the result's shape, or be a scalar", ShapeText(&own))?;
    }
    choices.into_iter().try_for_each(can_be_uploaded)?;
    let [yes, no] = choices;
    are_distinct(yes, no).and(are_distinct(condition, yes)).and(are_distinct(condition, no))?;
    let own = condition.shape();
    let is_aligned = operator.op == Op::SELECT || bhwc(&own) == at_rank(&own, shape.len());
    let effect = if bhwc(&shape)[BATCH] == 1 { Effect::Fails } else { Effect::Wrong };
    condition.must(is_aligned, "have the result's rank", ShapeText(&own)).or_it(effect)
}

pub fn leaky_relu(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    // The kernel takes the larger of x and alpha · x.
    let alpha = operator.get(LeakyRelu::ALPHA);
    require((0.0..=1.0).contains(&alpha), "its alpha must be 0 to 1", alpha).or_it(Effect::Wrong)
}

pub fn prelu(operator: &OpSignature) -> Check {
    let (input, alpha) = (operator.input(0)?, operator.input(1)?);
    must_be_constant(alpha)?;
    alpha.has_type(&[F32, F16, I8, U8])?;
    let (layout, slopes) = (bhwc(&input.shape()), alpha.shape());
    let is_per_channel = slopes.split_last().is_some_and(|(_, others)| others.iter().all(|&size| size == 1));
    let holds = match slopes[..] {
        [.., channels] if is_per_channel => channels == layout[CHANNELS],
        [height, width, channels] | [1, height, width, channels] => layout[1..] == [height, width, channels],
        _ => false,
    };
    alpha.must(
        holds,
        "have a value for each channel, or for each element of an image",
        ShapeText(&slopes),
    )?;
    must_be_computed(input).or_it(Effect::Fails)?;
    can_be_uploaded(alpha)?;
    let demand = "have a batch of 1, unless alpha is per channel";
    input.must(is_per_channel || layout[BATCH] == 1, demand, layout[BATCH]).or_it(Effect::Fails)
}

pub fn softmax(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    let (input, beta) = (operator.input(0)?, operator.get(Softmax::BETA));
    require(beta == 1.0, "its beta must be 1", beta)?;
    // It runs along the channels, and a vector lies along the batch.
    if input.rank() == 1 && input.elements() > 1 {
        input.has_rank(2..=4).or_it(Effect::Wrong)
    } else {
        Ok(())
    }
}

pub fn quantize(operator: &OpSignature) -> Check {
    computed_inputs(operator, 1..=1)?;
    let output = operator.output(0)?;
    output.must(output.quantization().is_some(), "have a scale", "")
}

pub fn dequantize(operator: &OpSignature) -> Check {
    let input = operator.input(0)?;
    input.has_type(&[I8, U8, I4])?;
    input.must(input.quantization().is_some(), "have a scale", "")?;
    if !input.is_constant() {
        return Ok(());
    }
    input.has_rank(2..=4)?;
    let shape = input.shape();
    let demand = "have rank 4 or a first size of 1, if it is a constant";
    input.must(at_rank(&shape, 4) == bhwc(&shape), demand, ShapeText(&shape)).or_it(Effect::Fails)
}
