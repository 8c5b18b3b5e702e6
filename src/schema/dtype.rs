use std::fmt;

use super::{Format, Schema};

/// A tensor's element type, the same in both formats although their numbers differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DType {
    F16,
    Bf16,
    F32,
    F64,
    I4,
    I8,
    I16,
    I32,
    I64,
    U4,
    U8,
    U16,
    U32,
    U64,
    Bool,
    String,
    Complex64,
    Complex128,
    Resource,
    Variant,
    /// A type that we only pass along, by its name in the schema.
    Other(&'static str),
    /// A code newer than our tables.
    Unknown(i8),
}

/// Name in the schema, short name, and bits an element (0 where that is not fixed).
const TYPES: [(DType, &str, &str, u8); 23] = [
    (DType::F32, "FLOAT32", "f32", 32),
    (DType::I32, "INT32", "i32", 32),
    (DType::I8, "INT8", "i8", 8),
    (DType::U8, "UINT8", "u8", 8),
    (DType::F16, "FLOAT16", "f16", 16),
    (DType::Bf16, "BFLOAT16", "bf16", 16),
    (DType::F64, "FLOAT64", "f64", 64),
    (DType::I4, "INT4", "i4", 4),
    (DType::I16, "INT16", "i16", 16),
    (DType::I64, "INT64", "i64", 64),
    (DType::U4, "UINT4", "u4", 4),
    (DType::U16, "UINT16", "u16", 16),
    (DType::U32, "UINT32", "u32", 32),
    (DType::U64, "UINT64", "u64", 64),
    (DType::Bool, "BOOL", "bool", 8),
    (DType::String, "STRING", "string", 0),
    (DType::Complex64, "COMPLEX64", "c64", 64),
    (DType::Complex128, "COMPLEX128", "c128", 128),
    (DType::Resource, "RESOURCE", "resource", 0),
    (DType::Variant, "VARIANT", "variant", 0),
    (DType::Other("INT2"), "INT2", "i2", 2),
    (DType::Other("FLOAT8_E4M3FN"), "FLOAT8_E4M3FN", "f8e4m3", 8),
    (DType::Other("FLOAT8_E5M2"), "FLOAT8_E5M2", "f8e5m2", 8),
];

const CODES: &str = "TensorType";

impl DType {
    pub fn from_code(format: Format, code: i8) -> DType {
        let name = Schema::of(format).enumeration(CODES).and_then(|codes| codes.name(code.into()));
        name.map_or(DType::Unknown(code), |name| {
            TYPES.iter().find(|entry| entry.1 == name).map_or(DType::Other(name), |entry| entry.0)
        })
    }

    /// `None` if the format lacks the type, or we do not know it.
    pub fn code(self, format: Format) -> Option<i8> {
        Schema::of(format).enumeration(CODES)?.value(self.name()?).map(|code| code as i8)
    }

    /// From `FLOAT32` or `f32`, in either case.
    pub fn from_name(name: &str) -> Option<DType> {
        let entry =
            TYPES.iter().find(|entry| [entry.1, entry.2].iter().any(|n| n.eq_ignore_ascii_case(name)));
        entry.map(|entry| entry.0)
    }

    fn entry(self) -> Option<&'static (DType, &'static str, &'static str, u8)> {
        TYPES.iter().find(|entry| entry.0 == self)
    }

    fn name(self) -> Option<&'static str> {
        match self {
            DType::Other(name) => Some(name),
            _ => self.entry().map(|entry| entry.1),
        }
    }

    /// `f32` for FLOAT32, where room is short.
    pub fn short_name(self) -> &'static str {
        self.entry().map(|entry| entry.2).or(self.name()).unwrap_or("unknown")
    }

    /// Bits an element, where that is fixed.
    pub fn bits(self) -> Option<u64> {
        self.entry().map(|entry| entry.3.into()).filter(|&bits| bits > 0)
    }

    /// Bytes an element, where that is a whole number.
    pub fn width(self) -> Option<usize> {
        self.bits().filter(|bits| bits % 8 == 0).map(|bits| bits as usize / 8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, DType::F16 | DType::Bf16 | DType::F32 | DType::F64)
    }

    pub fn is_complex(self) -> bool {
        matches!(self, DType::Complex64 | DType::Complex128)
    }

    pub fn is_integer(self) -> bool {
        self.integer_range().is_some()
    }

    /// The least and greatest value. UINT64's is cut at what an `i64` holds.
    pub fn integer_range(self) -> Option<(i64, i64)> {
        use DType::*;
        let unused = 64 - self.bits().filter(|&bits| bits <= 64)?;
        match self {
            I4 | I8 | I16 | I32 | I64 => Some((i64::MIN >> unused, i64::MAX >> unused)),
            U4 | U8 | U16 | U32 => Some((0, (u64::MAX >> unused) as i64)),
            U64 => Some((0, i64::MAX)),
            _ => None,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            DType::Unknown(code) => write!(f, "UNKNOWN({code})"),
            known => f.write_str(known.name().unwrap_or_default()),
        }
    }
}
