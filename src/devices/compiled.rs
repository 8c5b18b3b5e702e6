//! Operators that stand for code which a compiler made for one accelerator.

use crate::graph::Node;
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

/// What the operator's code runs on, such as "an Edge TPU". `None` for any other operator.
pub fn accelerator(node: &Node) -> Option<&'static str> {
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
