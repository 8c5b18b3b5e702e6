//! An input that was made from a picture, as a picture again.

use serde::Serialize;

use crate::feed::{Frame, Layout};
use crate::graph::Tensor;
use crate::tensor::Array;

const LONGEST_SIDE: usize = 256;

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Preview {
    pub width: usize,
    pub height: usize,
    /// Red, green and blue of each pixel. They are the input's first three channels, whatever those hold.
    pub rgb: Vec<u8>,
}

impl Preview {
    /// Black and white are the ends of the usual range that holds the values, so a dark picture stays dark.
    pub(crate) fn of(tensor: &Tensor, array: &Array, frame: Frame) -> Option<Preview> {
        let Frame { width: columns, height: rows, channels, layout } = frame;
        let is_planar = layout == Layout::Nchw;
        let values = array.reals(tensor).ok().filter(|values| values.len() >= rows * columns * channels)?;
        let (least, greatest) = values.iter().fold((0f32, 1f32), |(low, high), &x| (low.min(x), high.max(x)));
        let white = match greatest.max(-least) {
            reach if least < -0.1 => reach,
            ..1.1 => 1.0,
            _ => greatest.max(255.0),
        };
        let black = if least < -0.1 { -white } else { 0.0 };
        let step = rows.max(columns).div_ceil(LONGEST_SIDE);
        let mut rgb = Vec::new();
        for row in (0..rows).step_by(step) {
            for pixel in (0..columns).step_by(step).map(|column| row * columns + column) {
                rgb.extend((0..3).map(|channel| channel.min(channels - 1)).map(|channel| {
                    let at =
                        if is_planar { channel * rows * columns + pixel } else { pixel * channels + channel };
                    (255.0 * (values[at] - black) / (white - black)).round() as u8
                }));
            }
        }
        Some(Preview { width: columns.div_ceil(step), height: rows.div_ceil(step), rgb })
    }
}
