//! Makes the graph normalize an input: given the real value `x`, it then computes what it did for
//! `(x - mean) / deviation`.

use itertools::Itertools;

use super::adapter::Adapter;
use super::channels::permutation;
use super::form::Form;
use super::{Editor, Outcome, Side};
use crate::edit::{Channels, Scaling};
use crate::graph::{Graph, Node, Tensor, TensorId};
use crate::schema::{DType, Op};

/// The mean and deviation of each channel, or one pair for all of them.
pub struct Terms {
    pub pairs: Vec<(f32, f32)>,
    pub rank: usize,
    /// The input's axis that the pairs run along.
    pub axis: usize,
    is_image: bool,
}

impl Terms {
    fn of(editor: &Editor, adapter: Adapter, Scaling { mean, deviation }: &Scaling) -> Outcome<Terms> {
        let is_usable = |deviation: &f32| deviation.is_normal() && deviation.recip().is_normal();
        if !mean.iter().all(|mean| mean.is_finite()) || !deviation.iter().all(is_usable) {
            return Err("Each mean and deviation must be finite, and no deviation 0.".into());
        }
        let (title, facts) = (adapter.title(&editor.model), editor.before.facts.of(adapter.subgraph));
        let (fact, count) = (&facts[adapter.port.index()], mean.len().max(deviation.len()));
        let dims = fact.shape.as_deref().unwrap_or_default();
        let layout = Channels::of(adapter.graph(&editor.model), facts, adapter.port);
        // What is no image has its features last. With more axes than two, the count must rule the others out.
        let axis = layout.map_or(dims.len().saturating_sub(1), |layout| layout.axis(dims.len()));
        let fits = |axis: usize| dims.get(axis).is_some_and(|dim| *dim == count as i64);
        let is_unclear = layout.is_none() && (1..axis).any(fits);
        let lengths_agree = [mean, deviation].iter().all(|terms| [1, count.max(1)].contains(&terms.len()));
        if !lengths_agree || (count > 1 && !fits(axis)) {
            return Err(format!(
                "{title} has the shape {}. Give one mean and one deviation, or one for each of its {} channels, \
                 not {} and {}.",
                fact.shape_text(),
                dims.get(axis).map_or("1".into(), ToString::to_string),
                mean.len(),
                deviation.len()
            ));
        }
        let mut pairs =
            mean.iter().copied().cycle().zip(deviation.iter().copied().cycle()).take(count).collect_vec();
        if pairs.iter().all_equal() {
            pairs.truncate(1);
        } else if is_unclear {
            return Err(format!(
                "{title} has the shape {}, in which several axes could be the channels.",
                fact.shape_text()
            ));
        }
        Ok(Terms { pairs, rank: dims.len(), axis, is_image: layout.is_some() })
    }

    pub fn all(&self, holds: &dyn Fn(f32, f32) -> bool) -> bool {
        self.pairs.iter().all(|&(mean, deviation)| holds(mean, deviation))
    }

    /// The values that normalize to those of an integer form.
    fn raw_range(&self, form: Form) -> (f32, f32) {
        let (low, high) = form.range();
        let ends =
            self.pairs.iter().flat_map(|(mean, deviation)| [low, high].map(|end| end * deviation + mean));
        ends.fold((f32::MAX, f32::MIN), |(low, high), end| (low.min(end), high.max(end)))
    }
}

pub fn fold_normalization(editor: &mut Editor, name: &str, scaling: &Scaling) -> Outcome {
    for port in editor.ports(name, &[Side::Input])? {
        let adapter = Adapter::at(&editor.model, port);
        let (old, title) = (adapter.form(&editor.model)?, adapter.title(&editor.model));
        let terms = Terms::of(editor, adapter, scaling)?;
        if terms.pairs == [(0.0, 1.0)] {
            editor.step(
                adapter.subgraph,
                format!("{title} stays, since a mean of 0 and a deviation of 1 change nothing"),
            );
            continue;
        }
        adapter.ensure_only_input(&editor.model)?;
        let raw = adapter.raw_form(editor, old, &terms).ok_or("No scale holds values of that size.")?;
        adapter.warn_of_misuse(editor, [old, raw], &terms);
        let operators = match adapter.add_filter(editor, raw, &terms)? {
            true => "DEPTHWISE_CONV_2D".into(),
            false => adapter.add_arithmetic(editor, &terms)?,
        };
        adapter.convert(editor, raw)?;
        let form = if raw == old { String::new() } else { format!(", and is now {raw}") };
        editor.step(adapter.subgraph, format!("{title} is normalized in the graph, by {operators}{form}"));
    }
    Ok(())
}

/// The result of a PAD that stands between `id` and a float layer. Its zeros take any factor, so a MUL may follow it.
fn past_padding(graph: &Graph, id: TensorId, channel_axis: usize) -> Option<TensorId> {
    let only_reader = |id| graph.readers(id).iter().exactly_one().ok().map(|&reader| graph.node(reader));
    let padded = *only_reader(id).filter(|node| node.op == Op::PAD)?.outputs.first()?;
    let filter = only_reader(padded).filter(|node| node.op == Op::CONV_2D)?.input(1)?;
    let channels = |id| graph.tensor(id).shape.get(channel_axis);
    let can_absorb = graph.is_constant(filter) && graph.tensor(filter).dtype == DType::F32;
    (can_absorb && !graph.is_exposed(padded) && channels(id) == channels(padded)).then_some(padded)
}

impl Adapter {
    /// The port's form afterwards. A scale that was made for normalized values would not hold raw ones.
    fn raw_form(self, editor: &Editor, old: Form, terms: &Terms) -> Option<Form> {
        if old.dtype.is_float() || old.is_plain() {
            return Some(old);
        }
        let (opened, facts) = (self.graph(editor.source), editor.before.facts.of(self.subgraph));
        let is_own = |own: Form| own.is_twin_of(old);
        let is_stated = self.stated_form(&editor.model).is_some_and(is_own);
        let was_given =
            old.has_bytes() && !is_stated && !self.bytes(opened, facts).is_some_and(|(own, _)| is_own(own));
        if was_given || (is_own(Form::PIXELS) && terms.all(&|_, deviation| deviation.abs() >= 1.0)) {
            return Some(old);
        }
        let (low, high) = terms.raw_range(old);
        // Calibration seldom meets the darkest and the brightest value exactly.
        let takes_pixels = low < 40.0
            && high > 215.0
            && terms.all(&|mean, deviation| mean >= 0.0 && mean + deviation.abs() <= 256.0);
        match old.has_bytes() && terms.is_image && takes_pixels {
            true => Some(Form::PIXELS.shifted_to(old.dtype)),
            false => Form::spanning(old.dtype, (low, high)),
        }
    }

    fn warn_of_misuse(self, editor: &mut Editor, [old, raw]: [Form; 2], terms: &Terms) {
        if !raw.has_bytes() {
            return;
        }
        let (title, (low, high), (step, _)) = (self.title(&editor.model), raw.range(), raw.scale_and_zero());
        let (least, greatest) = terms.raw_range(old);
        if raw != old
            && terms.pairs.len() == 1
            && (least - low).abs().max((greatest - high).abs()) <= 1.01 * step
        {
            editor.warn(format!(
                "{title} needs no normalization in the graph: its old scale and zero point gave the same bytes \
                 this meaning already."
            ));
        } else if raw.is_twin_of(Form::PIXELS) && terms.all(&|mean, deviation| mean.max(deviation) < 1.0) {
            editor.warn(format!(
                "{title} holds 0 to 255, but these numbers look like those for 0 to 1. If they are, multiply \
                 each by 255."
            ));
        }
    }

    /// The tensor behind the TRANSPOSEs at the port, the tensors up to it, and its axis of channels.
    pub fn past_transposes(self, graph: &Graph, terms: &Terms) -> (TensorId, Vec<TensorId>, usize) {
        let (mut passed, mut axis) = (vec![self.port], terms.axis);
        for link in self.links(graph).into_iter().take_while(|link| link.op == Op::TRANSPOSE) {
            let Some(axes) = permutation(graph, graph.node(link.node), terms.rank) else { break };
            axis = axes.iter().position(|&own| own == axis).unwrap_or(0);
            passed.push(link.inner);
        }
        (passed[passed.len() - 1], passed, axis)
    }

    /// Normalizes in floats, just ahead of the first layer, where the passes can fuse it. Names the operators.
    fn add_arithmetic(self, editor: &mut Editor, terms: &Terms) -> Outcome<String> {
        self.convert(editor, Form::FLOAT)?;
        let graph = &mut editor.model.subgraphs[self.subgraph];
        let (outer, passed, axis) = self.past_transposes(graph, terms);
        let mut shape = vec![1; if terms.pairs.len() > 1 && axis + 1 < terms.rank { terms.rank } else { 1 }];
        let along = axis.min(shape.len() - 1);
        shape[along] = terms.pairs.len() as i32;
        shape.truncate(terms.rank);
        let shifts = terms.pairs.iter().map(|pair| -pair.0).collect_vec();
        let factors = terms.pairs.iter().map(|pair| pair.1.recip()).collect_vec();
        let steps =
            [(Op::MUL, factors, 1.0, ["factor", "normalized"]), (Op::ADD, shifts, 0.0, ["shift", "centred"])];
        let steps =
            steps.into_iter().filter(|(_, values, neutral, _)| values.iter().any(|value| value != neutral));
        let mut operators = Vec::new();
        // Each is put ahead of the one before it.
        for (op, values, _, [constant, result]) in steps {
            let constant = self.constant(editor, constant, Tensor::from_f32("", &shape, &values));
            let graph = self.graph(&editor.model);
            let outer = past_padding(graph, outer, axis).filter(|_| op == Op::MUL).unwrap_or(outer);
            let new = Form::FLOAT.given_to(graph.tensor(outer));
            self.insert(editor, outer, new, Node::new(op, &[outer, constant], &[]), result);
            operators.insert(0, op);
        }
        self.give_form(editor, &passed, Form::FLOAT);
        Ok(operators.iter().join(" and "))
    }

    /// This also drops their calibrated ranges, which were those of normalized values.
    pub fn give_form(self, editor: &mut Editor, ids: &[TensorId], form: Form) {
        let graph = &mut editor.model.subgraphs[self.subgraph];
        ids.iter().for_each(|&id| graph.replace_tensor(id, form.given_to(graph.tensor(id))));
    }
}
