//! The arena, as Micro's planner lays it out.

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Arena {
    /// The planned tensors and scratch buffers.
    pub head_bytes: u64,
    /// What stays for the whole run, at the arena's other end: variables, the kernels' data and the interpreter's own.
    pub persistent_bytes: u64,
    /// A size in which the model surely loads.
    pub enough_bytes: u64,
    /// The plan of the head.
    pub buffers: Vec<ArenaBuffer>,
}

/// A tensor or a scratch buffer in the head.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct ArenaBuffer {
    pub subgraph: usize,
    /// `None` for a scratch buffer.
    pub tensor: Option<u32>,
    /// The operator that writes the tensor, or that asked for the scratch buffer.
    pub operator: Option<u32>,
    pub offset: u64,
    pub bytes: u64,
    /// The first and last moment at which it is alive. Moment 0 is before the first operator, and each operator adds 1.
    pub first: u32,
    pub last: u32,
}
