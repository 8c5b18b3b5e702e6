//! Follows the items of a batch through a graph, to see whether they stay apart.
//!
//! Shapes alone cannot tell: a RESHAPE to `[1, -1, 18]` takes any batch, and what follows then treats
//! several items as one.

use std::cell::Cell;

use super::layout::{Layout, elements_from};
use crate::graph::{Model, NodeId, TensorId};
use crate::infer::{DEEPEST_CALL, Dim, Engine, Fact, Facts, ShapeContext, from_start};
use crate::ops::{AxisRole, Trait, axis_role, definition_for};
use crate::schema::{Concatenation, Loop, Op};

/// Calls may visit each operator this often on average.
const VISITS_PER_OPERATOR: usize = 16;

/// An operator, with its subgraph.
pub type NodeRef = (usize, NodeId);

/// What a tensor holds of the batch.
#[derive(Clone, PartialEq)]
enum Items {
    /// The tensor is the same for all items, as a constant is.
    Shared,
    /// The items are still apart, each in runs of this many elements.
    Apart {
        run: Dim,
        fold: Option<Fold>,
    },
    Mixed(Mixing),
    Unknown,
}

/// A reshape that has merged the batch with another axis, or moved it off the first.
#[derive(Clone, Copy, PartialEq)]
pub struct Fold {
    pub site: NodeRef,
    /// The batch has left the first axis, and shares another with what belongs to one item.
    pub swallows: bool,
}

/// An operator that does not keep the items apart.
#[derive(Clone, PartialEq)]
pub struct Mixing {
    pub site: NodeRef,
    pub harm: Harm,
    /// What the batch went through before, if it no longer had the first axis to itself.
    pub fold: Option<Fold>,
}

#[derive(Clone, PartialEq)]
pub enum Harm {
    /// A result is computed from several items.
    Combines,
    /// The operator takes a part of the batch.
    Drops,
    /// The operator joins parts of these sizes, each of which holds all items.
    Interleaves(Vec<Dim>),
    /// An output holds the items one after the other, but has no axis for them. Nothing is lost.
    HidesAxis,
}

/// What goes wrong on the way to each output of a subgraph, if the first axis of `inputs` is a batch.
pub fn batch_faults(model: &Model, all_facts: &Facts, subgraph: usize, inputs: &[TensorId]) -> Vec<Mixing> {
    let (graph, facts) = (&model.subgraphs[subgraph], all_facts.of(subgraph));
    let shape = |id: &TensorId| facts[id.index()].shape.as_deref().filter(|shape| !shape.is_empty());
    let Some(batch) = inputs.first().and_then(shape).map(|shape| &shape[0]) else { return Vec::new() };
    let argument = |id: &TensorId| match shape(id).filter(|_| inputs.contains(id)) {
        Some(shape) => Items::Apart { run: elements_from(shape, 1), fold: None },
        None => Items::Shared,
    };
    let budget = Cell::new((model.operator_count() + 16).saturating_mul(VISITS_PER_OPERATOR));
    let walk = Walk { engine: all_facts.engine(model), batch, budget };
    let results = walk.subgraph(subgraph, facts, graph.inputs().iter().map(argument).collect(), 0);

    let fault = |(id, items): (&TensorId, Items)| match items {
        Items::Mixed(mixing) => Some(mixing),
        Items::Apart { run, fold } => {
            let layout = Layout { shape: shape(id)?, batch, run: &run };
            let axes = layout.axes().filter(|_| layout.own_axis().is_none())?;
            let harm = match layout.is_in_order() {
                true if axes == (0..1) => return None,
                true => Harm::HidesAxis,
                false => Harm::Interleaves(Vec::new()),
            };
            Some(Mixing { site: (subgraph, graph.producer(*id)?), harm, fold })
        }
        Items::Shared | Items::Unknown => None,
    };
    graph.outputs().iter().zip(results).filter_map(fault).collect()
}

struct Walk<'a> {
    engine: Engine<'a>,
    batch: &'a Dim,
    budget: Cell<usize>,
}

impl Walk<'_> {
    /// What the outputs hold, given what the inputs do.
    fn subgraph(&self, index: usize, facts: &[Fact], arguments: Vec<Items>, depth: usize) -> Vec<Items> {
        let graph = &self.engine.model.subgraphs[index];
        let mut items = vec![Items::Shared; graph.tensor_id_limit()];
        graph.inputs().iter().zip(arguments).for_each(|(id, argument)| items[id.index()] = argument);
        for id in graph.order() {
            let ctx = self.engine.view(index, facts, id);
            let held = |input: &Option<TensorId>| input.map_or(Items::Shared, |id| items[id.index()].clone());
            let operands: Vec<_> = ctx.node.inputs.iter().map(held).collect();
            let is_shared = operands.iter().all(|items| *items == Items::Shared);
            if is_shared || ctx.node.op == Op::ZEROS_LIKE || is(&ctx, Trait::ReadsOnlyShape) {
                continue;
            }
            let returned = self.through_callees(&ctx, &operands, depth);
            for (position, output) in ctx.node.outputs.iter().enumerate() {
                items[output.index()] = match &returned {
                    Some(results) => results.get(position).cloned().unwrap_or(Items::Unknown),
                    None => self.output(&ctx, (index, id), &operands, *output),
                };
            }
        }
        graph.outputs().iter().map(|id| items[id.index()].clone()).collect()
    }

    /// The results of an operator that hands its operands to subgraphs.
    fn through_callees(&self, ctx: &ShapeContext, operands: &[Items], depth: usize) -> Option<Vec<Items>> {
        let model = self.engine.model;
        let run = |callee: usize, arguments: &[Items]| {
            let graph = model.subgraphs.get(callee).filter(|_| depth < DEEPEST_CALL)?;
            self.budget.set(self.budget.get().checked_sub(graph.node_count() + 1)?);
            // A subgraph's own facts hold for all its callers and rounds, so they may say less than these.
            let first = ctx.operand_count().checked_sub(arguments.len())?;
            let facts = self.engine.subgraph(callee, &ctx.arguments(first).ok()?, |_, _| {});
            let results = self.subgraph(callee, &facts, arguments.to_vec(), depth + 1);
            let leaving = |((items, inside), outside): ((Items, &TensorId), &TensorId)| match items {
                Items::Apart { .. } if facts[inside.index()].shape != ctx.facts[outside.index()].shape => {
                    Items::Unknown
                }
                items => items,
            };
            Some(
                results
                    .into_iter()
                    .zip(graph.outputs())
                    .zip(&ctx.node.outputs)
                    .map(leaving)
                    .collect::<Vec<_>>(),
            )
        };
        let either = |a: Vec<Items>, b: Vec<Items>| a.into_iter().zip(b).map(|(a, b)| a.or(b)).collect();
        let any_callee = |arguments: &[Items]| {
            let results = model.callees(ctx.node).map(|(_, callee)| run(callee, arguments));
            results.collect::<Option<Vec<_>>>()?.into_iter().reduce(either)
        };
        match ctx.node.op {
            Op::CALL | Op::STABLEHLO_COMPOSITE => any_callee(operands),
            Op::IF | Op::STABLEHLO_CASE => any_callee(operands.get(1..)?),
            Op::WHILE | Op::STABLEHLO_WHILE => {
                let body = usize::try_from(ctx.node.get(Loop::BODY_SUBGRAPH_INDEX)).ok()?;
                let mut state = operands.to_vec();
                loop {
                    let next: Vec<_> = either(state.clone(), run(body, &state)?);
                    if next == state {
                        return Some(state);
                    }
                    state = next;
                }
            }
            _ => None,
        }
    }

    fn output(&self, ctx: &ShapeContext, site: NodeRef, operands: &[Items], output: TensorId) -> Items {
        let shape = ctx.facts[output.index()].shape.as_deref();
        if let Some(Items::Mixed(mixing)) = operands.iter().find(|items| matches!(items, Items::Mixed(_))) {
            return if takes_apart(ctx, mixing, shape) {
                Items::Unknown
            } else {
                Items::Mixed(mixing.clone())
            };
        }
        let Some(shape) = shape.filter(|shape| !shape.contains(&Dim::Int(0))) else { return Items::Unknown };
        let mut result = Items::Shared;
        for (operand, items) in operands.iter().enumerate() {
            let own = match items {
                Items::Apart { run, fold } => {
                    self.carried(ctx, site, operand, (run, *fold), shape).unwrap_or(Items::Unknown)
                }
                other => other.clone(),
            };
            result = match (result, own) {
                (Items::Apart { run: a, fold }, Items::Apart { run: b, fold: other }) if a != b => {
                    Items::Mixed(Mixing { site, harm: clash(ctx), fold: fold.or(other) })
                }
                (result, own) => result.or(own),
            };
        }
        result
    }

    /// Where one operand's items are in an output of shape `output`.
    fn carried(
        &self,
        ctx: &ShapeContext,
        site: NodeRef,
        operand: usize,
        (run, fold): (&Dim, Option<Fold>),
        output: &[Dim],
    ) -> Option<Items> {
        let input = Layout { shape: ctx.shape(operand).ok()?, batch: self.batch, run };
        let count = elements_from(input.shape, 0);
        let axes = input.axes().filter(|_| (run * self.batch).divides(&count))?;
        let mixed = |harm| Some(Items::Mixed(Mixing { site, harm, fold }));
        let apart = |run: Dim, fold: Option<Fold>| {
            let is_restored = Layout { shape: output, batch: self.batch, run: &run }.own_axis() == Some(0);
            Some(Items::Apart { run, fold: fold.filter(|_| !is_restored) })
        };

        let is_reshape = matches!(ctx.node.op, Op::RESHAPE | Op::STABLEHLO_RESHAPE);
        if operand == 0 && (is_reshape || is(ctx, Trait::OnlyReshapes)) {
            let after = Layout { shape: output, ..input };
            let now = after.axes().filter(|_| count.equals(&elements_from(output, 0)))?;
            let has_left = axes.start == 0 && now.start > 0;
            let has_merged = after.own_axis().is_none();
            let is_to_blame = has_left || fold.is_none() && has_merged || now.len() > axes.len();
            let swallows = has_left && has_merged || fold.is_some_and(|fold| fold.swallows);
            return apart(
                run.clone(),
                if is_reshape && is_to_blame { Some(Fold { site, swallows }) } else { fold },
            );
        }
        if operand == 0 && ctx.node.op == Op::FULLY_CONNECTED {
            // The kernel reads its input as rows of the weights' depth, whatever the input's axes.
            let depth = ctx.shape(1).ok()?.last()?;
            return match depth.divides(run) {
                true => apart(run.floor_div(depth) * output.last()?, fold),
                false => depth.as_int().and(run.as_int()).and_then(|_| mixed(Harm::Combines)),
            };
        }

        let mut targets = Vec::new();
        for axis in axes.clone().filter(|&axis| input.shape[axis] != 1) {
            match axis_role(ctx, operand, axis, output)? {
                AxisRole::Becomes(target) => targets.push((axis, target, output.get(target)?)),
                AxisRole::Time if fold.is_none() => return None,
                _ if is(ctx, Trait::TakesParts) => return mixed(Harm::Drops),
                _ => return mixed(Harm::Combines),
            }
        }
        let (&(_, first, _), &(_, last, _)) = targets.first().zip(targets.last())?;
        let step = run.floor_div(elements_from(input.shape, axes.end));
        let stays_whole = match targets[..] {
            [(_, _, size)] if (&step * self.batch).divides(size) => true,
            // Items that lie across several axes survive only if those stay as they are.
            _ => {
                targets.is_sorted_by_key(|&(_, target, _)| target)
                    && targets.iter().all(|&(axis, _, size)| input.shape[axis] == *size)
                    && output[first..=last].iter().filter(|size| **size != 1).count() == targets.len()
            }
        };
        let is_of_data = |size: &Dim| size.symbols().iter().any(|symbol| !symbol.is_input());
        match stays_whole {
            true if elements_from(input.shape, axes.end).divides(run) => {
                apart(step * elements_from(output, last + 1), fold)
            }
            true if input.shape == output => apart(run.clone(), fold),
            true => None,
            false if targets.iter().any(|&(_, _, size)| is_of_data(size)) => None,
            false if is(ctx, Trait::TakesParts) => mixed(Harm::Drops),
            false => mixed(clash(ctx)),
        }
    }
}

impl Items {
    /// What holds of a tensor that may be either, or is made of both.
    fn or(self, other: Items) -> Items {
        match (self, other) {
            (mixed @ Items::Mixed(_), _) | (_, mixed @ Items::Mixed(_)) => mixed,
            (Items::Shared, items) | (items, Items::Shared) => items,
            (Items::Apart { run: a, fold }, Items::Apart { run: b, fold: other }) if a == b => {
                Items::Apart { run: a, fold: fold.or(other) }
            }
            _ => Items::Unknown,
        }
    }
}

/// What an operator does to operands whose items do not line up.
fn clash(ctx: &ShapeContext) -> Harm {
    if ctx.node.op != Op::CONCATENATION {
        return Harm::Combines;
    }
    let length = |operand| {
        let shape = ctx.shape(operand).ok()?;
        Some(shape[from_start(ctx.node.get(Concatenation::AXIS), shape.len())?].clone())
    };
    Harm::Interleaves((0..ctx.operand_count()).filter_map(length).collect())
}

/// Whether the operator may cut out again one of the parts that were joined.
fn takes_apart(ctx: &ShapeContext, mixing: &Mixing, output: Option<&[Dim]>) -> bool {
    let (Harm::Interleaves(parts), Some(output), Ok(input)) = (&mixing.harm, output, ctx.shape(0)) else {
        return false;
    };
    let whole: Dim = parts.iter().sum();
    is(ctx, Trait::TakesParts)
        && input.iter().zip(output).any(|(from, to)| *from == whole && parts.contains(to))
}

fn is(ctx: &ShapeContext, wanted: Trait) -> bool {
    definition_for(ctx.node.op).is(wanted)
}
