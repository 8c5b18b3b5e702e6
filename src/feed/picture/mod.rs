//! Pictures as inputs: resized, laid out, normalized and quantized.

#[cfg(not(target_arch = "wasm32"))]
pub mod decode;
mod form;
mod normalize;
mod resize;

pub use form::Form;

use super::input::{Input, Sizes};
use super::{ChannelOrder, Frame, Layout, Pixels, Preprocessing, Result, array, made_count, unusable};
use crate::schema::DType;
use crate::tensor::Array;

const MAX_PIXELS: usize = 1 << 27;
const MAX_SIDE: usize = 1 << 16;

fn ensure_within_limits(what: &str, width: usize, height: usize) -> Result<()> {
    let is_too_large = width.max(height) > MAX_SIDE || width.saturating_mul(height) > MAX_PIXELS;
    match width.min(height) {
        0 => unusable(format!("{what} has no pixels.")),
        _ if is_too_large => unusable(format!(
            "{what} is {width}×{height}, past the limit of {MAX_PIXELS} pixels, and {MAX_SIDE} on a side."
        )),
        _ => Ok(()),
    }
}

/// Rows from the top, with a byte for each channel of each pixel.
struct Raster {
    width: usize,
    height: usize,
    channels: usize,
    bytes: Vec<u8>,
}

impl Pixels {
    /// From grey, grey with alpha, RGB or RGBA.
    fn from_channels(width: usize, height: usize, channels: usize, bytes: &[u8]) -> Pixels {
        let mut rgba = Vec::with_capacity(bytes.len() / channels * 4);
        for pixel in bytes.chunks_exact(channels) {
            rgba.extend_from_slice(&match *pixel {
                [grey, alpha] => [grey, grey, grey, alpha],
                [red, green, blue] => [red, green, blue, u8::MAX],
                [red, green, blue, alpha] => [red, green, blue, alpha],
                _ => [pixel[0], pixel[0], pixel[0], u8::MAX],
            });
        }
        Pixels { width, height, rgba: rgba.into() }
    }

    /// The picture in an array of bytes, as `numpy.asarray` gives it.
    fn of_array(array: &Array) -> Option<Pixels> {
        let (height, width, channels) = match *array.shape() {
            [height, width, channels @ 1..=4] | [1, height, width, channels @ 1..=4] => {
                (height, width, channels)
            }
            [height, width] | [1, height, width] => (height, width, 1),
            _ => return None,
        };
        Some(Pixels::from_channels(width, height, channels, array.bytes()))
    }
}

/// An array that the user wants normalized. One picture is treated as a file's is. A batch, a flat row, or channels
/// that come first must have the input's size already.
pub fn from_array(
    given: &Array,
    choices: &Preprocessing,
    input: &Input,
    sizes: &Sizes,
    frame: &mut Option<Frame>,
    notes: &mut Vec<String>,
) -> Result<Array> {
    if given.dtype() != DType::U8 {
        notes.push("Not normalized, since only an array of UINT8 pixels is a picture.".into());
        return array::fitted(given, input, sizes, notes);
    }
    let form = Form::of(input, choices.layout, sizes);
    let are_rows =
        form.as_ref().is_some_and(Form::is_flat) && array::shaped_like(given.shape(), input, sizes).is_some();
    if !are_rows && let Some(pixels) = Pixels::of_array(given) {
        return fitted(&pixels, choices, input, sizes, frame, notes);
    }
    let Some(form) = form else {
        return unusable(format!(
            "The file holds pixels, but {}, which is not a picture.",
            input.described()
        ));
    };
    if given.bytes().is_empty() {
        return unusable("The array has no pixels.");
    }
    let shaped = array::shaped(given, input, sizes, notes)?;
    let (channels, stride) = form.channels_in(shaped.shape());
    let swaps = choices.channels == ChannelOrder::Bgr && channels >= 3;
    if swaps {
        notes.push("Turned from RGB to BGR.".into());
    }
    let terms = normalize::terms(input, choices, channels, notes)?;
    let bytes = shaped.bytes();
    let real = |at: usize| {
        let channel = at / stride % channels;
        let source = if swaps && channel < 3 { 2 - channel } else { channel };
        let (mean, deviation) = terms[channel];
        (f32::from(bytes[at - channel * stride + source * stride]) - mean) / deviation
    };
    let reals: Vec<f32> = (0..bytes.len()).map(real).collect();
    array::from_reals(&reals, shaped.shape(), input, notes)
}

pub fn fitted(
    pixels: &Pixels,
    choices: &Preprocessing,
    input: &Input,
    sizes: &Sizes,
    frame: &mut Option<Frame>,
    notes: &mut Vec<String>,
) -> Result<Array> {
    ensure_within_limits("The picture", pixels.width, pixels.height)?;
    if pixels.rgba.len() != 4 * pixels.width * pixels.height {
        return unusable("The picture's pixels do not fill its size.");
    }
    let Some(form) = Form::of(input, choices.layout, sizes) else {
        let layout = choices.layout.map_or("a picture".into(), |layout| format!("a picture in {layout}"));
        let (size, described) = (format!("{}×{}", pixels.width, pixels.height), input.described());
        return unusable(format!("The picture is {size}, but {described}, which is not {layout}."));
    };
    let (width, height, shape) = form.sized(pixels, input, sizes, notes);
    ensure_within_limits("The input's picture", width, height)?;
    let count = made_count(&shape)?;
    let raster = with_channels(pixels, form.channels, choices.channels, notes);
    let raster = resize::resized(raster, width, height, choices.resize, notes);
    let colours = if choices.channels == ChannelOrder::Rgb { "RGB" } else { "BGR" };
    notes.push(match form.channels {
        1 => "Taken as grey, since the input has one channel.".into(),
        3 => format!("Laid out as {}, in {colours}.", form.layout),
        _ => format!("Laid out as {}, in {colours}A.", form.layout),
    });
    *frame = Some(Frame { width, height, channels: form.channels, layout: form.layout });
    let terms = normalize::terms(input, choices, form.channels, notes)?;
    let (area, mut reals) = (width * height, vec![0.0; raster.bytes.len()]);
    for (at, pixel) in raster.bytes.chunks_exact(form.channels).enumerate() {
        for (channel, (&byte, (mean, deviation))) in pixel.iter().zip(&terms).enumerate() {
            let place =
                if form.layout == Layout::Nhwc { at * form.channels + channel } else { channel * area + at };
            reals[place] = (f32::from(byte) - mean) / deviation;
        }
    }
    let copies = count / reals.len();
    if copies != 1 {
        notes.push(format!("Repeated for a batch of {copies}."));
        reals = reals.repeat(copies);
    }
    array::from_reals(&reals, &shape, input, notes)
}

fn with_channels(pixels: &Pixels, channels: usize, order: ChannelOrder, notes: &mut Vec<String>) -> Raster {
    let all = pixels.rgba.as_chunks::<4>().0;
    if channels < 4 && all.iter().any(|pixel| pixel[3] < u8::MAX) {
        notes.push("Dropped the alpha channel, so transparent parts show the colours beneath.".into());
    }
    let mut bytes = Vec::with_capacity(all.len() * channels);
    for &[red, green, blue, alpha] in all {
        match (channels, order) {
            // The luma of ITU-R BT.601, in 16 fractional bits.
            (1, _) => {
                let luma = 19595 * u32::from(red) + 38470 * u32::from(green) + 7471 * u32::from(blue);
                bytes.push(((luma + (1 << 15)) >> 16) as u8);
            }
            (_, ChannelOrder::Rgb) => bytes.extend_from_slice(&[red, green, blue, alpha][..channels]),
            (_, ChannelOrder::Bgr) => bytes.extend_from_slice(&[blue, green, red, alpha][..channels]),
        }
    }
    Raster { width: pixels.width, height: pixels.height, channels, bytes }
}
