//! The kernels of INSTANCE_NORM, RMS_NORM and ROPE.

use crate::ops::builtin::normalize::float::{map_rows, row_length};
use crate::ops::prelude::*;
use crate::tensor::float_functions::clamp;
use crate::tensor::reduction::sum_of_squares;

/// An operand with one value for each channel, or one for all.
fn per_channel(ctx: &KernelContext, operand: usize, channels: usize) -> Evaluated<Vec<f32>> {
    let values = ctx.real_floats(operand)?;
    ensure_valid([1, channels].contains(&values.len()), "gamma or beta does not fit the channels")?;
    Ok(values.repeat(channels / values.len()))
}

pub fn rows(ctx: &KernelContext) -> Evaluated {
    let (gamma, epsilon) = (per_channel(ctx, 1, row_length(ctx)?)?, f64::from(ctx.node.get(Norm::EPSILON)));
    map_rows(ctx, &mut |row, out| {
        let root = (sum_of_squares(row, 0.0) / row.len() as f64 + epsilon).sqrt() as f32;
        out.iter_mut().zip(row).zip(&gamma).for_each(|((y, x), gamma)| *y = x / root * gamma);
    })
}

/// ONE's kernel has the channels last at rank 4, and second at rank 3.
pub fn instances(ctx: &KernelContext) -> Evaluated {
    // A block of the input holds `size` values of each of `width` channels, interleaved.
    let (channels, size, width) = match ctx.shape(0)?.len() {
        3 => ctx.sizes(0).map(|[_, channels, size]| (channels, size, 1))?,
        _ => ctx.sizes(0).map(|[_, height, width, channels]| (channels, height * width, channels))?,
    };
    let (gamma, beta) = (per_channel(ctx, 1, channels)?, per_channel(ctx, 2, channels)?);
    let (epsilon, (low, high)) = (f64::from(ctx.node.get(Norm::EPSILON)), ctx.activation_range()?);
    let mut values = ctx.real_floats(0)?.into_owned();
    let parameters = gamma.chunks_exact(width).zip(beta.chunks_exact(width)).cycle();
    for (block, (gamma, beta)) in values.chunks_exact_mut(size * width).zip(parameters) {
        let (mut means, mut scales) = (vec![0.0; width], vec![0.0; width]);
        for pixel in block.chunks_exact(width) {
            means.iter_mut().zip(pixel).for_each(|(sum, &x)| *sum += f64::from(x));
        }
        means.iter_mut().for_each(|sum| *sum /= size as f64);
        for pixel in block.chunks_exact(width) {
            for ((sum, mean), &x) in scales.iter_mut().zip(&means).zip(pixel) {
                *sum += (f64::from(x) - mean) * (f64::from(x) - mean);
            }
        }
        for (scale, &gamma) in scales.iter_mut().zip(gamma) {
            *scale = f64::from(gamma) / (*scale / size as f64 + epsilon).sqrt();
        }
        for pixel in block.chunks_exact_mut(width) {
            for (((x, mean), scale), beta) in pixel.iter_mut().zip(&means).zip(&scales).zip(beta) {
                *x = clamp(((f64::from(*x) - mean) * scale) as f32 + beta, low, high);
            }
        }
    }
    ctx.float_result(values)
}

/// Turns each pair of elements that lie half a row apart.
pub fn rotate_row(row: &[f32], sin: &[f32], cos: &[f32], out: &mut [f32]) {
    let half = row.len() / 2;
    for (low, high) in (0..half).zip(half..) {
        out[low] = row[low] * cos[low] - row[high] * sin[low];
        out[high] = row[high] * cos[high] + row[low] * sin[high];
    }
}

/// ONE's kernels read only the first row of each table.
pub fn rotate(ctx: &KernelContext) -> Evaluated {
    if ctx.node.get(RoPE::MODE) == Some(RoPEMode::GPT_J) {
        return Err(unsupported("ROPE in a mode other than GPT_NEOX"));
    }
    let (sin, cos, length) = (ctx.real_floats(1)?, ctx.real_floats(2)?, row_length(ctx)?);
    ensure_valid(length % 2 == 0 && sin.len().min(cos.len()) >= length, "the tables do not fit the input")?;
    map_rows(ctx, &mut |row, out| rotate_row(row, &sin, &cos, out))
}
