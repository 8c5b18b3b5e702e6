//! Puts a short chain of operators in the place of a formula.

use super::formula::Formula;
use crate::passes::prelude::*;

pub struct Substitute<'a> {
    pub site: &'a Site<'a>,
    pub draft: Draft<'a>,
    x: TensorId,
    /// The chain's operators. Each takes the result of the one before as its first operand.
    pub stages: Vec<Node>,
    /// Operators that prepare the other operands.
    preparations: Vec<Node>,
}

impl<'a> Substitute<'a> {
    pub fn new(site: &'a Site<'a>, x: TensorId) -> Substitute<'a> {
        Substitute { site, draft: site.draft(), x, stages: Vec::new(), preparations: Vec::new() }
    }

    /// Appends an operator, whose first operand is the value so far.
    pub fn then(&mut self, op: Op, others: &[TensorId], options: impl FnOnce(Node) -> Node) {
        self.stages.push(options(Node::new(op, &[&[self.x], others].concat(), &[])));
    }

    /// Appends a MUL, unless the factor is 1. A layer next to it can absorb it later.
    pub fn scale(&mut self, formula: &Formula, role: &str, factor: f64) {
        if !formula.is_near(factor, 1.0) {
            let factor = self.draft.floats(role, &[], &[factor as f32]);
            self.then(Op::MUL, &[factor], |node| node);
        }
    }

    pub fn prepare(&mut self, role: &str, node: Node) -> TensorId {
        self.preparations.push(node.clone());
        self.draft.compute(role, node, self.x)
    }

    /// Writes the patch, keeping the anchor's activation and output. Fails unless it saves an operator.
    pub fn finish(mut self, result: Op) -> Attempt {
        let (site, anchor) = (self.site, self.site.anchor);
        self.keep_activation()?;
        let new_nodes = || self.stages.iter().chain(&self.preparations);
        let kept: Vec<_> = new_nodes().flat_map(Node::reads).collect();
        let (freed, shared) = find_freed(site, &kept);
        if freed.len() <= new_nodes().count() {
            return match shared {
                Some(id) => blocked(id, "is needed elsewhere too, so no operator would be saved"),
                None if new_nodes().count() == 1 => Err(NoMatch),
                None => blocked(anchor.id, format_args!("would need no fewer operators as {result}")),
            };
        }
        // `fuse-softmax` accepts the huge logits of a mask, and checks their range itself.
        if result != Op::SOFTMAX {
            site.ensure_far_from_overflow(self.x)?;
        }
        let lacks_epsilon = |node: &Node| {
            matches!(node.op, Op::INSTANCE_NORM | Op::RMS_NORM) && node.get(Norm::EPSILON) < f32::MIN_POSITIVE
        };
        let may_give_nan = self.stages.iter().any(lacks_epsilon) && !site.range(anchor.output()).may_be_nan;
        ensure(!may_give_nan, anchor.id, "has no epsilon, so a variance of 0 would give NaN")?;
        // The driver keeps unused custom operators, which may have effects, so Erf is removed here.
        for &id in freed.iter().filter(|&&id| super::gelu::is_error_function(site.graph.node(id))) {
            self.draft.remove_node(id);
        }
        let last = self.stages.pop().ok_or(NoMatch)?;
        let mut value = self.x;
        for (at, stage) in self.stages.iter().enumerate() {
            let is_repeat = self.stages[..at].iter().any(|earlier| earlier.op == stage.op);
            let role = stage.title().to_ascii_lowercase() + if is_repeat { "_back" } else { "" };
            value = self.draft.compute(&role, stage.clone().with_input(0, value), self.x);
        }
        self.draft.add_node(last.with_input(0, value).with_output(anchor.output()));
        self.draft.finish(format!("The {} operators that end at {anchor} became {result}", freed.len()))
    }

    fn keep_activation(&mut self) -> Attempt<()> {
        let (anchor, activation) = (self.site.anchor, self.site.anchor.activation());
        if activation.is_none() {
            return Ok(());
        }
        self.site.ensure_portable_activation(anchor)?;
        let computes = |op| op != Op::TRANSPOSE && !definition_for(op).is(Trait::OnlyReshapes);
        match self.stages.iter_mut().rfind(|stage| computes(stage.op)) {
            Some(stage) if definition_for(stage.op).activation.applies_clamps() => {
                *stage = stage.clone().with_activation(activation);
            }
            _ => {
                let op = activation.bounds().and_then(clamp_with).ok_or(NoMatch)?;
                self.then(op, &[], |node| node);
            }
        }
        Ok(())
    }
}

/// The operators that only the anchor needs, up to `kept`, and a value on the way that others need too.
fn find_freed(site: &Site, kept: &[TensorId]) -> (Vec<NodeId>, Option<TensorId>) {
    let (mut freed, mut shared) = (vec![site.anchor.id], Vec::new());
    let mut pending: Vec<_> = site.anchor.reads().collect();
    while let Some(id) = pending.pop() {
        let is_inner = !kept.contains(&id) && !site.is_constant(id);
        let Some(node) = site.producer(id).filter(|node| is_inner && !freed.contains(&node.id)) else {
            continue;
        };
        let is_needed = |output: &TensorId| {
            kept.contains(output)
                || site.graph.is_exposed(*output)
                || site.graph.readers(*output).iter().any(|reader| !freed.contains(reader))
        };
        if node.outputs.iter().any(is_needed) {
            shared.push((node.id, id));
        } else {
            freed.push(node.id);
            pending.extend(node.reads());
        }
    }
    let shared = shared.into_iter().find(|(node, _)| !freed.contains(node)).map(|(_, id)| id);
    (freed, shared)
}

/// A formula may be complete at several operators in a row, as a norm is before and after its gamma.
/// This rewrites at the last of them where that works, and reports an obstacle at the first only.
pub fn rewrite_at_last_match(site: &Site, attempt: fn(&Site) -> Attempt) -> Attempt {
    let attempt_at = |node: Option<MatchedNode>| {
        let anchor = node.filter(|node| node.is(Trait::Arithmetic)).ok_or(NoMatch)?;
        attempt(&Site { anchor, ..*site })
    };
    let outcome = attempt(site);
    let output = site.anchor.output();
    let is_superseded = match (&outcome, site.graph.readers(output)) {
        (Ok(_), &[reader]) if !site.graph.is_exposed(output) => {
            attempt_at(MatchedNode::at(site.graph, reader)).is_ok()
        }
        (Err(Miss::Blocked(_)), _) => {
            site.anchor.reads().any(|operand| !matches!(attempt_at(site.producer(operand)), Err(NoMatch)))
        }
        _ => false,
    };
    if is_superseded { Err(NoMatch) } else { outcome }
}
