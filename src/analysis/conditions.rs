//! Which input sizes a model runs at, in words.

use super::problems;
use crate::infer::{Assumptions, Size};
use crate::passes::State;

/// Sentences, by subgraph. Where the model fails at the numbers given, they say which numbers would do.
pub fn in_words(State { model, facts }: &State) -> Vec<Vec<String>> {
    let fails = facts.assumptions.is_resized() && problems::first_failure(model, facts).is_some();
    let freed = fails.then(|| {
        let mut assumptions = Assumptions::clone(&facts.assumptions);
        for (&(subgraph, id), shape) in &mut assumptions.input_shapes {
            let stored = Size::stored(model.subgraphs[subgraph].tensor(id));
            let has_same_rank = stored.len() == shape.len();
            for (size, stored) in shape.iter_mut().zip(stored).filter(|_| has_same_rank) {
                if matches!(size, Size::Fixed(_)) && *size != stored {
                    *size = Size::Dynamic;
                }
            }
        }
        crate::ops::infer(model, assumptions)
    });
    let of_entry = |index: usize| {
        let Some(freed) = &freed else { return facts.conditions_in_words(model, index) };
        let mut lines = freed.conditions_in_words(model, index);
        // The user gave numbers, so a last sentence says which dimension each name in the conditions stands for.
        let graph = &model.subgraphs[index];
        let renamed = graph.inputs().iter().filter_map(|&id| {
            let [given, named] = [facts, freed].map(|facts| facts.of(index)[id.index()].shape_text());
            (given != named).then(|| format!("{} is {named}", graph.describe_tensor(id)))
        });
        let legend = renamed.reduce(|a, b| format!("{a} and {b}")).filter(|_| !lines.is_empty());
        lines.extend(legend.map(|legend| format!("Here {legend}.")));
        lines
    };
    (0..model.subgraphs.len())
        .map(|index| if model.is_entry(index) { of_entry(index) } else { Vec::new() })
        .collect()
}
