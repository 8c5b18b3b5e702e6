//! Between the real numbers that a user sees and a constant's bytes. A number that does not fit is refused, not clipped.

use half::{bf16, f16};

use super::MAX_TYPED;
use crate::edit::Outcome;
use crate::graph::{Coding, Tensor};

#[derive(Clone, Copy)]
pub enum Number {
    /// Kept apart, since a float64 would round a large INT64.
    Whole(i128),
    Real(f64),
}

impl Number {
    pub fn parse(text: &str) -> Outcome<Number> {
        let text = text.to_lowercase();
        let whole = text.parse().ok().or(text.parse::<bool>().ok().map(i128::from));
        let number = whole.map(Number::Whole).or(text.parse().ok().map(Number::Real));
        number.ok_or_else(|| format!("{text:?} is no number."))
    }

    fn real(self) -> f64 {
        match self {
            Number::Whole(whole) => whole as f64,
            Number::Real(real) => real,
        }
    }
}

/// The scale and zero point of each element.
struct Scales<'a> {
    tensor: &'a Tensor,
    /// How many elements in a row share them.
    run: u64,
}

impl Scales<'_> {
    fn of(tensor: &Tensor) -> Outcome<Scales<'_>> {
        let Some(quantization) = tensor.effective_quantization().filter(|own| own.uniform().is_none()) else {
            return Ok(Scales { tensor, run: u64::MAX });
        };
        let axis = quantization.axis_at_rank(tensor.shape.len());
        let is_per_axis = quantization.details.is_none()
            && tensor.shape.get(axis).is_some_and(|&size| size as usize == quantization.scale.len());
        if !is_per_axis {
            let scheme = quantization.summary();
            return Err(format!(
                "It is quantized with {scheme}, so it takes only stored values, from a .npy file."
            ));
        }
        let run = tensor.shape[axis + 1..].iter().fold(1u64, |run, &size| run.saturating_mul(size as u64));
        Ok(Scales { tensor, run: run.max(1) })
    }

    fn at(&self, index: u64) -> Option<(f64, i64)> {
        let quantization = self.tensor.effective_quantization()?;
        let channel = (index / self.run) as usize % quantization.scale.len();
        let zero_point = quantization.zero_point.get(channel).or(quantization.zero_point.first());
        Some((quantization.scale[channel].into(), zero_point.copied().unwrap_or(0)))
    }
}

/// `tensor`, with as many of `numbers` as its shape takes.
pub fn stored(tensor: Tensor, numbers: &mut dyn Iterator<Item = Number>) -> Outcome<Tensor> {
    let dtype = tensor.dtype;
    let coding = Coding::of(dtype).filter(|coding| !matches!(coding, Coding::E4m3 | Coding::E5m2));
    let coding =
        coding.ok_or_else(|| format!("It holds {dtype}, which cannot be made from plain numbers."))?;
    let (scales, bits) = (Scales::of(&tensor)?, coding.bits());
    let mut bytes = Vec::new();
    for (index, number) in (0..tensor.element_count().unwrap_or(0)).zip(numbers) {
        let code = code(coding, number, scales.at(index)).map_err(|range| {
            format!(
                "The value {:?} at position {index} does not fit: the constant holds {range}.",
                number.real()
            )
        })?;
        match (index * bits % 8, bytes.last_mut()) {
            (shift @ 1.., Some(last)) => *last |= (code as u8) << shift,
            _ => bytes.extend(&code.to_le_bytes()[..bits.div_ceil(8) as usize]),
        }
    }
    Ok(Tensor { data: (!bytes.is_empty()).then(|| bytes.into()), ..tensor })
}

/// The error says what would fit.
fn code(coding: Coding, number: Number, scale: Option<(f64, i64)>) -> Result<u64, String> {
    let real = number.real();
    let (least, greatest): (i128, i128) = match coding {
        Coding::Bool => (0, 1),
        Coding::Signed(bits) => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        Coding::Unsigned(bits) => (0, (1 << bits) - 1),
        _ => {
            let (code, greatest) = match coding {
                Coding::F16 => (f16::from_f64(real).to_bits().into(), f16::MAX.to_f32()),
                Coding::Bf16 => (bf16::from_f64(real).to_bits().into(), bf16::MAX.to_f32()),
                Coding::F32 => ((real as f32).to_bits().into(), f32::MAX),
                _ => return Ok(real.to_bits()),
            };
            let overflows = real.is_finite() && coding.number(code).is_infinite();
            return if overflows { Err(format!("at most ±{greatest:?}")) } else { Ok(code) };
        }
    };
    let whole = |real: f64| (real.fract() == 0.0).then_some(real as i128);
    let value = match (number, scale) {
        (_, Some((scale, zero_point))) => whole((real / scale).round() + zero_point as f64),
        (Number::Whole(value), None) => Some(value),
        (Number::Real(real), None) => whole(real),
    };
    let fitting = value.filter(|value| (least..=greatest).contains(value));
    fitting.map(|value| value as u64 & u64::MAX >> (64 - coding.bits())).ok_or_else(|| match scale {
        None => format!("whole numbers from {least} to {greatest}"),
        Some((scale, zero_point)) => {
            let [low, high] =
                [least, greatest].map(|end| ((end - i128::from(zero_point)) as f64 * scale) as f32);
            format!("{low:?} to {high:?} at its scale")
        }
    })
}

/// A small constant's values as they would be typed. Typed back, they give the same bytes.
pub fn as_text(tensor: &Tensor) -> Option<String> {
    let count = tensor.element_count().filter(|&count| count <= MAX_TYPED)?;
    let (coding, bytes, scales) = (Coding::of(tensor.dtype)?, tensor.bytes().ok()?, Scales::of(tensor).ok()?);
    let text = |index| {
        let own = coding.code_at(&bytes, index * coding.bits());
        let Some(pair @ (scale, zero_point)) = scales.at(index) else { return coding.text(own) };
        let real = (coding.number(own) - zero_point as f64) * scale;
        let short = format!("{:?}", real as f32);
        let is_enough = Number::parse(&short).is_ok_and(|number| code(coding, number, Some(pair)) == Ok(own));
        if is_enough { short } else { format!("{real:?}") }
    };
    let mut rows: Vec<_> = (0..count).map(text).collect();
    for &size in tensor.shape.iter().rev().filter(|_| count > 0) {
        rows = rows.chunks(size as usize).map(|row| format!("[{}]", row.join(", "))).collect();
    }
    Some(rows.pop().unwrap_or("[]".into()))
}
