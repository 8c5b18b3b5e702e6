//! A model as an array in C source, the way that microcontroller projects keep it.

mod initializer;
mod lengths;
mod read;
mod tokens;
mod write;

pub use read::{Array, models};
pub use tokens::{decoded, may_be_text};
pub use write::{identifier, source};

/// Whether a file with this ending, which is in lower case, is a header. `None` if it is no C or C++.
pub fn is_header(ending: &str) -> Option<bool> {
    match ending {
        "c" | "cc" | "cpp" | "cxx" | "ino" => Some(false),
        "h" | "hh" | "hpp" | "hxx" | "inc" => Some(true),
        _ => None,
    }
}
