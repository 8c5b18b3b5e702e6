//! Operators that stand for code which a compiler made for one size.

use super::{Problem, Scope, Severity};
use crate::graph::{Node, TensorId};
use crate::infer::{Dim, Facts, Symbol};
use crate::schema::{Op, flex};

/// A custom operator's name, and what its code runs on.
const COMPILED: [(&str, &str); 6] = [
    ("edgetpu-custom-op", "an Edge TPU"),
    ("ethos-u", "an Ethos-U NPU"),
    ("DISPATCH_OP", "an NPU"),
    ("dispatch_node", "an NPU"),
    ("NeutronGraph", "a Neutron NPU"),
    ("vsi-npu", "a VeriSilicon NPU"),
];
/// Options that merely point to bytecode are far shorter.
const LONGEST_POINTER: u64 = 64 << 10;

/// The first compiled operator with an operand of another size than in `original`, the facts at the stored sizes.
pub fn check(scope: Scope, original: &Facts) -> Option<Problem> {
    let Scope { facts, subgraph, graph, .. } = scope;
    graph.order().into_iter().find_map(|id| {
        let node = graph.node(id);
        let both = |operand: TensorId| [original, facts].map(|facts| &facts.of(subgraph)[operand.index()]);
        let device = device(node)?;
        let operand =
            node.reads().find(|&operand| match both(operand).map(|fact| fact.shape.as_deref()) {
                [Some(old), Some(new)] => old.len() != new.len() || old.iter().zip(new).any(differs),
                _ => false,
            })?;
        let [old, new] = both(operand);
        let at_stored_size = |dim: &Dim| dim.evaluate(&Symbol::placeholder).map_or(Dim::Unknown, Dim::Int);
        let old = crate::infer::shape_text(&Vec::from_iter(old.shape.as_deref()?.iter().map(at_stored_size)));
        let predicate = format!(
            "cannot run at this size: its code was compiled for {device} with {} as {old}, not {}. \
             Resize the model that it was compiled from, and compile that again",
            graph.describe_tensor(operand),
            new.shape_text()
        );
        Some(Problem { tensor: Some(operand), ..scope.at_node(Severity::Error, id, predicate) })
    })
}

/// Compilers leave a dynamic dimension in the file, though they compile for the number stored in its place.
fn differs((old, new): (&Dim, &Dim)) -> bool {
    match new.as_int() {
        Some(size) => old.evaluate(&Symbol::placeholder) != Some(size),
        None => old.as_int().is_some(),
    }
}

fn device(node: &Node) -> Option<&'static str> {
    let points_to_bytecode = || {
        let options = node.custom_options.as_ref().filter(|options| options.len() <= LONGEST_POINTER)?;
        flex::integer_field(&options.read().ok()?, "bytecode_offset").map(|_| "an NPU")
    };
    match node.op {
        Op::DELEGATE | Op::RUN_MODEL => Some("an accelerator"),
        Op::CUSTOM => {
            let name = node.custom_code.to_str();
            COMPILED
                .iter()
                .find(|(own, _)| name.contains(own))
                .map(|(_, device)| *device)
                .or_else(points_to_bytecode)
        }
        _ => None,
    }
}
