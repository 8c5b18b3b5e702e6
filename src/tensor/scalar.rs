//! The Rust types that hold tensors' elements.

use half::{bf16, f16};

use crate::schema::DType;

/// A Rust type that holds elements. A BOOL is a `u8`, and a type of under 8 bits takes a whole byte.
pub trait Scalar: bytemuck::Pod + PartialOrd + Default {
    fn holds(dtype: DType) -> bool;
    /// Exact, but for integers beyond 2^53.
    fn to_f64(self) -> f64;
    /// A float rounds to the nearest. An integer rounds towards zero, and saturates.
    fn from_f64(value: f64) -> Self;
}

macro_rules! scalars {
    ($($scalar:ty: $dtypes:pat),*) => {$(
        impl Scalar for $scalar {
            fn holds(dtype: DType) -> bool {
                matches!(dtype, $dtypes)
            }
            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}

// A complex number is two floats, and a resource is its number.
scalars!(
    f32: DType::F32 | DType::Complex64,
    f64: DType::F64 | DType::Complex128,
    i8: DType::I8 | DType::I4 | DType::Other("INT2"),
    u8: DType::U8 | DType::U4 | DType::Bool | DType::Other("FLOAT8_E4M3FN" | "FLOAT8_E5M2"),
    i16: DType::I16,
    u16: DType::U16,
    i32: DType::I32 | DType::Resource,
    u32: DType::U32,
    i64: DType::I64,
    u64: DType::U64
);

macro_rules! half_scalars {
    ($($scalar:ty: $dtype:path),*) => {$(
        impl Scalar for $scalar {
            fn holds(dtype: DType) -> bool {
                dtype == $dtype
            }
            #[inline]
            fn to_f64(self) -> f64 {
                self.to_f32().into()
            }
            #[inline]
            fn from_f64(value: f64) -> Self {
                Self::from_f32(value as f32)
            }
        }
    )*};
}

half_scalars!(f16: DType::F16, bf16: DType::Bf16);

/// Evaluates `$body` with `$alias` as the listed type that holds `$dtype`. Any other type is unsupported.
///
/// Each listed type is another copy of the body in the page's download, so list only those that are needed.
macro_rules! by_type {
    ($dtype:expr, $alias:ident in [$($scalar:ty),+] => $body:expr) => {{
        let dtype = $dtype;
        $(if <$scalar as $crate::tensor::Scalar>::holds(dtype) {
            type $alias = $scalar;
            $body
        } else)+ {
            Err($crate::tensor::unsupported(format_args!("kernel for {dtype}")))
        }
    }};
}

pub(crate) use by_type;
