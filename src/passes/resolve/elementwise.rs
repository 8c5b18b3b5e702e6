//! TensorFlow's element-wise operators that have a builtin twin.

use serde_json::Value;

use super::attributes::Attributes;
use crate::graph::{Node, TensorId};
use crate::passes::site::BROADCAST_RANK;
use crate::passes::{Attempt, NoMatch, Site, ensure};
use crate::schema::DType::{Bool, F32, I32, I64, U8};
use crate::schema::{DType, Op};
use crate::schema::{LeakyRelu, Softmax};

type Family = (&'static [DType], &'static [(&'static str, Op)]);

/// By the types for which both operators mean the same.
const UNARY: &[Family] = &[
    (
        &[F32],
        &[
            ("Ceil", Op::CEIL),
            ("Cos", Op::COS),
            ("Elu", Op::ELU),
            ("Exp", Op::EXP),
            ("Floor", Op::FLOOR),
            ("LeakyRelu", Op::LEAKY_RELU),
            ("Log", Op::LOG),
            ("LogSoftmax", Op::LOG_SOFTMAX),
            ("Relu", Op::RELU),
            ("Relu6", Op::RELU6),
            ("Rint", Op::ROUND),
            ("Round", Op::ROUND),
            ("Rsqrt", Op::RSQRT),
            ("Sigmoid", Op::LOGISTIC),
            ("Sin", Op::SIN),
            ("Softmax", Op::SOFTMAX),
            ("Sqrt", Op::SQRT),
            ("Square", Op::SQUARE),
            ("Tanh", Op::TANH),
        ],
    ),
    (&[F32, I32], &[("Abs", Op::ABS), ("Sign", Op::SIGN)]),
    (&[F32, I32, I64], &[("Neg", Op::NEG), ("ZerosLike", Op::ZEROS_LIKE)]),
    (CASTABLE, &[("Cast", Op::CAST)]),
    (&[Bool], &[("LogicalNot", Op::LOGICAL_NOT)]),
];

const BINARY: &[Family] = &[
    (&[F32], &[("Div", Op::DIV), ("Pow", Op::POW), ("RealDiv", Op::DIV)]),
    (&[F32, I32], &[("SquaredDifference", Op::SQUARED_DIFFERENCE)]),
    (
        &[F32, I32, I64],
        &[
            ("Add", Op::ADD),
            ("AddV2", Op::ADD),
            ("BiasAdd", Op::ADD),
            ("Equal", Op::EQUAL),
            ("FloorMod", Op::FLOOR_MOD),
            ("Greater", Op::GREATER),
            ("GreaterEqual", Op::GREATER_EQUAL),
            ("Less", Op::LESS),
            ("LessEqual", Op::LESS_EQUAL),
            ("Maximum", Op::MAXIMUM),
            ("Minimum", Op::MINIMUM),
            ("Mul", Op::MUL),
            ("NotEqual", Op::NOT_EQUAL),
            ("Sub", Op::SUB),
        ],
    ),
    // FLOOR_DIV divides floats in double precision, so it gives 9 for 1 / 0.1 where TensorFlow gives 10.
    (&[I32], &[("BitwiseXor", Op::BITWISE_XOR), ("FloorDiv", Op::FLOOR_DIV)]),
    (&[Bool], &[("LogicalAnd", Op::LOGICAL_AND), ("LogicalOr", Op::LOGICAL_OR)]),
];

const CASTABLE: &[DType] = &[F32, I32, I64, U8, Bool];

fn find(families: &[Family], name: &str) -> Option<(Op, &'static [DType])> {
    families.iter().find_map(|(types, ops)| Some((ops.iter().find(|(own, _)| *own == name)?.1, *types)))
}

pub fn resolve(site: &Site, name: &str) -> Attempt<Node> {
    match (site.anchor.operands(), site.anchor.operands(), site.anchor.operands()) {
        _ if site.anchor.outputs.len() != 1 => Err(NoMatch),
        (Some([x]), ..) => unary(site, name, x),
        (_, Some([a, b]), _) => binary(site, name, [a, b]),
        (.., Some([condition, a, b])) if name == "SelectV2" => {
            Attributes::read(site, &[])?;
            site.ensure_type(a, CASTABLE)?;
            ensure_can_broadcast(site, &[condition, a, b])?;
            Ok(Node::new(Op::SELECT_V2, &[condition, a, b], &site.anchor.outputs))
        }
        _ => Err(NoMatch),
    }
}

fn unary(site: &Site, name: &str, x: TensorId) -> Attempt<Node> {
    let (op, types) = find(UNARY, name).ok_or(NoMatch)?;
    site.ensure_type(x, types)?;
    let node = Node::new(op, &[x], &site.anchor.outputs);
    match op {
        Op::LEAKY_RELU => {
            let alpha = Attributes::read(site, &["alpha"])?.get("alpha", Value::as_f64)?;
            Ok(node.with(LeakyRelu::ALPHA, alpha.unwrap_or(0.2) as f32))
        }
        Op::CAST => {
            Attributes::read(site, &["Truncate"])?.ensure_default("Truncate", false)?;
            site.ensure_type(site.anchor.output(), CASTABLE)?;
            Ok(Node { options: None, ..node })
        }
        Op::SOFTMAX => Attributes::read(site, &[]).map(|_| node.with(Softmax::BETA, 1.0)),
        _ => Attributes::read(site, &[]).map(|_| node),
    }
}

fn binary(site: &Site, name: &str, [a, b]: [TensorId; 2]) -> Attempt<Node> {
    let (op, types) = find(BINARY, name).ok_or(NoMatch)?;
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
    let fits = site.ensure_no_broadcast(operand, other).is_ok() && site.fact(other).rank()? <= BROADCAST_RANK;
    fits.then_some(source)
}

fn ensure_can_broadcast(site: &Site, operands: &[TensorId]) -> Attempt<()> {
    let shapes = operands.iter().map(|&id| site.shape(id)).collect::<Attempt<Vec<_>>>()?;
    let fits = shapes.iter().all(|shape| shape.len() <= BROADCAST_RANK)
        || shapes.iter().all(|shape| *shape == shapes[0]);
    ensure(fits, site.anchor.id, "broadcasts more axes than builtin kernels surely can")
}
