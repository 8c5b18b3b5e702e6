//! How large Micro takes a tensor to be, and what a kernel asks of the arena.

use crate::devices::prelude::*;

/// What preparing one operator takes of the arena.
#[derive(Default)]
pub struct Memory {
    pub persistent: u64,
    /// Buffers that live while the operator runs, in the order of their requests.
    pub scratch: Vec<u64>,
    /// The descriptions of the tensors that `Prepare` opens, which last until it returns. `None` stands for each
    /// operand and output once.
    pub temporary: Option<u64>,
}

impl Memory {
    pub fn keep(&mut self, count: u64, bytes_each: u64) {
        self.persistent = self.persistent.saturating_add(aligned(count.saturating_mul(bytes_each)));
    }

    pub fn borrow(&mut self, count: u64, bytes_each: u64) {
        self.scratch.push(count.saturating_mul(bytes_each));
    }

    /// A shape is a count and the sizes, each of 4 bytes.
    pub fn keep_shape_of(&mut self, operand: Operand) {
        self.keep(operand.rank() as u64 + 1, 4);
    }
}

/// The shape that Micro gives a tensor. Only RESHAPE reads more into what is stored: -1 for what is left over,
/// and `[0]` for a scalar. An output of the model does not follow that.
pub fn planned_shape(operand: Operand) -> Vec<i64> {
    let stored = operand.stored_shape();
    let is_odd = stored.contains(&-1) || stored == [0];
    if is_odd
        && operand
            .producer()
            .is_some_and(|producer| producer.op == Op::RESHAPE && !producer.graph.is_exposed(operand.id))
    {
        operand.shape()
    } else {
        stored
    }
}

pub fn element_count(operand: Operand) -> u64 {
    planned_shape(operand).into_iter().fold(1, |count, size| count.saturating_mul(size.max(0) as u64))
}

/// `None` for a type that Micro does not know the size of.
pub fn element_bytes(dtype: DType) -> Option<u64> {
    match dtype {
        I4 => Some(1),
        DType::Resource => Some(4),
        DType::Other(_) => None,
        _ => dtype.width().map(|width| width as u64),
    }
}

pub fn tensor_bytes(operand: Operand) -> u64 {
    element_count(operand).saturating_mul(element_bytes(operand.dtype).unwrap_or(0))
}

/// How many scales Micro sees, which is none if the zero points are missing.
pub fn scale_count(operand: Operand) -> usize {
    let quantization = operand.tensor.quantization.as_deref();
    quantization.filter(|own| !own.zero_point.is_empty()).map_or(0, |own| own.scale.len())
}

/// The bytes of a `TfLiteTensor`, with its quantization and a copy of its zero points.
pub fn description_bytes(operand: Operand) -> u64 {
    match scale_count(operand) as u64 {
        0 => 64,
        scales => 64 + 24 + (4 + 4 * scales).next_multiple_of(8),
    }
}

/// Each buffer starts at a multiple of 16. Absurd sizes are capped, so that sums of them do not overflow.
pub fn aligned(bytes: u64) -> u64 {
    bytes.min(1 << 38).next_multiple_of(16)
}
