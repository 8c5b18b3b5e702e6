//! Operators that read the shape, or arrange the same elements in another one.

use crate::ops::prelude::*;

const VIEW: OpDef = OpDef::new(Op::RESHAPE, Category::Shape, &["input"])
    .forwards(0)
    .moves(|ctx| ctx.copy_run(0, 0, 0, ctx.shape.iter().product()))
    .kernel(One(|ctx| ctx.array(0)?.reshaped(ctx.output_shape(0)?)))
    .traits(&[OnlyReshapes, SharesMemory]);

pub const DEFINITIONS: &[OpDef] = &[
    VIEW.for_op(Op::RESHAPE)
        .operands(&["input", "shape"])
        .traits(&[KeepsStoredType])
        .shape(reshape, "The values of the shape, where -1 takes whatever keeps the number of elements."),
    VIEW.for_op(Op::EXPAND_DIMS)
        .operands(&["input", "axis"])
        .shape(expand_dims, "The input's shape, with 1 inserted at the axis."),
    VIEW.for_op(Op::SQUEEZE)
        .shape(squeeze, "The input's shape without the listed axes, or without every 1 if none is listed."),
    OpDef::forwarding(Op::TRANSPOSE, &["input", "permutation"])
        .shape(transpose, "The input's dimensions, in the order of the permutation.")
        .moves(|ctx| ctx.fill(0, ctx.view(0)?.permuted(&ctx.axes(1)?)?))
        .axes(|axis| axis.listed()?.iter().position(|&from| from == axis.index).map(Becomes))
        .traits(&[Linear]),
    OpDef::new(Op::SHAPE, Category::Shape, &["input"])
        .shape(|ctx| Ok(vec![rank(ctx)?]), "One element for each axis of the input.")
        .types(&[Type::Option(Shape::OUT_TYPE)])
        .values(|ctx, _| Some(ctx.shape(0).ok()?.iter().cloned().map(Element::Int).collect()))
        .kernel(One(|ctx| ctx.integer_result(ctx.shape(0)?.iter().map(|&size| size as i64).collect())))
        .traits(&[ReadsOnlyShape]),
    OpDef::new(Op::RANK, Category::Shape, &["input"])
        .shape(|ctx| ctx.fact(0).map(|_| Vec::new()), "A scalar.")
        .types(&[Type::Is(DType::I32)])
        .values(|ctx, _| Some(vec![Element::Int(rank(ctx).ok()?)]))
        .kernel(One(|ctx| ctx.integer_result(vec![ctx.shape(0)?.len() as i64])))
        .traits(&[ReadsOnlyShape]),
];

fn rank(ctx: &ShapeContext) -> Inferred<Dim> {
    Ok(if_known(ctx.shape(0))?.map(|dims| Dim::Int(dims.len() as i64)).into())
}

fn reshape(ctx: &ShapeContext) -> Inferred {
    let mut dims = requested_shape(ctx)?;
    let input = if_known(ctx.shape(0))?.unwrap_or(&[Dim::Unknown]);
    let count: Dim = input.iter().product();
    let open = open_places(&dims, input, "the shape")?;
    let fixed =
        || dims.iter().enumerate().filter(|(axis, _)| open.binary_search(axis).is_err()).map(|(_, dim)| dim);
    let rest: Dim = fixed().product();
    let misfit = |_| {
        let (input, request) = (shape_text(input), list_text(&dims));
        invalid!("the input, {input}, has {count} elements, which do not fit {request}")
    };
    if open.is_empty() || rest == 0 {
        ctx.equal(&count, &rest, "").map_err(misfit)?;
    }
    match open[..] {
        // If the requested sizes multiply to the number of elements, none of them was -1.
        _ if !dims.contains(&Dim::Int(-1)) && count != 0 && count.equals(&dims.iter().product()) => {}
        [axis] if rest != 0 => dims[axis] = ctx.divide(&count, rest, "").map_err(misfit)?,
        // The kernel ignores sizes of 0 in both shapes when it solves for -1, and a dynamic size may be 0.
        [axis] if dims[axis] == -1 => {
            let filled: Dim = input.iter().map(|dim| dim.at_least(1)).product();
            dims[axis] = filled.floor_div(fixed().map(|dim| dim.at_least(1)).product::<Dim>());
        }
        _ => open.into_iter().for_each(|axis| dims[axis] = ctx.decided_by(1)),
    }
    Ok(dims)
}

/// The kernel uses the operand only if it is an INT32 vector.
fn requested_shape(ctx: &ShapeContext) -> Inferred {
    if ctx.has(1) && ctx.dtype(1)? == DType::I32 && ctx.shape(1)?.len() == 1 {
        return ctx.sizes(1);
    }
    match ctx.node.get(Reshape::NEW_SHAPE) {
        [0] => Ok(Vec::new()),
        sizes => Ok(sizes.iter().map(|&size| size.into()).collect()),
    }
}

fn expand_dims(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, INDEX_TYPES)?;
    let input = ctx.shape(0)?;
    let with_one_at = |axis| [&input[..axis], &[1.into()], &input[axis..]].concat();
    match ctx.size(1)?.as_int() {
        Some(axis) => Ok(with_one_at(axis_in(axis, input.len() + 1)?)),
        None => {
            let size = |(a, b): (Dim, Dim)| if a == 1 && b == 1 { a } else { ctx.decided_by(1) };
            Ok(with_one_at(0).into_iter().zip(with_one_at(input.len())).map(size).collect())
        }
    }
}

fn squeeze(ctx: &ShapeContext) -> Inferred {
    let input = ctx.shape(0)?;
    let listed = ctx.node.get(Squeeze::SQUEEZE_DIMS);
    if listed.is_empty() {
        if input.iter().any(|dim| *dim != 1 && !dim.surely_differs(1)) {
            return Err(ctx.needs_shape_of(0));
        }
        return Ok(input.iter().filter(|dim| **dim != 1).cloned().collect());
    }
    let mut dropped = Vec::new();
    for &axis in listed {
        let at = axis_in(axis, input.len())?;
        ctx.equal(&input[at], &1.into(), format_args!("axis {axis} of {} and 1", shape_text(input)))?;
        dropped.push(at);
    }
    Ok(without(input, &dropped))
}

fn transpose(ctx: &ShapeContext) -> Inferred {
    ctx.ranked::<1>(1)?;
    let Some(input) = if_known(ctx.shape(0))? else {
        return Ok(vec![Dim::Unknown; ctx.sizes(1)?.len()]);
    };
    let size = |axis: &Dim| match axis.as_int() {
        Some(axis) => Ok(input[axis_in(axis, input.len())?].clone()),
        None if input.iter().all(|dim| *dim == input[0]) => Ok(input[0].clone()),
        None => Ok(ctx.decided_by(1)),
    };
    let permutation = ctx.counted_sizes(1, input.len())?;
    let mut is_taken = vec![false; input.len()];
    for axis in permutation.iter().filter_map(Dim::as_int) {
        let axis = axis_in(axis, input.len())?;
        require!(!std::mem::replace(&mut is_taken[axis], true), "the permutation has axis {axis} twice");
    }
    permutation.iter().map(size).collect()
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn reshape_keeps_the_count() {
        check("in x: f32[?,4,6]; y = RESHAPE(x, [-1,8])", "f32 (3 * N)×8");
        check(
            "in x: f32[?,6]; in like: f32[?,2,3]; s = SHAPE(like) out_type=INT32; y = RESHAPE(x, s)",
            "f32 N×2×3",
        );
        check("in x: f32[0,6]; y = RESHAPE(x, [0,-1,2])", "f32 0×3×2");
        check("in x: f32[2,3]; in s: i32[1]; y = RESHAPE(x, s)", "f32 6");
        check("in x: f32[2,3]; in s: i32[2]; y = RESHAPE(x, s)", "f32 ?×?");
        check(
            "in x: f32[2,3]; y = RESHAPE(x, [4,-1])",
            "error: the input, 2×3, has 6 elements, which do not fit [4, -1]",
        );
        check(
            "in x: f32[2,3]; y = RESHAPE(x, [-1,-1])",
            "error: the shape may hold one -1 and no other negative size, but is [-1, -1]",
        );
    }

    #[test]
    fn reshape_falls_back_on_its_option() {
        check("in x: f32[2,3]; y = RESHAPE(x, i64[6]) new_shape=[3,2]", "f32 3×2");
        check("in x: f32[1,1]; y = RESHAPE(x) new_shape=[0]", "f32 scalar");
    }

    #[test]
    fn axes_come_go_and_move() {
        check("in x: f32[]; y = EXPAND_DIMS(x, -1)", "f32 1");
        check("in x: f32[1,3,1]; y = SQUEEZE(x)", "f32 3");
        check("in x: f32[?,3,1]; y = SQUEEZE(x) squeeze_dims=[-1]", "f32 N×3");
        check("in x: f32[?,3,1]; y = SQUEEZE(x)", "f32 unknown rank");
        check("in x: f32[?,3,4]; y = TRANSPOSE(x, [-1,0,1])", "f32 4×N×3");
        check("in x: f32[2,3]; y = TRANSPOSE(x, [1,-1])", "error: the permutation has axis 1 twice");
        check("in x: f32[2,3]; y = TRANSPOSE(x, [0])", "error: permutation must hold 2 values, but holds 1");
    }

    #[test]
    fn shape_and_rank_give_their_values() {
        check("in x: f32[?,3]; s = SHAPE(x) out_type=INT64; y = FILL(s, 1)", "i32 N×3");
        check("in x: f32[?,3]; r = RANK(x); y = RANGE(0, r, 1)", "i32 2");
    }
}
