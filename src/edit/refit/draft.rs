//! Writing one step, and the operators that compute a dynamic size when the model runs.

use super::walk::Walk;
use super::{Outcome, Rewrite};
use crate::graph::{Change, Graph, Node, NodeId, Patch, Tensor, TensorId};
use crate::infer::{Basis, Dim, Fact};
use crate::ops::definition;
use crate::schema::{DType, Op, Shape};

/// The largest stride or scale that a dynamic size is computed with.
const MAX_SCALE: i64 = 64;

/// A change to one node, with the operators that come just ahead of it.
pub struct Draft {
    pub id: NodeId,
    pub node: Node,
    pub patch: Patch,
}

impl Walk<'_> {
    pub fn draft(&self, id: NodeId) -> Draft {
        Draft { id, node: self.graph().node(id).clone(), patch: Patch::new(self.graph()) }
    }

    /// Ends a step that changes the draft's node. `predicate` completes a sentence about that.
    pub fn commit(&mut self, mut draft: Draft, predicate: impl std::fmt::Display) -> Outcome {
        let summary = format!("{} {predicate}", self.graph().describe_node(draft.id));
        draft.patch.edit_node(draft.id, draft.node);
        self.apply(draft.id, draft.patch, summary)
    }

    pub fn apply(&mut self, anchor: NodeId, patch: Patch, summary: String) -> Outcome {
        let subgraph = self.frame.subgraph;
        // The anchor stays even if nothing reads its results, since the walk is not done with it.
        let has_effects = |graph: &Graph, node: &Node| {
            definition(node).has_effects || !node.callees().is_empty() || graph.get_node(anchor) == Some(node)
        };
        let change = Change::apply(&mut self.model.subgraphs[subgraph], patch, anchor, has_effects);
        let change = change.map_err(|_| self.unknown(anchor))?;
        self.make_room_for_facts();
        for (id, tensor) in change.tensors().filter_map(|(id, _, after)| Some((id, after?))) {
            let shape = Fact::stored_dims(tensor).into();
            self.frame.facts[id.index()] = Fact::new(tensor.dtype, Some(shape), Basis::Declared);
        }
        // Ids rise in the order in which the patch has its new nodes.
        for (id, ..) in change.nodes().filter(|(_, before, after)| before.is_none() && after.is_some()) {
            self.infer(id);
        }
        self.plan.rewrites.push(Rewrite { subgraph, change, summary });
        Ok(())
    }

    /// Adds a tensor, which is named after the draft's node.
    pub fn add(&mut self, draft: &mut Draft, role: &str, tensor: Tensor) -> TensorId {
        let owner = self.graph().node_display_name(draft.id);
        let mut name = format!("{}/{role}", owner.trim_start_matches(['…', '/']));
        let mut number = draft.patch.next_tensor().0;
        while !self.names.insert(name.clone()) {
            name += &format!("_{number}");
            number = 2;
        }
        draft.patch.add_tensor(Tensor { name: name.as_str().into(), ..tensor })
    }

    /// Adds a node, whose result has the type and quantization of `like`.
    pub fn compute(&mut self, draft: &mut Draft, role: &str, node: Node, like: &Tensor) -> TensorId {
        let result = Tensor { quantization: like.quantization.clone(), ..Tensor::new("", like.dtype) };
        let output = self.add(draft, role, result);
        draft.patch.add_node(node.with_output(output));
        output
    }

    pub fn numbers(&mut self, draft: &mut Draft, values: &[i64]) -> TensorId {
        self.add(draft, "numbers", Tensor::from_ints("", DType::I32, &[values.len() as i32], values))
    }

    /// Gives an operand another constant. One that no other operand is keeps its id and name.
    pub fn set_constant(&mut self, draft: &mut Draft, operand: usize, tensor: Tensor) -> TensorId {
        let graph = self.graph();
        let own = draft.node.input(operand).filter(|&id| {
            let is_alone =
                graph.readers(id).len() == 1 && draft.node.reads().filter(|&own| own == id).count() == 1;
            graph.is_constant(id) && is_alone && !graph.is_exposed(id)
        });
        let id = match own {
            Some(id) => {
                draft.patch.replace_tensor(id, Tensor { name: graph.tensor(id).name.clone(), ..tensor });
                id
            }
            None => {
                let role = definition(&draft.node).operand_name(operand).replace(' ', "_");
                self.add(draft, &role, tensor)
            }
        };
        draft.node = draft.node.clone().with_input(operand, id);
        id
    }

    /// Makes an operand a list of sizes, which the graph computes if some are dynamic.
    pub fn set_sizes(&mut self, draft: &mut Draft, operand: usize, sizes: &[Dim]) -> Outcome {
        let old = draft.node.input(operand).map(|id| &self.frame.facts[id.index()]);
        let is_wide = draft.node.op != Op::RESHAPE && old.is_some_and(|old| old.dtype == DType::I64);
        let is_table = old.is_some_and(|old| old.rank() == Some(2)) && draft.node.op != Op::RESHAPE;
        let (dtype, count) = (if is_wide { DType::I64 } else { DType::I32 }, sizes.len() as i32);
        if let Some(values) = sizes.iter().map(Dim::as_int).collect::<Option<Vec<_>>>() {
            if !is_wide && values.iter().any(|&value| i32::try_from(value).is_err()) {
                return Err(self.about(draft.id, "would need a size that is too large"));
            }
            let shape = if is_table { vec![count / 2, 2] } else { vec![count] };
            self.set_constant(draft, operand, Tensor::from_ints("", dtype, &shape, &values));
            return Ok(());
        }
        let mut list = self.sizes(draft, sizes)?;
        if is_wide {
            list = self.compute(draft, "sizes", Node::new(Op::CAST, &[list], &[]), &Tensor::new("", dtype));
        }
        draft.node = draft.node.clone().with_input(operand, list);
        Ok(())
    }

    /// An INT32 vector of these sizes.
    pub fn sizes(&mut self, draft: &mut Draft, sizes: &[Dim]) -> Outcome<TensorId> {
        if let Some(values) = sizes.iter().map(Dim::as_int).collect::<Option<Vec<_>>>() {
            return Ok(self.numbers(draft, &values));
        } else if let Some(&known) = self.frame.computed.get(sizes).filter(|&&id| self.is_ready(draft, id)) {
            return Ok(known);
        }
        let node = match sizes {
            [size] => self.one_size(draft, size)?,
            _ => {
                let runs = sizes.chunk_by(|a, b| a.as_int().is_some() && b.as_int().is_some());
                let parts = runs.map(|run| self.sizes(draft, run)).collect::<Outcome<Vec<_>>>()?;
                Node::new(Op::CONCATENATION, &parts, &[])
            }
        };
        let list = self.compute(draft, "sizes", node, &Tensor::new("", DType::I32));
        self.frame.computed.insert(sizes.to_vec(), list);
        Ok(list)
    }

    /// Whether a tensor has its value by the time that the draft's node runs.
    fn is_ready(&self, draft: &Draft, id: TensorId) -> bool {
        let graph = self.graph();
        let is_earlier =
            || graph.producer(id).is_none_or(|producer| graph.place(producer) < graph.place(draft.id));
        draft.patch.new_tensor(id).is_some() || (graph.get_tensor(id).is_some() && is_earlier())
    }

    fn axis_of_size(&self, draft: &Draft, size: &Dim) -> Option<(TensorId, usize)> {
        self.frame.axes_by_size.get(size).copied().filter(|&(id, _)| self.is_ready(draft, id))
    }

    /// The node that gives a dynamic size: an axis of some tensor, or one step of arithmetic on such an axis.
    fn one_size(&mut self, draft: &mut Draft, size: &Dim) -> Outcome<Node> {
        if let Some((tensor, axis)) = self.axis_of_size(draft, size) {
            let node = Node::new(Op::SHAPE, &[tensor], &[]).with(Shape::OUT_TYPE, DType::I32);
            let shape = self.compute(draft, "shape", node, &Tensor::new("", DType::I32));
            let [begin, end, stride] =
                [axis as i64, axis as i64 + 1, 1].map(|value| self.numbers(draft, &[value]));
            return Ok(Node::new(Op::STRIDED_SLICE, &[shape, begin, end, stride], &[]));
        }
        let mut known: Vec<_> =
            self.frame.axes_by_size.keys().filter(|own| self.axis_of_size(draft, own).is_some()).collect();
        known.sort();
        let product = known
            .iter()
            .find(|own| own.divides(size))
            .map(|&own| (Op::MUL, own.clone(), size.floor_div(own)));
        let linear = || {
            itertools::iproduct!(1..=MAX_SCALE, &known).find_map(|(scale, &own)| {
                match (size - own * scale).as_int() {
                    Some(offset) => Some((Op::ADD, own * scale, offset.into())),
                    None => {
                        (own.floor_div(scale) == *size).then(|| (Op::FLOOR_DIV, own.clone(), scale.into()))
                    }
                }
            })
        };
        let (op, left, right) = product.or_else(linear).ok_or_else(|| {
            self.about(
                draft.id,
                format_args!("needs the size {size}, which the graph cannot compute there. Give a number"),
            )
        })?;
        Ok(Node::new(op, &[self.sizes(draft, &[left])?, self.sizes(draft, &[right])?], &[]))
    }
}

/// A RESHAPE's target. It needs no computing if -1 can stand for the one dynamic size.
pub fn with_open_size(shape: &[Dim]) -> Vec<Dim> {
    let is_one = shape.iter().filter(|size| size.as_int().is_none()).count() == 1;
    shape
        .iter()
        .map(|size| if is_one && size.as_int().is_none() { Dim::Int(-1) } else { size.clone() })
        .collect()
}

/// `[3, -1, 18]`.
pub fn list_text(sizes: &[Dim]) -> String {
    format!("[{}]", itertools::join(sizes, ", "))
}
