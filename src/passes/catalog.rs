//! Every pass, and choosing among them by name.

use super::{Pass, fold, fuse, lower, recognise, remove};

/// In the order that the driver tries them: first those that clear the way for others.
pub const CATALOG: &[Pass] = &[
    remove::dead_nodes::PASS,
    fold::reshape::PASS,
    fold::transpose::PASS,
    recognise::rsqrt::PASS,
    recognise::squared_difference::PASS,
    recognise::instance_norm::PASS,
    fuse::bias_add::PASS,
    fuse::relu::PASS,
    fuse::concat::PASS,
    lower::squared_difference::PASS,
];

/// Passes that undo each other, so that together they would never settle.
const INVERSES: &[[&str; 2]] =
    &[[recognise::squared_difference::PASS.name, lower::squared_difference::PASS.name]];

/// The passes that `names` stand for, in the catalog's order. A name may also be `default` or `none`.
pub fn select(names: &[String]) -> Result<Vec<&'static Pass>, String> {
    let is_known =
        |name: &str| ["default", "none"].contains(&name) || CATALOG.iter().any(|pass| pass.name == name);
    if let Some(name) = names.iter().find(|name| !is_known(name)) {
        return Err(format!("There is no pass called {name:?}."));
    }
    let is_named = |wanted: &str| names.iter().any(|name| name == wanted);
    let is_chosen = |pass: &&Pass| is_named(pass.name) || (pass.is_default && is_named("default"));
    let chosen: Vec<_> = CATALOG.iter().filter(is_chosen).collect();
    match INVERSES.iter().find(|pair| pair.iter().all(|name| chosen.iter().any(|pass| pass.name == *name))) {
        Some([a, b]) => Err(format!("{a} and {b} undo each other, so choose only one of them.")),
        None => Ok(chosen),
    }
}
