//! Operators that rearrange, cut, pad or make a tensor.

use num_integer::div_ceil;

use super::options::{axes, axis, counted, steps};
use super::window::spread;
use crate::ops::builtin::join::join_along;
use crate::ops::builtin::slice::{kept_inside, write_update};
use crate::ops::prelude::*;

const STATED: &str = "Only the file can know: the output's stored shape is the operator's instruction.";

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::STABLEHLO_RESHAPE, Category::Shape, &["input"]).forwards(0).shape(reshape, STATED),
    OpDef::forwarding(Op::STABLEHLO_BROADCAST_IN_DIM, &["input"]).shape(broadcast, STATED),
    OpDef::new(Op::STABLEHLO_IOTA, Category::Transform, &[]).shape(iota, STATED).types(&[Type::Stored]),
    OpDef::new(Op::STABLEHLO_RNG_BIT_GENERATOR, Category::Transform, &["state"])
        .shape(random_bits, STATED)
        .types(&[Type::Is(DType::U64), Type::Stored]),
    OpDef::forwarding(Op::STABLEHLO_TRANSPOSE, &["input"])
        .shape(transpose, "The input's axes, in the order of the permutation.")
        .kernel(One(|ctx| ctx.moved(permute_axes, 0))),
    OpDef::new(Op::STABLEHLO_CONCATENATE, Category::Transform, &["input"])
        .all_weights()
        .shape(concatenate, "The inputs' sizes add up along the axis.")
        .kernel(One(|ctx| {
            ctx.moved(|ctx| join_along(ctx, ctx.node.get(StablehloConcatenate::DIMENSION) as usize), 0)
        })),
    OpDef::forwarding(Op::STABLEHLO_SLICE, &["input"])
        .shape(slice, "Along each axis, the steps from the start to the limit.")
        .kernel(One(|ctx| ctx.moved(take_steps, 0))),
    OpDef::forwarding(Op::STABLEHLO_DYNAMIC_SLICE, &["input", "start"])
        .shape(dynamic_slice, "The option slice_sizes.")
        .kernel(One(|ctx| ctx.moved(take_box, 0))),
    OpDef::new(Op::STABLEHLO_DYNAMIC_UPDATE_SLICE, Category::Transform, &["input", "update", "start"])
        .shape(update_slice, LIKE_INPUT)
        .kernel(One(|ctx| ctx.moved(|ctx| write_update(ctx, starts(ctx, 2)?), 0))),
    OpDef::forwarding(Op::STABLEHLO_PAD, &["input", "value"])
        .shape(pad, "Each size, plus the padding before, between and after its elements.")
        .kernel(One(|ctx| ctx.moved(add_padding, 0))),
];

/// Checks the operands against the stored shape of the first output, which then stands.
fn stated(ctx: &ShapeContext, check: impl FnOnce(&[Dim]) -> Inferred<()>) -> Inferred {
    if let Some(dims) = ctx.stored_output(0).and_then(Fact::stored_output_dims) {
        if_known(check(&dims))?;
    }
    Err(InferError::OnlyStored)
}

fn reshape(ctx: &ShapeContext) -> Inferred {
    stated(ctx, |output| {
        let what = format_args!("the elements of the input and of {}", shape_text(output));
        ctx.has_elements(0, output.iter().product::<Dim>(), what).map(drop)
    })
}

fn broadcast(ctx: &ShapeContext) -> Inferred {
    stated(ctx, |output| {
        let (input, key) = (ctx.shape(0)?, StablehloBroadcastInDim::BROADCAST_DIMENSIONS);
        counted(ctx, key, input.len())?;
        for (size, axis) in input.iter().zip(axes(ctx, &[key], output.len())?) {
            if size.surely_differs(1) {
                ctx.equal(size, &output[axis], format_args!("the input's and the output's axis {axis}"))?;
            }
        }
        Ok(())
    })
}

fn iota(ctx: &ShapeContext) -> Inferred {
    stated(ctx, |output| axis(ctx, StablehloIota::IOTA_DIMENSION, output.len()).map(drop))
}

fn random_bits(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, &[DType::U64])?;
    let state = ctx.ranked::<1>(0)?;
    stated(ctx, |next| ctx.equal_shapes(&state, next, "the state and the next state").map(drop))
}

fn transpose(ctx: &ShapeContext) -> Inferred {
    let key = StablehloTranspose::PERMUTATION;
    let unknown = vec![Dim::Unknown; ctx.node.get(key).len()];
    let input = if_known(ctx.shape(0))?.unwrap_or(&unknown);
    counted(ctx, key, input.len())?;
    Ok(axes(ctx, &[key], input.len())?.into_iter().map(|axis| input[axis].clone()).collect())
}

fn concatenate(ctx: &ShapeContext) -> Inferred {
    ctx.same_type(0..ctx.operand_count())?;
    let mut dims = ctx.shape(0)?.to_vec();
    let (rank, along) = (dims.len(), axis(ctx, StablehloConcatenate::DIMENSION, dims.len())?);
    for operand in 1..ctx.operand_count() {
        for (axis, size) in ctx.rank_within(operand, rank, rank)?.iter().enumerate() {
            dims[axis] = match axis == along {
                true => &dims[axis] + size,
                false => ctx.equal(&dims[axis], size, format_args!("the inputs' sizes on axis {axis}"))?,
            };
        }
    }
    Ok(dims)
}

fn slice(ctx: &ShapeContext) -> Inferred {
    let input = ctx.shape(0)?;
    let starts = counted(ctx, StablehloSlice::START_INDICES, input.len())?;
    let limits = counted(ctx, StablehloSlice::LIMIT_INDICES, input.len())?;
    let strides = steps(ctx, StablehloSlice::STRIDES, input.len())?;
    let along = |axis: usize| {
        let (start, limit) = (starts[axis], limits[axis]);
        require!((0..=limit).contains(&start), "axis {axis} cannot be cut from {start} to {limit}");
        ctx.at_least(&input[axis], limit, format_args!("axis {axis} of the input"))?;
        Ok(Dim::Int(limit - start).ceil_div(strides[axis]))
    };
    (0..input.len()).map(along).collect()
}

/// The option `slice_sizes`, which must fit in the first operand.
pub(super) fn slice_sizes(ctx: &ShapeContext) -> Inferred {
    let sizes: Vec<_> =
        ctx.node.get(StablehloSlicing::SLICE_SIZES).iter().map(|&size| Dim::Int(size)).collect();
    if let Some(input) = if_known(ctx.shape(0))? {
        counted(ctx, StablehloSlicing::SLICE_SIZES, input.len())?;
        require_fit(ctx, &sizes, input)?;
    }
    Ok(sizes)
}

fn require_starts(ctx: &ShapeContext, first: usize, rank: usize) -> Inferred<()> {
    let given = ctx.operand_count().saturating_sub(first);
    require!(given == rank, "it needs a start for each of {rank} axes, but has {given}");
    Ok(())
}

fn dynamic_slice(ctx: &ShapeContext) -> Inferred {
    let sizes = slice_sizes(ctx)?;
    require_starts(ctx, 1, sizes.len())?;
    Ok(sizes)
}

fn update_slice(ctx: &ShapeContext) -> Inferred {
    ctx.same_type(0..2)?;
    let input = like_input(ctx)?;
    require_starts(ctx, 2, input.len())?;
    if let Some(update) = if_known(ctx.rank_within(1, input.len(), input.len()))? {
        require_fit(ctx, update, &input)?;
    }
    Ok(input)
}

fn pad(ctx: &ShapeContext) -> Inferred {
    ctx.same_type(0..2)?;
    ctx.single(1)?;
    let input = ctx.shape(0)?;
    let amounts = |key| counted(ctx, key, input.len());
    let (low, high) = (amounts(StablehloPad::EDGE_PADDING_LOW)?, amounts(StablehloPad::EDGE_PADDING_HIGH)?);
    let gaps = amounts(StablehloPad::INTERIOR_PADDING)?;
    require!(gaps.iter().all(|&gap| gap >= 0), "interior_padding is negative in {gaps:?}");
    let dims: Vec<_> =
        (0..input.len()).map(|axis| spread(&input[axis], gaps[axis]) + low[axis] + high[axis]).collect();
    // Where nothing is left of one axis, LiteRT empties them all.
    if dims.iter().any(|size| size.surely_at_most(0)) {
        return Ok(vec![0.into(); dims.len()]);
    }
    dims.iter().try_for_each(|size| ctx.at_least(size, 1, "each padded size"))?;
    Ok(dims)
}

fn permute_axes(ctx: &mut Movement) -> Option<()> {
    let order: Vec<_> =
        ctx.node.get(StablehloTranspose::PERMUTATION).iter().map(|&axis| axis as usize).collect();
    ctx.fill(0, ctx.view(0)?.permuted(&order)?)
}

fn take_steps(ctx: &mut Movement) -> Option<()> {
    let (starts, strides) =
        (ctx.node.get(StablehloSlice::START_INDICES), ctx.node.get(StablehloSlice::STRIDES));
    let cut = |view: StridedView, (axis, (&start, &count))| {
        view.slice(axis, start, count, strides.get(axis).copied().unwrap_or(1))
    };
    ctx.fill(0, starts.iter().zip(ctx.shape).enumerate().try_fold(ctx.view(0)?, cut)?)
}

/// The scalar operands from `first` on.
fn starts(ctx: &Movement, first: usize) -> Option<Vec<i64>> {
    (first..ctx.node.inputs.len()).map(|operand| ctx.ints(operand)?.pop()).collect()
}

fn take_box(ctx: &mut Movement) -> Option<()> {
    ctx.fill(0, ctx.view(0)?.cropped(kept_inside(starts(ctx, 1)?, ctx.shape, &ctx.sizes(0)?), ctx.shape)?)
}

/// Negative padding cuts elements off.
fn add_padding(ctx: &mut Movement) -> Option<()> {
    let (mut from, mut to) = (ctx.view(0)?, ctx.target()?);
    let amounts =
        ctx.node.get(StablehloPad::EDGE_PADDING_LOW).iter().zip(ctx.node.get(StablehloPad::INTERIOR_PADDING));
    for (axis, (size, (&low, gap))) in ctx.sizes(0)?.into_iter().zip(amounts).enumerate() {
        let step = gap.checked_add(1)?;
        let reaching = |bound: i64| Some(div_ceil(bound.checked_sub(low)?, step).max(0).min(size));
        let (first, end) = (reaching(0)?, reaching(ctx.shape[axis])?);
        from = from.slice(axis, first, end - first, 1)?;
        to = to.slice(axis, first.checked_mul(step)?.checked_add(low)?, end - first, step)?;
    }
    ctx.repeat(1)?;
    ctx.copy(0, &from, &to)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn a_stated_shape_must_fit_the_input() {
        check("in x: i8[2,3]; y: i8[3,2] = STABLEHLO_RESHAPE(x)", "i8 3×2");
        check("in x: i8[2,3]; y = STABLEHLO_RESHAPE(x)", "i8 unknown rank");
        check(
            "in x: i8[4,3]; y: i8[3,2] = STABLEHLO_RESHAPE(x)",
            "error: the elements of the input and of 3×2 must be equal, but are 12 and 6",
        );
        let spread = "y: f32[2,3,2] = STABLEHLO_BROADCAST_IN_DIM(x) broadcast_dimensions=[2,1]";
        check(&format!("in x: f32[1,3]; {spread}"), "f32 2×3×2");
        check(
            &format!("in x: f32[1,4]; {spread}"),
            "error: the input's and the output's axis 1 must be equal, but are 4 and 3",
        );
        check("y: i32[4,5] = STABLEHLO_IOTA() iota_dimension=1", "i32 4×5");
        check("in s: u64[2]; t: u64[2], y: u32[7] = STABLEHLO_RNG_BIT_GENERATOR(s)", "u64 2, u32 7");
    }

    #[test]
    fn axes_move_and_join() {
        check("in x: f32[?,3,4]; y = STABLEHLO_TRANSPOSE(x) permutation=[2,0,1]", "f32 4×N×3");
        check(
            "in x: f32[2,3]; y = STABLEHLO_TRANSPOSE(x) permutation=[1,1]",
            "error: permutation repeats axis 1",
        );
        check("in a: f32[?,2]; in b: f32[1,2]; y = STABLEHLO_CONCATENATE(a, b, a)", "f32 (2 * N + 1)×2");
    }

    #[test]
    fn slices_stay_inside() {
        let cut = "y = STABLEHLO_SLICE(x) start_indices=[1,0] limit_indices=[3,5] strides=[1,2]";
        check(&format!("in x: f32[?,5]; {cut}"), "f32 2×3");
        check(&format!("in x: f32[3,4]; {cut}"), "error: axis 1 of the input must be at least 5, but is 4");
        check("in x: f32[4,4]; y = STABLEHLO_DYNAMIC_SLICE(x, 0, 1) slice_sizes=[2,3]", "f32 2×3");
        check("in x: f32[?,4]; in u: f32[1,2]; y = STABLEHLO_DYNAMIC_UPDATE_SLICE(x, u, 0, 1)", "f32 N×4");
    }

    #[test]
    fn padding_goes_between_elements_too() {
        let pad = "y = STABLEHLO_PAD(x, 0.0) edge_padding_high=[2,1] interior_padding=[1,2] edge_padding_low";
        check(&format!("in x: f32[2,3]; {pad}=[0,1]"), "f32 5×9");
        check(&format!("in x: f32[?,3]; {pad}=[0,-2]"), "f32 (2 * N + 1)×6");
        check(&format!("in x: f32[2,3]; {pad}=[-6,1]"), "f32 0×0");
    }
}
