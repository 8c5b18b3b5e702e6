//! What an output's labels would name, and how many it needs.

use super::document::{describe_content, set_text, table};
use crate::edit::Outcome;
use crate::format::metadata::labels::{AXIS_LABELS, VALUE_LABELS, label_kind};
use crate::graph::{Graph, Node, TensorId};
use crate::infer::custom_options;
use crate::ops::{Trait, definition};
use crate::passes::State;
use crate::schema::{DType, Op, Record, Value};

/// The names by which loaders find the results of a detector's post-processing, in the operator's order.
pub const DETECTIONS: [&str; 4] = ["location", "category", "score", "number of detections"];
const CATEGORY: usize = 1;
/// The most conversions and reshapes between an output and its origin. It ends the walk in a damaged graph.
const MAX_FOLLOWED: usize = 16;

pub struct Classes {
    /// `AXIS_LABELS` if the output has a score for each class, and `VALUE_LABELS` if it holds their numbers.
    pub kind: &'static str,
    /// `None` if the model does not tell.
    pub count: Option<usize>,
}

impl Classes {
    /// Of an output of the first subgraph. An error says why it takes no labels.
    pub fn of(state: &State, id: TensorId, entry: &Record) -> Outcome<Classes> {
        let (graph, facts) = (&state.model.subgraphs[0], state.facts.of(0));
        let sizes = |id: TensorId| {
            let dims = facts[id.index()].shape.as_deref().unwrap_or_default();
            Vec::from_iter(dims.iter().map(|dim| dim.as_int().unwrap_or(-1)))
        };
        let (name, tensor) = (graph.describe_tensor(id), graph.tensor(id));
        if let Some(role) = detection_role(graph, id).filter(|&role| role != CATEGORY) {
            let classes = graph.outputs().iter().find(|&&own| detection_role(graph, own) == Some(CATEGORY));
            let hint =
                classes.map(|&own| format!(" Labels go on its classes, {}.", graph.describe_tensor(own)));
            return Err(format!(
                "{name} holds a detector's {}.{}",
                DETECTIONS[role],
                hint.unwrap_or_default()
            ));
        }
        // `Some` if the output holds the numbers of classes, with how many there are if that is known.
        let numbered = match origin(graph, id) {
            Some((node, _)) if is_detector(node) => {
                Some(custom_options::map(node).ok().map(|own| custom_options::int(&own["num_classes"])))
            }
            Some((node, _)) if [Op::ARG_MAX, Op::ARG_MIN].contains(&node.op) => {
                Some(node.input(0).zip(node.input(1)).and_then(|(scores, axis)| {
                    let axis = Some(graph.tensor(axis)).filter(|axis| axis.element_count() == Some(1))?;
                    let (sizes, axis) = (sizes(scores), *axis.ints().ok()?.first()?);
                    sizes.get(axis.checked_rem_euclid(sizes.len() as i64)? as usize).copied()
                }))
            }
            Some((node, 1)) if node.op == Op::TOPK_V2 => Some(node.input(0).and_then(|own| sizes(own).pop())),
            _ => (matches!(tensor.dtype, DType::I32 | DType::I64) && !tensor.is_quantized()).then_some(None),
        };
        let stated = entry.records("associated_files").iter().find_map(label_kind);
        let kind = stated.unwrap_or(if numbered.is_some() { VALUE_LABELS } else { AXIS_LABELS });
        let along_axis = || class_axis_size(&sizes(id)).filter(|_| kind == AXIS_LABELS);
        let count = numbered.flatten().or_else(along_axis).and_then(|count| usize::try_from(count).ok());
        Ok(Classes { kind, count: count.filter(|&count| count > 0) })
    }
}

/// Loaders take classes from the last axis. A classifier with its channels first ends in two axes of one.
pub fn class_axis_size(sizes: &[i64]) -> Option<i64> {
    match *sizes {
        [_, classes, 1, 1] | [.., classes] => Some(classes),
        [] => None,
    }
}

/// Gives a detector's outputs the names and contents by which loaders find them in any order.
pub fn describe_detections(graph: &Graph, entries: &mut [Record]) {
    for (entry, &id) in entries.iter_mut().zip(graph.outputs()) {
        let Some(role) = detection_role(graph, id) else { continue };
        set_text(entry, "name", DETECTIONS[role]);
        let mut properties = table(if role == 0 { "BoundingBoxProperties" } else { "FeatureProperties" });
        if role == 0 {
            // The operator writes top, left, bottom and right, and the schema starts from the left.
            properties.set("index", Value::Ints(vec![1, 0, 3, 2]));
            properties.set_member("type", "BOUNDARIES");
        }
        describe_content(entry, properties, (role < 3).then_some((2, 2)));
    }
}

/// A position in `DETECTIONS`.
pub fn detection_role(graph: &Graph, id: TensorId) -> Option<usize> {
    origin(graph, id).filter(|&(node, role)| is_detector(node) && role < DETECTIONS.len()).map(|own| own.1)
}

fn is_detector(node: &Node) -> bool {
    node.custom_code == "TFLite_Detection_PostProcess"
}

/// The operator that works out a tensor's values, and which of its results they are.
fn origin(graph: &Graph, mut id: TensorId) -> Option<(&Node, usize)> {
    for _ in 0..MAX_FOLLOWED {
        let node = graph.node(graph.producer(id)?);
        let converts = [Op::CAST, Op::QUANTIZE, Op::DEQUANTIZE].contains(&node.op);
        if !converts && !definition(node).is(Trait::OnlyReshapes) {
            return Some((node, node.outputs.iter().position(|&own| own == id)?));
        }
        id = node.input(0)?;
    }
    None
}
