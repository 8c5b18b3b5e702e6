use std::collections::HashMap;

use crate::infer::Dim;

/// Numbers dimensions as they first appear. A large model has few distinct ones, so slow work is done once each.
#[derive(Default)]
pub struct Distinct {
    numbers: HashMap<Dim, usize>,
    pub dims: Vec<Dim>,
}

impl Distinct {
    pub fn number(&mut self, dim: &Dim) -> usize {
        if let Some(&number) = self.numbers.get(dim) {
            return number;
        }
        self.numbers.insert(dim.clone(), self.dims.len());
        self.dims.push(dim.clone());
        self.dims.len() - 1
    }
}
