//! ONE's runtime, on its CPU back end, as the Python package runs it.

mod file;
mod kernels;
mod layers;
mod memory;
mod operators;
mod shapes;

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "onert",
    title: "onert",
    release: "onert 0.1.0",
    formats: &[Format::Circle, Format::Tflite],
    kind: Kind::Runtime,
    accepts,
    defects: |_| Ok(()),
    loads: |candidate| {
        [file::blockers(candidate), shapes::blockers(candidate), memory::blockers(candidate)].concat()
    },
    arena: None,
};

fn accepts(op: &OpSignature) -> Check {
    if op.op == Op::CUSTOM {
        return operators::custom(op);
    }
    kernels::check(op)?;
    op.is_well_formed()?;
    match op.op {
        Op::CONV_2D | Op::DEPTHWISE_CONV_2D => layers::convolution(op),
        Op::FULLY_CONNECTED => layers::fully_connected(op),
        Op::BATCH_MATMUL => layers::batch_matmul(op),
        Op::UNIDIRECTIONAL_SEQUENCE_LSTM => layers::lstm(op),
        Op::RMS_NORM => op.input(1)?.has_rank(1..=1),
        Op::ROPE => layers::rope(op),
        _ => operators::check(op),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rules_agree_with_the_runtime() {
        crate::devices::testing::agrees_with(&super::DEVICE, include_str!("recorded.txt"));
    }
}
