//! The weight matrices of recurrent layers, packed for their products.

use std::rc::Rc;

use bytemuck::cast_slice_mut;

use super::steps::{reals, shorts};
use crate::ops::prelude::*;
use crate::tensor::product::{self, Finish, Input, Requantizer, Rounding, Scratch, Step};

/// Weights that meet floats. If they are integers, each row of floats is first quantized by its own range.
pub enum Matrix {
    Packed { packed: Rc<(product::Matrix, Finish)>, is_asymmetric: bool },
    Diagonal(Vec<f32>),
}

/// The weights, which must have a row for each unit.
fn rows_of(ctx: &KernelContext, operand: usize, units: usize) -> Evaluated {
    let [rows, _] = ctx.sizes(operand)?;
    if rows == units { ctx.read_once(operand) } else { Err(misfit()) }
}

fn only_scale(ctx: &KernelContext, operand: usize) -> Evaluated<f32> {
    let uniform = ctx.tensor(operand)?.quantization.as_ref().and_then(|quantization| quantization.uniform());
    Ok(uniform.ok_or_else(|| unsupported("recurrent kernel for integer weights without a single scale"))?.0)
}

/// Weights that are used as floats, and must be so many. Their zero point counts for nothing.
pub fn dequantized(ctx: &KernelContext, operand: usize, count: usize) -> Evaluated<Vec<f32>> {
    let weights = ctx.read_once(operand)?.into_signed()?;
    let scale = if weights.dtype().is_float() { 1.0 } else { only_scale(ctx, operand)? };
    let values = weights.floats()?.iter().map(|weight| weight * scale).collect_vec();
    if values.len() == count { Ok(values) } else { Err(misfit()) }
}

impl Matrix {
    /// A vector stands for a diagonal matrix.
    pub fn read(ctx: &KernelContext, operand: usize, units: usize) -> Evaluated<Matrix> {
        if ctx.shape(operand)?.len() == 1 {
            return dequantized(ctx, operand, units).map(Matrix::Diagonal);
        }
        let packed = ctx.shared(operand, &[units], &|| Matrix::pack(ctx, operand, units))?;
        Ok(Matrix::Packed { packed, is_asymmetric: ctx.node.get(Hybrid::ASYMMETRIC_QUANTIZE_INPUTS) })
    }

    fn pack(ctx: &KernelContext, operand: usize, units: usize) -> Evaluated<(product::Matrix, Finish)> {
        let (weights, bias) = (rows_of(ctx, operand, units)?.into_signed()?, vec![0.0; units]);
        let range = (f32::NEG_INFINITY, f32::INFINITY);
        let (weights, finish) = match weights.dtype() {
            DType::I8 | DType::I4 => {
                let scales = vec![only_scale(ctx, operand)?; units];
                (weights, Finish::Hybrid { scales, block: usize::MAX, bias, range })
            }
            DType::F32 => (weights, Finish::float(&bias, range)),
            _ => {
                let floats = dequantized(ctx, operand, weights.len())?;
                (Array::new(DType::F32, weights.shape(), floats)?, Finish::float(&bias, range))
            }
        };
        Ok((product::Matrix::new(weights, units, 0)?, finish))
    }

    pub fn read_if_given(ctx: &KernelContext, operand: usize, units: usize) -> Evaluated<Option<Matrix>> {
        ctx.has(operand).then(|| Matrix::read(ctx, operand, units)).transpose()
    }

    /// Adds the product with each of `rows` to a row of `sums`.
    pub fn add_products(&self, rows: &[f32], sums: &mut [f32]) -> Evaluated<()> {
        let products = match self {
            Matrix::Diagonal(weights) => {
                ensure_fit(rows.len() == sums.len())?;
                rows.iter().zip(weights.iter().cycle()).map(|(value, weight)| value * weight).collect()
            }
            Matrix::Packed { packed, is_asymmetric } => {
                let (matrix, finish) = &**packed;
                let input = match finish {
                    Finish::Hybrid { .. } => Input::quantized(rows, matrix.depth, *is_asymmetric)?,
                    _ => plain(DType::F32, rows.to_vec())?,
                };
                multiply(&input, matrix, finish, sums.len() / matrix.units)?
            }
        };
        sums.iter_mut().zip(products).for_each(|(sum, product): (_, f32)| *sum += product);
        Ok(())
    }

    /// Like `add_products`, with the rows of an operand.
    pub fn add_products_of(&self, ctx: &KernelContext, operand: usize, sums: &mut [f32]) -> Evaluated<()> {
        self.add_products(&reals(ctx, operand, ctx.array(operand)?.len())?, sums)
    }
}

fn plain<T: crate::tensor::Scalar>(dtype: DType, values: Vec<T>) -> Evaluated<Input> {
    Ok(Input { array: Array::new(dtype, &[values.len()], values)?, steps: vec![Step::default()] })
}

fn multiply<T: bytemuck::Pod>(
    input: &Input,
    matrix: &product::Matrix,
    finish: &Finish,
    rows: usize,
) -> Evaluated<Vec<T>> {
    ensure_fit(rows.checked_mul(matrix.depth) == Some(input.array.len()))?;
    let mut products = vec![T::zeroed(); crate::tensor::element_count(&[rows, matrix.units])?];
    finish.multiply(input, 0, matrix, &mut Scratch::default(), cast_slice_mut(&mut products));
    Ok(products)
}

/// A bias for each unit, which is 0 if the operand is left out.
pub fn integer_bias(ctx: &KernelContext, operand: usize, units: usize) -> Evaluated<Vec<i64>> {
    let bias = if ctx.has(operand) { ctx.integers(operand)? } else { vec![0; units] };
    if bias.len() == units { Ok(bias) } else { Err(misfit()) }
}

/// Weights that meet integers. Their products come in the scale of some later value.
pub struct IntegerMatrix {
    matrix: Rc<product::Matrix>,
    input_zero: i16,
    bias: Vec<i64>,
    factor: f64,
    /// Set for inputs of 16 bits.
    wide: Option<Finish>,
}

impl IntegerMatrix {
    /// `input` is a scale and a zero point.
    pub fn read(
        ctx: &KernelContext,
        operand: usize,
        units: usize,
        input: (f32, i32),
        result_scale: f32,
    ) -> Evaluated<IntegerMatrix> {
        let (scale, zero) = ctx.scale_and_zero(operand)?;
        let zero = match ctx.dtype(operand)? {
            DType::I8 | DType::I4 => 0,
            DType::U8 => zero,
            dtype => return Err(unsupported(format_args!("kernel for integers and weights of {dtype}"))),
        };
        let pack = || product::Matrix::new(rows_of(ctx, operand, units)?, units, zero);
        let (matrix, factor) = (ctx.shared(operand, &[units], &pack)?, scale * input.0 / result_scale);
        Ok(IntegerMatrix {
            matrix,
            input_zero: input.1 as i16,
            bias: vec![0; units],
            factor: factor.into(),
            wide: None,
        })
    }

    pub fn with_bias(self, ctx: &KernelContext, operand: usize) -> Evaluated<IntegerMatrix> {
        Ok(IntegerMatrix { bias: integer_bias(ctx, operand, self.matrix.units)?, ..self })
    }

    /// Sums then have 64 bits, and results are cut to 16. It comes after `with_bias`.
    pub fn wide(self) -> IntegerMatrix {
        let (channels, range) = (self.bias.iter().map(|&bias| (bias, self.factor)), (-32768, 32767));
        let requantizer = Requantizer::new(channels, Rounding::Wide, DType::I16, 0, range);
        IntegerMatrix { wide: Some(Finish::Quantized(requantizer)), ..self }
    }

    fn centred(&self, values: &[i16]) -> Evaluated<Input> {
        plain(DType::I16, values.iter().map(|value| value.wrapping_sub(self.input_zero)).collect())
    }

    /// The sums for so many rows of stored numbers, with the bias, and not yet scaled.
    pub fn sums(&self, values: &[i16], rows: usize) -> Evaluated<Vec<i32>> {
        let mut sums = multiply::<i32>(&self.centred(values)?, &self.matrix, &Finish::Sums, rows)?;
        sums.iter_mut()
            .zip(self.bias.iter().cycle())
            .for_each(|(sum, &bias)| *sum = sum.wrapping_add(bias as i32));
        Ok(sums)
    }

    /// Like `sums`, in the scale of the result.
    pub fn products(&self, values: &[i16], rows: usize) -> Evaluated<Vec<i32>> {
        if let Some(finish) = &self.wide {
            let products = multiply::<i16>(&self.centred(values)?, &self.matrix, finish, rows)?;
            return Ok(products.into_iter().map_into().collect());
        }
        let multiplier = Multiplier::of(self.factor);
        Ok(self.sums(values, rows)?.into_iter().map(|sum| multiplier.apply(sum)).collect())
    }

    /// Like `products`, with the rows of the first operand.
    pub fn input_products(&self, ctx: &KernelContext, rows: usize) -> Evaluated<Vec<i32>> {
        self.products(&shorts(ctx, 0, ctx.array(0)?.len())?, rows)
    }
}
