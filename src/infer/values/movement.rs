//! For operators that only move data: where each element of an output comes from. One rule serves both inference,
//! which follows the values of small tensors, and the operator's kernel.

use crate::graph::Node;
use crate::infer::{ShapeContext, axis_in};
use crate::tensor::{Row, StridedView};

/// Fills one output, which is not empty. What it leaves out is zero. `None` if an index is unknown or out of range.
pub type MovementRule = fn(&mut Movement) -> Option<()>;

pub trait MovementOperands {
    fn node(&self) -> &Node;
    fn sizes_of(&self, operand: usize) -> Option<Vec<i64>>;
    fn ints_of(&self, operand: usize) -> Option<Vec<i64>>;
}

impl MovementOperands for ShapeContext<'_> {
    fn node(&self) -> &Node {
        self.node
    }

    fn sizes_of(&self, operand: usize) -> Option<Vec<i64>> {
        sizes_of(self, operand)
    }

    fn ints_of(&self, operand: usize) -> Option<Vec<i64>> {
        self.ints(operand).ok()
    }
}

/// What a rule sees of a node, and its means to copy.
pub struct Movement<'a> {
    pub node: &'a Node,
    /// Which output is being filled, and its shape.
    pub output: usize,
    pub shape: &'a [i64],
    pub operands: &'a dyn MovementOperands,
    copy_row: &'a mut dyn FnMut(usize, Row) -> Option<()>,
}

impl Movement<'_> {
    /// Calls `copy_row` with an operand and a row of it, until the output is filled.
    pub fn follow(
        rule: MovementRule,
        operands: &dyn MovementOperands,
        output: usize,
        shape: &[i64],
        copy_row: &mut dyn FnMut(usize, Row) -> Option<()>,
    ) -> Option<()> {
        match shape.contains(&0) {
            true => Some(()),
            false => rule(&mut Movement { node: operands.node(), output, shape, operands, copy_row }),
        }
    }

    /// An operand's shape. No product of its sizes overflows.
    pub fn sizes(&self, operand: usize) -> Option<Vec<i64>> {
        self.operands.sizes_of(operand).filter(|sizes| StridedView::of(sizes).is_some())
    }

    pub fn ints(&self, operand: usize) -> Option<Vec<i64>> {
        self.operands.ints_of(operand)
    }

    /// The output's axes that an operand lists, counted from the start.
    pub fn axes(&self, operand: usize) -> Option<Vec<usize>> {
        self.ints(operand)?.into_iter().map(|axis| axis_in(axis, self.shape.len()).ok()).collect()
    }

    /// All of an operand.
    pub fn view(&self, operand: usize) -> Option<StridedView> {
        StridedView::of(&self.operands.sizes_of(operand)?)
    }

    /// All of the output.
    pub fn target(&self) -> Option<StridedView> {
        StridedView::of(self.shape)
    }

    pub fn copy(&mut self, operand: usize, from: &StridedView, to: &StridedView) -> Option<()> {
        from.rows_to(to, &mut |row| (self.copy_row)(operand, row))
    }

    /// Copies neighbouring elements, given the flat index of the first in the operand and in the output.
    pub fn copy_run(&mut self, operand: usize, from: i64, to: i64, len: i64) -> Option<()> {
        (self.copy_row)(operand, Row::contiguous(from, to, len))
    }

    /// Fills the whole output with a view's elements, in their order.
    pub fn fill(&mut self, operand: usize, from: StridedView) -> Option<()> {
        self.copy(operand, &from, &StridedView::of(&from.shape())?)
    }

    /// Fills the whole output with an operand's first element.
    pub fn repeat(&mut self, operand: usize) -> Option<()> {
        self.fill(operand, StridedView::of(&[])?.broadcast(self.shape)?)
    }
}

/// Calls `at` with the coordinates of every element of a shape, in row-major order.
pub fn places<T>(shape: &[i64], mut at: impl FnMut(&[i64]) -> Option<T>) -> Option<Vec<T>> {
    let count = shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size))?;
    let mut place = vec![0; shape.len()];
    let next = |_| {
        let result = at(&place);
        for (coordinate, &size) in place.iter_mut().zip(shape).rev() {
            *coordinate = (*coordinate + 1) % size;
            if *coordinate != 0 {
                break;
            }
        }
        result
    };
    (0..count).map(next).collect()
}

/// `None` if the place is outside the shape.
pub fn flat_index(place: &[i64], shape: &[i64]) -> Option<usize> {
    offset(place.iter().copied(), shape).filter(|_| place.len() == shape.len())
}

/// The element that broadcasting puts at a place of a larger shape.
pub fn broadcast_index(place: &[i64], shape: &[i64]) -> Option<usize> {
    let own = place.get(place.len().checked_sub(shape.len())?..)?;
    offset(own.iter().zip(shape).map(|(&coordinate, &size)| if size == 1 { 0 } else { coordinate }), shape)
}

/// Like `flat_index`, for coordinates that are computed one by one.
pub fn offset(place: impl Iterator<Item = i64>, shape: &[i64]) -> Option<usize> {
    let step = |index: i64, (coordinate, &size): (i64, &i64)| {
        index.checked_mul(size)?.checked_add(coordinate).filter(|_| (0..size).contains(&coordinate))
    };
    usize::try_from(place.zip(shape).try_fold(0, step)?).ok()
}

pub fn sizes_of(ctx: &ShapeContext, operand: usize) -> Option<Vec<i64>> {
    ctx.fact(operand).ok()?.sizes()
}
