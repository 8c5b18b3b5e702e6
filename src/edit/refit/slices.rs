//! Slices and splits along a resized axis. Converters write their bounds as numbers, even where the source had `x[1:]`.

use itertools::Itertools;

use super::Outcome;
use super::draft::list_text;
use super::layout::Axis;
use super::walk::Walk;
use crate::graph::NodeId;
use crate::infer::{Dim, ShapeContext, from_start};
use crate::ops::{Cut, cuts};
use crate::schema::{Op, StridedSlice};

/// One end of a slice.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    FromStart(i64),
    FromEnd(i64),
}
use Bound::{FromEnd, FromStart};

impl Bound {
    fn at(self, length: &Dim) -> Dim {
        match self {
            FromStart(count) => count.into(),
            FromEnd(count) => length - count,
        }
    }
}

/// What a slice of an axis meant. `end` is `None` if it is open, and a negative bound counts from the end.
fn meaning(axis: &Axis, begin: i64, end: Option<i64>, stride: i64) -> Option<[Bound; 2]> {
    let length = axis.old_size().as_int()?;
    let first = if begin < 0 { FromEnd(-begin) } else { FromStart(begin) };
    let (from, to) = (
        if begin < 0 { length + begin } else { begin },
        end.map_or(length, |end| if end < 0 { length + end } else { end.min(length) }),
    );
    match end {
        _ if from == 0 && to == length && begin >= 0 => Some([FromStart(0), FromEnd(0)]),
        _ if from + 1 == length && to == length && length > 2 => Some([FromEnd(1), FromEnd(0)]),
        None | Some(..0) => Some([first, FromEnd(length - to)]),
        _ if begin < 0 => (to == length).then_some([first, FromEnd(0)]),
        _ if (from, to) == (0, 1) && length > 2 => Some([FromStart(0), FromStart(1)]),
        // A slice that keeps most of an axis trims its margins.
        _ if axis.input().is_some() && 2 * (to - from) > length => {
            Some([first, FromEnd(if length - to < stride { 0 } else { length - to })])
        }
        _ => None,
    }
}

/// Whether a node is a slice that skips positions along this axis, or takes them backwards.
pub fn strides_along(ctx: &ShapeContext, axis: usize) -> bool {
    let stride = || {
        let strides = ctx.ints(3).ok()?;
        let entries = cuts(ctx.node, ctx.shape(0).ok()?.len(), strides.len())?;
        match entries.into_iter().filter(|cut| *cut != Cut::NewAxis).nth(axis)? {
            Cut::Entry(at) => strides.get(at).copied(),
            _ => Some(1),
        }
    };
    ctx.node.op == Op::STRIDED_SLICE && stride() != Some(1)
}

impl Walk<'_> {
    pub fn slice(&mut self, id: NodeId) -> Outcome {
        let (ctx, input) = (self.old_view(id), self.operand(id, 0)?);
        let is_strided = ctx.node.op == Op::STRIDED_SLICE;
        let lists = |operand| {
            ctx.sizes(operand)
                .ok()
                .zip(self.given_sizes(id, operand))
                .filter(|(old, now)| old.len() == now.len())
        };
        let ((old_begins, now_begins), (old_ends, now_ends)) =
            lists(1).zip(lists(2)).filter(|(a, b)| a.0.len() == b.0.len()).ok_or_else(|| self.unknown(id))?;
        let count = old_begins.len();
        let (entries, strides) = match is_strided {
            true => (cuts(ctx.node, input.0.len(), count), ctx.ints(3).ok().filter(|own| own.len() == count)),
            false => (Some((0..count).map(Cut::Entry).collect()), Some(vec![1; count])),
        };
        let (entries, strides) = entries
            .zip(strides)
            .filter(|_| count < 32 && !ctx.node.get(StridedSlice::OFFSET))
            .ok_or_else(|| self.unknown(id))?;
        let (mut draft, mut begins, mut ends, mut changed) =
            (self.draft(id), now_begins.clone(), now_ends.clone(), Axis::default());
        for (cut, axis) in entries.into_iter().filter(|cut| *cut != Cut::NewAxis).zip(&input.0) {
            let Cut::Entry(at) = cut else { continue };
            let is_masked = |mask| ctx.node.get(mask) >> at & 1 == 1;
            let is_shrunk = is_masked(StridedSlice::SHRINK_AXIS_MASK);
            let is_open =
                !is_shrunk && if is_strided { is_masked(StridedSlice::END_MASK) } else { old_ends[at] == -1 };
            let begin = if is_masked(StridedSlice::BEGIN_MASK) { Some(0) } else { old_begins[at].as_int() };
            let has_counter = begin.is_none() || old_ends[at].as_int().is_none();
            let is_computed = has_counter && self.is_stepped_through(axis)
                || now_begins[at] != old_begins[at]
                || !is_open && !is_shrunk && now_ends[at] != old_ends[at];
            let unclear = || {
                self.about(
                    id,
                    format_args!(
                        "takes a fixed part of the {}, and nothing says which part that is at another size",
                        self.noun(axis)
                    ),
                )
            };
            let is_reversal = is_open && is_masked(StridedSlice::BEGIN_MASK);
            if axis.is_changed() && strides[at] < 0 && !is_reversal {
                return Err(unclear());
            } else if !axis.is_changed() || is_computed || strides[at] < 0 || is_open && begin == Some(0) {
                continue;
            }
            let begin = begin.filter(|begin| begin.unsigned_abs() <= i32::MAX as u64).ok_or_else(unclear)?;
            let end = match old_ends[at].as_int() {
                _ if is_shrunk => Some(begin + 1).filter(|&end| end != 0),
                _ if is_open => None,
                Some(size) if !is_strided => Some(begin.saturating_add(size)),
                end => Some(end.ok_or_else(unclear)?.max(i32::MIN.into())),
            };
            let [first, last] =
                meaning(axis, begin, end, strides[at]).filter(|_| !self.was_one(axis)).ok_or_else(unclear)?;
            let length = axis.size();
            let (from, to, is_dynamic) = (first.at(&length), last.at(&length), length.as_int().is_none());
            if from.surely_below(0) || to.surely_at_most(&from) || is_shrunk && &to - &from != 1 {
                return Err(self.about(
                    id,
                    format_args!("has nothing left to take of a {} of {length}", self.noun(axis)),
                ));
            }
            let before = (begins[at].clone(), ends[at].clone(), draft.node.get(StridedSlice::END_MASK));
            match first {
                FromEnd(count) if is_strided && (is_dynamic || begin < 0) => begins[at] = (-count).into(),
                FromEnd(_) => begins[at] = from.clone(),
                FromStart(_) => {}
            }
            match last {
                _ if is_open || is_shrunk || is_strided && end < Some(0) => {}
                FromEnd(0) if is_dynamic && is_strided => {
                    draft.node = draft.node.with(StridedSlice::END_MASK, before.2 | 1 << at)
                }
                FromEnd(0) if is_dynamic => ends[at] = (-1).into(),
                FromEnd(count) if is_dynamic && is_strided => ends[at] = (-count).into(),
                _ => ends[at] = if is_strided { to } else { to - from },
            }
            if before != (begins[at].clone(), ends[at].clone(), draft.node.get(StridedSlice::END_MASK)) {
                changed.0.extend(axis.0.iter().cloned());
            }
        }
        if changed.0.is_empty() {
            return Ok(());
        }
        for (operand, new, now) in [(1, &begins, &now_begins), (2, &ends, &now_ends)] {
            if new != now {
                self.set_sizes(&mut draft, operand, new)?;
            }
        }
        let how = match (begins != now_begins, ends != now_ends) {
            (true, _) => {
                format!("gets the begin {} in place of {}", list_text(&begins), list_text(&now_begins))
            }
            (_, true) => {
                format!("gets the {} {} in place of {}", ctx.name(2), list_text(&ends), list_text(&now_ends))
            }
            _ => "gets an open end".into(),
        };
        self.commit(
            draft,
            format_args!("{how}, to reach as far towards the end of the {} as before", self.noun(&changed)),
        )
    }

    pub fn split(&mut self, id: NodeId) -> Outcome {
        let ctx = self.old_view(id);
        let (data, position) = if ctx.node.op == Op::SPLIT { (1, 0) } else { (0, 2) };
        let input = self.operand(id, data)?;
        let along = ctx.ints(position).ok().and_then(|axes| from_start(*axes.first()?, input.0.len()));
        let axis = &input.0[along.ok_or_else(|| self.unknown(id))?];
        if !axis.is_changed() {
            return Ok(());
        }
        let unclear = || {
            self.about(
                id,
                format_args!(
                    "cuts the {} into fixed parts, and nothing says which of them should change",
                    self.noun(axis)
                ),
            )
        };
        if ctx.output_count() > 1 && (axis.input().is_none() || axis.batch().is_some()) {
            return Err(unclear());
        }
        let Some(old) = ctx.sizes(1).ok().filter(|old| {
            data == 0 && !old.contains(&Dim::Int(-1)) && self.given_sizes(id, 1).as_ref() == Some(old)
        }) else {
            return Ok(());
        };
        let (length, count) = (axis.size(), old.len() as i64);
        let mut sizes = old.clone();
        let reason = match old.iter().position(|size| (size * 2).surely_above(axis.old_size())) {
            Some(main) => {
                let size = &old[main] + &length - axis.old_size();
                if size.surely_below(1) {
                    return Err(self.about(
                        id,
                        format_args!("has nothing left to take of a {} of {length}", self.noun(axis)),
                    ));
                }
                sizes[main] = size.as_int().unwrap_or(-1).into();
                "its main part follows"
            }
            None if old.iter().all_equal() => {
                sizes.fill(length.floor_div(count));
                "its equal parts follow"
            }
            None => return Err(unclear()),
        };
        let mut draft = self.draft(id);
        self.set_sizes(&mut draft, 1, &sizes)?;
        self.commit(
            draft,
            format_args!(
                "gets the sizes {} in place of {}, so that {reason} the {}",
                list_text(&sizes),
                list_text(&old),
                self.noun(axis)
            ),
        )
    }
}
