//! The arithmetic of a layer with weights, which follows from the types and the quantization of its operands.

use std::rc::Rc;

use super::prelude::*;
use super::{WEIGHTS, definition_for};
use crate::graph::{Encoding, Quantization, Tensor};
use crate::tensor::product::{Finish, Input, Requantizer, Rounding, Step};

#[derive(Clone, Copy, PartialEq)]
enum Arithmetic {
    /// On real values in float32. It also serves what LiteRT has no kernel for, such as float16.
    Float,
    /// The float input is quantized to int8 as the layer runs.
    Hybrid,
    Quantized,
    /// Plain sums of int8 products.
    Sums,
}

pub struct Layer<'a> {
    ctx: &'a KernelContext<'a>,
    input: usize,
    bias: Option<usize>,
    /// How many channels the output has.
    channels: usize,
    arithmetic: Arithmetic,
}

/// Packed weights, and what becomes of their sums.
pub struct Packed<T> {
    pub weights: T,
    pub finish: Finish,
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
        let layer = Layer { ctx, input, bias, channels, arithmetic: Arithmetic::Float };
        Ok(Layer { arithmetic: layer.choose_arithmetic()?, ..layer })
    }

    fn choose_arithmetic(&self) -> Evaluated<Arithmetic> {
        use DType::{Bf16, F16, F32, I8, I16, I32, I64, U8};
        let ctx = self.ctx;
        let (input, weights, output) = (ctx.dtype(self.input)?, ctx.dtype(WEIGHTS)?, ctx.output_dtype(0)?);
        let bias = self.bias.map(|bias| ctx.dtype(bias)).transpose()?;
        let quantization = ctx.tensor(WEIGHTS)?.effective_quantization();
        let scales = quantization.filter(|own| own.details.is_none()).map_or(0, |own| own.scale.len());
        let has_scales = scales == 1 || scales == self.channels && self.is_scaled_by_channel()?;
        let is_float_bias = matches!(bias, None | Some(F32));
        let is_quantized = is_activation(ctx.tensor(self.input)?, input)
            && is_activation(ctx.output_tensor(0)?, output)
            && matches!(bias, None | Some(I32 | I64))
            && has_scales;
        let has_blocks = self.block_size()?.is_some();
        let is_hybrid = (input, output) == (F32, F32) && is_float_bias && (has_scales || has_blocks);
        if is_hybrid && (is_small_integer(weights) || weights == U8 && scales == 1) {
            return Ok(Arithmetic::Hybrid);
        } else if is_quantized && (input != U8 && is_small_integer(weights) || (input, weights) == (I16, I16))
        {
            return Ok(Arithmetic::Quantized);
        } else if is_quantized && (input, weights, scales) == (U8, U8, 1) {
            return Ok(Arithmetic::Quantized);
        } else if (input, weights, output, bias) == (I8, I8, I32, None) {
            return Ok(Arithmetic::Sums);
        }
        for (tensor, dtype) in [
            (ctx.tensor(self.input)?, input),
            (ctx.tensor(WEIGHTS)?, weights),
            (ctx.output_tensor(0)?, output),
        ] {
            let is_scaled = dtype.is_integer() && tensor.effective_quantization().is_some();
            if !is_scaled && !matches!(dtype, F32 | F16 | Bf16) {
                return Err(unsupported(format_args!("kernel for {dtype} without a scale")));
            }
        }
        Ok(Arithmetic::Float)
    }

    /// Whether the weights' several scales run along the output's channels.
    fn is_scaled_by_channel(&self) -> Evaluated<bool> {
        let (node, shape) = (self.ctx.node, self.ctx.shape(WEIGHTS)?);
        let axis = self.ctx.tensor(WEIGHTS)?.quantization.as_ref().map(|own| own.axis_at_rank(shape.len()));
        // LiteRT's kernels only compare the number of scales.
        let is_layer = definition_for(node.op).layer.is_some();
        Ok(is_layer && axis.and_then(|axis| shape.get(axis)) == Some(&self.channels))
    }

    /// How many weights of a FULLY_CONNECTED share a scale, if it has blocks that the products can take.
    fn block_size(&self) -> Evaluated<Option<usize>> {
        let quantization = self.ctx.tensor(WEIGHTS)?.quantization.as_deref();
        let Some(details) = quantization.and_then(|own| own.details.as_ref()) else { return Ok(None) };
        let (Op::FULLY_CONNECTED, "BlockwiseQuantization", &[_, depth]) =
            (self.ctx.node.op, details.table.name, self.ctx.shape(WEIGHTS)?)
        else {
            return Ok(None);
        };
        let size = usize::try_from(details.int("block_size")).unwrap_or(0);
        let is_plain = details.ints("block_shape").is_empty();
        Ok((is_plain && size > 0 && size % 2 == 0 && depth % size == 0).then_some(size))
    }

    /// The scales of blockwise weights: for each block, one for each channel.
    fn block_scales(&self, block: usize) -> Evaluated<Vec<f32>> {
        let sides = self.ctx.tensor(WEIGHTS)?.quantization.as_ref().and_then(|own| own.side_tensors().next());
        let tensor =
            sides.and_then(|id| self.ctx.graph.get_tensor(id)).filter(|tensor| tensor.dtype.is_float());
        let scales =
            Array::of_constant(tensor.ok_or_else(|| unsupported("scales for the blocks of the weights"))?)?;
        let blocks = self.ctx.sizes::<2>(WEIGHTS)?[1] / block;
        ensure_valid(
            scales.len() == self.channels * blocks,
            "the scales do not fit the blocks of the weights",
        )?;
        let scales = scales.floats()?;
        Ok(iproduct!(0..blocks, 0..self.channels)
            .map(|(block, unit)| scales[unit * blocks + block])
            .collect())
    }

    /// The weights' scale for each channel of the output.
    fn scales(&self) -> Evaluated<Vec<f32>> {
        let scales = self.ctx.tensor(WEIGHTS)?.quantization.as_ref().map_or(&[][..], |own| &own.scale);
        Ok(scales.iter().copied().cycle().take(self.channels).collect())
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

    /// `pack` gets the weights and their zero point. What it makes is kept for the next run, unless they are computed.
    pub fn packed<T: 'static>(&self, pack: &dyn Fn(Array, i32) -> Evaluated<T>) -> Evaluated<Rc<Packed<T>>> {
        let make = || {
            let (weights, zero) = self.weights()?;
            Ok(Packed { weights: pack(weights, zero)?, finish: self.finish()? })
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
            _ if is_unsigned && (self.arithmetic == Arithmetic::Hybrid || self.is_shuffled()) => (
                Array::new(
                    DType::I8,
                    weights.shape(),
                    bytemuck::cast_slice::<_, i8>(weights.bytes()).to_vec(),
                )?,
                0,
            ),
            Arithmetic::Quantized if is_unsigned || is_matrix => {
                (weights, self.ctx.scale_and_zero(WEIGHTS)?.1)
            }
            _ => (weights, 0),
        })
    }

    fn finish(&self) -> Evaluated<Finish> {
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
        let channels = bias.into_iter().zip(self.scales()?.into_iter().map(factor));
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
