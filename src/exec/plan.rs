//! What inference finds for one node and one set of operands, and when that still holds.

use crate::graph::{Graph, Node, TensorId};
use crate::infer::{Basis, Dim, Fact};
use crate::ops::{Operand, Output, may_decide_shapes, single_node, work};
use crate::schema::DType;
use crate::tensor::{Array, EvalError, Evaluated, unsigned_shape};

pub struct Plan {
    operands: Vec<(DType, Vec<usize>)>,
    /// All the values that inference was given, if shapes alone did not decide the outputs.
    deciding: Option<Vec<Array>>,
    pub outputs: Vec<Output>,
    pub work: u64,
    /// The size of the outputs whose shapes are known.
    pub bytes: u64,
}

fn deciding(operands: &[Option<Operand>]) -> impl Iterator<Item = &Array> {
    let values = operands.iter().flatten().filter_map(|operand| operand.value.get());
    values.filter(|array| may_decide_shapes(array))
}

impl Plan {
    /// `last` is the node's plan for other operands.
    pub fn of(
        graph: &Graph,
        node: &Node,
        operands: &[Option<Operand>],
        last: Option<&Plan>,
    ) -> Evaluated<Plan> {
        let infer = |with_values| single_node(graph, node, operands, with_values).outputs();
        let mut with_values = last.is_some_and(|last| last.deciding.is_some());
        let mut facts = infer(with_values);
        // Values cannot tell what a subgraph returns, since inference sees this node alone.
        let is_open = |fact: &Fact| !fact.is_inferred() || fact.sizes().is_none();
        if !with_values && facts.iter().any(is_open) && node.callees().is_empty() {
            (with_values, facts) = (true, infer(true));
        }
        let outputs = facts.iter().map(output).collect::<Evaluated<Vec<_>>>()?;
        let forms = operands.iter().flatten().map(|operand| (operand.dtype, operand.shape.clone()));
        let forms: Vec<_> = forms.collect();
        Ok(Plan {
            deciding: with_values.then(|| deciding(operands).cloned().collect()),
            work: work_of(node, &forms, facts),
            bytes: outputs.iter().map(bytes_of).sum(),
            operands: forms,
            outputs,
        })
    }

    pub fn has_types_of(&self, operands: &[Option<Operand>]) -> bool {
        operands.iter().flatten().zip(&self.operands).all(|(operand, (dtype, _))| operand.dtype == *dtype)
    }

    /// Arrays compare by their bits, so a NaN equals itself, and 0 differs from -0.
    pub fn holds_for(&self, operands: &[Option<Operand>]) -> bool {
        let forms = operands.iter().flatten().map(|operand| (&operand.dtype, &operand.shape));
        forms.eq(self.operands.iter().map(|(dtype, shape)| (dtype, shape)))
            && self.deciding.as_ref().is_none_or(|values| deciding(operands).eq(values))
    }
}

fn output(fact: &Fact) -> Evaluated<Output> {
    if let Some(message) = fact.failure() {
        return Err(EvalError::Invalid(message.into()));
    }
    let sizes = fact.sizes().filter(|_| fact.is_inferred());
    Ok(Output { dtype: fact.dtype, shape: sizes.as_deref().map(unsigned_shape).transpose()? })
}

fn bytes_of(output: &Output) -> u64 {
    let count = output.shape.as_ref().map_or(0, |shape| shape.iter().product::<usize>());
    count as u64 * output.dtype.bits().map_or(16, |bits| bits.div_ceil(8))
}

fn work_of(node: &Node, operands: &[(DType, Vec<usize>)], outputs: Vec<Fact>) -> u64 {
    let fact = |(dtype, shape): &(DType, Vec<usize>)| {
        Fact::new(*dtype, Some(shape.iter().map(|&size| Dim::Int(size as i64)).collect()), Basis::Passed)
    };
    // Each tensor gets the id of its place among these facts.
    let mut places = (0..).map(TensorId);
    let node = node.renamed(|id| places.next().unwrap_or(id));
    work(&node, &Vec::from_iter(operands.iter().map(fact).chain(outputs)))
}
