//! Shorthands for writing the patch of a rewrite.

use std::ops::{Deref, DerefMut};

use crate::graph::Patch;
use crate::passes::prelude::*;

/// A patch whose new tensors are named after the anchor's output and the `role` that each has.
pub struct Draft<'a> {
    site: &'a Site<'a>,
    patch: Patch,
}

impl Draft<'_> {
    pub fn floats(&mut self, role: &str, shape: &[i32], values: &[f32]) -> TensorId {
        self.patch.add_tensor(Tensor::from_f32(&self.site.name(role), shape, values))
    }

    /// An INT32 vector.
    pub fn ints(&mut self, role: &str, values: &[i64]) -> TensorId {
        self.patch.add_tensor(Tensor::from_ints(
            &self.site.name(role),
            DType::I32,
            &[values.len() as i32],
            values,
        ))
    }

    /// Adds `node` with a new output, whose type and quantization are those of `like`. Inference gives its shape.
    pub fn compute(&mut self, role: &str, node: Node, like: TensorId) -> TensorId {
        let (dtype, quantization) = match self.patch.new_tensor(like) {
            Some(new) => (new.dtype, new.quantization.clone()),
            None => (
                self.site.fact(like).dtype,
                self.site.tensor(like).quantization.clone().filter(|_| self.site.tensor(like).is_quantized()),
            ),
        };
        let output =
            self.patch.add_tensor(Tensor { quantization, ..Tensor::new(&self.site.name(role), dtype) });
        self.patch.add_node(node.with_output(output));
        output
    }

    pub fn finish(self, summary: String) -> Attempt {
        Ok(Rewrite { patch: self.patch, summary })
    }
}

impl Deref for Draft<'_> {
    type Target = Patch;

    fn deref(&self) -> &Patch {
        &self.patch
    }
}

impl DerefMut for Draft<'_> {
    fn deref_mut(&mut self) -> &mut Patch {
        &mut self.patch
    }
}

impl Site<'_> {
    pub fn draft(&self) -> Draft<'_> {
        Draft { site: self, patch: Patch::new(self.graph) }
    }

    /// The rewrite that changes one node, and needs no new tensor.
    pub fn edit(&self, old: Found, new: Node, summary: String) -> Attempt {
        let mut draft = self.draft();
        draft.edit_node(old.id, new);
        draft.finish(summary)
    }

    /// The rewrite in which one new operator takes over the anchor's outputs.
    pub fn replace_by(&self, op: Op, operands: &[TensorId], summary: String) -> Attempt {
        let mut draft = self.draft();
        draft.add_node(Node::new(op, operands, &self.anchor.outputs));
        draft.finish(summary)
    }

    /// Drops the anchor, whose one output equals `source` in shape and values. An output of the graph keeps
    /// its name, so there it is the producer of `source` that changes.
    pub fn bypass(&self, source: TensorId, summary: String) -> Attempt {
        let output = self.anchor.output();
        ensure(
            self.tensor(source).quantized_like(self.tensor(output)),
            output,
            "is quantized differently from the value that it repeats",
        )?;
        let mut draft = self.draft();
        draft.remove_node(self.anchor.id);
        match self.producer(source).filter(|_| !self.graph.is_exposed(source)) {
            _ if !self.graph.is_exposed(output) => draft.redirect(output, source),
            Some(producer) => {
                let outputs =
                    producer.outputs.iter().map(|&own| if own == source { output } else { own }).collect();
                draft.edit_node(producer.id, Node { outputs, ..producer.to_node() });
                draft.redirect(source, output);
            }
            None => {
                ensure(false, output, "is an output, which needs an operator of its own to keep its name")?
            }
        }
        draft.finish(summary)
    }
}
