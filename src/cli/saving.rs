//! Writes what a command has made, without losing what it was made from.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::arguments::ModelArguments;
use super::progress::Progress;
use super::{Failure, files, tell};
use crate::data::Data;
use crate::format::Written;
use crate::format::container::c_array;
use crate::{Error, Inspector};

pub(super) struct Output<'a> {
    pub path: &'a Path,
    pub source: &'a Inspector,
    pub input: &'a Path,
}

impl ModelArguments {
    /// `source` is the model that these arguments opened.
    pub(super) fn output<'a>(&'a self, path: &'a Path, source: &'a Inspector) -> Output<'a> {
        Output { path, source, input: &self.model }
    }
}

impl Output<'_> {
    /// Writes what is less than the model, and so must not take its place.
    pub fn export(&self, parts: &[Data]) -> Result<(), Failure> {
        self.spare_the_input()?;
        self.write(parts)
    }

    pub fn spare_the_input(&self) -> Result<(), Failure> {
        match self.replaces(self.input) {
            true => Err(self.not_written("This is the model, which would be lost.")),
            false => Ok(()),
        }
    }

    /// The ending of the path decides whether it is C source.
    pub fn save_model(&self, written: Result<Written, Error>) -> Result<(), Failure> {
        if !self.source.origin().name.is_empty() && self.replaces(self.input) {
            return Err(
                self.not_written("This is the file that holds the model, and the rest of it would be lost.")
            );
        }
        let Written { mut parts, warnings } = written.map_err(|cause| self.not_written(cause))?;
        let ending = self.path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        if let "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" = ending.as_str() {
            let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
            parts = c_array::source(parts, &stem, ending.starts_with('h'));
        }
        self.write(&parts)?;
        warnings.iter().for_each(|warning| tell("warning", warning));
        Ok(())
    }

    fn write(&self, parts: &[Data]) -> Result<(), Failure> {
        let folder = self.input.parent().unwrap_or(self.input);
        let mut found = self.source.shown().model.side_files.iter().filter(|file| file.data().is_some());
        if found.any(|file| self.replaces(&folder.join(&*file.name.to_str()))) {
            return Err(self.not_written("This is the model's side file, and its weights would be lost."));
        }
        let mut progress = Progress::on_standard_error();
        let saved = files::write_whole(self.path, |out| {
            let mut out = progress.saving(out);
            parts.iter().try_for_each(|part| part.write_to(&mut out))?;
            out.flush()?;
            self.source.confirm_unchanged()
        });
        progress.clear();
        match saved {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(self.not_written(cause)),
            _ => Ok(()),
        }
    }

    fn replaces(&self, other: &Path) -> bool {
        fs::canonicalize(self.path).is_ok_and(|own| fs::canonicalize(other).is_ok_and(|other| other == own))
    }

    fn not_written(&self, cause: impl Display) -> Failure {
        Failure::at(self.path, format_args!("Not written. {cause}"))
    }
}
