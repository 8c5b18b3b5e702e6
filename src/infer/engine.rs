//! Runs the rules: over one node, over a subgraph, and into the subgraphs that it calls.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use super::context::Notes;
use super::dim::{Symbol, SymbolOrigin};
use super::rule::Shapes;
use super::variables::Variables;
use super::{
    Assumptions, Basis, Dim, Element, Fact, InferError, Inferred, RuleLookup, ShapeContext, Type,
    UnknownCause, invalid, require, values,
};
use crate::graph::{Graph, MAX_RANK, Model, NodeId, Tensor, TensorId};
use crate::schema::DType;

pub const DEEPEST_CALL: usize = 32;
/// Loops inside loops multiply the work, so calls may visit each operator this often on average.
const VISITS_PER_OPERATOR: usize = 64;

pub struct Engine<'a> {
    pub model: &'a Model,
    rules: RuleLookup,
    pub(super) assumptions: &'a Assumptions,
    pub(super) variables: &'a Variables,
    depth: Cell<usize>,
    budget: Cell<Option<usize>>,
    /// The model is one node out of another, so calls lead nowhere, and nothing reads its outputs' values.
    pub(super) is_single_node: bool,
}

/// The facts of one node's outputs, and what its rule noted on the way.
pub(super) struct NodeResult {
    pub outputs: Vec<Fact>,
    pub notes: Notes,
}

impl<'a> Engine<'a> {
    pub fn new(
        model: &'a Model,
        rules: RuleLookup,
        assumptions: &'a Assumptions,
        variables: &'a Variables,
    ) -> Engine<'a> {
        let (depth, budget) = (Cell::new(0), Cell::new(None));
        Engine { model, rules, assumptions, variables, depth, budget, is_single_node: false }
    }

    /// The fact of every tensor of a subgraph. `observe` sees what each node's rule noted.
    pub fn subgraph(
        &self,
        index: usize,
        arguments: &[Fact],
        mut observe: impl FnMut(NodeId, Notes),
    ) -> Vec<Fact> {
        let graph = &self.model.subgraphs[index];
        let ids = (0..graph.tensor_id_limit() as u32).map(TensorId);
        let mut facts: Vec<_> = ids.map(|id| declared(graph, index, id)).collect();
        for (&id, argument) in graph.inputs().iter().zip(arguments) {
            facts[id.index()] =
                named(argument.clone(), index, id, Some(UnknownCause::Varies), graph.tensor(id));
        }
        for id in graph.order() {
            let NodeResult { outputs, notes } = self.node(index, &facts, id);
            for (output, fact) in graph.node(id).outputs.iter().zip(outputs) {
                facts[output.index()] = fact;
            }
            observe(id, notes);
        }
        facts
    }

    /// The outputs of a subgraph for one caller.
    pub(super) fn call(&self, index: i64, arguments: &[Fact]) -> Inferred<Vec<Fact>> {
        if self.is_single_node {
            return Err(InferError::Unknown);
        }
        let callee =
            usize::try_from(index).ok().and_then(|index| Some((index, self.model.subgraphs.get(index)?)));
        let (index, graph) = callee.ok_or_else(|| invalid!("there is no subgraph {index}"))?;
        let (taken, given) = (graph.inputs().len(), arguments.len());
        require!(taken == given, "subgraph {index} takes {taken} inputs, but is given {given}");

        self.charge_for(graph)?;
        self.depth.set(self.depth.get() + 1);
        let facts = self.subgraph(index, arguments, |_, _| {});
        self.depth.set(self.depth.get() - 1);

        // A symbol that starts in the callee stands for another number on each call, so it is not passed out.
        let passed: HashSet<_> = arguments.iter().flat_map(Fact::symbols).collect();
        let is_passed = |dim: &Dim| dim.symbols().iter().all(|symbol| passed.contains(symbol));
        let outside = |dim: &Dim| if is_passed(dim) { dim.clone() } else { Dim::Unknown };
        let element = |element: &Element| match element.dim() {
            Some(dim) if outside(dim).is_unknown() => Element::UNKNOWN,
            _ => element.clone(),
        };
        let result = |id: &TensorId| {
            let fact = &facts[id.index()];
            Fact {
                shape: fact.shape.as_ref().map(|shape| shape.iter().map(outside).collect()),
                values: fact.values.as_ref().map(|values| values.iter().map(element).collect()),
                unknown_cause: None,
                ..fact.clone()
            }
        };
        Ok(graph.outputs().iter().map(result).collect())
    }

    /// Charges a call to the budget. Fails once calls have taken too long, or are nested too deeply.
    pub(super) fn charge_for(&self, callee: &Graph) -> Inferred<()> {
        let size = |graph: &Graph| graph.node_count() + graph.tensor_id_limit() + 16;
        let whole =
            || self.model.subgraphs.iter().map(size).sum::<usize>().saturating_mul(VISITS_PER_OPERATOR);
        let budget = self.budget.get().unwrap_or_else(whole).checked_sub(size(callee));
        self.budget.set(Some(budget.filter(|_| self.depth.get() < DEEPEST_CALL).ok_or(InferError::Unknown)?));
        Ok(())
    }

    /// What a node's rule sees.
    pub fn view<'b>(&'b self, subgraph: usize, facts: &'b [Fact], id: NodeId) -> ShapeContext<'b> {
        let graph = &self.model.subgraphs[subgraph];
        let node = graph.node(id);
        let rule = self.assumptions.rules.applied_to(node, (self.rules)(node));
        ShapeContext { node, rule, engine: self, subgraph, graph, facts, notes: RefCell::default() }
    }

    /// The facts of a node's outputs, given those of its operands.
    pub fn outputs(&self, subgraph: usize, facts: &[Fact], id: NodeId) -> Vec<Fact> {
        self.node(subgraph, facts, id).outputs
    }

    pub(super) fn node(&self, subgraph: usize, facts: &[Fact], id: NodeId) -> NodeResult {
        let ctx = self.view(subgraph, facts, id);
        let (outputs, notes) = (apply_rule(&ctx), ctx.notes.take());
        let depends_on_stored = ctx.node.reads().any(|input| facts[input.index()].depends_on_stored);
        let complete = |(mut fact, &id): (Fact, &TensorId)| {
            fact.depends_on_stored |= depends_on_stored;
            let cause = fact.unknown_cause.take().or_else(|| notes.unknown_cause.clone());
            named(fact, subgraph, id, cause, ctx.graph.tensor(id))
        };
        NodeResult { outputs: outputs.into_iter().zip(&ctx.node.outputs).map(complete).collect(), notes }
    }
}

/// Gives one fact for each output, even if the rule fails.
fn apply_rule(ctx: &ShapeContext) -> Vec<Fact> {
    let positions = 0..ctx.output_count();
    let unknown_cause = match checked_outputs(ctx) {
        Ok(facts) if ctx.rule.values.is_none() || ctx.engine.is_single_node => return facts,
        Ok(facts) => return with_values(ctx, facts),
        Err(InferError::OnlyStored) => return positions.map(|at| as_stored(ctx, at)).collect(),
        Err(InferError::Unknown) => None,
        Err(InferError::Invalid(message)) => {
            Some(UnknownCause::Failed(ctx.notes.borrow_mut().failure.insert(message.into()).clone()))
        }
    };
    let unranked = |at| Fact::new(output_type(ctx, at), None, Basis::Rule);
    positions.map(|at| Fact { unknown_cause: unknown_cause.clone(), ..unranked(at) }).collect()
}

fn checked_outputs(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    let shaped =
        |(at, dims): (usize, Vec<Dim>)| Fact::new(output_type(ctx, at), Some(dims.into()), Basis::Rule);
    let by_rule = |fact| Fact { basis: Basis::Rule, unknown_cause: None, ..fact };
    let facts: Vec<_> = match ctx.rule.shapes {
        Shapes::One(rule) => one_for_each_output(ctx, vec![rule(ctx)?])?.enumerate().map(shaped).collect(),
        Shapes::Each(rule) => one_for_each_output(ctx, rule(ctx)?)?.enumerate().map(shaped).collect(),
        Shapes::Facts(rule) => one_for_each_output(ctx, rule(ctx)?)?.map(by_rule).collect(),
    };
    facts.iter().try_for_each(require_sane)?;
    Ok(facts)
}

fn output_type(ctx: &ShapeContext, position: usize) -> DType {
    let stored = ctx.graph.tensor(ctx.node.outputs[position]).dtype;
    match ctx.rule.types[position.min(ctx.rule.types.len() - 1)] {
        Type::Like(operand) => ctx.dtype(operand).unwrap_or(stored),
        Type::Is(dtype) => dtype,
        Type::Option(key) => ctx.node.get(key).unwrap_or(stored),
        Type::Stored => stored,
        Type::Requantized(from, to) => match ctx.dtype(0) {
            Ok(input) if !(from.contains(&input) && to.contains(&stored)) => input,
            _ => stored,
        },
        Type::Either(_, other) if stored == other => other,
        Type::Either(usual, _) => usual,
        Type::By(rule) => rule(ctx),
    }
}

fn with_values(ctx: &ShapeContext, mut facts: Vec<Fact>) -> Vec<Fact> {
    // The notes are about the shape, so those made while following values are dropped.
    let notes = ctx.notes.take();
    for (output, fact) in facts.iter_mut().enumerate().filter(|(_, fact)| values::is_small(fact)) {
        fact.values = values::follow(ctx, output, fact).map(Into::into);
    }
    ctx.notes.replace(notes);
    facts
}

fn one_for_each_output<T>(ctx: &ShapeContext, results: Vec<T>) -> Inferred<std::vec::IntoIter<T>> {
    let (made, listed) = (results.len(), ctx.output_count());
    require!(made == listed, "it has {made} outputs, but the file lists {listed}");
    Ok(results.into_iter())
}

fn require_sane(fact: &Fact) -> Inferred<()> {
    let dims = fact.shape.as_deref().unwrap_or_default();
    require!(
        dims.len() <= MAX_RANK,
        "its output would have rank {}, past the limit of {MAX_RANK}",
        dims.len()
    );
    let is_negative = |dim: &Dim| dim.as_int().is_some_and(|size| size < 0);
    require!(!dims.iter().any(is_negative), "its output would be {}", fact.shape_text());
    Ok(())
}

/// An operator's output as the file states it.
fn as_stored(ctx: &ShapeContext, position: usize) -> Fact {
    let shape = ctx.stored_output(position).and_then(Fact::stored_output_dims).map(Into::into);
    Fact {
        unknown_cause: Some(UnknownCause::NotStored),
        depends_on_stored: true,
        ..Fact::new(output_type(ctx, position), shape, Basis::Stored)
    }
}

/// A tensor's fact before any operator has run.
pub(super) fn declared(graph: &Graph, subgraph: usize, id: TensorId) -> Fact {
    match graph.get_tensor(id) {
        Some(tensor) if graph.producer(id).is_none() || tensor.is_variable => {
            let fixed = |&size: &i32| Dim::from((size >= 0).then_some(Dim::Int(size.into())));
            let dims = if graph.is_constant(id) {
                tensor.shape.iter().map(fixed).collect()
            } else {
                Fact::stored_dims(tensor)
            };
            let fact = Fact::new(tensor.dtype, Some(dims.into()), Basis::Declared);
            named(fact, subgraph, id, Some(UnknownCause::NotStored), tensor)
        }
        tensor => Fact::new(tensor.map_or(DType::F32, |tensor| tensor.dtype), None, Basis::Stored),
    }
}

/// Gives each unknown dimension a symbol, so that later rules can tell that it equals itself.
fn named(fact: Fact, subgraph: usize, id: TensorId, cause: Option<UnknownCause>, stored: &Tensor) -> Fact {
    if fact.shape.as_ref().is_some_and(|shape| !shape.contains(&Dim::Unknown)) {
        return Fact { unknown_cause: None, ..fact };
    }
    let is_decided_by_data = matches!(cause, Some(UnknownCause::ValuesOf(_) | UnknownCause::Varies));
    let name = |(axis, dim): (usize, &Dim)| {
        let placeholder = stored.shape.get(axis).map_or(1, |&size| size.max(0).into());
        let origin = SymbolOrigin::Axis { subgraph, tensor: id, axis };
        match dim {
            Dim::Unknown if is_decided_by_data => Symbol::decided_by_data(origin, placeholder).into(),
            Dim::Unknown => Symbol::new(origin, None, placeholder).into(),
            known => known.clone(),
        }
    };
    let shape = fact.shape.as_ref().map(|shape| shape.iter().enumerate().map(name).collect());
    Fact { shape, unknown_cause: cause.or(Some(UnknownCause::TooComplex)), ..fact }
}
