//! The values that a program gives an input. They go the way of a `.npy` file, so the same conversions apply.

use serde::Deserialize;

use super::input::{Input, Sizes};
use super::{Feed, FeedSource, npy};
use crate::error::Error;
use crate::graph::MAX_RANK;
use crate::passes::State;
use crate::tensor::element_count;

/// What the bytes of a typed array hold.
#[derive(Deserialize, tsify::Tsify)]
pub struct GivenValues {
    /// The input's name.
    pub name: String,
    /// NumPy's letter for the type, and the bytes of one element.
    letter: char,
    width: usize,
    /// Without one, the values take the input's shape.
    shape: Option<Vec<usize>>,
}

impl GivenValues {
    /// `position` is that of an input of the subgraph.
    pub(crate) fn feed(
        &self,
        bytes: &[u8],
        state: &State,
        subgraph: usize,
        position: usize,
    ) -> Result<Feed, Error> {
        let (input, count) = (&Input::all(state, subgraph)[position], bytes.len() / self.width.max(1));
        let misfit =
            |why| Error::wrong_call(format!("{}: The array's length is {count}, but {why}", self.name));
        let shape = self.shape.clone().or_else(|| shape_for(input, count)).ok_or_else(|| {
            let is_fixed = input.dims.iter().all(|dim| dim.as_int().is_some());
            let hint = if is_fixed { "" } else { " Give its shape too, as { values, shape }." };
            misfit(format!("{}.{hint}", input.described()))
        })?;
        if shape.len() > MAX_RANK || element_count(&shape).ok() != Some(count) {
            return Err(misfit(format!("its shape is {shape:?}.")));
        }
        let shape: Vec<_> = shape.iter().map(|&size| size as u64).collect();
        let file = [&npy::header(self.letter, self.width as u64, &shape), bytes].concat();
        Ok(Feed {
            input: Some(position),
            name: self.name.clone(),
            source: FeedSource::File(file.into()),
            preprocessing: Default::default(),
        })
    }
}

/// The shape in which an input takes so many values: the stored one, or that with another size on its only dynamic axis.
fn shape_for(input: &Input, count: usize) -> Option<Vec<usize>> {
    let mut shape = Sizes::default().shape(&input.dims);
    let dynamic: Vec<_> = (0..shape.len()).filter(|&axis| input.dims[axis].as_int().is_none()).collect();
    if let [axis] = dynamic[..] {
        shape[axis] = 1;
        shape[axis] = count.checked_div(element_count(&shape).ok()?).unwrap_or(1);
    }
    (element_count(&shape).ok()? == count).then_some(shape)
}
