//! How large a model's structure may be. docs/reference/limits.md lists these with all the others.

use super::error::{Cause, ReadError};

pub struct Limit {
    most: usize,
    what: &'static str,
}

pub const OPERATORS: Limit = Limit { most: 500_000, what: "operators" };
pub const TENSORS: Limit = Limit { most: 1_000_000, what: "tensors" };
pub const SUBGRAPHS: Limit = Limit { most: 100_000, what: "subgraphs" };
pub const RANK: Limit = Limit { most: crate::graph::HIGHEST_RANK, what: "dimensions in one tensor" };

impl Limit {
    pub fn check(&self, count: usize) -> Result<(), ReadError> {
        if count > self.most { Err(Cause::PastLimit(self.most, self.what).into()) } else { Ok(()) }
    }
}
