//! For operators that only move data: where each element of an output comes from.

use crate::infer::{Call, axis_in};
use crate::schema::{AlongAxis, Concatenation, Gather, Unpack};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pick {
    From { operand: usize, index: usize },
    Zero,
}

/// A pick for each element of one output, given its position and shape. The shape rule has passed.
pub type MovementRule = fn(&Call, usize, &[i64]) -> Option<Vec<Pick>>;

/// Maps every place in a shape, in row-major order.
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

fn offset(place: impl Iterator<Item = i64>, shape: &[i64]) -> Option<usize> {
    let step = |index: i64, (coordinate, &size): (i64, &i64)| {
        index.checked_mul(size)?.checked_add(coordinate).filter(|_| (0..size).contains(&coordinate))
    };
    usize::try_from(place.zip(shape).try_fold(0, step)?).ok()
}

pub fn sizes_of(call: &Call, operand: usize) -> Option<Vec<i64>> {
    call.fact(operand).ok()?.sizes()
}

/// Picks from one operand. `source` turns a copy of the output's place into the operand's.
pub fn from_operand(
    call: &Call,
    operand: usize,
    shape: &[i64],
    source: impl Fn(&mut Vec<i64>) -> Option<()>,
) -> Option<Vec<Pick>> {
    let (sizes, mut scratch) = (sizes_of(call, operand)?, Vec::new());
    places(shape, |place| {
        place.clone_into(&mut scratch);
        source(&mut scratch)?;
        Some(Pick::From { operand, index: flat_index(&scratch, &sizes)? })
    })
}

pub fn in_order(_: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    places(shape, |place| Some(Pick::From { operand: 0, index: flat_index(place, shape)? }))
}

pub fn zeros(_: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    places(shape, |_| Some(Pick::Zero))
}

pub fn fill(_: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    places(shape, |_| Some(Pick::From { operand: 1, index: 0 }))
}

pub fn broadcast(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let sizes = sizes_of(call, 0)?;
    places(shape, |place| Some(Pick::From { operand: 0, index: broadcast_index(place, &sizes)? }))
}

pub fn tile(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let sizes = sizes_of(call, 0)?;
    from_operand(call, 0, shape, |place| {
        place.iter_mut().zip(&sizes).try_for_each(|(at, &size)| at.checked_rem(size).map(|rest| *at = rest))
    })
}

fn axes_of(call: &Call, operand: usize, rank: usize) -> Option<Vec<usize>> {
    call.ints(operand).ok()?.into_iter().map(|axis| axis_in(axis, rank).ok()).collect()
}

pub fn transpose(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (sizes, order) = (sizes_of(call, 0)?, axes_of(call, 1, shape.len())?);
    let mut source = vec![0; shape.len()];
    places(shape, |place| {
        order.iter().zip(place).for_each(|(&axis, &coordinate)| source[axis] = coordinate);
        Some(Pick::From { operand: 0, index: flat_index(&source, &sizes)? })
    })
}

pub fn reverse(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let axes = axes_of(call, 1, shape.len())?;
    from_operand(call, 0, shape, |place| {
        axes.iter().try_for_each(|&axis| place.get_mut(axis).map(|at| *at = shape[axis] - 1 - *at))
    })
}

pub fn slice(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let begins = call.ints(1).ok().filter(|begins| begins.len() == shape.len())?;
    from_operand(call, 0, shape, |place| {
        place.iter_mut().zip(&begins).try_for_each(|(at, &begin)| at.checked_add(begin).map(|sum| *at = sum))
    })
}

pub fn pad(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (sizes, paddings) = (sizes_of(call, 0)?, call.ints(1).ok()?);
    let margin = if call.has(2) { Pick::From { operand: 2, index: 0 } } else { Pick::Zero };
    places(shape, |place| {
        let inside =
            offset(place.iter().zip(paddings.iter().step_by(2)).map(|(at, before)| at - before), &sizes);
        Some(inside.map_or(margin, |index| Pick::From { operand: 0, index }))
    })
}

pub fn concatenate(call: &Call, output: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let operands: Vec<_> =
        (0..call.operand_count()).map(|operand| sizes_of(call, operand)).collect::<Option<_>>()?;
    if operands.first()?.is_empty() {
        return pack(call, output, shape);
    }
    let axis = axis_in(call.node.get(Concatenation::AXIS), shape.len()).ok()?;
    let count =
        |sizes: &[i64]| sizes.iter().try_fold(1usize, |count, &size| count.checked_mul(size as usize));
    let runs: Vec<_> = operands.iter().map(|sizes| count(sizes.get(axis..)?)).collect::<Option<_>>()?;
    let rows = if shape.contains(&0) { 0 } else { count(&shape[..axis])? };
    let mut picks = Vec::new();
    for row in 0..rows {
        for (operand, run) in runs.iter().enumerate() {
            picks.extend((row * run..(row + 1) * run).map(|index| Pick::From { operand, index }));
        }
    }
    Some(picks)
}

pub fn pack(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let axis = axis_in(call.node.get(AlongAxis::AXIS), shape.len()).ok()?;
    let without = |list: &[i64]| [&list[..axis], &list[axis + 1..]].concat();
    let sizes = without(shape);
    places(shape, |place| {
        Some(Pick::From { operand: place[axis] as usize, index: flat_index(&without(place), &sizes)? })
    })
}

pub fn unpack(call: &Call, output: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let axis = axis_in(call.node.get(Unpack::AXIS), shape.len() + 1).ok()?;
    from_operand(call, 0, shape, |place| (axis <= place.len()).then(|| place.insert(axis, output as i64)))
}

pub fn split(call: &Call, output: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let axis = *axes_of(call, 0, shape.len())?.first()?;
    from_operand(call, 1, shape, |place| place.get_mut(axis).map(|at| *at += output as i64 * shape[axis]))
}

pub fn split_by_sizes(call: &Call, output: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (axis, parts) = (*axes_of(call, 2, shape.len())?.first()?, call.ints(1).ok()?);
    let rest = sizes_of(call, 0)?.get(axis)? - parts.iter().filter(|&&part| part >= 0).sum::<i64>();
    let start: i64 = parts.get(..output)?.iter().map(|&part| if part < 0 { rest } else { part }).sum();
    from_operand(call, 0, shape, |place| place.get_mut(axis).map(|at| *at += start))
}

pub fn gather(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (indices, index_sizes) = (call.ints(1).ok()?, sizes_of(call, 1)?);
    let axis = axis_in(call.node.get(Gather::AXIS), sizes_of(call, 0)?.len()).ok()?;
    let stated = call.node.get(Gather::BATCH_DIMS);
    let shared = usize::try_from(if stated < 0 { stated + index_sizes.len() as i64 } else { stated }).ok()?;
    let picked = axis..axis + index_sizes.len() - shared;
    from_operand(call, 0, shape, |place| {
        let which = offset(place[..shared].iter().chain(&place[picked.clone()]).copied(), &index_sizes)?;
        place.splice(picked.clone(), [*indices.get(which)?]);
        Some(())
    })
}

pub fn gather_nd(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let (indices, index_sizes) = (call.ints(1).ok()?, sizes_of(call, 1)?);
    let (&depth, leading) = index_sizes.split_last()?;
    from_operand(call, 0, shape, |place| {
        let start = flat_index(&place[..leading.len()], leading)? * depth as usize;
        place.splice(..leading.len(), indices.get(start..start + depth as usize)?.iter().copied());
        Some(())
    })
}

pub fn sparse_to_dense(call: &Call, _: usize, shape: &[i64]) -> Option<Vec<Pick>> {
    let is_scalar = sizes_of(call, 2)?.is_empty();
    let mut picks = places(shape, |_| Some(Pick::From { operand: 3, index: 0 }))?;
    for (index, place) in call.ints(0).ok()?.chunks(shape.len().max(1)).enumerate() {
        picks[flat_index(place, shape)?] =
            Pick::From { operand: 2, index: if is_scalar { 0 } else { index } };
    }
    Some(picks)
}
