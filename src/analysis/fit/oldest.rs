//! The oldest LiteRT that runs a model.

use serde::Serialize;

use crate::devices::cpu::{Release, runs_in};
use crate::devices::{CPU, Candidate, Device, Effect, Placement, Refusal};
use crate::graph::NodeId;

/// The oldest of LiteRT's own releases that runs a model as the described one does.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Oldest {
    /// Such as `2.1.6`.
    pub release: &'static str,
    /// `None` if the release is the oldest that Fuselens knows, so that still older ones may do.
    pub decided_by: Option<Deciding>,
    /// The answer and its cause, in a sentence.
    pub text: String,
}

/// The first operator that needs the release.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[non_exhaustive]
pub struct Deciding {
    pub op: String,
    pub subgraph: usize,
    /// The operator's index in the file, or a later number if a step made it.
    pub operator: u32,
    /// What earlier releases demand of it, and the offending value.
    pub reason: String,
}

/// `None` if the device is no part of LiteRT, or the model does not run there.
pub(super) fn find(candidate: Candidate, device: &Device, placement: &Placement) -> Option<Oldest> {
    if !(device == CPU || device.is_delegate())
        || placement.has(Effect::Fails)
        || placement.has(Effect::Wrong)
    {
        return None;
    }
    let (mut release, mut cause) = (Release::OLDEST, None);
    let fixed_in = |refusal: &Refusal| Release::named(refusal.fixed_in?);
    // A delegate of an older release may leave any operator to the CPU, so the CPU's history counts for all.
    for (subgraph, spots) in placement.spots.iter().enumerate() {
        for &(id, _) in spots {
            while let Err(refusal) = runs_in(&candidate.operator(subgraph, id), release) {
                release = fixed_in(&refusal)?;
                cause = Some((subgraph, id, *refusal));
            }
        }
    }
    for blocker in &placement.blockers {
        if let Some((later, id)) =
            fixed_in(&blocker.refusal).filter(|&later| later > release).zip(blocker.node)
        {
            (release, cause) = (later, Some((blocker.subgraph, id, blocker.refusal.clone())));
        }
    }
    let decided_by = cause.map(|(subgraph, id, refusal)| Deciding {
        op: candidate.operator(subgraph, id).node.title().into(),
        subgraph,
        operator: id.0,
        reason: refusal.reason(),
    });
    let release = release.number();
    let subject = if placement.has(Effect::Unregistered) { "its builtin operators" } else { "it" };
    let text = match &decided_by {
        Some(Deciding { op, subgraph, operator, reason }) => {
            let inside = if *subgraph == 0 { String::new() } else { format!(" in subgraph {subgraph}") };
            format!(
                "LiteRT {release} is the oldest that runs {subject}, because of {op} {}{inside}: before that, {reason}.",
                NodeId(*operator)
            )
        }
        None => format!("LiteRT {release} runs {subject}, and is the oldest that Fuselens knows."),
    };
    Some(Oldest { release, decided_by, text })
}

#[cfg(test)]
mod tests {
    use crate::Inspector;

    /// The releases are the first in which `ai-edge-litert` ran each model rightly.
    #[test]
    fn the_newest_need_decides() {
        let oldest = |text: &str| {
            let oldest =
                Inspector::open(crate::assemble(text).unwrap()).unwrap().fit("cpu").unwrap().oldest?;
            Some((oldest.release, oldest.decided_by.map(|deciding| deciding.operator)))
        };
        assert_eq!(oldest("in x: f32[2]; y = ABS(x); out y"), Some(("1.1.2", None)));
        assert_eq!(oldest("in x: i8[2]@0.1; y: i8@0.1 = NEG(x); out y"), Some(("1.3.0", Some(0))));
        let product = "in x: f32[3,4,5]; in w: f32[1,4,6]; a = ABS(x); p = BATCH_MATMUL(a, w) adj_x=true";
        assert_eq!(oldest(&format!("{product}; out p")), Some(("2.1.5", Some(1))));
        assert_eq!(
            oldest(&format!("{product}; h: f16 = CAST(p); y = SIN(h); out y")),
            Some(("2.1.6", Some(3)))
        );
        assert_eq!(oldest("in x: i64[2]; y = POW(x, x); out y"), None);
    }
}
