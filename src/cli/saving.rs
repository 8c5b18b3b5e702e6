//! Writes what a command has made, without losing what it was made from.

use std::fmt::Display;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use serde::Serialize;

use super::arguments::ModelArguments;
use super::printing::{print, print_to, tell};
use super::progress::Progress;
use super::{Failure, files};
use crate::data::Data;
use crate::format::Written;
use crate::format::container::c_array;
use crate::{Error, Format, Inspector};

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
        let Written { mut parts, mut warnings } = written.map_err(|cause| self.not_written(cause))?;
        let ending = self.path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        if let "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" = ending.as_str() {
            let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
            parts = c_array::source(parts, &stem, ending.starts_with('h'));
        }
        let (format, other) = match self.source.target() {
            Format::Tflite => ("TFLite", "circle"),
            Format::Circle => ("Circle", "tflite"),
        };
        if ending == other {
            warnings.push(format!(
                "The file is {format}, whatever its name. `optimize --target {other}` converts."
            ));
        }
        self.write(&parts)?;
        warnings.iter().for_each(|warning| tell("warning", warning));
        Ok(())
    }

    /// Says what was done, out of the way of a file that went to standard output.
    pub fn report<T: Serialize>(
        &self,
        value: &T,
        json: bool,
        for_people: impl FnOnce(&T) -> String,
    ) -> Result<(), Failure> {
        match self.is_standard_output() {
            true => print_to(&mut io::stderr(), value, json, for_people),
            false => print(value, json, for_people),
        }
    }

    fn write(&self, parts: &[Data]) -> Result<(), Failure> {
        if self.replaces_side_file() {
            return Err(self.not_written("This is the model's side file, and its weights would be lost."));
        }
        if self.is_standard_output() && io::stdout().is_terminal() {
            return Err(self.not_written("Standard output is a terminal. Send it to a file or a pipe."));
        }
        let mut progress = Progress::on_standard_error();
        let mut write = |out: &mut dyn Write| {
            let mut out = progress.saving(out);
            parts.iter().try_for_each(|part| part.write_to(&mut out))?;
            out.flush()?;
            self.source.confirm_unchanged()
        };
        let saved = match self.is_standard_output() {
            true => write(&mut io::stdout().lock()),
            false => files::write_whole(self.path, |out| write(out)),
        };
        progress.clear();
        match saved {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(self.not_written(cause)),
            _ => Ok(()),
        }
    }

    fn is_standard_output(&self) -> bool {
        ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| self.path == Path::new(name))
    }

    /// Even one that is too short to use, or that lies beside the file behind a linked model.
    fn replaces_side_file(&self) -> bool {
        let models = [std::path::absolute(self.input), fs::canonicalize(self.input)];
        let side_files = &self.source.shown().model.side_files;
        let mut folders = models.iter().flatten().filter_map(|model| model.parent());
        folders.any(|folder| side_files.iter().any(|file| self.replaces(&folder.join(&*file.name.to_str()))))
    }

    fn replaces(&self, other: &Path) -> bool {
        // A shell may have redirected standard input from the very file.
        let other = if other == Path::new("-") { Path::new("/dev/stdin") } else { other };
        fs::canonicalize(self.path).is_ok_and(|own| fs::canonicalize(other).is_ok_and(|other| other == own))
    }

    fn not_written(&self, cause: impl Display) -> Failure {
        Failure::at(self.path, format_args!("Not written. {cause}"))
    }
}
