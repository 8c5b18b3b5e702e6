//! Pairs the inputs and outputs of two panes, and marks those that an edit changed.

use std::collections::{HashMap, HashSet};

use super::cards::{Card, Key, PaneCards};
use super::columns::SceneStatus;
use super::strings::Strings;
use super::union::Pane;
use crate::graph::{Graph, TensorId};

/// Whether it is an input, and its position.
fn place(card: &Card) -> Option<(bool, usize)> {
    match card.key {
        Key::Input(position) => Some((true, position)),
        Key::Output(position) => Some((false, position)),
        _ => None,
    }
}

fn ports(graph: &Graph, is_input: bool) -> &[TensorId] {
    if is_input { graph.inputs() } else { graph.outputs() }
}

/// Gives each port on the right the key of its tensor's port on the left, so that one that moved stays one card.
pub fn pair(before: &PaneCards, after: &mut PaneCards) {
    for is_input in [true, false] {
        let (old, new) = (ports(before.graph, is_input), ports(after.graph, is_input));
        let kept: HashSet<_> = new.iter().collect();
        // A pass may put another tensor in a port's place, but it moves none.
        let is_in_place = |(a, b)| a == b || !kept.contains(a);
        if old.len() == new.len() && old.iter().zip(new).all(is_in_place) {
            continue;
        }
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        old.iter().enumerate().rev().for_each(|(at, id)| positions.entry(id.0).or_default().push(at));
        for card in &mut after.cards {
            let Some((_, own)) = place(card).filter(|place| place.0 == is_input) else { continue };
            let position = positions.get_mut(&card.id).and_then(Vec::pop).unwrap_or(old.len() + own);
            card.key = if is_input { Key::Input(position) } else { Key::Output(position) };
        }
    }
}

/// A port's card has only a title, so what differs beyond its name is added to that.
pub fn mark_differences([before, after]: &mut [Pane; 2], strings: &mut Strings) {
    let graphs = [before.content.graph, after.content.graph];
    let mut counts = [0; 2];
    for (index, new) in after.content.cards.iter_mut().enumerate() {
        let Some((is_input, _)) = place(new) else { continue };
        let new_position = counts[usize::from(is_input)];
        counts[usize::from(is_input)] += 1;
        let slot = after.slots[index];
        let Some(old) =
            before.content.cards.get_mut(slot).filter(|old| (old.key, old.id) == (new.key, new.id))
        else {
            continue;
        };
        let [a, b] = graphs.map(|graph| graph.tensor(TensorId(new.id)));
        let old_position = place(old).map_or(0, |place| place.1);
        let notes = if old_position != new_position {
            [old_position, new_position].map(|position| format!("#{position}"))
        } else if a.dtype != b.dtype {
            [a, b].map(|tensor| tensor.dtype.short_name().into())
        } else if a.quantization != b.quantization {
            ["old scale".into(), "new scale".into()]
        } else if a.name != b.name
            || (is_input && (&a.shape, &a.shape_signature) != (&b.shape, &b.shape_signature))
        {
            Default::default()
        } else {
            continue;
        };
        (before.statuses[slot], after.statuses[index]) = (SceneStatus::Changed, SceneStatus::Changed);
        for (card, note) in [old, new].into_iter().zip(notes).filter(|(_, note)| !note.is_empty()) {
            card.title = strings.intern(&format!("{note} · {}", strings.text(card.title)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::columns::{ScenePane, SceneStatus};
    use crate::api::SceneMode;
    use crate::edit::testing::edited;

    /// The titles of the cards that the first step marks in its right pane, and of those that it removes.
    fn marked(flags: &str) -> Vec<String> {
        let model = "in x: f32[4]; a = ABS(x); inner = NEG(x); b = EXP(inner); out a, b";
        let scene = edited(model, flags).unwrap().at(1).scene(0, 0, SceneMode::Step, None);
        let cards = scene.node_looks.0.iter().zip(&scene.node_titles.0);
        let sign = |(&look, &title): (&i32, &i32)| {
            let look = scene.looks[look as usize];
            let sign = match (look.status, look.pane) {
                (SceneStatus::Removed, _) => '-',
                (SceneStatus::Added, _) => '+',
                (SceneStatus::Changed, ScenePane::After) => '~',
                _ => return None,
            };
            Some(format!("{sign}{}", scene.strings[title as usize]))
        };
        let mut marked: Vec<_> = cards.filter_map(sign).collect();
        marked.sort();
        marked
    }

    #[test]
    fn a_port_that_an_edit_changed_is_marked_and_says_how() {
        assert_eq!(marked("--rename a=size"), ["~size"]);
        assert_eq!(marked("--order-outputs b,a"), ["~#0 · b", "~#1 · a"]);
        assert_eq!(marked("--add-output inner"), ["+inner"]);
        assert_eq!(marked("--remove-output a"), ["-Abs", "-a", "~#0 · b"]);
        assert_eq!(marked("--port-type x=int8@0.5,0"), ["+Dequantize", "~i8 · x"]);
    }
}
