//! The kernels that run a subgraph on single elements.

use super::Window;
use crate::ops::builtin::control::{arguments, holds};
use crate::ops::prelude::*;
use crate::tensor::element_count;

/// Where a window lies along one axis.
struct Sweep {
    size: usize,
    window: usize,
    positions: usize,
    stride: i64,
    window_dilation: i64,
    base_dilation: i64,
    padding: i64,
}

impl Sweep {
    /// The input's index under one place of the window. `None` in the padding, or in a hole that dilation made.
    fn index(&self, position: usize, place: usize) -> Option<usize> {
        let offset = |index: usize, step: i64| (index as i64).checked_mul(step);
        let spread = offset(position, self.stride)?.checked_add(offset(place, self.window_dilation)?)?;
        let spread = spread.checked_sub(self.padding).filter(|spread| spread % self.base_dilation == 0)?;
        usize::try_from(spread / self.base_dilation).ok().filter(|&index| index < self.size)
    }
}

pub fn reduce(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let axes = ctx.node.get(StablehloReduce::DIMENSIONS);
    let sweep = |(axis, &size): (i64, &usize)| {
        let (window, positions) = if axes.contains(&axis) { (size, 1) } else { (1, size) };
        Sweep { size, window, positions, stride: 1, window_dilation: 1, base_dilation: 1, padding: 0 }
    };
    fold(ctx, &(0..).zip(ctx.shape(0)?).map(sweep).collect_vec())
}

pub fn reduce_window(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let option = |key: Key<[i64]>, at: usize, default| ctx.node.get(key).get(at).copied().unwrap_or(default);
    let sweep = |(axis, (&size, &positions))| Sweep {
        size,
        positions,
        window: option(Window::WINDOW_DIMENSIONS, axis, 1).try_into().unwrap_or(usize::MAX),
        stride: option(Window::WINDOW_STRIDES, axis, 1),
        window_dilation: option(Window::WINDOW_DILATIONS, axis, 1),
        base_dilation: option(Window::BASE_DILATIONS, axis, 1),
        padding: option(Window::PADDING, 2 * axis, 0),
    };
    fold(ctx, &ctx.shape(0)?.iter().zip(ctx.output_shape(0)?).enumerate().map(sweep).collect_vec())
}

/// Takes in one place of the window at a time, for all its positions at once.
fn fold(ctx: &KernelContext, sweeps: &[Sweep]) -> Evaluated<Vec<Array>> {
    let (operands, count) = (arguments(ctx, 0)?, ctx.count()?);
    let (inputs, starts) = operands.split_at(operands.len() / 2);
    // The initial value follows each input's elements, since it also fills the padding.
    let outside = inputs[0].len();
    let with_start =
        |(input, start): (&Array, &Array)| Array::chained(&[input.clone(), start.clone()], &[outside + 1]);
    let inputs: Vec<_> = inputs.iter().zip(starts).map(with_start).try_collect()?;
    let take = |indices: &[Option<usize>]| -> Evaluated<Vec<Array>> {
        let picks = || indices.iter().map(|index| index.or(Some(outside)));
        inputs.iter().map(|input| input.runs(1, &mut picks(), &[count])).collect()
    };
    let mut state = take(&vec![None; count])?;
    let places = element_count(&sweeps.iter().map(|sweep| sweep.window).collect_vec())?;
    for place in 0..places {
        let (mut later, mut indices) = (places, vec![Some(0)]);
        for sweep in sweeps {
            later /= sweep.window;
            let own =
                (0..sweep.positions).map(|at| sweep.index(at, place / later % sweep.window)).collect_vec();
            indices = iproduct!(&indices, &own)
                .map(|(outer, own)| Some((*outer)? * sweep.size + (*own)?))
                .collect();
        }
        state.extend(take(&indices)?);
        state = for_each_element(ctx, ctx.node.get(WithBody::BODY_SUBGRAPH_INDEX), state)?;
    }
    state.iter().map(|result| result.reshaped(ctx.output_shape(0)?)).collect()
}

/// Runs a subgraph that takes scalars on vectors of one length. Most work on whole vectors as they are. One that
/// does not, since it holds a scalar constant or a branch, is run for each element.
fn for_each_element(ctx: &KernelContext, body: i64, vectors: Vec<Array>) -> Evaluated<Vec<Array>> {
    let count = vectors[0].len();
    let is_whole = |results: &Vec<Array>| results.iter().all(|result| result.shape() == [count]);
    let results = match ctx.runtime.call(body, vectors.clone()).ok().filter(is_whole) {
        Some(results) => results,
        None => {
            let call =
                |at| ctx.runtime.call(body, vectors.iter().map(|vector| element(vector, at)).try_collect()?);
            let each: Vec<_> = (0..count).map(call).try_collect()?;
            let joined =
                |at: usize| Array::chained(&each.iter().map(|own| own[at].clone()).collect_vec(), &[count]);
            (0..each[0].len()).map(joined).try_collect()?
        }
    };
    ensure_valid(2 * results.len() == vectors.len(), "its body must return a value for each input")?;
    Ok(results)
}

fn element(array: &Array, index: usize) -> Evaluated {
    array.picked(&[], &[index])
}

/// The sort is stable, and ends whatever the comparator says.
pub fn sort(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let (inputs, shape) = (arguments(ctx, 0)?, ctx.shape(0)?);
    let axis = ctx.node.get(StablehloSort::DIMENSION).rem_euclid(shape.len() as i64) as usize;
    let (length, stride) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
    let comparator = ctx.node.get(StablehloSort::COMPARATOR_SUBGRAPH_INDEX);
    let precedes = |pair: [usize; 2]| {
        let elements = iproduct!(&inputs, pair).map(|(input, index)| element(input, index)).try_collect()?;
        holds(&ctx.runtime.call(comparator, elements)?)
    };
    let mut sources = vec![None; ctx.count()?];
    for (outer, inner) in iproduct!((0..sources.len()).step_by(length * stride), 0..stride) {
        let (row, mut sorted) = ((outer + inner..).step_by(stride).take(length), Vec::with_capacity(length));
        for index in row.clone() {
            let (mut low, mut high) = (0, sorted.len());
            while low < high {
                let middle = usize::midpoint(low, high);
                (low, high) =
                    if precedes([index, sorted[middle]])? { (low, middle) } else { (middle + 1, high) };
            }
            sorted.insert(low, index);
        }
        row.zip(sorted).for_each(|(index, source)| sources[index] = Some(source));
    }
    inputs.iter().map(|input| input.runs(1, &mut sources.iter().copied(), shape)).collect()
}
