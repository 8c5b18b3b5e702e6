//! The operators between a port and the model proper, which only convert or rearrange its values.
//!
//! Of two tensors, the outer one is nearer to the port, whichever way the data flows.

use super::form::Form;
use super::{Editor, Located, Outcome, Side, ensure_open, titled};
use crate::graph::{Graph, Model, Node, NodeId, Tensor, TensorId};
use crate::infer::sole_producer;
use crate::ops::{Trait, definition_for};
use crate::schema::{DType, Op};

/// More than any converter or edit puts in a row. It also ends the walk in a damaged graph.
pub const MAX_LINKS: usize = 16;

/// One operator of an adapter, with the tensors on its two sides.
#[derive(Clone, Copy)]
pub struct Link {
    pub node: NodeId,
    pub op: Op,
    pub outer: TensorId,
    pub inner: TensorId,
    /// The form of `inner`.
    pub form: Form,
}

impl Link {
    pub fn converts(self) -> bool {
        matches!(self.op, Op::QUANTIZE | Op::DEQUANTIZE | Op::CAST)
    }

    /// `None` unless the node gives the same real values, but for rounding and their arrangement.
    pub fn of(graph: &Graph, side: Side, outer: TensorId, id: NodeId) -> Option<Link> {
        let node = graph.node(id);
        let (from, &[to]) = (node.input(0)?, &node.outputs[..]) else { return None };
        let [near, inner] = if side == Side::Input { [from, to] } else { [to, from] };
        let (outside, form) = (Form::of(graph.tensor(outer))?, Form::of(graph.tensor(inner))?);
        let keeps_values = match node.op {
            Op::QUANTIZE | Op::DEQUANTIZE => !outside.is_plain() && !form.is_plain(),
            Op::CAST => {
                let ends = [outside, form];
                ends.iter().all(|end| end.quantization.is_none())
                    && ends.iter().any(|end| end.dtype.is_float())
            }
            op => (op == Op::TRANSPOSE || definition_for(op).is(Trait::OnlyReshapes)) && outside == form,
        };
        let is_settled = sole_producer(graph, to).is_some() && !graph.tensor(from).is_variable;
        (keeps_values && near == outer && is_settled && !graph.is_written_twice(from) && !node.is_damaged)
            .then_some(Link { node: id, op: node.op, outer, inner, form })
    }
}

#[derive(Clone, Copy)]
pub struct Adapter {
    pub subgraph: usize,
    pub port: TensorId,
    pub side: Side,
}

impl Adapter {
    pub fn at(model: &Model, located @ (subgraph, port): Located) -> Adapter {
        Adapter { subgraph, port, side: Side::of_port(model, located) }
    }

    pub fn graph(self, model: &Model) -> &Graph {
        &model.subgraphs[self.subgraph]
    }

    pub fn title(self, model: &Model) -> String {
        titled(model, self.side, (self.subgraph, self.port))
    }

    /// Demands that operators can be put at the port.
    pub fn ensure_open(self, model: &Model) -> Outcome {
        ensure_open(model, self.subgraph)?;
        let (graph, title) = (self.graph(model), self.title(model));
        let tensor = graph.tensor(self.port);
        if tensor.data.is_some() || graph.is_constant(self.port) {
            return Err(format!("{title} is a constant."));
        }
        if tensor.is_variable || graph.is_written_twice(self.port) || graph.is_read_early(self.port) {
            return Err(format!("{title} is state, which operators change in place."));
        }
        Ok(())
    }

    /// Like `ensure_open`, for an edit that changes which values an input must be given.
    pub fn ensure_only_input(self, model: &Model) -> Outcome {
        self.ensure_open(model)?;
        match self.graph(model) {
            graph if graph.outputs().contains(&self.port) => {
                Err(format!("{} is an output too, which would change with it.", self.title(model)))
            }
            graph if graph.readers(self.port).is_empty() => {
                Err(format!("{} is not read by any operator.", self.title(model)))
            }
            _ => Ok(()),
        }
    }

    pub fn form(self, model: &Model) -> Outcome<Form> {
        let tensor = self.graph(model).tensor(self.port);
        Form::of(tensor).ok_or_else(|| {
            let what = match tensor.effective_quantization() {
                Some(quantization) => format!("{} with {}", tensor.dtype, quantization.summary()),
                None if tensor.dtype.is_integer() => format!("{} with no scale", tensor.dtype),
                None => tensor.dtype.to_string(),
            };
            format!("{} is {what}, which QUANTIZE and DEQUANTIZE do not convert.", self.title(model))
        })
    }

    /// The operators from the port inwards, as far as nothing else sees the tensors on their outer sides.
    pub fn links(self, graph: &Graph) -> Vec<Link> {
        let next = |outer: TensorId, reader: Option<NodeId>| {
            let id = match (self.side, graph.readers(outer)) {
                (Side::Input, &[only]) => only,
                (Side::Output, readers) if readers == reader.as_slice() => graph.producer(outer)?,
                _ => return None,
            };
            let is_computed = |link: &Link| graph.producer(link.inner).is_some();
            Link::of(graph, self.side, outer, id)
                .filter(|link| is_computed(link) && !graph.is_exposed(link.inner))
        };
        let links = std::iter::successors(next(self.port, None), |link| next(link.inner, Some(link.node)));
        links.take(MAX_LINKS).collect()
    }

    /// Moves what `outer` is to the model onto a new tensor. `node` is to connect the two, and gets them as
    /// its first operand and its result. `outer` then has the description `new`. Gives the new tensor.
    pub fn insert(
        self,
        editor: &mut Editor,
        outer: TensorId,
        new: Tensor,
        node: Node,
        role: &str,
    ) -> TensorId {
        let inner = Tensor {
            name: self.name(editor, role).as_str().into(),
            ..self.graph(&editor.model).tensor(outer).clone()
        };
        let graph = &mut editor.model.subgraphs[self.subgraph];
        let inner = graph.add_tensor(inner);
        graph.hand_over(outer, inner, self.side == Side::Output);
        graph.replace_tensor(outer, new);
        let (from, to) = if self.side == Side::Input { (outer, inner) } else { (inner, outer) };
        graph.add_after_producer(node.with_input(0, from).with_output(to));
        inner
    }

    /// Removes a link. Its outer tensor takes the place of the inner one, with its type and quantization.
    pub fn remove(self, graph: &mut Graph, link: Link) {
        let node = graph.take_node(link.node);
        let Tensor { dtype, quantization, .. } = graph.tensor(link.inner).clone();
        graph.replace_tensor(link.outer, Tensor { dtype, quantization, ..graph.tensor(link.outer).clone() });
        graph.hand_over(link.inner, link.outer, self.side == Side::Output);
        node.reads_and_writes().for_each(|id| graph.drop_if_unused(id));
    }

    /// Adds a constant, and names it after the port.
    pub fn constant(self, editor: &mut Editor, role: &str, tensor: Tensor) -> TensorId {
        let name = self.name(editor, role).as_str().into();
        editor.model.subgraphs[self.subgraph].add_tensor(Tensor { name, ..tensor })
    }

    pub fn ints(self, editor: &mut Editor, role: &str, values: &[i64]) -> TensorId {
        self.constant(editor, role, Tensor::from_ints("", DType::I32, &[values.len() as i32], values))
    }

    fn name(self, editor: &Editor, role: &str) -> String {
        let name = self.graph(&editor.model).tensor(self.port).name.to_str();
        let stem = name.split(';').find(|part| !part.is_empty()).unwrap_or(self.side.noun());
        editor.fresh_name(&format!("{stem}/{role}"))
    }
}
