//! Where the header with TFLite Micro's operator resolver goes.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Failure;
use super::arguments::ModelArguments;
use super::destination::Destination;
use super::files::is_same_file;
use super::printing::tell;
use crate::api::{Inspector, Written};

/// How each of our headers starts.
const MARK: &[u8] = b"// Written by Fuselens";
const SUFFIX: &str = "_resolver";

/// This is worked out before the model is opened, so that nothing is written unless both files can be.
pub(super) struct Resolver<'a> {
    pub path: PathBuf,
    /// The model's name, which the header's symbols are named after.
    pub stem: &'a str,
    arguments: &'a ModelArguments,
}

impl<'a> Resolver<'a> {
    /// `net_resolver.h` for `net.cc`, if that is C source for Micro.
    pub fn beside(
        array: &'a Destination,
        device: Option<&str>,
        arguments: &'a ModelArguments,
    ) -> Result<Option<Resolver<'a>>, Failure> {
        let Some((stem, _)) = array.c_source.as_ref().filter(|_| is_micro(device)) else { return Ok(None) };
        let resolver =
            Resolver { path: array.path.with_file_name(format!("{stem}{SUFFIX}.h")), stem, arguments };
        resolver.spare_the_inputs()?;
        // The user did not name this file, so only one that we wrote may be replaced.
        if resolver.path.exists() && (!is_ours(&resolver.path) || is_same_file(&resolver.path, array.path)) {
            let cause = "The operator resolver would replace this file, which Fuselens did not write. Move it, or \
                         give the array another name.";
            return Err(resolver.refusal(cause));
        }
        Ok(Some(resolver))
    }

    pub fn named(
        path: &'a Path,
        device: Option<&str>,
        arguments: &'a ModelArguments,
    ) -> Result<Resolver<'a>, Failure> {
        let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
        let resolver =
            Resolver { path: path.into(), stem: stem.strip_suffix(SUFFIX).unwrap_or(stem), arguments };
        if !is_micro(device) {
            return Err(resolver.refusal("Only --device micro has a header."));
        }
        resolver.spare_the_inputs()?;
        Ok(resolver)
    }

    pub fn save(&self, header: Written, source: &Inspector) -> Result<(), Failure> {
        self.arguments.output(&self.path, source).export(&header.parts)?;
        header.warnings.iter().for_each(|warning| tell("warning", warning));
        Ok(())
    }

    fn spare_the_inputs(&self) -> Result<(), Failure> {
        let mut inputs = self.arguments.rules.iter().chain([&self.arguments.model]);
        match inputs.any(|input| is_same_file(&self.path, input)) {
            true => Err(self.refusal("The operator resolver would replace this file, which is an input.")),
            false => Ok(()),
        }
    }

    fn refusal(&self, cause: &str) -> Failure {
        Failure { status: 2, ..Failure::at(&self.path, format_args!("Not written. {cause}")) }
    }
}

fn is_micro(device: Option<&str>) -> bool {
    device.is_some_and(|device| device.eq_ignore_ascii_case("micro"))
}

fn is_ours(path: &Path) -> bool {
    let mut start = [0; MARK.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MARK
}
