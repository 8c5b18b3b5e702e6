//! How each kind of operator works on other axes.

use super::super::reshaping::data_position;
use super::{Form, Groups, Regrouped, Reshaping};
use crate::ops::AxisOperand::{self, Lists, OnePerAxis, PairPerAxis};
use crate::passes::prelude::*;

pub fn form_of(node: MatchedNode) -> Option<Form> {
    Some(match node.op {
        Op::CONCATENATION | Op::PACK => joined,
        Op::UNPACK => unpacked,
        Op::BATCH_MATMUL => product,
        Op::GATHER => super::super::gather::with_listed_indices,
        Op::ARG_MAX | Op::ARG_MIN => position,
        Op::REVERSE_V2 | Op::CUMSUM => |out, rank| along_axes(out, rank, Some(Lists(1))),
        _ if node.is(Trait::ElementWise) => element_wise,
        _ if node.is(Trait::Reduces) => reduced,
        _ if node.is(Trait::AlongLastAxis) => |out, rank| along_axes(out, rank, None),
        _ if node.definition().axis_operands.len() == 1 => {
            |out, rank| along_axes(out, rank, out.site.anchor.definition().axis_operands.first().copied())
        }
        _ => return None,
    })
}

/// Whether a tensor is one constant number, which every kernel broadcasts as it is.
pub fn is_number(site: &Site, id: TensorId) -> bool {
    site.is_constant(id)
        && dims(site, id).is_some_and(|shape| shape.len() <= 1 && shape.iter().all(|size| *size == 1))
}

fn element_wise(out: &mut Reshaping, rank: usize) -> Attempt<Regrouped> {
    let site = out.site;
    let operands = site.anchor.reads().enumerate().filter(|&(_, id)| !is_number(site, id)).collect_vec();
    broadcast_together(out, &operands, 0, rank)
}

fn product(out: &mut Reshaping, rank: usize) -> Attempt<Regrouped> {
    let (site, node) = (out.site, out.site.anchor);
    ensure(!site.is_hybrid(node), node.id, "is hybrid, and its kernel's scales depend on the batch axes")?;
    // A constant matrix serves every batch as it is.
    let has_batches = |&(_, id): &(usize, TensorId)| !site.is_constant(id) || site.fact(id).rank() > Some(2);
    broadcast_together(out, &node.reads().enumerate().filter(has_batches).collect_vec(), 2, rank)
}

/// The `operands`, each with its position, broadcast to the result along all but the last `own` axes.
fn broadcast_together(
    out: &mut Reshaping,
    operands: &[(usize, TensorId)],
    own: usize,
    rank: usize,
) -> Attempt<Regrouped> {
    let (site, anchor) = (out.site, out.site.anchor);
    if anchor.outputs.len() != 1 {
        return Err(NoMatch);
    }
    let full = site.shape(anchor.output())?;
    let shapes = operands.iter().map(|&(_, id)| at_rank(dims(site, id)?, full.len()));
    let shapes: Vec<_> = shapes.collect::<Option<_>>().ok_or(NoMatch)?;
    let groups = Groups::find(site, full, &shapes, |axis| axis + own >= full.len(), rank)?;
    let (mut node, mut views) = (anchor.to_node(), Vec::new());
    for (&(position, id), shape) in operands.iter().zip(&shapes) {
        let view = match views.iter().find(|&&(seen, _)| seen == id) {
            Some(&(_, view)) => view,
            None => out.view(&format!("operand{position}"), id, &groups.shape(shape))?,
        };
        views.push((id, view));
        node = node.with_input(position, view);
    }
    Ok((node, vec![groups.shape(full)]))
}

fn reduced(out: &mut Reshaping, rank: usize) -> Attempt<Regrouped> {
    let (site, anchor) = (out.site, out.site.anchor);
    let [x, axes] = anchor.operands().ok_or(NoMatch)?;
    let rounds = anchor.is(Trait::RoundsByAxes) && site.tensor(x).is_quantized();
    ensure(!rounds, x, "is quantized, so the rewrite would round differently")?;
    let full = site.shape(x)?;
    let axes = site.axes(axes, full.len())?;
    let result = with_ones_at(full, &axes);
    let groups = Groups::find(site, full, std::slice::from_ref(&result), |_| false, rank)?;
    let places = axes.iter().filter_map(|&axis| Some(groups.place(axis)? as i64)).dedup().collect_vec();
    ensure(!places.is_empty(), anchor.id, "reduces only axes of size 1")?;
    let operands = [out.view("input", x, &groups.shape(full))?, out.draft.ints("axes", &places)];
    Ok((Node::new(anchor.op, &operands, &[]).with(Reducer::KEEP_DIMS, true), vec![groups.shape(&result)]))
}

fn position(out: &mut Reshaping, rank: usize) -> Attempt<Regrouped> {
    let (site, anchor) = (out.site, out.site.anchor);
    let [x, axis] = anchor.operands().ok_or(NoMatch)?;
    let full = site.shape(x)?;
    let [axis] = site.axes(axis, full.len())?[..] else { return Err(NoMatch) };
    let groups = Groups::find(site, full, &[], |own| own == axis, rank)?;
    let (mut shape, place) = (groups.shape(full), groups.place(axis).ok_or(NoMatch)?);
    let node = anchor.to_node().with_input(0, out.view("input", x, &shape)?);
    shape.remove(place);
    Ok((node.with_input(1, out.draft.ints("axis", &[place as i64])), vec![shape]))
}

/// An operator that keeps the rank of its one data operand. It works along the axes that `parameter` tells of, or
/// else along the last.
fn along_axes(out: &mut Reshaping, rank: usize, parameter: Option<AxisOperand>) -> Attempt<Regrouped> {
    let (site, anchor) = (out.site, out.site.anchor);
    let data = data_position(anchor);
    let x = anchor.input(data).ok_or(NoMatch)?;
    let full = site.shape(x)?;
    let results = anchor.outputs.iter().map(|&id| dims(site, id).filter(|shape| shape.len() == full.len()));
    let results: Vec<_> = results.collect::<Option<_>>().ok_or(NoMatch)?;
    let operand = |position| anchor.input(position).ok_or(NoMatch);
    let pinned = match parameter {
        None => vec![full.len().checked_sub(1).ok_or(NoMatch)?],
        Some(Lists(position)) => site.axes(operand(position)?, full.len())?,
        Some(_) => (0..full.len()).filter(|&axis| results[0][axis] != full[axis]).collect(),
    };
    let groups = Groups::find(site, full, &[], |axis| pinned.contains(&axis), rank)?;
    let node = anchor.to_node().with_input(data, out.view("input", x, &groups.shape(full))?);

    // `idle` is the row for an axis that the operator leaves as it is.
    let rows = |position, idle: &[i64]| -> Attempt<Vec<i64>> {
        let values = site.ints(operand(position)?)?;
        let row =
            |source: Option<usize>| source.map_or(Some(idle), |axis| values.chunks(idle.len()).nth(axis));
        Ok(groups.sources().map(row).collect::<Option<Vec<_>>>().ok_or(NoMatch)?.concat())
    };
    let (position, shape, values) = match parameter {
        None => return Ok((node, vec![groups.shape(results[0])])),
        Some(Lists(position)) => {
            let places = pinned.iter().filter_map(|&axis| Some(groups.place(axis)? as i64)).collect_vec();
            let is_scalar = site.shape(operand(position)?)?.is_empty();
            (position, if is_scalar { vec![] } else { vec![places.len() as i32] }, places)
        }
        Some(OnePerAxis(position)) => (position, vec![rank as i32], rows(position, &[1])?),
        Some(PairPerAxis(position)) => (position, vec![rank as i32, 2], rows(position, &[0, 0])?),
    };
    let node = node.with_input(position, out.draft.shaped_ints("along", &shape, &values));
    Ok((node, results.into_iter().map(|shape| groups.shape(shape)).collect()))
}

/// A PACK joins its operands along an axis of size 1 that they lack.
fn joined(out: &mut Reshaping, rank: usize) -> Attempt<Regrouped> {
    let (site, anchor) = (out.site, out.site.anchor);
    let (full, packs) = (site.shape(anchor.output())?, anchor.op == Op::PACK);
    let stated = if packs { anchor.get(Pack::AXIS) } else { anchor.get(Concatenation::AXIS) };
    let axis = from_start(stated, full.len()).ok_or(NoMatch)?;
    let groups = Groups::find(site, full, &[], |own| own == axis, rank)?;
    let mut parts = Vec::new();
    for (position, id) in anchor.reads().enumerate() {
        let own = Some(site.shape(id)?)
            .filter(|own| own.len() + usize::from(packs) == full.len())
            .ok_or(NoMatch)?;
        let shape = if packs { with_unit_axis(own, axis) } else { own.to_vec() };
        let is_copied = !packs || site.tensor(id).quantized_like(site.tensor(anchor.output()));
        ensure(is_copied, anchor.id, "changes how its values are quantized")?;
        parts.push(out.view(&format!("part{position}"), id, &groups.shape(&shape))?);
    }
    let node = Node::new(Op::CONCATENATION, &parts, &[]).with_activation(anchor.activation());
    Ok((node.with(Concatenation::AXIS, groups.place(axis).ok_or(NoMatch)? as i64), vec![groups.shape(full)]))
}

/// An UNPACK is a SPLIT whose parts lose the axis.
fn unpacked(out: &mut Reshaping, rank: usize) -> Attempt<Regrouped> {
    let (site, anchor) = (out.site, out.site.anchor);
    let [x] = anchor.operands().ok_or(NoMatch)?;
    let (full, count) = (site.shape(x)?, anchor.outputs.len());
    let axis = from_start(anchor.get(Unpack::AXIS), full.len()).ok_or(NoMatch)?;
    let groups = Groups::find(site, full, &[], |own| own == axis, rank)?;
    let place = out.draft.shaped_ints("axis", &[], &[groups.place(axis).ok_or(NoMatch)? as i64]);
    let node = Node::new(Op::SPLIT, &[place, out.view("input", x, &groups.shape(full))?], &[]);
    Ok((
        node.with(AnySplit::NUM_SPLITS, count as i64),
        vec![groups.shape(&with_ones_at(full, &[axis])); count],
    ))
}
