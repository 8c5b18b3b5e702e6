//! Makes the two cards of a changed operator show what differs, where they would otherwise read the same.

use super::cards::{Card, Key, Row};
use super::columns::SceneStatus;
use super::strings::Strings;
use super::union::Pane;
use crate::graph::naming::tail;
use crate::graph::{Graph, Node};
use crate::schema::Activated;

const MAX_OPTION_ROWS: usize = 4;
/// How many characters a row has room for beside its operand's role.
const LONGEST_NAME: usize = 26;
/// A card's footer shows this option.
const ACTIVATION: &str = Activated::FUSED_ACTIVATION_FUNCTION.name;

pub fn mark_differences([before, after]: &mut [Pane; 2], strings: &mut Strings) {
    let graphs = [before.content.graph, after.content.graph];
    for (index, new) in after.content.cards.iter_mut().enumerate() {
        if let (Key::Operator(id), SceneStatus::Changed) = (new.key, after.statuses[index]) {
            let old = &mut before.content.cards[after.slots[index]];
            mark_operands([&mut *old, &mut *new], graphs, strings);
            list_options([old, new], graphs.map(|graph| graph.node(id)), strings);
        }
    }
}

fn mark_operands([old, new]: [&mut Card; 2], graphs: [&Graph; 2], strings: &mut Strings) {
    old.rows.iter_mut().for_each(|row| row.is_changed = true);
    for row in &mut new.rows {
        row.is_changed = true;
        let is_counterpart = |other: &&mut Row| (other.name, other.value) == (row.name, row.value);
        if let Some(other) = old.rows.iter_mut().find(is_counterpart) {
            let is_changed = tell_apart([&mut *other, &mut *row], graphs, strings);
            (other.is_changed, row.is_changed) = (is_changed, is_changed);
        }
    }
}

/// Rewords two rows that read the same if they stand for different constants, and says whether they do.
fn tell_apart([old, new]: [&mut Row; 2], graphs: [&Graph; 2], strings: &mut Strings) -> bool {
    let (Some(old_id), Some(new_id)) = (old.tensor, new.tensor) else { return false };
    let (a, b) = (graphs[0].tensor(old_id), graphs[1].tensor(new_id));
    if a.data != b.data || a.quantization != b.quantization {
        let what = if a.data == b.data { "scales" } else { "values" };
        new.value = strings.intern(&format!("new {what}, {}", strings.text(new.value)));
        return true;
    }
    if old_id == new_id {
        return false;
    }
    let ids = [old_id, new_id];
    let mut names = [0, 1].map(|side| tail(&graphs[side].display_name(ids[side]), LONGEST_NAME));
    if names[0] == names[1] {
        names = ids.map(|id| id.to_string());
    }
    [old.value, new.value] = names.map(|name| strings.intern(&name));
    true
}

/// Cards leave options and the version out, so those that the step changed get a row.
fn list_options(mut cards: [&mut Card; 2], [old, new]: [&Node; 2], strings: &mut Strings) {
    let records =
        old.options.as_ref().zip(new.options.as_ref()).filter(|(a, b)| a.table.name == b.table.name);
    let options = records.into_iter().flat_map(|(a, b)| {
        let fields = a.table.fields.iter().filter(|field| field.name != ACTIVATION);
        fields.map(move |field| (field.name, [a.show(field), b.show(field)]))
    });
    let version = (old.op == new.op).then(|| ("version", [old, new].map(|node| node.version.to_string())));
    for (name, values) in options.chain(version).filter(|(_, [a, b])| a != b).take(MAX_OPTION_ROWS) {
        for (card, value) in cards.iter_mut().zip(values) {
            let value = strings.intern(if value.is_empty() { "none" } else { &value });
            card.rows.push(Row { is_changed: true, ..Row::new(strings.intern(name), value) });
        }
    }
}
