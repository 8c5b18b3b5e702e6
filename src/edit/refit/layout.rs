//! What a tensor's axes are made of, at the old size and at the new.
//!
//! An axis is a product of factors, outermost first. A map of `1×12×12×6` that is reshaped to `1×864×1` has the batch
//! on its first axis, and the height, the width and a fixed 6 on its second.

use crate::infer::{Dim, shape_text};

/// What a factor's size follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Fixed,
    /// A first axis that was 1. Each of its items must get what it got alone.
    Batch,
    /// Any other resized axis of an input, by its place in `Walk::resized`.
    Input(usize),
    /// Several parts, or several axes that can no longer be told apart.
    Several,
}

#[derive(Clone, PartialEq)]
pub struct Factor {
    pub old: Dim,
    pub new: Dim,
    pub origin: Origin,
}

impl Factor {
    pub fn fixed(size: Dim) -> Factor {
        Factor { old: size.clone(), new: size, origin: Origin::Fixed }
    }

    pub fn is_batch(&self) -> bool {
        self.origin == Origin::Batch
    }

    /// Strides may round two sizes to the same, so a factor can follow an input and yet stay as it was.
    /// Several that changed may make the old size again, as a map on its side does, but not the old positions.
    pub fn is_changed(&self) -> bool {
        self.old != self.new || self.origin == Origin::Several
    }
}

/// No factor is 1 at both sizes, and no two fixed ones are neighbours.
#[derive(Clone, Default, PartialEq)]
pub struct Axis(pub Vec<Factor>);

impl FromIterator<Factor> for Axis {
    fn from_iter<I: IntoIterator<Item = Factor>>(factors: I) -> Axis {
        let mut axis = Axis::default();
        factors.into_iter().for_each(|factor| axis.push(factor));
        axis
    }
}

impl Axis {
    pub fn fixed(size: &Dim) -> Axis {
        Axis::from_iter([Factor::fixed(size.clone())])
    }

    pub fn push(&mut self, factor: Factor) {
        match self.0.last_mut() {
            _ if factor.old == 1 && factor.new == 1 => {}
            Some(last) if last.origin == Origin::Fixed && factor.origin == Origin::Fixed => {
                *last = Factor::fixed(&last.old * factor.old)
            }
            _ => self.0.push(factor),
        }
    }

    pub fn old_size(&self) -> Dim {
        self.0.iter().map(|factor| &factor.old).product()
    }

    pub fn size(&self) -> Dim {
        self.0.iter().map(|factor| &factor.new).product()
    }

    pub fn is_followed(&self) -> bool {
        self.0.iter().any(|factor| factor.origin != Origin::Fixed)
    }

    pub fn is_changed(&self) -> bool {
        self.0.iter().any(Factor::is_changed)
    }

    pub fn batch(&self) -> Option<&Factor> {
        self.0.iter().find(|factor| factor.is_batch())
    }

    pub fn without_batch(&self) -> Axis {
        self.0.iter().filter(|factor| !factor.is_batch()).cloned().collect()
    }

    /// The new size of all that lies outside the batch.
    pub fn ahead_of_batch(&self) -> Dim {
        self.0.iter().take_while(|factor| !factor.is_batch()).map(|factor| &factor.new).product()
    }

    /// The input's axis that alone makes this one.
    pub fn input(&self) -> Option<usize> {
        match self.0[..] {
            [Factor { origin: Origin::Input(input), .. }] => Some(input),
            _ => None,
        }
    }

    /// What an operator makes of this axis when it changes its length.
    pub fn with_sizes(&self, old: &Dim, new: &Dim) -> Axis {
        let origin = match self.input() {
            Some(input) => Origin::Input(input),
            None if self.is_changed() || old != new => Origin::Several,
            None => Origin::Fixed,
        };
        Axis::from_iter([Factor { old: old.clone(), new: new.clone(), origin }])
    }
}

#[derive(Clone, PartialEq)]
pub struct Layout(pub Vec<Axis>);

impl Layout {
    pub fn fixed(shape: &[Dim]) -> Layout {
        Layout(shape.iter().map(Axis::fixed).collect())
    }

    pub fn old_shape(&self) -> Vec<Dim> {
        self.0.iter().map(Axis::old_size).collect()
    }

    pub fn shape(&self) -> Vec<Dim> {
        self.0.iter().map(Axis::size).collect()
    }

    pub fn text(&self) -> String {
        shape_text(&self.shape())
    }

    /// All factors, in the order of the elements.
    pub fn flat(&self) -> Axis {
        self.0.iter().flat_map(|axis| axis.0.iter().cloned()).collect()
    }

    pub fn is_followed(&self) -> bool {
        self.0.iter().any(Axis::is_followed)
    }

    pub fn is_changed(&self) -> bool {
        self.0.iter().any(Axis::is_changed)
    }

    pub fn batch_axis(&self) -> Option<usize> {
        self.0.iter().position(|axis| axis.batch().is_some())
    }

    /// The same with the batch as the outermost factor of this axis.
    pub fn with_batch_on(&self, axis: usize) -> Layout {
        let mut moved = Layout(self.0.iter().map(Axis::without_batch).collect());
        if let Some((host, batch)) = moved.0.get_mut(axis).zip(self.flat().batch()) {
            host.0.insert(0, batch.clone());
        }
        moved
    }

    /// The same with axes of size 1 in front, up to this rank.
    pub fn at_rank(&self, rank: usize) -> Layout {
        Layout([vec![Axis::default(); rank.saturating_sub(self.0.len())], self.0.clone()].concat())
    }
}

/// Whether two sizes that were equal still are. Two dynamic ones are, at the sizes that the model runs at.
pub fn agree(a: &Dim, b: &Dim) -> bool {
    a == b || (a.as_int().is_none() && b.as_int().is_none())
}
