//! Pools and resizes.

use super::Family;
use super::Kernel::Stored;
use super::window::Window;
use crate::exec::{Outcome, Task};
use crate::schema::{Op, POOL_SIZES, Resize};

pub const KERNELS: Family = &[
    (Op::MAX_POOL_2D, Stored(|task| pool(task, f64::NEG_INFINITY, f64::max, |peak, _| peak))),
    (Op::AVERAGE_POOL_2D, Stored(|task| pool(task, 0.0, |sum, x| sum + x, |sum, count| sum / count))),
    (Op::L2_POOL_2D, Stored(|task| pool(task, 0.0, |sum, x| sum + x * x, |sum, count| (sum / count).sqrt()))),
    (Op::RESIZE_BILINEAR, Stored(|task| resize(task, between))),
    (Op::RESIZE_NEAREST_NEIGHBOR, Stored(|task| resize(task, nearest))),
];

/// Padding takes no part: `finish` gets the number of pixels that were inside the image.
fn pool(task: &Task, start: f64, add: fn(f64, f64) -> f64, finish: fn(f64, f64) -> f64) -> Outcome {
    let [batch, height, width, channels] = task.sizes(0)?;
    let [_, rows, columns, _] = task.output_sizes()?;
    let taps = POOL_SIZES.map(|key| task.node.get(key).max(0) as usize);
    let input = &task.array(0)?.values;
    let (mut results, mut counts) = (vec![start; task.count], vec![0.0; task.count / channels]);
    Window::of(task.node, [height, width], [rows, columns], taps).slide(batch, |position, _, pixel| {
        counts[position] += 1.0;
        for (result, &x) in
            results[position * channels..].iter_mut().zip(&input[pixel * channels..][..channels])
        {
            *result = add(*result, x);
        }
    })?;
    Ok(results.into_iter().enumerate().map(|(at, result)| finish(result, counts[at / channels])).collect())
}

/// Where an output coordinate lies in the input, in float32 as the runtime has it.
fn between(task: &Task, at: f32, scale: f32) -> f32 {
    if task.node.get(Resize::HALF_PIXEL_CENTERS) { (at + 0.5) * scale - 0.5 } else { at * scale }
}

fn nearest(task: &Task, at: f32, scale: f32) -> f32 {
    let source = (at + if task.node.get(Resize::HALF_PIXEL_CENTERS) { 0.5 } else { 0.0 }) * scale;
    if task.node.get(Resize::ALIGN_CORNERS) { source.round() } else { source.floor() }
}

fn resize(task: &Task, source: fn(&Task, f32, f32) -> f32) -> Outcome {
    let [batch, height, width, channels] = task.sizes(0)?;
    let [_, rows, columns, _] = task.output_sizes()?;
    // For each output coordinate, the input's on either side, and how far it is towards the second.
    let neighbours = |size: usize, resized: usize| -> Vec<_> {
        let corner = usize::from(task.node.get(Resize::ALIGN_CORNERS) && resized > 1);
        let scale = (size - corner) as f32 / (resized - corner) as f32;
        let inside = |at: usize| f64::from(source(task, at as f32, scale)).clamp(0.0, (size - 1) as f64);
        (0..resized).map(inside).map(|at| (at as usize, at.ceil() as usize, at.fract())).collect()
    };
    let mix = |a: f64, b: f64, share: f64| if share == 0.0 { a } else { a * (1.0 - share) + b * share };
    let (vertical, horizontal) = (neighbours(height, rows), neighbours(width, columns));
    let mut results = Vec::with_capacity(task.count);
    for image in task.array(0)?.values.chunks_exact(height * width * channels).take(batch) {
        for &(top, bottom, down) in &vertical {
            for &(left, right, across) in &horizontal {
                results.extend((0..channels).map(|channel| {
                    let at = |y: usize, x: usize| image[(y * width + x) * channels + channel];
                    let row = |y| mix(at(y, left), at(y, right), across);
                    mix(row(top), row(bottom), down)
                }));
            }
        }
    }
    Ok(results)
}
