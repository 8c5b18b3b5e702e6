//! The kernels put the axes in the order that the builtin layers have, and share their products. The shape rules have
//! checked the options.

use super::{Conv, Dot, FILTER, INPUT, Layout, OUTPUT};
use crate::ops::layer::Layer;
use crate::ops::prelude::*;
use crate::tensor::product::{Convolution, Matrix, Scratch, Window};
use crate::tensor::unsigned_shape;

fn listed(ctx: &KernelContext, key: Key<[i64]>) -> Vec<usize> {
    ctx.node.get(key).iter().map(|&axis| axis as usize).collect()
}

fn sizes_along(shape: &[usize], axes: &[usize]) -> Vec<usize> {
    axes.iter().map(|&axis| shape[axis]).collect()
}

pub fn dot(ctx: &KernelContext) -> Evaluated {
    // The order of an operand's axes, and how many elements its batch, its free axes and its summed ones have.
    let arranged = |operand, batch, summed| -> Evaluated<_> {
        let (shape, batch, summed) = (ctx.shape(operand)?, listed(ctx, batch), listed(ctx, summed));
        let free = (0..shape.len()).filter(|axis| !batch.contains(axis) && !summed.contains(axis)).collect();
        let parts = [batch, free, summed];
        Ok((parts.concat(), parts.map(|axes| sizes_along(shape, &axes).iter().product::<usize>())))
    };
    let (of_a, [count, rows, depth]) =
        arranged(0, Dot::LHS_BATCHING_DIMENSIONS, Dot::LHS_CONTRACTING_DIMENSIONS)?;
    let (of_b, [_, units, _]) = arranged(1, Dot::RHS_BATCHING_DIMENSIONS, Dot::RHS_CONTRACTING_DIMENSIONS)?;
    let layer = Layer::with_operands(ctx, 0, None, units)?;
    let input = layer.input(depth, false, &|a| a.permuted(&of_a))?;
    let packed = layer.packed(&|b, zero| Matrix::several(b.permuted(&of_b)?, count, units, zero))?;
    let mut scratch = Scratch::default();
    layer.result(&mut |out| {
        for (index, out) in out.chunks_exact_mut(out.len() / count).enumerate() {
            packed.finish.multiply(&input, index * rows, &packed.weights[index], &mut scratch, out);
        }
        Ok(())
    })
}

/// Along one axis, element `i` goes to `first + i × step` of `size` places.
#[derive(Clone, Copy)]
struct Placing {
    first: i64,
    step: i64,
    size: i64,
}

/// Pads, crops, dilates or reverses the three spatial axes of `[outer, depth, height, width, inner]`.
fn placed(array: &Array, [outer, sizes @ .., inner]: [usize; 5], placings: [Placing; 3]) -> Evaluated {
    let [deep, down, across] = placings.map(|placing| placing.size);
    let shape = unsigned_shape(&[outer as i64, deep, down, across, inner as i64])?;
    let (mut result, run) = (Array::zeroed(array.dtype(), &shape)?, inner * array.element_width()?);
    let (target, pixels) = (result.bytes_mut(), iproduct!(0..outer, 0..sizes[0], 0..sizes[1], 0..sizes[2]));
    for ((outer, z, y, x), pixel) in pixels.zip(array.bytes().chunks_exact(run)) {
        let place = [z, y, x].into_iter().zip(placings).try_fold(
            outer,
            |place, (at, Placing { first, step, size })| {
                let at =
                    (at as i64).checked_mul(step)?.checked_add(first).filter(|at| (0..size).contains(at))?;
                Some(place * size as usize + at as usize)
            },
        );
        place.into_iter().for_each(|place| target[place * run..][..run].copy_from_slice(pixel));
    }
    Ok(result)
}

pub fn convolution(ctx: &KernelContext) -> Evaluated {
    let (node, spatial) = (ctx.node, ctx.node.get(INPUT.2).len());
    if spatial > 3 || node.get(Conv::BATCH_GROUP_COUNT) != 1 {
        return Err(unsupported("kernel for batch groups, or for more than three spatial axes"));
    }
    let order = |(first, last, spatial): Layout| {
        [vec![node.get(first) as usize], listed(ctx, spatial), vec![node.get(last) as usize]].concat()
    };
    let (of_input, of_filter, of_output) =
        (order(INPUT), order((FILTER.1, FILTER.0, FILTER.2)), order(OUTPUT));
    // Axes of size 1 make up three spatial ones.
    let volume = |shape: &[usize], order: &[usize]| -> Evaluated<[usize; 5]> {
        ensure_valid(!shape.contains(&0), "an operand is empty")?;
        let size = |axis| {
            if axis == 4 {
                shape[order[spatial + 1]]
            } else if axis <= spatial {
                shape[order[axis]]
            } else {
                1
            }
        };
        Ok(std::array::from_fn(size))
    };
    let (input, filter) = (volume(ctx.shape(0)?, &of_input)?, volume(ctx.shape(1)?, &of_filter)?);
    let ([filters, taps @ .., depth], [_, to @ ..]) = (filter, volume(ctx.output_shape(0)?, &of_output)?);
    let option = |key: Key<[i64]>, at: usize, default| node.get(key).get(at).copied().unwrap_or(default);
    let steps = |key| [0, 1, 2].map(|axis| option(key, axis, 1).min(i32::MAX.into()));
    let window = Window { taps, strides: steps(Conv::WINDOW_STRIDES), dilations: steps(Conv::RHS_DILATION) };
    let padded = [0, 1, 2].map(|axis| Placing {
        first: option(Conv::PADDING, 2 * axis, 0),
        step: option(Conv::LHS_DILATION, axis, 1),
        size: ((to[axis] as i64 - 1).saturating_mul(option(Conv::WINDOW_STRIDES, axis, 1)))
            .saturating_add((taps[axis] as i64 - 1).saturating_mul(option(Conv::RHS_DILATION, axis, 1)))
            .saturating_add(1),
    });
    let reversed = [0, 1, 2].map(|axis| match (option(Conv::WINDOW_REVERSAL, axis, 0), taps[axis] as i64) {
        (0, size) => Placing { first: 0, step: 1, size },
        (_, size) => Placing { first: size - 1, step: -1, size },
    });
    let (layer, groups) = (Layer::with_operands(ctx, 0, None, filters)?, input[4] / depth);
    let from = [padded[0].size as usize, padded[1].size as usize, padded[2].size as usize, input[4]];
    let input = layer.input(1, false, &|array| placed(&array.permuted(&of_input)?, input, padded))?;
    let packed = layer.packed(&|weights, zero| {
        Convolution::new(
            placed(&weights.permuted(&of_filter)?, filter, reversed)?,
            zero,
            window,
            filters,
            groups,
        )
    })?;
    layer.result(&mut |out| {
        // The sums are floats or int32, which move alike.
        let mut sums = Array::zeroed(DType::F32, &sizes_along(ctx.output_shape(0)?, &of_output))?;
        packed.weights.run(&input, [from, to], &packed.finish, sums.bytes_mut());
        let back = (0..of_output.len()).sorted_by_key(|&at| of_output[at]).collect_vec();
        out.copy_from_slice(sums.permuted(&back)?.bytes());
        Ok(())
    })
}
