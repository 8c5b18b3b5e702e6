//! Where each pass has yet to be tried.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Included, Unbounded};

use super::PassAt;
use crate::graph::{Graph, Model};
use crate::passes::prelude::*;

/// A node to try a pass on: its subgraph, position in the file and id. These sort in the order of execution.
type Candidate = (usize, u32, NodeId);

/// How many nodes' data fits in a processor's cache.
const BLOCK: usize = 256;
/// A graph with fewer nodes fits in the cache as a whole, so `prune` would gain nothing.
const LEAST_PRUNED: usize = 16 * BLOCK;

#[derive(Default)]
pub struct Worklists {
    /// Every node when the sweep began, sorted. All passes share it, so a sweep's memory is that of one list.
    sweep: Vec<(Candidate, Op)>,
    lists: Vec<Worklist>,
    /// Nodes with very many neighbours, each with its subgraph. A try costs all those neighbours, so these
    /// nodes wait until nothing else is queued, rather than being tried after each neighbour's step.
    postponed: BTreeSet<(usize, NodeId)>,
    current: usize,
    /// How many more tries `prune` may waste in this sweep.
    allowance: usize,
}

struct Worklist {
    pass: &'static Pass,
    /// How much of the sweep lies behind this pass.
    swept: usize,
    queued: BTreeSet<Candidate>,
}

impl Worklists {
    pub fn new(passes: &[&'static Pass]) -> Worklists {
        let lists = passes.iter().map(|&pass| Worklist { pass, swept: 0, queued: BTreeSet::new() });
        Worklists { lists: lists.collect(), ..Worklists::default() }
    }

    /// The earliest candidate of the current pass, or else of the first pass that has any.
    /// `prospect` gives what a pass answers at a node, before the driver's own guards are applied.
    pub(super) fn pop(&mut self, prospect: impl Fn(PassAt) -> Attempt<()>) -> Option<PassAt> {
        self.pop_from(self.current).or_else(|| {
            self.prune(prospect);
            (0..self.lists.len()).find_map(|index| self.pop_from(index))
        })
    }

    fn pop_from(&mut self, index: usize) -> Option<PassAt> {
        let list = self.lists.get_mut(index)?;
        let (subgraph, _, anchor) = list.pop(&self.sweep)?;
        self.current = index;
        Some(PassAt { pass: list.pass, subgraph, anchor })
    }

    /// Drops candidates that cannot match before the next step, which changes no result. All passes are tried on
    /// one block of nodes while it is in the cache, since pass by pass a large graph would be fetched each time.
    fn prune(&mut self, prospect: impl Fn(PassAt) -> Attempt<()>) {
        if self.allowance == 0 {
            return;
        }
        // For each pass before the first that has a rewrite: its tries, and the candidates to keep.
        let mut idle = vec![(0, BTreeSet::new()); self.lists.len()];
        let (mut from, mut wasted) = (Unbounded, 0);
        for (start, block) in (0..).step_by(BLOCK).zip(self.sweep.chunks(BLOCK)) {
            let next = self.sweep.get(start + BLOCK).map(|&(candidate, _)| candidate);
            let span = (from, next.map_or(Unbounded, Excluded));
            from = next.map_or(Unbounded, Included);
            wasted += idle.len();
            let busy = self.lists.iter().zip(&mut idle).position(|(list, (tries, kept))| {
                let unswept = block.iter().skip(list.swept.saturating_sub(start));
                let anchors =
                    unswept.filter(|(_, op)| list.pass.may_end_at(*op)).map(|(candidate, _)| candidate);
                anchors.chain(list.queued.range(span)).any(|&candidate @ (subgraph, _, anchor)| {
                    *tries += 1;
                    let answer = prospect(PassAt { pass: list.pass, subgraph, anchor });
                    kept.extend(matches!(answer, Err(Miss::Blocked(_))).then_some(candidate));
                    answer.is_ok()
                })
            });
            wasted += idle.drain(busy.unwrap_or(idle.len())..).map(|(tries, _)| tries).sum::<usize>();
        }
        self.allowance = self.allowance.saturating_sub(wasted);
        for (list, (_, kept)) in self.lists.iter_mut().zip(idle) {
            (list.swept, list.queued) = (self.sweep.len(), kept);
        }
    }

    pub fn queue(&mut self, subgraph: usize, graph: &Graph, id: NodeId) {
        let node = graph.node(id);
        if is_wide(node) || node.outputs.iter().any(|&output| graph.readers(output).len() > MAX_READERS) {
            self.postpone(subgraph, id);
        } else {
            self.queue_now(subgraph, graph, id);
        }
    }

    pub fn postpone(&mut self, subgraph: usize, id: NodeId) {
        self.postponed.insert((subgraph, id));
    }

    fn queue_now(&mut self, subgraph: usize, graph: &Graph, id: NodeId) {
        let (op, candidate) = (graph.node(id).op, candidate(subgraph, graph, id));
        for list in self.lists.iter_mut().filter(|list| list.pass.may_end_at(op)) {
            list.queued.insert(candidate);
        }
    }

    /// Says whether any node was waiting.
    pub fn queue_postponed(&mut self, model: &Model) -> bool {
        let postponed = std::mem::take(&mut self.postponed);
        for &(subgraph, id) in &postponed {
            let graph = &model.subgraphs[subgraph];
            if graph.get_node(id).is_some() {
                self.queue_now(subgraph, graph, id);
            }
        }
        !postponed.is_empty()
    }

    pub fn queue_everything(&mut self, model: &Model) {
        self.sweep.clear();
        for (subgraph, graph) in model.subgraphs.iter().enumerate() {
            self.sweep.extend(
                graph.order().into_iter().map(|id| (candidate(subgraph, graph, id), graph.node(id).op)),
            );
        }
        self.sweep.sort_by_key(|&(candidate, _)| candidate);
        self.lists.iter_mut().for_each(|list| list.swept = 0);
        self.current = 0;
        self.allowance = if self.sweep.len() < LEAST_PRUNED { 0 } else { 4 * self.sweep.len() };
    }
}

impl Worklist {
    fn pop(&mut self, sweep: &[(Candidate, Op)]) -> Option<Candidate> {
        while sweep.get(self.swept).is_some_and(|&(_, op)| !self.pass.may_end_at(op)) {
            self.swept += 1;
        }
        let Some(&(next, _)) = sweep.get(self.swept) else { return self.queued.pop_first() };
        match self.queued.first() {
            Some(&queued) if queued <= next => {
                self.swept += usize::from(queued == next);
                self.queued.pop_first()
            }
            _ => {
                self.swept += 1;
                Some(next)
            }
        }
    }
}

fn candidate(subgraph: usize, graph: &Graph, id: NodeId) -> Candidate {
    (subgraph, graph.place(id).file_index, id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_drops_only_what_comes_to_nothing_before_the_next_rewrite() {
        let chain: String =
            (0..LEAST_PRUNED).map(|index| format!("t{} = ADD(t{index}, t0)\n", index + 1)).collect();
        let model = crate::graph::notation::parse(&format!("in t0: f32[1]\n{chain}")).unwrap().model;
        let passes: Vec<_> =
            crate::passes::catalog().filter(|pass| pass.may_end_at(Op::ADD)).take(4).collect();
        let place = |pass: &Pass| passes.iter().position(|other| other.name == pass.name).unwrap();
        let prospect = |at: PassAt| match (place(at.pass), at.anchor.0) {
            (1, 3000) => blocked(at.anchor, "is in the way"),
            (2, 2000) => Ok(()),
            _ => Err(NoMatch),
        };
        let mut lists = Worklists::new(&passes);
        lists.queue_everything(&model);
        let mut counts = [0; 4];
        while counts[3] == 0 {
            let at = lists.pop(prospect).unwrap();
            counts[place(at.pass)] += 1;
            if prospect(at).is_ok() {
                // A step may give any pass something to do.
                lists.allowance = 0;
            }
        }
        assert_eq!(counts, [LEAST_PRUNED, 1, LEAST_PRUNED, 1]);
        assert_eq!(lists.lists[3].swept, 1);
    }
}
