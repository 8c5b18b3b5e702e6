//! What the kernels of convolutions and matrix products share: they get their input and weights here, in the form that
//! the layer's arithmetic needs, and only say how those are arranged.

mod arithmetic;
mod finish;

use std::rc::Rc;

use arithmetic::Arithmetic;

use super::prelude::*;
use super::{WEIGHTS, definition_for};
use crate::graph::Tensor;
use crate::tensor::product::{Finish, Input, Step};

pub struct Layer<'a> {
    ctx: &'a KernelContext<'a>,
    input: usize,
    bias: Option<usize>,
    /// How many channels the output has.
    channels: usize,
    /// Into how many groups a convolution splits them.
    groups: usize,
    arithmetic: Arithmetic,
}

/// Packed weights, and what becomes of their sums.
pub struct Packed<T> {
    pub weights: Rc<T>,
    pub finish: Finish,
}

impl<'a> Layer<'a> {
    pub fn new(ctx: &'a KernelContext<'a>, channels: usize) -> Evaluated<Layer<'a>> {
        let (input, bias) =
            definition_for(ctx.node.op).layer.map_or((0, Some(2)), |layer| (layer.input, layer.bias));
        Layer::with_operands(ctx, input, bias, channels)
    }

    pub fn with_operands(
        ctx: &'a KernelContext<'a>,
        input: usize,
        bias: Option<usize>,
        channels: usize,
    ) -> Evaluated<Layer<'a>> {
        let bias = bias.filter(|&bias| ctx.has(bias));
        let layer = Layer { ctx, input, bias, channels, groups: 1, arithmetic: Arithmetic::Float };
        Ok(Layer { arithmetic: layer.choose_arithmetic()?, ..layer })
    }

    /// For a convolution whose input decides its groups, and so how its weights are packed.
    pub fn in_groups(self, groups: usize) -> Layer<'a> {
        Layer { groups, ..self }
    }

    /// Whether the channels differ in their scales.
    pub fn has_several_scales(&self) -> bool {
        let quantization = self.ctx.tensor(WEIGHTS).ok().and_then(Tensor::effective_quantization);
        quantization.is_some_and(|own| own.scale.iter().any(|&scale| scale != own.scale[0]))
    }

    fn as_floats(&self, array: Array, operand: usize) -> Evaluated {
        match array.dtype() {
            DType::F32 => Ok(array),
            _ => Array::new(DType::F32, array.shape(), array.reals(self.ctx.tensor(operand)?)?.into_owned()),
        }
    }

    /// The input's values. A hybrid layer picks a scale for each `run` of them: a row, or an image. `arrange` may
    /// change their order first.
    pub fn input(
        &self,
        run: usize,
        is_asymmetric: bool,
        arrange: &dyn Fn(Array) -> Evaluated,
    ) -> Evaluated<Input> {
        let (array, mut step) = (self.ctx.array(self.input)?.clone(), Step::default());
        let array = match self.arithmetic {
            Arithmetic::Float => self.as_floats(array, self.input)?,
            Arithmetic::Hybrid => {
                let is_asymmetric = is_asymmetric || self.block_size()?.is_some();
                return Input::quantized(arrange(array)?.values()?, run, is_asymmetric);
            }
            Arithmetic::Quantized => {
                step.zero = if self.is_shuffled() { 128 } else { self.ctx.scale_and_zero(self.input)?.1 };
                array
            }
            Arithmetic::Sums => array,
        };
        Ok(Input { array: arrange(array)?, steps: vec![step] })
    }

    fn is_shuffled(&self) -> bool {
        self.ctx.node.op == Op::FULLY_CONNECTED && self.ctx.node.is_set(FullyConnected::WEIGHTS_FORMAT)
    }

    /// `pack` gets the weights and their zero point. Unless they are computed, what it makes is kept for the next run,
    /// and for other nodes. So it may depend only on them, the options, the channels and the groups.
    pub fn packed<T: 'static>(&self, pack: &dyn Fn(Array, i32) -> Evaluated<T>) -> Evaluated<Rc<Packed<T>>> {
        let make = || {
            let variant = [self.arithmetic as usize, self.channels, self.groups];
            let pack = || self.weights().and_then(|(weights, zero)| pack(weights, zero));
            Ok(Packed { weights: self.ctx.shared(WEIGHTS, &variant, &pack)?, finish: self.finish()? })
        };
        let is_fixed = self.ctx.is_fixed(WEIGHTS) && self.bias.is_none_or(|bias| self.ctx.is_fixed(bias));
        if is_fixed { self.ctx.prepare(make) } else { make().map(Rc::new) }
    }

    fn weights(&self) -> Evaluated<(Array, i32)> {
        let weights = self.ctx.read_once(WEIGHTS)?;
        let is_unsigned = weights.dtype() == DType::U8;
        let is_matrix = matches!(self.ctx.node.op, Op::FULLY_CONNECTED | Op::BATCH_MATMUL);
        Ok(match self.arithmetic {
            Arithmetic::Float => (self.as_floats(weights, WEIGHTS)?, 0),
            // These forms hold int8 in a tensor of uint8.
            _ if is_unsigned && (self.arithmetic == Arithmetic::Hybrid || self.is_shuffled()) => {
                (weights.into_signed()?, 0)
            }
            Arithmetic::Quantized if is_unsigned || is_matrix => {
                (weights, self.ctx.scale_and_zero(WEIGHTS)?.1)
            }
            _ => (weights, 0),
        })
    }

    /// The output, whose bytes `compute` writes.
    pub fn result(&self, compute: &mut dyn FnMut(&mut [u8]) -> Evaluated<()>) -> Evaluated {
        let (dtype, shape) = (self.ctx.output_dtype(0)?, self.ctx.output_shape(0)?);
        let computed = if self.arithmetic == Arithmetic::Float { DType::F32 } else { dtype };
        let mut result = Array::zeroed(computed, shape)?;
        compute(result.bytes_mut())?;
        if computed == dtype {
            return Ok(result);
        }
        Array::from_reals(dtype, shape, result.values()?, self.ctx.output_tensor(0)?)
    }
}
