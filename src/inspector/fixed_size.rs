//! Choosing a number for every dynamic input dimension, so that the model runs.

use std::collections::{BTreeMap, BTreeSet};

use super::{Error, ErrorKind, Inspector};
use crate::infer::{Condition, Dim, Size, Symbol};
use crate::ordering::CollectTree;
use crate::passes::State;

const LARGEST_SIZE: i64 = 1 << 16;
/// The search gives up after testing this many sizes, which takes a moment.
const MOST_TRIES: usize = 1 << 21;
/// The search recurses once for each.
const MOST_SYMBOLS: usize = 512;

impl Inspector {
    /// Each gets the size that the file stores for it if the model runs at that, or else the smallest that does.
    pub(crate) fn fix_sizes(&mut self) -> Result<(), Error> {
        let refuse = |cause: &str| Error::new(ErrorKind::WrongCall, cause.to_owned());
        let State { model, facts } = &**self.timeline.start();
        let entries = model.subgraphs.iter().enumerate().filter(|(index, _)| model.is_entry(*index));
        let inputs = entries.flat_map(|(index, graph)| graph.inputs().iter().map(move |&id| (index, id)));
        let shapes: Vec<_> = inputs
            .filter_map(|(index, id)| Some(((index, id), facts.of(index)[id.index()].shape.as_ref()?)))
            .collect();
        let symbols: BTreeSet<_> =
            shapes.iter().flat_map(|(_, shape)| shape.iter()).flat_map(Dim::symbols).collect_tree();
        if symbols.is_empty() {
            return Err(refuse("Every input has a fixed size already, so the data decides that size."));
        }
        // A model also runs where a window leaves nothing of a tensor, but nobody wants that size.
        let tensors = (0..model.subgraphs.len()).flat_map(|index| facts.of(index));
        let dims = tensors.flat_map(|fact| fact.shape.as_deref().unwrap_or_default());
        let not_empty = dims
            .filter(|dim| !dim.symbols().is_empty())
            .map(|dim| Condition::AtLeast(dim.clone(), Dim::Int(1)));
        let wanted: BTreeSet<_> = not_empty.chain(facts.all_conditions().iter().cloned()).collect_tree();
        let wanted = Vec::from_iter(wanted);
        let sizes = solve(&symbols, &wanted)
            .or_else(|| solve(&symbols, facts.all_conditions()))
            .ok_or_else(|| refuse("No size was found at which the model runs. Type one under Inputs."))?;
        let size = |dim: &Dim| {
            dim.evaluate(&|symbol| sizes[symbol]).map_or(Size::Dynamic, |size| Size::Fixed(size as i32))
        };
        let mut assumptions = self.assumptions().clone();
        for (input, shape) in &shapes {
            self.give_shape(&mut assumptions, *input, shape.iter().map(size).collect());
        }
        self.assume(assumptions);
        Ok(())
    }
}

fn solve<'a>(
    symbols: &BTreeSet<&'a Symbol>,
    conditions: &'a [Condition],
) -> Option<BTreeMap<&'a Symbol, i64>> {
    // A condition is tested as soon as the last of its symbols has a size.
    let mut due: BTreeMap<&Symbol, Vec<&Condition>> = BTreeMap::new();
    for condition in conditions {
        let own = condition.symbols();
        if let Some(&last) = own.last().filter(|_| own.is_subset(symbols)) {
            own.iter().for_each(|&symbol| _ = due.entry(symbol).or_default());
            due.entry(last).or_default().push(condition);
        }
    }
    let due: Vec<_> = due.into_iter().collect();
    let sizes = symbols.iter().map(|&symbol| (symbol, symbol.placeholder().max(1))).collect_tree();
    let mut search = Search { sizes, tries: 0 };
    (due.len() <= MOST_SYMBOLS && search.assign(&due).is_ok()).then_some(search.sizes)
}

struct Search<'a> {
    sizes: BTreeMap<&'a Symbol, i64>,
    tries: usize,
}

impl<'a> Search<'a> {
    /// The error holds the symbols that are to blame, so that no other is tried at further sizes.
    fn assign(&mut self, due: &[(&'a Symbol, Vec<&'a Condition>)]) -> Result<(), BTreeSet<&'a Symbol>> {
        let Some(((symbol, conditions), later)) = due.split_first() else { return Ok(()) };
        let mut blamed = BTreeSet::new();
        for size in std::iter::once(symbol.placeholder().max(1)).chain(1..=LARGEST_SIZE) {
            self.tries += 1;
            if self.tries > MOST_TRIES {
                return Err(BTreeSet::new());
            }
            self.sizes.insert(*symbol, size);
            let broken = conditions.iter().find(|condition| !condition.holds(&|symbol| self.sizes[symbol]));
            match broken.map_or_else(|| self.assign(later), |&condition| Err(condition.symbols())) {
                Err(causes) if causes.contains(symbol) => blamed.extend(causes),
                decided => return decided,
            }
        }
        Err(blamed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fixed(text: &str) -> Result<String, Error> {
        let mut inspector = Inspector::open(crate::assemble(text).unwrap()).unwrap();
        inspector.fix_sizes()?;
        Ok(inspector.inputs()[0].shape.clone())
    }

    #[test]
    fn a_size_is_the_stored_one_or_else_the_smallest_that_runs() {
        assert_eq!(fixed("in x: f32[?,4]; y = ABS(x); out y").unwrap(), "1×4");
        let window =
            "in x: f32[?,?,?,1]; const w: f32[1,3,5,1] = 1; y = CONV_2D(x, w, [0.0]) padding=VALID; out y";
        assert_eq!(fixed(window).unwrap(), "1×3×5×1");
        assert_eq!(fixed("in x: f32[?,4]; y = RESHAPE(x, [-1,6]); out y").unwrap(), "3×4");
    }

    #[test]
    fn a_model_of_fixed_size_is_refused() {
        assert!(fixed("in x: f32[2,4]; y = ABS(x); out y").is_err());
    }
}
