//! A part at the input sizes that the user gave.

use super::FailureCheck;
use super::plan::Plan;
use crate::graph::{Model, Tensor};
use crate::infer::{Assumptions, Facts, Size};

impl Plan<'_> {
    /// Infers the part by itself, so that nothing which was cut away has a say in its shapes.
    ///
    /// `part` comes with its inputs at their new sizes. `opened` has the old ones, which tell what changed.
    pub fn resize(
        &self,
        part: &mut Model,
        whole: &Facts,
        opened: &Model,
        failure: FailureCheck,
    ) -> Result<(), String> {
        let mut assumptions =
            Assumptions { rules: whole.assumptions.rules.clone(), ..Assumptions::default() };
        let mut unresized = part.clone();
        for &id in &self.inputs {
            let new = part.subgraphs[0].tensor(id);
            let sizes = Size::stored(new);
            let Some(old) = opened.subgraphs[self.subgraphs[0]].get_tensor(id) else { continue };
            if old.shape.len() == sizes.len() {
                // A dynamic dimension takes its placeholder from the stored shape.
                let stored = |((size, old), new): ((&Size, &i32), &i32)| {
                    if *size == Size::Dynamic { *new } else { *old }
                };
                let shape = sizes.iter().zip(&old.shape).zip(&new.shape).map(stored).collect();
                let shape_signature = old.shape_signature.clone();
                unresized.subgraphs[0].replace_tensor(id, Tensor { shape, shape_signature, ..new.clone() });
            }
            if new.has_rank || !sizes.is_empty() {
                assumptions.input_shapes.insert((0, id), sizes);
            }
        }
        let facts = crate::ops::infer(&unresized, assumptions);
        if let Some(message) = failure(&unresized, &facts) {
            return Err(message);
        }
        for (index, graph) in unresized.subgraphs.iter().enumerate() {
            for (id, stored) in graph.tensors().filter(|(id, _)| index > 0 || !graph.is_input(*id)) {
                if let Some(resized) = facts.resized(index, id, stored) {
                    part.subgraphs[index].replace_tensor(id, resized);
                }
            }
        }
        Ok(())
    }
}
