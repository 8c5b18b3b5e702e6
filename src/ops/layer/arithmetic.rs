//! Which arithmetic a layer has. It follows from the types and the quantization of its operands.

use super::Layer;
use crate::graph::{Quantization, Tensor};
use crate::ops::prelude::*;
use crate::ops::{WEIGHTS, definition_for};

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    /// On real values in float32. It also serves what LiteRT has no kernel for, such as float16.
    Float,
    /// The float input is quantized to int8 as the layer runs.
    Hybrid,
    Quantized,
    /// Plain sums of int8 products.
    Sums,
}

fn is_small_integer(dtype: DType) -> bool {
    matches!(dtype, DType::I8 | DType::I4 | DType::Other("INT2"))
}

/// Whether LiteRT's integer kernels take the tensor as an input or an output.
fn is_activation(tensor: &Tensor, dtype: DType) -> bool {
    let zero = tensor.effective_quantization().and_then(Quantization::uniform).map(|(_, zero)| zero);
    matches!(
        (dtype, zero),
        (DType::I8, Some(-128..=127)) | (DType::U8, Some(0..=255)) | (DType::I16, Some(0))
    )
}

impl Layer<'_> {
    pub(super) fn choose_arithmetic(&self) -> Evaluated<Arithmetic> {
        use DType::{Bf16, F16, F32, I8, I16, I32, I64, U8};
        let ctx = self.ctx;
        let types @ [input, weights, output] =
            [ctx.dtype(self.input)?, ctx.dtype(WEIGHTS)?, ctx.output_dtype(0)?];
        let tensors = [ctx.tensor(self.input)?, ctx.tensor(WEIGHTS)?, ctx.output_tensor(0)?];
        let (bias, scales) = (self.bias.map(|bias| ctx.dtype(bias)).transpose()?, self.usable_scales()?);
        let is_hybrid = (input, output) == (F32, F32)
            && matches!(bias, None | Some(F32))
            && (scales > 0 || self.block_size()?.is_some())
            && (is_small_integer(weights) || weights == U8 && scales == 1);
        let has_integer_kernel = match (input, weights) {
            (U8, _) => weights == U8 && scales == 1,
            (I16, I16) => scales > 0,
            _ => is_small_integer(weights) && scales > 0,
        };
        let is_quantized = is_activation(tensors[0], input)
            && is_activation(tensors[2], output)
            && matches!(bias, None | Some(I32 | I64));
        let is_unscaled = |tensor: &Tensor| tensor.effective_quantization().is_none();
        let ignores_scales = ctx.node.op == Op::BATCH_MATMUL || tensors.into_iter().all(is_unscaled);
        if is_hybrid {
            return Ok(Arithmetic::Hybrid);
        } else if is_quantized && has_integer_kernel {
            return Ok(Arithmetic::Quantized);
        } else if types == [I8, I8, I32] && bias.is_none() && ignores_scales {
            return Ok(Arithmetic::Sums);
        }
        let is_inexact = |&(tensor, dtype): &(&Tensor, DType)| {
            !matches!(dtype, F32 | F16 | Bf16) && (!dtype.is_integer() || is_unscaled(tensor))
        };
        match tensors.into_iter().zip(types).find(is_inexact) {
            Some((_, dtype)) => Err(unsupported(format_args!("kernel for a layer in unquantized {dtype}"))),
            None => Ok(Arithmetic::Float),
        }
    }

    /// How many scales the weights have, if LiteRT's integer kernels can use them: one, or one for each channel of the
    /// output. Otherwise it is 0.
    fn usable_scales(&self) -> Evaluated<usize> {
        let (shape, has_integer_kernels) =
            (self.ctx.shape(WEIGHTS)?, definition_for(self.ctx.node.op).layer.is_some());
        let listed = self.ctx.tensor(WEIGHTS)?.effective_quantization().filter(|own| own.details.is_none());
        let fits = |own: &&Quantization| {
            let along = shape.get(own.axis_at_rank(shape.len()));
            own.scale.len() == 1 || own.scale.len() == self.channels && along == Some(&self.channels)
        };
        Ok(listed.filter(|_| has_integer_kernels).filter(fits).map_or(0, |own| own.scale.len()))
    }

    /// How many weights of a FULLY_CONNECTED share a scale, if it has blocks that the products can take.
    pub(super) fn block_size(&self) -> Evaluated<Option<usize>> {
        let quantization = self.ctx.tensor(WEIGHTS)?.quantization.as_deref();
        let Some(details) = quantization.and_then(|own| own.details.as_ref()) else { return Ok(None) };
        let (Op::FULLY_CONNECTED, "BlockwiseQuantization", &[_, depth]) =
            (self.ctx.node.op, details.table.name, self.ctx.shape(WEIGHTS)?)
        else {
            return Ok(None);
        };
        let size = usize::try_from(details.int("block_size")).unwrap_or(0);
        let is_plain = details.ints("block_shape").is_empty();
        Ok((is_plain && size > 0 && size.is_multiple_of(2) && depth.is_multiple_of(size)).then_some(size))
    }
}
