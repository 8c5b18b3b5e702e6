//! RESHAPE and its kin, and FULLY_CONNECTED, which reshapes its input to rows.

use itertools::Itertools;

use super::Outcome;
use super::draft::{list_text, with_open_size};
use super::layout::{Axis, Layout};
use super::regroup::{Misfit, regroup};
use super::walk::Walk;
use crate::graph::{Node, NodeId};
use crate::infer::Dim;
use crate::schema::{FullyConnected, Op, Reshape};

impl Walk<'_> {
    pub fn reshape(&mut self, id: NodeId) -> Outcome {
        let (ctx, target) = (self.old_view(id), self.old_output(id, 0)?);
        self.ensure_follows_only(id, 0)?;
        let option = || ctx.node.get(Reshape::NEW_SHAPE).iter().map(|&size| Dim::Int(size)).collect();
        let is_reshape = ctx.node.op == Op::RESHAPE;
        let asked = ctx.sizes(1).ok().filter(|sizes| sizes.len() == target.len()).unwrap_or_else(option);
        let open = asked.iter().position(|size| *size == -1).filter(|_| is_reshape);

        let input = self.operand(id, 0)?;
        let mut choices = regroup(&input, target, open);
        let is_own = |layout: &Layout| layout.batch_axis().is_none_or(|axis| target[axis] == 1);
        let is_apart = choices.as_ref().is_ok_and(|choices| is_own(&choices[0]));
        if let Some(moved) = swapped_batch(&input, target).filter(|_| !is_apart) {
            self.move_batch(id, 0, moved.clone(), "since it stood for a TRANSPOSE of that axis")?;
            choices = Ok(vec![moved]);
        } else if choices.is_err() && input.batch_axis().is_some() && input.flat().ahead_of_batch() != 1 {
            self.move_batch(id, 0, input.with_batch_on(0), "which keeps each item in one piece")?;
            choices = regroup(&input.with_batch_on(0), target, open);
        }
        let mut choices = choices.map_err(|misfit| self.misfit(id, misfit))?;
        let best = choices.iter().position(|layout| self.suits_readers(id, layout)).unwrap_or(0);
        let layout = choices.swap_remove(best);

        let shape = layout.shape();
        // A SQUEEZE with no list of axes would also drop one that has become 1.
        if self.infer(id).first() != Some(&Some(shape.clone())) {
            let mut sizes = with_open_size(&shape);
            if let Some(open) = open.filter(|_| shape.iter().all(|size| size.as_int().is_some())) {
                sizes[open] = Dim::Int(-1);
            }
            let (mut draft, numbers) =
                (self.draft(id), sizes.iter().map(Dim::as_int).collect::<Option<Vec<_>>>());
            let has_option = is_reshape && !ctx.node.get(Reshape::NEW_SHAPE).is_empty();
            if !is_reshape {
                draft.node =
                    Node::new(Op::RESHAPE, &Vec::from_iter(draft.node.input(0)), &draft.node.outputs);
            } else if has_option {
                draft.node = draft.node.with(Reshape::NEW_SHAPE, numbers.as_deref().unwrap_or_default());
            }
            if ctx.has(1) || !has_option || numbers.is_none() {
                self.set_sizes(&mut draft, 1, &sizes)?;
            }
            let change = match is_reshape {
                true => format!("gets the shape {} in place of {}", list_text(&sizes), list_text(&asked)),
                false => format!("becomes a RESHAPE to {}", list_text(&sizes)),
            };
            self.commit(draft, format_args!("{change}, since {}", self.holdings(&layout)))?;
        }
        self.finish(id, vec![layout])
    }

    /// "axis 0 holds the batch, and axis 1 the height and width".
    fn holdings(&self, layout: &Layout) -> String {
        let changed = layout.0.iter().enumerate().filter(|(_, axis)| axis.is_changed()).enumerate();
        let clause = |(count, (at, axis)): (usize, (usize, &Axis))| {
            format!("axis {at}{} the {}", if count == 0 { " holds" } else { "" }, self.noun(axis))
        };
        Some(changed.map(clause).join(", "))
            .filter(|text| !text.is_empty())
            .unwrap_or("no axis changes".into())
    }

    fn misfit(&self, id: NodeId, misfit: Misfit) -> String {
        let (Misfit::Splits(factor) | Misfit::Ambiguous(factor)) = &misfit;
        let noun = self.noun(&Axis(vec![factor.clone()]));
        let how = match misfit {
            Misfit::Splits(_) => {
                format!("splits the {noun} into fixed parts, and nothing says which of them should change")
            }
            Misfit::Ambiguous(_) => {
                format!("gets the {noun} where its size was 1, so nothing says which axis should take it")
            }
        };
        self.about(id, how)
    }

    pub fn fully_connected(&mut self, id: NodeId) -> Outcome {
        let (ctx, output) = (self.old_view(id), self.old_output(id, 0)?);
        self.ensure_follows_only(id, 0)?;
        let depth = ctx.shape(1).ok().and_then(|weights| weights.last()).filter(|_| ctx.output_count() == 1);
        let (depth, (units, rows)) = depth.zip(output.split_last()).ok_or_else(|| self.unknown(id))?;
        let target = [rows, std::slice::from_ref(depth)].concat();
        let keeps_axes = ctx.node.get(FullyConnected::KEEP_NUM_DIMS);
        let as_rows = |input: &Layout| {
            // Without `keep_num_dims`, a map that was 1×1 may have been flattened, or taken as one row.
            let is_plain = keeps_axes || input.0.len() == 2;
            let choices = if is_plain && input.old_shape() == target {
                Ok(vec![input.clone()])
            } else {
                regroup(input, &target, None)
            };
            choices.ok()?.into_iter().find(|layout| layout.0.last().is_some_and(|last| !last.is_changed()))
        };
        let mut input = self.operand(id, 0)?;
        if as_rows(&input).is_none()
            && input.batch_axis().is_some()
            && as_rows(&input.with_batch_on(0)).is_some()
        {
            input = input.with_batch_on(0);
            self.move_batch(id, 0, input.clone(), "so that each row is one item's")?;
        }
        let mut layout = as_rows(&input).ok_or_else(|| {
            let is_batch = !input.flat().without_batch().is_changed();
            if is_batch {
                self.mixes(id)
            } else {
                self.fixed_by_weights(id, 1, &input.flat().without_batch())
            }
        })?;
        layout.0[rows.len()] = Axis::fixed(units);
        self.finish(id, vec![layout])
    }
}

/// Converters turn a TRANSPOSE that only moves an axis of size 1 into a RESHAPE. With a batch, it is one again.
fn swapped_batch(input: &Layout, target: &[Dim]) -> Option<Layout> {
    let from = input.batch_axis().filter(|&axis| input.0[axis].0.len() == 1)?;
    let (to, _) = target.iter().enumerate().filter(|(_, size)| **size == 1).exactly_one().ok()?;
    let mut moved = input.clone();
    let batch = moved.0.remove(from);
    moved.0.insert(to.min(moved.0.len()), batch);
    (moved.old_shape() == target).then_some(moved)
}
