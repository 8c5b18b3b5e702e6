//! The kernels of matrix products.

use crate::graph::Encoding;
use crate::ops::WEIGHTS;
use crate::ops::builtin::recurrent::steps::activate;
use crate::ops::layer::Layer;
use crate::ops::prelude::*;
use crate::tensor::product::{Matrix, Scratch, transposed};

const MISFIT: &str = "the matrices do not fit each other";
/// Shuffled weights lie in tiles of so many units and terms.
const TILE: [usize; 2] = [4, 16];

pub fn fully_connected(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let &[units, depth] = ctx.shape(WEIGHTS)? else { return Err(EvalError::Invalid(MISFIT.into())) };
    if depth == 0 || ctx.count()? == 0 {
        // LiteRT leaves out even the bias.
        return (0..ctx.outputs.len()).map(|output| ctx.zeroed(output)).collect();
    } else if FullyConnected::QUANT_SPEC.read(ctx.node.options.as_ref()).is_some_and(|spec| !spec.is_empty())
    {
        return Err(unsupported("kernel for a quant_spec"));
    }
    let is_sparse = matches!(ctx.tensor(WEIGHTS)?.encoding, Encoding::Sparse(_));
    let has_rows = ctx.shape(0)?.last() == Some(&depth);
    ctx.ensure_defined(|| has_rows || !is_sparse, "a layer with sparse weights does not flatten its input")?;
    let is_shuffled = ctx.node.is_set(FullyConnected::WEIGHTS_FORMAT);
    let layer = Layer::new(ctx, units)?;
    let input = layer.input(depth, ctx.node.get(Hybrid::ASYMMETRIC_QUANTIZE_INPUTS), &Ok)?;
    ensure_valid(ctx.count()? / units <= input.array.len() / depth, MISFIT)?;
    let packed = layer.packed(&|weights, zero| {
        Matrix::new(if is_shuffled { unshuffled(&weights, units, depth)? } else { weights }, units, zero)
    })?;
    let mut result = layer.result(&mut |out| {
        packed.finish.multiply(&input, 0, &packed.weights, &mut Scratch::default(), out);
        Ok(())
    })?;
    if layer.activates_afterwards() && ctx.node.activation().bounds().is_none() {
        activate(ctx.node.activation(), result.values_mut()?);
    }
    [Ok(result)].into_iter().chain(is_shuffled.then(|| workspace(ctx, depth))).collect()
}

fn unshuffled(weights: &Array, units: usize, depth: usize) -> Evaluated {
    let fits = weights.dtype() == DType::I8 && units.is_multiple_of(TILE[0]) && depth.is_multiple_of(TILE[1]);
    ensure_valid(fits, "shuffled weights must be bytes in whole tiles of 4×16")?;
    let (runs, per_unit) = (weights.values::<i8>()?.as_chunks::<{ TILE[1] }>().0, depth / TILE[1]);
    let run = |(unit, at)| runs[(unit / TILE[0] * per_unit + at) * TILE[0] + unit % TILE[0]];
    Array::new(DType::I8, &[units, depth], iproduct!(0..units, 0..per_unit).flat_map(run).collect())
}

/// What LiteRT leaves in the second output: the input as int8, with its rows interleaved in runs of 16.
fn workspace(ctx: &KernelContext, depth: usize) -> Evaluated {
    let (mut workspace, input) = (ctx.zeroed(1)?, ctx.array(0)?.bytes());
    let places = iproduct!((0..depth).step_by(TILE[1]), 0..input.len() / depth, 0..TILE[1]);
    for (byte, (start, row, at)) in workspace.bytes_mut().iter_mut().zip(places) {
        *byte = input[row * depth + start + at] ^ 0x80;
    }
    Ok(workspace)
}

pub fn batch_matmul(ctx: &KernelContext) -> Evaluated {
    let [swaps_left, swaps_right] = [BatchMatMul::ADJ_X, BatchMatMul::ADJ_Y].map(|key| ctx.node.get(key));
    let split = |shape: &[usize]| match shape.split_last_chunk() {
        Some((batch, &matrix)) => Ok((batch.to_vec(), matrix)),
        None => Err(EvalError::Invalid(MISFIT.into())),
    };
    let ((lefts, left), (rights, right)) = (split(ctx.shape(0)?)?, split(ctx.shape(1)?)?);
    let ((batch, [rows, units]), depth) = (split(ctx.output_shape(0)?)?, left[usize::from(!swaps_left)]);
    ensure_valid(left[0] * left[1] == rows * depth && right[0] * right[1] == depth * units, MISFIT)?;
    let layer = Layer::new(ctx, units)?;
    let arrange = |array: Array| if swaps_left { transposed(&array, depth, rows) } else { Ok(array) };
    if depth == 0 {
        return ctx.float_result(vec![0.0; ctx.count()?]);
    }
    let input = layer.input(depth, ctx.node.get(Hybrid::ASYMMETRIC_QUANTIZE_INPUTS), &arrange)?;
    let packed = layer.packed(&|weights, zero| {
        let weights = if swaps_right { weights } else { transposed(&weights, depth, units)? };
        Matrix::several(weights, rights.iter().product(), units, zero)
    })?;
    let (count, mut scratch) = (batch.iter().product::<usize>(), Scratch::default());
    layer.result(&mut |out| {
        for (index, out) in out.chunks_exact_mut(out.len() / count).enumerate() {
            let [left, right] = [&lefts, &rights].map(|own| broadcast_source(index, &batch, own));
            packed.finish.multiply(&input, left * rows, &packed.weights[right], &mut scratch, out);
        }
        Ok(())
    })
}

/// Which element of the shape `own` broadcasting puts at `index` of the shape `whole`.
fn broadcast_source(mut index: usize, whole: &[usize], own: &[usize]) -> usize {
    let (mut source, mut step) = (0, 1);
    for (size, own) in whole.iter().rev().zip(own.iter().rev()) {
        source += index % size % own * step;
        (index, step) = (index / size, step * own);
    }
    source
}
