//! The kernels that normalize rows of real numbers.

use fuselens_simd::floats;

use crate::ops::prelude::*;
use crate::tensor::reduction::{peak, sum, sum_of_squares};

/// Lets `change` write each row of the output, along the last axis, from that row of the first operand.
pub fn map_rows(ctx: &KernelContext, change: &mut dyn FnMut(&[f32], &mut [f32])) -> Evaluated {
    let (input, length) = (ctx.real_floats(0)?, row_length(ctx)?);
    let mut results = vec![0.0; input.len()];
    input.chunks_exact(length).zip(results.chunks_exact_mut(length)).for_each(|(row, out)| change(row, out));
    ctx.float_result(results)
}

pub fn row_length(ctx: &KernelContext) -> Evaluated<usize> {
    Ok(ctx.shape(0)?.last().map_or(1, |&length| length.max(1)))
}

/// Writes e^(beta × (x − greatest)) for each x of the row, and gives the greatest and their sum.
fn exponentials(row: &[f32], beta: f32, out: &mut [f32]) -> (f32, f32) {
    let greatest = peak(f32::MIN, row);
    out.iter_mut().zip(row).for_each(|(y, x)| *y = (x - greatest) * beta);
    floats::exp(out);
    (greatest, sum(out) as f32)
}

pub fn softmax_row(row: &[f32], beta: f32, out: &mut [f32]) {
    let (_, total) = exponentials(row, beta, out);
    out.iter_mut().for_each(|y| *y /= total);
}

pub fn softmax(ctx: &KernelContext) -> Evaluated {
    let beta = ctx.node.get(Softmax::BETA);
    map_rows(ctx, &mut |row, out| softmax_row(row, beta, out))
}

pub fn log_softmax(ctx: &KernelContext) -> Evaluated {
    map_rows(ctx, &mut |row, out| {
        let (greatest, total) = exponentials(row, 1.0, out);
        let log = libm::logf(total);
        out.iter_mut().zip(row).for_each(|(y, x)| *y = x - greatest - log);
    })
}

pub fn unit_length(ctx: &KernelContext) -> Evaluated {
    const SHORTEST: f32 = 1e-6;
    map_rows(ctx, &mut |row, out| {
        let length = (sum_of_squares(row, 0.0) as f32).sqrt();
        let length = if length < SHORTEST { SHORTEST } else { length };
        out.iter_mut().zip(row).for_each(|(y, x)| *y = x / length);
    })
}

/// This follows LiteRT's default kernel. The window of its reference kernel, which no app runs, ends a channel early.
pub fn local_response(ctx: &KernelContext) -> Evaluated {
    use LocalResponseNormalization as Options;
    let radius = ctx.node.get(Options::RADIUS).max(0) as usize;
    let [bias, alpha, beta] = [Options::BIAS, Options::ALPHA, Options::BETA].map(|key| ctx.node.get(key));
    map_rows(ctx, &mut |row, out| {
        for (channel, y) in out.iter_mut().enumerate() {
            let window = &row[channel.saturating_sub(radius)..(channel + radius + 1).min(row.len())];
            *y = row[channel] * libm::powf(bias + alpha * sum_of_squares(window, 0.0) as f32, -beta);
        }
    })
}
