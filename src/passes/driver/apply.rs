//! Applies one rewrite, and takes it back unless it meets what every rewrite must.

use super::device_guard::Review;
use super::{Driver, PassAt, Step, in_place, packed_weights, plan};
use crate::graph::{Change, Graph, PatchError};
use crate::infer::Fact;
use crate::passes::check;
use crate::passes::prelude::*;

impl Driver {
    pub(super) fn apply(&mut self, at: PassAt, key: String, rewrite: Rewrite) -> Attempt<Step> {
        let PassAt { pass, subgraph, anchor } = at;
        let Rewrite { patch, summary } = rewrite;
        // A rehearsal has compared the partitions already, though not the arenas.
        let is_rehearsed =
            self.plan.is_lowering(pass) && self.plan.device.is_some_and(|device| device.arena.is_none());
        if !is_rehearsed {
            self.guard.catch_up(&self.state);
        }
        let (graph, facts) = (&mut self.state.model.subgraphs[subgraph], self.state.facts.of(subgraph));
        let elsewhere = self.operators - graph.node_count();
        let redirections = patch.redirections().to_vec();
        let expected: Vec<_> = redirections.iter().map(|(from, _)| facts[from.index()].clone()).collect();
        let change = Change::apply(graph, patch, anchor, |graph, node| self.effects.has(graph, node))
            .map_err(|flaw| match flaw {
                PatchError::StillNeeded(id) => Reason::new(id, "is needed elsewhere too"),
                PatchError::OutOfOrder => {
                    Reason::new(anchor, "would have to run before its operands are ready")
                }
            })?;
        if let Some(reason) = find_untouchable(graph, facts, &change)
            .or_else(|| find_foreign(&change, anchor, self.plan.target))
            .or_else(|| find_unplanned(&change, anchor, self.needing_plan.as_ref()?))
        {
            change.undo(graph);
            return Err(reason.into());
        }

        let facts = self.state.facts.follow(&self.state.model, subgraph, &change);
        let operators = elsewhere + self.state.model.subgraphs[subgraph].node_count();
        let mut step = Step {
            pass,
            subgraph,
            key,
            summary,
            operators,
            change,
            redirections,
            facts,
            ranges: Vec::new(),
            harms: Vec::new(),
            verdict: None,
        };
        let facts = self.state.facts.of(subgraph);
        if let Some(reason) = find_altered(&step, facts, &expected, anchor) {
            self.state.undo(&step);
            return Err(reason.into());
        }
        store_new_shapes(&mut self.state.model.subgraphs[subgraph], facts, &mut step.change);
        let review = match is_rehearsed {
            true => self.guard.review_operators(&self.state, &step),
            false => self.guard.review(&self.state, &step, !self.plan.held_back.contains(&pass)),
        };
        let admitted = self.admit_on_devices(&mut step, anchor, &review).and_then(|()| {
            self.admit(&mut step, anchor)
                .inspect_err(|_| self.unwritten[subgraph].forget())
                .map_err(Miss::from)
        });
        if let Err(miss) = admitted {
            self.guard.take_back(review);
            self.state.undo(&step);
            return Err(miss);
        }
        self.guard.keep(review);
        Ok(step)
    }

    /// A pass that the user named may harm some devices, and its step then says which.
    fn admit_on_devices(&self, step: &mut Step, anchor: NodeId, review: &Review) -> Attempt<()> {
        if self.plan.is_lowering(step.pass) {
            return self.admit_lowering(step, anchor, review);
        }
        // That no runtime takes one of Circle's own operators is a reason to lower it.
        let is_litert = |node: &Node| node.op.exists_in(Format::Tflite);
        let refused = step
            .change
            .nodes()
            .filter(|(_, before, _)| before.is_some_and(is_litert))
            .find_map(|(id, ..)| Some((id, review.refused_by_all(id)?)));
        if let Some((id, refusal)) = refused {
            return blocked(id, format_args!("cannot run as it is: {}", refusal.rule));
        }
        if let Some(harm) = review.harm_to_all() {
            return Err(Reason::held_back(anchor, harm).into());
        }
        if let Some(harm) = review.harms().next().filter(|_| self.plan.held_back.contains(&step.pass)) {
            let elsewhere = review.unharmed().filter(|_| self.plan.device.is_none());
            let remedy =
                elsewhere.map_or(Remedy::Insist(step.pass.name), |device| Remedy::Device(device.name));
            return Err(Reason::held_back(anchor, harm).cured_by(remedy).into());
        }
        review.harms().for_each(|harm| step.note_harm(harm));
        Ok(())
    }

    /// The costly tests of an applied step: what kernels make of it, the file's growth, and the check of its results.
    fn admit(&mut self, step: &mut Step, anchor: NodeId) -> Result<(), Reason> {
        packed_weights::find_misuse(&self.state, step)
            .or_else(|| {
                in_place::find_overwrite(&mut self.state, step, anchor, &mut self.unwritten[step.subgraph])
            })
            .map_or(Ok(()), Err)?;
        let growth = self.growth.of(&step.change);
        if step.pass.is_default() && !self.growth.allows(&growth) {
            self.growth.refuse(growth);
            return Err(Reason::new(anchor, "would make the file grow by more than the default passes may"));
        }
        let ranges = &mut self.ranges[step.subgraph];
        let rewritten = step.rewritten().filter_map(|(_, _, after)| after).flat_map(|node| &node.outputs);
        rewritten.copied().chain(step.change.tensors().map(|(id, ..)| id)).for_each(|id| ranges.forget(id));
        step.ranges = check::operand_ranges(&self.state, step, ranges);
        if self.plan.checks {
            let verdict = check(&self.state, step).map_err(|fault| {
                self.plan.failed.insert(step.key.clone(), fault.clone());
                plan::failure(anchor, &fault)
            })?;
            step.verdict = Some(verdict);
        }
        if let Some(device) = self.plan.device.filter(|_| self.plan.is_lowering(step.pass)) {
            step.summary += &format!(", for {}", device.title);
            if growth.bytes > 0 {
                step.summary += &format!(". The file grows by about {} bytes", growth.bytes);
            }
        }
        self.growth.record(growth, step.pass.is_default());
        Ok(())
    }
}

/// Finds a touched node that is broken, that we do not fully understand, or whose timing matters.
fn find_untouchable(graph: &Graph, facts: &[Fact], change: &Change) -> Option<Reason> {
    let tensor = |id: TensorId| graph.get_tensor(id).or_else(|| change.tensor_before(id));
    let fault = |id: TensorId| {
        if tensor(id).is_some_and(|tensor| tensor.is_variable) || graph.is_written_twice(id) {
            Some("changes while the model runs, so its readers must stay as they are")
        } else if graph.is_read_early(id) {
            Some("is read before it is written, so its readers must stay as they are")
        } else {
            let is_short = tensor(id).is_some_and(Tensor::lacks_some_data);
            is_short.then_some("has too little data for its shape, so its readers must stay as they are")
        }
    };
    let inspect = |id: NodeId, node: &Node| {
        let mut operands = node.reads_and_writes();
        if node.is_damaged {
            Some(Reason::new(id, "is damaged"))
        } else if let Some(message) = node.outputs.iter().find_map(|output| facts[output.index()].failure()) {
            Some(Reason::new(id, format!("cannot run as it is: {message}")))
        } else if !node.unknown.is_empty() {
            Some(Reason::new(id, "has fields that are newer than Fuselens knows"))
        } else {
            operands.find_map(|operand| Some(Reason::new(operand, fault(operand)?)))
        }
    };
    change.nodes().find_map(|(id, before, _)| inspect(id, before?))
}

/// A memory plan outlasts only a step that does nothing but remove.
fn find_unplanned(change: &Change, anchor: NodeId, compiled: &str) -> Option<Reason> {
    let writes = change.nodes().any(|(.., after)| after.is_some())
        || change.tensors().any(|(.., after)| after.is_some());
    writes.then(|| {
        Reason::new(
            anchor,
            format!("would outdate the memory plan, whose addresses are in the code of {compiled}"),
        )
    })
}

/// Finds a new operator that the target format lacks.
fn find_foreign(change: &Change, anchor: NodeId, target: Format) -> Option<Reason> {
    let new_op = |(_, before, after): (_, Option<&Node>, Option<&Node>)| {
        after.map(|node| node.op).filter(|&op| before.is_none_or(|node| node.op != op))
    };
    let op = change.nodes().filter_map(new_op).find(|op| !op.exists_in(target))?;
    let predicate = format!("would become {op}, which exists only in Circle, and the target is {target}");
    Some(Reason::new(anchor, predicate).cured_by(Remedy::Target(Format::Circle)))
}

/// Finds an operator that no longer runs, or a tensor whose shape or type changed. `expected` has the facts of the
/// redirected tensors as they were.
fn find_altered(step: &Step, facts: &[Fact], expected: &[Fact], anchor: NodeId) -> Option<Reason> {
    let failed = step.facts.iter().find_map(|(_, before, after)| {
        after.failure().filter(|_| before.is_none_or(|fact| fact.unknown_cause != after.unknown_cause))
    });
    if let Some(message) = failed {
        return Some(Reason::new(anchor, format!("would become an operator that cannot run: {message}")));
    }
    let old = step.facts.iter().filter(|&(id, ..)| !step.change.is_new(id));
    let kept = old.filter_map(|(id, before, after)| Some((id, before?, after)));
    let redirected = step.redirections.iter().zip(expected);
    let redirected = redirected.map(|(&(from, to), expected)| (from, expected, &facts[to.index()]));
    let (id, ..) = kept.chain(redirected).find(|(_, before, after)| !agree(before, after))?;
    Some(Reason::new(id, "cannot be shown to keep its shape and type"))
}

/// Whether a tensor kept its type and shape. A symbol is named after the tensor that it starts at,
/// so one that is not an input's may be renamed by a rewrite, or become known.
fn agree(before: &Fact, after: &Fact) -> bool {
    let keeps = |(a, b): (&Dim, &Dim)| a == b || !a.follows_from_inputs();
    let same_shape = before.shape.as_ref().is_none_or(|a| {
        after.shape.as_ref().is_some_and(|b| a.len() == b.len() && a.iter().zip(b.iter()).all(keeps))
    });
    before.dtype == after.dtype && same_shape
}

/// A rewrite leaves the shapes of its new tensors to inference.
fn store_new_shapes(graph: &mut Graph, facts: &[Fact], change: &mut Change) {
    let computed =
        change.tensors().filter(|(id, before, _)| before.is_none() && graph.producer(*id).is_some());
    let restated: Vec<_> =
        computed.filter_map(|(id, _, after)| Some((id, facts[id.index()].restate(after?)))).collect();
    for (id, tensor) in restated {
        change.set_tensor(graph, id, Some(tensor));
    }
}
