//! Shorthands for writing the patch of a rewrite.

use std::ops::{Deref, DerefMut};

use crate::graph::Patch;
use crate::passes::prelude::*;

pub const KEEPS_ITS_NAME: &str = "is an output, which needs an operator of its own to keep its name";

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
        self.shaped_ints(role, &[values.len() as i32], values)
    }

    pub fn shaped_ints(&mut self, role: &str, shape: &[i32], values: &[i64]) -> TensorId {
        self.patch.add_tensor(Tensor::from_ints(&self.site.name(role), DType::I32, shape, values))
    }

    /// Adds `node` with a new output, whose type and quantization are those of `like`. Inference gives its shape.
    pub fn compute(&mut self, role: &str, node: Node, like: TensorId) -> TensorId {
        let Tensor { dtype, quantization, .. } =
            self.patch.new_tensor(like).cloned().unwrap_or_else(|| tensor_like(self.site, like, role));
        let output =
            self.patch.add_tensor(Tensor { quantization, ..Tensor::new(&self.site.name(role), dtype) });
        self.patch.add_node(node.with_output(output));
        output
    }

    pub fn finish(self, summary: String) -> Attempt {
        Ok(Rewrite { patch: self.patch, summary })
    }

    /// Finishes with a new operator that takes over the anchor's outputs.
    pub fn replace_anchor(mut self, node: Node, summary: String) -> Attempt {
        self.patch.add_node(Node { outputs: self.site.anchor.outputs.clone(), ..node });
        self.finish(summary)
    }

    /// Finishes by changing `old` into `node`, which takes over the anchor's output.
    pub fn fuse_into(mut self, old: MatchedNode, node: Node, summary: String) -> Attempt {
        self.patch.edit_node(old.id, node.with_output(self.site.anchor.output()));
        self.finish(summary)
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
    pub fn edit(&self, old: MatchedNode, new: Node, summary: String) -> Attempt {
        let mut draft = self.draft();
        draft.edit_node(old.id, new);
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
            None => return blocked(output, KEEPS_ITS_NAME),
        }
        draft.finish(summary)
    }
}
