//! The bundle that a model came from: its other members, and its other models.

use super::{Comparison, Data, Error, Inspector};
use crate::analysis::diff::bundle::{BundleDiff, SideFileFinders, compare_bundles};
use crate::analysis::overview::entries::{Content, Decoder};
use crate::format::bundle::{Around, BundleKind, Member};

impl Inspector {
    /// The bundle to save back into, or why there is none. No `kind` means the opened file.
    pub(crate) fn bundle(&self, kind: Option<BundleKind>) -> Result<Around, Error> {
        self.file.around(kind, self.format(), self.timeline.plan.target)
    }

    /// The bytes of the member at this position in the overview, or else its pieces as lines of text.
    pub(crate) fn member_file(&self, index: usize, as_vocabulary: bool) -> Result<Data, Error> {
        let member = self.member(index)?;
        if as_vocabulary { member.vocabulary() } else { member.bytes() }
    }

    pub(crate) fn member_content(&self, index: usize) -> Result<Content, Error> {
        Ok(Decoder::default().member(self.member(index)?))
    }

    fn member(&self, index: usize) -> Result<&Member, Error> {
        let found = self.file.catalog().members().get(index).copied();
        found.ok_or_else(|| Error::wrong_call("The bundle has no such member."))
    }
}

impl Comparison {
    /// Compares all else that the two files hold. `None` unless both are containers.
    pub fn bundles(&self, beside: SideFileFinders) -> Option<BundleDiff> {
        let files = self.models.each_ref().map(|model| &model.file);
        are_containers(&self.models).then(|| compare_bundles(files, &self.diff, beside))
    }
}

pub(super) fn are_containers(models: &[Inspector; 2]) -> bool {
    models.iter().all(|model| !model.file.origin.name.is_empty())
}
