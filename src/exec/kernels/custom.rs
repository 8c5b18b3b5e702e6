//! Custom operators from TensorFlow and MediaPipe that have a builtin counterpart.

use serde_json::Value;

use super::Kernel::{self, Real};
use super::convolution;
use super::window::Window;
use crate::exec::{EvalError, Outcome, Task, require};
use crate::graph::Node;
use crate::schema::{AnySplit, BatchMatMul, Op, flex};

pub fn find(name: &str) -> Option<Kernel> {
    match name {
        "MaxPoolWithArgmax" => Some(Real(pool_with_places)),
        "Convolution2DTransposeBias" => Some(Real(transposed_convolution)),
        _ => {
            let name = name.strip_prefix("Flex")?;
            super::flex::KERNELS.iter().find(|(own, _)| *own == name).map(|&(_, kernel)| kernel)
        }
    }
}

/// For an operator that is another by definition, a node that has that one's rule and kernel.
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

fn option_bytes(node: &Node) -> Option<Vec<u8>> {
    node.custom_options.as_ref().map_or(Some(Vec::new()), |data| data.read().ok())
}

/// A Flex operator's attributes are in a NodeDef, and any other's in a FlexBuffers map.
fn is_set(node: &Node, attribute: &str) -> Option<bool> {
    let bytes = option_bytes(node)?;
    if bytes.is_empty() || node.custom_code.as_bytes().starts_with(b"Flex") {
        let entry = [&[0x0a, attribute.len() as u8], attribute.as_bytes(), b"\x12\x02\x28\x01"].concat();
        return Some(bytes.windows(entry.len()).any(|part| part == entry));
    }
    let options = flex::decode(&bytes)?;
    Some(is_true(&options[attribute]))
}

fn is_true(value: &Value) -> bool {
    *value == true || value.as_i64().is_some_and(|number| number != 0)
}

fn unreadable() -> EvalError {
    EvalError::Invalid("the options cannot be read".into())
}

/// The second output has the place of each window's first maximum, as a flat index into its image.
fn pool_with_places(task: &Task) -> Outcome {
    let options = option_bytes(task.node).and_then(|bytes| flex::decode(&bytes)).ok_or_else(unreadable)?;
    require(
        !is_true(&options["include_batch_in_index"]),
        "the kernel refuses to count the batch in an index",
    )?;
    let pair =
        |name: &str| [1, 2].map(|axis| options[name][axis].as_i64().unwrap_or(0).clamp(0, i32::MAX.into()));
    let [batch, height, width, channels] = task.sizes(0)?;
    let [_, rows, columns, _] = task.output_sizes()?;
    let taps = pair("ksize").map(|size| size as usize);
    let window =
        Window { strides: pair("strides"), ..Window::of(task.node, [height, width], [rows, columns], taps) };
    let input = task.real(0)?;
    let mut peaks: Vec<_> = (0..task.count).map(|at| (f64::from(f32::MIN), at % channels)).collect();
    window.slide(batch, |position, _, pixel| {
        for (peak, at) in peaks[position * channels..][..channels].iter_mut().zip(pixel * channels..) {
            if input[at] > peak.0 {
                *peak = (input[at], at % (height * width * channels));
            }
        }
    })?;
    Ok(peaks.into_iter().map(|(peak, place)| if task.position == 0 { peak } else { place as f64 }).collect())
}

/// The options are a C struct of the padding and the strides, width first.
fn transposed_convolution(task: &Task) -> Outcome {
    let bytes = option_bytes(task.node).ok_or_else(unreadable)?;
    let &[_, across, down, ..] = bytes.as_chunks().0 else { return Err(unreadable()) };
    convolution::transposed(task, [0, 1, 2], [down, across].map(|word| i32::from_le_bytes(word).into()))
}
