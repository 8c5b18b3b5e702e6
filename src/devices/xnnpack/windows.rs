//! Operators that combine many elements of one tensor.

use super::tensors::*;
use crate::devices::prelude::*;

pub fn pool(operator: &OpSignature) -> Check {
    let [input, output] = ends(operator, if operator.op == Op::MAX_POOL_2D { ANY_BUT_F16 } else { FLOATS })?;
    let window = POOL_SIZES.map(|size| operator.get(size));
    for (size, stride) in window.into_iter().zip(STRIDES.map(|stride| operator.get(stride))) {
        let found = format_args!("{stride} beside {size}");
        require((1..=size).contains(&stride), "its stride must be no larger than its window", found)?;
    }
    has_clamp_at_most(operator)?;
    // A window of one element is a clamp there, which may change the scale.
    if window != [1, 1] {
        is_copy_of(output, input)?;
    }
    let is_emptied = output.elements() == 0 && input.elements() > 0;
    require(!is_emptied, "its window must fit into its input", ShapeText(&window)).or_it(Effect::Wrong)
}

pub fn resize(operator: &OpSignature) -> Check {
    let [input, output] = ends(operator, ANY_BUT_F16)?;
    parameter(operator.input(1)?, &[I32])?;
    sizes::<4>(input).and(sizes::<4>(output))?;
    is_copy_of(output, input)
}

pub fn reduce(operator: &OpSignature) -> Check {
    let ([input, output], list) = (ends(operator, ANY)?, operator.input(1)?);
    let axes = parameter(list, &[I32])?;
    list.has_rank(0..=1)?;
    list.must(axes.len() <= MAX_RANK, format_args!("be at most {MAX_RANK}"), axes.len())?;
    input.must(axes != [0] || !input.stored_shape().is_empty(), "not be stored as a scalar", "")?;
    input.has_rank(1..=MAX_RANK).or_it(Effect::Fails)?;
    output.has_type_of(input).or_it(Effect::Wrong)
}

pub fn softmax(operator: &OpSignature) -> Check {
    let ([input, output], beta) = (ends(operator, FLOATS)?, operator.get(Softmax::BETA));
    require(beta == 1.0, "its beta must be 1", beta)?;
    output.has_type_of(input).or_it(Effect::Fails)
}
