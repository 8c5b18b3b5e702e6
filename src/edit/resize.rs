//! Trying the model at other input sizes.

use super::lookup::{is_printed_as, labelled};
use super::shape_syntax;
use crate::api::{Error, ErrorKind, Inspector};
use crate::graph::{Model, Reference, Referent, TensorId, qualified};
use crate::infer::{Assumptions, Size};

impl Inspector {
    /// Gives inputs new shapes, such as `1x96x96x3` or `N,96,96,3`, and infers everything again.
    ///
    /// An input goes by its tensor's name, by its name in a signature, by its tensor's index as in `t23` or
    /// `1:t23`, or by `#0` for the first.
    /// Steps that were taken are forgotten.
    pub fn resize<'a>(&mut self, shapes: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<(), Error> {
        let mut assumptions = self.assumptions().clone();
        for (name, shape) in shapes {
            let wrong_call = |cause| Error::new(ErrorKind::WrongCall, cause);
            let inputs = find_inputs(&self.timeline.start().model, name).map_err(wrong_call)?;
            let shape = shape_syntax::parse(shape).map_err(wrong_call)?;
            inputs.into_iter().for_each(|input| self.give_shape(&mut assumptions, input, shape.clone()));
        }
        if assumptions.input_shapes != self.assumptions().input_shapes {
            self.assume(assumptions);
        }
        Ok(())
    }

    /// What to say when `name` is one input's name and another's index.
    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn other_input_reading(&self, name: &str) -> Option<String> {
        let find = |name: &str| find_inputs(&self.timeline.start().model, name).ok();
        let (subgraph, taken) = *find(name)?.first()?;
        find(&format!("{subgraph}:{name}")).and_then(|_| self.other_reading(subgraph, name, taken))
    }

    /// The stored shape is no resize, so giving it takes one back.
    pub(crate) fn give_shape(
        &self,
        assumptions: &mut Assumptions,
        input: (usize, TensorId),
        shape: Vec<Size>,
    ) {
        if shape == Size::stored(self.timeline.start().model.subgraphs[input.0].tensor(input.1)) {
            assumptions.input_shapes.remove(&input);
        } else {
            assumptions.input_shapes.insert(input, shape);
        }
    }

    pub(crate) fn assumptions(&self) -> &Assumptions {
        &self.timeline.start().facts.assumptions
    }

    /// Infers everything again, and forgets the steps.
    pub(crate) fn assume(&mut self, assumptions: Assumptions) {
        self.start_from(self.timeline.start().model.clone(), assumptions);
    }
}

/// Signatures may share a name for their inputs, and then it means them all.
fn find_inputs(model: &Model, name: &str) -> Result<Vec<(usize, TensorId)>, String> {
    let entries = model.subgraphs.iter().enumerate().filter(|(index, _)| model.is_entry(*index));
    let inputs: Vec<_> =
        entries.flat_map(|(index, graph)| graph.inputs().iter().map(move |&id| (index, id))).collect();
    let tensor_name = |&(subgraph, id): &(usize, TensorId)| &model.subgraphs[subgraph].tensor(id).name;
    let matching =
        |fits: &dyn Fn(&(usize, TensorId)) -> bool| inputs.iter().copied().filter(fits).collect::<Vec<_>>();

    let position = name.strip_prefix('#').and_then(|digits| digits.parse::<usize>().ok());
    let by_position =
        position.and_then(|position| inputs.get(position)).filter(|(subgraph, _)| *subgraph == 0);
    let by_tensor = matching(&|input| *tensor_name(input) == name);
    let by_signature = matching(&|&(subgraph, id)| model.port_names(subgraph, id).any(|port| *port == name));
    let reference = Reference::parse(name).map(|found| (found.subgraph.unwrap_or(0), found.to));
    let by_index = matching(&|&(subgraph, id)| reference == Some((subgraph, Referent::Tensor(id))));
    let mut as_printed = matching(&|input| is_printed_as(&tensor_name(input).to_str(), name));
    if as_printed.iter().any(|input| tensor_name(input) != tensor_name(&as_printed[0])) {
        as_printed.clear();
    }
    [by_position.into_iter().copied().collect(), by_tensor, by_signature, by_index, as_printed]
        .into_iter()
        .find(|found: &Vec<_>| !found.is_empty())
        .or_else(|| find_inputs(model, labelled(name)?).ok())
        .ok_or_else(|| {
            let entry = |input: &(usize, TensorId)| {
                format!("{} {:?}", qualified(input.0, input.1), tensor_name(input))
            };
            let names: Vec<_> = inputs.iter().map(entry).collect();
            format!(
                "The model has no input {name:?}. Its inputs are: {}.",
                if names.is_empty() { "none".into() } else { names.join(", ") }
            )
        })
}
