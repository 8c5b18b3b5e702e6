//! Rewrites, and the one driver that applies them.
//!
//! To add a pass, write its file in the folder of its kind, and list it in that folder's `PASSES`.

mod arrange;
mod catalog;
mod check;
mod draft;
mod driver;
mod fold;
mod fuse;
mod layout;
mod lower;
mod miss;
mod one_flags;
mod pattern;
#[cfg(test)]
mod property;
mod recognise;
mod remove;
mod resolve;
#[cfg(test)]
mod same_results;
mod site;
#[cfg(test)]
mod testing;

pub use catalog::catalog;
#[cfg(test)]
pub use catalog::select;
pub use check::{Verdict, check, is_ordinary, tolerance};
pub use driver::{Blocked, Driver, Plan, State, Step};
pub use layout::with_new_shape;
pub use miss::{Culprit, Remedy};
use miss::{Miss, Miss::NoMatch, Reason, blocked, ensure};
use site::Site;

use crate::graph::Patch;
use crate::schema::Op;

/// The imports that every pass needs. `schema` brings the typed options.
mod prelude {
    pub use itertools::Itertools;

    pub(super) use super::draft::Draft;
    pub(super) use super::layout::*;
    pub(super) use super::pattern::MatchedNode;
    pub(super) use super::{
        Attempt, Miss, NoMatch, Pass, Reason, Remedy, Rewrite, Role, Site, blocked, ensure,
    };
    pub use crate::graph::{Activation, Node, NodeId, Tensor, TensorId};
    pub use crate::infer::{Dim, Extent, Range, from_start};
    pub use crate::ops::{ActivationSupport, Category, PORTABLE_RANK, Trait, clamp_with, definition_for};
    pub use crate::schema::*;
}

pub struct Pass {
    pub name: &'static str,
    /// One sentence for users.
    pub summary: &'static str,
    /// A small model that the pass rewrites, in `graph::notation`. The page draws it, and tests vary it.
    pub example: &'static str,
    pub role: Role,
    /// The operators that its pattern can end at, where the driver tries it. Empty means any.
    anchors: &'static [Op],
    /// Matches the structure first, then checks the conditions, then writes the patch.
    rewrite: fn(&Site) -> Attempt,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Default,
    /// The pass grows the file, or suits only some back ends. It cannot be chosen beside the passes that it `undoes`.
    /// With a device chosen, the driver tries it as a lowering, wherever that device refuses an operator.
    Optional {
        undoes: &'static [&'static str],
    },
    /// The pass changes results on purpose, so its steps are not checked.
    Lossy,
}

impl Pass {
    pub fn is_default(&self) -> bool {
        self.role == Role::Default
    }

    fn may_end_at(&self, op: Op) -> bool {
        self.anchors.is_empty() || self.anchors.contains(&op)
    }

    pub fn undoes(&self) -> &'static [&'static str] {
        match self.role {
            Role::Default | Role::Lossy => &[],
            Role::Optional { undoes } => undoes,
        }
    }
}

impl PartialEq for Pass {
    fn eq(&self, other: &Pass) -> bool {
        self.name == other.name
    }
}

struct Rewrite {
    patch: Patch,
    /// What happened, with the names of the nodes.
    summary: String,
}

type Attempt<T = Rewrite> = Result<T, Miss>;
