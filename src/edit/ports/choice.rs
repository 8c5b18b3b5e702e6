//! Chooses among ways to make an edit that compute the same, by asking the runtimes.

use itertools::Itertools;

use super::Editor;
use crate::devices::{DEVICES, Device, Effect, Kind};
use crate::edit::stored_size::as_loaded;
use crate::passes::State;

/// Has `make` change the model in each of `count` ways. Keeps the first way that loses the fewest of the saved format's
/// own runtimes which ran the model before, and gives its number.
pub fn most_portable(editor: &mut Editor, count: usize, make: &dyn Fn(&mut Editor, usize)) -> usize {
    let (start, source, target) = (editor.model.clone(), editor.source, editor.target);
    let running = |devices: &[&'static Device], state: &State| {
        let state = as_loaded(state);
        let runs = |device: &&'static Device| {
            let placement = device.place(state.candidate(source, target));
            !placement.has(Effect::Fails) && !placement.has(Effect::Wrong)
        };
        devices.iter().copied().filter(runs).collect_vec()
    };
    let is_own = |device: &&Device| matches!(device.kind, Kind::Runtime) && device.formats[0] == target;
    let runtimes = match count {
        1 => Vec::new(),
        _ => running(&DEVICES.into_iter().filter(is_own).collect_vec(), editor.before),
    };
    let mut best = (usize::MAX, 0, start.clone());
    for way in 0..count {
        editor.model = start.clone();
        make(editor, way);
        if runtimes.is_empty() {
            return way;
        }
        let state = State { model: editor.model.clone(), facts: editor.infer() };
        match runtimes.len() - running(&runtimes, &state).len() {
            0 => return way,
            lost if lost < best.0 => best = (lost, way, state.model),
            _ => {}
        }
    }
    editor.model = best.2;
    best.1
}
