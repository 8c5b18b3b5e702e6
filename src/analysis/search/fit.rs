//! How well a term fits an operator or a tensor.

use super::query::{Index, Size, Term, plain_expression};
use crate::graph::{NodeId, Referent, TensorId};
use crate::infer::{Dim, Fact};

/// The ways in which a term can fit, the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    None,
    /// The term fits what an operator was before a step.
    Earlier,
    InName,
    WordOfName,
    InOperator,
    StartOfOperator,
    /// A fused activation, a role, part of a shape, or a bare index.
    Trait,
    Whole,
}

impl Fit {
    fn when(self, holds: bool) -> Fit {
        if holds { self } else { Fit::None }
    }
}

impl Term {
    /// `operator` is spelled as `normalize` gives it.
    pub fn fit_operator(&self, operator: &str) -> Fit {
        match operator.find(&self.operator) {
            _ if self.operator.is_empty() => Fit::None,
            Some(0) if operator.len() == self.operator.len() => Fit::Whole,
            Some(0) => Fit::StartOfOperator,
            found => Fit::InOperator.when(found.is_some()),
        }
    }

    pub fn fit_role(&self, role: &str) -> Fit {
        Fit::Trait.when(self.operator == role)
    }

    pub fn fit_index(&self, subgraph: usize, item: Referent) -> Fit {
        let (Referent::Tensor(TensorId(id)) | Referent::Node(NodeId(id))) = item;
        match self.index {
            Some(Index::Of(meant)) => {
                Fit::Whole.when(meant.to == item && meant.subgraph.is_none_or(|meant| meant == subgraph))
            }
            Some(Index::Either(index)) => Fit::Whole.when(index == id),
            Some(Index::Perhaps(index)) => Fit::Trait.when(index == id),
            None => Fit::None,
        }
    }

    /// `name` is in lower case. Converters join the names of what they fused with semicolons.
    pub fn fit_name(&self, name: &str) -> Fit {
        let fit_at = |(start, found): (usize, &str)| {
            let around = [name[..start].bytes().next_back(), name[start + found.len()..].bytes().next()];
            match around {
                [None, None] => Fit::Whole,
                [None | Some(b';'), None | Some(b';')] => Fit::Trait,
                _ if around.iter().flatten().any(u8::is_ascii_alphanumeric) => Fit::InName,
                _ => Fit::WordOfName,
            }
        };
        name.match_indices(&self.text).map(fit_at).max().unwrap_or(Fit::None)
    }

    pub fn fit_fact(&self, fact: &Fact) -> Fit {
        let is_float = self.text == "float" && fact.dtype.is_float();
        let dtype = Fit::Whole.when(self.dtype == Some(fact.dtype) || is_float);
        let (Some(sizes), Some(dims)) = (&self.shape, &fact.shape) else { return dtype };
        let is_run = |dims: &[Dim]| sizes.iter().zip(dims).all(|(size, dim)| size.fits(dim));
        dtype.max(match &sizes[..] {
            _ if sizes.len() == dims.len() && is_run(dims) => Fit::Whole,
            [] => Fit::None,
            [Size::Spelled(name)] => {
                Fit::Trait.when(dims.iter().any(|dim| sizes[0].fits(dim) || mentions(dim, name)))
            }
            _ => Fit::Trait.when(dims.windows(sizes.len()).any(is_run)),
        })
    }
}

impl Size {
    fn fits(&self, dim: &Dim) -> bool {
        match (self, dim.as_int()) {
            (Size::Fixed(size), known) => known == Some(*size),
            (_, Some(_)) => false,
            (Size::Dynamic, None) => true,
            (Size::Spelled(text), None) => match dim.as_symbol() {
                Some(_) => mentions(dim, text),
                // Spelling an expression takes long, and most terms are plain words.
                None => {
                    text.contains(['+', '-', '*', '/', '%']) && plain_expression(&dim.to_string()) == *text
                }
            },
        }
    }
}

fn mentions(dim: &Dim, name: &str) -> bool {
    dim.as_int().is_none()
        && dim.symbols().iter().any(|symbol| symbol.name().is_some_and(|own| own.eq_ignore_ascii_case(name)))
}
