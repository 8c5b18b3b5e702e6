//! What a device refuses of a model that is sound in itself.

use std::cell::LazyCell;
use std::collections::HashSet;

use itertools::Itertools;

use super::Severity::{Error, Warning};
use super::{Problem, Scope, Severity};
use crate::devices::{Blocker, Candidate, DEVICES, Device, Effect, Kind, Placement, Spot};
use crate::graph::{Model, NodeId, TensorId};
use crate::infer::Facts;
use crate::schema::Format;

/// A blocker's subgraph and operator, or its tensor if no operator is at fault.
type Site = (usize, Option<NodeId>, Option<TensorId>);

fn site(blocker: &Blocker) -> Site {
    (blocker.subgraph, blocker.node, blocker.refusal.tensor.filter(|_| blocker.node.is_none()))
}

/// The runtime that a file is meant for if nothing else is said.
fn usual(format: Format) -> Option<&'static Device> {
    DEVICES.into_iter().find(|device| matches!(device.kind, Kind::Runtime) && device.formats[0] == format)
}

/// Leaves out what an error in `known` has told already.
pub fn find(candidate: Candidate, chosen: Option<&'static Device>, known: &[Problem]) -> Vec<Problem> {
    let Some(device) = chosen.or_else(|| usual(candidate.format)) else { return Vec::new() };
    let severity = |Blocker { refusal, .. }: &Blocker| match refusal.effect {
        // A Circle file is as likely to go to one of ONE's compilers.
        Effect::Fails | Effect::Wrong if chosen.is_none() && candidate.format == Format::Circle => {
            Some(Warning)
        }
        Effect::Fails | Effect::Wrong => Some(Error),
        Effect::Unregistered | Effect::Unknown => chosen.map(|_| Warning),
        Effect::Defect => refusal.only_in.is_none().then_some(Warning),
        Effect::Left => None,
    };
    let told = told_sites(known);
    let is_news = |blocker: &Blocker| {
        let Blocker { subgraph, node, ref refusal } = *blocker;
        let is_ill_formed = node.is_some_and(|id| candidate.operator(subgraph, id).is_well_formed().is_err());
        let is_tensor_told = refusal.tensor.is_some() && told.contains(&(subgraph, None, refusal.tensor));
        !is_ill_formed && !is_tensor_told && !told.contains(&site(blocker))
    };
    let others = LazyCell::new(|| {
        let is_other = |&other: &&Device| other != device && other.reads(candidate.format);
        DEVICES.into_iter().filter(is_other).map(|other| Other::ask(other, candidate)).collect_vec()
    });
    let problem = |blocker: &Blocker| {
        let severity = severity(blocker).filter(|_| is_news(blocker))?;
        let mut problem = describe(candidate, device, blocker, severity, "");
        if blocker.refusal.effect <= Effect::Wrong {
            problem.message.extend(elsewhere(&others, blocker));
        }
        Some(problem)
    };
    device.place(candidate).blockers.iter().filter_map(problem).collect()
}

/// The first operator that the usual runtime takes at the stored size, whose facts are `original`, but not at this one.
pub fn of_size(model: &Model, facts: &Facts, original: &Facts) -> Option<Problem> {
    let (device, candidate) = (usual(model.format)?, Candidate::as_read(model, facts));
    let fails = |blocker: &Blocker| blocker.refusal.effect == Effect::Fails && blocker.node.is_some();
    let now = device.place(candidate).blockers.into_iter().filter(fails).collect_vec();
    now.first()?;
    let before = device.place(Candidate::as_read(model, original));
    if model.format == Format::Circle && before.has(Effect::Fails) {
        return None;
    }
    let before: HashSet<_> = before.blockers.iter().filter(|blocker| fails(blocker)).map(site).collect();
    let first = now.iter().find(|blocker| !before.contains(&site(blocker)))?;
    Some(describe(candidate, device, first, Error, " at this size"))
}

fn told_sites(known: &[Problem]) -> HashSet<Site> {
    let errors = known.iter().filter(|problem| problem.severity == Error);
    let sites = errors.flat_map(|&Problem { subgraph, node, tensor, device, .. }| {
        let of_file = (node.is_none()).then_some((0, None, None));
        let of_node = (tensor.is_none() || device.is_some()).then_some((subgraph, node, None));
        [of_file, of_node, tensor.map(|_| (subgraph, None, tensor))]
    });
    sites.flatten().collect()
}

fn describe(
    candidate: Candidate,
    device: &Device,
    blocker: &Blocker,
    severity: Severity,
    when: &str,
) -> Problem {
    let (Candidate { model, facts, .. }, &Blocker { subgraph, node, ref refusal }) = (candidate, blocker);
    let verb = match refusal.effect {
        Effect::Fails | Effect::Left => "cannot run",
        Effect::Wrong => "gives wrong results",
        Effect::Unregistered => "has no kernel",
        Effect::Unknown => "may not run",
        Effect::Defect => "does not run as meant",
    };
    let predicate = format!("{verb}{when} with {}: {}", device.title, refusal.reason());
    let scope = model.subgraphs.get(subgraph).map(|graph| Scope { model, facts, subgraph, graph });
    let problem = match (scope, node, refusal.tensor) {
        (Some(scope), Some(id), tensor) => Problem { tensor, ..scope.at_node(severity, id, predicate) },
        (Some(scope), None, Some(id)) => scope.at_tensor(severity, id, predicate),
        _ => {
            let message = format!("The model {predicate}.");
            Problem { severity, subgraph, node: None, tensor: None, device: None, message }
        }
    };
    Problem { device: Some(device.name), ..problem }
}

/// What another device makes of the model.
struct Other {
    device: &'static Device,
    runs_the_model: bool,
    taken: HashSet<(usize, NodeId)>,
}

impl Other {
    fn ask(device: &'static Device, candidate: Candidate) -> Other {
        let placement: Placement = device.place(candidate);
        let runs_the_model = placement
            .blockers
            .iter()
            .all(|blocker| matches!(blocker.refusal.effect, Effect::Left | Effect::Defect));
        let spots = placement
            .spots
            .iter()
            .enumerate()
            .flat_map(|(subgraph, spots)| spots.iter().map(move |&(id, spot)| (subgraph, id, spot)));
        let taken = spots
            .filter(|(.., spot)| matches!(spot, Spot::Device(_)))
            .map(|(subgraph, id, _)| (subgraph, id));
        Other { device, runs_the_model, taken: taken.collect() }
    }
}

/// A sentence on the runtimes that do not share a refusal. Compilers are left out, since their limits are not known.
fn elsewhere(others: &[Other], blocker: &Blocker) -> Option<String> {
    let titles = |holds: &dyn Fn(&Other) -> bool| {
        let fitting =
            others.iter().filter(|other| !matches!(other.device.kind, Kind::Compiler) && holds(other));
        Some(fitting.map(|other| other.device.title).join(" or ")).filter(|titles| !titles.is_empty())
    };
    let takes = |other: &Other| blocker.node.is_none_or(|id| other.taken.contains(&(blocker.subgraph, id)));
    match titles(&|other| other.runs_the_model && (takes(other) || !other.device.is_delegate())) {
        Some(titles) => Some(format!(" The model does run with {titles}.")),
        None => titles(&|other| blocker.node.is_some() && !other.device.is_delegate() && takes(other))
            .map(|titles| format!(" This operator does run with {titles}.")),
    }
}
