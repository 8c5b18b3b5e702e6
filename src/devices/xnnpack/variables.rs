//! Resource variables. The delegate keeps one shape and type for each.

use super::tensors::{ANY, has_values};
use super::weights::MAX_READERS;
use crate::devices::prelude::*;

pub fn handle(operator: &OpSignature) -> Check {
    let is_used = first_value(operator.output(0)?).is_some();
    require(is_used, "it must be read or assigned by an operator that XNNPACK runs", "")
}

pub fn access(operator: &OpSignature) -> Check {
    let (handle, value) = (operator.input(0)?, value_of(operator)?);
    let is_local = handle.producer().is_some_and(|producer| producer.op == Op::VAR_HANDLE);
    handle.must(is_local, "come from a VAR_HANDLE in the same subgraph", "")?;
    let (first, shape) = (first_value(handle).unwrap_or(value), value.stored_shape());
    let is_alike = first.dtype == value.dtype && first.stored_shape() == shape;
    let found = format_args!("{} {}", value.dtype, ShapeText(&shape));
    value.must(is_alike, "have the type and shape of the variable's first use", found)
}

/// What is read or assigned, if the delegate can hold it.
fn value_of<'a>(operator: &OpSignature<'a>) -> Check<Operand<'a>> {
    let is_read = operator.op == Op::READ_VARIABLE;
    let value = if is_read { operator.output(0)? } else { operator.input(1)? };
    has_values(value, ANY)?;
    value.must(!is_read || !value.stored_shape().is_empty(), "not be stored as a scalar", "")?;
    Ok(value)
}

fn first_value(handle: Operand) -> Option<Operand> {
    let users = handle.readers().take(MAX_READERS);
    let accesses = users.filter(|user| matches!(user.op, Op::READ_VARIABLE | Op::ASSIGN_VARIABLE));
    let values = accesses.filter_map(|user| Some((user.graph.place(user.id), value_of(&user).ok()?)));
    values.min_by_key(|&(place, _)| place).map(|(_, value)| value)
}
