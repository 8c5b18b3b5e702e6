//! Where two models part: the error of each layer of B against A, by itself and accumulated.
//!
//! Tensors that hold the same thing are paired (`pairing`), which cuts both models into layers (`plan`). They run
//! side by side (`lockstep`), and each layer sums its errors over the inputs (`tally`). From those sums come its
//! likely `cause`, and the `ranking`. Side 0 is A, the reference, and side 1 is B.

mod cause;
mod constants;
mod gap;
mod layout;
mod lockstep;
mod pairing;
mod plan;
mod ranking;
mod report;
mod side;
mod tally;
#[cfg(test)]
mod tests;

use std::rc::Rc;

pub use report::LayerErrors;
#[cfg(not(target_arch = "wasm32"))]
pub use {gap::EXACT_DB, report::LayerError};

use super::diff::Correspondence;
use crate::exec::Interpreter;
use crate::feed::Fed;
use crate::graph::{NodeId, TensorId};
use crate::passes::State;
use crate::tensor::{Array, Evaluated};
use gap::{FLOAT_DB, POOR_DB};
use layout::Place;
use lockstep::Lockstep;
use pairing::Pairing;
use plan::Plan;
use side::Side;
use tally::Tally;

const LETTERS: [&str; 2] = ["A", "B"];
/// How often the first input is run again after false pairs were dropped.
const MAX_RETRIES: usize = 3;
/// By how many decibels feeding must make a layer worse to show that a pair is false: if that leaves it poor, and if not.
const CONTRADICTING_DB: [f64; 2] = [10.0, 40.0];

/// All that stays the same from one input to the next.
pub struct Setup {
    sides: [Side; 2],
    /// By side, for the run that is left alone and for the one that is fed.
    interpreters: [[Interpreter; 2]; 2],
    pairing: Pairing,
    plan: Plan,
    /// By B's node id, whether it is a layer's main operator.
    is_main: Vec<bool>,
    /// By B's tensor id, see [`Side::unread_after`].
    unread_after: Vec<usize>,
}

impl Setup {
    fn new(sides: [Side; 2], pairing: Pairing) -> Setup {
        let interpreters = sides.each_ref().map(|side| {
            let new = || Interpreter::new(side.state.model.subgraphs.clone());
            let alone = new();
            // Clones share their packed weights, but also their variables.
            [if side.has_state { new() } else { alone.clone() }, alone]
        });
        let mut unread_after = vec![0; sides[1].graph().tensor_id_limit()];
        pairing.tensors.iter().for_each(|&[_, b]| unread_after[b.index()] = sides[1].unread_after(b));
        let plan = Plan::new(&sides, &pairing);
        let mut setup = Setup { sides, interpreters, pairing, plan, is_main: Vec::new(), unread_after };
        setup.mark_main_operators();
        setup
    }

    fn mark_main_operators(&mut self) {
        self.is_main = vec![false; self.sides[1].graph().node_id_limit()];
        let mains = self.plan.layers.iter().filter_map(|layer| layer.main);
        mains.for_each(|[_, b]| self.is_main[b.index()] = true);
    }

    fn places(&self, layer: usize) -> [Place<'_>; 2] {
        [0, 1].map(|side| (&self.sides[side], self.plan.layers[layer].tensors[side]))
    }

    fn feeds(&self, side: usize, node: NodeId) -> Vec<(TensorId, usize)> {
        self.plan.feeds(&self.sides, &self.pairing, side, node)
    }

    /// Drops the pairs that the values contradict, and says whether there were any.
    ///
    /// If two tensors differ widely, and B's next layer is right without A's values but wrong with them, the two
    /// never held the same thing. A converter has moved a scale or an activation across them.
    fn drop_false_pairs(&mut self, tallies: &[Tally]) -> bool {
        let layers = &self.plan.layers;
        let total = |at: usize| tallies[at].total.snr_db();
        let is_far_below = |ratio: f64, proof: f64| {
            let margin = CONTRADICTING_DB[usize::from(ratio >= POOR_DB)];
            proof >= POOR_DB.max(ratio + margin) && ratio < FLOAT_DB
        };
        // For a false pair, the ratio of the later layer that shows it to be false.
        let mut proofs = vec![None; layers.len()];
        for (at, layer) in layers.iter().enumerate().rev() {
            let is_contradicting = is_far_below(tallies[at].own.snr_db(), total(at));
            let Some(proof) = proofs[at].or(is_contradicting.then(|| total(at))) else { continue };
            for &source in layer.sources.iter().filter(|&&source| is_far_below(total(source), proof)) {
                proofs[source] = Some(proof);
            }
        }
        if proofs.iter().all(Option::is_none) {
            return false;
        }
        let kept = layers.iter().zip(proofs).filter(|(_, proof)| proof.is_none());
        self.pairing.tensors = kept.map(|(layer, _)| layer.tensors).collect();
        self.plan = Plan::new(&self.sides, &self.pairing);
        self.mark_main_operators();
        true
    }
}

/// Compares two models on one input after another. Its memory does not grow with their number.
pub struct LayerComparer {
    setup: Setup,
    tallies: Vec<Tally>,
    /// The input that is being run, by side.
    current: Option<(Lockstep, [Vec<Array>; 2])>,
    runs: usize,
    retries: usize,
    /// Whether any input came from a file.
    has_real_input: bool,
    stopped: Option<String>,
}

impl LayerComparer {
    /// For two subgraphs that `diff` has paired.
    pub fn of_files(models: [(Rc<State>, usize); 2], pair: &Correspondence) -> LayerComparer {
        let sides = models.map(|(state, subgraph)| Side::new(state, subgraph));
        let pairing = Pairing::by_diff(&sides, pair);
        LayerComparer::new(Setup::new(sides, pairing))
    }

    /// For one model at two steps. Both must have the subgraph.
    pub fn of_steps(states: [Rc<State>; 2], subgraph: usize) -> LayerComparer {
        let sides = states.map(|state| Side::new(state, subgraph));
        let pairing = Pairing::by_id(&sides);
        LayerComparer::new(Setup::new(sides, pairing))
    }

    fn new(setup: Setup) -> LayerComparer {
        let tallies = setup.plan.layers.iter().map(|_| Tally::default()).collect();
        LayerComparer {
            setup,
            tallies,
            current: None,
            runs: 0,
            retries: 0,
            has_real_input: false,
            stopped: None,
        }
    }

    /// Begins with the next input, which each model gets in its own order and types. Variables start afresh.
    pub fn begin(&mut self, inputs: &[Vec<Fed>; 2]) -> Evaluated<()> {
        self.has_real_input |= inputs[0].iter().any(|fed| fed.file.is_some());
        self.start(inputs.each_ref().map(|inputs| inputs.iter().map(|fed| fed.array.clone()).collect()))
    }

    fn start(&mut self, inputs: [Vec<Array>; 2]) -> Evaluated<()> {
        self.current = Some((Lockstep::begin(&self.setup, &inputs)?, inputs));
        Ok(())
    }

    /// Does one operator's worth of work. Gives how far this input has come, from 0 to 1, or `None` once it is done.
    pub fn advance(&mut self) -> Option<f64> {
        let (lockstep, _) = self.current.as_mut()?;
        if lockstep.advance(&self.setup, &mut self.tallies) {
            return Some(lockstep.progress(&self.setup));
        }
        let (lockstep, inputs) = self.current.take()?;
        if self.runs == 0 && self.retries < MAX_RETRIES && self.setup.drop_false_pairs(&self.tallies) {
            self.retries += 1;
            self.tallies = self.setup.plan.layers.iter().map(|_| Tally::default()).collect();
            return self.start(inputs).ok().map(|()| 0.0);
        }
        self.stopped = self.stopped.take().or(lockstep.stopped);
        self.runs += 1;
        None
    }

    #[cfg(any(test, not(target_arch = "wasm32")))]
    pub fn limit_to(&self, budget: crate::exec::Budget) {
        self.setup.interpreters.iter().flatten().for_each(|interpreter| interpreter.limit_to(budget));
    }

    pub fn report(&self) -> LayerErrors {
        LayerErrors::of(self)
    }
}
