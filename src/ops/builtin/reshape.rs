//! Operators that read the shape, or arrange the same elements in another one.

use crate::ops::prelude::*;
use crate::schema::{DType, Op, Reshape, Shape, Squeeze};

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::RESHAPE, Category::Shape, &["input", "shape"])
        .carries(0)
        .shape(reshape, "The values of the shape, where -1 takes whatever keeps the number of elements.")
        .moves(movement::in_order),
    OpDef::new(Op::EXPAND_DIMS, Category::Shape, &["input", "axis"])
        .carries(0)
        .shape(expand_dims, "The input's shape, with 1 inserted at the axis.")
        .moves(movement::in_order),
    OpDef::new(Op::SQUEEZE, Category::Shape, &["input"])
        .carries(0)
        .shape(squeeze, "The input's shape without the listed axes, or without every 1 if none is listed.")
        .moves(movement::in_order),
    OpDef::new(Op::TRANSPOSE, Category::Transform, &["input", "permutation"])
        .carries(0)
        .shape(transpose, "The input's dimensions, in the order of the permutation.")
        .moves(movement::transpose),
    OpDef::new(Op::SHAPE, Category::Shape, &["input"])
        .shape(|call| Ok(vec![rank(call)?]), "One element for each axis of the input.")
        .types(&[Type::Option(Shape::OUT_TYPE)])
        .values(|call, _| Some(call.shape(0).ok()?.iter().cloned().map(Element::Int).collect())),
    OpDef::new(Op::RANK, Category::Shape, &["input"])
        .shape(|call| call.fact(0).map(|_| Vec::new()), "A scalar.")
        .types(&[Type::Is(DType::I32)])
        .values(|call, _| Some(vec![Element::Int(rank(call).ok()?)])),
];

fn rank(call: &Call) -> Inferred<Dim> {
    Ok(if_known(call.shape(0))?.map(|dims| Dim::Int(dims.len() as i64)).into())
}

fn reshape(call: &Call) -> Inferred {
    let mut dims = requested_shape(call)?;
    let input = if_known(call.shape(0))?.unwrap_or(&[Dim::Unknown]);
    let count: Dim = input.iter().product();
    let open = open_places(&dims, input, "the shape")?;
    let fixed =
        || dims.iter().enumerate().filter(|(axis, _)| open.binary_search(axis).is_err()).map(|(_, dim)| dim);
    let rest: Dim = fixed().product();
    let misfit = |_| {
        let (input, request) = (shape_text(input), list_text(&dims));
        Halt::Invalid(format!("the input, {input}, has {count} elements, which do not fit {request}"))
    };
    if open.is_empty() || rest == 0 {
        call.equal(&count, &rest, "").map_err(misfit)?;
    }
    match open[..] {
        // If the sizes multiply to the count, none of them was -1.
        _ if !dims.contains(&Dim::Int(-1)) && count != 0 && count.equals(&dims.iter().product()) => {}
        [axis] if rest != 0 => dims[axis] = call.divide(&count, rest, "").map_err(misfit)?,
        // The kernel leaves the zeros out of both sides, and a dynamic size may be one of them.
        [axis] if dims[axis] == -1 => {
            let filled: Dim = input.iter().map(|dim| dim.at_least(1)).product();
            dims[axis] = filled.floor_div(fixed().map(|dim| dim.at_least(1)).product::<Dim>());
        }
        _ => open.into_iter().for_each(|axis| dims[axis] = call.decided_by(1)),
    }
    Ok(dims)
}

/// The kernel uses the operand only if it is an INT32 vector.
fn requested_shape(call: &Call) -> Inferred {
    if call.has(1) && call.dtype(1)? == DType::I32 && call.shape(1)?.len() == 1 {
        return call.sizes(1);
    }
    match call.node.get(Reshape::NEW_SHAPE) {
        [0] => Ok(Vec::new()),
        sizes => Ok(sizes.iter().map(|&size| size.into()).collect()),
    }
}

fn expand_dims(call: &Call) -> Inferred {
    call.typed(1, INDEX_TYPES)?;
    let input = call.shape(0)?;
    let with_one_at = |axis| [&input[..axis], &[1.into()], &input[axis..]].concat();
    match call.size(1)?.as_int() {
        Some(axis) => Ok(with_one_at(axis_in(axis, input.len() + 1)?)),
        None => {
            let size = |(a, b): (Dim, Dim)| if a == 1 && b == 1 { a } else { call.decided_by(1) };
            Ok(with_one_at(0).into_iter().zip(with_one_at(input.len())).map(size).collect())
        }
    }
}

fn squeeze(call: &Call) -> Inferred {
    let input = call.rank_within(0, 0, 8)?;
    let listed = call.node.get(Squeeze::SQUEEZE_DIMS);
    if listed.is_empty() {
        if input.iter().any(|dim| *dim != 1 && !dim.surely_differs(1)) {
            call.node.input(0).into_iter().for_each(|id| call.note_unknown(UnknownCause::ShapeOf(id)));
            return Err(Halt::Unknown);
        }
        return Ok(input.iter().filter(|dim| **dim != 1).cloned().collect());
    }
    let mut kept: Vec<_> = input.iter().cloned().map(Some).collect();
    for &axis in listed {
        let at = axis_in(axis, input.len())?;
        call.equal(&input[at], &1.into(), format_args!("axis {axis} of {} and 1", shape_text(input)))?;
        kept[at] = None;
    }
    Ok(kept.into_iter().flatten().collect())
}

fn transpose(call: &Call) -> Inferred {
    call.ranked::<1>(1)?;
    let Some(input) = if_known(call.rank_within(0, 0, 8))? else {
        return Ok(vec![Dim::Unknown; call.sizes(1)?.len()]);
    };
    let size = |axis: &Dim| match axis.as_int() {
        Some(axis) => Ok(input[axis_in(axis, input.len())?].clone()),
        None if input.iter().all(|dim| *dim == input[0]) => Ok(input[0].clone()),
        None => Ok(call.decided_by(1)),
    };
    call.counted_sizes(1, input.len())?.iter().map(size).collect()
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
        check("in x: f32[2,3]; y = TRANSPOSE(x, [0])", "error: permutation must hold 2 values, but holds 1");
    }

    #[test]
    fn shape_and_rank_give_their_values() {
        check("in x: f32[?,3]; s = SHAPE(x) out_type=INT64; y = FILL(s, 1)", "i32 N×3");
        check("in x: f32[?,3]; r = RANK(x); y = RANGE(0, r, 1)", "i32 2");
    }
}
