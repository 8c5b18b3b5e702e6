//! Writes the float operators that take the place of the anchor.

use crate::passes::prelude::*;

pub struct Lowering<'a> {
    site: &'a Site<'a>,
    pub draft: Draft<'a>,
    /// The anchor's first operand.
    pub x: TensorId,
}

impl<'a> Lowering<'a> {
    /// Demands float32: the values in between would have no scale in a quantized model.
    pub fn new(site: &'a Site<'a>) -> Attempt<Lowering<'a>> {
        let x = site.anchor.input(0).ok_or(NoMatch)?;
        site.anchor.reads().chain([site.anchor.output()]).try_for_each(|id| site.ensure_float32(id))?;
        Ok(Lowering { site, draft: site.draft(), x })
    }

    pub fn node(&mut self, role: &str, node: Node) -> TensorId {
        self.draft.compute(role, node, self.x)
    }

    pub fn op(&mut self, role: &str, op: Op, operands: &[TensorId]) -> TensorId {
        self.node(role, Node::new(op, operands, &[]))
    }

    pub fn number(&mut self, role: &str, value: f64) -> TensorId {
        self.draft.floats(role, &[], &[value as f32])
    }

    /// `op` of a tensor and a number.
    pub fn with_number(&mut self, role: &str, op: Op, operand: TensorId, value: f64) -> TensorId {
        let number = self.number(&format!("{role}_by"), value);
        self.op(role, op, &[operand, number])
    }

    /// An operator whose second operand lists sizes or axes.
    pub fn with_ints(&mut self, role: &str, op: Op, operand: TensorId, values: &[i64]) -> Node {
        Node::new(op, &[operand, self.draft.ints(&format!("{role}_by"), values)], &[])
    }

    pub fn reshape(&mut self, role: &str, operand: TensorId, shape: &[i64]) -> TensorId {
        let node = self.with_ints(role, Op::RESHAPE, operand, shape);
        self.node(role, node)
    }

    /// A reduction that keeps its axes.
    pub fn reduce(&mut self, role: &str, op: Op, operand: TensorId, axes: &[i64]) -> TensorId {
        let node = self.with_ints(role, op, operand, axes).with(Reducer::KEEP_DIMS, true);
        self.node(role, node)
    }

    /// `last` takes over the anchor's output.
    pub fn finish(mut self, last: Node) -> Attempt {
        self.draft.add_node(last.with_output(self.site.anchor.output()));
        self.draft.finish(format!("{} spelled out in simpler operators", self.site.anchor))
    }
}
