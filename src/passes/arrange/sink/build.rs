//! Writes the patch that moves a region to the inner layout. `mod.rs` explains "inner", "outer" and "twin".

use std::collections::BTreeMap;

use super::change::LayoutChange;
use super::region::{Exit, Member, OperandSource, Region};
use crate::passes::prelude::*;

pub fn patch(site: &Site, change: &LayoutChange, region: &Region) -> Attempt {
    let mut builder = Builder { site, change, region, draft: site.draft(), twins: BTreeMap::new() };
    for (&operand, &supply) in &region.supplies {
        let twin = builder.supply(operand, supply)?;
        builder.twins.insert(operand, twin);
    }
    for member in &region.members {
        builder.carry(member);
    }
    let passed = match &region.members[..] {
        [only] => only.found.to_string(),
        all => format!("{} operators", all.len()),
    };
    builder.draft.finish(format!("{} moved past {passed}", site.anchor))
}

struct Builder<'a> {
    site: &'a Site<'a>,
    change: &'a LayoutChange<'a>,
    region: &'a Region<'a>,
    draft: Draft<'a>,
    twins: BTreeMap<TensorId, TensorId>,
}

impl Builder<'_> {
    fn new_twin(&mut self, outer: TensorId) -> TensorId {
        self.draft.add_tensor(tensor_like(self.site, outer, "arranged"))
    }

    fn supply(&mut self, operand: TensorId, supply: OperandSource) -> Attempt<TensorId> {
        let shape = || self.site.shape(operand);
        let node = match (supply, self.change) {
            (OperandSource::Entry(twin) | OperandSource::Ready(twin), _) => return Ok(twin),
            (OperandSource::Constant(stored), _) => {
                let copy = self.rearranged(stored)?;
                let copy = self.draft.add_tensor(copy);
                if stored == operand {
                    return Ok(copy);
                }
                Node::new(Op::DEQUANTIZE, &[copy], &[])
            }
            (OperandSource::Converted, LayoutChange::Transpose { order })
                if shape()?.len() == order.len() =>
            {
                transpose(&mut self.draft, operand, &inverse(order))
            }
            (OperandSource::Converted, _) => {
                let sizes = self.change.inner_shape(shape()?).and_then(|twin| reshape_target(&twin));
                reshape(&mut self.draft, operand, &sizes.ok_or(NoMatch)?)
            }
        };
        let twin = self.new_twin(operand);
        self.draft.add_node(node.with_output(twin));
        Ok(twin)
    }

    fn rearranged(&self, constant: TensorId) -> Attempt<Tensor> {
        let shape = self.site.shape(constant)?;
        let (seen_as, order) = match self.change {
            LayoutChange::Transpose { order } => (at_rank(shape, order.len()), inverse(order)),
            LayoutChange::Reshape { inner, .. } => {
                (self.change.inner_shape(shape), (0..inner.len()).collect())
            }
        };
        let sizes = seen_as.and_then(|shape| reshape_target(&shape)).ok_or(NoMatch)?;
        let sizes: Vec<_> = sizes.into_iter().map(|size| size as i32).collect();
        transposed_constant(self.site, constant, &sizes, &order)
    }

    fn carry(&mut self, Member { found, carried }: &Member) {
        let mut node = carried.node.clone();
        for &position in &carried.data {
            node.inputs[position] = node.inputs[position].map(|operand| self.twins[&operand]);
        }
        for (position, values) in &carried.parameters {
            node.inputs[*position] = node.inputs[*position].map(|old| self.parameter(old, values));
        }
        match &carried.remaining {
            Some(order) if order.is_sorted() => self.draft.edit_node(found.id, node),
            Some(order) => {
                let reduced = self.new_twin(found.output());
                self.draft.edit_node(found.id, node.with_output(reduced));
                let restore = transpose(&mut self.draft, reduced, order);
                self.draft.add_node(restore.with_output(found.output()));
            }
            None => {
                let outputs = found.outputs.iter().map(|&result| self.twin_of_result(result)).collect();
                self.draft.edit_node(found.id, Node { outputs, ..node });
                found.outputs.iter().for_each(|&result| self.rewire_readers(result));
            }
        }
    }

    fn parameter(&mut self, old: TensorId, values: &[i64]) -> TensorId {
        let fact = self.site.fact(old);
        let sizes = fact.sizes().filter(|_| fact.element_count() == values.len() as i64);
        let shape =
            sizes.unwrap_or(vec![values.len() as i64]).into_iter().map(|size| size as i32).collect_vec();
        self.draft.add_tensor(Tensor::from_ints(&self.site.name("axes"), fact.dtype, &shape, values))
    }

    fn twin_of_result(&mut self, result: TensorId) -> TensorId {
        let exits = self.region.exits(self.site, self.change, result);
        let cancelled = exits.iter().find(|(_, exit)| *exit == Exit::Cancels);
        let twin = cancelled.map_or_else(|| self.new_twin(result), |(reader, _)| reader.output());
        self.twins.insert(result, twin);
        twin
    }

    fn rewire_readers(&mut self, result: TensorId) {
        let (exits, twin) = (self.region.exits(self.site, self.change, result), self.twins[&result]);
        if self.site.graph.is_exposed(result) || exits.iter().any(|(_, exit)| *exit == Exit::NeedsOuter) {
            self.draft.add_node(self.site.anchor.to_node().with_input(0, twin).with_output(result));
        }
        for (reader, _) in exits.into_iter().filter(|(_, exit)| *exit == Exit::Adapts) {
            let adapted = match (self.change, transposition(self.site, reader)) {
                (LayoutChange::Transpose { order }, Some((_, then))) => {
                    transpose(&mut self.draft, twin, &permuted(order, &then)).with_output(reader.output())
                }
                _ => reader.to_node().with_input(0, twin),
            };
            self.draft.edit_node(reader.id, adapted);
        }
    }
}
