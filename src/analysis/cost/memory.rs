//! Which tensors are alive while each operator runs, and when they take the most room.

use indexmap::IndexSet;

use super::{CostCounter, bytes};
use crate::graph::{NodeId, TensorId};
use crate::infer::Dim;

/// A longer `max(…)` helps no reader, and comparing its terms takes quadratic time.
const MAX_CANDIDATES: usize = 64;

/// A tensor is alive at these positions in the order of operators, and at all between them.
#[derive(Clone, Copy)]
pub struct Lifetime {
    pub tensor: TensorId,
    pub first: usize,
    pub last: usize,
}

/// The bytes that are alive at one moment.
#[derive(Clone)]
pub struct Live {
    /// The bytes of the tensors whose size is known.
    pub known: Dim,
    unknown_tensors: i64,
}

impl Live {
    pub fn bytes(&self) -> &Dim {
        if self.unknown_tensors == 0 { &self.known } else { &Dim::Unknown }
    }

    fn change(&mut self, bytes: &Dim, sign: i64) {
        match bytes {
            Dim::Unknown => self.unknown_tensors += sign,
            known => self.known.accumulate(known, sign),
        }
    }
}

impl CostCounter<'_> {
    pub fn lifetimes(&self, order: &[NodeId]) -> Vec<Lifetime> {
        let (graph, end) = (self.graph, order.len().saturating_sub(1));
        let mut lifetimes: Vec<Option<Lifetime>> = vec![None; graph.tensor_id_limit()];
        let mut alive_at = |tensor: TensorId, at: usize| {
            let life = lifetimes[tensor.index()].get_or_insert(Lifetime { tensor, first: at, last: at });
            (life.first, life.last) = (life.first.min(at), life.last.max(at));
        };
        for (position, &id) in order.iter().enumerate() {
            let node = graph.node(id);
            node.reads_and_writes().for_each(|id| alive_at(id, position));
        }
        for (id, tensor) in graph.tensors() {
            let is_read = !graph.readers(id).is_empty();
            // A signature exposes its inputs too, but nobody reads those afterwards.
            let lasts = graph.is_exposed(id) && !graph.is_input(id) || tensor.is_variable && is_read;
            let is_given = graph.producer(id).is_none() || tensor.is_variable;
            if graph.is_input(id) || is_given && (is_read || lasts) {
                alive_at(id, 0);
            }
            if lasts {
                alive_at(id, end);
            }
        }
        graph.outputs().iter().for_each(|&id| alive_at(id, end));
        lifetimes.into_iter().flatten().filter(|life| !graph.is_constant(life.tensor)).collect()
    }

    /// The live bytes while each operator runs. A graph without operators still has one entry.
    pub(super) fn live(&self, order: &[NodeId]) -> Vec<Live> {
        let mut changes = vec![Vec::new(); order.len().max(1) + 1];
        for Lifetime { tensor, first, last } in self.lifetimes(order) {
            let bytes = bytes(self.fact(tensor));
            changes[first].push((bytes.clone(), 1));
            changes[last + 1].push((bytes, -1));
        }
        changes.pop();
        let mut now = Live { known: Dim::Int(0), unknown_tensors: 0 };
        let mut live = Vec::with_capacity(changes.len());
        for changes in changes {
            changes.iter().for_each(|(bytes, sign)| now.change(bytes, *sign));
            live.push(now.clone());
        }
        live
    }
}

/// The candidates for the peak, which is their maximum. With dynamic sizes, several may each be the largest.
pub struct Peak(pub Vec<Dim>);

impl Peak {
    pub(super) fn of(live: &[Live]) -> Peak {
        let mut candidates = Vec::<Dim>::new();
        for sum in live.iter().map(Live::bytes).collect::<IndexSet<_>>() {
            if !candidates.iter().any(|candidate| candidate.covers(sum)) {
                candidates.retain(|candidate| !sum.covers(candidate));
                candidates.push(sum.clone());
            }
            if candidates.len() > MAX_CANDIDATES || candidates.last() == Some(&Dim::Unknown) {
                return Peak(vec![Dim::Unknown]);
            }
        }
        Peak(candidates)
    }
}
