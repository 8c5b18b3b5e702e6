//! For operators that only move data: where each element of an output comes from.

use crate::infer::{ShapeContext, axis_in};

/// The source of one element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pick {
    From { operand: usize, index: usize },
    Zero,
}

/// A pick for each element of one output, given its position and shape. The shape rule has passed.
pub type MovementRule = fn(&ShapeContext, usize, &[i64]) -> Option<Vec<Pick>>;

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

/// Picks from one operand. `source` turns a copy of the output's place into the operand's.
pub fn from_operand(
    ctx: &ShapeContext,
    operand: usize,
    shape: &[i64],
    source: impl Fn(&mut Vec<i64>) -> Option<()>,
) -> Option<Vec<Pick>> {
    let (sizes, mut scratch) = (sizes_of(ctx, operand)?, Vec::new());
    places(shape, |place| {
        place.clone_into(&mut scratch);
        source(&mut scratch)?;
        Some(Pick::From { operand, index: flat_index(&scratch, &sizes)? })
    })
}

/// The axes that an operand lists, counted from the start.
pub fn axes_of(ctx: &ShapeContext, operand: usize, rank: usize) -> Option<Vec<usize>> {
    ctx.ints(operand).ok()?.into_iter().map(|axis| axis_in(axis, rank).ok()).collect()
}
