//! Writes what a command has made, without losing what it was made from.

use std::fmt::Display;
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::arguments::ModelArguments;
use super::destination::Destination;
use super::files::Stamp;
use super::printing::{print, print_to, tell};
use super::progress::Progress;
use super::{Failure, files};
use crate::api::command::SAVED_UNPACKED;
use crate::api::{Data, Error, ErrorKind, Inspector, Written};

pub(super) struct Output<'a> {
    pub path: &'a Path,
    pub source: &'a Inspector,
    pub input: &'a Path,
}

type Writing<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>;

impl ModelArguments {
    /// `source` is the model that these arguments opened.
    pub(super) fn output<'a>(&'a self, path: &'a Path, source: &'a Inspector) -> Output<'a> {
        Output { path, source, input: &self.model }
    }
}

impl Output<'_> {
    /// Writes a picture, a tensor or an attachment. That is less than the model, so it must not replace the model.
    pub fn export(&self, parts: &[Data]) -> Result<(), Failure> {
        self.spare_the_input()?;
        self.write(parts, false, None)
    }

    /// Like `export`, for what is written as it is computed.
    pub fn stream(&self, write: Writing) -> Result<(), Failure> {
        self.spare_the_input()?;
        self.write_with(None, write)
    }

    pub fn spare_the_input(&self) -> Result<(), Failure> {
        match self.replaces(self.input) {
            true => Err(self.not_written("This is the model, which would be lost.")),
            false => Ok(()),
        }
    }

    /// Writes the model after all its steps, alone or in its bundle.
    pub fn save_model(&self, to: &Destination) -> Result<(), Failure> {
        let model = self.source.latest();
        if to.bundle.is_none() {
            return self.save_alone(to, model.write());
        }
        let bundle = self.source.bundle(to.bundle)?;
        self.spare_the_rest(bundle.is_whole)?;
        self.save(to, model.write_bundle(bundle))
    }

    pub fn save_alone(&self, to: &Destination, written: Result<Written, Error>) -> Result<(), Failure> {
        let file = &self.source.file;
        self.spare_the_rest(file.origin.name.is_empty() || (to.c_source.is_some() && file.is_c_source()))?;
        let written = match &to.c_source {
            Some((stem, is_header)) => written.and_then(|model| file.as_c_source(model, stem, *is_header)),
            None => written,
        };
        self.save(to, written)
    }

    fn spare_the_rest(&self, is_kept: bool) -> Result<(), Failure> {
        if is_kept || !self.replaces(self.input) {
            return Ok(());
        }
        let remedy = self.source.file.origin.bundle.map_or(String::new(), |kind| {
            format!(" To save all of it, give a name that stands for {}.", kind.noun())
        });
        Err(self.not_written(format_args!(
            "This is the file that holds the model, and the rest of it would be lost.{remedy}"
        )))
    }

    fn save(&self, to: &Destination, written: Result<Written, Error>) -> Result<(), Failure> {
        let Written { parts, mut warnings } = written.map_err(|cause| match cause.kind() {
            ErrorKind::WrongCall => cause.into(),
            _ => self.not_written(cause),
        })?;
        warnings.retain(|warning| !to.is_gzipped || warning != SAVED_UNPACKED);
        self.write(&parts, to.is_gzipped, to.input)?;
        warnings.iter().for_each(|warning| tell("warning", warning));
        Ok(())
    }

    /// Prints what was done: to standard error if the file itself went to standard output.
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

    fn write(&self, parts: &[Data], is_gzipped: bool, expected: Option<Stamp>) -> Result<(), Failure> {
        self.write_with(expected, &mut |out| {
            if is_gzipped {
                let mut packer = GzEncoder::new(out, Compression::default());
                parts.iter().try_for_each(|part| part.write_to(&mut packer))?;
                packer.finish().map(drop)
            } else {
                parts.iter().try_for_each(|part| part.write_to(out))
            }
        })
    }

    fn write_with(&self, expected: Option<Stamp>, content: Writing) -> Result<(), Failure> {
        if self.replaces_side_file() {
            return Err(self.not_written("This is the model's side file, and its weights would be lost."));
        }
        if self.is_standard_output() && io::stdout().is_terminal() {
            return Err(self.not_written("Standard output is a terminal. Send it to a file or a pipe."));
        }
        let mut progress = Progress::on_standard_error();
        let mut write = |out: &mut dyn Write| {
            let mut out = progress.saving(out);
            content(&mut out)?;
            out.flush()?;
            self.source.confirm_unchanged()
        };
        let saved = match self.is_standard_output() {
            true => write(&mut io::stdout().lock()),
            false => files::write_whole(self.path, expected, |out| write(out)),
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

    /// Whether the output is one of the model's side files, even one that is too short to use, or that lies beside
    /// the target of a linked model.
    fn replaces_side_file(&self) -> bool {
        let models = [std::path::absolute(self.input), fs::canonicalize(self.input)];
        let side_files = self.source.side_file_names();
        let mut folders = models.iter().flatten().filter_map(|model| model.parent());
        folders.any(|folder| side_files.iter().any(|name| self.replaces(&folder.join(name))))
    }

    fn replaces(&self, other: &Path) -> bool {
        files::is_same_file(self.path, other)
    }

    pub fn not_written(&self, cause: impl Display) -> Failure {
        Failure::at(self.path, format_args!("Not written. {cause}"))
    }
}
