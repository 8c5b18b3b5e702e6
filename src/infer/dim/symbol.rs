use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::graph::TensorId;

/// A size that is not a number until the model runs. Two are equal if they have one birthplace.
#[derive(Clone, Debug)]
pub struct Symbol(Rc<Details>);

#[derive(Debug)]
struct Details {
    birthplace: Birthplace,
    name: Option<String>,
    placeholder: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Birthplace {
    /// A dynamic dimension of an input, numbered in order of appearance.
    Input(usize),
    /// An axis that inference could not tie to the inputs.
    Axis { subgraph: usize, tensor: TensorId, axis: usize },
}

impl Symbol {
    /// A symbol without a name can be reasoned about, but is shown as unknown.
    pub fn new(birthplace: Birthplace, name: Option<String>, placeholder: i64) -> Symbol {
        Symbol(Rc::new(Details { birthplace, name, placeholder }))
    }

    pub fn birthplace(&self) -> Birthplace {
        self.0.birthplace
    }

    pub fn name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    pub fn is_input(&self) -> bool {
        matches!(self.birthplace(), Birthplace::Input(_))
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
        self.birthplace() == other.birthplace()
    }
}

impl Eq for Symbol {}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.birthplace().hash(state);
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Symbol) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Symbol) -> Ordering {
        self.birthplace().cmp(&other.birthplace())
    }
}
