//! Where each pass has yet to be tried.

use std::collections::BTreeSet;

use crate::graph::{Graph, Model, NodeId};
use crate::passes::Pass;
use crate::schema::Op;

/// A subgraph, a position in the file, and a node: sorted, these give the order of execution.
pub type Task = (usize, u32, NodeId);

pub struct Worklists {
    /// Every node when the sweep began, sorted. All passes share it, so a sweep's memory is that of one list.
    sweep: Vec<(Task, Op)>,
    lists: Vec<Worklist>,
    current: usize,
}

struct Worklist {
    pass: &'static Pass,
    /// How much of the sweep lies behind this pass.
    swept: usize,
    queued: BTreeSet<Task>,
}

impl Worklists {
    pub fn new(passes: &[&'static Pass]) -> Worklists {
        let lists = passes.iter().map(|&pass| Worklist { pass, swept: 0, queued: BTreeSet::new() });
        Worklists { sweep: Vec::new(), lists: lists.collect(), current: 0 }
    }

    /// The earliest task of the current pass, or else of the first pass that has any.
    pub fn pop(&mut self) -> Option<(&'static Pass, Task)> {
        let count = self.lists.len();
        for index in (self.current..count).take(1).chain(0..count) {
            let list = &mut self.lists[index];
            if let Some(task) = list.pop(&self.sweep) {
                self.current = index;
                return Some((list.pass, task));
            }
        }
        None
    }

    pub fn queue(&mut self, subgraph: usize, graph: &Graph, id: NodeId) {
        let (op, task) = (graph.node(id).op, task(subgraph, graph, id));
        for list in self.lists.iter_mut().filter(|list| list.pass.may_end_at(op)) {
            list.queued.insert(task);
        }
    }

    pub fn queue_everything(&mut self, model: &Model) {
        self.sweep.clear();
        for (subgraph, graph) in model.subgraphs.iter().enumerate() {
            for id in graph.order() {
                // Only the few nodes that steps put in one operator's place can be out of order.
                let task = task(subgraph, graph, id);
                let later = self.sweep.iter().rev().take_while(|(other, _)| *other > task).count();
                self.sweep.insert(self.sweep.len() - later, (task, graph.node(id).op));
            }
        }
        self.lists.iter_mut().for_each(|list| list.swept = 0);
        self.current = 0;
    }
}

impl Worklist {
    fn pop(&mut self, sweep: &[(Task, Op)]) -> Option<Task> {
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

fn task(subgraph: usize, graph: &Graph, id: NodeId) -> Task {
    (subgraph, graph.place(id).file_index, id)
}
