//! How a tensor stores real numbers.

use std::fmt;
use std::rc::Rc;

use crate::graph::{Quantization, Tensor};
use crate::schema::DType::{self, F16, F32, I8, I16, I32, U8};

#[derive(Clone, Copy, PartialEq)]
pub struct Form {
    pub dtype: DType,
    /// The scale and zero point. Floats have none, and nor do bytes that stand for themselves.
    pub quantization: Option<(f32, i64)>,
}

impl Form {
    pub const FLOAT: Form = Form { dtype: F32, quantization: None };
    /// The whole numbers from 0 to 255.
    pub const PIXELS: Form = Form { dtype: U8, quantization: Some((1.0, 0)) };

    /// `None` for what no operator converts: other types, wider plain integers, and several or invalid scales.
    pub fn of(tensor: &Tensor) -> Option<Form> {
        let quantization = match tensor.effective_quantization() {
            Some(quantization) => Some(quantization.uniform()?),
            None => None,
        };
        let form = Form { dtype: tensor.dtype, quantization };
        match form.dtype {
            F32 | F16 => Some(form),
            I8 | U8 if quantization.is_none() => Some(form),
            I8 | U8 | I16 | I32 => form.is_valid().then_some(form),
            _ => None,
        }
    }

    /// Whether it has a positive scale, and a zero point that its type can hold.
    pub fn is_valid(self) -> bool {
        let (least, greatest) = self.limits();
        self.quantization.is_some_and(|(scale, zero)| {
            scale.is_normal() && scale > 0.0 && (least..=greatest).contains(&zero)
        })
    }

    /// The finest form of an integer type that holds these values, and 0.
    pub fn spanning(dtype: DType, (low, high): (f32, f32)) -> Option<Form> {
        let (least, greatest) = dtype.integer_range()?;
        let quantization = if matches!(dtype, I8 | U8) {
            let scale = (high.max(0.0) - low.min(0.0)) / 255.0;
            (scale, least + (-low.min(0.0) / scale).round().min(255.0) as i64)
        } else {
            (high.max(-low) / greatest as f32, 0)
        };
        Some(Form { dtype, quantization: Some(quantization) }).filter(|form| low < high && form.is_valid())
    }

    pub fn has_bytes(self) -> bool {
        matches!(self.dtype, I8 | U8)
    }

    pub fn is_plain(self) -> bool {
        self.has_bytes() && self.quantization.is_none()
    }

    pub fn scale_and_zero(self) -> (f32, i64) {
        self.quantization.unwrap_or((1.0, 0))
    }

    fn limits(self) -> (i64, i64) {
        self.dtype.integer_range().unwrap_or_default()
    }

    /// The least and the greatest value of an integer form.
    pub fn range(self) -> (f32, f32) {
        let ((scale, zero), (least, greatest)) = (self.scale_and_zero(), self.limits());
        ((least - zero) as f32 * scale, (greatest - zero) as f32 * scale)
    }

    /// The values of this 8-bit form, in INT8 or UINT8.
    pub fn shifted_to(self, dtype: DType) -> Form {
        let ((scale, zero), other) = (self.scale_and_zero(), Form { dtype, ..self });
        Form { dtype, quantization: Some((scale, zero - self.limits().0 + other.limits().0)) }
    }

    /// Whether both have 8 bits, and hold the same values.
    pub fn is_twin_of(self, other: Form) -> bool {
        self.has_bytes() && other.has_bytes() && self.shifted_to(U8) == other.shifted_to(U8)
    }

    /// Whether equal stored numbers mean equal values in both.
    pub fn is_like(self, other: Form) -> bool {
        self.dtype == other.dtype && self.scale_and_zero() == other.scale_and_zero()
    }

    pub fn given_to(self, tensor: &Tensor) -> Tensor {
        let quantization =
            self.quantization.map(|(scale, zero)| Rc::new(Quantization::per_tensor(scale, zero)));
        Tensor { dtype: self.dtype, quantization, ..tensor.clone() }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.quantization {
            Some((scale, zero)) => write!(f, "{} with scale {scale} and zero point {zero}", self.dtype),
            None => write!(f, "{}", self.dtype),
        }
    }
}
