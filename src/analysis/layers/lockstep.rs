//! Runs both models on one input, side by side, so that a value is kept only until both have used it.
//!
//! Each model runs twice. One run is left alone. In the other, each layer is fed A's values as B would store them.
//! Both fed layers thus get the same numbers, and the rounding of what they read is blamed on neither.

use std::collections::HashMap;

use super::Setup;
use super::layout::{is_stored_alike, stored_as};
use super::tally::{Sample, Tally};
use crate::exec::{Run, Stop};
use crate::graph::{NodeId, TensorId};
use crate::schema::DType;
use crate::tensor::{Array, Evaluated};

pub struct Lockstep {
    alone: [Run; 2],
    fed_b: Run,
    /// `None` if B stores all of A's values exactly, so that this run would be the one that is left alone.
    fed_a: Option<Run>,
    /// By side, how many nodes have run.
    done: [usize; 2],
    has_a_ended: bool,
    /// By layer, A's result when left alone and when fed, until B has its own.
    waiting: HashMap<usize, [Array; 2]>,
    /// By layer, what B's readers are fed, until the last of them has run.
    for_b: HashMap<usize, Array>,
    /// By node, the operands that a main operator of B had, until its layer is measured.
    operands: HashMap<NodeId, Vec<Option<Array>>>,
    /// The first layer that has not been measured.
    next: usize,
    pub stopped: Option<String>,
}

/// Whether storing the layer's result as B does can change it.
fn is_lossy(setup: &Setup, layer: usize) -> bool {
    let [a, b] = setup.places(layer);
    !is_stored_alike(a, b) && !matches!(b.0.dtype(b.1), DType::F32 | DType::F64)
}

/// A's value with no more precision than B has for it.
fn rounded(setup: &Setup, layer: usize, value: &Array) -> Array {
    let [a, b] = setup.places(layer);
    let there_and_back = || stored_as(&stored_as(value, a, b).ok()?, b, a).ok();
    is_lossy(setup, layer).then(there_and_back).flatten().unwrap_or_else(|| value.clone())
}

impl Lockstep {
    pub fn begin(setup: &Setup, inputs: &[Vec<Array>; 2]) -> Evaluated<Lockstep> {
        setup.interpreters.iter().flatten().for_each(|interpreter| interpreter.reset());
        let begin = |side: usize, run: usize| {
            setup.interpreters[side][run].begin(setup.sides[side].subgraph, inputs[side].clone())
        };
        let rounds = (0..setup.plan.layers.len()).any(|layer| is_lossy(setup, layer));
        let mut lockstep = Lockstep {
            alone: [begin(0, 0)?, begin(1, 0)?],
            fed_b: begin(1, 1)?,
            fed_a: rounds.then(|| begin(0, 1)).transpose()?,
            done: [0; 2],
            has_a_ended: false,
            waiting: HashMap::new(),
            for_b: HashMap::new(),
            operands: HashMap::new(),
            next: 0,
            stopped: None,
        };
        lockstep.keep_results_of_a(setup, setup.sides[0].graph().inputs());
        Ok(lockstep)
    }

    /// From 0 to 1.
    pub fn progress(&self, setup: &Setup) -> f64 {
        self.done[1] as f64 / setup.sides[1].order.len().max(1) as f64
    }

    /// Runs one operator or measures one layer. Says whether there is more to do.
    pub fn advance(&mut self, setup: &Setup, tallies: &mut [Tally]) -> bool {
        let Some(layer) = setup.plan.layers.get(self.next) else { return false };
        let is_due = |side: usize| self.done[side] < setup.sides[side].ready_after(layer.tensors[side]);
        if is_due(1) {
            return self.step_b(setup).map_err(|stop| self.note(setup, 1, &stop)).is_ok();
        }
        if is_due(0) && !self.has_a_ended {
            self.has_a_ended = self.step_a(setup).map_err(|stop| self.note(setup, 0, &stop)).is_err();
            return true;
        }
        // A layer whose values cannot be read as numbers is left out, and is not fed.
        self.measure(setup, &mut tallies[self.next]).ok();
        self.next += 1;
        !(self.has_a_ended && self.waiting.is_empty())
    }

    fn note(&mut self, setup: &Setup, side: usize, stop: &Stop) {
        let sentence = stop.describe(setup.sides[side].graph());
        self.stopped.get_or_insert(format!("In {}, {sentence}", super::LETTERS[side]));
    }

    fn step_a(&mut self, setup: &Setup) -> Result<(), Stop> {
        let node = setup.sides[0].order[self.done[0]];
        if let Some(fed) = &mut self.fed_a {
            for (operand, layer) in setup.feeds(0, node) {
                let value = self.alone[0].value(operand);
                value.into_iter().for_each(|value| fed.replace(operand, rounded(setup, layer, &value)));
            }
            // Rounding can make an operand invalid. The values that were left alone then serve.
            self.fed_a.take_if(|fed| fed.step().is_err());
        }
        self.alone[0].step()?;
        self.done[0] += 1;
        self.keep_results_of_a(setup, &setup.sides[0].node(node).outputs);
        Ok(())
    }

    fn keep_results_of_a(&mut self, setup: &Setup, results: &[TensorId]) {
        for &id in results {
            let Ok(alone) = self.alone[0].value(id) else { continue };
            for &layer in setup.plan.at(0, id) {
                let fed = match setup.plan.layers[layer].repeats[0] {
                    Some(earlier) => Some(rounded(setup, earlier, &alone)),
                    None => self.fed_a.as_ref().and_then(|run| run.value(id).ok()),
                };
                self.waiting.insert(layer, [alone.clone(), fed.unwrap_or_else(|| alone.clone())]);
            }
        }
    }

    fn step_b(&mut self, setup: &Setup) -> Result<(), Stop> {
        let b = &setup.sides[1];
        let node = b.order[self.done[1]];
        for (operand, layer) in setup.feeds(1, node) {
            self.for_b.get(&layer).into_iter().for_each(|value| self.fed_b.replace(operand, value.clone()));
        }
        self.alone[1].step()?;
        self.fed_b.step()?;
        self.done[1] += 1;
        if setup.is_main[node.index()] {
            let value = |id: &Option<TensorId>| self.fed_b.value(id.filter(|&id| b.varies(id))?).ok();
            self.operands.insert(node, b.node(node).inputs.iter().map(value).collect());
        }
        for operand in b.node(node).reads().filter(|&id| setup.unread_after[id.index()] <= self.done[1]) {
            setup.plan.at(1, operand).iter().for_each(|layer| drop(self.for_b.remove(layer)));
        }
        Ok(())
    }

    fn measure(&mut self, setup: &Setup, tally: &mut Tally) -> Evaluated<()> {
        let layer = &setup.plan.layers[self.next];
        let operands = layer.main.and_then(|[_, node]| self.operands.remove(&node));
        let Some([alone_a, fed_a]) = self.waiting.remove(&self.next) else { return Ok(()) };
        let fed_b = match layer.repeats[1].and_then(|earlier| self.for_b.get(&earlier)) {
            Some(value) => value.clone(),
            None => self.fed_b.value(layer.tensors[1])?,
        };
        let alone = [alone_a, self.alone[1].value(layer.tensors[1])?];
        let value = tally.add(setup, self.next, Sample { alone, fed: [fed_a, fed_b], operands })?;
        self.for_b.extend(value.map(|value| (self.next, value)));
        Ok(())
    }
}
