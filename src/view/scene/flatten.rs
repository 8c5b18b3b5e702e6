//! Writes the laid-out panes as columns. What looks the same in both is written once.

use super::cards::{Card, Output};
use super::columns::{Scene, SceneColumn, SceneKind, SceneLook, SceneMode, ScenePane, SceneStatus};
use super::fold::Band;
use super::strings::{Strings, TextId};
use super::union::{Hop, Pane, Union};
use crate::graph::TensorId;
use crate::view::layout::{Curve, Layout, Point, Rect};

#[derive(Clone, Copy, PartialEq)]
struct Stroke {
    curve: Curve,
    tensor: TensorId,
    kind: SceneKind,
    status: SceneStatus,
}

/// Names a stroke within its net, in both panes alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Trunk,
    Tap(usize),
    /// The line across an empty slot, from a tap to the port of the net by which the edge goes on.
    Passage(usize, usize),
}

/// `parts` has one union for both panes, or one for each.
pub fn flatten(parts: &[(Union, Layout)], bands: &[Band], mut strings: Strings, mode: SceneMode) -> Scene {
    let mut scene = Scene::empty(mode);
    for (union, layout) in parts {
        (scene.width, scene.height) = (scene.width.max(layout.width), scene.height.max(layout.height));
        let band_look = SceneLook { kind: SceneKind::Group, status: SceneStatus::Same, pane: union.side };
        for band in bands {
            let span = [band.top, band.bottom].map(|edge| layout.gap_tops[edge.gap] + edge.offset);
            scene.band_spans.0.extend(span);
            scene.band_ids.0.push(band.id as i32);
            scene.band_looks.0.push(look(&mut scene.looks, band_look));
            scene.band_titles.0.push(strings.intern(&band.title).0);
            scene.band_depths.0.push(band.depth as i32);
        }
        write_nodes(&mut scene, union, layout);
        write_labels(&mut scene, union, layout);
        write_edges(&mut scene, union, layout);
    }
    Scene { strings: strings.into_table(), ..scene }
}

fn write_edges(scene: &mut Scene, union: &Union, layout: &Layout) {
    pair_up(
        union,
        |pane| strokes(union, pane, layout),
        |_, pair| {
            for (pane, Stroke { curve, tensor, kind, status }) in merged(pair, |a, b| a == b) {
                let Curve { from, bend_top, bend_bottom, to } = curve;
                scene.edge_curves.0.extend([from.x, from.y, bend_top, bend_bottom, to.x, to.y]);
                scene.edge_tensors.0.push(tensor.0 as i32);
                scene.edge_looks.0.push(look(&mut scene.looks, SceneLook { kind, status, pane }));
            }
        },
    );
}

fn write_nodes(scene: &mut Scene, union: &Union, layout: &Layout) {
    let is_alike = |a: &(&Card, SceneStatus), b: &(&Card, _)| {
        a.1 == SceneStatus::Same && (a.0.id, a.0.title) == (b.0.id, b.0.title) && a.0.rows == b.0.rows
    };
    pair_up(
        union,
        |pane| {
            pane.slots
                .iter()
                .copied()
                .zip(pane.content.cards.iter().zip(pane.statuses.iter().copied()))
                .collect()
        },
        |slot, pair| {
            for (pane, (card, status)) in merged(pair, is_alike) {
                push_rect(&mut scene.node_boxes, Rect { height: card.height(), ..layout.boxes[slot] });
                scene.node_ids.0.push(card.id as i32);
                scene.node_looks.0.push(look(&mut scene.looks, SceneLook { kind: card.kind, status, pane }));
                scene.node_titles.0.push(card.title.0);
                scene.node_footers.0.push(card.footer.0);
                for row in &card.rows {
                    scene.row_names.0.push(row.name.0);
                    scene.row_values.0.push(row.value.0);
                    scene.row_tensors.0.push(row.tensor.map_or(-1, |tensor| tensor.0 as i32));
                    scene.row_callees.0.push(row.callee.map_or(-1, |callee| callee as i32));
                    scene.row_changes.0.push(row.is_changed.into());
                }
                scene.node_row_ends.0.push(scene.row_names.0.len() as i32);
            }
        },
    );
}

fn write_labels(scene: &mut Scene, union: &Union, layout: &Layout) {
    let outputs = |pane: &Pane| {
        let labels = pane.content.cards.iter().zip(&pane.slots).flat_map(|(card, &slot)| {
            // A card may be shorter than its slot.
            let lift = layout.boxes[slot].height - card.height();
            (union.first_nets[slot]..).zip(card.outputs.iter().map(move |&output| (output, lift)))
        });
        labels.collect()
    };
    pair_up(union, outputs, |net, pair: [Option<(Output, i32)>; 2]| {
        let status = match pair {
            // A shape that was not inferred is the stored one, so it is not marked as changed.
            [Some((a, _)), Some((b, _))] if a.label != b.label && b.kind == SceneKind::Label => {
                SceneStatus::Changed
            }
            [Some((a, _)), None] | [None, Some((a, _))] if union.relabelled.contains(&a.tensor) => {
                SceneStatus::Changed
            }
            _ => SceneStatus::Same,
        };
        let (labels, rect) = (merged(pair, |a, b| a == b), layout.routes[net].label);
        for (pane, (output, lift)) in labels.filter(|(_, (output, _))| output.label != TextId::EMPTY) {
            push_rect(&mut scene.label_boxes, Rect { y: rect.y - lift, ..rect });
            scene.label_texts.0.push(output.label.0);
            scene.label_tensors.0.push(output.tensor.0 as i32);
            scene.label_looks.0.push(look(&mut scene.looks, SceneLook { kind: output.kind, status, pane }));
        }
    });
}

fn strokes(union: &Union, pane: &Pane, layout: &Layout) -> Vec<((usize, Part), Stroke)> {
    let mut hops = pane.hops.clone();
    hops.sort_by_key(|hop| hop.net);
    let mut strokes = Vec::with_capacity(hops.len());
    for hops in hops.chunk_by(|a, b| a.net == b.net) {
        let Hop { net, source, status, .. } = hops[0];
        let (route, card) = (&layout.routes[net], &pane.content.cards[source.card]);
        let slot = union.nets[net].source;
        let is_own = pane.slots[source.card] == slot;
        let start =
            if is_own { Point { y: layout.boxes[slot].y + card.height(), ..route.port } } else { route.port };
        let mut add = |part, curve: Curve, kind, status| {
            let curve = if curve.from == route.port { Curve { from: start, ..curve } } else { curve };
            let tensor = card.outputs[source.output].tensor;
            strokes.push(((net, part), Stroke { curve, tensor, kind, status }));
        };
        if let Some(trunk) = route.trunk(hops.iter().map(|hop| hop.tap)) {
            let mut on_lane = hops.iter().filter(|hop| route.taps[hop.tap].from != route.port);
            let first = on_lane.next().map_or(status, |hop| hop.status);
            let status = if on_lane.all(|hop| hop.status == first) { first } else { SceneStatus::Same };
            add(Part::Trunk, trunk, SceneKind::Line, status);
        }
        for hop in hops {
            let tap = route.taps[hop.tap];
            let kind = if hop.onward.is_some() { SceneKind::Line } else { SceneKind::Arrow };
            add(Part::Tap(hop.tap), tap, kind, hop.status);
            if let Some(onward) = hop.onward {
                let (from, to) = (tap.to, layout.routes[onward].port);
                let passage = Curve { from, bend_top: from.y, bend_bottom: to.y, to };
                add(Part::Passage(hop.tap, onward), passage, SceneKind::Line, hop.status);
            }
        }
    }
    strokes
}

/// Calls `write` once for each key, with what each pane has under it. A single pane counts for the side that shows it.
fn pair_up<'a, K: Ord + Copy, T: Copy>(
    union: &'a Union,
    items: impl Fn(&'a Pane) -> Vec<(K, T)>,
    mut write: impl FnMut(K, [Option<T>; 2]),
) {
    if let [only] = &union.panes[..] {
        let shows = [union.side != ScenePane::After, union.side != ScenePane::Before];
        return items(only)
            .into_iter()
            .for_each(|(key, item)| write(key, shows.map(|shows| shows.then_some(item))));
    }
    let sided = |(side, pane)| items(pane).into_iter().map(move |(key, item)| (key, side, item));
    let mut all: Vec<(K, usize, T)> = union.panes.iter().enumerate().flat_map(sided).collect();
    all.sort_by_key(|&(key, ..)| key);
    for group in all.chunk_by(|a, b| a.0 == b.0) {
        let mut pair = [None; 2];
        group.iter().for_each(|&(_, side, item)| pair[side] = Some(item));
        write(group[0].0, pair);
    }
}

fn merged<T>(
    pair: [Option<T>; 2],
    is_alike: impl Fn(&T, &T) -> bool,
) -> impl Iterator<Item = (ScenePane, T)> {
    let items = match pair {
        [Some(a), Some(b)] if is_alike(&a, &b) => [Some((ScenePane::Both, b)), None],
        [a, b] => [a.map(|a| (ScenePane::Before, a)), b.map(|b| (ScenePane::After, b))],
    };
    items.into_iter().flatten()
}

fn look(looks: &mut Vec<SceneLook>, wanted: SceneLook) -> i32 {
    let index = looks.iter().position(|&known| known == wanted).unwrap_or_else(|| {
        looks.push(wanted);
        looks.len() - 1
    });
    index as i32
}

fn push_rect(column: &mut SceneColumn, rect: Rect) {
    column.0.extend([rect.x, rect.y, rect.width, rect.height]);
}
