//! The real numbers that two constants stand for, compared piece by piece.

use std::io;

use serde::Serialize;

use crate::analysis::weights::Weights;
use crate::graph::{Graph, Tensor, TensorId, Unreadable};
use crate::schema::DType;
use crate::tensor::Affine;

/// How many elements are in memory at once. The number is even, so that a piece of 4-bit numbers starts on a byte.
const PIECE: u64 = 1 << 16;
const MAX_SPELLED: u64 = 8;
/// Fewer signs would agree by chance.
const MIN_SIGNS: u32 = 12;

/// A constant's values, dequantized.
pub struct Reals<'a> {
    tensor: &'a Tensor,
    affine: Option<Affine>,
    /// Used in place of `affine` where the scales are in tensors of their own.
    blockwise: Option<Weights>,
    count: u64,
}

/// How far apart two constants of one shape are.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Distance {
    pub values: u64,
    pub differing: u64,
    /// The largest difference between finite values.
    pub largest_difference: f64,
    /// The largest finite magnitude on either side.
    pub largest_value: f64,
    /// Values that differ, and are infinite or NaN on some side.
    pub not_finite: u64,
    /// Whether every difference is one that rounding to the coarser type makes.
    #[serde(skip)]
    pub is_rounding: bool,
}

/// Which of the first values are positive, and which negative. Quantizing and scaling keep that.
#[derive(Clone, Copy, Default)]
pub struct Signs([u64; 2]);

impl Signs {
    pub fn agree(self, other: Signs) -> bool {
        let ([up, down], [other_up, other_down]) = (self.0, other.0);
        (up & other_down | down & other_up) == 0
            && (up & other_up | down & other_down).count_ones() >= MIN_SIGNS
    }
}

impl<'a> Reals<'a> {
    /// `None` for a type, an encoding or a kind of quantization that we do not decode.
    pub fn of(graph: &'a Graph, id: TensorId) -> Option<Reals<'a>> {
        let tensor = graph.tensor(id);
        tensor.dense_data().ok()?;
        let count = tensor.element_count().filter(|&count| usize::try_from(count).is_ok())?;
        if tensor.effective_quantization().is_some_and(|quantization| quantization.details.is_some()) {
            let weights =
                Weights::stored(graph, id).and_then(|weights| weights.dequantized(graph, id)).ok()?;
            weights.scales()?;
            return Some(Reals { tensor, affine: None, blockwise: Some(weights), count });
        }
        let dtype = tensor.dtype;
        (dtype.is_float() || dtype == DType::Bool || dtype.is_integer() && dtype != DType::U64)
            .then_some(())?;
        let shape: Vec<_> = tensor.shape.iter().map(|&size| i64::from(size)).collect();
        let affine = if count == 0 { None } else { Affine::of(tensor, &shape).ok()? };
        Some(Reals { tensor, affine, blockwise: None, count })
    }

    fn read(&self, start: u64, most: u64) -> io::Result<Vec<f64>> {
        let count = most.min(self.count - start);
        if let Some(weights) = &self.blockwise {
            return weights.numbers_from(start, count).map_err(io::Error::other);
        }
        let mut values = self.stored(start, count).map_err(io::Error::other)?;
        if let Some(affine) = &self.affine {
            (start as usize..).zip(&mut values).for_each(|(at, value)| *value = affine.real(at, *value));
        }
        Ok(values)
    }

    pub fn floats(&self) -> io::Result<Vec<f32>> {
        let mut floats = Vec::new();
        for start in (0..self.count).step_by(PIECE as usize) {
            floats.extend(self.read(start, PIECE)?.into_iter().map(|value| value as f32));
        }
        Ok(floats)
    }

    fn stored(&self, start: u64, count: u64) -> Result<Vec<f64>, Unreadable> {
        let (dtype, bits) = (self.tensor.dtype, self.tensor.dtype.bits().unwrap_or(0));
        let data = self.tensor.dense_data()?.slice(start * bits / 8, (count * bits).div_ceil(8));
        let piece = Tensor { shape: vec![count as i32], data, ..Tensor::new("", dtype) };
        Ok(match dtype {
            DType::F64 => piece.bytes()?.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect(),
            _ if dtype.is_float() => piece.floats()?.into_iter().map(f64::from).collect(),
            _ => piece.ints()?.into_iter().map(|value| value as f64).collect(),
        })
    }

    /// How far storing them this way may have moved the values that begin at `start`.
    fn rounding(&self, start: u64, values: &[f64]) -> io::Result<Vec<f64>> {
        let count = values.len();
        let steps = match (&self.blockwise, &self.affine) {
            (Some(weights), _) => weights.steps_from(start, count as u64).map_err(io::Error::other)?,
            (_, Some(affine)) => {
                (start as usize..).take(count).map(|at| affine.real(at, 1.0) - affine.real(at, 0.0)).collect()
            }
            _ => Vec::new(),
        };
        let slack = |(at, value): (usize, &f64)| match (steps.get(at), self.tensor.dtype) {
            // Converters divide by the scale in float32.
            (Some(step), _) => step.abs() * 0.501 + value.abs() * 3e-7,
            (_, DType::F16) => (value.abs() / 2048.0).max(3e-8),
            (_, DType::Bf16) => value.abs() / 256.0,
            _ => 0.0,
        };
        Ok(values.iter().enumerate().map(slack).collect())
    }

    pub fn signs(&self) -> io::Result<Signs> {
        let mut signs = [0; 2];
        for (at, value) in self.read(0, 64)?.into_iter().enumerate() {
            signs[0] |= u64::from(value > 0.0) << at;
            signs[1] |= u64::from(value < 0.0) << at;
        }
        Ok(Signs(signs))
    }

    /// `0.5` or `[1, 2]`, if there are few.
    pub fn spelled(&self) -> io::Result<Option<String>> {
        if self.count > MAX_SPELLED {
            return Ok(None);
        }
        let texts: Vec<_> = match self.tensor.dtype {
            DType::F64 => self.read(0, MAX_SPELLED)?.iter().map(|value| format!("{value:?}")).collect(),
            dtype if dtype.is_float() || self.affine.is_some() || self.blockwise.is_some() => {
                self.read(0, MAX_SPELLED)?.iter().map(|&value| format!("{:?}", value as f32)).collect()
            }
            _ => self.tensor.ints().map_err(io::Error::other)?.iter().map(i64::to_string).collect(),
        };
        let texts = texts.join(", ");
        Ok(Some(if self.tensor.shape.is_empty() { texts } else { format!("[{texts}]") }))
    }

    /// Both must have the same number of elements.
    pub fn distance(&self, other: &Reals, is_requantized: bool) -> io::Result<Distance> {
        // Between two tensors that are stored alike, no difference is due to rounding.
        let is_recoded = self.tensor.dtype != other.tensor.dtype || is_requantized;
        let mut distance = Distance { values: self.count, is_rounding: is_recoded, ..Distance::default() };
        for start in (0..self.count).step_by(PIECE as usize) {
            let (ours, theirs) = (self.read(start, PIECE)?, other.read(start, PIECE)?);
            let (our_slack, their_slack) = match distance.is_rounding {
                true => (self.rounding(start, &ours)?, other.rounding(start, &theirs)?),
                false => Default::default(),
            };
            for (at, (&a, &b)) in ours.iter().zip(&theirs).enumerate() {
                let differs = a != b && !(a.is_nan() && b.is_nan());
                distance.differing += u64::from(differs);
                if a.is_finite() && b.is_finite() {
                    let gap = (a - b).abs();
                    distance.largest_value = distance.largest_value.max(a.abs()).max(b.abs());
                    distance.largest_difference = distance.largest_difference.max(gap);
                    distance.is_rounding = distance.is_rounding && gap <= our_slack[at] + their_slack[at];
                } else if differs {
                    (distance.not_finite, distance.is_rounding) = (distance.not_finite + 1, false);
                }
            }
        }
        Ok(distance)
    }
}

impl Distance {
    pub fn describe(&self) -> String {
        let Distance { values, differing, largest_difference, largest_value, not_finite, .. } = *self;
        let mut text = match self.is_rounding {
            true => "rounded".into(),
            false => format!("{differing} of {values} values differ"),
        };
        if largest_difference > 0.0 {
            let percent = two_digits(100.0 * largest_difference / largest_value);
            text += &format!(" by up to {}, {percent}% of the largest", two_digits(largest_difference));
        }
        if not_finite > 0 {
            text += &format!("; {not_finite} infinite or NaN on one side");
        }
        text
    }
}

fn two_digits(value: f64) -> String {
    let rounded = format!("{value:.1e}");
    match rounded.parse::<f32>() {
        Ok(value @ 1e-3..1e6) => value.to_string(),
        _ => rounded,
    }
}
