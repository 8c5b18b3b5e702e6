//! Which of the core's functions can wait until a model has been drawn.
//!
//! A wrong choice here costs time, and never a result: a call to a function that has not arrived waits for it.

use std::collections::{HashMap, HashSet};

use walrus::ir::{Visitor, dfs_in_order};
use walrus::{ElementItems, ExportItem, FunctionId, Module};

/// Paths in the core, each with whether it can wait. The last one that a function's name holds decides.
const PATHS: &[(&str, bool)] = &[
    ("fuselens::", true),
    ("fuselens::error", false),
    ("fuselens::data", false),
    ("fuselens::schema", false),
    ("fuselens::graph", false),
    ("fuselens::graph::notation", true),
    ("fuselens::format", false),
    ("fuselens::format::write", true),
    ("fuselens::tensor::strided", false),
    ("fuselens::infer", false),
    ("fuselens::ops", false),
    ("fuselens::ops::kernel", true),
    ("fuselens::view", false),
    ("fuselens::view::svg", true),
    ("fuselens::api", false),
    ("fuselens::web", false),
];

fn is_named_late(name: &str) -> bool {
    PATHS.iter().rfind(|(path, _)| name.contains(path)).is_some_and(|&(_, is_late)| is_late)
}

#[derive(Default)]
struct Callees(Vec<FunctionId>);

impl Visitor<'_> for Callees {
    fn visit_function_id(&mut self, id: &FunctionId) {
        self.0.push(*id);
    }
}

pub struct Parts {
    pub first: HashSet<FunctionId>,
    /// The functions of the rest that the first part calls, exports or points to.
    pub entries: Vec<FunctionId>,
}

pub fn divide(module: &Module) -> Parts {
    let callees_of = |(id, function): (_, &walrus::LocalFunction)| {
        let mut callees = Callees::default();
        dfs_in_order(&mut callees, function, function.entry_block());
        (id, callees.0)
    };
    let callees: HashMap<_, _> = module.funcs.iter_local().map(callees_of).collect();
    let is_late = |id: &FunctionId| {
        callees.contains_key(id) && module.funcs.get(*id).name.as_deref().is_some_and(is_named_late)
    };
    let mut late: HashSet<_> = callees.keys().copied().filter(is_late).collect();

    let listed = module.elements.iter().flat_map(|element| match &element.items {
        ElementItems::Functions(ids) => &ids[..],
        ElementItems::Expressions(..) => &[],
    });
    let listed: Vec<_> = listed.copied().collect();
    // A kernel stands beside its operator's shape rule, and has no path of its own. What it calls gives it away.
    late.extend(
        listed.iter().filter(|id| callees.get(id).is_some_and(|callees| callees.iter().any(is_late))),
    );

    let exported = module.exports.iter().filter_map(|export| match export.item {
        ExportItem::Function(id) => Some(id),
        _ => None,
    });
    let mut waiting: Vec<_> = listed.into_iter().chain(exported).chain(module.start).collect();
    let mut reached = HashSet::new();
    while let Some(id) = waiting.pop() {
        if reached.insert(id) && !late.contains(&id) {
            waiting.extend(callees.get(&id).into_iter().flatten());
        }
    }
    let mut entries: Vec<_> = reached.intersection(&late).copied().collect();
    entries.sort();
    Parts { first: &reached - &late, entries }
}
