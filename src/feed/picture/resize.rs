//! Bilinear resizing that averages over all the pixels it shrinks. It rounds as Pillow does, since most models were
//! trained on Pillow's pictures.

use super::{MAX_PIXELS, Raster};
use crate::feed::Resize;

/// The fractional bits of a weight.
const PRECISION: u32 = 22;

pub fn resized(raster: Raster, width: usize, height: usize, how: Resize, notes: &mut Vec<String>) -> Raster {
    let (from_width, from_height) = (raster.width as f64, raster.height as f64);
    let (across, down) = (width as f64 / from_width, height as f64 / from_height);
    let whole = [from_width, from_height];
    let (note, result) = match how {
        _ if (raster.width, raster.height) == (width, height) => return raster,
        _ if across == down => ("Resized".into(), scaled(raster, whole, width, height)),
        Resize::Stretch => ("Stretched".into(), scaled(raster, whole, width, height)),
        Resize::Crop => {
            let part = [width, height].map(|size| size as f64 / across.max(down));
            let note = format!("Cropped to the middle {:.0}×{:.0}, and resized", part[0], part[1]);
            (note, scaled(raster, part, width, height))
        }
        Resize::Letterbox => {
            let [inner_width, inner_height] = whole.map(|size| nearest(size * across.min(down)).max(1));
            let note = format!("Resized to {inner_width}×{inner_height}, and padded with black");
            (note, padded(&scaled(raster, whole, inner_width, inner_height), width, height))
        }
    };
    notes.push(format!("{note} to {width}×{height}."));
    result
}

fn nearest(size: f64) -> usize {
    size.round_ties_even() as usize
}

fn padded(inner: &Raster, width: usize, height: usize) -> Raster {
    let channels = inner.channels;
    let [left, top] = [width - inner.width, height - inner.height].map(|spare| nearest(spare as f64 / 2.0));
    let mut bytes = vec![0; width * height * channels];
    let rows = bytes.chunks_exact_mut(width * channels).skip(top);
    for (row, own) in rows.zip(inner.bytes.chunks_exact(inner.width * channels)) {
        row[left * channels..][..own.len()].copy_from_slice(own);
    }
    Raster { width, height, channels, bytes }
}

/// `part` is the width and height of the middle that is taken.
fn scaled(mut raster: Raster, part: [f64; 2], width: usize, height: usize) -> Raster {
    // Widening a very tall picture first would take more memory than either size does.
    let axes = if raster.height * width > MAX_PIXELS { [1, 0] } else { [0, 1] };
    for axis in axes {
        let (size, wanted, run) = match axis {
            0 => (&mut raster.width, width, raster.channels),
            _ => (&mut raster.height, height, raster.channels * raster.width),
        };
        raster.bytes = along_axis(&raster.bytes, *size, run, &windows(*size, part[axis], wanted));
        *size = wanted;
    }
    raster
}

/// For each new pixel, the first old one that it reads, and the weights from there on.
fn windows(size: usize, part: f64, wanted: usize) -> Vec<(usize, Vec<u32>)> {
    let margin = (size as f64 - part).max(0.0) / 2.0;
    let (start, end) = (margin as f32, (margin + part) as f32);
    let step = f64::from(end - start) / wanted as f64;
    let radius = step.max(1.0);
    let window = |at: usize| {
        let centre = f64::from(start) + (at as f64 + 0.5) * step;
        let (first, end) = ((centre - radius + 0.5) as usize, size.min((centre + radius + 0.5) as usize));
        let triangle = (first..end).map(|old| (1.0 - ((old as f64 + 0.5 - centre) / radius).abs()).max(0.0));
        let sum: f64 = triangle.clone().sum();
        (
            first.min(end),
            triangle.map(|weight| (weight / sum * f64::from(1 << PRECISION) + 0.5) as u32).collect(),
        )
    };
    (0..wanted).map(window).collect()
}

/// Resizes an axis of `size` steps, each of which is `run` bytes long.
fn along_axis(bytes: &[u8], size: usize, run: usize, windows: &[(usize, Vec<u32>)]) -> Vec<u8> {
    let (mut result, mut sums) = (Vec::with_capacity(bytes.len() / size * windows.len()), vec![0u32; run]);
    for line in bytes.chunks_exact(size * run) {
        for (first, weights) in windows {
            sums.fill(1 << (PRECISION - 1));
            for (old, &weight) in line[first * run..].chunks_exact(run).zip(weights) {
                sums.iter_mut().zip(old).for_each(|(sum, &byte)| *sum += weight * u32::from(byte));
            }
            result.extend(sums.iter().map(|sum| (sum >> PRECISION).min(255) as u8));
        }
    }
    result
}
