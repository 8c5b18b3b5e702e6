//! Edits of an operator's options: those of its table, or the numbers in a custom operator's FlexBuffers.

use itertools::Itertools;
use serde::Serialize;

use super::constants::{as_text, with_values};
use super::{Editor, Outcome};
use crate::graph::{Graph, Node, Tensor};
use crate::schema::{DType, Field, Kind, Op, Record, Reshape, Scalar, Value, flex};

/// Longer custom options hold compiled code rather than settings.
const MAX_CUSTOM_BYTES: u64 = 64 << 10;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct EditableOption {
    pub name: String,
    /// As it would be typed.
    pub value: String,
    /// Empty unless only these values will do.
    pub choices: Vec<&'static str>,
}

/// The options that an edit can set.
pub fn list(graph: &Graph, node: &Node) -> Vec<EditableOption> {
    let mut listed = Vec::new();
    if let Some(record) = node.effective_options().filter(|_| node.op.options_table().is_some()) {
        let is_editable = |field: &&Field| {
            matches!(field.kind, Kind::Scalar(_) | Kind::Enum(..) | Kind::Vector(_) | Kind::Text)
                && !Node::is_callee_field(field.name)
                && overruling(graph, node, field.name).is_none()
        };
        listed.extend(record.table.fields.iter().filter(is_editable).map(|field| EditableOption {
            name: field.name.into(),
            value: match (field.kind, record.show(field)) {
                (Kind::Vector(_), shown) if shown.is_empty() => "[]".into(),
                (_, shown) => shown,
            },
            choices: choices(&record, field),
        }));
    }
    let bytes = custom_bytes(node);
    for name in flex::decode(&bytes).iter().filter_map(|root| root.as_object()).flat_map(|map| map.keys()) {
        listed.extend(flex::scalar_field(&bytes, name).and_then(|(dtype, place)| {
            let value = as_text(&Tensor::constant("", dtype, &[], bytes[place].to_vec()))?;
            let choices = if dtype == DType::Bool { FLAGS.into() } else { Vec::new() };
            Some(EditableOption { name: name.clone(), value, choices })
        }));
    }
    listed
}

const FLAGS: [&str; 2] = ["false", "true"];

pub(super) fn set(editor: &mut Editor, operator: &str, option: &str, value: &str) -> Outcome {
    let (subgraph, id) = editor.operator(operator)?;
    let graph = &mut editor.model.subgraphs[subgraph];
    let (mut node, subject) = (graph.node(id).clone(), graph.describe_node(id));
    if node.is_damaged || !node.unknown.is_empty() {
        return Err(format!("{subject} is damaged, or has fields that are newer than Fuselens knows."));
    }
    if let Some(operand) = overruling(graph, &node, &option.trim().to_lowercase()) {
        return Err(format!(
            "{subject} goes by its operand {operand}, and not by that option. Set the operand."
        ));
    }
    let all = list(graph, &node);
    let exact = all.iter().position(|own| own.name == option);
    let Some(position) = exact.or(all.iter().position(|own| own.name.eq_ignore_ascii_case(option.trim())))
    else {
        let names = if all.is_empty() { "none".into() } else { all.iter().map(|own| &own.name).join(", ") };
        return Err(format!("{subject} has no option {option:?} that can be set. It has: {names}."));
    };
    let EditableOption { name, value: old, choices } = &all[position];
    let chosen = choices.iter().find(|choice| choice.eq_ignore_ascii_case(value.trim()));
    if chosen.is_none() && !choices.is_empty() {
        return Err(format!("{name} cannot be {value:?}. It is one of: {}.", choices.join(", ")));
    }
    let value = chosen.copied().unwrap_or(value);
    let result = match node.op.options_table().and_then(|table| table.field(name)) {
        Some(field) => set_field(node.options_by_name(), field, value),
        None => set_custom(&mut node, name, value),
    };
    result.map_err(|cause| {
        format!("{name} cannot be {value:?}. {}", cause.replace("the constant", "the option"))
    })?;
    // In damaged FlexBuffers, a number may share its bytes with a key or a length.
    let Some(new) = list(graph, &node).into_iter().find(|own| own.name == *name).map(|own| own.value) else {
        return Err(format!("The options of {subject} are damaged."));
    };
    graph.replace_node(id, node);
    editor.step(subgraph, format!("Set {name} of {subject} from {old} to {new}"));
    Ok(())
}

/// The operand that kernels read in place of an option.
fn overruling(graph: &Graph, node: &Node, option: &str) -> Option<String> {
    let operand = node.input(1).filter(|_| node.op == Op::RESHAPE && option == Reshape::NEW_SHAPE.name)?;
    (graph.tensor(operand).dtype == DType::I32).then(|| graph.describe_tensor(operand))
}

fn choices(record: &Record, field: &Field) -> Vec<&'static str> {
    match record.enumeration(field.name) {
        Some(members) => members.values().filter_map(|value| members.name(value)).collect(),
        None if field.kind == Kind::Scalar(Scalar::Bool) => FLAGS.into(),
        None => Vec::new(),
    }
}

fn set_field(record: &mut Record, field: &Field, text: &str) -> Outcome {
    let value = match field.kind {
        Kind::Enum(..) => {
            record.set_member(field.name, text);
            return Ok(());
        }
        Kind::Scalar(Scalar::F32) => Value::Float(floats(&single(DType::F32, text)?)?[0]),
        Kind::Scalar(scalar) => Value::Int(ints(&single(dtype(scalar), text)?)?[0]),
        Kind::Vector(scalar) => {
            let vector = with_values(&Tensor::from_ints("", dtype(scalar), &[1], &[0]), text)?;
            if scalar == Scalar::F32 { Value::Floats(floats(&vector)?) } else { Value::Ints(ints(&vector)?) }
        }
        _ => Value::Text(text.into()),
    };
    record.set(field.name, value);
    Ok(())
}

/// The number keeps its place and its width, so all else stays as it is.
fn set_custom(node: &mut Node, name: &str, text: &str) -> Outcome {
    let mut bytes = custom_bytes(node);
    let (dtype, place) = flex::scalar_field(&bytes, name).ok_or("It is no number.")?;
    let mut value = single(dtype, text)?.bytes().map_err(|cause| cause.to_string())?;
    value.resize(place.len(), 0);
    bytes[place].copy_from_slice(&value);
    node.custom_options = Some(bytes.into());
    Ok(())
}

fn custom_bytes(node: &Node) -> Vec<u8> {
    let data = node.custom_options.as_ref().filter(|data| data.len() <= MAX_CUSTOM_BYTES);
    data.and_then(|data| data.read().ok()).unwrap_or_default()
}

fn single(dtype: DType, text: &str) -> Outcome<Tensor> {
    let value = with_values(&Tensor::new("", dtype), text)?;
    value.shape.is_empty().then_some(value).ok_or("It takes one value.".into())
}

fn ints(tensor: &Tensor) -> Outcome<Vec<i64>> {
    tensor.ints().map_err(|cause| cause.to_string())
}

fn floats(tensor: &Tensor) -> Outcome<Vec<f32>> {
    tensor.floats().map_err(|cause| cause.to_string())
}

fn dtype(scalar: Scalar) -> DType {
    match scalar {
        Scalar::Bool => DType::Bool,
        Scalar::I8 => DType::I8,
        Scalar::U8 => DType::U8,
        Scalar::I16 => DType::I16,
        Scalar::U16 => DType::U16,
        Scalar::I32 => DType::I32,
        Scalar::U32 => DType::U32,
        Scalar::I64 | Scalar::U64 => DType::I64,
        Scalar::F32 => DType::F32,
    }
}

#[cfg(test)]
mod tests {
    use crate::edit::testing::*;

    const POOL: &str = "in x: f32[1,4,4,1]; y = MAX_POOL_2D(x) filter=2 stride=2 padding=VALID; out y";

    #[test]
    fn shapes_follow_an_option_into_the_file() {
        let saved = reopened(&edited(POOL, "--option y.stride_w=1 --option op0.Padding=same").unwrap());
        assert_eq!(graph(&saved).tensor(graph(&saved).outputs()[0]).shape, [1, 2, 4, 1]);
    }

    #[test]
    fn a_wrong_option_is_refused_with_what_would_do() {
        for (flags, cause) in [
            ("--option y.padding=FULL", "one of: SAME, VALID"),
            ("--option y.stride=1", "It has: padding, stride_w"),
            ("--option y.stride_w=1.5", "whole numbers from -2147483648"),
            ("--option op1.stride_w=1", "no operator op1"),
            ("--option y.stride_w=0", "cannot run"),
        ] {
            assert_refused(POOL, flags, cause);
        }
        assert_refused(
            "in x: f32[4]; y = RESHAPE(x, [2,2]); out y",
            "--option y.new_shape=4,1",
            "its operand",
        );
    }

    #[test]
    fn a_value_that_the_kernel_refuses_is_not_saved() {
        let slice = "in x: f32[4]; const b: i32[1] = 1; y = SLICE(x, b, [2]); out y";
        assert_refused(slice, "--set b=-1", "begin must not be negative");
        let detector = "in b: f32[1,6,4]; in s: f32[1,6,4]; in a: f32[6,4]
            p, q, r, n = CUSTOM:TFLite_Detection_PostProcess(b, s, a) bytes=6e756d5f636c6173736573006e6d735f696f755f7468726573686f6c64000213200000000500000001000000020000000000003f030000000e060a2601; out p, q, r, n";
        assert!(edited(detector, "--option op0.nms_iou_threshold=1").is_ok());
        assert_refused(detector, "--option op0.nms_iou_threshold=50", "above 0, and at most 1");
    }

    #[test]
    fn a_custom_operators_number_changes_in_place() {
        // The FlexBuffers map {"a": 7}.
        let model = "in x: f32[1]; y: f32[1] = CUSTOM:Op(x) bytes=610001030101010704022401; out y";
        let saved = reopened(&edited(model, "--option y.a=-2").unwrap());
        let graph = graph(&saved);
        let bytes = graph.node(crate::graph::NodeId(0)).custom_options.as_ref().unwrap().read().unwrap();
        assert_eq!(hex::encode(bytes), "61000103010101fe04022401");
        assert_refused(model, "--option y.a=128", "-128 to 127");
    }
}
