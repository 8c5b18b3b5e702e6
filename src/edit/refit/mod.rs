//! A resize that rewrites the constants which pin the old size.
//!
//! One walk through the graph follows each resized axis (`layout`), and mends each operator as it comes to it. What
//! it cannot follow, it refuses. A batch that was 1 is special, since nothing shows where it belongs: any place will
//! do as long as every operator keeps the items apart, so it is moved out of the way of those that do not (`batch`).

mod axes;
mod batch;
mod calls;
mod carry;
mod derived;
mod dilation;
mod draft;
mod inputs;
mod layout;
mod lengths;
mod loops;
mod refusals;
mod regroup;
mod reshape;
mod slices;
mod stretch;
#[cfg(test)]
mod tests;
mod walk;
mod windows;

use std::collections::BTreeMap;

pub use inputs::plan;

use super::target::Side;
use super::{Editor, Outcome, shape_syntax};
use crate::graph::Change;

/// The steps of a resize, and what the user must know of its result.
#[derive(Default)]
pub struct Plan {
    rewrites: Vec<Rewrite>,
    warnings: Vec<String>,
}

struct Rewrite {
    subgraph: usize,
    change: Change,
    summary: String,
}

pub(super) fn resize(editor: &mut Editor, shapes: &[(String, String)]) -> Outcome {
    let mut wanted = BTreeMap::new();
    for (name, shape) in shapes {
        let shape = shape_syntax::parse(shape)?;
        for input in editor.ports(name, &[Side::Input])? {
            if wanted.insert(input, shape.clone()).is_some_and(|other| other != shape) {
                return Err(format!("{name:?} is given two shapes."));
            }
        }
    }
    if wanted.is_empty() {
        return Err("No input is given a shape.".into());
    }
    let Plan { rewrites, warnings } = plan(&editor.model, &editor.before.facts, wanted, editor.failure)?;
    for Rewrite { subgraph, change, summary } in rewrites {
        editor.step_by(subgraph, summary, change);
    }
    warnings.into_iter().for_each(|warning| editor.warn(warning));
    Ok(())
}
