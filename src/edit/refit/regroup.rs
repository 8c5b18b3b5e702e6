//! Which factors each axis of a RESHAPE's result gets. The elements keep their order, so the factors do too.

use std::collections::VecDeque;

use super::layout::{Axis, Factor, Layout, Origin};
use crate::infer::Dim;

pub enum Misfit {
    /// The target cuts through this factor, and does not say which part is to change.
    Splits(Factor),
    /// The factor was 1, and so fits several axes.
    Ambiguous(Factor),
}

/// The layouts that `input` can have in the old shape `target`, best first. Only a batch leaves a choice.
/// `open` is the axis whose size the target leaves to the kernel.
pub fn regroup(input: &Layout, target: &[Dim], open: Option<usize>) -> Result<Vec<Layout>, Misfit> {
    let flat = input.flat();
    let settled = |own: &Factor| if own.is_changed() { own.clone() } else { Factor::fixed(own.old.clone()) };
    place_all(input, &flat, target, open)
        .or_else(|_| place_all(input, &flat.0.iter().map(settled).collect(), target, open))
}

fn place_all(
    input: &Layout,
    flat: &Axis,
    target: &[Dim],
    open: Option<usize>,
) -> Result<Vec<Layout>, Misfit> {
    let sized = flat.0.iter().filter(|factor| factor.old != 1).cloned().collect();
    let mut choices = vec![deal(sized, target, open)?];
    let mut offset = Dim::Int(1);
    for factor in &flat.0 {
        if factor.old == 1 {
            let mut axes = touching(target, &offset);
            if factor.is_batch() {
                // An axis of its own is best. The last axis is the one that layers combine.
                axes.sort_by_key(|&axis| {
                    (target[axis] != 1, axis > 0 && axis + 1 == target.len(), start(target, axis) != offset)
                });
            } else if axes.len() > 1 {
                axes = Vec::from_iter(sure_axis(input, factor, &offset, target, &axes, open));
            }
            let placed = itertools::iproduct!(&choices, axes).filter_map(|(layout, axis)| {
                with_unit(layout, axis, &offset.floor_div(start(target, axis)), factor)
            });
            choices = placed.collect();
            if choices.is_empty() {
                return Err(Misfit::Ambiguous(factor.clone()));
            }
        }
        offset = offset * &factor.old;
    }
    let origins = |axis: &Axis| Vec::from_iter(axis.0.iter().filter(|own| own.old == 1).cloned());
    choices.retain(|layout| origins(&layout.flat()) == origins(flat));
    match flat.0.iter().find(|factor| factor.old == 1).filter(|_| choices.is_empty()) {
        Some(unit) => Err(Misfit::Ambiguous(unit.clone())),
        None => Ok(choices
            .into_iter()
            .map(|layout| Layout(layout.0.into_iter().map(|axis| axis.0.into_iter().collect()).collect()))
            .collect()),
    }
}

/// Deals out factors from both ends, and leaves the rest to the open axis. None of them was 1.
fn deal(mut factors: VecDeque<Factor>, target: &[Dim], open: Option<usize>) -> Result<Layout, Misfit> {
    let any = factors.iter().find(|factor| factor.is_changed()).cloned().unwrap_or(Factor::fixed(1.into()));
    let open = open.filter(|&axis| target.get(axis).is_some_and(|size| *size != 1));
    let middle = open.unwrap_or(target.len());
    let mut axes = vec![Axis::default(); target.len()];
    let mut cut = None;
    for axis in (0..middle).chain((middle + 1..target.len()).rev()) {
        let mut room = target[axis].clone();
        while room != 1 {
            let next = if axis < middle { factors.pop_front() } else { factors.pop_back() };
            let mut factor = next.ok_or_else(|| Misfit::Splits(any.clone()))?;
            let misfit = Misfit::Splits(if factor.is_changed() { factor.clone() } else { any.clone() });
            if !factor.old.divides(&room) {
                let is_fixed = !factor.is_changed();
                let divides_new = factor.new.as_int().is_none() || room.divides(&factor.new);
                if !room.divides(&factor.old) || !(is_fixed || open.is_some() && divides_new) {
                    return Err(misfit);
                }
                let origin = if is_fixed { Origin::Fixed } else { Origin::Several };
                let rest =
                    Factor { old: factor.old.floor_div(&room), new: factor.new.floor_div(&room), origin };
                cut = Some(rest.clone()).filter(|_| !is_fixed).or(cut);
                if axis < middle {
                    factors.push_front(rest)
                } else {
                    factors.push_back(rest)
                }
                factor = Factor::fixed(room.clone());
            } else if cut.as_ref() == Some(&factor) {
                return Err(misfit);
            }
            room = room.floor_div(&factor.old);
            let place = if axis < middle { axes[axis].0.len() } else { 0 };
            axes[axis].0.insert(place, factor);
        }
    }
    let rest = Axis(factors.into());
    match open {
        Some(axis) if rest.old_size() == target[axis] => axes[axis] = rest,
        None if rest.0.is_empty() => {}
        _ => return Err(Misfit::Splits(any)),
    }
    Ok(Layout(axes))
}

/// The product of the sizes ahead of an axis.
fn start(shape: &[Dim], axis: usize) -> Dim {
    shape[..axis].iter().product()
}

/// The axes that begin at, end at or enclose the place behind factors whose product is `offset`.
fn touching(shape: &[Dim], offset: &Dim) -> Vec<usize> {
    (0..shape.len())
        .filter(|&axis| start(shape, axis).divides(offset) && offset.divides(&start(shape, axis + 1)))
        .collect()
}

/// Where a factor that was 1 belongs: on the open axis, or else where the axes of size 1 around it all stay.
fn sure_axis(
    input: &Layout,
    factor: &Factor,
    offset: &Dim,
    target: &[Dim],
    axes: &[usize],
    open: Option<usize>,
) -> Option<usize> {
    let units =
        |shape: &[Dim]| Vec::from_iter(touching(shape, offset).into_iter().filter(|&axis| shape[axis] == 1));
    let (from, to) = (units(&input.old_shape()), units(target));
    let own = itertools::Itertools::exactly_one(
        from.iter().enumerate().filter(|&(_, &axis)| input.0[axis].0.contains(factor)),
    );
    // A -1 on the first axis is there for the batch.
    let open = open.filter(|axis| *axis > 0 && axes.contains(axis));
    open.or_else(|| Some(to[own.ok().filter(|_| from.len() == to.len())?.0]))
}

/// Puts a factor that was 1 into an axis, behind factors whose product is `offset`.
fn with_unit(layout: &Layout, axis: usize, offset: &Dim, factor: &Factor) -> Option<Layout> {
    let factors = &layout.0[axis].0;
    let ahead = |count: usize| factors[..count].iter().map(|factor| &factor.old).product::<Dim>();
    let place = (0..=factors.len()).rfind(|&count| ahead(count) == *offset)?;
    let mut placed = layout.clone();
    placed.0[axis].0.insert(place, factor.clone());
    Some(placed)
}
