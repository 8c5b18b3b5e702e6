//! Sorts operators so that those of one scope follow each other, as far as the edges allow.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use crate::graph::{Graph, NodeId};

pub struct Sorter<'a> {
    graph: &'a Graph,
    /// By node, its index among the members now being sorted. It is stale for any other node.
    indices: Vec<usize>,
}

/// The members that share a scope, or one member that has none.
#[derive(Default)]
struct Class {
    members: Vec<usize>,
    done: usize,
    /// How many edges lead into the class from members of other classes that are not sorted yet.
    waiting: usize,
}

impl<'a> Sorter<'a> {
    pub fn new(graph: &'a Graph) -> Sorter<'a> {
        Sorter { graph, indices: vec![0; graph.node_id_limit()] }
    }

    /// Sorts `members` into runs of one scope each. A scope that another both feeds and reads is cut into several.
    pub fn runs(&mut self, members: &[NodeId], scope: impl Fn(NodeId) -> Option<usize>) -> Vec<Vec<NodeId>> {
        let (mut classes, mut by_scope) = (Vec::<Class>::new(), HashMap::new());
        let mut class_of = Vec::with_capacity(members.len());
        for (index, &node) in members.iter().enumerate() {
            self.indices[node.index()] = index;
            let class =
                scope(node).map_or(classes.len(), |scope| *by_scope.entry(scope).or_insert(classes.len()));
            classes.resize_with(classes.len().max(class + 1), Class::default);
            classes[class].members.push(index);
            class_of.push(class);
        }
        let mut followers = vec![Vec::new(); members.len()];
        let mut waiting = vec![0usize; members.len()];
        for index in 0..members.len() {
            for source in self.sources(members, index).filter(|&source| class_of[source] != class_of[index]) {
                followers[source].push(index);
                waiting[index] += 1;
                classes[class_of[index]].waiting += 1;
            }
        }

        // Classes take their turn by their last member, so that the order stays close to the file's.
        let turn = |class: &Class| Reverse(class.members[class.members.len() - 1]);
        let mut ready: BinaryHeap<_> = classes.iter().filter(|class| class.waiting == 0).map(turn).collect();
        let mut is_done = vec![false; members.len()];
        let (mut runs, mut earliest) = (Vec::new(), 0);
        while let Some(skipped) = is_done[earliest..].iter().position(|is_done| !is_done) {
            earliest += skipped;
            let class = class_of[ready.pop().map_or(earliest, |Reverse(last)| last)];
            let mut run = Vec::new();
            while let Some(&index) = classes[class].members.get(classes[class].done)
                && waiting[index] == 0
            {
                classes[class].done += 1;
                is_done[index] = true;
                run.push(members[index]);
                for &follower in &followers[index] {
                    waiting[follower] -= 1;
                    let other = &mut classes[class_of[follower]];
                    other.waiting -= 1;
                    if other.waiting == 0 {
                        ready.push(turn(other));
                    }
                }
            }
            runs.push(run);
        }
        runs
    }

    /// The earlier members that a member reads. A damaged file may have it read later ones too.
    fn sources(&self, members: &[NodeId], index: usize) -> impl Iterator<Item = usize> {
        let producers =
            self.graph.node(members[index]).reads().filter_map(|input| self.graph.producer(input));
        producers.filter_map(move |producer| {
            Some(self.indices[producer.index()])
                .filter(|&source| source < index && members[source] == producer)
        })
    }
}
