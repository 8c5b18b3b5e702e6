use std::collections::{HashMap, HashSet};

use crate::devices::Device;
use crate::passes::catalog::{Selection, selection};
use crate::passes::prelude::*;

/// What the driver is to do.
#[derive(Clone)]
pub struct Plan {
    pub passes: Vec<&'static Pass>,
    /// Those of `passes` that may not make the model worse on a device.
    pub held_back: Vec<&'static Pass>,
    /// The one device that counts. With none, each that runs the model does.
    pub device: Option<&'static Device>,
    /// The passes that join in where they bring operators onto that device.
    pub lowerings: Vec<&'static Pass>,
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
    /// Each of the passes counts as named.
    pub fn new(passes: Vec<&'static Pass>, target: Format, file_size: u64) -> Plan {
        Plan {
            passes,
            held_back: Vec::new(),
            device: None,
            lowerings: Vec::new(),
            target,
            file_size,
            checks: false,
            skipped: HashSet::new(),
            failed: HashMap::new(),
        }
    }

    /// See `selection` for what the names may be.
    pub fn from_names(
        names: &[String],
        device: Option<&'static Device>,
        target: Format,
        file_size: u64,
    ) -> Result<Plan, String> {
        let Selection { passes, unnamed, spare } = selection(names)?;
        let lowerings = if device.is_some() { spare } else { Vec::new() };
        Ok(Plan { held_back: unnamed, device, lowerings, ..Plan::new(passes, target, file_size) })
    }

    pub(super) fn is_lowering(&self, pass: &'static Pass) -> bool {
        !pass.is_default() && self.lowerings.contains(&pass)
    }

    pub(super) fn ensure_allowed(&self, key: &str, anchor: NodeId) -> Result<(), Reason> {
        if self.skipped.contains(key) {
            return Err(
                Reason::held_back(anchor, "you skipped this step").cured_by(Remedy::Unskip(key.into()))
            );
        }
        self.failed.get(key).map_or(Ok(()), |fault| Err(failure(anchor, fault)))
    }
}

pub(super) fn failure(anchor: NodeId, fault: &str) -> Reason {
    Reason::bug(anchor, format_args!("was rewritten and rolled back, since {fault}"))
}
