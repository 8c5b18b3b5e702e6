//! FlatBuffers to records and back, by walking the schema. It knows no table by name.

mod decode;
mod encode;
mod parts;
mod reader;
mod truncation;

pub use encode::encode;
pub use parts::{ALIGNMENT, Parts};
pub use reader::{Reader, TableRef};
pub use truncation::missing_bytes;

use crate::schema::Scalar;

fn width(scalar: Scalar) -> usize {
    match scalar {
        Scalar::Bool | Scalar::I8 | Scalar::U8 => 1,
        Scalar::I16 | Scalar::U16 => 2,
        Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
        Scalar::I64 | Scalar::U64 => 8,
    }
}
