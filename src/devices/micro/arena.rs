//! The arena, as Micro's planner lays it out.

use std::collections::HashMap;

use serde::Serialize;

use super::lifetimes::Lifetimes;
use super::memory::{aligned, description_bytes, tensor_bytes};
use super::planner::{self, Request};
use super::{kernels, offline_plan};
use crate::devices::prelude::*;
use crate::graph::{Encoding, Graph};

// The sizes of the interpreter's own structs in a 64-bit build. Those of a 32-bit build are no larger.
/// The allocators and the planner. They are those that record their use, which are the larger.
const ALLOCATORS: u64 = 104 + 72 + 272 + 16;
const PER_SUBGRAPH: u64 = 24;
const PER_TENSOR: u64 = 24;
const PER_OPERATOR: u64 = 64;
const PER_RESOURCE_VARIABLE: u64 = 40;
const PER_COMPRESSED_TENSOR: u64 = 40;
const POINTER: u64 = 8;
/// While operators are prepared, the head holds the scratch requests so far, and room for 12 more.
const SCRATCH_REQUEST: u64 = 16;
const SPARE_REQUESTS: u64 = 12;
/// Some kernels open up to three of their tensors a second time.
const REOPENED_TENSORS: u64 = 3 * 96;
/// Planning takes a record of each tensor and scratch buffer, and a second one of those that it places.
const LIFETIME_RECORD: u64 = 32;
const PLANNER_RECORD: u64 = 40;
/// For an arena that starts and ends off a multiple of 16, and for the padding between the records.
const ALIGNMENT_SLACK: u64 = 64;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Arena {
    /// The planned tensors and scratch buffers.
    pub head_bytes: u64,
    /// What stays for the whole run, at the arena's other end: variables, the kernels' data and the interpreter's own.
    pub persistent_bytes: u64,
    /// A size in which the model surely loads.
    pub enough_bytes: u64,
    /// The plan of the head.
    pub buffers: Vec<ArenaBuffer>,
}

/// A tensor or a scratch buffer in the head.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct ArenaBuffer {
    pub subgraph: usize,
    /// `None` for a scratch buffer.
    pub tensor: Option<u32>,
    /// The operator that writes the tensor, or that asked for the scratch buffer.
    pub operator: Option<u32>,
    pub offset: u64,
    pub bytes: u64,
    /// The first and last moment at which it is alive. Moment 0 is before the first operator, and each operator adds 1.
    /// So does entering a subgraph.
    pub first: u32,
    pub last: u32,
}

/// What loading a model asks of the arena, in the order in which Micro asks.
#[derive(Default)]
struct Demands {
    persistent: u64,
    /// The most that loading has needed at once, before the head is in use.
    peak: u64,
    requests: Vec<Request>,
    /// One for each request.
    buffers: Vec<ArenaBuffer>,
}

/// Custom operators that Micro lacks count as needing nothing. `None` if the calls of subgraphs cannot be followed.
pub fn plan(candidate: Candidate) -> Option<Arena> {
    let (graphs, lifetimes) = (&candidate.model.subgraphs, Lifetimes::of(candidate).ok()?);
    let operators: Vec<_> = (0..graphs.len()).flat_map(|subgraph| candidate.operators(subgraph)).collect();
    let tensor_count = graphs.iter().map(|graph| graph.tensors().count() as u64).sum::<u64>();
    let mut demands = Demands::default();
    demands.keep(ALLOCATORS + PER_SUBGRAPH * graphs.len() as u64);
    demands.keep(PER_TENSOR * tensor_count + PER_OPERATOR * operators.len() as u64);
    graphs.iter().for_each(|graph| demands.keep_compression_tables(graph));
    demands.keep_resource_variables(&operators);
    let scratch = demands.prepare(&operators);

    // Of buffers with one size the later is placed first, and scratch buffers come after all tensors.
    demands.add_tensors(candidate, &lifetimes);
    for &(op, bytes) in &scratch {
        let lifetime = lifetimes.operators[op.subgraph][op.id.index()];
        demands.request(
            op.subgraph,
            None,
            Some(op.id),
            Request { bytes: aligned(bytes), lifetime, fixed: None },
        );
    }
    let scratch_count = scratch.len() as u64;
    demands.keep(POINTER * scratch_count);
    demands.borrow(
        SCRATCH_REQUEST * (scratch_count + SPARE_REQUESTS)
            + POINTER * graphs.len() as u64
            + LIFETIME_RECORD * (tensor_count + scratch_count)
            + PLANNER_RECORD * demands.requests.len() as u64,
    );
    let main = graphs.first()?;
    for ports in [main.inputs(), main.outputs()] {
        demands.keep(POINTER * ports.len() as u64);
        demands.keep(ports.iter().map(|&id| description_bytes(candidate.tensor(0, id))).sum());
    }

    let Demands { persistent, peak, requests, mut buffers } = demands;
    buffers.iter_mut().zip(planner::offsets(&requests)).for_each(|(buffer, offset)| buffer.offset = offset);
    let head_bytes = buffers.iter().map(|buffer| buffer.offset + buffer.bytes).max().unwrap_or(0);
    let enough_bytes = (peak.max(head_bytes + persistent) + ALIGNMENT_SLACK).next_multiple_of(16);
    Some(Arena { head_bytes, persistent_bytes: persistent, enough_bytes, buffers })
}

/// The bytes of each resource variable, by its name.
pub fn resource_variables(operators: &[OpSignature]) -> HashMap<Text, u64> {
    let mut variables = HashMap::new();
    for op in operators.iter().filter(|op| op.op == Op::VAR_HANDLE) {
        let Ok(handle) = op.output(0) else { continue };
        let assignments = handle.readers().filter(|reader| reader.op == Op::ASSIGN_VARIABLE);
        let assigned = assignments.filter_map(|assignment| assignment.optional(1)).map(tensor_bytes).max();
        let bytes = variables.entry(op.get(VarHandle::SHARED_NAME)).or_insert(0);
        *bytes = assigned.unwrap_or(0).max(*bytes);
    }
    variables
}

impl Demands {
    fn keep(&mut self, bytes: u64) {
        self.persistent += aligned(bytes);
    }

    fn borrow(&mut self, bytes: u64) {
        self.peak = self.peak.max(self.persistent + bytes);
    }

    fn request(
        &mut self,
        subgraph: usize,
        tensor: Option<TensorId>,
        operator: Option<NodeId>,
        request: Request,
    ) {
        self.buffers.push(ArenaBuffer {
            subgraph,
            tensor: tensor.map(|id| id.0),
            operator: operator.map(|id| id.0),
            offset: 0,
            bytes: request.bytes,
            first: request.lifetime.first.max(0) as u32,
            last: request.lifetime.last.max(0) as u32,
        });
        self.requests.push(request);
    }

    fn keep_compression_tables(&mut self, graph: &Graph) {
        let compressed =
            graph.tensors().filter(|(_, tensor)| tensor.encoding == Encoding::Compressed).count();
        if compressed > 0 {
            self.keep(POINTER * graph.tensors().count() as u64 + PER_COMPRESSED_TENSOR * compressed as u64);
        }
    }

    fn keep_resource_variables(&mut self, operators: &[OpSignature]) {
        let variables = resource_variables(operators);
        if !variables.is_empty() {
            self.keep(2 * POINTER + PER_RESOURCE_VARIABLE * variables.len() as u64);
            variables.into_values().for_each(|bytes| self.keep(bytes));
        }
    }

    /// Parses every operator's options, then runs each `Init`, then each `Prepare`. Gives the scratch buffers.
    fn prepare<'a>(&mut self, operators: &'a [OpSignature<'a>]) -> Vec<(&'a OpSignature<'a>, u64)> {
        let known: Vec<_> = operators.iter().filter_map(|op| Some((op, kernels::find(op)?))).collect();
        // Options are packed closely. None is aligned to more than 8 bytes, or to more than its size allows.
        self.keep(known.iter().map(|(_, kernel)| u64::from(kernel.options_bytes)).fold(0, |used, bytes| {
            (used + bytes).next_multiple_of(if bytes == 0 { 1 } else { 1 << bytes.trailing_zeros().min(3) })
        }));
        known.iter().for_each(|(_, kernel)| self.keep(kernel.data_bytes.into()));
        let mut scratch = Vec::new();
        for (op, kernel) in known {
            let memory = kernel.needs(op);
            self.keep(memory.persistent);
            let opened = memory
                .temporary
                .unwrap_or_else(|| op.inputs().chain(op.outputs()).map(description_bytes).sum());
            scratch.extend(memory.scratch.into_iter().map(|bytes| (op, bytes)));
            self.borrow(
                SCRATCH_REQUEST * (scratch.len() as u64 + SPARE_REQUESTS) + opened + REOPENED_TENSORS,
            );
        }
        scratch
    }

    fn add_tensors(&mut self, candidate: Candidate, lifetimes: &Lifetimes) {
        let offline = offline_plan::offsets(candidate).ok().flatten();
        for (subgraph, graph) in candidate.model.subgraphs.iter().enumerate() {
            for (id, tensor) in graph.tensors() {
                let offset = offline.as_ref().and_then(|offsets| offsets[subgraph].get(id.index()));
                let fixed = offset.and_then(|&offset| u64::try_from(offset).ok());
                let producer = graph.producer(id);
                // A handle lives in its kernel's own data.
                let is_handle = producer.is_some_and(|producer| graph.node(producer).op == Op::VAR_HANDLE);
                if !tensor.is_variable && (tensor.data.is_some() || is_handle) {
                    continue;
                }
                let bytes = aligned(tensor_bytes(candidate.tensor(subgraph, id)));
                if tensor.is_variable && fixed.is_none() {
                    self.keep(bytes);
                } else if bytes > 0 {
                    let lifetime = lifetimes.tensors[subgraph][id.index()];
                    self.request(subgraph, Some(id), producer, Request { bytes, lifetime, fixed });
                }
            }
        }
    }
}
