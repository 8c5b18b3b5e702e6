use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::graph::TensorId;

/// A size that is not a number until the model runs. Two are equal if they have one origin.
#[derive(Clone, Debug)]
pub struct Symbol(Rc<Details>);

#[derive(Debug)]
struct Details {
    origin: SymbolOrigin,
    name: Option<String>,
    placeholder: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SymbolOrigin {
    /// A dynamic dimension of an input, numbered in order of appearance.
    Input { subgraph: usize, number: usize },
    /// An axis that inference could not tie to the inputs.
    Axis { subgraph: usize, tensor: TensorId, axis: usize },
    /// The value of a loop's counter, named after the output that it ends in.
    Counter { subgraph: usize, tensor: TensorId },
}

impl Symbol {
    /// A symbol without a name can be reasoned about, but is shown as unknown.
    pub fn new(origin: SymbolOrigin, name: Option<String>, placeholder: i64) -> Symbol {
        Symbol(Rc::new(Details { origin, name, placeholder }))
    }

    /// A size that data decides is named after its tensor: `n12`, or `n12_1` for axis 1. A counter is `i12`.
    /// In subgraph 2 they are `g2n12` and `g2i12`.
    pub fn decided_by_data(origin: SymbolOrigin, placeholder: i64) -> Symbol {
        let (subgraph, name) = match origin {
            SymbolOrigin::Axis { subgraph, tensor, axis: 0 } => (subgraph, format!("n{}", tensor.0)),
            SymbolOrigin::Axis { subgraph, tensor, axis } => (subgraph, format!("n{}_{axis}", tensor.0)),
            SymbolOrigin::Counter { subgraph, tensor } => (subgraph, format!("i{}", tensor.0)),
            SymbolOrigin::Input { .. } => return Symbol::new(origin, None, placeholder),
        };
        let prefix = if subgraph == 0 { String::new() } else { format!("g{subgraph}") };
        Symbol::new(origin, Some(prefix + &name), placeholder)
    }

    /// Whether `decided_by_data` could give this name, which an input's dimension then must not have.
    pub fn is_reserved(name: &str) -> bool {
        let pattern: String = name.chars().filter(|c| !c.is_ascii_digit()).collect();
        ["n", "n_", "i", "gn", "gn_", "gi"].contains(&pattern.as_str())
            && name.ends_with(|c: char| c.is_ascii_digit())
    }

    pub fn origin(&self) -> SymbolOrigin {
        self.0.origin
    }

    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    pub fn is_input(&self) -> bool {
        matches!(self.origin(), SymbolOrigin::Input { .. })
    }

    /// The number that a file stores in its place.
    pub fn placeholder(&self) -> i64 {
        self.0.placeholder
    }

    /// A dynamic input is taken not to be empty. A size that data decides may be.
    pub(super) fn range(&self) -> (i64, i64) {
        (self.is_input().into(), i32::MAX.into())
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Symbol) -> bool {
        self.origin() == other.origin()
    }
}

impl Eq for Symbol {}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.origin().hash(state);
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Symbol) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Symbol) -> Ordering {
        self.origin().cmp(&other.origin())
    }
}
