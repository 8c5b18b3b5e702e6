//! TensorFlow's element-wise operators that have a builtin equivalent.

use serde_json::Value;

use super::attributes::Attributes;
use crate::ops::flex_definition;
use crate::passes::prelude::*;

pub fn resolve(site: &Site, name: &str) -> Attempt<Node> {
    let flex = flex_definition(name).filter(|flex| flex.inference.operands.len() == site.anchor.inputs.len());
    let twin @ (op, types) = flex.and_then(|flex| flex.builtin_twin).ok_or(NoMatch)?;
    match site.anchor.inputs[..] {
        _ if site.anchor.outputs.len() != 1 => Err(NoMatch),
        [Some(x)] => unary(site, twin, x),
        [Some(a), Some(b)] => binary(site, twin, [a, b]),
        [Some(condition), Some(a), Some(b)] => {
            Attributes::read(site, &[])?;
            site.ensure_type(a, types)?;
            ensure_can_broadcast(site, &[condition, a, b])?;
            Ok(Node::new(op, &[condition, a, b], &site.anchor.outputs))
        }
        _ => Err(NoMatch),
    }
}

fn unary(site: &Site, (op, types): (Op, &[DType]), x: TensorId) -> Attempt<Node> {
    site.ensure_type(x, types)?;
    let node = Node::new(op, &[x], &site.anchor.outputs);
    match op {
        Op::LEAKY_RELU => {
            let alpha = Attributes::read(site, &["alpha"])?.get("alpha", Value::as_f64)?;
            Ok(node.with(LeakyRelu::ALPHA, alpha.unwrap_or(0.2) as f32))
        }
        Op::CAST => {
            Attributes::read(site, &["Truncate"])?.ensure_default("Truncate", false)?;
            site.ensure_type(site.anchor.output(), types)?;
            Ok(Node { options: None, ..node })
        }
        Op::SOFTMAX => Attributes::read(site, &[]).map(|_| node.with(Softmax::BETA, 1.0)),
        _ => Attributes::read(site, &[]).map(|_| node),
    }
}

fn binary(site: &Site, (op, types): (Op, &[DType]), [a, b]: [TensorId; 2]) -> Attempt<Node> {
    let attributes = Attributes::read(site, &["data_format", "incompatible_shape_error"])?;
    attributes.ensure_default("data_format", "NHWC")?;
    attributes.ensure_default("incompatible_shape_error", true)?;
    site.ensure_type(a, types)?;
    site.ensure_type(b, types)?;
    ensure_can_broadcast(site, &[a, b])?;
    let operands = match (source_of_broadcast(site, a, b), source_of_broadcast(site, b, a)) {
        (Some(a), _) => [a, b],
        (None, source) => [a, source.unwrap_or(b)],
    };
    Ok(Node::new(op, &operands, &site.anchor.outputs))
}

/// What a BROADCAST_TO enlarges to the shape of `other`, which the builtin operator can do itself.
fn source_of_broadcast(site: &Site, operand: TensorId, other: TensorId) -> Option<TensorId> {
    let source = site.made_by(operand, Op::BROADCAST_TO)?.input(0)?;
    let fits = site.ensure_no_broadcast(operand, other).is_ok() && site.fact(other).rank()? <= PORTABLE_RANK;
    fits.then_some(source)
}

fn ensure_can_broadcast(site: &Site, operands: &[TensorId]) -> Attempt<()> {
    let shapes = operands.iter().map(|&id| site.shape(id)).collect::<Attempt<Vec<_>>>()?;
    let fits = shapes.iter().all(|shape| shape.len() <= PORTABLE_RANK)
        || shapes.iter().all(|shape| *shape == shapes[0]);
    ensure(fits, site.anchor.id, "broadcasts more axes than builtin kernels surely can")
}
