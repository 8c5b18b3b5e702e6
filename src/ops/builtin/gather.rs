//! Operators that read or write elements at indices, or reverse their order.

use crate::ops::prelude::*;

const GATHER: OpDef =
    OpDef::new(Op::GATHER, Category::Transform, &["input", "indices"]).weights(0..1).traits(&[TakesParts]);

pub const DEFINITIONS: &[OpDef] = &[
    GATHER
        .for_op(Op::GATHER)
        .shape(
            gather,
            "The input's shape, with the indices' shape after its batch dimensions in place of the axis.",
        )
        .moves(gather_picks)
        .axes_of(0..2, gathered_axis),
    GATHER
        .for_op(Op::GATHER_ND)
        .shape(
            gather_nd,
            "The indices' leading dimensions, then the input's dimensions that an index does not reach.",
        )
        .moves(gather_nd_picks)
        .axes_of(0..2, gathered_nd_axis),
    OpDef::new(Op::SCATTER_ND, Category::Transform, &["indices", "updates", "shape"])
        .shape(scatter_nd, "The values of the shape.")
        .types(&[Type::Like(1)])
        .values(scattered),
    OpDef::new(Op::SPARSE_TO_DENSE, Category::Transform, &["indices", "shape", "values", "default"])
        .shape(sparse_to_dense, "The values of the shape.")
        .types(&[Type::Like(2)])
        .moves(sparse_to_dense_picks),
    OpDef::forwarding(Op::REVERSE_V2, &["input", "axes"])
        .shape(reverse, LIKE_INPUT)
        .moves(reverse_picks)
        .axes(|axis| axis.kept_unless(axis.listed()?.contains(&axis.index))),
    OpDef::new(Op::REVERSE_SEQUENCE, Category::Transform, &["input", "lengths"])
        .shape(reverse_sequence, LIKE_INPUT)
        .axes(|axis| axis.kept_unless(axis.ctx.node.get(ReverseSequence::SEQ_DIM) == axis.index as i64)),
];

const GATHER_INDEX_TYPES: &[DType] = &[DType::I16, DType::I32, DType::I64];

fn gather(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, GATHER_INDEX_TYPES)?;
    let (input, indices) = (ctx.shape(0)?, ctx.shape(1)?);
    let axis = axis_in(ctx.node.get(Gather::AXIS), input.len())?;
    let (stated, most) = (ctx.node.get(Gather::BATCH_DIMS), axis.min(indices.len()));
    let from_start = if stated < 0 { stated + indices.len() as i64 } else { stated };
    require!(
        (0..=most as i64).contains(&from_start),
        "batch_dims is {stated}, but axis {axis} and indices of rank {} allow 0 to {most}",
        indices.len()
    );
    let shared = from_start as usize;
    let batch =
        ctx.equal_shapes(&input[..shared], &indices[..shared], "the batches of the input and the indices")?;
    Ok([&batch, &input[shared..axis], &indices[shared..], &input[axis + 1..]].concat())
}

fn gather_nd(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, GATHER_INDEX_TYPES)?;
    let input = ctx.rank_within(0, 1, usize::MAX)?;
    let (leading, depth) = index_lists(ctx, 1, input.len())?;
    let depth = depth.ok_or_else(|| ctx.needs_shape_of(1))?;
    Ok([leading, &input[depth..]].concat())
}

fn scatter_nd(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, INDEX_TYPES)?;
    ctx.same_type([0, 2])?;
    let mut dims = spelled_shape(ctx, 2)?;
    let (indices, updates) = (index_lists(ctx, 0, dims.len()), ctx.rank_within(1, 1, usize::MAX));
    if let (Some((leading, Some(depth))), Some(updates)) = (if_known(indices)?, if_known(updates)?) {
        let reached = [leading, &dims[depth..]].concat();
        let agreed = ctx.equal_shapes(updates, &reached, "the updates and what the indices reach")?;
        dims[depth..].clone_from_slice(&agreed[leading.len()..]);
    }
    Ok(dims)
}

/// The leading dimensions of indices into a tensor of this rank, and the length of each index.
fn index_lists<'a>(
    ctx: &'a ShapeContext,
    operand: usize,
    rank: usize,
) -> Inferred<(&'a [Dim], Option<usize>)> {
    let dims = ctx.rank_within(operand, 1, usize::MAX)?;
    let (leading, last) = dims.split_at(dims.len() - 1);
    ctx.at_least(&Dim::Int(rank as i64), &last[0], "the rank that the indices point into")?;
    Ok((leading, last[0].as_int().and_then(|depth| usize::try_from(depth).ok())))
}

fn sparse_to_dense(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, INDEX_TYPES)?;
    ctx.same_type([2, 3])?;
    ctx.single(3)?;
    let dims = spelled_shape(ctx, 1)?;
    let (count, depth) = match if_known(ctx.rank_within(0, 0, 2))? {
        Some([count, depth]) => (count.clone(), depth.clone()),
        Some(flat) => (flat.iter().product(), 1.into()),
        None => (Dim::Unknown, Dim::Unknown),
    };
    ctx.equal(&depth, &Dim::Int(dims.len() as i64), "the lengths of an index and the shape")?;
    if let Some([values]) = if_known(ctx.rank_within(2, 0, 1))? {
        ctx.equal(&count, values, "the numbers of indices and values")?;
    }
    Ok(dims)
}

fn reverse(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, INDEX_TYPES)?;
    ctx.ranked::<1>(1)?;
    let input = ctx.shape(0)?;
    if let Some(listed) = if_known(ctx.ints(1))? {
        let axes: Vec<_> = listed.iter().map(|&axis| axis_in(axis, input.len())).try_collect()?;
        require!(axes.iter().all_unique(), "the axes must differ, but are {listed:?}");
    }
    Ok(input.to_vec())
}

fn reverse_sequence(ctx: &ShapeContext) -> Inferred {
    ctx.typed(1, INDEX_TYPES)?;
    let ([lengths], input) = (ctx.ranked(1)?, ctx.shape(0)?);
    let (sequence, batch) =
        (ctx.node.get(ReverseSequence::SEQ_DIM), ctx.node.get(ReverseSequence::BATCH_DIM));
    require!(
        sequence >= 0 && batch >= 0 && sequence != batch,
        "seq_dim and batch_dim must differ and not be negative, but are {sequence} and {batch}"
    );
    let (sequence, batch) = (axis_in(sequence, input.len())?, axis_in(batch, input.len())?);
    ctx.equal(&input[batch], &lengths, "the batch and the number of lengths")?;
    // The kernel checks only the first length.
    if let Some(first) = ctx.known_elements(1).and_then(|lengths| Some(lengths.first()?.to_dim())) {
        ctx.at_least(&input[sequence], first, format_args!("axis {sequence} of the input"))?;
    }
    Ok(input.to_vec())
}

/// Updates at the same index add up.
fn scattered(ctx: &ShapeContext, shape: &[i64]) -> Option<Vec<Element>> {
    let depth = usize::try_from(*sizes_of(ctx, 0)?.last()?).ok().filter(|&depth| depth > 0)?;
    let row = |index: &[i64]| flat_index(index, shape.get(..depth)?).map(Some);
    let rows = ctx.ints(0).ok()?.chunks(depth).map(row).collect::<Option<_>>()?;
    arithmetic::fold_rows(ctx.known_elements(1)?, rows, shape, arithmetic::add, Element::Int(0.into()))
}

fn gather_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (indices, index_sizes) = (ctx.ints(1).ok()?, sizes_of(ctx, 1)?);
    let axis = axis_in(ctx.node.get(Gather::AXIS), sizes_of(ctx, 0)?.len()).ok()?;
    let stated = ctx.node.get(Gather::BATCH_DIMS);
    let shared = usize::try_from(if stated < 0 { stated + index_sizes.len() as i64 } else { stated }).ok()?;
    let picked = axis..axis + index_sizes.len() - shared;
    from_operand(ctx, 0, shape, |place| {
        let which = offset(place[..shared].iter().chain(&place[picked.clone()]).copied(), &index_sizes)?;
        place.splice(picked.clone(), [*indices.get(which)?]);
        Some(())
    })
}

fn gather_nd_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (indices, index_sizes) = (ctx.ints(1).ok()?, sizes_of(ctx, 1)?);
    let (&depth, leading) = index_sizes.split_last()?;
    from_operand(ctx, 0, shape, |place| {
        let start = flat_index(&place[..leading.len()], leading)? * depth as usize;
        place.splice(..leading.len(), indices.get(start..start + depth as usize)?.iter().copied());
        Some(())
    })
}

fn sparse_to_dense_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let is_scalar = sizes_of(ctx, 2)?.is_empty();
    let mut picks = places(shape, |_| Some(Pick::From { operand: 3, index: 0 }))?;
    for (index, place) in ctx.ints(0).ok()?.chunks(shape.len().max(1)).enumerate() {
        picks[flat_index(place, shape)?] =
            Pick::From { operand: 2, index: if is_scalar { 0 } else { index } };
    }
    Some(picks)
}

fn reverse_picks(ctx: &ShapeContext, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let axes = axes_of(ctx, 1, shape.len())?;
    from_operand(ctx, 0, shape, |place| {
        axes.iter().try_for_each(|&axis| place.get_mut(axis).map(|at| *at = shape[axis] - 1 - *at))
    })
}

fn gathered_axis(&OperandAxis { ctx, operand, index: axis, .. }: &OperandAxis) -> Option<AxisRole> {
    let (rank, index_rank) = (ctx.shape(0).ok()?.len(), ctx.shape(1).ok()?.len());
    let picked = from_start(ctx.node.get(Gather::AXIS), rank)?;
    let stated = ctx.node.get(Gather::BATCH_DIMS);
    let shared = usize::try_from(if stated < 0 { stated + index_rank as i64 } else { stated }).ok()?;
    match operand {
        0 if axis < picked => Some(Becomes(axis)),
        // Computed indices may keep each batch item to its own rows, so their role is unknown.
        0 if axis == picked => ctx.is_constant(1).then_some(Combined),
        0 => (axis + index_rank).checked_sub(shared + 1).map(Becomes),
        _ if axis < shared => Some(Becomes(axis)),
        _ => Some(Becomes(picked + axis - shared)),
    }
}

fn gathered_nd_axis(axis: &OperandAxis) -> Option<AxisRole> {
    if axis.operand == 1 {
        return rows_apart(axis);
    }
    let depth = usize::try_from(axis.ctx.shape(1).ok()?.last()?.as_int()?).ok()?;
    // Computed indices may keep batch items apart and move the batch axis, so their role is unknown.
    axis.ctx.is_constant(1).then(|| if axis.index < depth { Some(Combined) } else { axis.aligned_right() })?
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn indices_replace_an_axis() {
        check("in x: f32[2,5,3]; in i: i32[2,4]; y = GATHER(x, i) axis=1 batch_dims=1", "f32 2×4×3");
        check("in x: f32[?,5,3]; y = GATHER(x, 0) axis=-2", "f32 N×3");
        check("in x: f32[4,5,3]; in i: i64[?,2]; y = GATHER_ND(x, i)", "f32 N×3");
        check(
            "in x: f32[4]; y = GATHER_ND(x, [[0,0]])",
            "error: the rank that the indices point into must be at least 2, but is 1",
        );
    }

    #[test]
    fn scattering_is_told_its_shape() {
        check("in u: f32[2,3]; y = SCATTER_ND([[0],[2]], u, [4,3])", "f32 4×3");
        check("in u: f32[2,3]; in s: i32[2]; y = SCATTER_ND([[0],[2]], u, s)", "f32 ?×3");
        check(
            "in u: f32[2,3]; y = SCATTER_ND([[0],[2]], u, [4,5])",
            "error: the updates and what the indices reach must have one shape, but are 2×3 and 2×5",
        );
        check("y = SPARSE_TO_DENSE([[0,1]], i64[2,3], 1.0, 0.0)", "f32 2×3");
    }

    #[test]
    fn reversing_keeps_the_shape() {
        check("in x: f32[2,3,4]; y = REVERSE_V2(x, [-1,1])", "f32 2×3×4");
        check("in x: f32[2,3,4]; y = REVERSE_V2(x, [2,-1])", "error: the axes must differ, but are [2, -1]");
        check("in x: f32[2,3]; y = REVERSE_SEQUENCE(x, [1,3]) seq_dim=1", "f32 2×3");
        check(
            "in x: f32[2,3]; y = REVERSE_SEQUENCE(x, [4,1]) seq_dim=1",
            "error: axis 1 of the input must be at least 4, but is 3",
        );
    }
}
