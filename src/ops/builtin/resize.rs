//! The kernels that resize an image. They work on the stored numbers, whatever the output's scale.

use crate::ops::prelude::*;

/// How the coordinates along the height or the width of the output map to those of the input.
struct Mapping {
    size: usize,
    resized: usize,
    /// The lengths that correspond, in the input and in the output.
    lengths: [usize; 2],
    is_centred: bool,
}

/// The input's coordinates on either side of an output's, and how far that is from the first.
struct Between<W>([usize; 2], W);

/// Fixed-point coordinates have ten bits after their point.
const ONE: i32 = 1 << 10;

impl Mapping {
    fn both(ctx: &KernelContext) -> Evaluated<[Mapping; 2]> {
        let (input, output) = (ctx.sizes::<4>(0)?, ctx.output_sizes::<4>()?);
        Ok([1, 2].map(|axis| {
            let (size, resized) = (input[axis], output[axis]);
            let corner = usize::from(ctx.node.get(Resize::ALIGN_CORNERS) && resized > 1);
            let is_centred = ctx.node.get(Resize::HALF_PIXEL_CENTERS);
            Mapping { size, resized, lengths: [size - corner, resized - corner], is_centred }
        }))
    }

    fn scaled(&self, at: usize) -> f32 {
        (at as f32 + if self.is_centred { 0.5 } else { 0.0 })
            * (self.lengths[0] as f32 / self.lengths[1] as f32)
    }

    fn inside(&self, at: i64) -> usize {
        at.clamp(0, self.size as i64 - 1) as usize
    }

    fn in_floats(&self) -> Vec<Between<f32>> {
        let between = |at| {
            let source = self.scaled(at) - if self.is_centred { 0.5 } else { 0.0 };
            let sides = [source.floor(), source.ceil()].map(|side| self.inside(side as i64));
            Between(sides, source - sides[0] as f32)
        };
        (0..self.resized).map(between).collect()
    }

    fn in_fixed_point(&self) -> Vec<Between<i32>> {
        let ([length, resized], one) = (self.lengths.map(|length| length as i64), i64::from(ONE));
        let step = (one * length + resized / 2) / resized;
        let between = |at: i64| {
            let source = at * step + if self.is_centred { step / 2 - one / 2 } else { 0 };
            let sides = [source / one, (source + one - 1) / one].map(|side| self.inside(side));
            Between(sides, (source % one).max(0) as i32)
        };
        (0..self.resized as i64).map(between).collect()
    }
}

pub fn nearest(ctx: &KernelContext) -> Evaluated {
    let round = if ctx.node.get(Resize::ALIGN_CORNERS) { f32::round } else { f32::floor };
    let [rows, columns] = Mapping::both(ctx)?.map(|mapping| {
        Vec::from_iter((0..mapping.resized).map(|at| mapping.inside(round(mapping.scaled(at)) as i64)))
    });
    let ([batch, height, width, channels], input) = (ctx.sizes(0)?, ctx.array(0)?);
    let (mut output, pixel) = (ctx.zeroed(0)?, channels * input.element_width()?);
    let mut last: Option<(usize, &[u8])> = None;
    for (line, (image, y)) in
        output.bytes_mut().chunks_exact_mut(columns.len() * pixel).zip(iproduct!(0..batch, &rows))
    {
        let start = (image * height + y) * width;
        match last {
            Some((last_start, last_line)) if last_start == start => line.copy_from_slice(last_line),
            _ => {
                for (out, x) in line.chunks_exact_mut(pixel).zip(&columns) {
                    out.copy_from_slice(&input.bytes()[(start + x) * pixel..][..pixel]);
                }
            }
        }
        last = Some((start, line));
    }
    Ok(output)
}

/// `mix` gets the four neighbours, left column first, and the distances down and across from the first of them.
fn interpolate<T: Copy, W: Copy>(
    ctx: &KernelContext,
    input: &[T],
    axis: fn(&Mapping) -> Vec<Between<W>>,
    mix: impl Fn([T; 4], W, W) -> T,
) -> Evaluated<Vec<T>> {
    let ([_, height, width, channels], [rows, columns]) =
        (ctx.sizes(0)?, Mapping::both(ctx)?.each_ref().map(axis));
    let mut results = Vec::with_capacity(ctx.count()?);
    for (image, &Between([top, bottom], down)) in
        iproduct!(input.chunks_exact(height * width * channels), &rows)
    {
        for &Between([left, right], across) in &columns {
            let pixel = |y: usize, x: usize| image[(y * width + x) * channels..][..channels].iter();
            let corners =
                pixel(top, left).zip(pixel(bottom, left)).zip(pixel(top, right).zip(pixel(bottom, right)));
            results.extend(corners.map(|((&a, &b), (&c, &d))| mix([a, b, c, d], down, across)));
        }
    }
    Ok(results)
}

/// The order of the products decides how a UINT8 rounds.
#[inline]
fn mix_floats([a, b, c, d]: [f32; 4], down: f32, across: f32) -> f32 {
    let (up, back) = (1.0 - down, 1.0 - across);
    a * up * back + b * down * back + c * up * across + d * down * across
}

/// The left and right columns, each mixed from top to bottom.
#[inline]
fn columns([a, b, c, d]: [i32; 4], down: i32) -> [i32; 2] {
    [a * (ONE - down) + b * down, c * (ONE - down) + d * down]
}

pub fn bilinear(ctx: &KernelContext) -> Evaluated {
    // Both fixed-point kernels round a half away from zero.
    match ctx.dtype(0)? {
        DType::I8 => ctx.result(interpolate(
            ctx,
            ctx.values(0)?,
            Mapping::in_fixed_point,
            |x: [i8; 4], down, across| {
                let [left, right] = columns(x.map(i32::from), down);
                let sum = left * (ONE - across) + right * across;
                ((sum + (1 << 19) + (sum >> 31)) >> 20) as i8
            },
        )?),
        DType::I16 => ctx.result(interpolate(
            ctx,
            ctx.values(0)?,
            Mapping::in_fixed_point,
            |x: [i16; 4], down, across| {
                let [left, right] = columns(x.map(i32::from), down).map(i64::from);
                let sum = left * i64::from(ONE - across) + right * i64::from(across);
                ((sum + (1 << 19) + (sum >> 63)) >> 20) as i16
            },
        )?),
        DType::U8 => {
            ctx.result(interpolate(ctx, ctx.values(0)?, Mapping::in_floats, |x: [u8; 4], down, across| {
                (mix_floats(x.map(f32::from), down, across) + 0.5) as u8
            })?)
        }
        _ => ctx.float_result(interpolate(ctx, &ctx.real_floats(0)?, Mapping::in_floats, mix_floats)?),
    }
}
