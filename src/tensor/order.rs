//! Puts the elements of any type in order, so that sorting and searching need no code for each type.

use super::{Array, Evaluated};
use crate::schema::DType;

impl Array {
    /// An integer for each element that sorts as the elements do, or in reverse. A NaN comes last either way.
    pub fn ranks(&self, is_descending: bool) -> Evaluated<Vec<i64>> {
        let flip = -i64::from(is_descending);
        let of_float = |x: f64| {
            // Adding zero turns -0 into 0. Negative floats sort against their bits.
            let bits = (x + 0.0).to_bits() as i64;
            if x.is_nan() { i64::MAX } else { bits ^ (bits >> 63 & i64::MAX) ^ flip }
        };
        Ok(match self.dtype() {
            DType::F32 => self.values::<f32>()?.iter().map(|&x| of_float(x.into())).collect(),
            dtype if dtype.is_float() => self.numbers()?.into_iter().map(of_float).collect(),
            dtype => {
                let flip = if dtype == DType::U64 { flip ^ i64::MIN } else { flip };
                self.integers()?.into_iter().map(|x| x ^ flip).collect()
            }
        })
    }
}
