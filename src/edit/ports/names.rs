//! The names of ports, in their tensors and in the signatures.

use itertools::Itertools;

use super::{Editor, Located, Outcome, Side, titled};
use crate::edit::{Edit, SIDES};
use crate::graph::{Model, Port, Signature, TensorId};
use crate::schema::Text;

impl Side {
    pub(super) fn in_signature(self, signature: &Signature) -> &[Port] {
        if self == Side::Input { &signature.inputs } else { &signature.outputs }
    }

    pub(super) fn in_signature_mut(self, signature: &mut Signature) -> &mut Vec<Port> {
        if self == Side::Input { &mut signature.inputs } else { &mut signature.outputs }
    }

    /// A tensor that is both counts as an input.
    pub(super) fn of_port(model: &Model, (subgraph, id): Located) -> Side {
        if model.subgraphs[subgraph].is_input(id) { Side::Input } else { Side::Output }
    }
}

/// A signature may list one tensor under several names. This says which of its entries on a side has `name`.
pub(super) fn entry_named(signature: &Signature, side: Side, id: TensorId, name: &str) -> Option<usize> {
    side.in_signature(signature).iter().filter(|port| port.tensor == id).position(|port| port.name == name)
}

/// What the signatures now call the entry that had `name` in the opened model. Any other name is given back.
pub(super) fn present_name(editor: &Editor, (subgraph, id): Located, name: &str) -> Outcome<String> {
    if !editor.source.port_names(subgraph, id).any(|own| *own == name) {
        return Ok(name.into());
    }
    let latest = editor.earlier.iter().rev().find_map(|edit| match edit {
        Edit::Rename { port, to } if port == name => Some(to.as_str()),
        _ => None,
    });
    let (latest, now) = (latest.unwrap_or(name), editor.model.port_names(subgraph, id).collect_vec());
    if now.iter().any(|own| **own == latest) {
        return Ok(latest.into());
    }
    if editor.earlier.iter().any(|edit| matches!(edit, Edit::RemoveOutput { port } if port == name)) {
        return Err(format!("An earlier edit removed {name:?}."));
    }
    // It was renamed by another name for its tensor.
    let is_new = |own: &&&Text| !editor.source.port_names(subgraph, id).any(|old| old == **own);
    Ok(now.iter().find(is_new).or(now.first()).map_or(name.into(), |own| own.to_string()))
}

pub fn rename(editor: &mut Editor, name: &str, to: &str) -> Outcome {
    if to.trim().is_empty() || to.contains(char::is_control) {
        return Err("The new name must not be empty, or have a control character in it.".into());
    }
    for port @ (subgraph, id) in editor.ports(name, &SIDES)? {
        let old = titled(&editor.model, Side::of_port(&editor.model, port), port);
        let mut signatures = editor.model.signatures.to_vec();
        let present = present_name(editor, port, name)?;
        // A name that only some signatures of the subgraph have is changed only in those.
        let is_only_an_entry = editor.source.port_names(subgraph, id).any(|own| *own == name)
            && editor.source.subgraphs[subgraph].tensor(id).name != name;
        let mut is_in_signature = false;
        for signature in signatures.iter_mut().filter(|signature| signature.subgraph == subgraph) {
            let named = SIDES.map(|side| entry_named(signature, side, id, &present));
            let meant = if named == [None; 2] && !is_only_an_entry { [Some(0); 2] } else { named };
            for (side, entry) in SIDES.into_iter().zip(meant) {
                let mut entries = side.in_signature_mut(signature).iter_mut().filter(|own| own.tensor == id);
                if let Some(own) = entry.and_then(|entry| entries.nth(entry)) {
                    (own.name, is_in_signature) = (to.into(), true);
                }
            }
        }
        editor.model.signatures = signatures.into();
        let graph = &mut editor.model.subgraphs[subgraph];
        let mut tensor = graph.tensor(id).clone();
        tensor.name = to.into();
        graph.replace_tensor(id, tensor);
        let also = if is_in_signature { ", in the signature too" } else { "" };
        editor.step(subgraph, format!("{old} renamed to {to:?}{also}"));
    }
    Ok(())
}

/// Refuses a name that a rename gave to two inputs, or to two outputs, of one subgraph or signature.
pub fn ensure_distinct_names(source: &Model, edited: &Model) -> Outcome {
    let refuse = |side: Side, name: Option<&Text>| match name {
        Some(name) => {
            Err(format!("Two {}s would be called {name:?}. Rename the other one too.", side.noun()))
        }
        None => Ok(()),
    };
    for side in SIDES {
        for (old, new) in source.subgraphs.iter().zip(&edited.subgraphs) {
            let name = |id: TensorId| &new.tensor(id).name;
            let is_renamed = |id: TensorId| {
                !name(id).is_empty() && old.get_tensor(id).is_some_and(|old| old.name != *name(id))
            };
            let is_shared = |id: TensorId| side.of(new).iter().any(|&own| own != id && name(own) == name(id));
            refuse(side, side.of(new).iter().copied().find(|&id| is_renamed(id) && is_shared(id)).map(name))?;
        }
        for (old, new) in source.signatures.iter().zip(edited.signatures.iter()) {
            let [old, new] = [old, new].map(|signature| side.in_signature(signature).iter());
            let repeated = old.map(|port| port.name.as_bytes()).duplicates().collect_vec();
            let mut shared = new.map(|port| &port.name).duplicates_by(|name| name.as_bytes());
            refuse(side, shared.find(|name| !repeated.contains(&name.as_bytes())))?;
        }
    }
    Ok(())
}
