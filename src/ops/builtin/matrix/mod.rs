//! Matrix products and diagonals.

mod kernels;

use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::FULLY_CONNECTED, Category::Layer, &["input", "weights", "bias"])
        .macs(|ctx| ctx.per_result(ctx.along(1, 1..2)))
        .all_weights()
        .shapes(fully_connected, "The input as rows of the weights' depth, or its leading dimensions with keep_num_dims, and then the units.")
        .types(&[Type::Requantized(QUANTIZED, QUANTIZED), Type::Stored])
        .takes_activation(ActivationSupport::ClampsOnly)
        .kernel(Each(kernels::fully_connected))
        .layer(0, Some(2), |_, rank| (rank == 2).then_some(0))
        .axes_of(0..2, connected_axis)
        .traits(&[Requantizes]),
    OpDef::new(Op::BATCH_MATMUL, Category::Layer, &["left", "right"])
        .macs(batch_matmul_macs)
        .all_weights()
        .shape(batch_matmul, "The batch dimensions broadcast together, then the left's rows and the right's columns.")
        .types(&[Type::Requantized(&[DType::I8], &[DType::I32])])
        .kernel(One(kernels::batch_matmul))
        .layer(0, None, |node, rank| (rank >= 2).then(|| rank - 1 - usize::from(node.get(BatchMatMul::ADJ_Y))))
        .axes_of(0..2, multiplied_axis)
        .portable_rank(5),
    OpDef::forwarding(Op::MATRIX_DIAG, &["diagonal"])
        .shape(matrix_diag, "The diagonal's shape, with its last dimension repeated.")
.kernel(One(|ctx| ctx.moved(|ctx| write_diagonals(ctx, 0), 0))),
    OpDef::new(Op::MATRIX_SET_DIAG, Category::Transform, &["input", "diagonal"])
        .shape(matrix_set_diag, LIKE_INPUT)
.kernel(One(|ctx| ctx.moved(|ctx| ctx.fill(0, ctx.view(0)?).and_then(|()| write_diagonals(ctx, 1)), 0))),
];

const QUANTIZED: &[DType] = &[DType::U8, DType::I8, DType::I16];

fn fully_connected(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    let [mut units, depth] = ctx.ranked(1)?;
    if ctx.has(2) && depth != 0 {
        units = ctx.equal(&units, &ctx.fact(2)?.element_count(), "the numbers of units and biases")?;
    }
    let mut dims = if ctx.node.get(FullyConnected::KEEP_NUM_DIMS) {
        let input = ctx.rank_within(0, 1, usize::MAX)?;
        let (leading, last) = input.split_at(input.len() - 1);
        if depth != 0 {
            ctx.equal(&last[0], &depth, "the depths of the input and the weights")?;
        }
        leading.to_vec()
    } else {
        vec![if_known(ctx.shape(0))?.map(|input| rows(input, &depth)).into()]
    };
    dims.push(units);
    let mut outputs = vec![dims];
    // Shuffled weights come with a workspace, which the kernel leaves as the file has it.
    if ctx.node.is_set(FullyConnected::WEIGHTS_FORMAT) {
        outputs.push(ctx.stored_output(1).map(Fact::stored_dims).unwrap_or_default());
    }
    Ok(outputs)
}

/// The kernel drops elements that do not fill a row.
fn rows(input: &[Dim], depth: &Dim) -> Dim {
    match input.split_last() {
        Some((last, leading)) if *depth == 0 || last.equals(depth) => leading.iter().product(),
        _ => input.iter().product::<Dim>().floor_div(depth),
    }
}

fn batch_matmul(ctx: &ShapeContext) -> Inferred {
    let matrices = |operand, adjoint| -> Inferred<_> {
        let dims = ctx.rank_within(operand, 2, usize::MAX)?;
        let (batch, matrix) = dims.split_at(dims.len() - 2);
        let first = usize::from(ctx.node.get::<bool>(adjoint));
        Ok((batch, &matrix[first], &matrix[1 - first]))
    };
    let (left_batch, rows, left_depth) = matrices(0, BatchMatMul::ADJ_X)?;
    let (right_batch, right_depth, columns) = matrices(1, BatchMatMul::ADJ_Y)?;
    ctx.equal(left_depth, right_depth, "the left's columns and the right's rows")?;
    Ok([ctx.broadcast(left_batch, right_batch)?, vec![rows.clone(), columns.clone()]].concat())
}

fn batch_matmul_macs(ctx: &CostContext) -> Option<Dim> {
    let depth = ctx.shape(0)?.iter().nth_back(ctx.node.get(BatchMatMul::ADJ_X).into());
    ctx.per_result(depth.cloned())
}

fn matrix_diag(ctx: &ShapeContext) -> Inferred {
    let dims = ctx.rank_within(0, 1, usize::MAX)?;
    Ok(dims.iter().chain(dims.last()).cloned().collect())
}

fn matrix_set_diag(ctx: &ShapeContext) -> Inferred {
    ctx.fact(1)?;
    Ok(ctx.rank_within(0, 2, usize::MAX)?.to_vec())
}

/// The input's axes have roles only where they are its rows as they stand.
fn connected_axis(axis: &OperandAxis) -> Option<AxisRole> {
    if axis.operand == 0 {
        return rows_apart(axis).filter(|_| {
            axis.input.split_last().map(|own| own.1) == axis.output.split_last().map(|own| own.1)
        });
    }
    Some(if axis.is_last() { Combined } else { Becomes(axis.output.len().checked_sub(1)?) })
}

fn multiplied_axis(axis: &OperandAxis) -> Option<AxisRole> {
    if axis.index + 2 < axis.input.len() {
        return axis.aligned_right();
    }
    let is_left = axis.operand == 0;
    let is_adjoint = axis.ctx.node.get(if is_left { BatchMatMul::ADJ_X } else { BatchMatMul::ADJ_Y });
    let is_summed = (axis.is_last() == is_left) != is_adjoint;
    Some(if is_summed { Combined } else { Becomes(axis.output.len().checked_sub(2 - axis.operand)?) })
}

fn write_diagonals(ctx: &mut Movement, operand: usize) -> Option<()> {
    let &[ref batches @ .., rows, columns] = ctx.shape else { return None };
    let (matrices, length) = (batches.iter().product(), rows.min(columns));
    let diagonals = StridedView::of(&[matrices, rows * columns])?.slice(1, 0, length, columns + 1)?;
    ctx.copy(operand, &StridedView::of(&[matrices, length])?, &diagonals)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn fully_connected_flattens_unless_told_not_to() {
        check("in x: f32[?,3,4]; in w: f32[5,4]; y = FULLY_CONNECTED(x, w, _)", "f32 (3 * N)×5");
        check("in x: f32[2,3,4]; in w: f32[5,4]; y = FULLY_CONNECTED(x, w) keep_num_dims=true", "f32 2×3×5");
        check("in x: f32[4]; in w: f32[5,4]; y = FULLY_CONNECTED(x, w)", "f32 1×5");
        check("in x: f32[2,5]; in w: f32[5,4]; y = FULLY_CONNECTED(x, w)", "f32 2×5");
        check(
            "in x: f32[2,8]; in w: f32[5,4]; y = FULLY_CONNECTED(x, w) keep_num_dims=true",
            "error: the depths of the input and the weights must be equal, but are 8 and 4",
        );
    }

    #[test]
    fn batches_of_matrices_broadcast() {
        check(
            "in a: f32[?,1,3,2]; in b: f32[4,5,3]; y = BATCH_MATMUL(a, b) adj_x=true adj_y=true",
            "f32 N×4×2×5",
        );
        check(
            "in a: f32[2,3]; y = BATCH_MATMUL(a, a)",
            "error: the left's columns and the right's rows must be equal, but are 3 and 2",
        );
        check("in a: f32[1,1,1,1,2,2]; y = BATCH_MATMUL(a, a)", "f32 1×1×1×1×2×2");
    }

    #[test]
    fn diagonals() {
        check("in x: f32[2,3]; y = MATRIX_DIAG(x)", "f32 2×3×3");
        check("in x: f32[2,3]; y = MATRIX_SET_DIAG(x, [1.0,1.0])", "f32 2×3");
    }
}
