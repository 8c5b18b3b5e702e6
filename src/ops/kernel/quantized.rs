//! The scales, zero points and clamps that kernels share.

use std::borrow::Cow;

use super::KernelContext;
use crate::graph::Tensor;
use crate::ops::{ActivationSupport, definition_for};
use crate::schema::DType;
use crate::tensor::{Array, EvalError, Evaluated, unsupported};

/// As LiteRT reads them: both are 0 unless the tensor has exactly one scale.
fn scale_and_zero(tensor: &Tensor) -> (f32, i32) {
    let uniform = tensor.quantization.as_ref().and_then(|quantization| quantization.uniform());
    uniform.map_or((0.0, 0), |(scale, zero)| (scale, zero as i32))
}

impl<'a> KernelContext<'a> {
    /// The numbers that a float or quantized operand stands for.
    pub fn real_floats(&self, operand: usize) -> Evaluated<Cow<'a, [f32]>> {
        let (dtype, tensor) = (self.dtype(operand)?, self.tensor(operand)?);
        if !dtype.is_float() && !tensor.is_quantized() {
            return Err(unsupported(format_args!("kernel for {dtype}")));
        }
        self.array(operand)?.reals(tensor)
    }

    /// The first output, rounded or quantized from these numbers.
    pub fn float_result(&self, reals: Vec<f32>) -> Evaluated {
        self.float_output(0, reals)
    }

    /// Like `float_result`, for any output.
    pub fn float_output(&self, output: usize, reals: Vec<f32>) -> Evaluated {
        match (self.output_dtype(output)?, self.output_shape(output)?) {
            (DType::F32, shape) => Array::new(DType::F32, shape, reals),
            (dtype, shape) => Array::from_reals(dtype, shape, &reals, self.output_tensor(output)?),
        }
    }

    /// An operand's scale and zero point. Both are 0 unless it has exactly one scale.
    pub fn scale_and_zero(&self, operand: usize) -> Evaluated<(f32, i32)> {
        self.tensor(operand).map(scale_and_zero)
    }

    /// Like `scale_and_zero`, for the first output.
    pub fn output_scale_and_zero(&self) -> Evaluated<(f32, i32)> {
        self.output_tensor(0).map(scale_and_zero)
    }

    /// The bounds of the fused activation. Even without one, kernels clamp to the largest finite float.
    pub fn activation_range(&self) -> Evaluated<(f32, f32)> {
        let (op, activation) = (self.node.op, self.node.activation());
        match (definition_for(op).activation, activation.bounds()) {
            (ActivationSupport::Refuses, _) if !activation.is_none() => {
                Err(EvalError::Invalid(format!("{op} refuses the activation {activation}")))
            }
            (_, Some((low, high))) => Ok((low.max(f32::MIN), high.min(f32::MAX))),
            (ActivationSupport::Clamps, None) => Ok((f32::MIN, f32::MAX)),
            (_, None) => Err(unsupported(format_args!("kernel for the activation {activation}"))),
        }
    }

    /// The least and greatest stored number that the fused activation leaves in the quantized first output.
    pub fn stored_activation_range(&self) -> Evaluated<(i32, i32)> {
        let ((low, high), (scale, zero)) = (self.activation_range()?, self.output_scale_and_zero()?);
        let dtype = self.output_dtype(0)?;
        let (least, greatest) =
            dtype.integer_range().ok_or_else(|| unsupported(format_args!("kernel for {dtype}")))?;
        let stored = |bound: f32, end: i64| match bound.abs() == f32::MAX {
            true => end,
            false => ((bound / scale).round() as i64).saturating_add(zero.into()),
        };
        let narrowed = |bound: i64| bound.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        Ok((narrowed(stored(low, least).max(least)), narrowed(stored(high, greatest).min(greatest))))
    }
}
