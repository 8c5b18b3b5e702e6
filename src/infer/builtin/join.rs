//! Operators that join tensors along an axis.

use super::shared::common_shape;
use crate::infer::{
    Call, Category, Dim, Fusing, Halt, Inferred, Rule, axis_in, if_known, require, shape_text,
};
use crate::schema::Op;

pub const RULES: &[Rule] = &[
    Rule::new(Op::CONCATENATION, Category::Transform, &["input"])
        .shape(concatenate, "The operands' shape, with their sizes along the axis added up.")
        .fusing(Fusing::Refuses),
    Rule::new(Op::PACK, Category::Transform, &["input"])
        .shape(pack, "The operands' shape, with their number inserted at the axis."),
];

fn concatenate(call: &Call) -> Inferred {
    let operands = 0..call.operand_count().max(1);
    call.same_type(operands.clone())?;
    let shapes: Vec<_> = operands.map(|operand| if_known(call.shape(operand))).collect::<Inferred<_>>()?;
    let first = *shapes.iter().flatten().next().ok_or(Halt::Unknown)?;
    // Scalars are joined as if each were a vector of one.
    let mut dims = if first.is_empty() { vec![1.into()] } else { first.to_vec() };
    let axis = axis_in(call.node.int("axis"), dims.len())?;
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

fn pack(call: &Call) -> Inferred {
    let (count, given) = (call.positive_option("values_count")?, call.operand_count());
    require(count == given as i64, || format!("values_count is {count}, but it has {given} operands"))?;
    call.same_type(0..given)?;
    let mut dims = common_shape(call, 0..given)?;
    dims.insert(axis_in(call.node.int("axis"), dims.len() + 1)?, count.into());
    Ok(dims)
}
