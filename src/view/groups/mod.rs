//! A subgraph's operators as nested groups: by the scopes in their names, and by what repeats.
//!
//! The operators are put in an order that respects every edge and keeps each scope together. A group is a span
//! of that order, so no path leaves a group and comes back, and folding one never makes a cycle.

mod order;
mod repeats;
mod scopes;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::graph::{Graph, NodeId};
use order::Sorter;
use repeats::Repeat;
use scopes::Scopes;

/// A scope with fewer operators is not made a group, since it would take no less room folded than open.
const MIN_OPERATORS: usize = 3;
/// A scope that holds a larger share of its parent, such as `model`, is not made a group: it would only add a click.
const MAX_PERCENT: usize = 90;
/// A group with more parts is cut into stretches, so that opening one is always quick.
const MAX_PARTS: usize = 200;

pub struct GroupTree {
    /// By an operator's index in the file, its position in the tree's order.
    positions: Vec<usize>,
    /// A group's index is its id.
    pub groups: Vec<Group>,
    /// The outermost groups, in order.
    pub roots: Vec<usize>,
}

pub struct Group {
    /// For a repeat, the name of the block that repeats.
    pub name: String,
    pub span: Range<usize>,
    /// The groups directly inside it, in order. Operators that none of them holds are the group's own.
    pub children: Vec<usize>,
    /// How many times over it holds the same operators. Above 1, its children are those instances.
    pub repeats: usize,
}

impl Group {
    /// `attn`, or `block × 24`.
    pub fn title(&self) -> String {
        if self.repeats == 1 { self.name.clone() } else { format!("{} × {}", self.name, self.repeats) }
    }

    /// The title for `count` instances of a repeat, from this one on.
    pub fn title_of_run(&self, count: usize) -> String {
        format!("{} × {count}", repeats::stem(&self.name))
    }
}

/// One operator, or a group.
#[derive(Clone)]
struct Part {
    span: Range<usize>,
    group: Option<usize>,
}

impl GroupTree {
    /// The graph must be as it was read, before any step.
    pub fn of(graph: &Graph) -> GroupTree {
        let mut builder = Builder {
            graph,
            scopes: Scopes::of(graph),
            sorter: Sorter::new(graph),
            placed: Vec::with_capacity(graph.node_count()),
            tree: GroupTree {
                positions: vec![usize::MAX; graph.node_id_limit()],
                groups: Vec::new(),
                roots: Vec::new(),
            },
        };
        let parts = builder.parts(&graph.order(), 0);
        let parts = builder.gather(&parts);
        GroupTree { roots: groups_among(&parts), ..builder.tree }
    }

    /// The position of a node at any step. A node that a rewrite made stands where the rewrite's anchor did.
    pub fn position(&self, graph: &Graph, node: NodeId) -> usize {
        self.positions.get(graph.place(node).file_index as usize).copied().unwrap_or(0)
    }

    pub fn operator_count(&self) -> usize {
        self.positions.len()
    }
}

struct Builder<'a> {
    graph: &'a Graph,
    scopes: Scopes,
    sorter: Sorter<'a>,
    /// The nodes that have a position so far, in that order.
    placed: Vec<NodeId>,
    tree: GroupTree,
}

impl Builder<'_> {
    /// Gives positions to `members`, whose scopes agree above `depth`.
    fn parts(&mut self, members: &[NodeId], depth: usize) -> Vec<Part> {
        let mut parts = Vec::new();
        for run in self.sorter.runs(members, |node| self.scopes.at(node, depth)) {
            let working = run.iter().filter(|&&node| !self.scopes.is_constant(node)).count();
            let Some(scope) = self.scopes.at(run[0], depth).filter(|_| working >= MIN_OPERATORS) else {
                parts.extend(run.into_iter().map(|node| self.place(node)));
                continue;
            };
            let inner = self.parts(&run, depth + 1);
            if 100 * run.len() > MAX_PERCENT * members.len() {
                parts.extend(inner);
            } else {
                let inner = self.gather(&inner);
                parts.push(self.add_group(self.scopes.title(scope).into(), &inner, 1));
            }
        }
        parts
    }

    fn place(&mut self, node: NodeId) -> Part {
        let position = self.placed.len();
        self.placed.push(node);
        self.tree.positions[node.index()] = position;
        Part { span: position..position + 1, group: None }
    }

    /// Groups neighbouring parts that repeat, and then any neighbours for as long as there are too many parts.
    fn gather(&mut self, parts: &[Part]) -> Vec<Part> {
        let parts = self.gather_repeats(parts);
        self.gather_stretches(parts)
    }

    fn gather_stretches(&mut self, mut parts: Vec<Part>) -> Vec<Part> {
        while parts.len() > MAX_PARTS {
            let length = parts.len().div_ceil(parts.len().div_ceil(MAX_PARTS / 2));
            let stretch = |stretch: &[Part]| {
                let Range { start, end } = span_of(stretch);
                self.add_group(format!("operators {} to {end}", start + 1), stretch, 1)
            };
            parts = parts.chunks(length).map(stretch).collect();
        }
        parts
    }

    fn gather_repeats(&mut self, mut parts: &[Part]) -> Vec<Part> {
        let mut gathered = Vec::new();
        while let Some(first) = parts.first() {
            let Some(Repeat { lead, period, count }) = self.find_repeat(parts) else {
                gathered.push(first.clone());
                parts = &parts[1..];
                continue;
            };
            gathered.extend(self.gather_repeats(&parts[..lead]));
            let (repeating, rest) = parts[lead..].split_at(period * count);
            gathered.push(match first.group {
                Some(group) if period == 1 => {
                    self.add_group(repeats::stem(&self.tree.groups[group].name).into(), repeating, count)
                }
                None if period == 1 => {
                    let name =
                        format!("{} × {count}", self.graph.node(self.placed[first.span.start]).title());
                    let inner = self.gather_stretches(repeating.to_vec());
                    self.add_group(name, &inner, 1)
                }
                _ => {
                    let instance = |(parts, number): (&[Part], usize)| {
                        let inner = self.gather(parts);
                        self.add_group(format!("block {number}"), &inner, 1)
                    };
                    let instances: Vec<_> = repeating.chunks(period).zip(1..).map(instance).collect();
                    self.add_group("block".into(), &instances, count)
                }
            });
            parts = rest;
        }
        gathered
    }

    fn add_group(&mut self, name: String, parts: &[Part], repeats: usize) -> Part {
        let (groups, span) = (&mut self.tree.groups, span_of(parts));
        groups.push(Group { name, span: span.clone(), children: groups_among(parts), repeats });
        Part { span, group: Some(groups.len() - 1) }
    }
}

fn span_of(parts: &[Part]) -> Range<usize> {
    parts[0].span.start..parts[parts.len() - 1].span.end
}

fn groups_among(parts: &[Part]) -> Vec<usize> {
    parts.iter().filter_map(|part| part.group).collect()
}
