//! What a model tells about the values that an input expects: in its metadata, and by what it does with them.

use super::Normalization;
use crate::format::metadata::of_first_subgraph;
use crate::graph::{Graph, Node, TensorId};
use crate::ops::{Trait, definition};
use crate::passes::State;
use crate::schema::{DType, Gather, Op, Record};
use crate::tensor::{Array, Grid};

/// How many of the tensors that only carry an input's values are followed.
const MAX_FOLLOWED: usize = 32;

#[derive(Clone, Default)]
pub struct Expected {
    /// From the metadata.
    pub normalization: Option<Normalization>,
    pub sample_rate: Option<u32>,
    pub audio_channels: Option<u32>,
    /// The real values that it can hold, if it is quantized or the model quantizes it at once.
    pub range: Option<(f32, f32)>,
    /// Whether the model takes pixels of 0 to 255, since the input is plain bytes or is scaled down first.
    pub takes_bytes: bool,
    /// The rows of the smallest table that it is an index into.
    pub rows: Option<i64>,
}

impl Expected {
    pub fn of_inputs(state: &State, subgraph: usize) -> Vec<Expected> {
        let metadata = of_first_subgraph(&state.model).filter(|_| subgraph == 0);
        let described = metadata.as_ref().map_or(&[][..], |own| own.records("input_tensor_metadata"));
        let expected = |(position, &id): (usize, &TensorId)| {
            let mut expected = described.get(position).map(Expected::stated).unwrap_or_default();
            expected.follow(state, subgraph, id);
            expected
        };
        state.model.subgraphs[subgraph].inputs().iter().enumerate().map(expected).collect()
    }

    pub(super) fn stated(metadata: &Record) -> Expected {
        let mut options = metadata.records("process_units").iter().filter_map(|unit| unit.record("options"));
        let normalization = options.find(|options| options.table.name == "NormalizationOptions").map(|own| {
            Normalization::Custom { mean: own.floats("mean").to_vec(), deviation: own.floats("std").to_vec() }
        });
        let properties = metadata.record("content").and_then(|content| content.record("content_properties"));
        let audio = properties.filter(|properties| properties.table.name == "AudioProperties");
        let positive = |name| u32::try_from(audio?.int(name)).ok().filter(|&number| number > 0);
        Expected {
            normalization: normalization.filter(|stated| stated.range().is_some()),
            sample_rate: positive("sample_rate"),
            audio_channels: positive("channels"),
            ..Expected::default()
        }
    }

    /// Follows an input through the operators that leave its real values as they are.
    fn follow(&mut self, state: &State, subgraph: usize, input: TensorId) {
        let graph = &state.model.subgraphs[subgraph];
        self.takes_bytes = graph.tensor(input).dtype == DType::U8 && !graph.tensor(input).is_quantized();
        let (mut carriers, mut next) = (vec![input], 0);
        while let Some(&id) = carriers.get(next).filter(|_| next < MAX_FOLLOWED) {
            next += 1;
            let grid = Grid::of(graph.tensor(id), graph.tensor(id).dtype);
            let range = grid.map(|grid| (grid.low, grid.high));
            self.range = self.range.or(range.filter(|(low, high)| low < high && (high - low).is_finite()));
            for node in graph.readers(id).iter().map(|&reader| graph.node(reader)) {
                let rows = rows_indexed(state, subgraph, node, id);
                self.rows = self.rows.into_iter().chain(rows).min();
                self.takes_bytes |= scales_bytes_down(graph, node, id);
                let carries = definition(node).is(Trait::OnlyReshapes)
                    || [Op::CAST, Op::QUANTIZE, Op::DEQUANTIZE, Op::TRANSPOSE, Op::PAD].contains(&node.op);
                carriers.extend(node.outputs.first().filter(|_| carries && node.input(0) == Some(id)));
            }
        }
    }

    /// What suits both this input and its twin.
    pub fn with(&self, twin: &Expected) -> Expected {
        let shared = self.range.zip(twin.range).map(|(a, b)| (a.0.max(b.0), a.1.min(b.1)));
        Expected {
            normalization: self.normalization.clone().or_else(|| twin.normalization.clone()),
            sample_rate: self.sample_rate.or(twin.sample_rate),
            audio_channels: self.audio_channels.or(twin.audio_channels),
            range: shared.filter(|(low, high)| low < high).or(self.range).or(twin.range),
            takes_bytes: self.takes_bytes || twin.takes_bytes,
            rows: self.rows.into_iter().chain(twin.rows).min(),
        }
    }
}

fn rows_indexed(state: &State, subgraph: usize, node: &Node, indices: TensorId) -> Option<i64> {
    let dims = |position| state.facts.of(subgraph)[node.input(position)?.index()].shape.as_deref();
    let is_operand = |position| node.input(position) == Some(indices);
    let rows = match node.op {
        Op::GATHER if is_operand(1) => {
            let (dims, axis) = (dims(0)?, node.get(Gather::AXIS));
            dims.get(usize::try_from(if axis < 0 { axis + dims.len() as i64 } else { axis }).ok()?)?.as_int()
        }
        Op::GATHER_ND if is_operand(1) => {
            let depth = usize::try_from(dims(1)?.last()?.as_int()?).ok()?;
            dims(0)?.iter().take(depth).map(|dim| dim.as_int().unwrap_or(1)).min()
        }
        Op::EMBEDDING_LOOKUP if is_operand(0) => dims(1)?.first()?.as_int(),
        Op::ONE_HOT if is_operand(0) => {
            Some(scalar(&state.model.subgraphs[subgraph], node.input(1)?)? as i64)
        }
        _ => None,
    };
    rows.filter(|&rows| rows > 0)
}

/// Whether the node divides `pixels` by about 255 or 128, as a model does that has its own preprocessing.
fn scales_bytes_down(graph: &Graph, node: &Node, pixels: TensorId) -> bool {
    let constant = || scalar(graph, node.reads().find(|&other| other != pixels)?);
    let divisor = match node.op {
        Op::MUL => constant().map(f32::recip),
        Op::DIV if node.input(0) == Some(pixels) => constant(),
        _ => None,
    };
    divisor.is_some_and(|divisor| (126.0..=129.0).contains(&divisor) || (254.0..=257.0).contains(&divisor))
}

fn scalar(graph: &Graph, id: TensorId) -> Option<f32> {
    let tensor =
        Some(graph.tensor(id)).filter(|tensor| graph.is_constant(id) && tensor.element_count() == Some(1))?;
    Array::of_constant(tensor).ok()?.reals(tensor).ok()?.first().copied()
}
