//! Matrix products.

use std::borrow::Cow;

use super::Kernel::Real;
use super::{Family, hybrid};
use crate::exec::task::broadcast_indices;
use crate::exec::{EvalError, Outcome, Task, lacks, require};
use crate::graph::Encoding;
use crate::lanes::dot;
use crate::schema::{BatchMatMul, FullyConnected, Op};

pub const KERNELS: Family = &[
    (Op::FULLY_CONNECTED, Real(fully_connected)),
    (
        Op::BATCH_MATMUL,
        Real(|task| product(task, task.node.get(BatchMatMul::ADJ_X), task.node.get(BatchMatMul::ADJ_Y))),
    ),
];

fn fully_connected(task: &Task) -> Outcome {
    if task.node.is_set(FullyConnected::WEIGHTS_FORMAT) {
        return Err(lacks("shuffled weights"));
    }
    let [units, depth] = task.sizes(1)?;
    let is_sparse = matches!(task.tensor(1)?.encoding, Encoding::Sparse(_));
    let has_rows = task.array(0)?.shape.last() == Some(&(depth as i64));
    require(has_rows || !is_sparse, "a layer with sparse weights does not flatten its input")?;
    let input = hybrid::rounded(task, task.real(0)?, depth)?;
    let (weights, mut sums) = (task.real(1)?, task.biased([0, 1, 2])?);
    for (row, sums) in input.chunks_exact(depth).zip(sums.chunks_exact_mut(units)) {
        sums.iter_mut().zip(weights.chunks_exact(depth)).for_each(|(sum, unit)| *sum += dot(row, unit));
    }
    Ok(sums)
}

/// An operand as a stack of matrices whose rows run along the axis that is summed.
struct Stack<'a> {
    batch: &'a [i64],
    rows: usize,
    depth: usize,
    values: Cow<'a, [f64]>,
}

impl<'a> Stack<'a> {
    fn of(task: &Task<'a>, operand: usize, is_transposed: bool) -> Outcome<Stack<'a>> {
        let (shape, values) = (&task.array(operand)?.shape, task.real(operand)?);
        let Some((batch, &[rows, columns])) = shape.split_last_chunk().filter(|_| !values.is_empty()) else {
            return Err(EvalError::Invalid("an operand is empty, or is no matrix".into()));
        };
        let (rows, columns) = (rows as usize, columns as usize);
        if !is_transposed {
            return Ok(Stack { batch, rows, depth: columns, values });
        }
        let size = rows * columns;
        let source = |at: usize| at / size * size + at % rows * columns + at % size / rows;
        let values = (0..values.len()).map(|at| values[source(at)]).collect();
        Ok(Stack { batch, rows: columns, depth: rows, values })
    }

    fn rows_of(&self, matrix: usize) -> impl Iterator<Item = &[f64]> {
        self.values[matrix * self.rows * self.depth..].chunks_exact(self.depth).take(self.rows)
    }
}

pub fn product(task: &Task, transposes_left: bool, transposes_right: bool) -> Outcome {
    let (mut left, right) = (Stack::of(task, 0, transposes_left)?, Stack::of(task, 1, !transposes_right)?);
    require(left.depth == right.depth, "the matrices do not fit each other")?;
    left.values = hybrid::rounded(task, left.values, left.depth)?;
    let batch = &task.shape[..task.shape.len().saturating_sub(2)];
    let mut products = Vec::with_capacity(task.count);
    for (a, b) in
        broadcast_indices(left.batch, batch)?.into_iter().zip(broadcast_indices(right.batch, batch)?)
    {
        for row in left.rows_of(a) {
            products.extend(right.rows_of(b).map(|column| dot(row, column)));
        }
    }
    Ok(products)
}
