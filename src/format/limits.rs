//! How large a model's structure may be. docs/reference/limits.md lists these with all the others.

use super::error::{Cause, ReadError};

pub struct Limit {
    max: usize,
    what: &'static str,
}

pub const OPERATORS: Limit = Limit { max: 500_000, what: "operators" };
pub const TENSORS: Limit = Limit { max: 1_000_000, what: "tensors" };
pub const SUBGRAPHS: Limit = Limit { max: 100_000, what: "subgraphs" };
pub const RANK: Limit = Limit { max: crate::graph::MAX_RANK, what: "dimensions in one tensor" };

impl Limit {
    pub fn check(&self, count: usize) -> Result<(), ReadError> {
        if count > self.max { Err(Cause::PastLimit(self.max, self.what).into()) } else { Ok(()) }
    }
}
