//! A model at the sizes with which a runtime loads it.

use std::borrow::Cow;

use super::resize;
use crate::infer::{Assumptions, Size};
use crate::passes::State;

/// The state with each dynamic input at its stored size.
pub fn as_loaded(state: &State) -> Cow<'_, State> {
    match is_dynamic(state) {
        true => Cow::Owned(without_resize(at_stored_size(state))),
        false => Cow::Borrowed(state),
    }
}

pub fn is_dynamic(State { model, facts }: &State) -> bool {
    resize::entry_inputs(model).any(|(subgraph, id)| facts.of(subgraph)[id.index()].sizes().is_none())
}

/// The state with each input resized to the numbers that a saved file would store for it.
fn at_stored_size(state: &State) -> State {
    let is_resized = state.facts.assumptions.is_resized();
    let model = if is_resized { resize::with_inferred_shapes(state) } else { state.model.clone() };
    let sizes = |input @ (subgraph, id): (usize, _)| {
        let stored = model.subgraphs[subgraph].tensor(id).shape.iter();
        (input, stored.map(|&size| Size::Fixed(size.max(0))).collect())
    };
    let input_shapes = resize::entry_inputs(&model).map(sizes).collect();
    let assumptions = Assumptions { input_shapes, rules: state.facts.assumptions.rules.clone() };
    State { facts: crate::ops::infer(&model, assumptions), model }
}

/// Keeps the sizes that were inferred, but not the wish to store them: the file still marks its dynamic sizes.
fn without_resize(mut state: State) -> State {
    let rules = state.facts.assumptions.rules.clone();
    state.facts.assumptions = Assumptions { rules, ..Assumptions::default() }.into();
    state
}
