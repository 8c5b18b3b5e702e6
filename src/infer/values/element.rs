use num_integer::Integer;

use crate::infer::Dim;
use crate::schema::DType;

/// One element of a tensor whose values are followed.
#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    /// An integer, or a bool as 0 or 1.
    Int(Dim),
    Float(f32),
    /// A float that depends on symbols, as `0.5 * H` does. The denominator is positive. Sizes are taken
    /// to be below 2^24, where a float32 holds every integer.
    Ratio(Dim, i64),
}

impl Element {
    pub const UNKNOWN: Element = Element::Int(Dim::Unknown);

    pub fn to_dim(&self) -> Dim {
        match self {
            Element::Int(dim) => dim.clone(),
            _ => Dim::Unknown,
        }
    }

    /// The expression in it, if there is one.
    pub fn dim(&self) -> Option<&Dim> {
        match self {
            Element::Int(dim) | Element::Ratio(dim, _) => Some(dim),
            Element::Float(_) => None,
        }
    }

    pub(super) fn ratio(numerator: Dim, denominator: i64) -> Element {
        match numerator {
            Dim::Unknown => Element::UNKNOWN,
            Dim::Int(value) => Element::Float(value as f32 / denominator as f32),
            _ if numerator.floor_mod(denominator) == 0 => Element::Ratio(numerator.floor_div(denominator), 1),
            _ => Element::Ratio(numerator, denominator),
        }
    }

    /// A float as a small fraction, if float32 arithmetic on it does not round.
    pub(super) fn as_exact_fraction(&self) -> Option<(Dim, i64)> {
        const FINEST: i64 = 256;
        match *self {
            Element::Ratio(ref numerator, denominator) => {
                (FINEST % denominator == 0).then(|| (numerator.clone(), denominator))
            }
            Element::Float(value) => {
                let scaled = Some(value * FINEST as f32)
                    .filter(|scaled| scaled.fract() == 0.0 && value.abs() <= 4096.0)?
                    as i64;
                let common = scaled.gcd(&FINEST);
                Some(((scaled / common).into(), FINEST / common))
            }
            Element::Int(_) => None,
        }
    }

    /// What a tensor of this type holds after a CAST. A number that would wrap around is unknown.
    pub(super) fn stored_as(self, dtype: DType) -> Element {
        let integer = match (self, dtype) {
            (Element::Int(dim), DType::F32) => return Element::ratio(dim, 1),
            (float, DType::F32) => return float,
            (Element::Float(value), DType::Bool) => i64::from(value != 0.0).into(),
            (Element::Int(dim) | Element::Ratio(dim, _), DType::Bool) => {
                truth(dim.surely_differs(0), dim == 0)
            }
            // Beyond that, `as` would saturate, where kernels are undefined.
            (Element::Float(value), _) if value.abs() < i64::MAX as f32 => (value as i64).into(),
            (Element::Ratio(dim, denominator), _) if denominator == 1 || dim.surely_at_least(0) => {
                dim.floor_div(denominator)
            }
            (Element::Int(dim), _) => dim,
            _ => Dim::Unknown,
        };
        let (least, greatest) = dtype.integer_range().unwrap_or((0, 1));
        let fits = match integer.as_int() {
            Some(value) => (least..=greatest).contains(&value),
            // The runtime itself keeps sizes in an INT32.
            None => {
                matches!(dtype, DType::I32 | DType::I64)
                    || (integer.surely_at_least(least) && integer.surely_at_most(greatest))
            }
        };
        if fits { Element::Int(integer) } else { Element::UNKNOWN }
    }
}

/// 1, 0 or unknown.
pub(super) fn truth(surely: bool, surely_not: bool) -> Dim {
    (surely || surely_not).then(|| Dim::Int(surely.into())).into()
}
