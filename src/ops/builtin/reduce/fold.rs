//! Folds elements of any type in a wider one. It serves the operators whose speed matters least.

use crate::ops::prelude::*;
use crate::tensor::reduction::greater;

#[derive(Clone, Copy, PartialEq)]
pub enum Fold {
    Sum,
    Product,
    Least,
    Greatest,
    All,
    Any,
}

pub trait Wide: Copy {
    fn operand(ctx: &KernelContext, operand: usize) -> Evaluated<Vec<Self>>;
    /// What the fold gives for no elements of this type.
    fn start(fold: Fold, dtype: DType) -> Self;
    fn fold(self, next: Self, fold: Fold) -> Self;
    fn output(ctx: &KernelContext, shape: &[usize], values: Vec<Self>) -> Evaluated;
}

/// Whether the first operand is folded as `f64`, rather than as `Integer`.
pub fn is_real(ctx: &KernelContext) -> Evaluated<bool> {
    let dtype = ctx.dtype(0)?;
    Ok(dtype.is_float() || (dtype.bits() <= Some(16) && dtype.is_integer() && ctx.tensor(0)?.is_quantized()))
}

impl Wide for f64 {
    fn operand(ctx: &KernelContext, operand: usize) -> Evaluated<Vec<f64>> {
        match ctx.dtype(operand)? {
            DType::F64 => ctx.array(operand)?.numbers(),
            _ => Ok(ctx.real_floats(operand)?.iter().map(|&x| x.into()).collect()),
        }
    }

    fn start(fold: Fold, dtype: DType) -> f64 {
        let largest = if dtype == DType::F64 { f64::MAX } else { f32::MAX.into() };
        match fold {
            Fold::Sum | Fold::Any => 0.0,
            Fold::Product | Fold::All => 1.0,
            Fold::Least => largest,
            Fold::Greatest => -largest,
        }
    }

    #[inline]
    fn fold(self, next: f64, fold: Fold) -> f64 {
        match fold {
            Fold::Sum => self + next,
            Fold::Product => self * next,
            Fold::Least => -greater(-self, -next),
            Fold::Greatest => greater(self, next),
            Fold::All => (self != 0.0 && next != 0.0).into(),
            Fold::Any => (self != 0.0 || next != 0.0).into(),
        }
    }

    fn output(ctx: &KernelContext, shape: &[usize], values: Vec<f64>) -> Evaluated {
        let narrowed = || Vec::from_iter(values.iter().map(|&x| x as f32));
        match ctx.output_dtype(0)? {
            DType::F64 => Array::new(DType::F64, shape, values),
            DType::F32 => Array::new(DType::F32, shape, narrowed()),
            dtype => Array::from_reals(dtype, shape, &narrowed(), ctx.output_tensor(0)?),
        }
    }
}

/// A stored integer. It wraps around, and remembers that it did.
#[derive(Clone, Copy)]
pub struct Integer {
    pub value: i64,
    pub has_wrapped: bool,
}

impl From<i64> for Integer {
    fn from(value: i64) -> Integer {
        Integer { value, has_wrapped: false }
    }
}

fn bounds(dtype: DType) -> (i64, i64) {
    dtype.integer_range().unwrap_or((0, 1))
}

impl Wide for Integer {
    fn operand(ctx: &KernelContext, operand: usize) -> Evaluated<Vec<Integer>> {
        let values = ctx.integers(operand)?;
        if ctx.dtype(operand)? == DType::U64 && values.iter().any(|&value| value < 0) {
            return Err(unsupported("kernel for integers beyond 2^63"));
        }
        Ok(values.into_iter().map(Integer::from).collect())
    }

    fn start(fold: Fold, dtype: DType) -> Integer {
        Integer::from(match fold {
            Fold::Sum | Fold::Any => 0,
            Fold::Product | Fold::All => 1,
            Fold::Least => bounds(dtype).1,
            Fold::Greatest => bounds(dtype).0,
        })
    }

    #[inline]
    fn fold(self, next: Integer, fold: Fold) -> Integer {
        let (a, b) = (self.value, next.value);
        let (value, wraps) = match fold {
            Fold::Sum => a.overflowing_add(b),
            Fold::Product => a.overflowing_mul(b),
            Fold::Least => (a.min(b), false),
            Fold::Greatest => (a.max(b), false),
            Fold::All => ((a != 0 && b != 0).into(), false),
            Fold::Any => ((a != 0 || b != 0).into(), false),
        };
        Integer { value, has_wrapped: self.has_wrapped || wraps }
    }

    fn output(ctx: &KernelContext, shape: &[usize], values: Vec<Integer>) -> Evaluated {
        let dtype = ctx.output_dtype(0)?;
        let (least, greatest) = bounds(dtype);
        let fits =
            |x: &Integer| dtype == DType::Bool || !x.has_wrapped && (least..=greatest).contains(&x.value);
        ctx.ensure_defined(|| values.iter().all(fits), &format!("a result does not fit {dtype}"))?;
        let stored = |x: &Integer| if dtype == DType::Bool { (x.value != 0).into() } else { x.value };
        Array::from_integers(dtype, shape, values.iter().map(stored).collect())
    }
}
