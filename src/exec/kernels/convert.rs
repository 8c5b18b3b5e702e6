//! Operators that change how numbers are stored.

use super::Family;
use super::Kernel::{Real, Stored};
use crate::exec::{Outcome, Task, require};
use crate::schema::{FakeQuant, Op};

pub const KERNELS: Family = &[
    (Op::QUANTIZE, Real(|task| Ok(task.real(0)?.into_owned()))),
    (Op::DEQUANTIZE, Real(dequantize)),
    (Op::CAST, Stored(cast)),
    (Op::FAKE_QUANT, Real(fake_quantize)),
];

fn dequantize(task: &Task) -> Outcome {
    let input = task.tensor(0)?;
    require(input.dtype.is_float() || input.is_quantized(), "the integers have no scale")?;
    Ok(task.real(0)?.into_owned())
}

/// An integer that does not fit wraps around, and a float saturates.
fn cast(task: &Task) -> Outcome {
    let input = task.array(0)?;
    let convert = |&value: &f64| match task.dtype.integer_range() {
        Some((least, greatest)) if input.dtype.is_integer() => {
            let (least, span) = (i128::from(least), i128::from(greatest) - i128::from(least) + 1);
            ((value as i128 - least).rem_euclid(span) + least) as f64
        }
        Some((least, greatest)) => value.trunc().min(greatest as f64).max(least as f64),
        None => value,
    };
    Ok(input.values.iter().map(convert).collect())
}

/// The range moves a little, so that zero is one of its levels.
fn fake_quantize(task: &Task) -> Outcome {
    let (min, max, bits) =
        (task.node.get(FakeQuant::MIN), task.node.get(FakeQuant::MAX), task.node.get(FakeQuant::NUM_BITS));
    require(min < max && (1..=24).contains(&bits), "FAKE_QUANT has no levels")?;
    require(!task.node.get(FakeQuant::NARROW_RANGE), "FAKE_QUANT refuses a narrow range")?;
    let top = ((1 << bits) - 1) as f32;
    let scale = (max - min) / top;
    let zero = (-min / scale).clamp(0.0, top).round();
    let (low, high) = (-zero * scale, (top - zero) * scale);
    let level = |x: f32| ((x.max(low).min(high) - low) * (1.0 / scale)).round() * scale + low;
    Ok(task.real(0)?.iter().map(|&x| level(x as f32).into()).collect())
}
