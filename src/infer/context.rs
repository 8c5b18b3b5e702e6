//! What a shape rule sees of one node: its operands' facts, and its options.

use std::cell::RefCell;

use itertools::Itertools;

use super::engine::Engine;
use super::{
    Condition, Dim, Element, Fact, InferError, InferenceRule, Inferred, UnknownCause, VariableUse, if_known,
    invalid, require, shape_text,
};
use crate::graph::{Graph, Node, Tensor, TensorId};
use crate::schema::DType;

/// The most elements of a constant that a rule may read.
const MAX_READ: i64 = 1 << 16;

pub struct ShapeContext<'a> {
    pub node: &'a Node,
    pub rule: InferenceRule,
    pub(super) engine: &'a Engine<'a>,
    pub subgraph: usize,
    pub(super) graph: &'a Graph,
    pub facts: &'a [Fact],
    pub(super) notes: RefCell<Notes>,
}

/// What a rule found besides shapes.
#[derive(Default)]
pub struct Notes {
    /// The first shape or value that the rule needed, and that was unknown.
    pub unknown_cause: Option<UnknownCause>,
    pub conditions: Vec<Condition>,
    /// The last arguments to each subgraph that the rule ran.
    pub calls: Vec<(usize, Vec<Fact>)>,
    /// The calls that surely happen: the subgraph, the iteration if it is a loop's, and the exact arguments.
    pub entered: Vec<(usize, Option<usize>, Vec<Fact>)>,
    /// The variable that the node assigns, if that is known, and the value.
    pub assigned: Option<(Option<i64>, Fact)>,
    /// The constants whose values the shape rule read.
    pub consulted: Vec<TensorId>,
    pub failure: Option<std::rc::Rc<str>>,
}

impl ShapeContext<'_> {
    pub fn has(&self, operand: usize) -> bool {
        self.node.input(operand).is_some()
    }

    pub fn operand_count(&self) -> usize {
        self.node.inputs.len()
    }

    pub fn output_count(&self) -> usize {
        self.node.outputs.len()
    }

    /// The operand's name, such as `filter`, for use in messages.
    pub fn name(&self, operand: usize) -> String {
        self.rule.operand_name(operand)
    }

    fn id(&self, operand: usize) -> Inferred<TensorId> {
        self.node.input(operand).ok_or_else(|| invalid!("the operand {} is missing", self.name(operand)))
    }

    pub fn fact(&self, operand: usize) -> Inferred<&Fact> {
        Ok(&self.facts[self.id(operand)?.index()])
    }

    /// What the file says of an operand. Use it for quantization, never for the shape.
    pub fn tensor(&self, operand: usize) -> Inferred<&Tensor> {
        Ok(self.graph.tensor(self.id(operand)?))
    }

    /// What the file says of an output, for the few kernels that go by it.
    pub fn stored_output(&self, position: usize) -> Option<&Tensor> {
        Some(self.graph.tensor(*self.node.outputs.get(position)?))
    }

    pub fn is_constant(&self, operand: usize) -> bool {
        self.node.input(operand).is_some_and(|id| self.graph.is_constant(id))
    }

    pub fn dtype(&self, operand: usize) -> Inferred<DType> {
        Ok(self.fact(operand)?.dtype)
    }

    /// The operand's shape. Fails with `Unknown` if its rank is unknown.
    pub fn shape(&self, operand: usize) -> Inferred<&[Dim]> {
        self.fact(operand)?.shape.as_deref().ok_or_else(|| self.needs_shape_of(operand))
    }

    /// The shape of an operand that must have this rank. If its rank is unknown, so are the dimensions.
    pub fn ranked<const RANK: usize>(&self, operand: usize) -> Inferred<[Dim; RANK]> {
        let Some(dims) = if_known(self.shape(operand))? else { return Ok([const { Dim::Unknown }; RANK]) };
        let misfit = || invalid!("{} must have rank {RANK}, but is {}", self.name(operand), shape_text(dims));
        dims.iter().cloned().collect_array().ok_or_else(misfit)
    }

    /// The operand's elements, flattened, if any are known.
    pub fn known_elements(&self, operand: usize) -> Option<Vec<Element>> {
        let fact = self.fact(operand).ok()?;
        if !self.is_constant(operand) {
            return fact.values.as_deref().map(<[_]>::to_vec);
        }
        self.notes.borrow_mut().consulted.extend(self.node.input(operand));
        fact.element_count().as_int().filter(|&count| count <= MAX_READ)?;
        let tensor = self.tensor(operand).ok().filter(|tensor| !tensor.is_quantized())?;
        match tensor.dtype.is_float() {
            true => Some(tensor.floats().ok()?.into_iter().map(Element::Float).collect()),
            false => Some(tensor.ints().ok()?.into_iter().map(|value| Element::Int(value.into())).collect()),
        }
    }

    /// An integer operand's elements, flattened. Their number must be known, but some may be unknown or negative.
    pub fn sizes(&self, operand: usize) -> Inferred {
        let count =
            self.fact(operand)?.element_count().as_int().filter(|count| (0..=MAX_READ).contains(count));
        let elements = self.known_elements(operand).or_else(|| Some(vec![Element::UNKNOWN; count? as usize]));
        if elements.as_ref().is_none_or(|elements| elements.contains(&Element::UNKNOWN)) {
            self.decided_by(operand);
        }
        Ok(elements.ok_or(InferError::Unknown)?.iter().map(Element::to_dim).collect())
    }

    /// Like `sizes`, for an operand that must hold `count` values.
    pub fn counted_sizes(&self, operand: usize, count: usize) -> Inferred {
        let sizes = if_known(self.sizes(operand))?.unwrap_or_else(|| vec![Dim::Unknown; count]);
        require!(
            sizes.len() == count,
            "{} must hold {count} values, but holds {}",
            self.name(operand),
            sizes.len()
        );
        Ok(sizes)
    }

    /// The one element of an integer operand, of any rank. It may be unknown.
    pub fn size(&self, operand: usize) -> Inferred<Dim> {
        let sizes = if_known(self.sizes(operand))?.unwrap_or_else(|| vec![Dim::Unknown]);
        require!(sizes.len() == 1, "{} must hold one value, but holds {}", self.name(operand), sizes.len());
        Ok(sizes[0].clone())
    }

    /// An integer operand's elements. Fails with `Unknown` unless each is a number.
    pub fn ints(&self, operand: usize) -> Inferred<Vec<i64>> {
        let numbers: Option<_> = self.sizes(operand)?.iter().map(Dim::as_int).collect();
        numbers.ok_or_else(|| {
            self.decided_by(operand);
            InferError::Unknown
        })
    }

    /// A dimension that the operand's values decide when the model runs.
    pub fn decided_by(&self, operand: usize) -> Dim {
        self.node.input(operand).into_iter().for_each(|id| self.note_unknown(UnknownCause::ValuesOf(id)));
        Dim::Unknown
    }

    /// The error for a rank that depends on the operand's shape, which is not known well enough.
    pub fn needs_shape_of(&self, operand: usize) -> InferError {
        self.node.input(operand).into_iter().for_each(|id| self.note_unknown(UnknownCause::ShapeOf(id)));
        InferError::Unknown
    }

    /// Runs a subgraph on `arguments`, and returns what is known of its outputs.
    pub fn run_subgraph(&self, index: i64, arguments: Vec<Fact>) -> Inferred<Vec<Fact>> {
        self.note_entry(index, None, &arguments);
        self.run_any_round(index, arguments)
    }

    /// Notes a call with exactly these arguments, so that the subgraph is later checked with them.
    pub fn note_entry(&self, index: i64, round: Option<usize>, arguments: &[Fact]) {
        let entry = usize::try_from(index).ok().map(|index| (index, round, arguments.to_vec()));
        self.notes.borrow_mut().entered.extend(entry);
    }

    /// Like `run_subgraph`, for arguments that stand for several iterations of a loop.
    pub fn run_any_round(&self, index: i64, arguments: Vec<Fact>) -> Inferred<Vec<Fact>> {
        let results = self.engine.call(index, &arguments);
        if let Ok(index) = usize::try_from(index) {
            let calls = &mut self.notes.borrow_mut().calls;
            calls.retain(|(callee, _)| *callee != index);
            calls.push((index, arguments));
        }
        if results == Err(InferError::Unknown) {
            self.note_unknown(UnknownCause::TooComplex);
        }
        results
    }

    /// The operands from `first` on, to be passed to a subgraph. Small constants bring their values.
    pub fn arguments(&self, first: usize) -> Inferred<Vec<Fact>> {
        let argument = |operand| {
            let fact = self.fact(operand)?;
            let values = super::values::is_small(fact).then(|| self.known_elements(operand)).flatten();
            Ok(Fact { values: values.map(Into::into), ..fact.clone() })
        };
        (first..self.operand_count()).map(argument).collect()
    }

    /// The number of the resource variable that this node makes a handle to.
    pub fn variable_number(&self) -> Option<i64> {
        let Some(VariableUse::Handle(name)) = self.rule.variable_use else { return None };
        self.engine.variables.numbers.get(&name(self.node)).copied()
    }

    /// What holds of a variable at any time, if it has a first value.
    pub fn variable(&self, number: i64) -> Option<&Fact> {
        self.engine.variables.values.get(&number)
    }

    pub fn assign_variable(&self, number: Option<i64>, value: Fact) {
        self.notes.borrow_mut().assigned = Some((number, value));
    }

    pub fn note_unknown(&self, unknown_cause: UnknownCause) {
        self.notes.borrow_mut().unknown_cause.get_or_insert(unknown_cause);
    }
}
