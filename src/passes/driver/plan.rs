use std::collections::{HashMap, HashSet};

use crate::passes::prelude::*;

/// What the driver is to do.
#[derive(Clone)]
pub struct Plan {
    pub passes: Vec<&'static Pass>,
    pub target: Format,
    /// The default passes may grow the file by a share of this.
    pub file_size: u64,
    /// Whether each step is checked before it is accepted.
    pub checks: bool,
    /// The `Step::key` of each step that the user skipped.
    pub skipped: HashSet<String>,
    /// The keys of steps that failed their check, with what was wrong.
    pub failed: HashMap<String, String>,
}

impl Plan {
    pub fn new(passes: Vec<&'static Pass>, target: Format, file_size: u64) -> Plan {
        Plan { passes, target, file_size, checks: false, skipped: HashSet::new(), failed: HashMap::new() }
    }

    pub(super) fn ensure_allowed(&self, key: &str, anchor: NodeId) -> Result<(), Reason> {
        if self.skipped.contains(key) {
            return Err(Reason::new(anchor, "stays as it is, since you skipped this step")
                .cured_by(Remedy::Unskip(key.into())));
        }
        self.failed.get(key).map_or(Ok(()), |fault| Err(failure(anchor, fault)))
    }
}

pub(super) fn failure(anchor: NodeId, fault: &str) -> Reason {
    Reason::bug(anchor, format_args!("was rewritten and rolled back, since {fault}"))
}
