//! The kernels of pools. Padding takes no part in any of them.

use std::ops::Range;

use crate::ops::builtin::reduce::fold::{Fold, Integer, Wide};
use crate::ops::prelude::*;
use crate::tensor::float_functions::clamp;
use crate::tensor::reduction::greater;

/// Where one position of a window lies along an axis.
pub struct Span {
    /// The coordinate of its first tap, which may be in the padding.
    pub start: i64,
    pub inside: Range<usize>,
}

/// The positions of a window. Their number decides the padding, of which the smaller half comes first.
pub fn spans(size: usize, positions: usize, taps: i64, stride: i64) -> Evaluated<Vec<Span>> {
    let is_sound = [taps, stride].iter().all(|value| (1..=i32::MAX.into()).contains(value));
    ensure_valid(is_sound, "a window's size or stride is not positive")?;
    let padding = ((positions as i64 - 1) * stride + taps - size as i64).max(0) / 2;
    let span = |position: i64| {
        let start = position * stride - padding;
        let [first, end] = [start, start + taps].map(|at| at.clamp(0, size as i64) as usize);
        Span { start, inside: first..end }
    };
    Ok((0..positions as i64).map(span).collect())
}

/// `finish` gets each channel's fold, and the number of pixels that were inside the image.
fn fold_windows<T: Copy + Default, A: Copy>(
    ctx: &KernelContext,
    input: &[T],
    start: A,
    add: impl Fn(A, T) -> A,
    finish: impl Fn(A, i32) -> T,
) -> Evaluated<Vec<T>> {
    let ([_, height, width, channels], [rows, columns]) = (ctx.sizes(0)?, windows(ctx)?);
    let (mut folds, mut results) = (vec![start; channels], Vec::with_capacity(ctx.count()?));
    for (image, down, across) in iproduct!(input.chunks_exact(height * width * channels), &rows, &columns) {
        folds.fill(start);
        for y in down.inside.clone() {
            let line =
                &image[(y * width + across.inside.start) * channels..][..across.inside.len() * channels];
            for pixel in line.chunks_exact(channels) {
                folds.iter_mut().zip(pixel).for_each(|(fold, &x)| *fold = add(*fold, x));
            }
        }
        let count = (down.inside.len() * across.inside.len()).max(1) as i32;
        results.extend(folds.iter().map(|&fold| finish(fold, count)));
    }
    Ok(results)
}

fn windows(ctx: &KernelContext) -> Evaluated<[Vec<Span>; 2]> {
    let (image, output) = (ctx.sizes::<4>(0)?, ctx.output_sizes::<4>()?);
    let along = |axis: usize| {
        spans(image[axis + 1], output[axis + 1], ctx.node.get(POOL_SIZES[axis]), ctx.node.get(STRIDES[axis]))
    };
    Ok([along(0)?, along(1)?])
}

pub fn maximum(ctx: &KernelContext) -> Evaluated {
    if ctx.dtype(0)?.is_float() {
        let (low, high) = ctx.activation_range()?;
        return ctx.float_result(fold_windows(ctx, &ctx.real_floats(0)?, low, greater, |peak, _| {
            clamp(peak, low, high)
        })?);
    }
    let (low, high) = ctx.stored_activation_range()?;
    by_type!(ctx.dtype(0)?, T in [i8, u8, i16] => {
        let (low, high) = (low as T, high as T);
        ctx.result(fold_windows(ctx, ctx.values(0)?, low, T::max, |peak, _| peak.min(high))?)
    })
}

pub fn average(ctx: &KernelContext) -> Evaluated {
    if ctx.dtype(0)?.is_float() {
        let (low, high) = ctx.activation_range()?;
        let mean = |sum: f64, count| clamp((sum / f64::from(count)) as f32, low, high);
        return ctx.float_result(fold_windows(
            ctx,
            &ctx.real_floats(0)?,
            0.0,
            |sum, x| sum + f64::from(x),
            mean,
        )?);
    }
    // It averages the stored numbers, whatever the output's scale. A half goes away from zero.
    let (low, high) = ctx.stored_activation_range()?;
    let mean =
        |sum: i32, count: i32| (sum.wrapping_add(sum.signum() * (count / 2)) / count).max(low).min(high);
    by_type!(ctx.dtype(0)?, T in [i8, u8, i16] => {
        let add = |sum: i32, x: T| sum.wrapping_add(x.into());
        ctx.result(fold_windows(ctx, ctx.values(0)?, 0, add, |sum, count| mean(sum, count) as T)?)
    })
}

pub fn root_mean_square(ctx: &KernelContext) -> Evaluated {
    let (low, high) = ctx.activation_range()?;
    let add = |sum: f64, x: f32| sum + f64::from(x) * f64::from(x);
    let root = |sum: f64, count| clamp((sum / f64::from(count)).sqrt() as f32, low, high);
    ctx.float_result(fold_windows(ctx, &ctx.real_floats(0)?, 0.0, add, root)?)
}

pub fn reduce_window(ctx: &KernelContext) -> Evaluated {
    let fold = match ctx.node.get(ReduceWindow::REDUCE_FUNCTION) {
        Some(ReduceWindowFunction::ADD) => Fold::Sum,
        Some(ReduceWindowFunction::MUL) => Fold::Product,
        Some(ReduceWindowFunction::MINIMUM) => Fold::Least,
        Some(ReduceWindowFunction::MAXIMUM) => Fold::Greatest,
        Some(ReduceWindowFunction::ALL) => Fold::All,
        Some(ReduceWindowFunction::ANY) => Fold::Any,
        _ => return Err(EvalError::Invalid("the function to reduce with is not set".into())),
    };
    if ctx.dtype(0)?.is_float() { fold_dilated::<f64>(ctx, fold) } else { fold_dilated::<Integer>(ctx, fold) }
}

fn fold_dilated<T: Wide>(ctx: &KernelContext, fold: Fold) -> Evaluated {
    let (shape, output) = (ctx.shape(0)?, ctx.output_shape(0)?);
    let (window, strides, dilations) = (ctx.integers(2)?, ctx.integers(3)?, ctx.integers(4)?);
    let positions = Vec::from_iter(output.iter().map(|&size| size as i64));
    let (starts, taps) = (lattice(shape, &positions, &strides)?, lattice(shape, &window, &dilations)?);
    let (values, initial) = (T::operand(ctx, 0)?, T::operand(ctx, 1)?);
    ensure_valid(!initial.is_empty(), "the initial value is empty")?;
    let reach = starts.last().zip(taps.last()).map(|(start, tap)| start + tap);
    ensure_valid(reach.is_some_and(|reach| reach < values.len()), "the window does not fit the input")?;
    let folded =
        |start: &usize| taps.iter().fold(initial[0], |result, tap| result.fold(values[start + tap], fold));
    T::output(ctx, output, starts.iter().map(folded).collect())
}

/// The flat indices of `counts` points along each axis of a shape, which lie `steps` apart.
fn lattice(shape: &[usize], counts: &[i64], steps: &[i64]) -> Evaluated<Vec<usize>> {
    let mut indices = vec![0];
    for ((&size, &count), &step) in shape.iter().zip(counts).zip(steps) {
        let fits = count > 0 && step > 0 && (count - 1).saturating_mul(step) < size as i64;
        ensure_valid(fits, "the window does not fit the input")?;
        let along = |outer: &usize| {
            let first = outer * size;
            (0..count).map(move |at| first + (at * step) as usize)
        };
        indices = indices.iter().flat_map(along).collect();
    }
    Ok(indices)
}
