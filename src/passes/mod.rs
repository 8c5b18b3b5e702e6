//! Rewrites, and the one driver that applies them.
//!
//! To add a pass, write its file in the folder of its kind, and list it in `catalog.rs`.

mod catalog;
mod driver;
mod fold;
mod fuse;
mod lower;
mod miss;
mod pattern;
mod recognise;
mod remove;
mod site;
#[cfg(test)]
mod testing;

pub use catalog::{CATALOG, select};
pub use driver::{Blocked, Driver, State, Step};
pub use miss::Culprit;
use miss::{Miss, Miss::NoMatch, Reason, ensure};
use site::Site;

use crate::graph::Patch;
use crate::schema::Op;

pub struct Pass {
    pub name: &'static str,
    /// One sentence for users.
    pub summary: &'static str,
    pub is_default: bool,
    /// The operators that its pattern can end at. Empty means any.
    anchors: &'static [Op],
    /// Structure first, then conditions, then the patch.
    rewrite: fn(&Site) -> Attempt,
}

struct Rewrite {
    patch: Patch,
    /// What happened, with the names of the nodes.
    summary: String,
}

type Attempt<T = Rewrite> = Result<T, Miss>;
