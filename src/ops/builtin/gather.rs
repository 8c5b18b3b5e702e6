//! Operators that read or write elements at indices, or reverse their order.

use crate::ops::prelude::*;
use crate::schema::{DType, Gather, Op, ReverseSequence};

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::GATHER, Category::Transform, &["input", "indices"])
        .weights(0..1)
        .shape(
            gather,
            "The input's shape, with the indices' shape after its batch dimensions in place of the axis.",
        )
        .moves(movement::gather),
    OpDef::new(Op::GATHER_ND, Category::Transform, &["input", "indices"])
        .weights(0..1)
        .shape(
            gather_nd,
            "The indices' leading dimensions, then the input's dimensions that an index does not reach.",
        )
        .moves(movement::gather_nd),
    OpDef::new(Op::SCATTER_ND, Category::Transform, &["indices", "updates", "shape"])
        .shape(scatter_nd, "The values of the shape.")
        .types(&[Type::Like(1)])
        .values(scattered),
    OpDef::new(Op::SPARSE_TO_DENSE, Category::Transform, &["indices", "shape", "values", "default"])
        .shape(sparse_to_dense, "The values of the shape.")
        .types(&[Type::Like(2)])
        .moves(movement::sparse_to_dense),
    OpDef::new(Op::REVERSE_V2, Category::Transform, &["input", "axes"])
        .carries(0)
        .shape(reverse, LIKE_INPUT)
        .moves(movement::reverse),
    OpDef::new(Op::REVERSE_SEQUENCE, Category::Transform, &["input", "lengths"])
        .shape(reverse_sequence, LIKE_INPUT),
];

const GATHER_INDEX_TYPES: &[DType] = &[DType::I16, DType::I32, DType::I64];

fn gather(call: &Call) -> Inferred {
    call.typed(1, GATHER_INDEX_TYPES)?;
    let (input, indices) = (call.shape(0)?, call.shape(1)?);
    let axis = axis_in(call.node.get(Gather::AXIS), input.len())?;
    let (stated, most) = (call.node.get(Gather::BATCH_DIMS), axis.min(indices.len()));
    let from_start = if stated < 0 { stated + indices.len() as i64 } else { stated };
    require((0..=most as i64).contains(&from_start), || {
        format!(
            "batch_dims is {stated}, but axis {axis} and indices of rank {} allow 0 to {most}",
            indices.len()
        )
    })?;
    let shared = from_start as usize;
    let batch =
        call.equal_shapes(&input[..shared], &indices[..shared], "the batches of the input and the indices")?;
    Ok([&batch, &input[shared..axis], &indices[shared..], &input[axis + 1..]].concat())
}

fn gather_nd(call: &Call) -> Inferred {
    call.typed(1, GATHER_INDEX_TYPES)?;
    let input = call.rank_within(0, 1, usize::MAX)?;
    let (leading, depth) = index_lists(call, 1, input.len())?;
    let Some(depth) = depth else {
        call.node.input(1).into_iter().for_each(|id| call.note_unknown(UnknownCause::ShapeOf(id)));
        return Err(Halt::Unknown);
    };
    Ok([leading, &input[depth..]].concat())
}

fn scatter_nd(call: &Call) -> Inferred {
    call.typed(0, &[DType::I32])?;
    call.same_type([0, 2])?;
    let mut dims = spelled_shape(call, 2)?;
    let (indices, updates) = (index_lists(call, 0, dims.len()), call.rank_within(1, 1, usize::MAX));
    if let (Some((leading, Some(depth))), Some(updates)) = (if_known(indices)?, if_known(updates)?) {
        let reached = [leading, &dims[depth..]].concat();
        let agreed = call.equal_shapes(updates, &reached, "the updates and what the indices reach")?;
        dims[depth..].clone_from_slice(&agreed[leading.len()..]);
    }
    Ok(dims)
}

/// The leading dimensions of indices into a tensor of this rank, and the length of each index.
fn index_lists<'a>(call: &'a Call, operand: usize, rank: usize) -> Inferred<(&'a [Dim], Option<usize>)> {
    let dims = call.rank_within(operand, 1, usize::MAX)?;
    let (leading, last) = dims.split_at(dims.len() - 1);
    call.at_least(&Dim::Int(rank as i64), &last[0], "the rank that the indices point into")?;
    Ok((leading, last[0].as_int().and_then(|depth| usize::try_from(depth).ok())))
}

fn sparse_to_dense(call: &Call) -> Inferred {
    call.typed(0, INDEX_TYPES)?;
    call.same_type([2, 3])?;
    call.equal(&call.fact(3)?.element_count(), &1.into(), "the default's elements and 1")?;
    let dims = spelled_shape(call, 1)?;
    let (count, depth) = match if_known(call.rank_within(0, 0, 2))? {
        Some([count, depth]) => (count.clone(), depth.clone()),
        Some(flat) => (flat.iter().product(), 1.into()),
        None => (Dim::Unknown, Dim::Unknown),
    };
    call.equal(&depth, &Dim::Int(dims.len() as i64), "the lengths of an index and the shape")?;
    if let Some([values]) = if_known(call.rank_within(2, 0, 1))? {
        call.equal(&count, values, "the numbers of indices and values")?;
    }
    Ok(dims)
}

fn reverse(call: &Call) -> Inferred {
    call.typed(1, &[DType::I32])?;
    call.ranked::<1>(1)?;
    let input = call.rank_within(0, 0, 8)?;
    if let Some(listed) = if_known(call.ints(1))? {
        let mut axes: Vec<_> =
            listed.iter().map(|&axis| axis_in(axis, input.len())).collect::<Inferred<_>>()?;
        axes.sort_unstable();
        require(axes.windows(2).all(|pair| pair[0] + 1 == pair[1]), || {
            format!("the axes must be neighbours, but are {listed:?}")
        })?;
    }
    Ok(input.to_vec())
}

fn reverse_sequence(call: &Call) -> Inferred {
    call.typed(1, INDEX_TYPES)?;
    let ([lengths], input) = (call.ranked(1)?, call.shape(0)?);
    let (sequence, batch) =
        (call.node.get(ReverseSequence::SEQ_DIM), call.node.get(ReverseSequence::BATCH_DIM));
    require(sequence >= 0 && batch >= 0 && sequence != batch, || {
        format!("seq_dim and batch_dim must differ and not be negative, but are {sequence} and {batch}")
    })?;
    let (sequence, batch) = (axis_in(sequence, input.len())?, axis_in(batch, input.len())?);
    call.equal(&input[batch], &lengths, "the batch and the number of lengths")?;
    // The kernel checks only the first length.
    if let Some(first) = call.known_elements(1).and_then(|lengths| Some(lengths.first()?.to_dim())) {
        call.at_least(&input[sequence], first, format_args!("axis {sequence} of the input"))?;
    }
    Ok(input.to_vec())
}

/// Updates at the same index add up.
fn scattered(call: &Call, shape: &[i64]) -> Option<Vec<Element>> {
    let depth = usize::try_from(*movement::sizes_of(call, 0)?.last()?).ok().filter(|&depth| depth > 0)?;
    let row = |index: &[i64]| movement::flat_index(index, shape.get(..depth)?).map(Some);
    let rows = call.ints(0).ok()?.chunks(depth).map(row).collect::<Option<_>>()?;
    arithmetic::fold_rows(call.known_elements(1)?, rows, shape, arithmetic::add, Element::Int(0.into()))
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
        check(
            "in x: f32[2,3,4]; y = REVERSE_V2(x, [0,2])",
            "error: the axes must be neighbours, but are [0, 2]",
        );
        check("in x: f32[2,3]; y = REVERSE_SEQUENCE(x, [1,3]) seq_dim=1", "f32 2×3");
        check(
            "in x: f32[2,3]; y = REVERSE_SEQUENCE(x, [4,1]) seq_dim=1",
            "error: axis 1 of the input must be at least 4, but is 3",
        );
    }
}
