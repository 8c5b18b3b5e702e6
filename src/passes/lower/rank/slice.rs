//! SLICE and STRIDED_SLICE on other axes.

use super::{Groups, Regrouped, Reshaping};
use crate::ops::{Cut, cuts};
use crate::passes::prelude::*;

/// The elements that are kept of one axis.
#[derive(Clone, Copy)]
struct Walk {
    start: i64,
    stride: i64,
    count: i64,
}

/// A SLICE where that will do, or else a STRIDED_SLICE with one entry for each axis.
pub fn plain(out: &mut Reshaping, rank: usize) -> Attempt<Regrouped> {
    let site = out.site;
    let x = site.anchor.input(0).ok_or(NoMatch)?;
    let full = site.shape(x)?;
    let walks = walks(site, x)?;
    let groups = Groups::find(site, full, &[], |axis| walks[axis].is_some(), rank)?;
    let walks = groups.sources().map(|source| walks[source?]).collect_vec();
    let shape = groups.shape(full);
    let kept =
        walks.iter().zip(&shape).map(|(walk, size)| walk.map_or(size.clone(), |walk| walk.count.into()));
    let kept = kept.collect_vec();

    let input = out.view("input", x, &shape)?;
    let each =
        |idle: i64, value: fn(Walk) -> i64| walks.iter().map(|walk| walk.map_or(idle, value)).collect_vec();
    let begin = out.draft.ints("begin", &each(0, |walk| walk.start));
    let strides = each(1, |walk| walk.stride);
    // LiteRT makes the result of a SLICE of a dynamic shape a dynamic tensor, which delegates refuse.
    let sizes: Option<Vec<_>> = kept.iter().map(Dim::as_int).collect();
    if let Some(sizes) = sizes.filter(|_| strides.iter().all(|&stride| stride == 1)) {
        let size = out.draft.ints("size", &sizes);
        return Ok((Node::new(Op::SLICE, &[input, begin, size], &[]), vec![kept]));
    }
    // An end of -1 would count from the back, so the mask stands for it, and for the end of a whole axis.
    let ends = each(-1, |walk| walk.start + (walk.count - 1) * walk.stride + walk.stride.signum());
    let open: i64 = ends.iter().positions(|&end| end < 0).map(|axis| 1 << axis).sum();
    let ends = ends.into_iter().map(|end| end.max(0)).collect_vec();
    let operands = [input, begin, out.draft.ints("end", &ends), out.draft.ints("strides", &strides)];
    Ok((Node::new(Op::STRIDED_SLICE, &operands, &[]).with(StridedSlice::END_MASK, open), vec![kept]))
}

/// For each axis of `x`, its walk, unless that takes it whole.
fn walks(site: &Site, x: TensorId) -> Attempt<Vec<Option<Walk>>> {
    let node = site.anchor;
    let operand = |position| site.ints(node.input(position).ok_or(NoMatch)?);
    let (full, begins) = (site.shape(x)?, operand(1)?);
    let (cuts, strides) = match node.op {
        Op::SLICE => ((0..full.len()).map(Cut::Entry).collect(), vec![1; full.len()]),
        _ if node.get(StridedSlice::OFFSET) => return blocked(node.id, "has offsets for ends"),
        _ => (cuts(&node, full.len(), begins.len()).ok_or(NoMatch)?, operand(3)?),
    };
    let (mut counts, mut sizes, mut walks) = (site.shape(node.output())?.iter(), full.iter(), Vec::new());
    for cut in cuts {
        let Cut::Entry(index) = cut else {
            counts.next();
            walks.extend((cut == Cut::Whole).then(|| sizes.next().and(None)));
            continue;
        };
        let is_masked = |mask| node.op != Op::SLICE && index < 32 && node.get::<i64>(mask) >> index & 1 == 1;
        let (&begin, &stride) = begins.get(index).zip(strides.get(index)).ok_or(NoMatch)?;
        let shrinks = is_masked(StridedSlice::SHRINK_AXIS_MASK);
        let count = if shrinks { &Dim::Int(1) } else { counts.next().ok_or(NoMatch)? };
        let size = sizes.next().ok_or(NoMatch)?;
        if !shrinks && stride == 1 && count == size {
            walks.push(None);
            continue;
        }
        let (size, count) = size.as_int().zip(count.as_int()).ok_or_else(|| site.dynamic(x))?;
        let from_front = if begin < 0 { begin.saturating_add(size) } else { begin };
        let start = match is_masked(StridedSlice::BEGIN_MASK) {
            true if stride > 0 => 0,
            true => size - 1,
            false => from_front,
        };
        let is_sound = !shrinks || (stride > 0 && (0..size).contains(&start));
        ensure(is_sound, node.id, "drops an axis at an index that kernels treat differently")?;
        walks.push(Some(Walk {
            start: start.min(size - 1).max(0),
            stride: if count == 1 { 1 } else { stride },
            count,
        }));
    }
    (walks.len() == full.len()).then_some(walks).ok_or(NoMatch)
}
