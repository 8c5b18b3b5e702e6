//! The files in the zip that may end a model, such as its labels.

use serde::Serialize;

use crate::api::{Error, ErrorKind, Inspector};
use crate::data::Data;
use crate::format::container::zip::{self, Entry};

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Attachment {
    /// It comes from the file, so it is no safe path.
    pub name: String,
    /// Once unpacked.
    pub bytes: u64,
}

impl Inspector {
    pub(crate) fn attachments(&self) -> Result<Vec<Attachment>, Error> {
        let attachment = |entry: Entry| Attachment { name: entry.name, bytes: entry.size };
        Ok(self.zip_entries()?.into_iter().map(attachment).collect())
    }

    /// By its place among the `attachments`.
    pub(crate) fn attachment(&self, index: usize) -> Result<Data, Error> {
        let entries = self.zip_entries()?;
        let entry = entries
            .get(index)
            .ok_or_else(|| Error::new(ErrorKind::WrongCall, "No such file is attached."))?;
        entry.checked_content().map_err(|cause| Error::new(ErrorKind::Unreadable, cause))
    }

    pub(crate) fn zip_entries(&self) -> Result<Vec<Entry>, Error> {
        zip::entries(&self.file)
            .map(Option::unwrap_or_default)
            .map_err(|cause| Error::new(ErrorKind::Unreadable, cause))
    }
}
