//! Operators that join tensors along an axis.

use crate::ops::prelude::*;
use crate::schema::{Concatenation, Op, Pack};

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::CONCATENATION, Category::Transform, &["input"])
        .all_weights()
        .shape(concatenate, "The operands' shape, with their sizes along the axis added up.")
        .takes_activation(ActivationSupport::Refuses)
        .moves(movement::concatenate),
    OpDef::new(Op::PACK, Category::Transform, &["input"])
        .all_weights()
        .shape(pack, "The operands' shape, with their number inserted at the axis.")
        .moves(movement::pack),
];

fn concatenate(call: &Call) -> Inferred {
    let operands = 0..call.operand_count().max(1);
    call.same_type(operands.clone())?;
    let shapes: Vec<_> = operands.map(|operand| if_known(call.shape(operand))).collect::<Inferred<_>>()?;
    let first = *shapes.iter().flatten().next().ok_or(Halt::Unknown)?;
    let mut dims = if first.is_empty() { scalar_as_vector(call)? } else { first.to_vec() };
    let axis = axis_in(call.node.get(Concatenation::AXIS), dims.len())?;
    for other in shapes.iter().flatten() {
        let misfit =
            || format!("{} and {} cannot be joined along axis {axis}", shape_text(first), shape_text(other));
        require(other.len() == first.len(), misfit)?;
        for (at, size) in other.iter().enumerate().filter(|(at, _)| *at != axis) {
            dims[at] = call.equal(&dims[at], size, "").map_err(|_| Halt::Invalid(misfit()))?;
        }
    }
    dims[axis] =
        shapes.iter().map(|shape| shape.map(|dims| dims.get(axis).cloned().unwrap_or(1.into()))).sum::<Dim>();
    Ok(dims)
}

/// The kernel joins scalars that it knows before the model runs, as computed ones may be.
fn scalar_as_vector(call: &Call) -> Inferred {
    let is_fed = |operand| {
        !call.is_constant(operand) && call.fact(operand).is_ok_and(|fact| fact.basis == Basis::Declared)
    };
    require(call.node.get(Concatenation::AXIS) == 0 && !(0..call.operand_count()).any(is_fed), || {
        "scalars can be joined only if they are constant, along axis 0".into()
    })?;
    Ok(vec![1.into()])
}

fn pack(call: &Call) -> Inferred {
    let (count, given) = (call.positive_option(Pack::VALUES_COUNT)?, call.operand_count());
    require(count == given as i64, || format!("values_count is {count}, but it has {given} operands"))?;
    call.same_type(0..given)?;
    let mut dims = common_shape(call, 0..given)?;
    dims.insert(axis_in(call.node.get(Pack::AXIS), dims.len() + 1)?, count.into());
    Ok(dims)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn sizes_add_up() {
        check("in x: f32[2,?]; y = CONCATENATION(x, x, [[1.0],[2.0]]) axis=-1", "f32 2×(2 * S + 1)");
        check("y = CONCATENATION(1, 2, 3)", "i32 3");
        check(
            "in x: f32[]; y = CONCATENATION(x, x)",
            "error: scalars can be joined only if they are constant, along axis 0",
        );
        check(
            "in a: f32[2,3]; in b: f32[3,3]; y = CONCATENATION(a, b) axis=1",
            "error: 2×3 and 3×3 cannot be joined along axis 1",
        );
    }

    #[test]
    fn pack_adds_an_axis() {
        check("in x: f32[?,3]; y = PACK(x, x) values_count=2 axis=-1", "f32 N×3×2");
        check(
            "in x: f32[3]; y = PACK(x, x) values_count=3",
            "error: values_count is 3, but it has 2 operands",
        );
    }
}
