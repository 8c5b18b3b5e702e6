//! The kernels of convolutions. An image is a volume of depth 1.

use crate::ops::WEIGHTS;
use crate::ops::layer::Layer;
use crate::ops::prelude::*;
use crate::tensor::product::{Convolution, Depthwise, TransposedConvolution, Window, transposed};

const MISFIT: &str = "the filter does not fit the input";

/// The depth, height, width and channels of one image of the input, and of the output.
fn images(ctx: &KernelContext, input: usize) -> Evaluated<[[usize; 4]; 2]> {
    let (from, to) = (ctx.shape(input)?, ctx.output_shape(0)?);
    ensure_valid(from.first() == to.first() && !from.contains(&0), MISFIT)?;
    let image = |shape: &[usize]| match *shape {
        [_, height, width, channels] => Ok([1, height, width, channels]),
        [_, depth, height, width, channels] => Ok([depth, height, width, channels]),
        _ => Err(EvalError::Invalid(MISFIT.into())),
    };
    Ok([image(from)?, image(to)?])
}

fn window(node: &Node, taps: [usize; 3]) -> Window {
    let is_volume = matches!(node.op, Op::CONV_3D | Op::CONV_3D_TRANSPOSE);
    let keys = |deep, [down, across]: [Key<i64>; 2]| {
        [if is_volume { node.get(deep) } else { 1 }, node.get(down), node.get(across)].map(|step| step.max(1))
    };
    Window {
        taps,
        strides: keys(Conv3D::STRIDE_D, STRIDES),
        dilations: keys(Conv3D::DILATION_D_FACTOR, DILATIONS),
    }
}

pub fn image(ctx: &KernelContext) -> Evaluated {
    let ([filters, rows, columns, depth], shapes @ [from, to]) = (ctx.sizes(WEIGHTS)?, images(ctx, 0)?);
    let groups = from[3] / depth;
    ensure_valid(
        from[3].is_multiple_of(depth) && filters.is_multiple_of(groups) && filters == to[3],
        MISFIT,
    )?;
    let (layer, window) = (Layer::new(ctx, filters)?.in_groups(groups), window(ctx.node, [1, rows, columns]));
    if depth == 1 && groups > 1 {
        return per_channel(&layer, shapes, window, &|weights| transposed(&weights, filters, rows * columns));
    }
    let input = layer.input(from.iter().product(), groups > 1 || layer.has_several_scales(), &Ok)?;
    let packed = layer.packed(&|weights, zero| Convolution::new(weights, zero, window, filters, groups))?;
    ensure_valid(packed.weights.groups() == groups, "the input's channels changed between runs")?;
    layer.result(&mut |out| {
        packed.weights.run(&input, shapes, &packed.finish, out);
        Ok(())
    })
}

pub fn depthwise(ctx: &KernelContext) -> Evaluated {
    let ([one, rows, columns, filters], shapes @ [from, to]) = (ctx.sizes(WEIGHTS)?, images(ctx, 0)?);
    ensure_valid(one == 1 && filters.is_multiple_of(from[3]) && filters == to[3], MISFIT)?;
    per_channel(&Layer::new(ctx, filters)?, shapes, window(ctx.node, [1, rows, columns]), &Ok)
}

/// Each filter reads one channel. `arrange` puts the weights in the order of taps and filters.
fn per_channel(
    layer: &Layer,
    shapes @ [from, to]: [[usize; 4]; 2],
    window: Window,
    arrange: &dyn Fn(Array) -> Evaluated,
) -> Evaluated {
    let input = layer.input(from.iter().product(), true, &Ok)?;
    let packed = layer.packed(&|weights, zero| Depthwise::new(&arrange(weights)?, zero, window, to[3]))?;
    layer.result(&mut |out| packed.weights.run(&input, shapes, &packed.finish, out))
}

pub fn volume(ctx: &KernelContext) -> Evaluated {
    let ([taps @ .., depth, filters], shapes @ [from, to]) = (ctx.sizes::<5>(WEIGHTS)?, images(ctx, 0)?);
    ensure_valid((depth, filters) == (from[3], to[3]), MISFIT)?;
    let (layer, window) = (Layer::new(ctx, filters)?, window(ctx.node, taps));
    let input = layer.input(from.iter().product(), false, &Ok)?;
    let packed = layer.packed(&|weights, zero| {
        Convolution::new(transposed(&weights, weights.len() / filters, filters)?, zero, window, filters, 1)
    })?;
    layer.result(&mut |out| {
        packed.weights.run(&input, shapes, &packed.finish, out);
        Ok(())
    })
}

pub fn transposed_image(ctx: &KernelContext) -> Evaluated {
    convolve_transposed(ctx, [2, 3], STRIDES.map(|key| ctx.node.get(key)))
}

/// `operands` says where the input and the bias are.
pub fn convolve_transposed(ctx: &KernelContext, operands: [usize; 2], [down, across]: [i64; 2]) -> Evaluated {
    ensure_valid(down > 0 && across > 0, "a stride is not positive")?;
    let [filters, rows, columns, depth] = ctx.sizes(WEIGHTS)?;
    let window = Window { taps: [1, rows, columns], strides: [1, down, across], dilations: [1; 3] };
    spread(ctx, operands, window, [filters, depth], [rows * columns, 1])
}

pub fn transposed_volume(ctx: &KernelContext) -> Evaluated {
    let [taps @ .., filters, depth] = ctx.sizes::<5>(WEIGHTS)?;
    spread(ctx, [2, 3], window(ctx.node, taps), [filters, depth], [1, filters])
}

/// `steps` is as for [`TransposedConvolution::new`].
fn spread(
    ctx: &KernelContext,
    [input, bias]: [usize; 2],
    window: Window,
    [filters, depth]: [usize; 2],
    steps: [usize; 2],
) -> Evaluated {
    let shapes @ [from, to] = images(ctx, input)?;
    ensure_valid((depth, filters) == (from[3], to[3]), MISFIT)?;
    let layer = Layer::with_operands(ctx, input, Some(bias), filters)?;
    let input = layer.input(from.iter().product(), true, &Ok)?;
    let packed =
        layer.packed(&|weights, zero| TransposedConvolution::new(&weights, zero, window, filters, steps))?;
    layer.result(&mut |out| {
        packed.weights.run(&input, shapes, &packed.finish, out);
        Ok(())
    })
}
