//! Runs the operators that compute each element from the same place in their operands.
//!
//! Such an operator is defined by a function of real numbers, which serves every type. Where speed or LiteRT's own
//! arithmetic matters, it names another kernel for that [`Kind`] of number.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fuselens_simd::floats::Paired;

use super::{Kernel, KernelContext};
use crate::ops::{OpDef, definition_for};
use crate::schema::DType;
use crate::tensor::{Array, Evaluated, ensure_valid, in_blocks, unsupported};

type Run = fn(&KernelContext) -> Evaluated;
/// Computes a block of results from a block of each operand.
type ZipBytes<'a> = &'a dyn Fn(&[u8], &[u8], &mut [u8]);

/// What an operator's operands hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Float32,
    /// Integers that stand for themselves, and BOOL.
    Integer,
    /// Integers of up to 16 bits, with one scale for each tensor.
    Quantized,
    Other,
}

/// The kernels that take the place of an operator's function, by [`Kind`].
#[derive(Clone, Copy)]
pub struct ByKind([Option<Run>; 4]);

impl Kernel {
    pub const fn unary(function: fn(f64) -> f64) -> Kernel {
        Kernel::Unary(function, ByKind([None; 4]))
    }

    pub const fn binary(function: fn(f64, f64) -> f64) -> Kernel {
        Kernel::Binary(function, ByKind([None; 4]))
    }
}

impl ByKind {
    pub(super) fn run_or(self, ctx: &KernelContext, otherwise: &dyn Fn() -> Evaluated) -> Evaluated {
        self.0[ctx.kind()? as usize].map_or_else(otherwise, |run| run(ctx))
    }
}

impl OpDef {
    /// Gives a `Unary` or `Binary` operator its own kernel for one kind of number.
    pub const fn on(mut self, kind: Kind, run: Run) -> OpDef {
        match &mut self.kernel {
            Some(Kernel::Unary(_, own) | Kernel::Binary(_, own)) => own.0[kind as usize] = Some(run),
            _ => panic!("the operator has no element-wise kernel"),
        }
        self
    }

    /// For an operator that takes quantized numbers as they are stored, whatever their scales.
    pub const fn on_stored(self, run: Run) -> OpDef {
        self.on(Kind::Integer, run).on(Kind::Quantized, run)
    }
}

/// From here on, an `f64` skips some integers.
const INEXACT: f64 = (1u64 << 53) as f64;

impl KernelContext<'_> {
    pub fn kind(&self) -> Evaluated<Kind> {
        let (dtype, mut operands) = (self.dtype(0)?, 0..self.operands.len());
        // The stored type is no guide, since an earlier kernel may have overruled it.
        let quantization = |operand| {
            let stored = self.tensor(operand).ok()?.quantization.as_deref();
            stored.filter(|own| !own.scale.is_empty() || own.details.is_some())
        };
        let has_one_scale = |operand| quantization(operand).is_none_or(|own| own.uniform().is_some());
        Ok(match dtype {
            DType::F32 if operands.all(|operand| self.dtype(operand) == Ok(dtype)) => Kind::Float32,
            DType::I8 | DType::U8 | DType::I16 | DType::I4 | DType::U4 if quantization(0).is_some() => {
                let is_usual = dtype.width().is_some() && operands.all(has_one_scale);
                if is_usual { Kind::Quantized } else { Kind::Other }
            }
            _ if dtype.is_integer() || dtype == DType::Bool => Kind::Integer,
            _ => Kind::Other,
        })
    }

    /// Lets `function` rewrite a copy of a float32 operand. `fuselens_simd::floats` has the fast ones.
    pub fn map_floats(&self, function: &dyn Fn(&mut [f32])) -> Evaluated {
        let mut values = self.values(0)?.to_vec();
        function(&mut values);
        self.result(values)
    }

    /// Applies `function`, which is inlined in its loop, to the first two operands, broadcast together.
    pub fn zip<T: Pod, Result: Pod>(&self, function: impl Fn(T, T) -> Result) -> Evaluated {
        self.zip_bytes([size_of::<T>(), size_of::<Result>()], &|a, b, output| {
            let pairs = cast_slice(a).iter().zip(cast_slice(b));
            cast_slice_mut(output)
                .iter_mut()
                .zip(pairs)
                .for_each(|(result, (&a, &b))| *result = function(a, b));
        })
    }

    fn zip_bytes(&self, [from, to]: [usize; 2], function: ZipBytes) -> Evaluated {
        let (a, b, mut output) = (self.array(0)?, self.array(1)?, self.zeroed(0)?);
        let widths = [a.element_width()?, b.element_width()?, output.element_width()?];
        ensure_valid(widths == [from, from, to], "the operands' types do not fit each other")?;
        let bytes = output.bytes_mut();
        in_blocks([a, b], self.output_shape(0)?, &mut |place, [a, b]| {
            function(a, b, &mut bytes[place.start * to..place.end * to]);
        })?;
        Ok(output)
    }

    /// Like `zip` for float32, followed by any fused activation.
    pub fn zip_floats(&self, function: Paired) -> Evaluated {
        let (low, high) = self.bounds()?;
        self.zip_bytes([4, 4], &|a, b, output| {
            function(cast_slice(a), cast_slice(b), (low as f32, high as f32), cast_slice_mut(output));
        })
    }

    /// The bounds of the fused activation, or none if the operator takes none.
    fn bounds(&self) -> Evaluated<(f64, f64)> {
        if !definition_for(self.node.op).activation.applies_clamps() {
            return Ok((f64::NEG_INFINITY, f64::INFINITY));
        }
        let (low, high) = self.activation_range()?;
        Ok(match self.output_dtype(0)? {
            DType::F16 => (low.max(-65504.0).into(), high.min(65504.0).into()),
            DType::F64 if high == f32::MAX => (if low == f32::MIN { f64::MIN } else { low.into() }, f64::MAX),
            _ => (low.into(), high.into()),
        })
    }

    /// Applies `function` to the real number that each element stands for.
    pub fn map_reals(&self, function: &dyn Fn(f64) -> f64) -> Evaluated {
        let through_float32 = |x: f32| function(x.into()) as f32;
        match self.kind()? {
            Kind::Float32 => {
                self.map_floats(&|values| values.iter_mut().for_each(|x| *x = through_float32(*x)))
            }
            Kind::Quantized if self.dtype(0)? != DType::I16 => self.map_by_table(&through_float32),
            _ => self.real_result(self.reals(0)?.into_iter().map(function).collect()),
        }
    }

    /// Like `map_reals`, for the first two operands, broadcast together.
    pub fn zip_reals(&self, function: &dyn Fn(f64, f64) -> f64) -> Evaluated {
        let operand = |at| Array::new(DType::F64, self.shape(at)?, self.reals(at)?);
        let mut results = Vec::new();
        in_blocks([&operand(0)?, &operand(1)?], self.output_shape(0)?, &mut |_, [a, b]| {
            results.extend(cast_slice(a).iter().zip(cast_slice(b)).map(|(&a, &b)| function(a, b)));
        })?;
        self.real_result(results)
    }

    /// The numbers that an operand of any type stands for.
    pub fn reals(&self, operand: usize) -> Evaluated<Vec<f64>> {
        let (array, tensor) = (self.array(operand)?, self.tensor(operand)?);
        if tensor.is_quantized() && array.dtype().is_integer() {
            return Ok(array.reals(tensor)?.iter().map(|&real| real.into()).collect());
        } else if array.dtype().is_complex() {
            return Err(unsupported(format_args!("{} of complex numbers", self.node.title())));
        }
        let numbers = array.numbers()?;
        ensure_exact(array.dtype(), &numbers).map(|()| numbers)
    }

    /// The first output, from these numbers after the fused activation.
    pub fn real_result(&self, mut reals: Vec<f64>) -> Evaluated {
        let (dtype, shape, tensor) = (self.output_dtype(0)?, self.output_shape(0)?, self.output_tensor(0)?);
        let is_quantized = tensor.is_quantized() && dtype.is_integer();
        if let Some((least, greatest)) = dtype.integer_range().filter(|_| !is_quantized) {
            ensure_exact(dtype, &reals)?;
            let fits = |real: &f64| (least as f64..=greatest as f64).contains(&real.trunc());
            self.ensure_result_fits(reals.iter().all(fits))?;
        }
        let (low, high) = self.bounds()?;
        reals.iter_mut().for_each(|real| *real = real.clamp(low, high));
        match is_quantized {
            true => Array::from_reals(dtype, shape, &Vec::from_iter(reals.iter().map(|&x| x as f32)), tensor),
            false => Array::from_numbers(dtype, shape, reals),
        }
    }

    /// Applies `function` to each stored integer, exactly.
    pub fn map_integers(&self, function: fn(i128) -> i128) -> Evaluated {
        self.combine_integers([0, 0], &|x, _| function(x))
    }

    /// Like `map_integers`, for the first two operands, broadcast together.
    pub fn zip_integers(&self, function: fn(i128, i128) -> i128) -> Evaluated {
        self.combine_integers([0, 1], &function)
    }

    /// A result that does not fit its type wraps around, and then meets the fused activation.
    pub fn combine_integers(&self, operands: [usize; 2], function: &dyn Fn(i128, i128) -> i128) -> Evaluated {
        let (dtype, shape, (low, high)) = (self.output_dtype(0)?, self.output_shape(0)?, self.bounds()?);
        let (low, high) = (low as i128, high as i128);
        let (from, to) = (Wrapping::of(self.dtype(operands[0])?), Wrapping::of(dtype));
        let operand = |at| Array::new(DType::I64, self.shape(at)?, self.integers(at)?);
        let (mut results, mut all_fit) = (Vec::new(), true);
        in_blocks([&operand(operands[0])?, &operand(operands[1])?], shape, &mut |_, [a, b]| {
            results.extend(cast_slice::<_, i64>(a).iter().zip(cast_slice::<_, i64>(b)).map(|(&a, &b)| {
                let exact = function(from.wrap(a), from.wrap(b));
                let wrapped = to.wrap(exact as i64);
                all_fit &= wrapped == exact;
                wrapped.max(low).min(high) as i64
            }));
        })?;
        self.ensure_result_fits(all_fit)?;
        Array::from_integers(dtype, shape, results)
    }

    pub fn ensure_result_fits(&self, fits: bool) -> Evaluated<()> {
        if fits {
            Ok(())
        } else {
            self.ensure_defined(|| false, &format!("a result does not fit {}", self.output_dtype(0)?))
        }
    }
}

fn ensure_exact(dtype: DType, numbers: &[f64]) -> Evaluated<()> {
    let is_exact = !dtype.is_integer() || !numbers.iter().any(|number| number.abs() >= INEXACT);
    is_exact.then_some(()).ok_or_else(|| unsupported("kernel for integers beyond 2^53"))
}

/// Reads the low bits of a number as an integer type does.
#[derive(Clone, Copy)]
struct Wrapping {
    unused_bits: u32,
    is_signed: bool,
}

impl Wrapping {
    fn of(dtype: DType) -> Wrapping {
        let unused_bits = 64 - dtype.bits().unwrap_or(64).min(64) as u32;
        Wrapping { unused_bits, is_signed: dtype.integer_range().is_some_and(|(least, _)| least < 0) }
    }

    #[inline]
    fn wrap(self, bits: i64) -> i128 {
        let raised = bits << self.unused_bits;
        if self.is_signed {
            (raised >> self.unused_bits).into()
        } else {
            (raised as u64 >> self.unused_bits).into()
        }
    }
}
