//! Operators that run a subgraph, on whole tensors or on single elements.

mod kernels;

use super::options::{axes, counted, steps};
use super::window::positions;
use crate::ops::builtin::control::{one_of, repeat, run_loop, run_subgraph};
use crate::ops::prelude::*;
use crate::schema::StablehloReduceWindow as Window;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::STABLEHLO_COMPOSITE, Category::Control, &["input"])
        .facts(composite, "What its decomposition returns.")
        .kernel(Each(|ctx| {
            run_subgraph(ctx, ctx.node.get(StableHLOComposite::DECOMPOSITION_SUBGRAPH_INDEX), 0)
        })),
    OpDef::new(Op::STABLEHLO_WHILE, Category::Control, &["input"])
        .facts(repeat, "What no round of the body changes.")
        .kernel(Each(run_loop)),
    OpDef::new(Op::STABLEHLO_CASE, Category::Control, &["index", "input"])
        .facts(case, "What all branches agree on.")
        .kernel(Each(run_case)),
    OpDef::new(Op::STABLEHLO_CUSTOM_CALL, Category::Other, &["input"]).types(&[Type::Stored]).with_effects(),
    OpDef::new(Op::STABLEHLO_REDUCE, Category::Math, &["input"])
        .facts(reduce, "The inputs' shape, without the reduced axes.")
        .kernel(Each(kernels::reduce))
        .axes_of(ALL_OPERANDS, |_| None),
    OpDef::new(Op::STABLEHLO_REDUCE_WINDOW, Category::Pool, &["input"])
        .facts(reduce_window, "How often the window fits along each axis of the dilated and padded input.")
        .kernel(Each(kernels::reduce_window)),
    OpDef::new(Op::STABLEHLO_SORT, Category::Transform, &["input"])
        .facts(sort, "The shape of the inputs.")
        .kernel(Each(kernels::sort)),
];

fn composite(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    ctx.run_subgraph(ctx.node.get(StableHLOComposite::DECOMPOSITION_SUBGRAPH_INDEX), ctx.arguments(0)?)
}

fn case(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    ctx.typed(0, &[DType::I32])?;
    one_of(ctx, ctx.node.get(StablehloCase::BRANCH_SUBGRAPH_INDICES))
}

/// An index that is out of range picks the last branch.
fn run_case(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let (index, branches) = (ctx.scalar(0)?, ctx.node.get(StablehloCase::BRANCH_SUBGRAPH_INDICES));
    let branch = branches.get(index as usize).filter(|_| index >= 0.0).or(branches.last());
    run_subgraph(ctx, *branch.ok_or_else(|| EvalError::Invalid("it has no branch".into()))?, 1)
}

fn reduce(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    fold(ctx, |input| Ok(without(input, &axes(ctx, &[StablehloReduce::DIMENSIONS], input.len())?)))
}

fn reduce_window(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    fold(ctx, |input| {
        counted(ctx, Window::WINDOW_DIMENSIONS, input.len())?;
        let window = steps(ctx, Window::WINDOW_DIMENSIONS, input.len())?.into_iter().map_into().collect_vec();
        positions(ctx, input, &window, [Window::BASE_DILATIONS, Window::WINDOW_DILATIONS])
    })
}

/// The operands are some inputs of one shape, and then an initial value for each.
fn fold(ctx: &ShapeContext, shape: impl FnOnce(&[Dim]) -> Inferred) -> Inferred<Vec<Fact>> {
    let count = half_of(ctx.operand_count())?;
    let dims = if_known(common_shape(ctx, 0..count).and_then(|input| shape(&input)))?;
    combine(ctx, WithBody::BODY_SUBGRAPH_INDEX, count, dims)
}

pub(super) fn half_of(operands: usize) -> Inferred<usize> {
    require!(operands > 0 && operands.is_multiple_of(2), "its operands do not come in pairs");
    Ok(operands / 2)
}

/// An output for each of the first `count` operands, whose elements the subgraph combines two at a time.
pub(super) fn combine(
    ctx: &ShapeContext,
    subgraph: Key<i64>,
    count: usize,
    dims: Option<Vec<Dim>>,
) -> Inferred<Vec<Fact>> {
    let elements = scalars(ctx, (0..count).chain(0..count))?;
    let results = if_known(ctx.run_subgraph(ctx.node.get(subgraph), elements.clone()))?.unwrap_or_default();
    Ok((0..count).map(|at| shaped(results.get(at).unwrap_or(&elements[at]).dtype, dims.as_deref())).collect())
}

fn sort(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    let inputs = 0..ctx.operand_count();
    let dims = if_known(common_shape(ctx, inputs.clone()))?;
    dims.as_ref().map(|dims| axis_in(ctx.node.get(StablehloSort::DIMENSION), dims.len())).transpose()?;
    let pairs = scalars(ctx, inputs.clone().flat_map(|operand| [operand; 2]))?;
    if_known(ctx.run_subgraph(ctx.node.get(StablehloSort::COMPARATOR_SUBGRAPH_INDEX), pairs))?;
    inputs.map(|operand| Ok(shaped(ctx.dtype(operand)?, dims.as_deref()))).collect()
}

fn scalars(ctx: &ShapeContext, operands: impl Iterator<Item = usize>) -> Inferred<Vec<Fact>> {
    operands.map(|operand| Ok(shaped(ctx.dtype(operand)?, Some(&[])))).collect()
}

fn shaped(dtype: DType, dims: Option<&[Dim]>) -> Fact {
    Fact::new(dtype, dims.map(Into::into), Basis::Rule)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    const SUM: &str =
        "body_subgraph_index=1; graph sum; in a: i32[]; in b: i32[]; c = STABLEHLO_ADD(a, b); out c";

    #[test]
    fn a_composite_is_its_decomposition() {
        check(
            "in x: f32[?,3]; y = STABLEHLO_COMPOSITE(x) decomposition_subgraph_index=1; \
             graph inner; in a: f32[1,3]; b = CONCATENATION(a, a) axis=1; out b",
            "f32 N×6",
        );
    }

    #[test]
    fn a_case_keeps_what_its_branches_share() {
        check(
            "in x: f32[2,3]; in i: i32[]; y = STABLEHLO_CASE(i, x) branch_subgraph_indices=[1,1,2]; \
             graph same; in a: f32[2,3]; out a; graph wide; in a: f32[2,3]; b = CONCATENATION(a, a) axis=1; out b",
            "f32 2×?",
        );
        check("in i: i32[]; y = STABLEHLO_CASE(i)", "error: it has no branch");
    }

    #[test]
    fn reductions_drop_or_shrink_axes() {
        check(&format!("in x: i32[?,6,2]; y = STABLEHLO_REDUCE(x, 0) dimensions=[1] {SUM}"), "i32 N×2");
        let pool = "y = STABLEHLO_REDUCE_WINDOW(x, 0) window_dimensions=[2,1]";
        check(
            &format!(
                "in x: i32[3,2]; {pool} window_strides=[4,1] base_dilations=[2,1] window_dilations=[3,1] \
                 padding=[2,1,0,0] {SUM}"
            ),
            "i32 2×2",
        );
        check(&format!("in x: i32[?,2]; {pool} window_strides=[2,1] {SUM}"), "i32 (N // 2)×2");
        check(&format!("in x: i32[1,2]; {pool} {SUM}"), "i32 0×2");
    }

    #[test]
    fn a_sort_keeps_each_type() {
        check(
            "in k: f32[?,3]; in v: i32[2,3]; a, b = STABLEHLO_SORT(k, v) dimension=-1 comparator_subgraph_index=1; \
             graph less; in p: f32[]; in q: f32[]; in r: i32[]; in s: i32[]; t = STABLEHLO_COMPARE(p, q); out t",
            "f32 2×3, i32 2×3",
        );
    }
}
