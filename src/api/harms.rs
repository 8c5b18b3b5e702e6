//! What the edits make worse on the devices that a user may be relying on.

use std::collections::{HashMap, HashSet};

use crate::devices::{Blocker, CPU, Candidate, DEVICES, Device, Effect, Kind, Placement};
use crate::edit::stored_size::as_loaded;
use crate::passes::{Plan, State};

/// A model that needs a larger arena than this is not meant for a microcontroller.
const LARGEST_ARENA: u64 = 4 << 20;
/// Whoever adds an operator expects the arena to grow by its records.
const EXPECTED_GROWTH: u64 = 1 << 10;

/// A sentence for each harm. Both models are taken at the sizes with which a runtime loads them.
pub(super) fn find(source: &State, edited: &State, plan: &Plan) -> Vec<String> {
    let states = [source, edited].map(as_loaded);
    let [old, new] = states.each_ref().map(|state| state.candidate(&source.model, plan.target));
    let failure = |own: Candidate| super::snapshot::failure(own.model, own.facts);
    if let Some(cause) = failure(new).filter(|_| failure(old).is_none()) {
        return vec![format!(
            "After the edits, a caller must resize the inputs, since the model fails at their stored sizes. {cause}"
        )];
    }
    let counts = |device: &&Device| match plan.device {
        Some(chosen) => *device == chosen || (chosen.is_delegate() && *device == CPU),
        None => device.formats[0] == plan.target && !matches!(device.kind, Kind::Compiler),
    };
    let (mut clauses, mut on_cpu) = (Vec::new(), Vec::new());
    for device in DEVICES.into_iter().filter(counts) {
        let was = device.place(old);
        let fails = |own: &Blocker| own.refusal.effect == Effect::Fails && own.refusal.only_in.is_none();
        // The CPU counts even if it does not run the model, since a delegate may make up for that.
        if device != CPU && was.blockers.iter().any(fails) {
            continue;
        }
        let now = device.place(new);
        let mut added = added(&was, &now);
        if device == CPU {
            on_cpu = added.iter().map(|own| own.refusal.rule.clone()).collect();
        } else if device.is_delegate() {
            // A delegate's blockers include those of the operators that it leaves.
            added.retain(|own| own.refusal.effect == Effect::Left || !on_cpu.contains(&own.refusal.rule));
        }
        let worst = added.iter().min_by_key(|own| own.refusal.effect);
        let left = |own: &Placement| (0..own.spots.len()).map(|at| own.left_to_cpu(at)).sum::<usize>();
        let (title, more) = (device.title, left(&now).saturating_sub(left(&was)));
        clauses.extend(match worst {
            Some(&blocker) if blocker.refusal.effect != Effect::Left => Some(describe(title, new, blocker)),
            _ if more == 0 => larger_arena(device, old, new),
            Some(&blocker) if more == 1 => Some(describe(title, new, blocker)),
            Some(&blocker) => Some(format!(
                "{title} would leave {more} more operators to the CPU, starting from {}: {}",
                subject(new, blocker),
                blocker.refusal.reason()
            )),
            None => Some(format!(
                "{title} would leave {} operators to the CPU, in place of {}",
                left(&now),
                left(&was)
            )),
        });
    }
    clauses.into_iter().map(|clause| format!("After the edits, {clause}.")).collect()
}

/// The blockers at new places whose rule is broken more often than it was. Passes move a blocker without adding one.
fn added<'a>(was: &Placement, now: &'a Placement) -> Vec<&'a Blocker> {
    let mut growth = HashMap::<&str, isize>::new();
    for (placement, sign) in [(was, -1), (now, 1)] {
        placement.blockers.iter().for_each(|own| *growth.entry(&own.refusal.rule).or_default() += sign);
    }
    let old: HashSet<_> =
        was.blockers.iter().map(|own| (own.subgraph, own.node, &own.refusal.rule)).collect();
    let is_added = |own: &&Blocker| {
        growth[&*own.refusal.rule] > 0 && !old.contains(&(own.subgraph, own.node, &own.refusal.rule))
    };
    now.blockers.iter().filter(is_added).collect()
}

fn subject(candidate: Candidate, blocker: &Blocker) -> String {
    blocker
        .node
        .map_or("the model".into(), |id| candidate.model.subgraphs[blocker.subgraph].describe_node(id))
}

fn describe(title: &str, candidate: Candidate, blocker: &Blocker) -> String {
    let (subject, refusal) = (subject(candidate, blocker), &blocker.refusal);
    let releases = refusal.only_in.map(|releases| format!(" ({releases})")).unwrap_or_default();
    let (title, reason) = (format!("{title}{releases}"), refusal.reason());
    match refusal.effect {
        Effect::Fails | Effect::Unregistered => format!("{title} would refuse {subject}: {reason}"),
        Effect::Left => format!("{title} would leave {subject} to the CPU: {reason}"),
        Effect::Wrong => format!("{title} would compute {subject} wrongly: {reason}"),
        Effect::Unknown => format!("{title} might not take {subject}: {reason}"),
        Effect::Defect => format!("{subject} would fare worse on {title}: {reason}"),
    }
}

fn larger_arena(device: &Device, old: Candidate, new: Candidate) -> Option<String> {
    let plan = device.arena?;
    let was = Some(plan(old)?.enough_bytes).filter(|&bytes| bytes <= LARGEST_ARENA)?;
    let now = Some(plan(new)?.enough_bytes).filter(|&bytes| bytes > was + EXPECTED_GROWTH)?;
    Some(format!("{} would need an arena of up to {now} bytes, in place of {was}", device.title))
}

#[cfg(test)]
mod tests {
    use crate::edit::testing::edited;

    fn warnings(model: &str, flags: &str) -> String {
        edited(model, flags).unwrap().save(&mut Vec::new()).unwrap().join("\n")
    }

    #[test]
    fn what_an_edit_plainly_brings_is_not_told() {
        let model = "in x: f32[1,4]; a = ADD(x, x); b = MUL(a, a); y = ADD(b, x); out y";
        assert_eq!(warnings(model, "--add-output a --port-type x=int8@1,0"), "");
    }

    #[test]
    fn an_arena_is_told_in_bytes_where_it_could_matter() {
        let model = |count| format!("in x: i8[1,{count}]@1,0; y: i8[1,{count}]@1,0 = RELU(x); out y");
        assert!(
            warnings(&model(4000), "--port-type x=float32").contains("Micro would need an arena of up to 2")
        );
        assert!(!warnings(&model(4_000_000), "--port-type x=float32").contains("arena"));
    }

    #[test]
    fn a_dynamic_model_that_fails_as_it_is_loaded_is_told() {
        let model = "in x: f32[?,6]; const s: i32[2] = 3 -1; y = RESHAPE(x, s); out y";
        assert!(warnings(model, "--set s=4,-1").contains("fails at their stored sizes. RESHAPE"));
        assert_eq!(warnings(model, "--set s=2,-1"), "");
    }
}
