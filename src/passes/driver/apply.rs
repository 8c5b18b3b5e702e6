//! Applies one rewrite, and takes it back unless it meets what every rewrite must.

use super::{Driver, Step, in_place, packed_weights};
use crate::graph::{Change, Graph, PatchError};
use crate::infer::Fact;
use crate::passes::prelude::*;

impl Driver {
    pub(super) fn apply(
        &mut self,
        pass: &'static Pass,
        subgraph: usize,
        anchor: NodeId,
        key: String,
        rewrite: Rewrite,
    ) -> Result<Step, Reason> {
        let Rewrite { patch, summary } = rewrite;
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
        {
            change.undo(graph);
            return Err(reason);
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
            verdict: None,
        };
        let facts = self.state.facts.of(subgraph);
        let redirected = step
            .redirections
            .iter()
            .zip(&expected)
            .map(|(&(from, to), expected)| (from, expected, &facts[to.index()]));
        let kept = step
            .facts
            .iter()
            .filter_map(|(id, before, after)| Some((id, before.filter(|_| !step.change.is_new(id))?, after)));
        let altered = kept.chain(redirected).find(|(_, before, after)| !agree(before, after));
        let failed = step.facts.iter().find_map(|(_, before, after)| {
            after.failure().filter(|_| before.is_none_or(|fact| fact.unknown_cause != after.unknown_cause))
        });
        let objection = match (failed, altered) {
            (Some(message), _) => {
                Some(Reason::new(anchor, format!("would become an operator that cannot run: {message}")))
            }
            (_, Some((id, ..))) => Some(Reason::new(id, "cannot be shown to keep its shape and type")),
            _ => None,
        };
        if let Some(reason) = objection {
            self.state.undo(&step);
            return Err(reason);
        }
        store_new_shapes(&mut self.state.model.subgraphs[subgraph], facts, &mut step.change);
        let misuse = packed_weights::find_misuse(&self.state, &step);
        let unwritten = &mut self.unwritten[subgraph];
        if let Some(reason) =
            misuse.or_else(|| in_place::find_overwrite(&mut self.state, &step, anchor, unwritten))
        {
            unwritten.forget();
            self.state.undo(&step);
            return Err(reason);
        }
        Ok(step)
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
        let mut operands = node.reads().chain(node.outputs.iter().copied());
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

/// Finds a new operator that the target format lacks.
fn find_foreign(change: &Change, anchor: NodeId, target: Format) -> Option<Reason> {
    let new_op = |(_, before, after): (_, Option<&Node>, Option<&Node>)| {
        after.map(|node| node.op).filter(|&op| before.is_none_or(|node| node.op != op))
    };
    let op = change.nodes().filter_map(new_op).find(|op| !op.exists_in(target))?;
    Some(
        Reason::new(
            anchor,
            format!("would become {op}, which exists only in Circle, and the target is {target}"),
        )
        .cured_by(Remedy::Target(Format::Circle)),
    )
}

/// Whether a tensor kept its type and shape. A symbol is named after the tensor that it starts at,
/// so one that is not an input's may be renamed by a rewrite, or become known.
fn agree(before: &Fact, after: &Fact) -> bool {
    let is_local = |dim: &Dim| dim.symbols().iter().any(|symbol| !symbol.is_input());
    let same_shape = match (&before.shape, &after.shape) {
        (Some(a), Some(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a == b || is_local(a))
        }
        (Some(_), None) => false,
        (None, _) => true,
    };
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
