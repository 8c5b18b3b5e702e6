//! The walk through a subgraph: what it knows of each tensor, and which rule mends each operator.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::layout::{Axis, Layout, agree};
use super::{Outcome, Plan, Rewrite};
use crate::edit::target::Located;
use crate::graph::{Change, Graph, Model, NodeId, Tensor, TensorId};
use crate::infer::{Basis, Dim, Engine, Fact, Facts, ShapeContext};
use crate::ops::{Trait, definition};
use crate::schema::{DType, Op};

/// Loops are walked again for each state that gains the batch, so each operator may be visited this often on average.
const VISITS_PER_OPERATOR: usize = 64;

/// An axis of an input that changes, other than a batch that was 1.
#[derive(PartialEq)]
pub struct ResizedAxis {
    pub noun: &'static str,
    pub old: Dim,
    pub new: Dim,
}

pub struct Walk<'a> {
    /// The model ahead of the resize, and its facts. Roles of axes are read there.
    pub old: &'a Engine<'a>,
    pub old_facts: &'a Facts,
    pub model: Model,
    pub plan: Plan,
    pub resized: Vec<ResizedAxis>,
    /// What each old size along a resized axis has become.
    pub sizes_seen: HashMap<(usize, Dim), Dim>,
    /// The names of all tensors.
    pub names: HashSet<String>,
    /// How many operators run each subgraph.
    pub callers: Vec<usize>,
    pub frame: Frame,
    /// The input of a subgraph that had too few or too many positions along an axis, if that is why the walk failed.
    pub lacking: Option<(Located, usize, Axis)>,
    visits_left: usize,
}

/// What the walk knows of the subgraph that it is in.
#[derive(Default)]
pub struct Frame {
    pub subgraph: usize,
    pub depth: usize,
    /// At the new size, for the tensors that the walk has passed.
    pub facts: Vec<Fact>,
    /// Only of the tensors that follow a resized axis.
    pub layouts: HashMap<TensorId, Layout>,
    /// Values that may have been computed from the number of items, so that they differ from those for one item.
    pub counts_items: HashSet<TensorId>,
    /// Where each dynamic size can be read when the model runs.
    pub axes_by_size: HashMap<Dim, (TensorId, usize)>,
    /// The lists of dynamic sizes that the graph computes by now.
    pub computed: HashMap<Vec<Dim>, TensorId>,
    /// The new crops of each BATCH_TO_SPACE_ND whose SPACE_TO_BATCH_ND got new paddings.
    pub crops: HashMap<NodeId, Vec<Dim>>,
    /// In the body of a loop that steps through a resized sequence: its counter, and that axis.
    pub rounds: Option<(TensorId, Axis)>,
    /// Each pool's window and strides, if it slides over its map.
    pub sliding_windows: HashSet<[i64; 2]>,
}

impl<'a> Walk<'a> {
    pub fn new(old: &'a Engine<'a>, old_facts: &'a Facts) -> Walk<'a> {
        let (model, graphs) = (old.model, &old.model.subgraphs);
        let mut callers = vec![0; graphs.len()];
        for graph in graphs {
            let callees = graph.order().into_iter().flat_map(|id| model.callees(graph.node(id)));
            callees.for_each(|(_, callee)| callers[callee] += 1);
        }
        Walk {
            old,
            old_facts,
            model: model.clone(),
            plan: Plan::default(),
            resized: Vec::new(),
            sizes_seen: HashMap::new(),
            names: graphs
                .iter()
                .flat_map(Graph::tensors)
                .map(|(_, tensor)| tensor.name.to_string())
                .collect(),
            callers,
            frame: Frame::default(),
            lacking: None,
            visits_left: (model.operator_count() + 16).saturating_mul(VISITS_PER_OPERATOR),
        }
    }

    pub fn graph(&self) -> &Graph {
        &self.model.subgraphs[self.frame.subgraph]
    }

    pub fn old_graph(&self) -> &'a Graph {
        &self.old.model.subgraphs[self.frame.subgraph]
    }

    /// A node as it was, at the old size.
    pub fn old_view(&self, id: NodeId) -> ShapeContext<'a> {
        self.old.view(self.frame.subgraph, self.old_facts.of(self.frame.subgraph), id)
    }

    pub fn old_output(&self, id: NodeId, position: usize) -> Outcome<&'a [Dim]> {
        let output = self.old_graph().node(id).outputs.get(position);
        let shape = output.and_then(|id| self.old_facts.of(self.frame.subgraph)[id.index()].shape.as_deref());
        shape.ok_or_else(|| self.unknown(id))
    }

    /// `None` if the tensor's rank is unknown.
    pub fn layout(&self, id: TensorId) -> Option<Layout> {
        let fixed = || self.frame.facts[id.index()].shape.as_deref().map(Layout::fixed);
        self.frame.layouts.get(&id).cloned().or_else(fixed)
    }

    pub fn operand(&self, id: NodeId, operand: usize) -> Outcome<Layout> {
        let layout = self.graph().node(id).input(operand).and_then(|input| self.layout(input));
        layout.ok_or_else(|| self.unknown(id))
    }

    /// The operands that follow a resized axis, with their positions.
    pub fn followed_operands(&self, id: NodeId) -> Vec<(usize, Layout)> {
        let operands = self.graph().node(id).inputs.iter().enumerate();
        operands.filter_map(|(at, input)| Some((at, self.frame.layouts.get(&(*input)?)?.clone()))).collect()
    }

    /// Notes a tensor's layout, and with that its new shape.
    pub fn note(&mut self, id: TensorId, layout: Layout) {
        let shape = layout.shape();
        for (at, axis) in layout.0.iter().enumerate() {
            if shape[at].as_int().is_none() {
                self.frame.axes_by_size.entry(shape[at].clone()).or_insert((id, at));
            }
            self.sizes_seen.extend(axis.input().map(|input| ((input, axis.old_size()), shape[at].clone())));
        }
        self.frame.facts[id.index()].shape = Some(shape.into());
        match layout.is_followed() {
            true => self.frame.layouts.insert(id, layout),
            false => self.frame.layouts.remove(&id),
        };
    }

    /// A step that only replaces a tensor.
    pub fn set_tensor(&mut self, (subgraph, id): Located, tensor: Tensor, summary: String) {
        let mut change = Change::default();
        change.set_tensor(&mut self.model.subgraphs[subgraph], id, Some(tensor));
        self.plan.rewrites.push(Rewrite { subgraph, change, summary });
    }

    /// Infers a node as it now is, and returns the new shape of each output.
    pub fn infer(&mut self, id: NodeId) -> Vec<Option<Vec<Dim>>> {
        let facts = self.old_facts.engine(&self.model).outputs(self.frame.subgraph, &self.frame.facts, id);
        let outputs = self.graph().node(id).outputs.clone();
        let store = |(output, fact): (TensorId, Fact)| {
            let shape = fact.shape.as_deref().map(<[Dim]>::to_vec);
            self.frame.facts[output.index()] = fact;
            shape
        };
        outputs.into_iter().zip(facts).map(store).collect()
    }

    /// Checks that a node gives outputs of these layouts, and notes them.
    pub fn finish(&mut self, id: NodeId, layouts: Vec<Layout>) -> Outcome {
        let outputs = self.graph().node(id).outputs.clone();
        for ((output, shape), layout) in outputs.into_iter().zip(self.infer(id)).zip(layouts) {
            let (shape, meant) = (shape.ok_or_else(|| self.fails(id))?, layout.shape());
            let is_tangled = self.graph().is_read_early(output) || self.graph().is_written_twice(output);
            if is_tangled || shape.len() != meant.len() || !shape.iter().zip(&meant).all(|(a, b)| agree(a, b))
            {
                return Err(self.unknown(id));
            }
            let count = meant.iter().product::<Dim>();
            let is_fixed = meant.iter().all(|size| size.as_int().is_some());
            if count.is_unknown() && is_fixed || count.as_int() > Some(i32::MAX.into()) {
                return Err(self.about(id, format!("would give {}, which is too large", layout.text())));
            } else if count == 0 && layout.flat().old_size() != 0 {
                return Err(self.about(id, format!("would give the empty {}", layout.text())));
            }
            self.note(output, layout);
        }
        Ok(())
    }

    /// Walks a subgraph that an application runs.
    pub fn entry(&mut self, subgraph: usize, inputs: BTreeMap<TensorId, Layout>) -> Outcome {
        self.start(subgraph, 0);
        inputs.into_iter().for_each(|(id, layout)| self.note(id, layout));
        if self.callers[subgraph] > 0 && !self.frame.layouts.is_empty() {
            return Err(format!(
                "An operator runs subgraph {subgraph} too, and would still hand it the old size."
            ));
        }
        self.visit_all()?;
        let signed = self.model.signatures.of(subgraph).flat_map(|own| &own.outputs).map(|port| port.tensor);
        let outputs: Vec<_> = self.graph().outputs().iter().copied().chain(signed).unique().collect();
        for &output in &outputs {
            self.put_batch_first(output)?;
        }
        self.warn_of_ports(&outputs);
        Ok(())
    }

    /// Starts on a subgraph, and returns the frame that the walk was in.
    pub fn start(&mut self, subgraph: usize, depth: usize) -> Frame {
        let facts = self.old_facts.of(subgraph).to_vec();
        let outer = std::mem::replace(&mut self.frame, Frame { subgraph, depth, facts, ..Frame::default() });
        self.make_room_for_facts();
        self.frame.sliding_windows = self.sliding_windows();
        outer
    }

    pub fn make_room_for_facts(&mut self) {
        let limit = self.graph().tensor_id_limit();
        self.frame.facts.resize(limit, Fact::new(DType::F32, None, Basis::Stored));
    }

    pub fn visit_all(&mut self) -> Outcome {
        for input in self.old_graph().inputs() {
            self.layout(*input).into_iter().for_each(|layout| self.note(*input, layout));
        }
        if self.frame.layouts.is_empty() && self.frame.depth == 0 {
            return Ok(());
        }
        for id in self.old_graph().order() {
            self.visits_left =
                self.visits_left.checked_sub(1).ok_or("The model's loops are nested too deeply.")?;
            if self.graph().get_node(id).is_some() {
                self.visit(id)?;
            }
        }
        let miscounted = self.graph().outputs().iter().find(|id| self.frame.counts_items.contains(id));
        miscounted.map_or(Ok(()), |&id| Err(self.miscounts(id)))
    }

    fn visit(&mut self, id: NodeId) -> Outcome {
        let (node, followed) = (self.old_graph().node(id), self.followed_operands(id));
        if followed.is_empty() || definition(node).is(Trait::ReadsOnlyShape) {
            return self.beside_the_data(id, node);
        }
        let outcome = match node.op {
            _ if node.is_damaged => Err(self.unknown(id)),
            _ if !node.callees().is_empty() => self.call(id),
            _ if definition(node).is(Trait::OnlyReshapes) => self.reshape(id),
            Op::FULLY_CONNECTED => self.fully_connected(id),
            Op::SPACE_TO_BATCH_ND => self.space_to_batch(id),
            Op::BATCH_TO_SPACE_ND => self.batch_to_space(id),
            _ => self.carry(id),
        };
        match outcome {
            Err(_) if !followed.iter().any(|(_, layout)| layout.is_changed()) => {
                self.beside_the_data(id, node)
            }
            outcome => outcome,
        }
    }
}
