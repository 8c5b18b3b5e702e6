//! The rules of TFLite's builtin operators, which Circle shares, by family. They follow LiteRT's kernels.

mod control;

use super::Rule;

pub const FAMILIES: &[&[Rule]] = &[control::RULES];
