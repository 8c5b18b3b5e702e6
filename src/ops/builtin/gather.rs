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
        .moves(gather_runs)
        .axes_of(0..2, gathered_axis),
    GATHER
        .for_op(Op::GATHER_ND)
        .shape(
            gather_nd,
            "The indices' leading dimensions, then the input's dimensions that an index does not reach.",
        )
        .moves(gather_nd_runs)
        .axes_of(0..2, gathered_nd_axis),
    OpDef::new(Op::SCATTER_ND, Category::Transform, &["indices", "updates", "shape"])
        .shape(scatter_nd, "The values of the shape.")
        .types(&[Type::Like(1)])
        .values(scattered)
        .kernel(One(add_updates)),
    OpDef::new(Op::SPARSE_TO_DENSE, Category::Transform, &["indices", "shape", "values", "default"])
        .shape(sparse_to_dense, "The values of the shape.")
        .types(&[Type::Like(2)])
        .moves(place_values),
    OpDef::forwarding(Op::REVERSE_V2, &["input", "axes"])
        .shape(reverse, LIKE_INPUT)
        .moves(reverse_axes)
        .axes(|axis| axis.spanned_if(axis.listed()?.contains(&axis.index))),
    OpDef::new(Op::REVERSE_SEQUENCE, Category::Transform, &["input", "lengths"])
        .shape(reverse_sequence, LIKE_INPUT)
        .kernel(One(|ctx| ctx.moved(reverse_starts, 0)))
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

fn add_updates(ctx: &KernelContext) -> Evaluated {
    let shape: Vec<_> = ctx.output_shape(0)?.iter().map(|&size| size as i64).collect();
    let depth = ctx.shape(0)?.last().copied().filter(|depth| (1..=shape.len()).contains(depth));
    let (indexed, rest) = shape.split_at(depth.ok_or_else(out_of_range)?);
    let (indices, length) = (ctx.integers(0)?, rest.iter().product::<i64>() as usize);
    let rows = indices.chunks(indexed.len()).map(|index| flat_index(index, indexed));
    let rows: Vec<_> = rows.collect::<Option<_>>().ok_or_else(out_of_range)?;
    ensure_valid(ctx.array(1)?.len() == rows.len() * length, "the updates do not fit the indices")?;
    let places = rows.into_iter().flat_map(|row| row * length..(row + 1) * length);
    if ctx.output_dtype(0)? == DType::F32 {
        let mut sums = vec![0f32; ctx.count()?];
        places.zip(ctx.values::<f32>(1)?).for_each(|(place, update)| sums[place] += update);
        return ctx.result(sums);
    }
    let mut sums = vec![0i128; ctx.count()?];
    places.zip(ctx.integers(1)?).for_each(|(place, update)| sums[place] += i128::from(update));
    let range = ctx.output_dtype(0)?.integer_range();
    let fits = |(least, greatest): (i64, i64)| {
        sums.iter().all(|sum| (i128::from(least)..=greatest.into()).contains(sum))
    };
    ctx.ensure_defined(|| range.is_none_or(fits), "a sum overflows")?;
    ctx.integer_result(sums.into_iter().map(|sum| sum as i64).collect())
}

fn gather_runs(ctx: &mut Movement) -> Option<()> {
    let (sizes, indices) = (ctx.sizes(0)?, ctx.ints(1)?);
    let axis = axis_in(ctx.node.get(Gather::AXIS), sizes.len()).ok()?;
    let stated = ctx.node.get(Gather::BATCH_DIMS);
    let shared =
        usize::try_from(if stated < 0 { stated + ctx.sizes(1)?.len() as i64 } else { stated }).ok()?;
    let [batches, outer, inner] = [sizes.get(..shared)?, sizes.get(shared..axis)?, &sizes[axis + 1..]]
        .map(|part| part.iter().product::<i64>());
    let mut to = 0;
    for (batch, indices) in (0..).zip(indices.chunks(indices.len().checked_div(batches as usize)?.max(1))) {
        for (row, &index) in iproduct!(batch * outer..(batch + 1) * outer, indices) {
            (0..sizes[axis]).contains(&index).then_some(())?;
            ctx.copy_run(0, (row * sizes[axis] + index) * inner, to, inner)?;
            to += inner;
        }
    }
    Some(())
}

fn gather_nd_runs(ctx: &mut Movement) -> Option<()> {
    let (sizes, index_sizes, indices) = (ctx.sizes(0)?, ctx.sizes(1)?, ctx.ints(1)?);
    let (&depth, leading) = index_sizes.split_last()?;
    let (indexed, rest) = sizes.split_at_checked(depth as usize)?;
    let inner: i64 = rest.iter().product();
    (0..leading.iter().product::<i64>()).try_for_each(|at| {
        let index = indices.get((at * depth) as usize..)?.get(..indexed.len())?;
        ctx.copy_run(0, flat_index(index, indexed)? as i64 * inner, at * inner, inner)
    })
}

fn place_values(ctx: &mut Movement) -> Option<()> {
    let step = i64::from(!ctx.sizes(2)?.is_empty());
    ctx.repeat(3)?;
    (0..)
        .zip(ctx.ints(0)?.chunks(ctx.shape.len().max(1)))
        .try_for_each(|(at, place)| ctx.copy_run(2, at * step, flat_index(place, ctx.shape)? as i64, 1))
}

fn reverse_axes(ctx: &mut Movement) -> Option<()> {
    let shape = ctx.shape;
    let reverse = |view: StridedView, axis: usize| view.slice(axis, shape[axis] - 1, shape[axis], -1);
    ctx.fill(0, ctx.axes(1)?.into_iter().try_fold(ctx.view(0)?, reverse)?)
}

fn reverse_starts(ctx: &mut Movement) -> Option<()> {
    let [sequence, batch] =
        [ReverseSequence::SEQ_DIM, ReverseSequence::BATCH_DIM].map(|key| ctx.node.get(key) as usize);
    ctx.fill(0, ctx.view(0)?)?;
    (0..).zip(ctx.ints(1)?).try_for_each(|(item, length)| {
        let item = ctx.target()?.slice(batch, item, 1, 1)?;
        let reversed = item.clone().slice(sequence, length.checked_sub(1)?, length, -1)?;
        ctx.copy(0, &reversed, &item.slice(sequence, 0, length, 1)?)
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
