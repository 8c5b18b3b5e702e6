//! TFLite Micro's operators that turn sound into features, all in integers. As there, the file gives their shapes.

use itertools::izip;

use super::{custom, option_map};
use crate::infer::custom_options;
use crate::ops::prelude::*;
use crate::ops::resources::identity;
use crate::tensor::fixed_fourier::FixedFourier;
use crate::tensor::{Scalar, element_count, unsigned_shape};

const fn signal(name: &'static str, operands: &'static [&'static str]) -> OpDef {
    custom(name, Category::Other, operands).types(&[Type::Stored])
}

pub const DEFINITIONS: &[OpDef] = &[
    signal("SignalWindow", &["input", "weights"]).kernel(One(window)),
    signal("SignalFftAutoScale", &["input"]).kernel(Each(auto_scale)),
    signal("SignalRfft", &["input"]).kernel(One(spectrum)),
    signal("SignalEnergy", &["input"]).kernel(One(energy)),
    signal(
        "SignalFilterBank",
        &["input", "weights", "unweights", "frequency starts", "weight starts", "widths"],
    )
    .kernel(One(filter_bank)),
    signal("SignalFilterBankSquareRoot", &["input", "scale bits"]).kernel(One(square_root)),
    signal("SignalFilterBankSpectralSubtraction", &["input"]).kernel(Each(subtract_noise)),
    signal("SignalPCAN", &["input", "noise", "gains"]).kernel(One(control_gain)),
    signal("SignalFilterBankLog", &["input"]).kernel(One(logarithm)),
];

/// The longest transform, and the most terms of a filter bank.
const MAX_LENGTH: usize = 1 << 20;

fn options<const COUNT: usize>(ctx: &KernelContext, names: [&str; COUNT]) -> Evaluated<[u32; COUNT]> {
    let options = option_map(ctx)?;
    Ok(names.map(|name| custom_options::int(&options[name]) as u32))
}

fn output<T: Scalar>(ctx: &KernelContext, position: usize, values: Vec<T>) -> Evaluated {
    let stored = ctx.output_tensor(position)?;
    Array::new(stored.dtype, &unsigned_shape(&stored.shape)?, values)
}

fn window(ctx: &KernelContext) -> Evaluated {
    let [shift] = options(ctx, ["shift"])?;
    let weigh = |(&x, &weight): (&i16, &i16)| {
        (i32::from(x) * i32::from(weight)).wrapping_shr(shift).clamp(-32768, 32767) as i16
    };
    output(ctx, 0, ctx.values(0)?.iter().zip(ctx.values(1)?.iter().cycle()).map(weigh).collect())
}

/// Shifts the samples left as far as they can go.
fn auto_scale(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let samples = ctx.values::<i16>(0)?;
    // The size of -32768 wraps around, so that the samples before it are forgotten.
    let larger = |peak: i16, &x: &i16| match x {
        x if x > peak => x,
        x if -i32::from(x) > i32::from(peak) => x.wrapping_neg(),
        _ => peak,
    };
    let peak = samples.iter().fold(0, larger);
    let places = if peak > 0 { peak.leading_zeros() - 1 } else { 0 };
    Ok(vec![
        output(ctx, 0, samples.iter().map(|x| x << places).collect())?,
        output(ctx, 1, vec![places as i32])?,
    ])
}

fn spectrum(ctx: &KernelContext) -> Evaluated {
    let (samples, width) = (ctx.values::<i16>(0)?, ctx.shape(0)?.last().map_or(1, |&width| width.max(1)));
    let length = options(ctx, ["fft_length"])?[0] as usize;
    if !length.is_power_of_two() || !(width.max(4)..=MAX_LENGTH).contains(&length) {
        return Err(unsupported(format_args!("transform of {width} samples with the length {length}")));
    }
    let count = element_count(&[samples.len() / width, length + 2])?;
    ensure_valid(
        ctx.output_tensor(0)?.element_count() == Some(count as u64),
        "its output does not fit its length",
    )?;
    let fourier = ctx.prepare(|| Ok(FixedFourier::new(length)))?;
    output(ctx, 0, samples.chunks_exact(width).flat_map(|row| fourier.spectrum(row)).collect())
}

/// Outside the band, TFLite Micro leaves whatever its memory held.
fn energy(ctx: &KernelContext) -> Evaluated {
    let [start, end] = options(ctx, ["start_index", "end_index"])?;
    let power = |(at, bin): (u32, &[i16; 2])| match (start..end).contains(&at) {
        true => bin.iter().map(|part| u32::from(part.unsigned_abs()).pow(2)).sum(),
        false => 0u32,
    };
    output(ctx, 0, (0..).zip(ctx.values(0)?.as_chunks().0).map(power).collect())
}

/// The filters are triangles. Each band of frequencies holds the falling side of one, and the rising side of the next.
fn filter_bank(ctx: &KernelContext) -> Evaluated {
    let (energies, sides) = (ctx.values::<u32>(0)?, [ctx.values::<i16>(1)?, ctx.values::<i16>(2)?]);
    let (mut sums, mut rising, mut terms) = (Vec::new(), 0u64, 0);
    for (&frequency, &weight, &width) in
        izip!(ctx.values::<i16>(3)?, ctx.values::<i16>(4)?, ctx.values::<i16>(5)?)
    {
        let band = |start: i16| usize::from(start as u16)..usize::from(start as u16) + width.max(0) as usize;
        terms += band(0).len();
        ensure_valid(terms <= MAX_LENGTH, "its bands are too wide")?;
        let side = |weights: &[i16]| {
            // A padded band may reach past the last frequency, with weights of 0.
            let pairs = weights.get(band(weight))?.iter().zip(energies.get(band(frequency).start..)?);
            Some(
                pairs
                    .map(|(&weight, &energy)| (weight as u64).wrapping_mul(energy.into()))
                    .fold(0, u64::wrapping_add),
            )
        };
        let (falling, next) = side(sides[0]).zip(side(sides[1])).ok_or_else(out_of_range)?;
        sums.push(std::mem::replace(&mut rising, next).wrapping_add(falling));
    }
    output(ctx, 0, sums.into_iter().skip(1).collect())
}

fn square_root(ctx: &KernelContext) -> Evaluated {
    let places = ctx.scalar(1)? as u32;
    let root = |&x: &u64| {
        let (root, greatest) = (x.isqrt(), if x >> 32 == 0 { 0xffff } else { 0xffff_ffff });
        ((root + u64::from(x - root * root > root)).min(greatest) as u32).wrapping_shr(places)
    };
    output(ctx, 0, ctx.values(0)?.iter().map(root).collect())
}

/// The noise is a moving average, which lasts from run to run. Even and odd channels smooth it differently.
fn subtract_noise(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let even = options(ctx, ["smoothing", "one_minus_smoothing"])?;
    let odd = options(ctx, ["alternate_smoothing", "alternate_one_minus_smoothing"])?;
    let [extra_bits, point, remaining, clamps] =
        options(ctx, ["smoothing_bits", "spectral_subtraction_bits", "min_signal_remaining", "clamping"])?;
    let (input, mut resources) = (ctx.values::<u32>(0)?, ctx.runtime.resources().borrow_mut());
    let noise = resources.noise.entry(identity(ctx.node)).or_default();
    noise.resize(input.len(), 0);
    let product = |a: u32, b: u32| u64::from(a) * u64::from(b);
    let clean = |(&x, noise, [gain, decay]): (&u32, &mut u32, [u32; 2])| {
        let signal = x.wrapping_shl(extra_bits);
        *noise = product(signal, gain).wrapping_add(product(*noise, decay)).wrapping_shr(point) as u32;
        if clamps != 0 {
            *noise = signal.min(*noise);
        }
        signal
            .saturating_sub(*noise)
            .wrapping_shr(extra_bits)
            .max(product(x, remaining).wrapping_shr(point) as u32)
    };
    let cleaned = izip!(input, noise.iter_mut(), [even, odd].into_iter().cycle()).map(clean).collect();
    Ok(vec![output(ctx, 0, cleaned)?, output(ctx, 1, noise.clone())?])
}

/// Per-channel amplitude normalization. The table has the gains for 0 to 2, and then a parabola for each power of two.
fn control_gain(ctx: &KernelContext) -> Evaluated {
    let ([shift], table) = (options(ctx, ["snr_shift"])?, ctx.values::<i16>(2)?);
    ensure_valid(table.len() >= 125, "its table must hold 125 values")?;
    let gain = |noise: u32| {
        if noise <= 2 {
            return table[noise as usize];
        }
        let [constant, slope, curve] =
            [0, 1, 2].map(|at| i32::from(table[4 * noise.ilog2() as usize - 2 + at]));
        let fraction = (noise << noise.leading_zeros() >> 21 & 0x3ff) as i32;
        let rise = (((curve * fraction) >> 5) + (slope << 5)).wrapping_mul(fraction);
        ((rise.wrapping_add(1 << 14) >> 15) + constant) as i16
    };
    let shrunk = |(&x, &noise): (&u32, &u32)| match (u64::from(x) * u64::from(gain(noise) as u32))
        .wrapping_shr(shift) as u32
    {
        ratio @ ..8192 => (ratio * ratio) >> 20,
        ratio => (ratio >> 6) - 64,
    };
    output(ctx, 0, ctx.values(0)?.iter().zip(ctx.values(1)?).map(shrunk).collect())
}

/// Logarithms have 16 bits after the point. The mantissa's is the mantissa itself, corrected at 128 places.
fn logarithm(ctx: &KernelContext) -> Evaluated {
    let [scale, places] = options(ctx, ["output_scale", "input_correction_bits"])?;
    let correction = |step: i32| {
        let fraction = f64::from(step) / 128.0;
        (65536.0 * (libm::log2(1.0 + fraction) - fraction)).round() as i32
    };
    let log = |x: &u32| {
        let x = x.wrapping_shl(places).max(1);
        let fraction = (x << x.leading_zeros() >> 15 & 0xffff) as i32;
        let (low, high) = (correction(fraction >> 9), correction((fraction >> 9) + 1));
        let binary = (x.ilog2() << 16) as i32 + fraction + low + (((high - low) * (fraction & 511)) >> 16);
        // The factor is ln 2.
        let natural = ((45426 * i64::from(binary) + (1 << 15)) >> 16) as u32;
        (scale.wrapping_mul(natural).wrapping_add(1 << 15) >> 16).min(32767) as i16
    };
    output(ctx, 0, ctx.values(0)?.iter().map(log).collect())
}
