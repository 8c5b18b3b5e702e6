//! LiteRT's own kernels.

mod arithmetic;
mod custom;
mod file;
mod history;
mod kernels;
mod layers;
mod movement;
mod quantization;
mod unary;
mod wrong;

pub use history::{Release, runs_in};

use super::prelude::*;
use kernels::Kernel;

pub static DEVICE: Device = Device {
    name: "cpu",
    title: "LiteRT on the CPU",
    release: "LiteRT 2.4.1",
    formats: &[Format::Tflite],
    kind: Kind::Runtime,
    accepts,
    defects: |operator| wrong::find(operator).and_then(|()| runs_in(operator, Release::OLDEST_GUARDED)),
    loads: file::blockers,
    arena: None,
};

/// Whether the operator and its version exist is a rule of `file`, since a delegate cannot make up for that.
fn accepts(operator: &OpSignature) -> Check {
    operator.is_well_formed()?;
    if operator.op == Op::CUSTOM {
        return custom::accepts(operator);
    }
    let Some(kernel) = Kernel::of(operator.op) else { return Ok(()) };
    if !kernel.types.is_empty() {
        data(operator)?.has_type(&kernel.types)?;
    }
    unary::accepts(operator)?;
    arithmetic::accepts(operator)?;
    layers::accepts(operator)?;
    movement::accepts(operator)
}

/// The part of `accepts` that fails a model before it runs. LiteRT prepares its own kernels even for operators that
/// the GPU delegate then takes.
pub(super) fn prepares(operator: &OpSignature) -> Check {
    let Some(kernel) = Kernel::of(operator.op) else { return Ok(()) };
    if !kernel.types.is_empty() && !kernel.types.contains(&data(operator)?.dtype) {
        return if kernel.checks_type_late { Ok(()) } else { accepts(operator) };
    }
    // The further rules of these are about values, or are checked along with them.
    #[rustfmt::skip]
    let has_late_rules = arithmetic::is_comparison(operator.op) || matches!(
        operator.op,
        Op::DIV | Op::FLOOR_DIV | Op::FLOOR_MOD | Op::POW | Op::GATHER | Op::GATHER_ND | Op::REVERSE_V2 | Op::PADV2
        | Op::REDUCE_MAX | Op::REDUCE_MIN | Op::REDUCE_PROD | Op::CAST
    );
    match accepts(operator) {
        Err(refusal) if !has_late_rules && refusal.effect != Effect::Unknown => Err(refusal),
        _ => Ok(()),
    }
}

/// The operand whose type picks the kernel.
fn data<'a>(operator: &OpSignature<'a>) -> Check<Operand<'a>> {
    operator.input(match operator.op {
        Op::SPLIT | Op::FILL | Op::SCATTER_ND | Op::SELECT | Op::SELECT_V2 | Op::EMBEDDING_LOOKUP => 1,
        Op::ONE_HOT | Op::SPARSE_TO_DENSE | Op::TRANSPOSE_CONV | Op::CONV_3D_TRANSPOSE => 2,
        _ => 0,
    })
}

/// The data and the output of a kernel that demands one type for both.
fn typed_alike<'a>(operator: &OpSignature<'a>) -> Check<[Operand<'a>; 2]> {
    let (input, output) = (data(operator)?, operator.output(0)?);
    output.has_type_of(input)?;
    Ok([input, output])
}

/// Whether the application chooses the operand's values, so that the file cannot tell whether a kernel takes them.
fn is_fed(operator: &OpSignature, operand: Operand) -> bool {
    operator.subgraph == 0 && operator.graph.is_input(operand.id)
}

fn has_no_activation(operator: &OpSignature) -> Check {
    require(operator.activation().is_none(), "it must have no fused activation", operator.activation())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rules_agree_with_the_runtime() {
        crate::devices::testing::agrees_with(&super::DEVICE, include_str!("recorded.txt"));
    }
}
