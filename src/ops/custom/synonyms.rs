//! Custom operators that are another operator by definition, and so are computed by that one's kernel.

use crate::graph::Node;
use crate::infer::custom_options as options;
use crate::schema::{AnySplit, BatchMatMul, Op, flex};

/// The node as the operator that it is a synonym of.
pub fn synonym(node: &Node) -> Option<Node> {
    let name = (node.op == Op::CUSTOM).then(|| node.custom_code.to_str())?;
    let builtin = |op| Node { inputs: node.inputs.clone(), ..Node::new(op, &[], &node.outputs) };
    let product = |left, right| {
        Some(
            builtin(Op::BATCH_MATMUL)
                .with(BatchMatMul::ADJ_X, is_set(node, left)?)
                .with(BatchMatMul::ADJ_Y, is_set(node, right)?),
        )
    };
    match name.strip_prefix("Flex").unwrap_or(&name) {
        "Add" | "AddV2" => Some(builtin(Op::ADD)),
        "BatchMatMul" | "BatchMatMulV2" => product("adj_x", "adj_y"),
        "MatMul" => product("transpose_a", "transpose_b"),
        "SplitV" => Some(builtin(Op::SPLIT_V).with(AnySplit::NUM_SPLITS, node.outputs.len() as i64)),
        "BroadcastTo" => Some(builtin(Op::BROADCAST_TO)),
        "Erf" => Some(Node { custom_code: "FlexErf".into(), ..node.clone() }),
        _ => None,
    }
}

/// A Flex operator's attributes are in a NodeDef, and any other's in a FlexBuffers map.
fn is_set(node: &Node, attribute: &str) -> Option<bool> {
    let bytes = options::bytes(node).ok()?;
    if bytes.is_empty() || node.custom_code.as_bytes().starts_with(b"Flex") {
        let entry = [&[0x0a, attribute.len() as u8], attribute.as_bytes(), b"\x12\x02\x28\x01"].concat();
        return Some(bytes.windows(entry.len()).any(|part| part == entry));
    }
    Some(options::int(&flex::decode(&bytes)?[attribute]) != 0)
}
