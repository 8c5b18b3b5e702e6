//! Comparisons, logical operators, and choosing elements by a condition.

use super::elementwise::{binary, broadcast_pair, unary};
use crate::infer::arithmetic::{greater, less, not, not_equal};
use crate::ops::prelude::*;
use crate::schema::DType::Bool;

const fn comparison(op: Op, function: fn(f64, f64) -> f64) -> OpDef {
    binary(op, function).types(&[Type::Is(Bool)])
}

const fn logical(op: Op, function: fn(f64, f64) -> f64) -> OpDef {
    comparison(op, function).shape(|ctx| ctx.typed(0, &[Bool]).and_then(|()| broadcast_pair(ctx)), BROADCAST)
}

const SELECT: OpDef = OpDef::new(Op::SELECT, Category::Math, &["condition", "if true", "if false"])
    .types(&[Type::Like(1)])
    .kernel(Stored(choose))
    .traits(&[Selects, Exact]);

pub const DEFINITIONS: &[OpDef] = &[
    comparison(Op::EQUAL, |a, b| (a == b).into()).pointwise(|pair| not(&[not_equal(pair)])),
    comparison(Op::NOT_EQUAL, |a, b| (a != b).into()).pointwise(not_equal),
    comparison(Op::GREATER, |a, b| (a > b).into()).pointwise(greater),
    comparison(Op::GREATER_EQUAL, |a, b| (a >= b).into()).pointwise(|pair| not(&[less(pair)])),
    comparison(Op::LESS, |a, b| (a < b).into()).pointwise(less),
    comparison(Op::LESS_EQUAL, |a, b| (a <= b).into()).pointwise(|pair| not(&[greater(pair)])),
    logical(Op::LOGICAL_AND, f64::min).pointwise(arithmetic::and),
    logical(Op::LOGICAL_OR, f64::max).pointwise(arithmetic::or),
    unary(Op::LOGICAL_NOT, |x| 1.0 - x)
        .shape(|ctx| ctx.typed(0, &[Bool]).and_then(|()| like_input(ctx)), LIKE_INPUT)
        .pointwise(not),
    SELECT
        .shape(select, "The shape that both choices share.")
        .values(selected_values)
        .axes(|axis| if axis.input.len() == 1 { axis.kept() } else { axis.aligned_right() }),
    SELECT
        .for_op(Op::SELECT_V2)
        .shape(select_v2, "The shapes of the condition and both choices, broadcast together.")
        .pointwise(arithmetic::select)
        .traits(&[ElementWise]),
];

fn select(ctx: &ShapeContext) -> Inferred {
    if let Some(kept) = single_choice(ctx)? {
        return Ok(kept);
    }
    let dims = common_shape(ctx, 1..3)?;
    match (if_known(ctx.shape(0))?, dims.split_first()) {
        (None | Some([]), _) => Ok(dims),
        (Some([rows]), Some((first, rest))) => {
            Ok([&[ctx.equal(rows, first, "the condition's length and the choices' rows")?], rest].concat())
        }
        (Some(condition), _) => {
            require!(
                condition.len() == dims.len(),
                "a condition of {} cannot choose from {}",
                shape_text(condition),
                shape_text(&dims)
            );
            ctx.equal_shapes(condition, &dims, "the condition and the choices")
        }
    }
}

fn select_v2(ctx: &ShapeContext) -> Inferred {
    match single_choice(ctx)? {
        Some(kept) => Ok(kept),
        None => ctx.broadcast(ctx.shape(0)?, &ctx.broadcast(ctx.shape(1)?, ctx.shape(2)?)?),
    }
}

/// Checks the types. If all four tensors hold one element, the kernel keeps the output's stored shape.
fn single_choice(ctx: &ShapeContext) -> Inferred<Option<Vec<Dim>>> {
    ctx.typed(0, &[Bool])?;
    ctx.same_type([1, 2])?;
    let is_single = |operand| ctx.fact(operand).is_ok_and(|fact| fact.element_count() == 1);
    let stored = ctx.stored_output(0).filter(|output| output.element_count() == Some(1));
    let stored = stored.filter(|_| (0..3).all(is_single)).and_then(Fact::stored_output_dims);
    Ok(stored.map(|dims| vec![1.into(); dims.len()]))
}

/// SELECT pairs a vector of conditions with the rows, which is not how broadcasting pairs them.
fn selected_values(ctx: &ShapeContext, shape: &[i64]) -> Option<Vec<Element>> {
    let picks_rows = shape.len() > 1 && ctx.fact(0).ok()?.rank() == Some(1);
    arithmetic::pointwise(ctx, shape, arithmetic::select).filter(|_| !picks_rows)
}

fn choose(ctx: &OldContext) -> OldValues {
    let condition = ctx.array(0)?;
    let condition = match (ctx.node.op, &condition.shape[..]) {
        // SELECT's vector of conditions runs along the first axis.
        (Op::SELECT, &[rows]) if ctx.shape.first() == Some(&rows) => condition
            .values
            .iter()
            .flat_map(|&row| std::iter::repeat_n(row, ctx.count / rows as usize))
            .collect(),
        _ => ctx.broadcast_stored(0)?,
    };
    let (chosen, otherwise) = (ctx.broadcast_stored(1)?, ctx.broadcast_stored(2)?);
    Ok((0..ctx.count).map(|at| if condition[at] != 0.0 { chosen[at] } else { otherwise[at] }).collect())
}
