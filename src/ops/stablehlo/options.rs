//! StableHLO keeps in its options the axes and sizes that other operators take as operands.

use crate::ops::prelude::*;

/// An axis, which StableHLO never counts from the end.
pub fn axis(ctx: &ShapeContext, key: Key<i64>, rank: usize) -> Inferred<usize> {
    inside(ctx.node.get(key), key.name, rank)
}

/// The axes that these options list, in order. No axis may be there twice.
pub fn axes(ctx: &ShapeContext, keys: &[Key<[i64]>], rank: usize) -> Inferred<Vec<usize>> {
    let mut axes = Vec::new();
    for &key in keys {
        for &axis in ctx.node.get(key) {
            let axis = inside(axis, key.name, rank)?;
            require!(!axes.contains(&axis), "{key} repeats axis {axis}");
            axes.push(axis);
        }
    }
    Ok(axes)
}

fn inside(axis: i64, name: &str, rank: usize) -> Inferred<usize> {
    let inside = usize::try_from(axis).ok().filter(|&axis| axis < rank);
    inside.ok_or_else(|| invalid!("axis {axis} in {name} is outside rank {rank}"))
}

/// A list that must hold `count` values.
pub fn counted<'a>(ctx: &ShapeContext<'a>, key: Key<[i64]>, count: usize) -> Inferred<&'a [i64]> {
    let values = ctx.node.get(key);
    require!(values.len() == count, "{key} must hold {count} values, but holds {}", values.len());
    Ok(values)
}

/// Like `counted`, for a list that may be left out.
pub fn counted_or(ctx: &ShapeContext, key: Key<[i64]>, count: usize, default: i64) -> Inferred<Vec<i64>> {
    match ctx.node.get(key) {
        [] => Ok(vec![default; count]),
        _ => Ok(counted(ctx, key, count)?.to_vec()),
    }
}

/// Strides or dilations, which are 1 if left out.
pub fn steps(ctx: &ShapeContext, key: Key<[i64]>, count: usize) -> Inferred<Vec<i64>> {
    let steps = counted_or(ctx, key, count, 1)?;
    require!(steps.iter().all(|&step| step > 0), "{key} must be positive, but is {steps:?}");
    Ok(steps)
}
