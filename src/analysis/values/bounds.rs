//! Whether values at an end of a quantized range were clipped, or would lie there without quantization too.

use crate::graph::{Graph, Node, TensorId};
use crate::ops::{Category, Trait, definition};
use crate::schema::Op;
use crate::tensor::Grid;

/// The real range that a tensor had in this run.
pub type KnownRanges<'a> = &'a dyn Fn(TensorId) -> Option<(f64, f64)>;

const UNBOUNDED: (f32, f32) = (f32::NEG_INFINITY, f32::INFINITY);

/// For the low end and the high one: whether nothing was lost there.
pub fn explained_ends(graph: &Graph, id: TensorId, grid: &Grid, known: KnownRanges) -> (bool, bool) {
    // Whoever quantized an input knows whether it was clipped. Its white pixels are not.
    let Some(node) = graph.producer(id).map(|node| graph.node(node)) else { return (true, true) };
    let (low, high) = result_bounds(graph, node, known);
    // A zero point is rounded, and the range of a SOFTMAX or TANH stops a step short of 1.
    let slack = 1.5 * grid.step;
    let is_zero = |end: f32| end.abs() < grid.step / 2.0;
    // Old converters drop a RELU6, and leave its work to a range from 0 to 6.
    let is_relu6 = is_zero(grid.low) && (grid.high - 6.0).abs() <= slack;
    (
        is_zero(grid.low) || low >= grid.low - slack,
        is_zero(grid.high) || is_relu6 || high <= grid.high + slack,
    )
}

/// Whether the operator computes nothing new: its results lie among, or between, the values of its operands.
fn passes_on(node: &Node) -> bool {
    let operator = definition(node);
    matches!(
        operator.category,
        Category::Pool | Category::Shape | Category::Transform | Category::Quantization
    ) || operator.is(Trait::Selects)
        || matches!(node.op, Op::MEAN | Op::MAXIMUM | Op::MINIMUM)
}

/// Whether `result` only has the scale of an operand whose values the operator passes on.
pub fn inherits_scale(graph: &Graph, node: &Node, result: TensorId) -> bool {
    passes_on(node) && node.reads().any(|operand| graph.tensor(operand).quantized_like(graph.tensor(result)))
}

/// Whether the operator dictates its output's scale, so that no calibration could choose a better one.
pub fn has_fixed_scale(node: &Node) -> bool {
    matches!(node.op, Op::SOFTMAX | Op::LOG_SOFTMAX | Op::LOGISTIC | Op::TANH | Op::L2_NORMALIZATION)
}

fn result_bounds(graph: &Graph, node: &Node, known: KnownRanges) -> (f32, f32) {
    let (low, high) = match node.op {
        Op::SOFTMAX | Op::LOGISTIC => (0.0, 1.0),
        Op::TANH | Op::L2_NORMALIZATION | Op::SIN | Op::COS => (-1.0, 1.0),
        // These curves have a least value, near which many results lie.
        Op::HARD_SWISH => (-0.375, f32::INFINITY),
        Op::GELU => (-0.17, f32::INFINITY),
        Op::ELU => (-1.0, f32::INFINITY),
        Op::MUL if is_swish(graph, node) => (-0.2785, f32::INFINITY),
        _ if passes_on(node) => operand_bounds(graph, node, known),
        _ => definition(node).clamp_bounds.unwrap_or(UNBOUNDED),
    };
    let clamp = node.activation().bounds().filter(|_| definition(node).activation.applies_clamps());
    let (floor, ceiling) = clamp.unwrap_or(UNBOUNDED);
    (low.max(floor), high.min(ceiling))
}

fn is_swish(graph: &Graph, node: &Node) -> bool {
    let gates = node.reads().filter_map(|id| graph.producer(id)).map(|id| graph.node(id));
    gates.filter(|gate| gate.op == Op::LOGISTIC).any(|gate| node.inputs.contains(&gate.input(0)))
}

fn operand_bounds(graph: &Graph, node: &Node, known: KnownRanges) -> (f32, f32) {
    let data = node.reads().map(|id| (id, graph.tensor(id)));
    let each =
        data.filter(|(_, tensor)| tensor.is_quantized() || tensor.dtype.is_float()).map(|(id, tensor)| {
            let storable = Grid::of(tensor, tensor.dtype).map_or(UNBOUNDED, |grid| (grid.low, grid.high));
            known(id).map_or(storable, |(least, greatest)| (least as f32, greatest as f32))
        });
    each.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or(UNBOUNDED)
}
