//! Where many operators become one, or one many, a shared layout leaves a pane mostly empty. Each pane then gets a
//! layout of its own, placed so that the middles of the change lie level.

use std::collections::HashSet;

use super::columns::SceneStatus;
use super::strings::Strings;
use super::union::{Pane, Union};
use crate::view::layout::{Layout, Point, Rect, lay_out};

/// With fewer empty layers the shared layout is kept, since it reads well and keeps the panes level throughout.
const MIN_EMPTY_LAYERS: usize = 3;
/// A change with more untouched layers in it has several places, and only a shared layout keeps them all level.
const MAX_UNTOUCHED_LAYERS: usize = 6;
/// With more cards the shared layout is kept, since two more layouts would make the step lag.
const MAX_CARDS: usize = 20_000;

/// One layout for both panes, or one for each.
pub fn lay_out_panes<'a>(union: Union<'a>, gaps: &[i32], strings: &Strings) -> Vec<(Union<'a>, Layout)> {
    let shared = lay_out(&union.blocks, &union.nets, gaps);
    if !leaves_a_gap(&union, &shared) {
        return vec![(union, shared)];
    }
    let place = |union: Union<'a>| {
        let layout = lay_out(&union.blocks, &union.nets, gaps);
        (union, layout)
    };
    let mut parts: Vec<_> = union.split(strings).into_iter().map(place).collect();
    let middles: Vec<_> = parts.iter().map(|(union, layout)| middle_of_change(union, layout)).collect();
    let common = Point { x: middles[0].x.max(middles[1].x), y: middles[0].y.max(middles[1].y) };
    for ((_, layout), middle) in parts.iter_mut().zip(middles) {
        layout.shift(Point { x: common.x - middle.x, y: common.y - middle.y });
    }
    parts
}

fn leaves_a_gap(union: &Union, layout: &Layout) -> bool {
    let [before, after] = &union.panes[..] else { return false };
    if union.blocks.len() > MAX_CARDS || !has_marks(before) || !has_marks(after) {
        return false;
    }
    // A layer is known by the top of its boxes.
    let layers = |pane: &Pane, counts: fn(SceneStatus) -> bool| -> HashSet<i32> {
        let slots = pane.slots.iter().zip(&pane.statuses).filter(|&(_, &status)| counts(status));
        slots.map(|(&slot, _)| layout.boxes[slot].y).collect()
    };
    let [old, new] = [before, after].map(|pane| layers(pane, |_| true));
    let [old_touched, new_touched] =
        [before, after].map(|pane| layers(pane, |status| status != SceneStatus::Same));
    let touched = &old_touched | &new_touched;
    let Some((&top, &bottom)) = touched.iter().min().zip(touched.iter().max()) else { return false };
    let untouched = old.difference(&touched).filter(|y| (top..bottom).contains(y)).count();
    let empty = old.difference(&new).count().max(new.difference(&old).count());
    empty >= MIN_EMPTY_LAYERS && untouched <= MAX_UNTOUCHED_LAYERS
}

fn has_marks(pane: &Pane) -> bool {
    let hops = pane.hops.iter().map(|hop| hop.status);
    pane.statuses.iter().copied().chain(hops).any(|status| status != SceneStatus::Same)
}

/// The centre of the marked cards or, in a pane with none, of the ends of the marked edges.
fn middle_of_change(union: &Union, layout: &Layout) -> Point {
    let pane = &union.panes[0];
    let cards = layout.boxes.iter().zip(&pane.statuses).filter(|&(_, &status)| status != SceneStatus::Same);
    let corners = |rect: &Rect| [Point { x: rect.x, y: rect.y }, Point { x: rect.right(), y: rect.bottom() }];
    let mut points: Vec<_> = cards.flat_map(|(rect, _)| corners(rect)).collect();
    if points.is_empty() {
        let hops = pane.hops.iter().filter(|hop| hop.status != SceneStatus::Same);
        points
            .extend(hops.map(|hop| layout.routes[hop.net].taps[hop.tap]).flat_map(|tap| [tap.from, tap.to]));
    }
    let middle = |along: fn(&Point) -> i32| {
        let ends = points.iter().map(along).min().zip(points.iter().map(along).max());
        ends.map_or(0, |(least, most)| i32::midpoint(least, most))
    };
    Point { x: middle(|point| point.x), y: middle(|point| point.y) }
}
