//! The inputs and outputs, as the next edit finds them.

use super::Inspector;
use crate::edit::ports::{EntryPorts, entry_ports};

impl Inspector {
    /// The ports of each subgraph that an application can run, after all the edits.
    pub(crate) fn ports_for_edit(&self) -> Vec<EntryPorts> {
        let edited = &self.timeline.edited;
        entry_ports(&edited.source.model, &edited.end)
    }
}
