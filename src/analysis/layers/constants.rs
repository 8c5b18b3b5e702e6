//! How much of a layer's error its constants make. That is found by running one model's operator with the other's.

use std::cell::OnceCell;

use super::gap::{Gap, squared};
use super::layout::stored_as;
use super::side::Side;
use crate::analysis::diff::Reals;
use crate::exec::run_node;
use crate::graph::{Node, NodeId, TensorId};
use crate::ops::{Trait, WEIGHTS, definition};
use crate::schema::DType;
use crate::tensor::{Array, unsigned_shape};

/// Converters clamp a bias in float32, whose last step below 2^31 is 128.
const STUCK: i64 = i32::MAX as i64 - 128;
/// An exchange holds a constant twice as float32, so a larger one is not tried.
const MAX_EXCHANGED: u64 = 1 << 24;

/// What putting one constant of the other model into an operator did.
pub struct Exchange {
    /// `weights`, `bias`, or the operand's name.
    pub operand: String,
    pub is_bias: bool,
    /// The change of the result, as a share of the layer's own error.
    pub share: f64,
    /// Between the constant's values in A and in B, if they can be compared.
    pub snr_db: Option<f64>,
    /// Whether they differ only as storing them more coarsely makes them.
    pub is_rounding: bool,
}

/// The constant that an operand is, or is unpacked from.
fn constant_at(side: &Side, node: NodeId, position: usize) -> Option<TensorId> {
    let (graph, id) = (side.graph(), side.node(node).input(position)?);
    let unpacker =
        graph.producer(id).map(|id| graph.node(id)).filter(|node| definition(node).is(Trait::Unpacks));
    unpacker.map_or(Some(id), |node| node.input(0)).filter(|&id| graph.is_constant(id))
}

fn integer_bias(side: &Side, node: NodeId) -> Option<(DType, Vec<i64>)> {
    let bias = side.tensor(constant_at(side, node, definition(side.node(node)).bias_position()?)?);
    Some((bias.dtype, bias.ints().ok()?))
}

/// For each output channel, whether its bias is at the end of int32 in one model only. Then which model that is.
pub fn stuck_channels(sides: &[Side; 2], nodes: [NodeId; 2]) -> Option<(Vec<bool>, usize)> {
    let flags = [0, 1].map(|side| {
        let bias = integer_bias(&sides[side], nodes[side]).filter(|(dtype, _)| *dtype == DType::I32);
        bias.iter().flat_map(|(_, values)| values).map(|value| value.abs() >= STUCK).collect::<Vec<_>>()
    });
    [1, 0].into_iter().find_map(|side| {
        let only_here = |(at, &is_stuck): (usize, &bool)| is_stuck && flags[1 - side].get(at) != Some(&true);
        let channels: Vec<_> = flags[side].iter().enumerate().map(only_here).collect();
        channels.contains(&true).then_some((channels, side))
    })
}

/// Kernels ignore an integer bias's own scale, and take the product of the input's and the weights'.
fn bias_scales(side: &Side, id: NodeId) -> Option<Vec<f32>> {
    let node = side.node(id);
    let quantization = |position| side.tensor(node.input(position)?).effective_quantization();
    let (input, _) = quantization(definition(node).layer?.input)?.uniform()?;
    Some(quantization(WEIGHTS)?.scale.iter().map(|weight| input * weight).collect())
}

struct Constant<'a> {
    reals: Reals<'a>,
    values: Vec<f32>,
    /// Set for an integer bias.
    scales: Option<Vec<f32>>,
}

impl Constant<'_> {
    fn of(side: &Side, node: NodeId, position: usize) -> Option<Constant<'_>> {
        let id = constant_at(side, node, position)?;
        side.tensor(id).element_count().filter(|&count| count <= MAX_EXCHANGED)?;
        let reals = Reals::of(side.graph(), id)?;
        let is_bias = definition(side.node(node)).bias_position() == Some(position);
        let bias = is_bias.then(|| integer_bias(side, node).zip(bias_scales(side, node))).flatten();
        let values = match &bias {
            Some(((_, stored), scales)) => {
                stored.iter().zip(scales.iter().cycle()).map(|(&value, scale)| value as f32 * scale).collect()
            }
            None => reals.floats().ok()?,
        };
        Some(Constant { reals, values, scales: bias.map(|(_, scales)| scales) })
    }
}

/// One model's operator, with the operands that B's was fed.
struct Trial<'a> {
    side: &'a Side,
    node: &'a Node,
    given: Vec<(TensorId, Array)>,
    usual: OnceCell<Option<Vec<f32>>>,
}

impl<'a> Trial<'a> {
    /// `operands` are those of B's operator that vary.
    fn new(sides: &'a [Side; 2], nodes: [NodeId; 2], host: usize, operands: &[Option<Array>]) -> Trial<'a> {
        let (side, node) = (&sides[host], sides[host].node(nodes[host]));
        let mut given = Vec::new();
        for (position, id) in node.inputs.iter().enumerate().filter_map(|(at, id)| Some((at, (*id)?))) {
            let value = match (operands.get(position), sides[1].node(nodes[1]).input(position)) {
                (Some(Some(value)), Some(own)) => stored_as(value, (&sides[1], own), (side, id)).ok(),
                _ if side.graph().is_constant(id) => None,
                _ => Constant::of(side, nodes[host], position)
                    .and_then(|own| held(side, id, &own, &own.values)),
            };
            given.extend(value.map(|value| (id, value)));
        }
        Trial { side, node, given, usual: OnceCell::new() }
    }

    fn result(&self, given: &[(TensorId, Array)]) -> Option<Vec<f32>> {
        let results = run_node(self.side.graph(), self.node, given).ok()?;
        Some(results.first()?.reals(self.side.tensor(*self.node.outputs.first()?)).ok()?.into_owned())
    }

    /// The sum of squares by which the result moves if one operand has another value.
    fn change(&self, id: TensorId, value: Array) -> Option<f64> {
        let changed = self.result(&[&[(id, value)], &self.given[..]].concat())?;
        let usual = self.usual.get_or_init(|| self.result(&self.given)).as_ref()?;
        Some(usual.iter().zip(&changed).map(|(&a, &b)| squared(a, b)).sum())
    }
}

/// For weights that cannot be exchanged, since other operators were folded into them. Moving a twelfth of them by one
/// step adds as much noise as rounding them did.
pub fn shake(
    sides: &[Side; 2],
    nodes: [NodeId; 2],
    operands: &[Option<Array>],
    error: f64,
) -> Option<Exchange> {
    let quantized = |host: usize| {
        let (side, node) = (&sides[host], sides[host].node(nodes[host]));
        let id =
            definition(node).layer.and(node.input(WEIGHTS)).filter(|&id| side.graph().is_constant(id))?;
        let is_small = side.tensor(id).element_count()? <= MAX_EXCHANGED;
        (is_small && side.tensor(id).is_quantized()).then_some((host, id))
    };
    let (host, id) = quantized(1).or_else(|| quantized(0))?;
    let (stored, mut random) =
        (Array::of_constant(sides[host].tensor(id)).ok()?, fastrand::Rng::with_seed(0));
    let shaken = stored.numbers().ok()?.into_iter().map(|value| match random.u8(..24) {
        0 => value - 1.0,
        1 => value + 1.0,
        _ => value,
    });
    let shaken = Array::from_numbers(stored.dtype(), stored.shape(), shaken).ok()?;
    let share = Trial::new(sides, nodes, host, operands).change(id, shaken)? / error;
    Some(Exchange { operand: "weights".into(), is_bias: false, share, snr_db: None, is_rounding: true })
}

/// Tries each constant that differs. `error` is the sum of squares to be explained.
pub fn exchange(
    sides: &[Side; 2],
    nodes: [NodeId; 2],
    operands: &[Option<Array>],
    error: f64,
) -> Vec<Exchange> {
    // The operator with finer constants can hold the other's exactly.
    let bits = |side: usize| {
        let constants = (0..operands.len()).filter_map(|at| constant_at(&sides[side], nodes[side], at));
        constants.filter_map(|id| sides[side].tensor(id).dtype.bits()).min()
    };
    let host = usize::from(bits(1) > bits(0));
    let trial = Trial::new(sides, nodes, host, operands);
    let node = trial.node;
    let try_at = |position: usize| {
        let [a, b] = [0, 1].map(|side| Constant::of(&sides[side], nodes[side], position));
        let (constants, id) = ([a?, b?], node.input(position)?);
        let gap =
            Some(Gap::between(&constants[0].values, &constants[1].values)).filter(|gap| gap.error > 0.0)?;
        let change =
            trial.change(id, held(trial.side, id, &constants[host], &constants[1 - host].values)?)?;
        let operator = definition(node);
        let is_bias = operator.bias_position() == Some(position);
        let is_rounding = match constants.iter().filter_map(|constant| constant.scales.as_ref()).next_back() {
            Some(scales) => gap.typical_error() <= scales.iter().copied().fold(0.0, f32::max).into(),
            None => {
                let [a, b] = [0, 1].map(|side| constant_at(&sides[side], nodes[side], position));
                let is_requantized = !sides[0].tensor(a?).quantized_like(sides[1].tensor(b?));
                constants[0].reals.distance(&constants[1].reals, is_requantized).ok()?.is_rounding
            }
        };
        let operand = match operator.layer {
            Some(_) if position == WEIGHTS => "weights".into(),
            _ if is_bias => "bias".into(),
            _ => format!("constant at operand {position}"),
        };
        Some(Exchange { operand, is_bias, share: change / error, snr_db: Some(gap.snr_db()), is_rounding })
    };
    (0..node.inputs.len()).filter_map(try_at).collect()
}

/// Values as the operand `id` holds them, whose own constant is `own`.
fn held(side: &Side, id: TensorId, own: &Constant, values: &[f32]) -> Option<Array> {
    let (shape, dtype) = (unsigned_shape(&side.fact(id).sizes()?).ok()?, side.dtype(id));
    let stored = |(value, scale): (&f32, &f32)| f64::from(value / scale).round();
    match &own.scales {
        Some(scales) => {
            Array::from_numbers(dtype, &shape, values.iter().zip(scales.iter().cycle()).map(stored))
        }
        None => Array::from_reals(dtype, &shape, values, side.tensor(id)),
    }
    .ok()
}
