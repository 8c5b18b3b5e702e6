//! How often each version of each operator is used, and the LiteRT that has them all.

use std::collections::HashMap;

use serde::Serialize;

use crate::format::first_release;
use crate::graph::Model;
use crate::ordering::sort_by_key;
use crate::schema::{Format, Op};

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct OperatorCount {
    /// A custom operator goes by its own name.
    pub op: String,
    pub is_custom: bool,
    pub version: i32,
    pub count: u32,
    /// The first LiteRT release that runs it, if that is known.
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
    /// The operators that have none, and so may need more.
    pub not_counted: Vec<String>,
}

pub fn count(model: &Model) -> (Vec<OperatorCount>, Option<Runtime>) {
    let (mut counts, mut positions, mut newest) = (Vec::new(), HashMap::new(), None);
    let is_tflite = model.format == Format::Tflite;
    for (subgraph, graph) in model.subgraphs.iter().enumerate() {
        for id in graph.order() {
            let (node, is_custom) = (graph.node(id), graph.node(id).op == Op::CUSTOM);
            let key = (node.op, node.custom_code.clone(), node.version);
            let position = *positions.entry(key).or_insert(counts.len());
            if position == counts.len() {
                let release = first_release(node.op, node.version).filter(|_| is_tflite && !is_custom);
                newest = newest.max(release);
                let (op, since) = (node.title().into(), release.map(|release| release.to_string()));
                let version = node.version;
                counts.push(OperatorCount {
                    op,
                    is_custom,
                    version,
                    count: 0,
                    since,
                    subgraph,
                    operator: id.0,
                });
            }
            counts[position].count += 1;
        }
    }
    sort_by_key(&mut counts, |entry| u64::from(u32::MAX - entry.count));
    let runtime = is_tflite.then(|| Runtime {
        at_least: newest.map(|release| release.to_string()),
        not_counted: counts
            .iter()
            .filter(|entry| entry.since.is_none())
            .map(|entry| entry.op.clone())
            .collect(),
    });
    (counts, runtime)
}
