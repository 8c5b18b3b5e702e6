//! Subgraphs that run themselves, or are nested too deeply to follow.

use super::Severity::{Error, Warning};
use super::{Problem, Scope};
use crate::graph::{Model, NodeId};
use crate::infer::{DEEPEST_CALL, Facts};

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    /// With the length of the longest chain of calls that starts there.
    Done(usize),
}

pub fn find(model: &Model, facts: &Facts) -> Vec<Problem> {
    let at = |severity, subgraph: usize, node, predicate: String| {
        Scope { model, facts, subgraph, graph: &model.subgraphs[subgraph] }.at_node(severity, node, predicate)
    };
    let mut found = Vec::new();
    let mut visits = vec![Visit::New; model.subgraphs.len()];
    for start in 0..visits.len() {
        // Each open subgraph, with the calls that are still to be followed and its longest chain so far.
        let mut path = Vec::new();
        if visits[start] == Visit::New {
            visits[start] = Visit::Open;
            path.push((start, calls(model, start), 0));
        }
        while let Some((caller, pending, longest)) = path.last_mut() {
            let Some(&(node, callee)) = pending.last() else {
                visits[*caller] = Visit::Done(*longest);
                path.pop();
                continue;
            };
            match visits[callee] {
                Visit::New => {
                    visits[callee] = Visit::Open;
                    path.push((callee, calls(model, callee), 0));
                    continue;
                }
                Visit::Open => {
                    let predicate =
                        format!("runs subgraph {callee} from within itself, so the calls have no end");
                    found.push(at(Error, *caller, node, predicate));
                }
                Visit::Done(chain) => {
                    if chain == DEEPEST_CALL && *longest <= chain {
                        let predicate = format!(
                            "nests subgraphs deeper than the limit of {DEEPEST_CALL}, so its shapes may be unknown"
                        );
                        found.push(at(Warning, *caller, node, predicate));
                    }
                    *longest = (*longest).max(chain + 1);
                }
            }
            pending.pop();
        }
    }
    found
}

/// A subgraph's calls, each as its node and callee, in reverse order of execution.
fn calls(model: &Model, subgraph: usize) -> Vec<(NodeId, usize)> {
    let graph = &model.subgraphs[subgraph];
    let mut calls = Vec::new();
    for id in graph.order().into_iter().rev() {
        calls.extend(model.callees(graph.node(id)).map(|(_, callee)| (id, callee)));
    }
    calls.dedup();
    calls
}
