//! Operators that scale each row or channel by what it holds, and Circle's rotary embedding.

use super::Family;
use super::Kernel::Real;
use crate::exec::{Outcome, Task, lacks, require};
use crate::schema::{Norm, Op, RoPE, RoPEMode, Softmax};

pub const KERNELS: Family = &[
    (Op::SOFTMAX, Real(softmax)),
    (Op::LOG_SOFTMAX, Real(|task| each_row(task, |row| log_softmax(row, 1.0)))),
    (Op::L2_NORMALIZATION, Real(unit_length)),
    (Op::RMS_NORM, Real(rms_norm)),
    (Op::INSTANCE_NORM, Real(instance_norm)),
    (Op::ROPE, Real(rotate)),
];

fn width(task: &Task) -> usize {
    task.shape.last().map_or(1, |&size| size as usize)
}

fn each_row(task: &Task, change: impl Fn(&mut [f64])) -> Outcome {
    let mut values = task.real(0)?.into_owned();
    values.chunks_exact_mut(width(task)).for_each(change);
    Ok(values)
}

fn sum_of_squares(row: &[f64]) -> f64 {
    row.iter().map(|x| x * x).sum()
}

fn log_softmax(row: &mut [f64], beta: f64) {
    let peak = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let total: f64 = row.iter().map(|x| ((x - peak) * beta).exp()).sum();
    row.iter_mut().for_each(|x| *x = (*x - peak) * beta - total.ln());
}

fn softmax(task: &Task) -> Outcome {
    let beta = task.node.get(Softmax::BETA).into();
    Ok(each_row(task, |row| log_softmax(row, beta))?.into_iter().map(f64::exp).collect())
}

fn unit_length(task: &Task) -> Outcome {
    const SHORTEST: f64 = 1e-6;
    each_row(task, |row| {
        let length = sum_of_squares(row).sqrt().max(SHORTEST);
        row.iter_mut().for_each(|x| *x /= length);
    })
}

/// An operand with one value for each channel, or one for all.
fn per_channel(task: &Task, operand: usize, channels: usize) -> Outcome {
    let values = task.real(operand)?;
    require([1, channels].contains(&values.len()), "gamma or beta does not fit the channels")?;
    Ok(values.repeat(channels / values.len()))
}

fn rms_norm(task: &Task) -> Outcome {
    let (gamma, epsilon) = (per_channel(task, 1, width(task))?, f64::from(task.node.get(Norm::EPSILON)));
    each_row(task, |row| {
        let root = (sum_of_squares(row) / row.len() as f64 + epsilon).sqrt();
        row.iter_mut().zip(&gamma).for_each(|(x, gamma)| *x = *x / root * gamma);
    })
}

/// ONE's kernel has the channels last at rank 4, and second at rank 3.
fn instance_norm(task: &Task) -> Outcome {
    let (channels, size, channel_step, step) = match task.shape.len() {
        3 => task.sizes(0).map(|[_, channels, size]| (channels, size, size, 1))?,
        _ => task.sizes(0).map(|[_, height, width, channels]| (channels, height * width, 1, channels))?,
    };
    let (gamma, beta) = (per_channel(task, 1, channels)?, per_channel(task, 2, channels)?);
    let epsilon = f64::from(task.node.get(Norm::EPSILON));
    let mut values = task.real(0)?.into_owned();
    for instance in values.chunks_exact_mut(channels * size) {
        for channel in 0..channels {
            let places = (0..size).map(|at| channel * channel_step + at * step);
            let mean = places.clone().map(|at| instance[at]).sum::<f64>() / size as f64;
            let variance = places.clone().map(|at| (instance[at] - mean).powi(2)).sum::<f64>() / size as f64;
            let scale = gamma[channel] / (variance + epsilon).sqrt();
            places.for_each(|at| instance[at] = (instance[at] - mean) * scale + beta[channel]);
        }
    }
    Ok(values)
}

/// ONE's kernels read only the first row of each table.
fn rotate(task: &Task) -> Outcome {
    if task.node.get(RoPE::MODE) == Some(RoPEMode::GPT_J) {
        return Err(lacks("ROPE in a mode other than GPT_NEOX"));
    }
    let (sin, cos, half) = (task.real(1)?, task.real(2)?, width(task) / 2);
    require(
        width(task) == 2 * half && sin.len().min(cos.len()) >= 2 * half,
        "the tables do not fit the input",
    )?;
    each_row(task, |row| {
        for (low, high) in (0..half).zip(half..) {
            (row[low], row[high]) =
                (row[low] * cos[low] - row[high] * sin[low], row[high] * cos[high] + row[low] * sin[high]);
        }
    })
}
