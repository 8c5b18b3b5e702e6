//! `fuselens find`.

use clap::Args;
use serde::Serialize;

use super::arguments::ModelArguments;
use super::{Failure, open, print, tables};
use crate::api::command::qualified;
use crate::api::{Match, NodeId, TensorId};

#[derive(Args)]
pub struct Find {
    #[command(flatten)]
    model: ModelArguments,
    /// Terms that must all fit, such as conv2d, int8, 1x56x56x32, op12, t12 or part of a name
    #[arg(required = true, allow_negative_numbers = true)]
    query: Vec<String>,
}

#[derive(Serialize)]
struct Found {
    matches: Vec<Match>,
}

pub fn run(arguments: &Find, json: bool) -> Result<(), Failure> {
    let query = arguments.query.join(" ");
    if query.trim().is_empty() {
        return Err(Failure::wrong_call("The query is empty."));
    }
    let inspector = open(&arguments.model)?;
    let model = inspector.latest();
    let matches = model.find(&query).into_iter().filter_map(|hit| model.describe_hit(hit)).collect();
    print(&Found { matches }, json, table)
}

fn table(Found { matches }: &Found) -> String {
    let row = |found: &Match| {
        let what = found.op.as_deref().unwrap_or(found.kind);
        [
            found.op.as_ref().map(|_| qualified(found.subgraph, NodeId(found.index))).unwrap_or_default(),
            found
                .activation
                .as_ref()
                .map_or_else(|| what.into(), |activation| format!("{what} + {activation}")),
            found.tensor.map(|index| qualified(found.subgraph, TensorId(index))).unwrap_or_default(),
            found.label.clone().unwrap_or_default(),
            found.name.clone().unwrap_or_default(),
        ]
    };
    if matches.is_empty() {
        return "Nothing matches.\n".into();
    }
    tables::table(["OP", "WHAT", "TENSOR", "SHAPE AND TYPE", "NAME"], matches.iter().map(row))
        + &tables::count(matches.len(), "result")
        + "\n"
}
