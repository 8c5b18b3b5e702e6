//! Operands that must follow the tensor that they meet: uniform constants, fills, and a recurrent layer's state.

use super::Outcome;
use super::batch::{broadcasts, passes_through};
use super::draft::{Draft, list_text};
use super::layout::{Axis, Factor, Layout};
use super::walk::Walk;
use crate::graph::{Node, NodeId, Tensor, TensorId};
use crate::infer::{Basis, Dim, Fact, ShapeContext, shape_text};
use crate::ops::has_axis_roles;
use crate::schema::Op;

/// The bytes of the largest constant that is read or written. A larger one is repeated when the model runs.
const MAX_CONSTANT: u64 = 16 << 20;
/// How many operators may lie between a constant or a fill and the tensor that it meets.
const MAX_CHAIN: usize = 16;

impl Walk<'_> {
    /// Gives an operand's axis the length of `wanted`. It must be the same at every position along that axis.
    pub fn lengthen(&mut self, id: NodeId, operand: usize, axis: usize, wanted: &Axis) -> Outcome {
        match self.lengthen_within(id, operand, axis, wanted, MAX_CHAIN)? {
            true => Ok(()),
            false => {
                let input = self.input_behind(id, operand, axis).filter(|_| self.frame.depth > 0);
                self.lacking =
                    input.map(|(input, axis)| ((self.frame.subgraph, input), axis, wanted.clone()));
                Err(self.fixed_by_operand(id, operand, wanted))
            }
        }
    }

    /// The axis of the subgraph's input that an operand's axis comes from.
    fn input_behind(&self, id: NodeId, operand: usize, axis: usize) -> Option<(TensorId, usize)> {
        let graph = self.old_graph();
        let earlier = |&(tensor, axis): &(TensorId, usize)| {
            let ctx = self.old_view(graph.producer(tensor)?);
            let (at, index) =
                sources_of(&ctx, ctx.facts[tensor.index()].shape.as_deref()?, axis).into_iter().next()?;
            Some((ctx.node.input(at)?, index))
        };
        let chain = std::iter::successors(Some((graph.get_node(id)?.input(operand)?, axis)), earlier);
        chain.take(MAX_CHAIN).find(|&(tensor, _)| graph.is_input(tensor))
    }

    fn lengthen_within(
        &mut self,
        id: NodeId,
        operand: usize,
        axis: usize,
        wanted: &Axis,
        reach: usize,
    ) -> Outcome<bool> {
        let (graph, mut layout) = (self.graph(), self.operand(id, operand)?);
        let Some(input) = graph.node(id).input(operand) else { return Ok(false) };
        let reason = format!("to match the {} of what it meets", self.noun(wanted));
        layout.0[axis] = wanted.clone();
        if graph.is_constant(input) {
            let Some(slice) = one_position(graph.tensor(input), axis) else { return Ok(false) };
            let (name, mut draft) = (graph.describe_tensor(input), self.draft(id));
            if wanted.size().as_int().is_none() && broadcasts(&draft.node) && reach == MAX_CHAIN {
                layout.0[axis] = Axis::default();
            }
            let new = self.repeated(&mut draft, operand, Some(slice), axis, &layout.0[axis].size())?;
            self.commit(
                draft,
                format_args!("gets the uniform constant {name} as {}, {reason}", layout.text()),
            )?;
            self.note(new, layout);
            return Ok(true);
        }
        // The TILE that an earlier step put in for another axis.
        let is_new_tile =
            |&own: &NodeId| self.old_graph().get_node(own).is_none() && graph.node(own).op == Op::TILE;
        if let Some(tile) = graph.producer(input).filter(is_new_tile) {
            let is_done = self.lengthen_within(tile, 0, axis, wanted, reach.saturating_sub(1))?;
            return if is_done { self.finish(tile, vec![layout]).map(|()| true) } else { Ok(false) };
        }
        // An earlier reader has taken the tensor at its old size.
        let is_first = graph.readers(input).iter().all(|&reader| graph.place(reader) >= graph.place(id));
        let producer = graph
            .producer(input)
            .filter(|&own| is_first && reach > 0 && self.old_graph().get_node(own).is_some());
        let Some(producer) = producer.filter(|&own| graph.node(own).outputs == [input]) else {
            return Ok(false);
        };
        let ctx = self.old_view(producer);
        let output = self.old_output(producer, 0)?;
        let was_one = |at: usize| {
            self.operand(producer, at)
                .is_ok_and(|own| own.at_rank(output.len()).0.get(axis) == Some(&Axis::default()))
        };
        let mut sizes = layout.shape();
        let operand = match ctx.node.op {
            Op::FILL => Some(0),
            Op::BROADCAST_TO if was_one(0) => Some(1),
            Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR
                if was_one(0) && matches!(axis, 1 | 2) && sizes.len() == 4 =>
            {
                sizes = sizes[1..3].to_vec();
                Some(1)
            }
            Op::TILE if was_one(0) => {
                sizes = sizes
                    .iter()
                    .zip(self.operand(producer, 0)?.shape())
                    .map(|(size, own)| size.floor_div(own))
                    .collect();
                Some(1)
            }
            _ => None,
        };
        if let Some(operand) = operand {
            let mut draft = self.draft(producer);
            self.set_sizes(&mut draft, operand, &sizes)?;
            self.commit(
                draft,
                format_args!("gets the {} {}, {reason}", ctx.name(operand), list_text(&sizes)),
            )?;
        } else {
            // The result is uniform if all is that becomes this axis.
            let rank = |at: usize| ctx.shape(at).map_or(0, <[Dim]>::len);
            let sources = sources_of(&ctx, output, axis);
            for &(at, index) in &sources {
                let is_as_it_was = self.operand(producer, at)?.0.len() == rank(at);
                if !is_as_it_was
                    || !self.lengthen_within(producer, at, index, wanted, (reach - 1) / sources.len())?
                {
                    return Ok(false);
                }
            }
            if sources.is_empty() {
                return Ok(false);
            }
        }
        self.finish(producer, vec![layout]).map(|()| true)
    }

    /// Gives each item of the batch a copy of an operand that was the same for all.
    pub fn repeat_for_items(&mut self, id: NodeId, operand: usize, axis: usize, batch: &Factor) -> Outcome {
        let (mut draft, mut layout) = (self.draft(id), self.operand(id, operand)?);
        let (graph, input) = (self.graph(), draft.node.input(operand).ok_or_else(|| self.unknown(id))?);
        let (name, constant) =
            (graph.describe_tensor(input), graph.is_constant(input).then(|| graph.tensor(input).clone()));
        layout.0[axis].0.insert(0, batch.clone());
        let new = self.repeated(&mut draft, operand, constant, axis, &batch.new)?;
        self.commit(
            draft,
            format_args!("reads {name} as {}, with a copy for each item of the batch", layout.text()),
        )?;
        self.note(new, layout);
        Ok(())
    }

    /// Repeats an operand along an axis, or `constant` in its place. A TILE does what cannot be done beforehand.
    fn repeated(
        &mut self,
        draft: &mut Draft,
        operand: usize,
        constant: Option<Tensor>,
        axis: usize,
        times: &Dim,
    ) -> Outcome<TensorId> {
        let mut input = draft.node.input(operand).ok_or_else(|| self.unknown(draft.id))?;
        let (like, rank) = (self.graph().tensor(input).clone(), self.operand(draft.id, operand)?.0.len());
        if like.effective_quantization().is_some_and(|own| own.uniform().is_none()) {
            return Err(self.unknown(draft.id));
        }
        if let Some(constant) = constant {
            if let Some(tiled) = times.as_int().and_then(|times| tiled(&constant, axis, times)) {
                return Ok(self.set_constant(draft, operand, tiled));
            } else if constant.shape != like.shape {
                input = self.set_constant(draft, operand, constant);
            }
        }
        let multiples =
            Vec::from_iter((0..rank).map(|own| if own == axis { times.clone() } else { 1.into() }));
        let tile = Node::new(Op::TILE, &[input, self.sizes(draft, &multiples)?], &[]);
        let result = self.compute(draft, "repeated", tile, &like);
        draft.node.inputs[operand] = Some(result);
        Ok(result)
    }

    pub fn broadcast_to(&mut self, id: NodeId) -> Outcome {
        let old = self.old_output(id, 0)?;
        let input = self.operand(id, 0)?.at_rank(old.len());
        let now = self
            .given_sizes(id, 1)
            .filter(|sizes| sizes.len() == old.len())
            .ok_or_else(|| self.unknown(id))?;
        let size = |(axis, now): (&Axis, &Dim)| if axis.is_changed() { axis.size() } else { now.clone() };
        let sizes: Vec<_> = input.0.iter().zip(&now).map(size).collect();
        if sizes == now {
            return Ok(());
        }
        let mut draft = self.draft(id);
        self.set_sizes(&mut draft, 1, &sizes)?;
        let noun = self.noun(&input.flat());
        self.commit(
            draft,
            format_args!(
                "gets the shape {} in place of {}, to follow its input's {noun}",
                list_text(&sizes),
                list_text(&now)
            ),
        )
    }

    /// Gives a recurrent layer's variables a row for each item.
    pub fn match_state(&mut self, id: NodeId, ctx: &ShapeContext, output: &[Dim]) -> Outcome {
        let graph = self.old_graph();
        let states = ctx.node.inputs.iter().enumerate().filter_map(|(at, input)| {
            input.filter(|&input| graph.tensor(input).is_variable).map(|input| (at, input))
        });
        for (at, state) in states {
            let Layout(axes) = self.operand(id, 0)?;
            let items =
                axes.iter().enumerate().find(|(index, _)| passes_through(ctx, 0, *index, output).is_some());
            let Some((_, items)) = items.filter(|(_, axis)| axis.is_changed()) else { continue };
            let (mut tensor, name) = (graph.tensor(state).clone(), graph.describe_tensor(state));
            if items.size().as_int().is_none() {
                let cause = format!("keeps its state in the variable {name}, whose size cannot be dynamic");
                return Err(self.about(id, cause + ". Give the batch as a number"));
            }
            let rows = tensor
                .shape
                .first()
                .map(|&rows| Dim::Int(rows.into()))
                .filter(|rows| items.old_size().divides(rows));
            let rows = rows.and_then(|rows| {
                i32::try_from((rows.floor_div(items.old_size()) * items.size()).as_int()?).ok()
            });
            let is_own = graph.readers(state).len() == 1
                && tensor.data.is_none()
                && !graph.is_exposed(state)
                && !has_axis_roles(ctx.node, at);
            tensor.shape[0] = rows.filter(|_| is_own).ok_or_else(|| {
                self.about(id, format_args!("shares the variable {name}, which has the old size"))
            })?;
            tensor.shape_signature.clear();
            let shape = Fact::stored_dims(&tensor);
            let summary = format!(
                "The state {name} of {} becomes {}, with a row for each item",
                graph.describe_node(id),
                shape_text(&shape)
            );
            self.frame.facts[state.index()] = Fact::new(tensor.dtype, Some(shape.into()), Basis::Declared);
            self.set_tensor((self.frame.subgraph, state), tensor, summary);
        }
        Ok(())
    }
}

/// The operands' axes that become this axis of an output, position by position.
fn sources_of(ctx: &ShapeContext, output: &[Dim], axis: usize) -> Vec<(usize, usize)> {
    let axes_of = |at: usize| (0..ctx.shape(at).map_or(0, <[Dim]>::len)).map(move |index| (at, index));
    let axes = (0..ctx.operand_count()).flat_map(axes_of);
    axes.filter(|&(at, index)| passes_through(ctx, at, index, output) == Some(axis)).collect()
}

/// A constant's bytes, and how many of them one position along an axis takes together with all further axes.
fn bytes_and_step(tensor: &Tensor, axis: usize) -> Option<(Vec<u8>, usize)> {
    tensor.dense_size().filter(|size| (1..=MAX_CONSTANT).contains(size))?;
    let inner: usize = tensor.shape.get(axis + 1..)?.iter().map(|&size| size as usize).product();
    Some((tensor.bytes().ok()?, inner * tensor.dtype.width()?))
}

fn with_length(tensor: &Tensor, axis: usize, length: i32, bytes: Vec<u8>) -> Tensor {
    let mut shape = tensor.shape.clone();
    shape[axis] = length;
    Tensor { quantization: tensor.quantization.clone(), ..Tensor::constant("", tensor.dtype, &shape, bytes) }
}

/// The constant with a length of 1 along an axis, if it is the same all along that axis.
fn one_position(tensor: &Tensor, axis: usize) -> Option<Tensor> {
    let (bytes, step) = bytes_and_step(tensor, axis)?;
    let blocks = bytes.chunks(step * tensor.shape[axis] as usize);
    let is_uniform = blocks.clone().all(|block| block.chunks(step).all(|own| *own == block[..step]));
    is_uniform
        .then(|| with_length(tensor, axis, 1, blocks.flat_map(|block| &block[..step]).copied().collect()))
}

fn tiled(tensor: &Tensor, axis: usize, times: i64) -> Option<Tensor> {
    let (bytes, step) = bytes_and_step(tensor, axis)?;
    (bytes.len() as u64).checked_mul(u64::try_from(times).ok()?).filter(|&size| size <= MAX_CONSTANT)?;
    let blocks = bytes.chunks(step * tensor.shape[axis] as usize);
    let bytes = blocks.flat_map(|block| block.repeat(times as usize)).collect();
    Some(with_length(tensor, axis, tensor.shape[axis] * times as i32, bytes))
}
