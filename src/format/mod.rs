//! Bytes to model and back, for both formats.

mod cache;
mod compression;
mod error;
mod flat;
mod opcode;
mod read;
mod storage;
mod unknown;

pub use cache::Cached;
pub use error::ReadError;
pub use read::read;
