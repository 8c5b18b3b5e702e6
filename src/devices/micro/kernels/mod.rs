//! The table of Micro's kernels, by family.

mod activation;
mod arithmetic;
mod control;
mod custom;
mod layers;
mod movement;
mod recurrent;

use super::kernel::Kernel;
use crate::graph::Node;
use crate::schema::Op;

const FAMILIES: [&[Kernel]; 7] = [
    arithmetic::KERNELS,
    layers::KERNELS,
    movement::KERNELS,
    activation::KERNELS,
    recurrent::KERNELS,
    control::KERNELS,
    custom::KERNELS,
];

fn all() -> impl Iterator<Item = &'static Kernel> {
    FAMILIES.into_iter().flatten()
}

pub fn find(node: &Node) -> Option<&'static Kernel> {
    all().find(|kernel| {
        kernel.op == node.op && (node.op != Op::CUSTOM || node.custom_code == kernel.custom_code)
    })
}

/// What the families share.
mod prelude {
    use std::fmt::Display;

    pub use crate::devices::micro::kernel::*;
    pub use crate::devices::micro::memory::*;
    pub use crate::devices::prelude::*;

    pub const FLOAT: &[DType] = &[F32];
    pub const UP_TO_8: &[DType] = &[F32, I8];
    pub const UP_TO_16: &[DType] = &[F32, I8, I16];
    pub const UP_TO_32: &[DType] = &[F32, I8, I16, I32];
    pub const UP_TO_64: &[DType] = &[F32, I8, I16, I32, I64];

    pub fn ends<'a>(op: &OpSignature<'a>) -> Check<(Operand<'a>, Operand<'a>)> {
        Ok((op.input(0)?, op.output(0)?))
    }

    pub fn is_narrow(operand: Operand) -> bool {
        matches!(operand.dtype, I8 | I16)
    }

    /// A size along an axis, or 0 if there is no such axis.
    pub fn size(operand: Operand, axis: usize) -> u64 {
        operand.stored_shape().get(axis).map_or(0, |&size| size.max(0) as u64)
    }

    pub fn has_one_type(op: &OpSignature) -> Check {
        let first = op.input(0)?;
        op.inputs().try_for_each(|operand| operand.has_type_of(first))
    }

    pub fn has_one_scale(operand: Operand) -> Check {
        let count = scale_count(operand);
        let found = format_args!("{count} scales");
        operand.must(count == 1 && operand.scale() > 0.0, "have one positive scale", found)
    }

    /// Kernels that rescale take 8-bit and 16-bit numbers to be quantized, and do not ask whether they are.
    pub fn has_scales(op: &OpSignature) -> Check {
        let narrow = op.inputs().chain(op.outputs()).filter(|&operand| is_narrow(operand));
        narrow.into_iter().try_for_each(has_one_scale).or_it(Effect::Wrong)
    }

    pub fn has_symmetric_int16(op: &OpSignature) -> Check {
        let wide = op.inputs().chain(op.outputs()).filter(|operand| operand.dtype == I16);
        wide.into_iter().try_for_each(|operand| operand.has_zero_point(0))
    }

    pub fn is_constant_int32(operand: Operand) -> Check {
        operand.has_constant_values()?;
        operand.has_type(&[I32])
    }

    pub fn has_no_activation(op: &OpSignature) -> Check {
        require(op.activation().is_none(), "it must have no fused activation", "")
    }

    /// Any other activation is ignored. LiteRT's kernels do the same, so the results agree with theirs.
    pub fn has_clamp_at_most(op: &OpSignature) -> Check {
        let rule = "a fused activation other than RELU, RELU6 and RELU_N1_TO_1 is ignored";
        require(op.activation().bounds().is_some(), rule, "").or_it(Effect::Defect)
    }

    /// For a kernel that writes its results with this scale and zero point, whatever the output's are. `range`
    /// holds the least and the greatest result.
    pub fn is_written_as(output: Operand, written: (f32, i64), range: [f32; 2], what: impl Display) -> Check {
        let (low, high) = output.dtype.integer_range().unwrap_or_default();
        let number = |value: f32, (scale, zero_point): (f32, i64)| {
            (value / scale + zero_point as f32).max(low as f32).min(high as f32)
        };
        let own = (output.scale(), output.zero_point());
        // Both numbers are linear in the value between their clamps, so a few values find the largest gap.
        let values = (0..=32).map(|part| range[0] + (range[1] - range[0]) * part as f32 / 32.0);
        let steps =
            values.map(|value| (number(value, written) - number(value, own)).abs()).fold(0.0, f32::max);
        let effect = if steps > 0.05 * (high - low) as f32 { Effect::Wrong } else { Effect::Defect };
        output
            .must(steps <= 1.0, format_args!("have {what}"), format_args!("{:?} and {}", own.0, own.1))
            .or_it(effect)
    }

    /// The least and the greatest value that a quantized tensor can hold.
    pub fn real_range(operand: Operand) -> [f32; 2] {
        let (low, high) = operand.dtype.integer_range().unwrap_or_default();
        [low, high].map(|number| (number as f32 - operand.zero_point() as f32) * operand.scale())
    }

    /// For a kernel that copies its output's shape, so as to write into it.
    pub fn copies_output_shape(op: &OpSignature, memory: &mut Memory) -> Check {
        memory.keep_shape_of(op.output(0)?);
        Ok(())
    }

    /// For a kernel with any number of operands, whose `Prepare` opens one at most.
    pub fn opens_one_tensor(_: &OpSignature, memory: &mut Memory) -> Check {
        memory.temporary = Some(96);
        Ok(())
    }
}
