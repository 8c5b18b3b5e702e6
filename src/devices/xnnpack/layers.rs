//! Convolutions, and what they share with FULLY_CONNECTED.

use super::tensors::*;
use super::weights::type_seen;
use crate::devices::prelude::*;

pub struct Layer<'a> {
    pub input: Operand<'a>,
    pub filter: Operand<'a>,
    pub bias: Option<Operand<'a>>,
    pub output: Operand<'a>,
}

impl<'a> Layer<'a> {
    pub fn of(operator: &OpSignature<'a>) -> Check<Layer<'a>> {
        let (input, bias) = if operator.op == Op::TRANSPOSE_CONV { (2, 3) } else { (0, 2) };
        let (input, filter, output) = (operator.input(input)?, operator.input(1)?, operator.output(0)?);
        Ok(Layer { input, filter, bias: operator.optional(bias), output })
    }

    /// Whether the input is quantized on each run, to suit the filter.
    pub fn is_hybrid(&self) -> bool {
        self.input.dtype.is_float() && !self.filter.dtype.is_float()
    }

    pub fn has_static_bias(&self) -> Check {
        let Some(bias) = self.bias else { return Ok(()) };
        bias.has_type(&[F32, F16, I32])?;
        if bias.dtype == I32 {
            let axis = quantization_of(bias)?.axis;
            bias.must(axis == 0, "have 0 as its quantized dimension", axis)?;
            has_sound_scales(bias)?;
            bias.has_zero_point(0)?;
        }
        is_static(bias)
    }

    /// Float weights need a bias that is at least as wide.
    pub fn has_fitting_bias(&self) -> Check {
        let Some(bias) = self.bias.filter(|_| self.filter.dtype.is_float()) else { return Ok(()) };
        bias.has_type(FLOATS)?;
        let fits = type_seen(self.filter) == F16 || type_seen(bias) == F32;
        bias.must(fits, "not be stored as FLOAT16 unless the filter is, and only layers read that", "")
    }

    /// The library's demands of the types and scales together.
    pub fn has_kernel(&self) -> Check {
        let Layer { input, filter, bias, output } = *self;
        output.has_type_of(input)?;
        if let Some(bias) = bias {
            if input.dtype.is_float() {
                bias.has_type(FLOATS)?;
                let is_too_narrow = type_seen(filter) != F16 && type_seen(bias) == F16;
                bias.must(!is_too_narrow, "not be stored as FLOAT16 unless the filter is", "")?;
            } else {
                bias.has_type(&[I32])?;
                if is_per_channel(bias) {
                    has_symmetric_channels(bias)?;
                }
            }
        }
        if input.dtype.is_float() { Ok(()) } else { can_requantize(input, filter, output) }
    }

    /// The delegate's demands of any convolution, whose filter has its output channels along `axis`.
    fn is_convolution(&self, operator: &OpSignature, types: &[DType], axis: i32) -> Check {
        for end in [self.input, self.output] {
            has_values(end, types)?;
            sizes::<4>(end)?;
        }
        has_channels_along(self.filter, axis)?;
        is_static(self.filter)?;
        self.has_static_bias()?;
        self.bias.map_or(Ok([0]), sizes::<1>)?;
        has_clamp_at_most(operator)
    }

    fn has_convolution_kernel(&self) -> Check {
        self.has_kernel()?;
        let Some(bias) = self.bias.filter(|bias| bias.dtype == I32) else { return Ok(()) };
        let is_alike = is_per_channel(bias) == is_per_channel(self.filter);
        bias.must(is_alike, "have as many scales as the filter", quantization_of(bias)?.scale.len())
    }

    /// For CONV_2D and DEPTHWISE_CONV_2D.
    fn has_plain_types(&self, may_be_hybrid: bool) -> Check {
        require(self.bias.is_some(), "it must have a bias", "")?;
        self.has_fitting_bias()?;
        self.output.has_type_of(self.input)?;
        let is_hybrid = may_be_hybrid && (self.input.dtype, self.filter.dtype) == (F32, I8);
        if is_hybrid { Ok(()) } else { self.filter.has_type_of(self.input) }
    }

    fn has_plain_kernel(&self) -> Check {
        self.has_convolution_kernel()?;
        if let Some(bias) = self.bias.filter(|_| self.input.dtype == F16) {
            bias.has_type_of(self.input)?;
        }
        if self.input.dtype == I8 { self.filter.has_zero_point(0) } else { Ok(()) }
    }
}

/// Demands float weights, or 8-bit ones with one scale. Signed ones may have a scale for each index of `axis`.
pub fn has_channels_along(weights: Operand, axis: i32) -> Check {
    weights.has_type(ANY)?;
    match weights.dtype {
        I8 => {
            let quantization = quantization_of(weights)?;
            weights.must(quantization.details.is_none(), "not be quantized in blocks", "")?;
            has_scales_along(weights, axis)?;
        }
        _ => has_values(weights, ANY)?,
    }
    if weights.dtype.is_float() { Ok(()) } else { can_be_defined(weights) }
}

pub fn has_scales_along(weights: Operand, axis: i32) -> Check {
    let own = quantization_of(weights)?.axis;
    let fits = !is_per_channel(weights) || own == axis;
    weights.must(fits, "have its scales along the output channels", format_args!("axis {own}"))
}

pub fn can_requantize(input: Operand, weights: Operand, output: Operand) -> Check {
    let largest = quantization_of(weights)?.scale.iter().copied().fold(0.0, f32::max);
    let ratio = "the product of its input's and its weights' scales over the output's";
    rescales_within(input.scale() * largest / output.scale(), 0.0..256.0, ratio)
}

pub fn convolution(operator: &OpSignature) -> Check {
    let layer = Layer::of(operator)?;
    layer.is_convolution(operator, ANY, 0)?;
    layer.has_plain_types(true)?;
    let ([.., channels], [.., depth]) = (sizes::<4>(layer.input)?, sizes::<4>(layer.filter)?);
    layer.input.must(channels >= depth, "be stored with its number of channels", channels)?;
    layer.has_plain_kernel().or_it(Effect::Fails)
}

pub fn depthwise_convolution(operator: &OpSignature) -> Check {
    let layer = Layer::of(operator)?;
    layer.is_convolution(operator, ANY, 3)?;
    layer.has_plain_types(false)?;
    // LiteRT's own kernel ignores this option, so files do get it wrong.
    let (multiplier, [.., filters]) =
        (operator.get(DepthwiseConv2D::DEPTH_MULTIPLIER), sizes::<4>(layer.filter)?);
    let rule = "its depth_multiplier must be the number of output channels for each input channel";
    require(multiplier > 0 && filters % multiplier == 0, rule, multiplier)?;
    let is_right = layer.input.shape().last() == Some(&(filters / multiplier));
    require(is_right, rule, multiplier).and_then(|()| layer.has_plain_kernel()).or_it(Effect::Fails)
}

pub fn transposed_convolution(operator: &OpSignature) -> Check {
    let (layer, shape) = (Layer::of(operator)?, parameter(operator.input(0)?, &[I32])?);
    layer.is_convolution(operator, ANY_BUT_F16, 0)?;
    let ([_, height, width, channels], [filters, rows, columns, depth]) =
        (sizes(layer.input)?, sizes(layer.filter)?);
    layer.input.must(channels == depth, "be stored with its number of channels", channels)?;
    let &[_, out_height, out_width, out_channels] = &shape[..] else {
        return refuse("its output shape must have four sizes", shape.len());
    };
    require(out_channels == filters, "its output shape must have the filter's channels", out_channels)?;
    let is_padded = operator.get(Strided::PADDING) == Some(Padding::SAME);
    let [down, across] = STRIDES.map(|stride| operator.get(stride));
    can_spread(is_padded, [[height, rows, down, out_height], [width, columns, across, out_width]])?;
    if layer.input.dtype.is_float() {
        layer.filter.has_type(&[F32, F16, I8]).or_it(Effect::Fails)?;
    } else {
        layer.filter.has_type_of(layer.input).or_it(Effect::Fails)?;
    }
    layer.has_convolution_kernel().or_it(Effect::Fails)
}

/// For a transposed convolution. Each axis has the input's size, the filter's, the stride and the output's size.
pub fn can_spread(is_padded: bool, axes: [[i64; 4]; 2]) -> Check {
    for [input, filter, stride, output] in axes {
        require(stride > 0, "its strides must be positive", stride)?;
        if is_padded {
            let fits = (output + stride - 1) / stride == input;
            require(fits, "its input must be stored with the size that its output implies", input)?;
            let found = format_args!("{filter} beside {stride}");
            require(filter >= stride, "with SAME padding, its filter must be as large as its stride", found)?;
        } else {
            require(filter <= output, "its output must be as large as its filter", output)?;
        }
    }
    // Without padding, the library works the output's size out from the input's.
    let follows = |[input, filter, stride, output]: [i64; 4]| (output - filter) / stride == input - 1;
    let rule = "its output must have the size that its input implies";
    require(is_padded || axes.into_iter().all(follows), rule, "").or_it(Effect::Wrong)
}
