//! Which of a subgraph's groups are open, and what stands for those that are not.

use std::ops::Range;

use serde::Deserialize;

use super::columns::METRICS;
use crate::graph::{Graph, NodeId, TensorId};
use crate::view::details::Subject;
use crate::view::groups::GroupTree;

/// A whole pass may change every group. Those past this many changed operators stay closed, and are marked.
const MAX_CHANGES_OPENED: usize = 64;
/// The distance between the lower edges of nested bands, and between one band and the next.
const BAND_SPACING: i32 = 8;

/// What the user has asked to see. Every other group is closed, unless the step changed something in it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Folding {
    pub opened: Vec<usize>,
    /// Groups that stay closed whatever they hold.
    pub closed: Vec<usize>,
    /// Nodes and tensors that must be visible, so that the groups around them are open.
    pub revealed: Vec<Subject>,
}

pub struct Fold<'a> {
    tree: &'a GroupTree,
    pub closed: Vec<Closed>,
    /// The open groups, outer before inner.
    pub bands: Vec<Band>,
    /// The positions at which bands start or end, each with the room that their edges take.
    borders: Vec<usize>,
    pub gaps: Vec<i32>,
    /// By an operator's position: the entry of `closed` that hides it, if any.
    holders: Vec<Option<u32>>,
}

/// One group, or neighbouring instances of a repeat, drawn as one card.
pub struct Closed {
    pub id: usize,
    pub title: String,
    /// The names of the first and last instance that it holds. Empty unless it is a repeat.
    pub extent: String,
    pub start: usize,
    pub is_changed: bool,
}

/// An open group, which is drawn as a band across the picture.
pub struct Band {
    pub id: usize,
    pub title: String,
    pub depth: usize,
    pub top: Edge,
    pub bottom: Edge,
}

/// A height within one of the layout's gaps.
#[derive(Clone, Copy)]
pub struct Edge {
    pub gap: usize,
    pub offset: i32,
}

impl<'a> Fold<'a> {
    pub fn new(tree: &'a GroupTree, folding: &'a Folding, before: &Graph, after: &Graph) -> Fold<'a> {
        let changed = changed_positions(tree, before, after);
        let mut wanted = changed[..changed.len().min(MAX_CHANGES_OPENED)].to_vec();
        for &subject in &folding.revealed {
            let position = |graph| Some(tree.position(graph, node_showing(graph, subject)?));
            wanted.extend(position(after).or_else(|| position(before)));
        }
        wanted.sort_unstable();
        let fold = Fold {
            tree,
            closed: Vec::new(),
            bands: Vec::new(),
            borders: Vec::new(),
            gaps: Vec::new(),
            holders: vec![None; tree.operator_count()],
        };
        let mut walk = Walk { fold, folding, changed, wanted };
        walk.visit(&tree.roots, false, 0);
        walk.fold
    }

    pub fn position(&self, graph: &Graph, node: NodeId) -> usize {
        self.tree.position(graph, node)
    }

    /// The index in `closed` of what hides the operators at a position.
    pub fn holder(&self, position: usize) -> Option<usize> {
        self.holders.get(position).copied().flatten().map(|index| index as usize)
    }

    /// By node id, the id of what hides it, or -1. A node that is gone from `after` counts where it was `before`.
    pub fn hiding_groups(&self, before: &Graph, after: &Graph) -> Vec<i32> {
        let hiding = |id| {
            let graph = [after, before].into_iter().find(|graph| graph.get_node(id).is_some())?;
            self.holder(self.position(graph, id))
        };
        let ids = (0..after.node_id_limit().max(before.node_id_limit()) as u32).map(NodeId);
        ids.map(|id| hiding(id).map_or(-1, |index| self.closed[index].id as i32)).collect()
    }

    /// The layout's section for a position.
    pub fn section(&self, position: usize) -> usize {
        self.borders.partition_point(|&border| border <= position)
    }

    /// Adds the top or bottom edge of a band. Edges must be added from top to bottom.
    fn add_edge(&mut self, position: usize, room: i32) -> Edge {
        if self.borders.last() != Some(&position) {
            self.borders.push(position);
            self.gaps.push(0);
        }
        let gap = self.gaps.len() - 1;
        let offset = self.gaps[gap] + BAND_SPACING;
        self.gaps[gap] = offset + room;
        Edge { gap, offset }
    }
}

struct Walk<'a> {
    fold: Fold<'a>,
    folding: &'a Folding,
    /// The sorted positions of the operators that changed, and of those that must be visible.
    changed: Vec<usize>,
    wanted: Vec<usize>,
}

impl Walk<'_> {
    /// With `merges`, the groups are instances of a repeat, and closed neighbours share a card.
    fn visit(&mut self, groups: &[usize], merges: bool, depth: usize) {
        let mut rest = groups;
        while let Some(&id) = rest.first() {
            let most = if merges { rest.len() } else { 1 };
            let closed = rest[..most].iter().take_while(|&&id| !self.is_open(id)).count();
            match closed {
                0 => self.open(id, depth),
                _ => self.close(&rest[..closed]),
            }
            rest = &rest[closed.max(1)..];
        }
    }

    fn is_open(&self, id: usize) -> bool {
        let groups = &self.fold.tree.groups;
        let span = &groups[id].span;
        // A group is made after those that it holds, so its id is the higher.
        let holds = |&inner: &usize| inner <= id && span.contains(&groups[inner].span.start);
        !self.folding.closed.contains(&id)
            && (meets(&self.wanted, span) || self.folding.opened.iter().any(holds))
    }

    fn open(&mut self, id: usize, depth: usize) {
        let group = &self.fold.tree.groups[id];
        let top = self.fold.add_edge(group.span.start, METRICS.band_header);
        let band = self.fold.bands.len();
        self.fold.bands.push(Band { id, title: group.title(), depth, top, bottom: top });
        self.visit(&group.children, group.repeats > 1 && !self.folding.opened.contains(&id), depth + 1);
        self.fold.bands[band].bottom = self.fold.add_edge(group.span.end, 0);
    }

    fn close(&mut self, ids: &[usize]) {
        let groups = &self.fold.tree.groups;
        let (first, last) = (&groups[ids[0]], &groups[ids[ids.len() - 1]]);
        let span = first.span.start..last.span.end;
        let (title, instances) = match ids {
            [_] => (first.title(), if first.repeats > 1 { &first.children[..] } else { &[] }),
            _ => (first.title_of_run(ids.len()), ids),
        };
        let extent = match *instances {
            [first, .., last] => format!("{} … {}", groups[first].name, groups[last].name),
            _ => String::new(),
        };
        self.fold.holders[span.clone()].fill(Some(self.fold.closed.len() as u32));
        let is_changed = meets(&self.changed, &span);
        self.fold.closed.push(Closed { id: ids[0], title, extent, start: span.start, is_changed });
    }
}

fn meets(sorted: &[usize], span: &Range<usize>) -> bool {
    sorted.get(sorted.partition_point(|&position| position < span.start)).is_some_and(|p| span.contains(p))
}

/// The sorted positions of the nodes that differ, or that write or hold a tensor that differs.
fn changed_positions(tree: &GroupTree, before: &Graph, after: &Graph) -> Vec<usize> {
    fn differ<T: PartialEq>(a: Option<&T>, b: Option<&T>) -> bool {
        a.map(std::ptr::from_ref) != b.map(std::ptr::from_ref) && a != b
    }
    let mut positions = Vec::new();
    let mut note = |subject| {
        for graph in [before, after] {
            positions.extend(node_showing(graph, subject).map(|node| tree.position(graph, node)));
        }
    };
    for id in 0..before.node_id_limit().max(after.node_id_limit()) as u32 {
        if differ(before.get_node(NodeId(id)), after.get_node(NodeId(id))) {
            note(Subject::Node(id));
        }
    }
    for (id, old) in before.tensors() {
        if after.get_tensor(id).is_some_and(|new| differ(Some(old), Some(new))) {
            note(Subject::Tensor(id.0));
        }
    }
    positions.sort_unstable();
    positions.dedup();
    positions
}

/// The node on whose card a subject is drawn. An input has a card of its own.
fn node_showing(graph: &Graph, subject: Subject) -> Option<NodeId> {
    match subject {
        Subject::Subgraph => None,
        Subject::Node(id) => graph.get_node(NodeId(id)).map(|_| NodeId(id)),
        Subject::Tensor(id) => {
            let id =
                Some(TensorId(id)).filter(|&id| graph.get_tensor(id).is_some() && !graph.is_input(id))?;
            graph.producer(id).or_else(|| graph.readers(id).first().copied())
        }
    }
}
