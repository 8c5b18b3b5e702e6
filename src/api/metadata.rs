//! The metadata and the attached files, as they are after all the edits.

use super::{Data, Error, Inspector};
use crate::edit::metadata::MetadataForEdit;

impl Inspector {
    pub(crate) fn metadata_for_edit(&self) -> MetadataForEdit {
        let edited = &self.timeline.edited;
        MetadataForEdit::of(&self.file, &edited.source.model, &edited.end)
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn attachments(&self) -> Result<Vec<crate::format::container::zip::Entry>, Error> {
        self.file.attachments(self.model())
    }

    /// The content of the attached file at that position in the overview.
    pub(crate) fn attachment(&self, index: usize) -> Result<Data, Error> {
        self.file.attachment(self.model(), index)
    }
}
