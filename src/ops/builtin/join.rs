//! Operators that join tensors along an axis.

use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::CONCATENATION, Category::Transform, &["input"])
        .all_weights()
        .shape(concatenate, "The operands' shape, with their sizes along the axis added up.")
        .takes_activation(ActivationSupport::Refuses)
        .moves(join_operands)
        .kernel(One(join_rescaled))
        .axes_of(ALL_OPERANDS, |axis| axis.kept()),
    OpDef::new(Op::PACK, Category::Transform, &["input"])
        .all_weights()
        .shape(pack, "The operands' shape, with their number inserted at the axis.")
        .moves(join_operands)
        .axes_of(ALL_OPERANDS, |axis| axis.beside_new(axis.ctx.node.get(Pack::AXIS))),
];

fn concatenate(ctx: &ShapeContext) -> Inferred {
    let operands = 0..ctx.operand_count().max(1);
    ctx.same_type(operands.clone())?;
    let shapes: Vec<_> = operands.map(|operand| if_known(ctx.shape(operand))).collect::<Inferred<_>>()?;
    let first = *shapes.iter().flatten().next().ok_or(InferError::Unknown)?;
    let mut dims = if first.is_empty() { scalar_as_vector(ctx)? } else { first.to_vec() };
    let axis = axis_in(ctx.node.get(Concatenation::AXIS), dims.len())?;
    for other in shapes.iter().flatten() {
        let misfit =
            || invalid!("{} and {} cannot be joined along axis {axis}", shape_text(first), shape_text(other));
        if other.len() != first.len() {
            return Err(misfit());
        }
        for (at, size) in other.iter().enumerate().filter(|(at, _)| *at != axis) {
            dims[at] = ctx.equal(&dims[at], size, "").map_err(|_| misfit())?;
        }
    }
    dims[axis] =
        shapes.iter().map(|shape| shape.map(|dims| dims.get(axis).cloned().unwrap_or(1.into()))).sum::<Dim>();
    Ok(dims)
}

/// The kernel joins only scalars that are known before the model runs, which computed ones may be.
fn scalar_as_vector(ctx: &ShapeContext) -> Inferred {
    let is_fed = |operand| {
        !ctx.is_constant(operand) && ctx.fact(operand).is_ok_and(|fact| fact.basis == Basis::Declared)
    };
    require!(
        ctx.node.get(Concatenation::AXIS) == 0 && !(0..ctx.operand_count()).any(is_fed),
        "scalars can be joined only if they are constant, along axis 0"
    );
    Ok(vec![1.into()])
}

fn pack(ctx: &ShapeContext) -> Inferred {
    let (count, given) = (ctx.positive_option(Pack::VALUES_COUNT)?, ctx.operand_count());
    require!(count == given as i64, "values_count is {count}, but it has {given} operands");
    ctx.same_type(0..given)?;
    let mut dims = common_shape(ctx, 0..given)?;
    dims.insert(axis_in(ctx.node.get(Pack::AXIS), dims.len() + 1)?, count.into());
    Ok(dims)
}

fn join_operands(ctx: &mut Movement) -> Option<()> {
    join_along(ctx, axis_in(ctx.node.get(AlongAxis::AXIS), ctx.shape.len()).ok()?)
}

/// An operand that lacks the axis takes one position along it.
pub fn join_along(ctx: &mut Movement, axis: usize) -> Option<()> {
    let mut first = 0;
    (0..ctx.node.inputs.len()).try_for_each(|operand| {
        let sizes = ctx.sizes(operand)?;
        let count = if sizes.len() == ctx.shape.len() { *sizes.get(axis)? } else { 1 };
        first += count;
        ctx.copy(operand, &ctx.view(operand)?, &ctx.target()?.slice(axis, first - count, count, 1)?)
    })
}

fn join_rescaled(ctx: &KernelContext) -> Evaluated {
    ctx.activation_range()?;
    let (output_scale, output_zero) = ctx.output_scale_and_zero()?;
    let rescaled = |operand| {
        let (array, (scale, zero)) = (ctx.array(operand)?, ctx.scale_and_zero(operand)?);
        if (scale, zero) == (output_scale, output_zero)
            || !matches!(array.dtype(), DType::U8 | DType::I8 | DType::I16)
        {
            return Ok(array.clone());
        }
        const ONLY_UINT8: &str = "only a CONCATENATION of UINT8 can change the scale";
        ensure_valid(array.dtype() != DType::I8, ONLY_UINT8)?;
        // LiteRT copies INT16 whatever the scales say.
        if array.dtype() == DType::I16 {
            return ctx.ensure_defined(|| false, ONLY_UINT8).map(|()| array.clone());
        }
        let factor = scale * (1.0 / output_scale);
        let bias = -(zero as f32) * factor;
        let table: [u8; 256] = std::array::from_fn(|stored| {
            ((stored as f32 * factor + bias).round() + output_zero as f32) as u8
        });
        Array::new(
            DType::U8,
            array.shape(),
            array.bytes().iter().map(|&stored| table[usize::from(stored)]).collect(),
        )
    };
    let sources: Vec<_> = (0..ctx.node.inputs.len()).map(rescaled).collect::<Evaluated<_>>()?;
    ctx.moved_from(join_operands, 0, &|operand| Ok(&sources[operand]))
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
