//! Bytes to model and back, for both formats.

mod cache;
mod compression;
#[allow(dead_code)]
pub mod container;
mod error;
mod flat;
mod opcode;
mod read;
mod storage;
#[cfg(test)]
mod tests;
mod unknown;
mod write;

pub use cache::Cached;
pub use read::read;
pub use write::{Written, write};
