//! Operators that collapse axes.

use crate::ops::prelude::*;
use crate::schema::{ArgMinMax, DType, Op, Reducer};

const REDUCER: OpDef = OpDef::new(Op::SUM, Category::Math, &["input", "axes"])
    .shape(reduce, "The input's shape without the axes, or with 1 in their place with keep_dims.");
const POSITION: OpDef = OpDef::new(Op::ARG_MAX, Category::Math, &["input", "axis"])
    .shape(position, "The input's shape without the axis.")
    .types(&[Type::Option(ArgMinMax::OUTPUT_TYPE)]);

pub const DEFINITIONS: &[OpDef] = &[
    REDUCER.for_op(Op::MEAN),
    REDUCER.for_op(Op::REDUCE_ALL).values(|call, _| arithmetic::reduce(call, arithmetic::and, Some(1))),
    REDUCER.for_op(Op::REDUCE_ANY).values(|call, _| arithmetic::reduce(call, arithmetic::or, Some(0))),
    REDUCER.for_op(Op::REDUCE_MAX).values(|call, _| arithmetic::reduce(call, arithmetic::maximum, None)),
    REDUCER.for_op(Op::REDUCE_MIN).values(|call, _| arithmetic::reduce(call, arithmetic::minimum, None)),
    REDUCER.for_op(Op::REDUCE_PROD).values(|call, _| arithmetic::reduce(call, arithmetic::multiply, Some(1))),
    REDUCER.for_op(Op::SUM).values(|call, _| arithmetic::reduce(call, arithmetic::add, Some(0))),
    POSITION.for_op(Op::ARG_MAX),
    POSITION.for_op(Op::ARG_MIN),
];

fn reduce(call: &Call) -> Inferred {
    call.typed(1, &[DType::I32])?;
    let input = call.shape(0)?;
    // The kernel does not look at a scalar's axes.
    if input.is_empty() {
        return Ok(Vec::new());
    }
    let axes = if_known(call.sizes(1))?;
    let mut is_reduced = vec![false; input.len()];
    for axis in axes.iter().flatten().filter_map(Dim::as_int) {
        is_reduced[axis_in(axis, input.len())?] = true;
    }
    let is_settled = axes.iter().any(|axes| axes.iter().all(|axis| axis.as_int().is_some()));
    let dims = input.iter().zip(is_reduced);
    if call.node.get(Reducer::KEEP_DIMS) {
        let size = |(dim, is_reduced): (&Dim, bool)| match is_reduced || *dim == 1 {
            true => 1.into(),
            false if is_settled => dim.clone(),
            false => call.decided_by(1),
        };
        return Ok(dims.map(size).collect());
    }
    match axes.as_deref() {
        _ if is_settled => {
            Ok(dims.filter(|(_, is_reduced)| !is_reduced).map(|(dim, _)| dim.clone()).collect())
        }
        Some([_]) => Ok(without_some_axis(call, input)),
        // Axes may repeat, so their number does not tell the rank.
        _ => {
            call.decided_by(1);
            Err(Halt::Unknown)
        }
    }
}

fn position(call: &Call) -> Inferred {
    call.typed(1, INDEX_TYPES)?;
    index_option(call, ArgMinMax::OUTPUT_TYPE)?;
    let mut dims = call.rank_within(0, 1, usize::MAX)?.to_vec();
    let Some(axis) = call.size(1)?.as_int() else { return Ok(without_some_axis(call, &dims)) };
    let searched = dims.remove(axis_in(axis, dims.len())?);
    call.at_least(&searched, 1, "the size of the axis")?;
    Ok(dims)
}

/// Whichever axis goes, each place holds its own dimension or the next.
fn without_some_axis(call: &Call, dims: &[Dim]) -> Vec<Dim> {
    dims.windows(2)
        .map(|pair| if pair[0] == pair[1] { pair[0].clone() } else { call.decided_by(1) })
        .collect()
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn axes_collapse() {
        check("in x: f32[?,3,4]; y = MEAN(x, [1,-2])", "f32 N×4");
        check("in x: f32[2,3,4]; y = SUM(x, -1) keep_dims=true", "f32 2×3×1");
        check("in x: f32[]; y = REDUCE_MAX(x, [5])", "f32 scalar");
        check("in x: f32[2,3]; y = ARG_MAX(x, i64[-1]) output_type=INT64", "i64 2");
        check("in x: f32[2,3]; y = REDUCE_MIN(x, [2])", "error: axis 2 is outside rank 2");
    }

    #[test]
    fn unknown_axes_leave_what_holds_for_any() {
        check("in x: f32[1,3]; in a: i32[2]; y = SUM(x, a) keep_dims=true", "f32 1×?");
        check("in x: f32[3,3,4]; in a: i32[]; y = ARG_MIN(x, a) output_type=INT32", "i32 3×?");
        check("in x: f32[2,3]; in a: i32[2]; y = SUM(x, a)", "f32 unknown rank");
    }
}
