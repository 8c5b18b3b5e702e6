//! Kernels compute operators' results, as LiteRT's reference kernels do.

mod context;
mod elementwise;
mod movement;
mod quantized;
mod shared;
mod stored;

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub use context::KernelContext;
use elementwise::ByKind;
pub use elementwise::Kind;
pub use movement::move_as_defined;
pub use shared::SharedWeights;

use super::{Resources, inference_rule};
use crate::graph::{Graph, Node, TensorId};
use crate::infer::{Basis, Dim, Element, Fact, SingleNode};
use crate::schema::DType;
use crate::tensor::{Array, Evaluated};

/// A kernel runs once the operator's shape rule has passed, and not at all if every output is empty.
#[derive(Clone, Copy)]
pub enum Kernel {
    /// It gives the one output.
    One(fn(&KernelContext) -> Evaluated),
    /// It gives each output.
    Each(fn(&KernelContext) -> Evaluated<Vec<Array>>),
    /// It applies a function of real numbers to each element, unless it has a kernel for their kind.
    Unary(fn(f64) -> f64, ByKind),
    /// Likewise, for two operands that are broadcast together.
    Binary(fn(f64, f64) -> f64, ByKind),
}

impl Kernel {
    pub fn run(self, ctx: &KernelContext) -> Evaluated<Vec<Array>> {
        match self {
            Kernel::One(run) => Ok(vec![run(ctx)?]),
            Kernel::Each(run) => run(ctx),
            Kernel::Unary(function, own) => Ok(vec![own.run_or(ctx, &|| ctx.map_reals(&function))?]),
            Kernel::Binary(function, own) => Ok(vec![own.run_or(ctx, &|| ctx.zip_reals(&function))?]),
        }
    }
}

/// What a kernel may ask of whoever runs it.
pub trait Runtime {
    /// The value of a fixed operand. With `keep`, it stays in memory for the next call.
    fn fixed(&self, id: TensorId, keep: bool) -> Evaluated;
    /// Runs a subgraph, and gives its outputs.
    fn call(&self, subgraph: i64, arguments: Vec<Array>) -> Evaluated<Vec<Array>>;
    /// Notes that a loop begins another round. It fails if there have been too many.
    fn count_round(&self) -> Evaluated<()>;
    /// Gives a variable tensor its next value.
    fn assign(&self, id: TensorId, value: Array);
    fn resources(&self) -> &RefCell<Resources>;
    fn shared_weights(&self) -> &SharedWeights;
    /// Set for folding and step checks. Results must then have the same bits on every processor, and one that
    /// runtimes do not agree on is an error.
    fn is_strict(&self) -> bool;
}

pub struct Operand {
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// It is a constant, or is unpacked from one. Its value is then fetched only if the kernel asks for it.
    pub is_fixed: bool,
    pub value: OnceCell<Array>,
}

impl From<Array> for Operand {
    fn from(array: Array) -> Operand {
        Operand { dtype: array.dtype(), shape: array.shape().to_vec(), is_fixed: false, value: array.into() }
    }
}

/// What inference says of an output.
pub struct Output {
    pub dtype: DType,
    /// `None` if only the kernel can tell.
    pub shape: Option<Vec<usize>>,
}

/// What a node's kernel keeps from one run to the next.
pub type Prepared = RefCell<Option<Rc<dyn Any>>>;

/// Whether the values could be sizes, indices or the bounds of a RANGE.
pub fn may_decide_shapes(array: &Array) -> bool {
    matches!(
        (array.dtype(), array.len()),
        (DType::I16 | DType::I32 | DType::I64, ..=0x1_0000) | (DType::F32, 1)
    )
}

/// Inference for a node with these operands. It gets the values at hand that may decide shapes only if
/// `with_values`, and reads constants by itself.
pub fn single_node(
    graph: &Graph,
    node: &Node,
    operands: &[Option<Operand>],
    with_values: bool,
) -> SingleNode {
    let fact = |operand: &Operand| {
        let given = operand.value.get().filter(|array| with_values && may_decide_shapes(array));
        let values = given.and_then(|array| match array.dtype() {
            DType::F32 => Some([Element::Float(array.values().ok()?[0])].into()),
            _ => Some(array.integers().ok()?.into_iter().map(|value| Element::Int(value.into())).collect()),
        });
        let shape = operand.shape.iter().map(|&size| Dim::Int(size as i64)).collect();
        Fact { values, ..Fact::new(operand.dtype, Some(shape), Basis::Passed) }
    };
    SingleNode::new(graph, node, inference_rule, operands.iter().flatten().map(fact).collect())
}
