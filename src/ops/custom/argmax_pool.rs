//! The kernels of pools that tell where each maximum was, and of the unpooling that puts it back.
//!
//! LiteRT's give a place as a flat index into the image. MediaPipe's give the window's tap, as a float.

use super::{option_map, unreadable};
use crate::graph::Activation;
use crate::infer::custom_options as options;
use crate::ops::builtin::pool::kernels::spans;
use crate::ops::prelude::*;
use crate::tensor::float_functions::clamp;

/// Each pair is for the height and the width.
struct Window {
    taps: [i64; 2],
    strides: [i64; 2],
    activation: Activation,
}

/// A `TfLitePoolParams`.
fn window_in_struct(ctx: &KernelContext) -> Evaluated<Window> {
    let [_, stride_w, stride_h, width, height] = options::fields(ctx.node).map_err(unreadable)?;
    let activation = options::fields::<6>(ctx.node).map_or(0, |fields| fields[5]);
    Ok(Window {
        taps: [height, width],
        strides: [stride_h, stride_w],
        activation: ActivationFunctionType(activation),
    })
}

/// The first maximum of each window, and its place.
fn pool(ctx: &KernelContext, window: Window, is_flat: bool) -> Evaluated<Vec<Array>> {
    let ([_, height, width, channels], [_, rows, columns, _]) = (ctx.sizes(0)?, ctx.output_sizes()?);
    let rows = spans(height, rows, window.taps[0], window.strides[0])?;
    let columns = spans(width, columns, window.taps[1], window.strides[1])?;
    let (input, mut peaks, mut places) = (ctx.real_floats(0)?, Vec::new(), Vec::new());
    for (image, down, across) in iproduct!(input.chunks_exact(height * width * channels), &rows, &columns) {
        let first = peaks.len();
        peaks.resize(first + channels, f32::MIN);
        places.extend((0..channels).map(|channel| if is_flat { channel as f64 } else { 0.1 }));
        for (y, x) in iproduct!(down.inside.clone(), across.inside.clone()) {
            let tap = (y as i64 - down.start) * window.taps[1] + x as i64 - across.start;
            let pixel = (y * width + x) * channels;
            for ((peak, place), at) in peaks[first..].iter_mut().zip(&mut places[first..]).zip(pixel..) {
                if image[at] > *peak {
                    // The tenth keeps a float from being cut down to the tap before.
                    (*peak, *place) = (image[at], if is_flat { at as f64 } else { tap as f64 + 0.1 });
                }
            }
        }
    }
    if let Some((low, high)) = window.activation.bounds() {
        peaks.iter_mut().for_each(|peak| *peak = clamp(*peak, low, high));
    }
    Ok(vec![
        ctx.float_result(peaks)?,
        Array::from_numbers(ctx.output_dtype(1)?, ctx.output_shape(1)?, places)?,
    ])
}

pub fn with_taps(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    pool(ctx, window_in_struct(ctx)?, false)
}

pub fn with_indices(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let map = option_map(ctx)?;
    let counts_batch = options::int(&map["include_batch_in_index"]) != 0;
    ensure_valid(!counts_batch, "the kernel refuses to count the batch in an index")?;
    let pair = |name: &str| [1, 2].map(|axis| options::int(&map[name][axis]));
    pool(ctx, Window { taps: pair("ksize"), strides: pair("strides"), activation: Activation::NONE }, true)
}

pub fn unpool(ctx: &KernelContext) -> Evaluated {
    let ([batch, rows, columns, channels], [_, height, width, _]) = (ctx.sizes(0)?, ctx.output_sizes()?);
    let (values, places, mut output) = (ctx.values::<f32>(0)?, ctx.array(1)?.numbers()?, ctx.zeroed(0)?);
    let (results, image) = (output.values_mut::<f32>()?, height * width * channels);
    if ctx.dtype(1)? == DType::I32 {
        for (at, (&value, place)) in values.iter().zip(places).enumerate() {
            ensure_valid((0.0..image as f64).contains(&place), "an index is out of range")?;
            results[at / (rows * columns * channels) * image + place as usize] = value;
        }
        return Ok(output);
    }
    let Window { taps, strides, .. } = window_in_struct(ctx)?;
    let (rows, columns) =
        (spans(height, rows, taps[0], strides[0])?, spans(width, columns, taps[1], strides[1])?);
    let elements = iproduct!(0..batch, &rows, &columns, 0..channels);
    for ((batch, down, across, channel), (&value, tap)) in elements.zip(values.iter().zip(places)) {
        let tap = i64::from(tap as i32);
        let (y, x) = (down.start + tap / taps[1], across.start + tap % taps[1]);
        // MediaPipe skips a place that is outside the image.
        if (0..height as i64).contains(&y) && (0..width as i64).contains(&x) {
            results[batch * image + (y as usize * width + x as usize) * channels + channel] = value;
        }
    }
    Ok(output)
}
