//! The kernels of AudioSpectrogram and Mfcc. Both compute in float64.

use std::f64::consts::{PI, TAU};

use super::option_map;
use crate::infer::custom_options::int;
use crate::ops::prelude::*;
use crate::tensor::fourier::Fourier;

/// Each frame goes through a periodic Hann window, and is padded with zeros to a power of two.
pub fn spectrogram(ctx: &KernelContext) -> Evaluated {
    let (options, samples, [channels, frames, bins]) =
        (option_map(ctx)?, ctx.values::<f32>(0)?, ctx.output_sizes()?);
    let [size, stride] = ["window_size", "stride"].map(|name| int(&options[name]) as usize);
    let is_squared = int(&options["magnitude_squared"]) != 0;
    let (window, fourier) = &*ctx.prepare(|| {
        let window = (0..size).map(|at| 0.5 - 0.5 * libm::cos(TAU * at as f64 / size as f64));
        Ok((Vec::from_iter(window), Fourier::of_length(size.next_power_of_two())))
    })?;
    let (mut spectrum, mut results) =
        (vec![[0.0; 2]; size.next_power_of_two()], Vec::with_capacity(ctx.count()?));
    for (channel, frame) in iproduct!(0..channels, 0..frames) {
        let frame = samples[frame * stride * channels + channel..].iter().step_by(channels);
        fourier
            .transform(&mut frame.zip(window).map(|(&x, share)| [f64::from(x) * share, 0.0]), &mut spectrum);
        let powers = spectrum[..bins].iter().map(|[re, im]| (re * re + im * im) as f32);
        results.extend(powers.map(|power| if is_squared { power } else { power.sqrt() }));
    }
    ctx.result(results)
}

/// Far more than any filter bank has. It bounds the table of cosines.
const MAX_BANDS: i64 = 1 << 10;

fn mel(hertz: f64) -> f64 {
    1127.0 * libm::log1p(hertz / 700.0)
}

/// The cosine transform of the logarithms of triangular bands, which are evenly spaced in mels.
pub fn cepstrum(ctx: &KernelContext) -> Evaluated {
    let (options, rate, [.., bins]) = (option_map(ctx)?, ctx.scalar(1)?, ctx.sizes::<3>(0)?);
    let [low, high] =
        ["lower_frequency_limit", "upper_frequency_limit"].map(|name| int(&options[name]) as f64);
    let (bands, [.., coefficients]) = (int(&options["filterbank_channel_count"]), ctx.output_sizes::<3>()?);
    if bands > MAX_BANDS {
        return Err(unsupported(format_args!("Mfcc with more than {MAX_BANDS} bands")));
    }
    let hertz_per_bin = 0.5 * rate / (bins - 1) as f64;
    let used = (1.5 + low / hertz_per_bin) as usize..=(high / hertz_per_bin) as usize;
    let is_sound = rate > 0.0 && bins > 1 && 0.0 <= low && low < high && *used.end() < bins;
    ensure_valid(is_sound, "the frequency limits do not fit the spectrogram")?;
    ensure_valid(coefficients as i64 <= bands, "there are more coefficients than bands")?;

    // A bin lies between two of the bands' centres, with the limits as outer ones, and is shared by both.
    let bands = bands as usize;
    let spacing = (mel(high) - mel(low)) / (bands + 1) as f64;
    let shares = Vec::from_iter(used.map(|bin| {
        let position = (mel(bin as f64 * hertz_per_bin) - mel(low)) / spacing;
        let below = (position as usize).min(bands);
        (bin, below, position - below as f64)
    }));
    let cosine = |(k, band)| {
        libm::cos(PI / bands as f64 * k as f64 * (band as f64 + 0.5)) * (2.0 / bands as f64).sqrt()
    };
    let cosines = Vec::from_iter(iproduct!(0..coefficients, 0..bands).map(cosine));

    let (mut levels, mut results) = (vec![0.0; bands + 2], Vec::with_capacity(ctx.count()?));
    for frame in ctx.values::<f32>(0)?.chunks_exact(bins) {
        levels.fill(0.0);
        for &(bin, below, share) in &shares {
            let magnitude = f64::from(frame[bin]).sqrt();
            levels[below] += magnitude * (1.0 - share);
            levels[below + 1] += magnitude * share;
        }
        levels.iter_mut().for_each(|level| *level = libm::log(if *level < 1e-12 { 1e-12 } else { *level }));
        let coefficient = |row: &[f64]| row.iter().zip(&levels[1..]).map(|(a, b)| a * b).sum::<f64>() as f32;
        results.extend(cosines.chunks_exact(bands).map(coefficient));
    }
    ctx.result(results)
}
