use std::io::Write;

use super::{Error, ErrorKind, Inspector};
use crate::format::container::c_array;
use crate::format::{self, Written};
use crate::graph::Model;
use crate::schema::Format;

impl Inspector {
    /// Writes the model, as resized and optimized so far, in the target format. Returns warnings.
    pub fn save(&self, out: &mut impl Write) -> Result<Vec<String>, Error> {
        let Written { parts, warnings } = self.written()?;
        let result = parts.iter().try_for_each(|part| part.write_to(out)).and_then(|()| out.flush());
        result.map_err(|cause| Error::new(ErrorKind::Unsavable, cause))?;
        Ok(warnings)
    }

    /// The file's parts. Untouched weights are still ranges of the original.
    pub(crate) fn written(&self) -> Result<Written, Error> {
        let resized = self.assumptions().is_resized().then(|| self.with_new_shapes()).transpose()?;
        let model = resized.as_ref().unwrap_or(&self.shown().model);
        self.ensure_savable()?;
        let mut written = format::write(model, Some(&self.file), self.target())
            .map_err(|cause| Error::new(ErrorKind::Unsavable, cause))?;
        written.warnings.extend(self.container_note());
        Ok(written)
    }

    /// As C source: the one that the model came from, or else a new one whose array is named after `stem`.
    pub(crate) fn as_c_source(
        &self,
        mut written: Written,
        stem: &str,
        is_header: bool,
    ) -> Result<Written, Error> {
        let Some(array) = &self.array else {
            return Ok(Written { parts: c_array::source(written.parts, stem, is_header), ..written });
        };
        let note = self.container_note().filter(|_| self.is_c_source());
        written.warnings.retain(|warning| Some(warning) != note.as_ref());
        array.refilled(written).map_err(|cause| Error::new(ErrorKind::Unsavable, cause))
    }

    /// Whether the opened file is C source, all of which `as_c_source` keeps.
    pub(crate) fn is_c_source(&self) -> bool {
        self.array.as_ref().is_some_and(|array| array.name == self.origin.name)
    }

    pub(crate) fn target(&self) -> Format {
        self.timeline.plan.target
    }

    pub(crate) fn ensure_savable(&self) -> Result<(), Error> {
        if !self.timeline.start().model.damage.is_empty() {
            let cause = "The model cannot be saved: some of its indices are out of range, and in a copy they \
                         could come to mean something. Its problems list them.";
            return Err(Error::new(ErrorKind::Unsavable, cause));
        }
        self.confirm_unchanged().map_err(|cause| Error::new(ErrorKind::Unsavable, cause))
    }

    /// The model with its inferred shapes stored. A shape that inference cannot give stays as it was.
    fn with_new_shapes(&self) -> Result<Model, Error> {
        let state = self.shown();
        if let Some(failure) = crate::analysis::problems::first_failure(&state.model, &state.facts) {
            return Err(Error::new(ErrorKind::Unsavable, failure.message));
        }
        let mut model = state.model.clone();
        for (index, graph) in model.subgraphs.iter_mut().enumerate() {
            for (id, stored) in state.model.subgraphs[index].tensors() {
                if let Some(resized) = state.facts.resized(index, id, stored) {
                    graph.restate_tensor(id, resized);
                }
            }
        }
        Ok(model)
    }
}
