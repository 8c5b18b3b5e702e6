//! Operators that join tensors along an axis.

use std::borrow::Cow;

use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::CONCATENATION, Category::Transform, &["input"])
        .all_weights()
        .shape(concatenate, "The operands' shape, with their sizes along the axis added up.")
        .takes_activation(ActivationSupport::Refuses)
        .moves(concatenate_picks)
        .kernel(Stored(copy_runs))
        .axes_of(ALL_OPERANDS, |axis| axis.kept()),
    OpDef::new(Op::PACK, Category::Transform, &["input"])
        .all_weights()
        .shape(pack, "The operands' shape, with their number inserted at the axis.")
        .moves(pack_picks)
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

fn concatenate_picks(ctx: &ShapeContext, output: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let operands: Vec<_> =
        (0..ctx.operand_count()).map(|operand| sizes_of(ctx, operand)).collect::<Option<_>>()?;
    if operands.first()?.is_empty() {
        return pack_picks(ctx, output, shape);
    }
    let axis = axis_in(ctx.node.get(Concatenation::AXIS), shape.len()).ok()?;
    let count =
        |sizes: &[i64]| sizes.iter().try_fold(1usize, |count, &size| count.checked_mul(size as usize));
    let runs: Vec<_> = operands.iter().map(|sizes| count(sizes.get(axis..)?)).collect::<Option<_>>()?;
    let rows = if shape.contains(&0) { 0 } else { count(&shape[..axis])? };
    let picks = iproduct!(0..rows, runs.iter().enumerate()).flat_map(|(row, (operand, run))| {
        (row * run..(row + 1) * run).map(move |index| Pick::From { operand, index })
    });
    Some(picks.collect())
}

fn pack_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let axis = axis_in(ctx.node.get(AlongAxis::AXIS), shape.len()).ok()?;
    let sizes = without(shape, &[axis]);
    places(shape, |place| {
        let index = flat_index(&without(place, &[axis]), &sizes)?;
        Some(Pick::From { operand: place[axis] as usize, index })
    })
}

/// A chain of joins is checked as a whole, so this kernel copies runs rather than single elements.
fn copy_runs(ctx: &OldContext) -> OldValues {
    let affine = ctx.output_affine()?;
    let source = |operand| -> Evaluated<Cow<[f64]>> {
        if ctx.tensor(operand)?.quantized_like(ctx.output()) {
            return Ok(ctx.array(operand)?.values[..].into());
        }
        ensure_valid(ctx.dtype == DType::U8, "only a CONCATENATION of UINT8 can change the scale")?;
        let stored = |&real: &f64| affine.as_ref().map_or(real, |affine| affine.stored(0, real));
        Ok(ctx.real(operand)?.iter().map(stored).collect())
    };
    let axis = from_start(ctx.node.get(Concatenation::AXIS), ctx.shape.len()).ok_or_else(out_of_range)?;
    let rows = ctx.shape[..axis].iter().product::<i64>() as usize;
    let sources: Vec<_> = (0..ctx.node.inputs.len()).map(source).collect::<Evaluated<_>>()?;
    let mut values = Vec::with_capacity(ctx.count);
    for (row, source) in iproduct!(0..rows, &sources) {
        let run = source.len() / rows;
        values.extend_from_slice(&source[row * run..][..run]);
    }
    Ok(values)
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
