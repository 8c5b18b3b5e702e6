//! The kernels that sort, group or find elements.

use std::collections::HashMap;

use crate::ops::prelude::*;
use crate::tensor::element_count;

/// Among equals, the earlier comes first.
pub fn top_k(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let (input, shape) = (ctx.array(0)?, ctx.output_shape(0)?);
    ensure_valid(!input.is_empty(), "the input is empty")?;
    let (length, k) = (input.shape()[shape.len() - 1], shape[shape.len() - 1]);
    let fits = ctx.output_dtype(1)? != DType::I16 || length <= i16::MAX as usize;
    ensure_valid(fits, "the rows are too long for INT16 indices")?;
    let (mut order, mut indices) = (Vec::new(), Vec::with_capacity(ctx.count()?));
    for (row, ranks) in input.ranks(true)?.chunks_exact(length).enumerate() {
        order.clear();
        order.extend(ranks.iter().copied().zip(row * length..));
        if k < length {
            order.select_nth_unstable(k);
            order.truncate(k);
        }
        order.sort_unstable();
        indices.extend(order.iter().map(|&(_, index)| index));
    }
    let positions = indices.iter().map(|index| (index % length) as i64).collect();
    Ok(vec![input.picked(shape, &indices)?, Array::from_integers(ctx.output_dtype(1)?, shape, positions)?])
}

/// The distinct values, in the order in which they first appear.
pub fn unique(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let (input, mut firsts, mut seen) = (ctx.array(0)?, Vec::new(), HashMap::new());
    let ranks = input.ranks(false)?;
    ctx.ensure_defined(|| !input.dtype().is_float() || !ranks.contains(&i64::MAX), "the input has a NaN")?;
    let position = |(index, rank)| {
        *seen.entry(rank).or_insert_with(|| {
            firsts.push(index);
            firsts.len() as i64 - 1
        })
    };
    let positions = ranks.into_iter().enumerate().map(position).collect();
    let positions = Array::from_integers(ctx.output_dtype(1)?, input.shape(), positions)?;
    Ok(vec![input.picked(&[firsts.len()], &firsts)?, positions])
}

/// The coordinates of each element whose stored number is not zero.
pub fn true_places(ctx: &KernelContext) -> Evaluated {
    let (numbers, shape) = (ctx.array(0)?.numbers()?, ctx.shape(0)?);
    let found = Vec::from_iter(numbers.iter().positions(|&number| number != 0.0));
    let mut coordinates = vec![0; element_count(&[found.len(), shape.len()])?];
    for (place, mut index) in coordinates.chunks_exact_mut(shape.len().max(1)).zip(found.iter().copied()) {
        for (coordinate, size) in place.iter_mut().zip(shape).rev() {
            (*coordinate, index) = ((index % size) as i64, index / size);
        }
    }
    Array::new(DType::I64, &[found.len(), shape.len()], coordinates)
}
