//! The kernels that fold rows into segments, and that of CUMSUM.

use crate::ops::builtin::reduce::fold::{Fold, Integer, Wide, is_real};
use crate::ops::prelude::*;
use crate::tensor::element_count;

pub fn segments(ctx: &KernelContext, fold: Fold) -> Evaluated {
    if is_real(ctx)? { fold_rows::<f64>(ctx, fold) } else { fold_rows::<Integer>(ctx, fold) }
}

/// A negative id drops its row.
fn fold_rows<T: Wide>(ctx: &KernelContext, fold: Fold) -> Evaluated {
    let ids = ctx.values::<i32>(1)?;
    let shape = match ctx.node.op {
        Op::SEGMENT_SUM => {
            let steps_up = |(a, b): (&i32, &i32)| (0..2).contains(&b.wrapping_sub(*a));
            let counts_up = ids.first().is_none_or(|&id| id == 0) && ids.iter().tuple_windows().all(steps_up);
            ensure_valid(counts_up, "segment ids must count up from 0 without gaps")?;
            [&[ids.last().map_or(0, |&id| id as usize + 1)], &ctx.shape(0)?[1..]].concat()
        }
        _ => ctx.output_shape(0)?.to_vec(),
    };
    let mut results = vec![T::start(fold, ctx.dtype(0)?); element_count(&shape)?];
    let width = shape[1..].iter().product::<usize>().max(1);
    for (row, &id) in T::operand(ctx, 0)?.chunks_exact(width).zip(ids).filter(|(_, id)| **id >= 0) {
        ensure_valid((id as usize) < shape[0], "a segment id is out of range")?;
        let segment = &mut results[id as usize * width..];
        segment.iter_mut().zip(row).for_each(|(result, &x)| *result = result.fold(x, fold));
    }
    T::output(ctx, &shape, results)
}

pub fn accumulate(ctx: &KernelContext) -> Evaluated {
    if is_real(ctx)? { running_sums::<f64>(ctx) } else { running_sums::<Integer>(ctx) }
}

fn running_sums<T: Wide>(ctx: &KernelContext) -> Evaluated {
    let (is_exclusive, is_reversed) = (ctx.node.get(Cumsum::EXCLUSIVE), ctx.node.get(Cumsum::REVERSE));
    let shape = ctx.shape(0)?;
    let [axis] = ctx.axes(1, shape.len())?[..] else {
        return Err(EvalError::Invalid("there must be one axis".into()));
    };
    let (zero, width) = (T::start(Fold::Sum, ctx.dtype(0)?), shape[axis + 1..].iter().product());
    let (mut values, mut sums) = (T::operand(ctx, 0)?, vec![zero; width]);
    for block in values.chunks_exact_mut(shape[axis] * width) {
        sums.fill(zero);
        let mut rows = block.chunks_exact_mut(width);
        while let Some(row) = if is_reversed { rows.next_back() } else { rows.next() } {
            for (x, sum) in row.iter_mut().zip(&mut sums) {
                let after = sum.fold(*x, Fold::Sum);
                (*x, *sum) = (if is_exclusive { *sum } else { after }, after);
            }
        }
    }
    T::output(ctx, shape, values)
}
