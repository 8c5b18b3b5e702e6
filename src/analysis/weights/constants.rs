//! A subgraph's constants, and the values of one.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::analysis::weights::{Npy, ScalePlot, Scan, Selection, Statistics, Undecoded, Weights};
use crate::api::{Error, ErrorKind, Inspector};
use crate::graph::{Encoding, Graph, NodeId, TensorId};
use crate::ops::definition;
use crate::passes::State;
use crate::schema::Op;
use crate::view::details::Subject;

/// DENSIFY and DEQUANTIZE follow each other, but a damaged model may chain them in a circle.
const MOST_UNPACKINGS: usize = 4;
const MOST_IN_WINDOW: u64 = 1 << 16;
const LONGEST_IN_CELL: u64 = 256;

/// A subgraph at the step shown, or else at the one that it is compared with.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct WeightsScope {
    pub subgraph: usize,
    pub is_before: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Constant {
    pub index: u32,
    pub name: String,
    /// The short name that every panel shows.
    pub display_name: String,
    pub dtype: String,
    pub shape: Vec<i32>,
    /// Absent if the data is in a file that is not at hand.
    pub bytes: Option<u64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ConstantOperand {
    pub index: u32,
    pub role: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct WeightsSummary {
    pub constant: Constant,
    /// Why its values cannot be had.
    pub unreadable: Option<String>,
    /// How many elements the file holds, which in a sparse tensor is not all.
    pub stored_count: u64,
    /// Which elements share a scale, if it can be dequantized.
    pub quantization: Option<String>,
    /// Anything else that a reader of the values should know.
    pub notes: Vec<String>,
}

/// A box of values, in row-major order.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ValueWindow {
    pub starts: Vec<u64>,
    pub counts: Vec<u64>,
    pub texts: Vec<String>,
    pub numbers: Vec<f64>,
}

/// A constant whose values can be read.
pub struct OpenWeights {
    weights: Weights,
    /// Names it in errors.
    title: String,
}

impl Inspector {
    /// The largest first.
    pub(crate) fn constants(&self, scope: WeightsScope) -> Vec<Constant> {
        let Some(graph) = self.graph_in(scope) else { return Vec::new() };
        let ids = graph.tensors().map(|(id, _)| id).filter(|&id| graph.is_constant(id));
        let mut constants: Vec<_> = ids.map(|id| Constant::of(graph, id)).collect();
        constants.sort_by_key(|constant| Reverse(constant.bytes));
        constants
    }

    /// The constants that an operator reads, or that a tensor is, also through DEQUANTIZE and DENSIFY.
    pub(crate) fn constants_at(&self, scope: WeightsScope, subject: Subject) -> Vec<ConstantOperand> {
        let Some(graph) = self.graph_in(scope) else { return Vec::new() };
        let (node, own) = match subject {
            Subject::Node(id) => (graph.get_node(NodeId(id)), None),
            Subject::Tensor(id) => (None, graph.get_tensor(TensorId(id)).map(|_| TensorId(id))),
            Subject::Subgraph => (None, None),
        };
        let rule = node.map(|node| definition(node));
        let mut found = Vec::new();
        for (position, id) in node.map_or(&[own][..], |node| &node.inputs).iter().enumerate() {
            if let Some(constant) = id.and_then(|id| constant_behind(graph, id)) {
                let role = rule.map(|rule| rule.operand_name(position)).unwrap_or_default();
                found.push(ConstantOperand { index: constant.0, role });
            }
        }
        found
    }

    /// Reads none of the values.
    pub(crate) fn weights_summary(&self, scope: WeightsScope, index: u32) -> Result<WeightsSummary, Error> {
        let (graph, id) = self.constant(scope, index)?;
        let mut summary = WeightsSummary {
            constant: Constant::of(graph, id),
            unreadable: None,
            stored_count: 0,
            quantization: None,
            notes: Vec::new(),
        };
        let weights = match Weights::stored(graph, id) {
            Ok(weights) => weights,
            Err(cause) => {
                return Ok(WeightsSummary { unreadable: Some(format!("The tensor {cause}.")), ..summary });
            }
        };
        summary.stored_count = weights.stored_count();
        match weights.scales_in(graph, id) {
            Ok(scales) => summary.quantization = scales.map(|scales| scales.describe()),
            Err(cause) => summary.notes.push(format!("It cannot be dequantized: it {cause}.")),
        }
        let tensor = graph.tensor(id);
        if matches!(tensor.encoding, Encoding::Sparse(_)) {
            let (stored, all) = (summary.stored_count, weights.whole().count());
            summary
                .notes
                .push(format!("It is sparse: {stored} of {all} values are stored, and the rest are 0."));
        } else if let Some((bytes, needed)) = summary.constant.bytes.zip(tensor.dense_size())
            && bytes > needed
        {
            summary.notes.push(format!("Its shape accounts for only {needed} of its {bytes} bytes."));
        }
        Ok(summary)
    }

    pub(crate) fn weights(
        &self,
        scope: WeightsScope,
        index: u32,
        dequantize: bool,
    ) -> Result<OpenWeights, Error> {
        let (graph, id) = self.constant(scope, index)?;
        let title = graph.describe_tensor(id);
        let stored = Weights::stored(graph, id);
        match if dequantize { stored.and_then(|weights| weights.dequantized(graph, id)) } else { stored } {
            Ok(weights) => Ok(OpenWeights { weights, title }),
            Err(cause) => Err(refusal(&title, cause)),
        }
    }

    fn state_in(&self, scope: WeightsScope) -> &State {
        if scope.is_before { self.previous() } else { self.shown() }
    }

    fn graph_in(&self, scope: WeightsScope) -> Option<&Graph> {
        self.state_in(scope).model.subgraphs.get(scope.subgraph)
    }

    fn constant(&self, scope: WeightsScope, index: u32) -> Result<(&Graph, TensorId), Error> {
        let id = TensorId(index);
        let message = match self.graph_in(scope).filter(|graph| graph.get_tensor(id).is_some()) {
            Some(graph) if graph.is_constant(id) => return Ok((graph, id)),
            Some(graph) => match constant_behind(graph, id) {
                Some(TensorId(source)) => {
                    format!("Tensor t{index} is no constant, but is unpacked from t{source}.")
                }
                None => format!("Tensor t{index} is no constant, so the file holds no values for it."),
            },
            None => format!("There is no tensor t{index}."),
        };
        Err(Error::new(ErrorKind::WrongCall, message))
    }
}

impl Constant {
    fn of(graph: &Graph, id: TensorId) -> Constant {
        let tensor = graph.tensor(id);
        let stored = tensor.data.as_ref().map_or(0, |data| data.len());
        Constant {
            index: id.0,
            name: tensor.name.to_string(),
            display_name: graph.display_name(id),
            dtype: tensor.dtype.to_string(),
            shape: tensor.shape.clone(),
            bytes: (tensor.encoding != Encoding::External).then_some(stored),
        }
    }
}

fn constant_behind(graph: &Graph, mut id: TensorId) -> Option<TensorId> {
    for _ in 0..=MOST_UNPACKINGS {
        let Some(producer) = graph.producer(id) else { return graph.is_constant(id).then_some(id) };
        let node = graph.node(producer);
        id = node.input(0).filter(|_| matches!(node.op, Op::DEQUANTIZE | Op::DENSIFY))?;
    }
    None
}

fn refusal(title: &str, cause: Undecoded) -> Error {
    Error::new(ErrorKind::Unreadable, format!("Tensor {title} {cause}."))
}

impl OpenWeights {
    pub fn whole(&self) -> Selection {
        self.weights.whole()
    }

    /// The first `most` selected values, as text.
    pub fn texts(&self, selection: &Selection, most: u64, longest: u64) -> Result<Vec<String>, Error> {
        Ok(self.named(self.weights.values(selection, most, longest))?.0)
    }

    /// The box is cut to fit the tensor, and long strings are cut short.
    pub fn window(&self, starts: &[u32], counts: &[u32]) -> Result<ValueWindow, Error> {
        let selection = self.whole().window(starts, counts);
        let (texts, numbers) =
            self.named(self.weights.values(&selection, MOST_IN_WINDOW, LONGEST_IN_CELL))?;
        let starts = selection.spans.iter().map(|span| span.start).collect();
        Ok(ValueWindow { starts, counts: selection.shape(), texts, numbers })
    }

    pub fn scan(&self, selection: &Selection) -> Result<Scan, Error> {
        self.named(Scan::new(self.weights.clone(), selection.clone()))
    }

    /// A whole scan at once.
    pub fn statistics(&self, selection: &Selection) -> Result<Statistics, Error> {
        let mut scan = self.scan(selection)?;
        loop {
            if let Some(statistics) = self.named(scan.advance())? {
                return Ok(statistics);
            }
        }
    }

    /// `None` unless the values are dequantized.
    pub fn scale_plot(&self) -> Result<Option<ScalePlot>, Error> {
        self.named(self.weights.scales().map(|scales| scales.plot()).transpose())
    }

    pub fn npy(&self, selection: &Selection) -> Result<Npy, Error> {
        self.named(Npy::of(self.weights.clone(), selection.clone()))
    }

    fn named<T>(&self, result: Result<T, Undecoded>) -> Result<T, Error> {
        result.map_err(|cause| refusal(&self.title, cause))
    }
}
