//! The library merges a chain of element-wise operators from 8 bits to 8 bits into one lookup table. The table's
//! result has the shape of the chain's input, so it lacks any axis that a constant added by broadcasting.

use super::elementwise;
use super::tensors::has_bytes;
use super::weights::is_unpacked;
use crate::devices::prelude::*;

/// The library merges this many operators at most.
const LONGEST_CHAIN: usize = 10;

/// Refuses to lose axes that a reader relies on. Otherwise the values are right, and the loss is a defect.
pub fn accepts(operator: &OpSignature) -> Check {
    let Err(lost) = keeps_rank(operator) else { return Ok(()) };
    let needs_its_rank = |reader: OpSignature| match reader.op {
        Op::FULLY_CONNECTED => reader.get(FullyConnected::KEEP_NUM_DIMS),
        op => op != Op::RESHAPE && elementwise::types(op).is_none(),
    };
    if operator.output(0)?.readers().any(needs_its_rank) { Err(lost) } else { Ok(()) }
}

pub fn keeps_rank(operator: &OpSignature) -> Check {
    let (Some(input), Ok(output)) = (chained_operand(operator), operator.output(0)) else { return Ok(()) };
    if output.rank() <= input.rank() {
        return Ok(());
    }
    // An activation is an operator of its own there.
    let is_merged = match is_narrow(input) {
        true if !operator.activation().is_none() => true,
        true => reaches_8_bits(input, earlier) || reaches_8_bits(output, later),
        false => reaches_8_bits(input, earlier) && reaches_8_bits(output, later),
    };
    let rule = "a single value must not add axes to 8-bit data beside an activation or another element-wise operator";
    require(!is_merged, rule, format_args!("rank {} beside {}", output.rank(), input.rank()))
        .or_it(Effect::Wrong)
}

fn is_narrow(operand: Operand) -> bool {
    matches!(operand.dtype, I8 | U8)
}

/// The one computed operand of an element-wise operator whose other operand, if it has one, is a single value.
fn chained_operand<'a>(operator: &OpSignature<'a>) -> Option<Operand<'a>> {
    let types = elementwise::types(operator.op)?;
    let is_single =
        |operand: &Operand| (has_bytes(*operand) || is_unpacked(*operand)) && operand.elements() == 1;
    let mut computed = operator.inputs().filter(|operand| !is_single(operand));
    let first = computed.next().filter(|first| types.contains(&first.dtype))?;
    computed.all(|other| other.id == first.id).then_some(first)
}

fn reaches_8_bits<'a>(from: Operand<'a>, step: fn(Operand<'a>) -> Option<Operand<'a>>) -> bool {
    std::iter::successors(step(from), |&tensor| step(tensor)).take(LONGEST_CHAIN).any(is_narrow)
}

fn earlier(tensor: Operand) -> Option<Operand> {
    chained_operand(&tensor.producer()?)
}

fn later(tensor: Operand) -> Option<Operand> {
    let reader = tensor.readers().next()?;
    chained_operand(&reader).and(reader.output(0).ok())
}
