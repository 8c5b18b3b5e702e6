//! A subgraph's constants, and the values of one.

use std::cmp::Reverse;

use serde::Serialize;

use super::{Npy, ScalePlot, Scan, Selection, Undecoded, Weights};
use crate::error::Error;
use crate::graph::{Encoding, Graph, Referent, Tensor, TensorId};
use crate::ops::definition;
use crate::schema::Op;

/// DENSIFY and DEQUANTIZE may follow each other, but a damaged model may chain them in a circle.
const MAX_UNPACKINGS: usize = 4;
const MAX_IN_WINDOW: u64 = 1 << 16;
const MAX_IN_SAMPLE: u64 = 1 << 20;
const LONGEST_IN_CELL: u64 = 256;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Constant {
    pub index: u32,
    pub name: String,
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

/// A tensor of a graph, and what holds its values: the tensor itself if it is a constant.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub graph: &'a Graph,
    pub id: TensorId,
    pub tensor: &'a Tensor,
}

/// A tensor whose values can be read.
pub struct OpenWeights {
    weights: Weights,
    /// The tensor's name in errors.
    title: String,
}

/// A subgraph's constants, the largest first.
pub fn list(graph: &Graph) -> Vec<Constant> {
    let ids = graph.tensors().map(|(id, _)| id).filter(|&id| graph.is_constant(id));
    let mut constants: Vec<_> =
        ids.map(|id| Constant::of(Values { graph, id, tensor: graph.tensor(id) })).collect();
    constants.sort_by_key(|constant| Reverse(constant.bytes));
    constants
}

/// The constants that an operator reads, or the one that a tensor is, also through DEQUANTIZE and DENSIFY.
pub fn behind(graph: &Graph, item: Referent) -> Vec<ConstantOperand> {
    let (node, own) = match item {
        Referent::Node(id) => (graph.get_node(id), None),
        Referent::Tensor(id) => (None, graph.get_tensor(id).map(|_| id)),
    };
    let rule = node.map(definition);
    let mut found = Vec::new();
    for (position, id) in node.map_or(&[own][..], |node| &node.inputs).iter().enumerate() {
        if let Some(constant) = id.and_then(|id| constant_behind(graph, id)) {
            let role = rule.map(|rule| rule.operand_name(position)).unwrap_or_default();
            found.push(ConstantOperand { index: constant.0, role });
        }
    }
    found
}

/// Describes a tensor without reading its values.
pub fn summary(values @ Values { graph, id, tensor }: Values) -> WeightsSummary {
    let mut summary = WeightsSummary {
        constant: Constant::of(values),
        unreadable: None,
        stored_count: 0,
        quantization: None,
        notes: Vec::new(),
    };
    let weights = match Weights::held_by(graph, id, tensor) {
        Ok(weights) => weights,
        Err(cause) => {
            return WeightsSummary { unreadable: Some(format!("The tensor {cause}.")), ..summary };
        }
    };
    summary.stored_count = weights.stored_count();
    match weights.scales_in(graph, id) {
        Ok(scales) => summary.quantization = scales.map(|scales| scales.describe()),
        Err(cause) => summary.notes.push(format!("It cannot be dequantized: it {cause}.")),
    }
    if matches!(tensor.encoding, Encoding::Sparse(_)) {
        let (stored, all) = (summary.stored_count, weights.whole().count());
        summary.notes.push(format!("It is sparse: {stored} of {all} values are stored, and the rest are 0."));
    } else if let Some((bytes, needed)) = summary.constant.bytes.zip(tensor.dense_size())
        && bytes > needed
    {
        summary.notes.push(format!("Its shape accounts for only {needed} of its {bytes} bytes."));
    }
    summary
}

pub fn open(Values { graph, id, tensor }: Values, dequantize: bool) -> Result<OpenWeights, Error> {
    let title = graph.describe_tensor(id);
    let stored = Weights::held_by(graph, id, tensor);
    match if dequantize { stored.and_then(|weights| weights.dequantized(graph, id)) } else { stored } {
        Ok(weights) => Ok(OpenWeights { weights, title }),
        Err(cause) => Err(refusal(&title, cause)),
    }
}

pub fn constant(graph: &Graph, index: u32) -> Result<Values<'_>, Error> {
    let id = TensorId(index);
    Err(Error::wrong_call(match graph.get_tensor(id).map(|_| constant_behind(graph, id)) {
        Some(_) if graph.is_constant(id) => return Ok(Values { graph, id, tensor: graph.tensor(id) }),
        Some(Some(source)) => format!("Tensor {id} is no constant, but is unpacked from {source}."),
        Some(None) => format!("Tensor {id} is no constant, so the file holds no values for it."),
        None => format!("There is no tensor {id}."),
    }))
}

impl Constant {
    pub(crate) fn of(Values { graph, id, tensor }: Values) -> Constant {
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
    for _ in 0..=MAX_UNPACKINGS {
        let Some(producer) = graph.producer(id) else { return graph.is_constant(id).then_some(id) };
        let node = graph.node(producer);
        id = node.input(0).filter(|_| matches!(node.op, Op::DEQUANTIZE | Op::DENSIFY))?;
    }
    None
}

fn refusal(title: &str, cause: Undecoded) -> Error {
    Error::unreadable(format!("Tensor {title} {cause}."))
}

impl OpenWeights {
    pub fn whole(&self) -> Selection {
        self.weights.whole()
    }

    /// A box of values. It is cut to fit the tensor, and long strings are cut short.
    pub fn window(&self, starts: &[u32], counts: &[u32]) -> Result<ValueWindow, Error> {
        let selection = self.whole().window(starts, counts);
        let (texts, numbers) = self.named(self.weights.values(&selection, MAX_IN_WINDOW, LONGEST_IN_CELL))?;
        let starts = selection.spans.iter().map(|span| span.start).collect();
        Ok(ValueWindow { starts, counts: selection.shape(), texts, numbers })
    }

    /// The numbers of a box, thinned out to at most `side` along each axis.
    pub fn sample(&self, starts: &[u32], counts: &[u32], side: u32) -> Result<Vec<f64>, Error> {
        let selection = self.whole().window(starts, counts).thinned(side.into());
        let codes = self.weights.codes(&selection.places(0, selection.count().min(MAX_IN_SAMPLE)));
        Ok(self.weights.numbers(&self.named(codes)?))
    }

    /// The first `most` selected values, as text.
    pub fn texts(&self, selection: &Selection, most: u64, longest: u64) -> Result<Vec<String>, Error> {
        Ok(self.named(self.weights.values(selection, most, longest))?.0)
    }

    pub fn scan(&self, selection: &Selection) -> Result<Scan, Error> {
        self.named(Scan::new(self.weights.clone(), selection.clone()))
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

/// For the command, which gets each answer in one call. The page reads piece by piece.
#[cfg(not(target_arch = "wasm32"))]
impl OpenWeights {
    /// Runs a scan to its end.
    pub fn statistics(&self, selection: &Selection) -> Result<super::statistics::Statistics, Error> {
        let mut scan = self.scan(selection)?;
        loop {
            if let Some(statistics) = self.named(scan.advance())? {
                return Ok(statistics);
            }
        }
    }
}
