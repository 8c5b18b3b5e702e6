//! Bytes to model and back, for both formats.

pub mod bundle;
mod compression;
pub mod container;
mod error;
mod external;
pub mod file;
mod flatbuffer;
mod foreign;
mod limits;
pub mod metadata;
mod opcode;
mod read;
mod references;
mod storage;
#[cfg(test)]
pub mod tests;
mod unknown;
mod write;

pub use foreign::{TENSORFLOW_JS, is_tensorflow_js};
pub use read::read;
pub use write::edit::{new_record, put_records, record_mut, same, take_records};
pub use write::versions::{first_release, needed_version, unversioned_operands};
pub use write::{Written, write, write_part};
