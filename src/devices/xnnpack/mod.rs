//! LiteRT's XNNPACK delegate, with the options that LiteRT applies it with by default.
//!
//! An operator is checked twice. The delegate leaves to the CPU what breaks its own rules. It hands the rest to the
//! XNNPACK library, which has stricter ones, and a refusal there fails the whole model. So each rule here makes the
//! delegate's checks first, and the library's last.

mod custom;
mod defects;
mod elementwise;
mod layers;
mod matmul;
mod movement;
mod tables;
mod tensors;
mod variables;
mod weights;
mod windows;

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "xnnpack",
    title: "XNNPACK",
    release: "LiteRT 2.4.1",
    formats: &[Format::Tflite],
    kind: Kind::Delegate(weights::partition),
    accepts,
    defects: defects::find,
    loads: weights::find_unwritten,
    arena: None,
};

fn accepts(operator: &OpSignature) -> Check {
    if weights::is_unpacker(operator) {
        return weights::unpacker(operator);
    }
    let Some(rule) = rule_for(operator) else { return refuse("it has no kernel there", "") };
    operator.is_well_formed()?;
    rule(operator)?;
    operator.inputs().chain(operator.outputs()).try_for_each(tensors::can_be_defined).or_it(Effect::Fails)
}

fn rule_for(operator: &OpSignature) -> Option<fn(&OpSignature) -> Check> {
    Some(match operator.op {
        Op::CONV_2D => layers::convolution,
        Op::DEPTHWISE_CONV_2D => layers::depthwise_convolution,
        Op::TRANSPOSE_CONV => layers::transposed_convolution,
        Op::FULLY_CONNECTED => matmul::fully_connected,
        Op::BATCH_MATMUL => matmul::batch_matmul,
        Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D => windows::pool,
        Op::RESIZE_BILINEAR => windows::resize,
        Op::MEAN | Op::SUM | Op::REDUCE_MAX | Op::REDUCE_MIN => windows::reduce,
        Op::SOFTMAX => windows::softmax,
        Op::CONCATENATION => movement::concatenation,
        Op::DEPTH_TO_SPACE | Op::SPACE_TO_DEPTH => movement::blocks,
        Op::PAD => movement::pad,
        Op::RESHAPE => movement::reshape,
        Op::SLICE => movement::slice,
        Op::SPLIT => movement::split,
        Op::STRIDED_SLICE => movement::strided_slice,
        Op::TRANSPOSE => movement::transpose,
        Op::VAR_HANDLE => variables::handle,
        Op::READ_VARIABLE | Op::ASSIGN_VARIABLE => variables::access,
        Op::CUSTOM | Op::STABLEHLO_COMPOSITE => custom::rule_for(operator)?,
        op => elementwise::types(op).map(|_| elementwise::accepts)?,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rules_agree_with_the_runtime() {
        crate::devices::testing::agrees_with(&super::DEVICE, include_str!("recorded.txt"));
    }
}
