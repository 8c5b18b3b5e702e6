//! Keeps the items of a new batch apart, by moving the batch to an axis that the next operator leaves alone.

use itertools::Itertools;

use super::Outcome;
use super::draft::{Draft, with_open_size};
use super::layout::Layout;
use super::slices::strides_along;
use super::walk::Walk;
use crate::graph::{Node, NodeId, Tensor, TensorId};
use crate::infer::{Dim, ShapeContext};
use crate::ops::{AxisRole, Category, Trait, axis_role, definition, has_axis_roles};
use crate::schema::Op;

/// The axis of the output that an operand's axis becomes, if each position is treated by itself and stays.
pub fn passes_through(ctx: &ShapeContext, operand: usize, axis: usize, output: &[Dim]) -> Option<usize> {
    match axis_role(ctx, operand, axis, output).filter(|_| has_axis_roles(ctx.node, operand))? {
        AxisRole::Becomes(target) => {
            (output.get(target) == ctx.shape(operand).ok()?.get(axis)).then_some(target)
        }
        _ => None,
    }
}

/// Whether an axis of size 1 is repeated to fit the other operands.
pub fn broadcasts(node: &Node) -> bool {
    let is_math = matches!(definition(node).category, Category::Math | Category::Activation);
    is_math && !matches!(node.op, Op::ADD_N | Op::SELECT | Op::ATAN2) || node.op == Op::BATCH_MATMUL
}

/// Like `passes_through`, for an axis that may hold the batch. A hybrid convolution scales each image as a whole.
fn hosts_batch(ctx: &ShapeContext, operand: usize, axis: usize, output: &[Dim]) -> Option<usize> {
    passes_through(ctx, operand, axis, output)
        .filter(|_| (axis == 0 || !ctx.rule.has_window) && !strides_along(ctx, axis))
}

impl Walk<'_> {
    /// Whether the readers of a node's result take the batch where `layout` has it.
    pub fn suits_readers(&self, id: NodeId, layout: &Layout) -> bool {
        let (graph, Some(axis)) = (self.old_graph(), layout.batch_axis()) else { return true };
        let result = graph.node(id).outputs[0];
        graph.readers(result).iter().all(|&reader| {
            let (ctx, output) = (self.old_view(reader), self.old_output(reader, 0).unwrap_or_default());
            let mut operands = ctx.node.inputs.iter().positions(|&input| input == Some(result));
            operands.all(|at| !has_axis_roles(ctx.node, at) || hosts_batch(&ctx, at, axis, output).is_some())
        })
    }

    /// Brings the batch of each operand that has it to one place, which the operator treats position by position.
    pub fn align_batch(&mut self, id: NodeId) -> Outcome {
        let mut batched = self.followed_operands(id);
        batched.retain(|(_, layout)| layout.batch_axis().is_some());
        let Some((lead, leading)) = batched.first() else { return Ok(()) };
        let (ctx, output) = (self.old_view(id), self.old_output(id, 0)?);
        let roles = |(at, layout): &(usize, Layout)| {
            axis_role(&ctx, *at, layout.batch_axis()?, output).filter(|_| has_axis_roles(ctx.node, *at))
        };
        match batched.iter().map(roles).collect::<Option<Vec<_>>>() {
            None => return Err(self.unknown(id)),
            Some(roles) if roles.contains(&AxisRole::Time) => {
                return Err(self.about(
                    id,
                    "takes the first axis as time, but its size was 1, so it may be meant as the batch",
                ));
            }
            Some(_) => {}
        }
        let axis_for = |at: usize, layout: &Layout, host: usize| {
            (0..layout.0.len()).find(|&axis| hosts_batch(&ctx, at, axis, output) == Some(host))
        };
        let placed = |(at, layout): &(usize, Layout), host: usize| match axis_for(*at, layout, host) {
            Some(axis) => Some(layout.with_batch_on(axis)),
            // Broadcasting gives an operand of a lower rank the axes that it lacks.
            None => (broadcasts(ctx.node)
                && !definition(ctx.node).is(Trait::Reduces)
                && output[host] == 1
                && host + layout.0.len() < output.len())
            .then(|| layout.at_rank(output.len() - host).with_batch_on(0)),
        };
        let now = |(at, layout): &(usize, Layout)| hosts_batch(&ctx, *at, layout.batch_axis()?, output);
        let current: Vec<_> = batched.iter().filter_map(now).collect();
        let hosts = (0..output.len()).sorted_by_key(|host| (!current.contains(host), output[*host] != 1));
        let mut options = hosts.filter_map(|host| {
            Some((host, batched.iter().map(|own| placed(own, host)).collect::<Option<Vec<_>>>()?))
        });
        let (host, layouts) = options.next().ok_or_else(|| self.mixes(id))?;

        // The batch may lie further inside its axis if it does so in all operands that have that axis.
        let offset = |layout: &Layout| layout.batch_axis().map(|axis| layout.0[axis].ahead_of_batch());
        let is_in_line =
            batched.iter().all(|own| now(own) == Some(host) && offset(&own.1) == offset(leading));
        let lacks_batch = |at: usize| {
            let layout =
                self.operand(id, at).ok().filter(|layout| at != *lead && layout.batch_axis().is_none());
            layout.is_some_and(|layout| axis_for(at, &layout, host).is_some())
        };
        if is_in_line && !(0..ctx.operand_count()).any(lacks_batch) {
            return Ok(());
        }
        let reason = if current.contains(&host) {
            "in line with its other operands"
        } else {
            "along which it mixes nothing"
        };
        for ((at, old), new) in batched.iter().zip(layouts) {
            if *old != new {
                self.move_batch(id, *at, new, reason)?;
            }
        }
        Ok(())
    }

    /// A step that rearranges an operand to `layout`, which differs from its own only in the place of the batch.
    pub fn move_batch(&mut self, id: NodeId, operand: usize, layout: Layout, reason: &str) -> Outcome {
        let (mut draft, from) = (self.draft(id), self.operand(id, operand)?);
        let source = draft.node.input(operand).ok_or_else(|| self.unknown(id))?;
        let like = self.graph().tensor(source).clone();
        let node = self.rearranged(&mut draft, source, &like, &from, &layout)?;
        let moved = self.compute(&mut draft, "batch_moved", node, &like);
        draft.node.inputs[operand] = Some(moved);
        let axis = layout.batch_axis().unwrap_or_default();
        self.commit(
            draft,
            format_args!(
                "reads {} as {}, with the batch on axis {axis}, {reason}",
                from.text(),
                layout.text()
            ),
        )?;
        self.note(moved, layout);
        Ok(())
    }

    /// Adds all but the last of the operators that move the batch, and returns that one.
    fn rearranged(
        &mut self,
        draft: &mut Draft,
        mut source: TensorId,
        like: &Tensor,
        from: &Layout,
        to: &Layout,
    ) -> Outcome<Node> {
        let flat = from.flat();
        let has_one_scale = like.effective_quantization().is_none_or(|own| own.uniform().is_some());
        let batch = flat.batch().filter(|_| has_one_scale).ok_or_else(|| self.mixes(draft.id))?.new.clone();
        let (before, after) = (flat.ahead_of_batch(), to.flat().ahead_of_batch());
        if before != after {
            // The batch trades places with all that lies between its two places.
            let is_inwards = before.divides(&after);
            let (outer, reach) = if is_inwards { (before, after) } else { (after, before) };
            let (between, inner) = (reach.floor_div(&outer), flat.without_batch().size().floor_div(&reach));
            let pair = if is_inwards { [batch, between] } else { [between, batch] };
            let [outer, inner] =
                [outer, inner].map(|size| Vec::from_iter(Some(size).filter(|size| *size != 1)));
            let (first, mut blocks) = (outer.len(), [outer, pair.into(), inner].concat());
            if blocks != from.shape() {
                let sizes = self.sizes(draft, &with_open_size(&blocks))?;
                source = self.compute(draft, "items", Node::new(Op::RESHAPE, &[source, sizes], &[]), like);
            }
            let mut order = Vec::from_iter(0..blocks.len() as i64);
            order.swap(first, first + 1);
            blocks.swap(first, first + 1);
            let transpose = Node::new(Op::TRANSPOSE, &[source, self.numbers(draft, &order)], &[]);
            if blocks == to.shape() {
                return Ok(transpose);
            }
            source = self.compute(draft, "transposed", transpose, like);
        }
        Ok(Node::new(Op::RESHAPE, &[source, self.sizes(draft, &with_open_size(&to.shape()))?], &[]))
    }

    /// Gives an output the batch as its first axis. One that lacks an axis of size 1 there gains an axis.
    pub fn put_batch_first(&mut self, output: TensorId) -> Outcome {
        let Some(layout) = self.layout(output).filter(|layout| layout.batch_axis().is_some()) else {
            return Ok(());
        };
        let rank = layout.0.len() + usize::from(layout.0[0].without_batch().size() != 1);
        self.settle_output(output, layout.at_rank(rank).with_batch_on(0))
    }

    /// A step that rearranges an output of the subgraph to `layout`, unless it has that already.
    pub fn settle_output(&mut self, output: TensorId, layout: Layout) -> Outcome {
        let Some(from) = self.layout(output).filter(|from| {
            from.flat().ahead_of_batch() != layout.flat().ahead_of_batch() || from.shape() != layout.shape()
        }) else {
            return Ok(());
        };
        let name = self.graph().describe_tensor(output);
        let producer = self
            .graph()
            .producer(output)
            .ok_or_else(|| format!("{name} cannot be given the batch on another axis."))?;
        let (mut draft, port) = (self.draft(producer), self.graph().tensor(output).clone());
        let inner = self.add(&mut draft, "before_batch_moved", port.clone());
        self.frame.axes_by_size.values_mut().filter(|(id, _)| *id == output).for_each(|(id, _)| *id = inner);
        draft.patch.edit_node(producer, draft.node.renamed(|id| if id == output { inner } else { id }));
        let node = self.rearranged(&mut draft, inner, &port, &from, &layout)?;
        draft.patch.add_node(node.with_output(output));
        draft.patch.redirect(output, inner);
        let axis = layout.batch_axis().unwrap_or_default();
        let summary = format!(
            "Output {name} is rearranged from {} to {}, so that axis {axis} is the batch",
            from.text(),
            layout.text()
        );
        self.apply(producer, draft.patch, summary)?;
        self.note(inner, from);
        self.note(output, layout);
        Ok(())
    }
}
