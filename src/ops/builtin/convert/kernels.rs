//! The kernels that change how elements are stored.

use crate::graph::Coding;
use crate::ops::prelude::*;

/// An integer that does not fit wraps around, and a float saturates. Scales play no part.
pub fn cast(ctx: &KernelContext) -> Evaluated {
    let (input, dtype, shape) = (ctx.array(0)?, ctx.output_dtype(0)?, ctx.output_shape(0)?);
    match input.dtype() {
        from if from == dtype => return Ok(input.clone()),
        from if from.is_complex() && dtype.is_complex() => {
            return Array::from_numbers(dtype, shape, input.numbers()?);
        }
        from if from.is_integer() && dtype.is_integer() => {
            let integers = input.integers()?;
            let result = Array::from_integers(dtype, shape, integers.clone())?;
            // Delegates hold a 64-bit integer in fewer bits, so they need not wrap it as LiteRT does.
            ctx.ensure_result_fits(from.bits() < Some(64) || result.integers()? == integers)?;
            return Ok(result);
        }
        // By way of a double, it would be rounded twice.
        DType::I64 if dtype == DType::F32 => {
            return ctx.result(input.values::<i64>()?.iter().map(|&x| x as f32).collect());
        }
        from if dtype == DType::F32 && !from.is_complex() => return ctx.result(input.floats()?.into_owned()),
        _ => {}
    }
    let mut numbers = input.numbers()?;
    if input.dtype().is_complex() {
        numbers = numbers.into_iter().step_by(2).collect();
    } else if dtype.is_complex() {
        numbers = numbers.into_iter().flat_map(|real| [real, 0.0]).collect();
    }
    match Coding::of(dtype) {
        Some(coding @ (Coding::E4m3 | Coding::E5m2)) => return ctx.result(float8_codes(coding, &numbers)),
        Some(Coding::Signed(2)) => {
            numbers.iter_mut().for_each(|x| *x = if x.is_nan() { 1.0 } else { x.clamp(-2.0, 1.0) })
        }
        _ => {}
    }
    if let Some((least, greatest)) = dtype.integer_range() {
        ctx.ensure_result_fits(
            numbers.iter().all(|x| (least as f64..greatest as f64 + 1.0).contains(&x.trunc())),
        )?;
        numbers.iter_mut().filter(|x| x.is_nan()).for_each(|x| *x = f64::INFINITY);
    }
    Array::from_numbers(dtype, shape, numbers)
}

/// Rounds to the nearest, and a tie to an even code. The code after the finite ones is infinity or NaN.
fn float8_codes(coding: Coding, numbers: &[f64]) -> Vec<u8> {
    let mut sizes: Vec<_> =
        (0..128).map(|code| coding.number(code)).take_while(|size| size.is_finite()).collect();
    sizes.push(2.0 * sizes[sizes.len() - 1] - sizes[sizes.len() - 2]);
    let ties: Vec<_> = sizes.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0).collect();
    let code = |&x: &f64| {
        let size = f64::from((x as f32).abs());
        let below = ties.partition_point(|&tie| tie < size);
        let code =
            if x.is_nan() { 0x7f } else { below + (below & usize::from(ties.get(below) == Some(&size))) };
        code as u8 | u8::from(x.is_sign_negative()) << 7
    };
    numbers.iter().map(code).collect()
}

/// From floats, or from integers of another scale.
pub fn quantize(ctx: &KernelContext) -> Evaluated {
    let (input, output, dtype) = (ctx.tensor(0)?, ctx.output_tensor(0)?, ctx.output_dtype(0)?);
    let (from, to) = (ctx.scale_and_zero(0)?.0, ctx.output_scale_and_zero()?.0);
    let is_usual = |dtype| matches!(dtype, DType::I8 | DType::U8 | DType::I16 | DType::I32);
    if is_usual(ctx.dtype(0)?) && is_usual(dtype) && to != 0.0 {
        // LiteRT takes a missing scale, or one for each channel, as 0.
        ctx.ensure_defined(|| from != 0.0, "the integers have no single scale")?;
        let multiplier = Multiplier::of(ctx.scale_ratio()?);
        return ctx.map_step_blocks(&|steps| multiplier.apply_to_all(steps, 0));
    }
    Array::from_reals(dtype, ctx.output_shape(0)?, &ctx.array(0)?.reals(input)?, output)
}

pub fn dequantize(ctx: &KernelContext) -> Evaluated {
    let (input, tensor) = (ctx.read_once(0)?, ctx.tensor(0)?);
    match tensor.effective_quantization().map(|quantization| &quantization.details) {
        Some(Some(details)) => ctx.result(input.blockwise_reals(ctx.graph, details)?),
        // LiteRT takes the missing scale as 0.
        None if Coding::of(input.dtype()).is_some_and(Coding::is_integral) => {
            ctx.ensure_defined(|| false, "the integers have no scale").and_then(|()| ctx.zeroed(0))
        }
        _ => ctx.result(input.reals(tensor)?.into_owned()),
    }
}

/// The range moves a little, so that zero is one of its levels.
pub fn round_to_levels(ctx: &KernelContext) -> Evaluated {
    let (min, max, bits) =
        (ctx.node.get(FakeQuant::MIN), ctx.node.get(FakeQuant::MAX), ctx.node.get(FakeQuant::NUM_BITS));
    ensure_valid(min < max && (1..=24).contains(&bits), "FAKE_QUANT has no levels")?;
    ensure_valid(!ctx.node.get(FakeQuant::NARROW_RANGE), "FAKE_QUANT refuses a narrow range")?;
    let top = ((1 << bits) - 1) as f32;
    let scale = (max - min) / top;
    let zero = (-min / scale).clamp(0.0, top).round();
    let (low, high) = (-zero * scale, (top - zero) * scale);
    let level = |x: f32| ((x.max(low).min(high) - low) * (1.0 / scale)).round() * scale + low;
    ctx.map_reals(&|x| level(x as f32).into())
}

pub fn reinterpret(ctx: &KernelContext) -> Evaluated {
    let (input, mut output) = (ctx.array(0)?, ctx.zeroed(0)?);
    // An array holds such an element in a whole byte, and the runtime does not.
    if let Some(packed) = [input.dtype(), output.dtype()].into_iter().find(|dtype| dtype.width().is_none()) {
        return Err(unsupported(format_args!("BITCAST of {packed}")));
    }
    ensure_fit(input.bytes().len() == output.bytes().len())?;
    output.bytes_mut().copy_from_slice(input.bytes());
    Ok(output)
}
