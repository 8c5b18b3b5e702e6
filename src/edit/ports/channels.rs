//! Where an image input has its channels, and moving them.

use std::collections::{HashSet, VecDeque};

use itertools::Itertools;

use super::adapter::{Adapter, Link};
use super::form::Form;
use super::{Editor, Outcome, Side};
use crate::edit::Channels;
use crate::graph::{Graph, Node, Quantization, Tensor, TensorId};
use crate::infer::{Dim, Fact, from_start};
use crate::ops::{Category, Trait, definition_for};
use crate::schema::Op;

/// A first convolution is never further from its input than this many tensors.
const MAX_VISITED: usize = 64;

/// For each axis of a tensor, the input's axis that it is.
type Axes = Vec<Option<usize>>;

impl Channels {
    pub(super) fn axis(self, rank: usize) -> usize {
        rank - if self == Channels::First { 3 } else { 1 }
    }

    /// Where an input has its channels. `None` if it is no image, or if neither the graph nor its shape tells.
    pub(super) fn of(graph: &Graph, facts: &[Fact], input: TensorId) -> Option<Channels> {
        let dims = facts[input.index()].shape.as_deref().filter(|dims| matches!(dims.len(), 3 | 4))?;
        match read_as_image(graph, facts, input, dims.len())[..] {
            [] => by_shape(dims),
            [only] => Some(only),
            _ => None,
        }
    }
}

/// The layouts in which operators that work on images get the input.
fn read_as_image(graph: &Graph, facts: &[Fact], input: TensorId, rank: usize) -> Vec<Channels> {
    let mut pending = VecDeque::from([(input, (0..rank).map(Some).collect::<Axes>())]);
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some((id, axes)) = pending.pop_front().filter(|_| seen.len() < MAX_VISITED) {
        for node in graph.readers(id).iter().map(|&reader| graph.node(reader)) {
            let operator = definition_for(node.op);
            let takes_images = operator.category == Category::Pool
                || matches!(node.op, Op::CONV_2D | Op::DEPTHWISE_CONV_2D | Op::SPACE_TO_DEPTH)
                || matches!(node.op, Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR);
            if takes_images && node.input(0) == Some(id) {
                found.extend(layout(&axes, rank).filter(|layout| !found.contains(layout)));
                continue;
            }
            for &output in node.outputs.iter().filter(|&&output| seen.insert(output)) {
                let passed = passed_on(graph, facts, node, [id, output], &axes);
                pending.extend(passed.map(|axes| (output, axes)));
            }
        }
    }
    found
}

/// The layout of an input of this rank, if `axes` are those of an image with its channels last.
fn layout(axes: &[Option<usize>], rank: usize) -> Option<Channels> {
    let &[_, Some(height), Some(width), channel] = axes else { return None };
    [Channels::Last, Channels::First].into_iter().find(|layout| {
        let own = layout.axis(rank);
        let is_area = |axis: usize| axis != own && axis + 3 >= rank;
        // A reshape hides which axis of size 1 the only channel is. Of three axes, that one may be a batch.
        is_area(height) && is_area(width) && (channel == Some(own) || (channel.is_none() && rank == 4))
    })
}

fn passed_on(graph: &Graph, facts: &[Fact], node: &Node, ends: [TensorId; 2], axes: &Axes) -> Option<Axes> {
    let [from, to] = ends.map(|id| facts[id.index()].shape.as_deref());
    let (from, to, operator) = (from?, to?, definition_for(node.op));
    let keeps_axes = operator.is(Trait::ElementWise)
        || operator.is(Trait::TakesParts)
        || matches!(node.op, Op::PAD | Op::PADV2 | Op::MIRROR_PAD | Op::CONCATENATION | Op::REVERSE_V2);
    if node.op == Op::TRANSPOSE {
        Some(permutation(graph, node, axes.len())?.into_iter().map(|axis| axes[axis]).collect())
    } else if operator.is(Trait::OnlyReshapes) {
        let is_long = |dim: &&Dim| **dim != 1;
        let mut long = from.iter().zip(axes).filter(|(dim, _)| is_long(dim)).map(|(_, &axis)| axis);
        let is_alike = from.iter().filter(is_long).eq(to.iter().filter(is_long));
        is_alike.then(|| to.iter().map(|dim| if is_long(&dim) { long.next()? } else { None }).collect())
    } else {
        (keeps_axes && to.len() == axes.len()).then(|| axes.clone())
    }
}

/// Of the two axes that could be the channels, one has as many as a picture and the other has far more.
fn by_shape(dims: &[Dim]) -> Option<Channels> {
    let is_few = |dim: &Dim| *dim == 3 || (*dim == 1 && dims.len() == 4);
    let is_side = |dim: &Dim| dim.as_int().is_none_or(|size| size > 4);
    match &dims[dims.len() - 3..] {
        [height, width, last] if is_few(last) && is_side(height) && is_side(width) => Some(Channels::Last),
        [first, height, width] if is_few(first) && is_side(height) && is_side(width) => Some(Channels::First),
        _ => None,
    }
}

/// The axis of its operand that each axis of a TRANSPOSE's result is.
pub(super) fn permutation(graph: &Graph, node: &Node, rank: usize) -> Option<Vec<usize>> {
    let constant = graph.tensor(node.input(1).filter(|&id| graph.is_constant(id))?);
    let axes = (constant.element_count() == Some(rank as u64)).then(|| constant.ints())?.ok()?;
    let axes: Vec<_> = axes.into_iter().map(|axis| from_start(axis, rank)).collect::<Option<_>>()?;
    axes.iter().all_unique().then_some(axes)
}

pub fn move_channels(editor: &mut Editor, name: &str, wanted: Channels) -> Outcome {
    for port @ (subgraph, id) in editor.ports(name, &[Side::Input])? {
        let (adapter, facts) = (Adapter::at(&editor.model, port), editor.before.facts.of(subgraph));
        let (title, fact) = (adapter.title(&editor.model), &facts[id.index()]);
        let present = Channels::of(adapter.graph(&editor.model), facts, id).ok_or_else(|| {
            format!(
                "{title} has the shape {}, and neither that nor a convolution shows it to be an image with its \
                 channels first or last.",
                fact.shape_text()
            )
        })?;
        let word = if wanted == Channels::First { "first" } else { "last" };
        if present == wanted {
            editor.step(subgraph, format!("{title} has its channels {word} already"));
            continue;
        }
        adapter.ensure_only_input(&editor.model)?;
        let rank = fact.rank().unwrap_or(4);
        let mut order = (0..rank).filter(|&axis| axis != present.axis(rank)).collect_vec();
        order.insert(wanted.axis(rank), present.axis(rank));
        let outcome = adapter.permute(editor, &order);
        editor.step(subgraph, format!("{title} takes its channels {word}: {outcome}"));
    }
    Ok(())
}

impl Adapter {
    /// Makes axis `i` of the input what axis `order[i]` was. Says what became of the operators at it.
    ///
    /// The TRANSPOSE stands inside the conversions, where it has a type that the model's runtimes compute in.
    fn permute(self, editor: &mut Editor, order: &[usize]) -> &'static str {
        let graph = &mut editor.model.subgraphs[self.subgraph];
        let links = self.links(graph);
        let mut conversions = &links[..links.iter().take_while(|link| link.converts()).count()];
        let next = links.get(conversions.len()).filter(|link| link.op == Op::TRANSPOSE);
        let existing =
            next.and_then(|&link| Some((link, permutation(graph, graph.node(link.node), order.len())?)));
        if existing.is_none() {
            // Delegates transpose floats and bytes only.
            let is_usual = |link: &Link| link.form == Form::FLOAT || link.form.has_bytes();
            conversions = &conversions[..conversions.iter().rposition(is_usual).map_or(0, |last| last + 1)];
        }
        let outer = conversions.last().map_or(self.port, |link| link.inner);
        let new_axis = |old: usize| order.iter().position(|&own| own == old).unwrap_or(0) as i64;
        let pick = |sizes: &[i32]| order.iter().filter_map(|&axis| sizes.get(axis).copied()).collect();
        let permuted = |tensor: &Tensor| Tensor {
            shape: pick(&tensor.shape),
            shape_signature: pick(&tensor.shape_signature),
            quantization: tensor.quantization.as_ref().map(|own| match own.scale.len() {
                0 | 1 => own.clone(),
                _ => Quantization { axis: new_axis(own.axis as usize) as i32, ..Quantization::clone(own) }
                    .into(),
            }),
            ..tensor.clone()
        };
        conversions
            .iter()
            .for_each(|link| graph.replace_tensor(link.outer, permuted(graph.tensor(link.outer))));
        let new = permuted(graph.tensor(outer));
        let Some((link, axes)) = existing else {
            let axes = self.ints(editor, "permutation", &(0..order.len()).map(new_axis).collect_vec());
            let node = Node::new(Op::TRANSPOSE, &[outer, axes], &[]);
            self.insert(editor, outer, new, node, "transposed");
            return "TRANSPOSE added";
        };
        graph.replace_tensor(outer, new);
        let merged = axes.into_iter().map(new_axis).collect_vec();
        if merged.is_sorted() {
            self.remove(graph, link);
            return "its TRANSPOSE removed";
        }
        let axes = self.ints(editor, "permutation", &merged);
        let graph = &mut editor.model.subgraphs[self.subgraph];
        let old = graph.node(link.node).clone();
        graph.replace_node(link.node, old.clone().with_input(1, axes));
        old.reads().for_each(|id| graph.drop_if_unused(id));
        "its TRANSPOSE changed"
    }
}
