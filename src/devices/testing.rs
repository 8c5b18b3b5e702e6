//! Compares a device's rules with verdicts that `scripts/devices/record.py` recorded from the runtime.

use super::{Candidate, Device, Effect, Placement};
use crate::infer::Assumptions;

const VERDICT: &str = "  => ";

/// `recorded` has models in the notation, one on a line, each followed by its verdicts.
#[track_caller]
pub fn agrees_with(device: &'static Device, recorded: &str) {
    let mut lines = recorded.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
    let (mut count, mut faults) = (0, Vec::new());
    while let Some(text) = lines.next() {
        let verdicts = std::iter::from_fn(|| lines.next_if(|line| line.starts_with(VERDICT)));
        let verdicts: Vec<_> = verdicts.map(|line| &line[VERDICT.len()..]).collect();
        let model = crate::assemble::typed_model(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let facts = crate::ops::infer(&model, Assumptions::default());
        let candidate = Candidate::as_read(&model, &facts);
        let placement = device.place(candidate);
        let [verdict, others @ ..] = &verdicts[..] else { panic!("`{text}` has not been recorded") };
        let (verdict, total) = verdict.split_once(", total ").unwrap_or((verdict, ""));
        let mut said = describe(&placement);
        if let Some(arena) = device.arena.filter(|_| placement.loads()).and_then(|plan| plan(candidate)) {
            said += &format!(", head {}", arena.head_bytes);
            if total.parse().is_ok_and(|total: u64| arena.enough_bytes < total) {
                faults.push(format!(
                    "{text}\n  takes {total} bytes, but {} are said to do",
                    arena.enough_bytes
                ));
            }
        }
        // Further lines are recorded for an older release, where that does worse.
        if said != verdict || (!others.is_empty() && !placement.has(Effect::Defect)) {
            let reasons: Vec<_> = placement.blockers.iter().map(|blocker| blocker.refusal.reason()).collect();
            faults.push(format!("{text}\n  recorded {verdicts:?}, but said {said:?}: {reasons:?}"));
        }
        count += 1;
    }
    assert!(count > 0, "nothing is recorded");
    assert!(faults.is_empty(), "{} of {count} differ:\n{}", faults.len(), faults.join("\n"));
}

fn describe(placement: &Placement) -> String {
    match (placement.is_whole(), placement.left_to_cpu(0)) {
        (None, _) => "unknown".into(),
        (Some(true), _) => "whole".into(),
        _ if !placement.loads() => "fails".into(),
        _ if placement.has(Effect::Wrong) => "wrong".into(),
        (_, left) => format!("left {left}"),
    }
}
