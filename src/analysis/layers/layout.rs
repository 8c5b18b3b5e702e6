//! Brings values from one model's form into the other's: its order of axes, its type and its scale.

use std::borrow::Cow;

use itertools::Itertools;

use super::gap::{Gap, POOR_DB};
use super::side::Side;
use crate::graph::TensorId;
use crate::tensor::{Array, Evaluated, transposed_bytes};

/// More axes than this have too many orders to try.
const MAX_PERMUTED: usize = 5;
/// Another order of axes must come this much nearer, in decibels, to be believed.
const CONVINCING_DB: f64 = 3.0;

/// For each of B's axes that is longer than 1, which such axis of A it is. Empty if the elements are in one order.
#[derive(Clone, Default)]
pub struct Layout(Vec<usize>);

fn long_axes(shape: &[usize]) -> Vec<i32> {
    shape.iter().filter(|&&size| size != 1).map(|&size| size as i32).collect()
}

impl Layout {
    /// The order of axes that brings A's values nearest to B's. Shapes alone cannot tell, where sizes repeat.
    pub fn find(a: &[f32], b: &[f32], shapes: [&[usize]; 2]) -> Layout {
        let [ours, theirs] = shapes.map(long_axes);
        let unmoved = Gap::between(a, b).snr_db();
        if unmoved >= POOR_DB || ours.len() != theirs.len() || ours.len() > MAX_PERMUTED {
            return Layout::default();
        }
        // Equal shapes speak for one order, so then only a good fit counts against it.
        let needed = if ours == theirs { POOR_DB.max(unmoved + CONVINCING_DB) } else { unmoved };
        let mut best = (needed, Layout::default());
        for order in (0..ours.len()).permutations(ours.len()) {
            if !order.is_sorted() && order.iter().map(|&axis| ours[axis]).eq(theirs.iter().copied()) {
                let layout = Layout(order);
                let snr_db = Gap::between(&layout.arrange(a.into(), shapes[0]), b).snr_db();
                best = if snr_db > best.0 { (snr_db, layout) } else { best };
            }
        }
        best.1
    }

    pub fn is_unmoved(&self) -> bool {
        self.0.is_empty()
    }

    /// A's values, of this shape, in B's order.
    pub fn arrange<'a>(&self, values: Cow<'a, [f32]>, shape: &[usize]) -> Cow<'a, [f32]> {
        let sizes = long_axes(shape);
        if self.is_unmoved() || sizes.len() != self.0.len() {
            return values;
        }
        let bytes = transposed_bytes(bytemuck::cast_slice(&values), 4, &sizes, &self.0);
        let floats = |bytes: Vec<u8>| bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect();
        bytes.map_or(values, floats)
    }
}

/// A tensor of one of the models.
pub type Place<'a> = (&'a Side, TensorId);

pub fn is_stored_alike((ours, own): Place, (theirs, other): Place) -> bool {
    ours.dtype(own) == theirs.dtype(other) && ours.tensor(own).quantized_like(theirs.tensor(other))
}

/// The nearest value that `to` can hold.
pub fn stored_as(array: &Array, from: Place, to: Place) -> Evaluated {
    let (source, target, dtype) = (from.0.tensor(from.1), to.0.tensor(to.1), to.0.dtype(to.1));
    if is_stored_alike(from, to) {
        Ok(array.clone())
    } else if array.dtype().is_integer() && !source.is_quantized() && !target.is_quantized() {
        // A float32 would round large indices.
        Array::from_numbers(dtype, array.shape(), array.numbers()?)
    } else {
        Array::from_reals(dtype, array.shape(), &array.reals(source)?, target)
    }
}
