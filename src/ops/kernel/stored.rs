//! Element-wise arithmetic on quantized operands, as they are stored.
//!
//! An element's *steps* are its stored number less the zero point. Results are clamped to the output's type.

use bytemuck::cast_slice;
use fuselens_simd::integers::{look_up, narrow, translate, widen};

use super::KernelContext;
use crate::schema::DType;
use crate::tensor::tables::Table16;
use crate::tensor::{BLOCK, Evaluated, in_blocks, unsupported};

/// Rewrites a block of numbers in place.
type Change<'a> = &'a dyn Fn(&mut [i32]);

/// How an operand's elements become steps, which then go through a `Change`.
struct Reader {
    width: usize,
    zero: i32,
    /// For 8 bits: what becomes of each byte.
    table: [i32; 256],
}

impl Reader {
    fn new(ctx: &KernelContext, operand: usize, change: Change) -> Evaluated<Reader> {
        let (dtype, zero, mut table) = (ctx.dtype(operand)?, ctx.scale_and_zero(operand)?.1, [0; 256]);
        let (width, _) = width_and_range(dtype)?;
        if width == 1 {
            for (steps, byte) in table.iter_mut().zip(0..=255u8) {
                *steps =
                    if dtype == DType::I8 { i32::from(byte as i8) } else { byte.into() }.wrapping_sub(zero);
            }
            change(&mut table);
        }
        Ok(Reader { width, zero, table })
    }

    fn read(&self, bytes: &[u8], change: Change, steps: &mut [i32]) {
        match self.width {
            1 => return look_up(bytes, &self.table, steps),
            2 => widen(cast_slice(bytes), self.zero, steps),
            _ => steps
                .iter_mut()
                .zip(cast_slice::<_, i32>(bytes))
                .for_each(|(to, x)| *to = x.wrapping_sub(self.zero)),
        }
        change(steps);
    }
}

fn width_and_range(dtype: DType) -> Evaluated<(usize, (i32, i32))> {
    match dtype {
        DType::I8 => Ok((1, (-128, 127))),
        DType::U8 | DType::Bool => Ok((1, (0, 255))),
        DType::I16 => Ok((2, (-32768, 32767))),
        DType::I32 => Ok((4, (i32::MIN, i32::MAX))),
        _ => Err(unsupported(format_args!("kernel for {dtype}"))),
    }
}

impl KernelContext<'_> {
    /// Applies `function` from the operand's steps to the output's. For 8 bits, it fills a table once.
    pub fn map_steps(&self, function: impl Fn(i32) -> i32) -> Evaluated {
        self.map_step_blocks(&|steps| steps.iter_mut().for_each(|steps| *steps = function(*steps)))
    }

    /// Like `map_steps`, for a function that takes many at once.
    pub fn map_step_blocks(&self, function: Change) -> Evaluated {
        let ((width, range), zero) =
            (width_and_range(self.output_dtype(0)?)?, self.output_scale_and_zero()?.1);
        let (input, mut output) = (self.array(0)?, self.zeroed(0)?);
        if (input.element_width()?, width) == (1, 1) {
            let table = self.prepare(|| {
                let mut bytes = [0; 256];
                narrow(&Reader::new(self, 0, function)?.table, zero, range, 1, &mut bytes);
                Ok(bytes)
            })?;
            translate(input.bytes(), &table, output.bytes_mut());
            return Ok(output);
        }
        let (reader, mut steps) = (Reader::new(self, 0, function)?, [0; BLOCK]);
        let blocks = input.bytes().chunks(BLOCK * reader.width);
        for (input, output) in blocks.zip(output.bytes_mut().chunks_mut(BLOCK * width)) {
            let steps = &mut steps[..input.len() / reader.width];
            reader.read(input, function, steps);
            narrow(steps, zero, range, width, output);
        }
        Ok(output)
    }

    /// Applies a function of real numbers as LiteRT's tables do. Those for int16 interpolate.
    pub fn map_by_table(&self, function: &dyn Fn(f32) -> f32) -> Evaluated {
        let (input, output) = (self.scale_and_zero(0)?, self.output_scale_and_zero()?);
        if self.dtype(0)? == DType::I16 {
            let table = self.prepare(|| Ok(Table16::of_f32(input, output, function)))?;
            let at = |steps: i32| table.at(steps.wrapping_add(input.1) as i16);
            return self.map_steps(|steps| i32::from(at(steps)).wrapping_sub(output.1));
        }
        self.map_steps(|steps| {
            (function(input.0 * steps as f32) * (1.0 / output.0)).round().clamp(-1e9, 1e9) as i32
        })
    }

    /// Applies `function` to the steps of the first two operands, broadcast together, and then the fused activation.
    pub fn zip_steps(&self, function: impl Fn(i32, i32) -> i32) -> Evaluated {
        self.zip_step_blocks(&|_, _| {}, &|a, b| a.iter_mut().zip(b).for_each(|(a, &b)| *a = function(*a, b)))
    }

    /// Like `zip_steps`, for a function that takes many at once and leaves its results in place of the first.
    /// Before that, `rescale` gets each operand's position and steps.
    pub fn zip_step_blocks(
        &self,
        rescale: &dyn Fn(usize, &mut [i32]),
        function: &dyn Fn(&mut [i32], &[i32]),
    ) -> Evaluated {
        let ((width, mut range), mut zero) = (width_and_range(self.output_dtype(0)?)?, 0);
        if self.output_dtype(0)? != DType::Bool {
            (range, zero) = (self.stored_activation_range()?, self.output_scale_and_zero()?.1);
        }
        let reader = |operand| Reader::new(self, operand, &|steps| rescale(operand, steps));
        let readers = self.prepare(|| Ok([reader(0)?, reader(1)?]))?;
        let (mut output, mut steps) = (self.zeroed(0)?, [[0; BLOCK]; 2]);
        let bytes = output.bytes_mut();
        in_blocks([self.array(0)?, self.array(1)?], self.output_shape(0)?, &mut |place, blocks| {
            let count = place.len();
            for (operand, steps) in steps.iter_mut().enumerate() {
                readers[operand].read(blocks[operand], &|steps| rescale(operand, steps), &mut steps[..count]);
            }
            let [a, b] = &mut steps;
            function(&mut a[..count], &b[..count]);
            narrow(&a[..count], zero, range, width, &mut bytes[place.start * width..]);
        })?;
        Ok(output)
    }

    /// The ratio of the first operand's scale to the output's.
    pub fn scale_ratio(&self) -> Evaluated<f64> {
        Ok(f64::from(self.scale_and_zero(0)?.0) / f64::from(self.output_scale_and_zero()?.0))
    }
}
