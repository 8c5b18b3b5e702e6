//! Packed weights that several nodes share, as those of an unrolled recurrent network do.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::successors;
use std::rc::Rc;

use super::KernelContext;
use crate::data::Identity;
use crate::graph::{Node, Tensor, TensorId};
use crate::schema::{Activated, Text};
use crate::tensor::Evaluated;

/// All that an interpreter has packed, by the stored bytes that it came from. They are the key because converters give
/// one buffer to several tensors, also in different subgraphs.
#[derive(Default)]
pub struct SharedWeights(RefCell<HashMap<Identity, Vec<Packing>>>);

struct Packing {
    recipe: Recipe,
    packed: Rc<dyn Any>,
}

/// All that packed weights may depend on.
#[derive(PartialEq)]
struct Recipe {
    /// The operand, the tensors that it is unpacked from, and those that hold their scales. They have no names.
    tensors: Vec<Tensor>,
    /// The reader's operator and options, but for its activation.
    node: Node,
    variant: Vec<usize>,
}

impl SharedWeights {
    fn find<T: 'static>(&self, bytes: Identity, recipe: &Recipe) -> Option<Rc<T>> {
        let all = self.0.borrow();
        let found = all.get(&bytes)?.iter().find(|own| own.packed.is::<T>() && own.recipe == *recipe)?;
        found.packed.clone().downcast().ok()
    }

    #[cfg(test)]
    pub fn count(&self) -> usize {
        self.0.borrow().values().map(Vec::len).sum()
    }
}

impl KernelContext<'_> {
    /// What `pack` makes of an operand. If that is fixed, it is made once for all the nodes that read it alike.
    ///
    /// It may depend on the operand, on the node's operator and options but for its activation, and on `variant`.
    pub fn shared<T: 'static>(
        &self,
        operand: usize,
        variant: &[usize],
        pack: &dyn Fn() -> Evaluated<T>,
    ) -> Evaluated<Rc<T>> {
        let Some((bytes, recipe)) = self.recipe(operand, variant) else { return pack().map(Rc::new) };
        let shared = self.runtime.shared_weights();
        if let Some(packed) = shared.find(bytes, &recipe) {
            return Ok(packed);
        }
        let packed = Rc::new(pack()?);
        shared.0.borrow_mut().entry(bytes).or_default().push(Packing { recipe, packed: packed.clone() });
        Ok(packed)
    }

    /// `None` unless the operand is fixed.
    fn recipe(&self, operand: usize, variant: &[usize]) -> Option<(Identity, Recipe)> {
        let (graph, first) = (self.graph, self.node.input(operand).filter(|_| self.is_fixed(operand)));
        let source = |&id: &TensorId| graph.node(graph.producer(id)?).input(0);
        let chain: Vec<&Tensor> = successors(first, source).map(|id| graph.tensor(id)).collect();
        let bytes = chain.last()?.data.as_ref()?.identity();
        let scales = chain.iter().filter_map(|tensor| tensor.quantization.as_deref());
        let scales = scales.flat_map(|own| own.side_tensors()).filter_map(|id| graph.get_tensor(id));
        let unnamed = |tensor: &Tensor| Tensor { name: Text::default(), ..tensor.clone() };
        let tensors = chain.iter().copied().chain(scales).map(unnamed).collect();
        let mut node =
            Node { inputs: Vec::new(), outputs: Vec::new(), intermediates: Vec::new(), ..self.node.clone() };
        if let Some(options) = node.options.as_mut().filter(|_| !self.node.activation().is_none()) {
            options.set(Activated::FUSED_ACTIVATION_FUNCTION.name, 0i64);
        }
        Some((bytes, Recipe { tensors, node, variant: variant.to_vec() }))
    }
}
