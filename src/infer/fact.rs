use std::rc::Rc;

use itertools::Itertools;

use super::{Dim, Element, Symbol};
use crate::graph::{Graph, Tensor, TensorId};
use crate::schema::DType;

/// No dimension in it is `Dim::Unknown`, so `==` proves that two shapes are equal.
pub type Shape = Rc<[Dim]>;

/// What is known of one tensor.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub dtype: DType,
    /// `None` if even the rank is unknown.
    pub shape: Option<Shape>,
    /// The elements of a small computed tensor, as far as they follow from shapes and constants.
    pub values: Option<Rc<[Element]>>,
    pub basis: Basis,
    /// Why the rank is unknown, or why a new symbol starts here.
    pub unknown_cause: Option<UnknownCause>,
    /// Somewhere upstream, an operator's stored shape was taken on trust.
    pub depends_on_stored: bool,
}

/// Where a fact comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// The file states it, as it does for inputs, constants and variables.
    Declared,
    /// The caller of this subgraph passes the tensor.
    Passed,
    Rule,
    /// The producer has no rule, or one that only the file can answer.
    Stored,
}

/// Why inference could not tell a shape.
#[derive(Clone, Debug, PartialEq)]
pub enum UnknownCause {
    ValuesOf(TensorId),
    ShapeOf(TensorId),
    /// The branches of an IF, the rounds of a loop, or the callers of a subgraph disagree.
    Varies,
    NotStored,
    /// The producer cannot run with these operands.
    Failed(Rc<str>),
    TooComplex,
}

impl Fact {
    pub fn new(dtype: DType, shape: Option<Shape>, basis: Basis) -> Fact {
        Fact { dtype, shape, values: None, basis, unknown_cause: None, depends_on_stored: false }
    }

    /// The shape as the file states it, where a dynamic dimension is unknown.
    pub fn stored_dims(tensor: &Tensor) -> Vec<Dim> {
        let has_signature = tensor.shape_signature.len() == tensor.shape.len();
        let dims = if has_signature { &tensor.shape_signature } else { &tensor.shape };
        let size = |(&dim, &stored): (&i32, &i32)| {
            if dim < 0 || stored < 0 { Dim::Unknown } else { Dim::Int(stored.into()) }
        };
        dims.iter().zip(&tensor.shape).map(size).collect()
    }

    /// Like `stored_dims`, for an operator's output, whose empty shape may mean that none was stored.
    pub fn stored_output_dims(tensor: &Tensor) -> Option<Vec<Dim>> {
        (tensor.has_rank || !tensor.shape.is_empty()).then(|| Fact::stored_dims(tensor))
    }

    /// False for an operator's output whose shape was not inferred, but taken from the file.
    pub fn is_inferred(&self) -> bool {
        self.basis != Basis::Stored
    }

    /// Why the producer cannot run, if it cannot.
    pub fn failure(&self) -> Option<&str> {
        match &self.unknown_cause {
            Some(UnknownCause::Failed(message)) => Some(message),
            _ => None,
        }
    }

    pub fn rank(&self) -> Option<usize> {
        self.shape.as_ref().map(|shape| shape.len())
    }

    /// The shape, if every dimension is a number.
    pub fn sizes(&self) -> Option<Vec<i64>> {
        self.shape.as_ref()?.iter().map(Dim::as_int).collect()
    }

    pub fn element_count(&self) -> Dim {
        self.shape.as_ref().map(|shape| shape.iter().product::<Dim>()).into()
    }

    /// Every symbol in the shape and in the values, with repeats.
    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        let values = self.values.as_deref().unwrap_or_default().iter().filter_map(Element::dim);
        self.shape.as_deref().unwrap_or_default().iter().chain(values).flat_map(Dim::symbols)
    }

    /// `N×56×56×32`, `scalar` or `unknown rank`.
    pub fn shape_text(&self) -> String {
        self.shape.as_deref().map_or_else(|| "unknown rank".into(), shape_text)
    }

    /// What holds of a tensor that may have either fact. Dimensions that differ become `Dim::Unknown`.
    pub fn join(&self, other: &Fact) -> Fact {
        fn pairwise<T: Clone + PartialEq>(
            a: &Option<Rc<[T]>>,
            b: &Option<Rc<[T]>>,
            unknown: T,
        ) -> Option<Rc<[T]>> {
            let (a, b) = a.as_ref().zip(b.as_ref()).filter(|(a, b)| a.len() == b.len())?;
            Some(a.iter().zip(b.iter()).map(|(a, b)| if a == b { a } else { &unknown }.clone()).collect())
        }
        let values = pairwise(&self.values, &other.values, Element::UNKNOWN);
        Fact {
            shape: pairwise(&self.shape, &other.shape, Dim::Unknown),
            values: values.filter(|_| self.shape == other.shape),
            depends_on_stored: self.depends_on_stored || other.depends_on_stored,
            ..self.clone()
        }
    }
}

pub fn shape_text(dims: &[Dim]) -> String {
    match dims {
        [] => "scalar".into(),
        [only] => only.to_string(),
        _ => dims.iter().map(Dim::operand_text).join("×"),
    }
}

impl UnknownCause {
    /// A sentence, for a tensor of `graph`.
    pub fn describe(&self, graph: &Graph) -> String {
        let name =
            |id| graph.get_tensor(id).map_or_else(|| "an operand".into(), |_| graph.describe_tensor(id));
        match self {
            UnknownCause::ValuesOf(id) => format!(
                "It depends on the values of {}, which are known only when the model runs.",
                name(*id)
            ),
            UnknownCause::ShapeOf(id) => {
                format!("It depends on the shape of {}, which is unknown.", name(*id))
            }
            UnknownCause::Varies => "It differs between branches, rounds of a loop, or callers.".into(),
            UnknownCause::NotStored => "Only the file could say, and it does not.".into(),
            UnknownCause::Failed(message) => format!("Its operator cannot run: {message}."),
            UnknownCause::TooComplex => {
                "It is too large, or its expression is past the limit of 64 symbols.".into()
            }
        }
    }
}
