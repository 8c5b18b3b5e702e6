//! Which of the core's functions can wait until a model has been drawn.
//!
//! A wrong choice here costs time, and never a result: a call to a function that has not arrived waits for it.

use std::collections::{HashMap, HashSet};

use walrus::ir::{Visitor, dfs_in_order};
use walrus::{ElementItems, ExportItem, FunctionId, Module};

/// Paths in the core, each with whether it can wait. The last one that a function's name starts with decides.
const PATHS: &[(&str, bool)] = &[
    ("fuselens::", true),
    ("fuselens::error", false),
    ("fuselens::data", false),
    ("fuselens::schema", false),
    ("fuselens::graph", false),
    ("fuselens::graph::notation", true),
    ("fuselens::format", false),
    ("fuselens::format::write", true),
    ("fuselens::format::bundle", true),
    ("fuselens::format::bundle::BundleKind", false),
    ("fuselens::tensor::strided", false),
    ("fuselens::infer", false),
    ("fuselens::ops", false),
    ("fuselens::ops::kernel", true),
    ("fuselens::ops::layer", true),
    ("fuselens::devices::Device::", false),
    ("fuselens::passes::catalog", false),
    ("fuselens::passes::one_flags", false),
    ("fuselens::passes::driver::plan", false),
    ("fuselens::edit::resize", false),
    ("fuselens::edit::port_view", false),
    ("fuselens::view", false),
    ("fuselens::view::svg", true),
    ("fuselens::api", false),
    ("fuselens::api::library", true),
    ("fuselens::web", false),
    ("fuselens::web::library", true),
];

/// The compiler merges small functions that are alike, so the name of one says little about who calls it.
const SMALL: u64 = 64;

/// Generic code of other crates names our types too, and goes wherever its callers do.
fn is_named_late(name: &str) -> bool {
    let name = name.trim_start_matches('<');
    PATHS.iter().rfind(|(path, _)| name.starts_with(path)).is_some_and(|&(_, is_late)| is_late)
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
    let name = |id: FunctionId| module.funcs.get(id).name.as_deref().unwrap_or_default();
    let large = module.funcs.iter_local().filter(|(_, function)| function.size() >= SMALL);
    let mut late: HashSet<_> = large.map(|(id, _)| id).filter(|&id| is_named_late(name(id))).collect();

    let listed = module.elements.iter().flat_map(|element| match &element.items {
        ElementItems::Functions(ids) => &ids[..],
        ElementItems::Expressions(..) => &[],
    });
    let listed: Vec<_> = listed.copied().collect();
    // A kernel stands beside its operator's shape rule, and has no path of its own. What it calls gives it away.
    let of_operators = callees.keys().filter(|&&id| name(id).starts_with("fuselens::ops::"));
    let calls_late =
        |id: &FunctionId| callees.get(id).is_some_and(|ids| ids.iter().any(|id| late.contains(id)));
    let kernels: Vec<_> = of_operators.chain(&listed).copied().filter(calls_late).collect();
    late.extend(kernels);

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
