//! What becomes of a layer's sums: its bias, its scales and its activation.

use super::{Arithmetic, Layer};
use crate::graph::Encoding;
use crate::ops::prelude::*;
use crate::ops::{WEIGHTS, definition_for};
use crate::tensor::blockwise;
use crate::tensor::product::{Finish, Requantizer, Rounding};

impl Layer<'_> {
    pub(super) fn finish(&self) -> Evaluated<Finish> {
        let bias = self.bias.map(|bias| self.ctx.read_once(bias)).transpose()?;
        let fits = bias.as_ref().is_none_or(|bias| bias.len() == self.channels);
        ensure_valid(fits, "the bias does not fit the channels")?;
        if self.arithmetic == Arithmetic::Quantized {
            let bias = bias.map_or_else(|| Ok(vec![0; self.channels]), |bias| bias.integers())?;
            return self.requantizer(bias).map(Finish::Quantized);
        }
        let bias = match bias.zip(self.bias) {
            Some((bias, operand)) => self.as_floats(bias, operand)?.values()?.to_vec(),
            None => vec![0.0; self.channels],
        };
        let range = self.range()?;
        Ok(match (self.arithmetic, self.block_size()?) {
            (Arithmetic::Hybrid, Some(block)) => {
                Finish::Hybrid { scales: self.block_scales(block)?, block, bias, range }
            }
            (Arithmetic::Hybrid, None) => {
                Finish::Hybrid { scales: self.scales()?, block: usize::MAX, bias, range }
            }
            (Arithmetic::Sums, _) => Finish::Sums,
            _ => Finish::float(&bias, range),
        })
    }

    /// A hybrid FULLY_CONNECTED alone takes any activation, and applies it afterwards.
    pub fn activates_afterwards(&self) -> bool {
        self.arithmetic == Arithmetic::Hybrid && self.ctx.node.op == Op::FULLY_CONNECTED
    }

    fn range(&self) -> Evaluated<(f32, f32)> {
        let unbounded = (f32::NEG_INFINITY, f32::INFINITY);
        if self.activates_afterwards() {
            return Ok(self.ctx.node.activation().bounds().unwrap_or(unbounded));
        }
        let clamps = definition_for(self.ctx.node.op).activation.applies_clamps();
        if clamps { self.ctx.activation_range() } else { Ok(unbounded) }
    }

    fn requantizer(&self, bias: Vec<i64>) -> Evaluated<Requantizer> {
        let (ctx, node) = (self.ctx, self.ctx.node);
        let (input, weights) = (ctx.dtype(self.input)?, ctx.tensor(WEIGHTS)?);
        let is_wide = input == DType::I16 && !self.has_narrow_sums();
        let is_plain = !self.is_shuffled() && !matches!(weights.encoding, Encoding::Sparse(_));
        let rounding = match node.op {
            Op::FULLY_CONNECTED if ctx.dtype(WEIGHTS)? == DType::I16 => Rounding::Wide,
            Op::FULLY_CONNECTED if is_plain && is_wide => Rounding::NearestWide,
            Op::FULLY_CONNECTED if is_plain => Rounding::Nearest,
            _ if is_wide => Rounding::Wide,
            _ => Rounding::Twice,
        };
        let ((input_scale, _), (output_scale, zero)) =
            (ctx.scale_and_zero(self.input)?, ctx.output_scale_and_zero()?);
        let factor = |scale: f32| f64::from(input_scale) * f64::from(scale) / f64::from(output_scale);
        let scales = match node.op {
            // It reads only a single scale, which is 0 if there are several.
            Op::BATCH_MATMUL => vec![ctx.scale_and_zero(WEIGHTS)?.0; self.channels],
            _ => self.scales()?,
        };
        let channels = bias.into_iter().zip(scales.into_iter().map(factor));
        Ok(Requantizer::new(channels, rounding, ctx.output_dtype(0)?, zero, ctx.stored_activation_range()?))
    }

    /// Whether a layer with a 16-bit input sums in 32 bits.
    fn has_narrow_sums(&self) -> bool {
        let node = self.ctx.node;
        let declared = match node.op {
            Op::CONV_2D => node.get(Conv2D::QUANTIZED_BIAS_TYPE),
            Op::TRANSPOSE_CONV => node.get(TransposeConv::QUANTIZED_BIAS_TYPE),
            Op::FULLY_CONNECTED => node.get(FullyConnected::QUANTIZED_BIAS_TYPE),
            _ => return false,
        };
        self.bias.map_or(declared, |bias| self.ctx.dtype(bias).ok()) == Some(DType::I32)
    }

    /// The weights' scale for each channel of the output.
    fn scales(&self) -> Evaluated<Vec<f32>> {
        let scales = self.ctx.tensor(WEIGHTS)?.quantization.as_ref().map_or(&[][..], |own| &own.scale);
        Ok(scales.iter().copied().cycle().take(self.channels).collect())
    }

    /// The scales of blockwise weights: for each block, one for each channel.
    fn block_scales(&self, block: usize) -> Evaluated<Vec<f32>> {
        let details = self.ctx.tensor(WEIGHTS)?.quantization.as_ref().and_then(|own| own.details.as_ref());
        let details = details.ok_or_else(|| unsupported("scales for the weights' blocks"))?;
        let scales = blockwise::scales(self.ctx.graph, details)?;
        let (units, blocks) = (self.channels, self.ctx.sizes::<2>(WEIGHTS)?[1] / block);
        ensure_valid(scales.len() == units * blocks, "the scales do not fit the weights' blocks")?;
        Ok(iproduct!(0..blocks, 0..units).map(|(block, unit)| scales[unit * blocks + block]).collect())
    }
}
