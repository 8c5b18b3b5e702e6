//! The subgraphs of two models in two panes. B's cards take A's ids where they stand for the same thing.

use serde::Serialize;

use super::builder::{self, Labels};
use super::cards::{Card, Key, PaneCards};
use super::columns::{Scene, SceneColumn, SceneMode};
use super::flatten::flatten;
use super::strings::Strings;
use super::union::Union;
use crate::analysis::diff::report::DiffPart;
use crate::analysis::diff::{Correspondence, Diff};
use crate::graph::{Graph, NodeId, TensorId};
use crate::passes::State;
use crate::view::TypedSubgraph;
use crate::view::layout::lay_out;

#[derive(Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ComparedScene {
    /// The scene's ids are A's, and its callees index the pairs of subgraphs.
    pub scene: Scene,
    /// For each of B's nodes and tensors, its id in the scene.
    pub node: SceneColumn,
    pub tensor: SceneColumn,
    /// How many nodes and tensors A has. Higher ids are of B alone.
    pub counts: (usize, usize),
}

/// Draws one of the diff's pairs of subgraphs. A pair that does not exist gives an empty scene.
pub fn build(states: [&State; 2], diff: &Diff, pair: usize) -> ComparedScene {
    let Some(pair) = diff.subgraphs.get(pair) else { return ComparedScene::default() };
    let nothing = Graph::new(Default::default(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut strings = Strings::new();
    let [a, mut b] = [0, 1].map(|side| cards_of(states[side], diff, side, pair, &mut strings, &nothing));
    let shared = |known: &[Option<usize>], ours: usize, theirs: usize| {
        let id = |own: usize| known.get(own).copied().flatten().unwrap_or(ours + own) as i32;
        SceneColumn((0..theirs).map(id).collect())
    };
    let node = shared(&pair.nodes, a.graph.node_id_limit(), b.graph.node_id_limit());
    let tensor = shared(&pair.tensors, a.graph.tensor_id_limit(), b.graph.tensor_id_limit());
    let inputs = shared(&pair.ports[0], a.graph.inputs().len(), b.graph.inputs().len());
    let outputs = shared(&pair.ports[1], a.graph.outputs().len(), b.graph.outputs().len());
    b.cards.iter_mut().for_each(|card| renumber(card, [&node, &tensor, &inputs, &outputs]));

    let counts = (a.graph.node_id_limit(), a.graph.tensor_id_limit());
    let changed = changed(diff, pair, a.graph);
    let is_same = |card: &Card, _: &Card| match card.key {
        Key::Operator(id) => !changed[0][id.index()],
        Key::Input(_) => !changed[1][card.id as usize],
        _ => !changed[2][card.id as usize],
    };
    let union = Union::of_two_models(a, b, &strings, &is_same);
    let layout = lay_out(&union.blocks, &union.nets, &[]);
    ComparedScene { scene: flatten(&[(union, layout)], &[], strings, SceneMode::Step), node, tensor, counts }
}

/// `nothing` stands in for a subgraph that this side lacks.
fn cards_of<'a>(
    state: &'a State,
    diff: &Diff,
    side: usize,
    pair: &Correspondence,
    strings: &mut Strings,
    nothing: &'a Graph,
) -> PaneCards<'a> {
    let Some(pane) = pair.indices[side].and_then(|index| TypedSubgraph::of(state, index)) else {
        return PaneCards { graph: nothing, cards: Vec::new() };
    };
    let mut content = builder::cards(pane, Labels::Inferred, None, strings);
    for row in content.cards.iter_mut().flat_map(|card| &mut card.rows).filter(|row| row.callee.is_some()) {
        row.callee = diff.subgraphs.iter().position(|pair| pair.indices[side] == row.callee);
    }
    content
}

/// Flags, by A's ids, the operators, the inputs and the outputs that differ.
fn changed(diff: &Diff, pair: &Correspondence, graph: &Graph) -> [Vec<bool>; 3] {
    let parts = [DiffPart::Operator, DiffPart::Input, DiffPart::Output];
    let mut changed = parts.map(|_| vec![false; graph.node_id_limit().max(graph.tensor_id_limit())]);
    for difference in &diff.differences {
        let place = difference.a.as_ref().filter(|place| Some(place.subgraph) == pair.indices[0]);
        if let (Some(place), Some(part)) = (place, parts.iter().position(|&part| part == difference.part)) {
            changed[part][place.index] = true;
        }
    }
    changed
}

fn renumber(card: &mut Card, [nodes, tensors, inputs, outputs]: [&SceneColumn; 4]) {
    let tensor = |id: TensorId| TensorId(tensors.0[id.index()] as u32);
    card.id = if matches!(card.key, Key::Operator(_)) { nodes } else { tensors }.0[card.id as usize] as u32;
    card.key = match card.key {
        Key::Operator(_) => Key::Operator(NodeId(card.id)),
        Key::Input(position) => Key::Input(inputs.0[position] as usize),
        Key::Output(position) => Key::Output(outputs.0[position] as usize),
        Key::Constant(id) => Key::Constant(tensor(id)),
        group @ Key::Group(..) => group,
    };
    card.rows.iter_mut().for_each(|row| row.tensor = row.tensor.map(tensor));
    card.outputs.iter_mut().for_each(|output| output.tensor = tensor(output.tensor));
}
