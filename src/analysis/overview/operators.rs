//! How often each version of each operator is used, and the LiteRT that has them all.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::format::{first_release, needed_version, unversioned_operands};
use crate::graph::Model;
use crate::schema::{Format, Op};

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct OperatorCount {
    /// A custom operator goes by its own name.
    pub op: String,
    pub is_custom: bool,
    /// The version that the file stores.
    pub version: i32,
    /// The version that its types and options call for, or the stored one if that is higher. Quantizers often store 1.
    pub needed_version: i32,
    pub count: u32,
    /// The first LiteRT release that has the needed version, if that is known.
    pub since: Option<String>,
    /// Where it is first used.
    pub subgraph: usize,
    pub operator: u32,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Runtime {
    /// The latest of the operators' `since`.
    pub at_least: Option<String>,
    /// The operators that have no `since`, or whose operands are newer than any version tells, and so may need more.
    pub not_counted: Vec<String>,
}

pub fn count(model: &Model) -> (Vec<OperatorCount>, Option<Runtime>) {
    let (mut counts, mut unversioned, mut newest) = (IndexMap::new(), IndexSet::new(), None);
    let is_tflite = model.format == Format::Tflite;
    for (subgraph, graph) in model.subgraphs.iter().enumerate() {
        for id in graph.order() {
            let (node, is_custom) = (graph.node(id), graph.node(id).op == Op::CUSTOM);
            let needed = if is_tflite { needed_version(graph, node).max(node.version) } else { node.version };
            unversioned.extend(unversioned_operands(graph, node, needed).map(|kind| (node.op, kind)));
            let first_use = || {
                let release = first_release(node.op, needed).filter(|_| is_tflite && !is_custom);
                newest = newest.max(release);
                OperatorCount {
                    op: node.title().into(),
                    is_custom,
                    version: node.version,
                    needed_version: needed,
                    count: 0,
                    since: release.map(|release| release.to_string()),
                    subgraph,
                    operator: id.0,
                }
            };
            let key = (node.op, node.custom_code.clone(), node.version, needed);
            counts.entry(key).or_insert_with(first_use).count += 1;
        }
    }
    let mut counts: Vec<_> = counts.into_values().collect();
    counts.sort_by_key(|entry| std::cmp::Reverse(entry.count));
    let runtime = is_tflite.then(|| Runtime {
        at_least: newest.map(|release| release.to_string()),
        not_counted: counts
            .iter()
            .filter(|entry| entry.since.is_none())
            .map(|entry| entry.op.clone())
            .chain(unversioned.iter().map(|(op, kind)| format!("{op} with {kind} operands")))
            .collect(),
    });
    (counts, runtime)
}
