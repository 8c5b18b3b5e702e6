//! Convolutions over the height and width of an image.

use super::Kernel::Real;
use super::window::Window;
use super::{Family, hybrid};
use crate::exec::{Outcome, Task, require};
use crate::lanes::dot;
use crate::schema::{Op, STRIDES};

pub const KERNELS: Family = &[
    (Op::CONV_2D, Real(convolve)),
    (Op::DEPTHWISE_CONV_2D, Real(depthwise)),
    (Op::TRANSPOSE_CONV, Real(|task| transposed(task, [2, 1, 3], STRIDES.map(|key| task.node.get(key))))),
];

const MISFIT: &str = "the filter does not fit the input";

fn convolve(task: &Task) -> Outcome {
    let [batch, height, width, channels] = task.sizes(0)?;
    let [filters, tap_rows, tap_columns, depth] = task.sizes(1)?;
    let [_, rows, columns, _] = task.output_sizes()?;
    require(channels % depth == 0 && filters % (channels / depth) == 0, MISFIT)?;
    let filters_per_group = filters / (channels / depth);
    let input = hybrid::rounded(task, task.real(0)?, height * width * channels)?;
    let (weights, mut sums) = (task.real(1)?, task.biased([0, 1, 2])?);
    let window = Window::of(task.node, [height, width], [rows, columns], [tap_rows, tap_columns]);
    window.slide(batch, |position, tap, pixel| {
        for filter in 0..filters {
            let group = &input[pixel * channels + filter / filters_per_group * depth..][..depth];
            let weights = &weights[(filter * tap_rows * tap_columns + tap) * depth..][..depth];
            sums[position * filters + filter] += dot(group, weights);
        }
    })?;
    Ok(sums)
}

fn depthwise(task: &Task) -> Outcome {
    let [batch, height, width, channels] = task.sizes(0)?;
    let [_, tap_rows, tap_columns, filters] = task.sizes(1)?;
    let [_, rows, columns, _] = task.output_sizes()?;
    require(filters % channels == 0, MISFIT)?;
    let multiplier = filters / channels;
    let input = hybrid::rounded(task, task.real(0)?, height * width * channels)?;
    let (weights, mut sums) = (task.real(1)?, task.biased([0, 1, 2])?);
    let window = Window::of(task.node, [height, width], [rows, columns], [tap_rows, tap_columns]);
    window.slide(batch, |position, tap, pixel| {
        for filter in 0..filters {
            sums[position * filters + filter] +=
                input[pixel * channels + filter / multiplier] * weights[tap * filters + filter];
        }
    })?;
    Ok(sums)
}

/// The window slides over the output, with a position for each pixel of the input. `operands` says where
/// the input, the filter and the bias are.
pub fn transposed(task: &Task, operands: [usize; 3], strides: [i64; 2]) -> Outcome {
    let [batch, rows, columns, channels] = task.sizes(operands[0])?;
    let [filters, tap_rows, tap_columns, depth] = task.sizes(operands[1])?;
    let [images, height, width, made] = task.output_sizes()?;
    require((batch, channels, filters) == (images, depth, made), MISFIT)?;
    let input = hybrid::rounded(task, task.real(operands[0])?, rows * columns * channels)?;
    let (weights, mut sums) = (task.real(operands[1])?, task.biased(operands)?);
    let window = Window {
        strides,
        ..Window::of(task.node, [height, width], [rows, columns], [tap_rows, tap_columns])
    };
    window.slide(batch, |position, tap, pixel| {
        for filter in 0..filters {
            let weights = &weights[(filter * tap_rows * tap_columns + tap) * depth..][..depth];
            sums[pixel * filters + filter] += dot(&input[position * depth..][..depth], weights);
        }
    })?;
    Ok(sums)
}
