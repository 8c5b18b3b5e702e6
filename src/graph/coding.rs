//! How the bits of one element stand for a number. A *code* is those bits, at the low end of a `u64`.

use half::{bf16, f16};

use crate::schema::DType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coding {
    Bool,
    /// An integer with this number of bits.
    Signed(u8),
    Unsigned(u8),
    F64,
    F32,
    F16,
    Bf16,
    E4m3,
    E5m2,
}

impl Coding {
    /// `None` unless each element of the type is one real number.
    pub fn of(dtype: DType) -> Option<Coding> {
        use DType::*;
        let bits = dtype.bits()? as u8;
        Some(match dtype {
            Bool => Coding::Bool,
            I4 | I8 | I16 | I32 | I64 | Other("INT2") => Coding::Signed(bits),
            U4 | U8 | U16 | U32 | U64 => Coding::Unsigned(bits),
            F64 => Coding::F64,
            F32 => Coding::F32,
            F16 => Coding::F16,
            Bf16 => Coding::Bf16,
            Other("FLOAT8_E4M3FN") => Coding::E4m3,
            Other("FLOAT8_E5M2") => Coding::E5m2,
            _ => return None,
        })
    }

    pub fn bits(self) -> u64 {
        match self {
            Coding::Signed(bits) | Coding::Unsigned(bits) => bits.into(),
            Coding::Bool | Coding::E4m3 | Coding::E5m2 => 8,
            Coding::F16 | Coding::Bf16 => 16,
            Coding::F32 => 32,
            Coding::F64 => 64,
        }
    }

    pub fn is_integral(self) -> bool {
        matches!(self, Coding::Bool | Coding::Signed(_) | Coding::Unsigned(_))
    }

    /// The code that starts at this bit. Elements narrower than a byte fill it from its low end.
    #[inline]
    pub fn code_at(self, bytes: &[u8], bit: u64) -> u64 {
        let rest = bytes.get((bit / 8) as usize..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        (word >> (bit % 8)) & (u64::MAX >> (64 - self.bits()))
    }

    /// The value of an integer or BOOL. A UINT64 keeps its bits.
    #[inline]
    pub fn integer(self, code: u64) -> i64 {
        match self {
            Coding::Bool => (code != 0).into(),
            Coding::Signed(bits) => (code << (64 - bits)) as i64 >> (64 - bits),
            _ => code as i64,
        }
    }

    /// The value, which is exact except for integers beyond 2^53.
    #[inline]
    pub fn number(self, code: u64) -> f64 {
        match self {
            Coding::Bool | Coding::Signed(_) => self.integer(code) as f64,
            Coding::Unsigned(_) => code as f64,
            Coding::F64 => f64::from_bits(code),
            Coding::F32 => f32::from_bits(code as u32).into(),
            Coding::F16 => f16::from_bits(code as u16).to_f32().into(),
            Coding::Bf16 => bf16::from_bits(code as u16).to_f32().into(),
            Coding::E5m2 => f16::from_bits((code as u16) << 8).to_f32().into(),
            Coding::E4m3 if code & 0x7f == 0x7f => f64::NAN,
            // Its fields fit into a float16's, whose exponent has a bias that is greater by 8.
            Coding::E4m3 => {
                let bits = ((code & 0x80) << 8) | ((code & 0x7f) << 7);
                f64::from(f16::from_bits(bits as u16).to_f32()) * 256.0
            }
        }
    }

    /// The value as text, with enough digits to parse back to the same number.
    pub fn text(self, code: u64) -> String {
        match self {
            Coding::Bool => (code != 0).to_string(),
            Coding::Signed(_) => self.integer(code).to_string(),
            Coding::Unsigned(_) => code.to_string(),
            Coding::F64 => format!("{:?}", self.number(code)),
            _ => format!("{:?}", self.number(code) as f32),
        }
    }
}
