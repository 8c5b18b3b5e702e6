//! The whole model with its inferred shapes, as `inspect --json` prints it.

use serde::Serialize;

use super::conditions;
use super::cost::summary::Cost;
use super::dimension::Dimension;
use super::problems::{self, Severity};
use crate::devices::Device;
use crate::graph::{Graph, TensorId};
use crate::infer::Facts;
use crate::passes::State;
use crate::schema::{Format, Op};

/// Subgraphs, operators and tensors keep the file's order.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Report {
    pub format: Format,
    pub subgraphs: Vec<SubgraphReport>,
    pub diagnostics: Vec<Diagnostic>,
    /// Of the first subgraph.
    pub cost: Cost,
}

/// Every index in it is into `tensors`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct SubgraphReport {
    pub name: String,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    /// What must hold of the dynamic input dimensions, in Python's syntax, such as `H % 32 == 0`.
    pub conditions: Vec<String>,
    /// The same in sentences. If the model fails at the sizes given, these say which sizes would do.
    pub conditions_in_words: Vec<String>,
    pub operators: Vec<OperatorReport>,
    pub tensors: Vec<TensorReport>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct OperatorReport {
    /// The name in the schema, such as `CONV_2D`.
    pub op: String,
    /// The name of a `CUSTOM` operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_code: Option<String>,
    /// -1 is an omitted operand.
    pub inputs: Vec<i64>,
    pub outputs: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct TensorReport {
    pub name: String,
    /// The name in the schema, such as `FLOAT32`.
    pub dtype: String,
    /// `None` if the rank is unknown.
    pub shape: Option<Vec<Dimension>>,
    /// False where an operator has no rule, so that the stored shape is given.
    pub inferred: bool,
    /// Whether it rests on a stored shape although the inputs have been resized.
    pub possibly_stale: bool,
}

/// Something that is wrong with the model.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    pub subgraph: usize,
    /// An index into the subgraph's operators.
    pub operator: Option<usize>,
    /// An index into the subgraph's tensors: the one at fault, or the constant that pins a size.
    pub tensor: Option<usize>,
    /// The device whose rule it breaks. `None` if it is a fault on any.
    pub device: Option<&'static str>,
    pub message: String,
}

impl Report {
    /// The conditions in words are those of `start`, the model before any step.
    pub(crate) fn of(
        state: &State,
        start: &State,
        target: Format,
        device: Option<&'static Device>,
    ) -> Report {
        let candidate = state.candidate(&start.model, target);
        let graphs = state.model.subgraphs.iter().enumerate();
        let positions: Vec<_> = state.model.subgraphs.iter().map(Positions::of).collect();
        let subgraphs = graphs.zip(conditions::in_words(start)).map(|((index, graph), sentences)| {
            subgraph(graph, &positions[index].tensors, &state.facts, index, sentences)
        });
        let mut found = problems::find(candidate, device);
        let failure =
            state.facts.assumptions.is_resized().then(|| problems::first_failure(&state.model, &state.facts));
        if let Some(problem) =
            failure.flatten().and_then(|failure| found.iter_mut().find(|own| **own == failure))
        {
            problem.message = problems::with_remedy(&state.model, &state.facts, problem.message.clone());
        }
        let diagnostics = found.into_iter().map(|problem| Diagnostic {
            severity: problem.severity,
            subgraph: problem.subgraph,
            operator: problem.node.map(|id| positions[problem.subgraph].nodes[id.index()]),
            tensor: problem.tensor.map(|id| positions[problem.subgraph].tensors[id.index()]),
            device: problem.device,
            message: problem.message,
        });
        Report {
            format: state.model.format,
            subgraphs: subgraphs.collect(),
            diagnostics: diagnostics.collect(),
            cost: Cost::of(state),
        }
    }
}

/// By id, the index that a node or tensor would have in a saved file.
struct Positions {
    nodes: Vec<usize>,
    tensors: Vec<usize>,
}

impl Positions {
    fn of(graph: &Graph) -> Positions {
        let (mut nodes, mut tensors) = (vec![0; graph.node_id_limit()], vec![0; graph.tensor_id_limit()]);
        graph.order().into_iter().enumerate().for_each(|(position, id)| nodes[id.index()] = position);
        graph.tensors().enumerate().for_each(|(position, (id, _))| tensors[id.index()] = position);
        Positions { nodes, tensors }
    }
}

fn subgraph(
    graph: &Graph,
    positions: &[usize],
    facts: &Facts,
    index: usize,
    conditions_in_words: Vec<String>,
) -> SubgraphReport {
    let indices = |ids: &[TensorId]| ids.iter().map(|id| positions[id.index()]).collect();
    let operators = graph.order().into_iter().map(|id| graph.node(id)).map(|node| OperatorReport {
        op: node.op.to_string(),
        custom_code: (node.op == Op::CUSTOM).then(|| node.custom_code.to_string()),
        inputs: node.inputs.iter().map(|input| input.map_or(-1, |id| positions[id.index()] as i64)).collect(),
        outputs: indices(&node.outputs),
    });
    let tensors = graph.tensors().map(|(id, tensor)| {
        let fact = &facts.of(index)[id.index()];
        TensorReport {
            name: tensor.name.to_string(),
            dtype: fact.dtype.to_string(),
            shape: fact.shape.as_ref().map(|shape| shape.iter().map(Dimension::of).collect()),
            inferred: fact.is_inferred(),
            possibly_stale: facts.may_be_stale(fact),
        }
    });
    SubgraphReport {
        name: graph.name.to_string(),
        inputs: indices(graph.inputs()),
        outputs: indices(graph.outputs()),
        conditions: facts.conditions(index),
        conditions_in_words,
        operators: operators.collect(),
        tensors: tensors.collect(),
    }
}
