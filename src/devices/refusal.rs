//! Why a device does not take something.

use std::fmt::Display;

use serde::Serialize;

use crate::graph::{NodeId, TensorId};

/// The answer of a rule. The box keeps each `?` from copying the refusal.
pub type Check<T = ()> = Result<T, Box<Refusal>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// What the device demands, as a clause: "its indices must have rank 1". It holds nothing of the model, so that
    /// refusals with one cause can be grouped.
    pub rule: String,
    /// The offending value: "rank 2". Empty if the rule says it all.
    pub found: String,
    pub effect: Effect,
    /// The tensor at fault.
    pub tensor: Option<TensorId>,
    /// The releases or back ends that it holds for, if not the one that the device describes.
    pub only_in: Option<&'static str>,
    /// The first LiteRT release without the defect, if that is known.
    pub fixed_in: Option<&'static str>,
}

/// What comes of breaking a rule, from the worst to the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// The model does not load, or its run fails.
    Fails,
    /// The device takes the operator, and computes it wrongly.
    Wrong,
    /// The model loads only if the application registers a kernel for the operator.
    Unregistered,
    /// A delegate leaves the operator to the CPU. For any other device, this turns into `Fails`.
    Left,
    /// The file does not tell whether the device takes it.
    Unknown,
    /// The described release runs it, but slowly, or another release or back end does not.
    Defect,
}

/// A refusal, with its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Blocker {
    pub subgraph: usize,
    /// `None` if no one operator is at fault. A delegate that leaves such a thing leaves the whole subgraph.
    pub node: Option<NodeId>,
    pub refusal: Refusal,
}

impl Refusal {
    #[cold]
    #[inline(never)]
    pub fn new(rule: &dyn Display, found: &dyn Display) -> Box<Refusal> {
        let (rule, found) = (rule.to_string(), found.to_string());
        Box::new(Refusal { rule, found, effect: Effect::Left, tensor: None, only_in: None, fixed_in: None })
    }

    /// The rule, then the offending value.
    pub fn reason(&self) -> String {
        match self.found.as_str() {
            "" => self.rule.clone(),
            found => format!("{} (found {found})", self.rule),
        }
    }
}

/// Refuses unless `holds`. Nothing is formatted before that, so pass `format_args!`.
pub fn require(holds: bool, rule: impl Display, found: impl Display) -> Check {
    if holds { Ok(()) } else { refuse(rule, found) }
}

pub fn refuse<T>(rule: impl Display, found: impl Display) -> Check<T> {
    Err(Refusal::new(&rule, &found))
}

/// Says more of a refusal, if there is one.
pub trait Refuse: Sized {
    fn amend(self, change: impl FnOnce(&mut Refusal)) -> Self;

    /// What comes of breaking the rule, if that is not `Effect::Left`.
    fn or_it(self, effect: Effect) -> Self {
        self.amend(|refusal| refusal.effect = effect)
    }

    /// The releases or back ends that have a defect: "LiteRT 1.4.0", or "the OpenCL back end".
    fn only_in(self, releases: &'static str) -> Self {
        self.amend(|refusal| refusal.only_in = Some(releases))
    }

    fn fixed_in(self, release: &'static str) -> Self {
        self.amend(|refusal| refusal.fixed_in = Some(release))
    }
}

impl<T> Refuse for Check<T> {
    fn amend(mut self, change: impl FnOnce(&mut Refusal)) -> Self {
        if let Err(refusal) = &mut self {
            change(refusal);
        }
        self
    }
}
