//! Writes a command's resulting model, as a model file or as C source.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::progress::Progress;
use super::{Failure, files, tell};
use crate::format::Written;
use crate::format::container::c_array;
use crate::{Error, Inspector};

/// The ending of `path` decides whether it is C source. `source` is the model that was opened from `input`.
pub fn save(
    path: &Path,
    written: Result<Written, Error>,
    source: &Inspector,
    input: &Path,
) -> Result<(), Failure> {
    let not_written = |cause: &dyn std::fmt::Display| Failure::at(path, format_args!("Not written. {cause}"));
    if let Some(loss) = loss_from_replacing(path, source, input) {
        return Err(not_written(&loss));
    }
    let Written { mut parts, warnings } = written.map_err(|cause| not_written(&cause))?;
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    if let "c" | "cc" | "cpp" | "cxx" | "h" | "hpp" = ending.as_str() {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        parts = c_array::source(parts, &stem, ending.starts_with('h'));
    }
    let mut progress = Progress::on_standard_error();
    let saved = files::write_whole(path, |out| {
        let mut out = progress.saving(out);
        parts.iter().try_for_each(|part| part.write_to(&mut out))?;
        out.flush()?;
        source.confirm_unchanged()
    });
    progress.clear();
    saved.map_err(|cause| not_written(&cause))?;
    warnings.iter().for_each(|warning| tell("warning", warning));
    Ok(())
}

fn loss_from_replacing(path: &Path, source: &Inspector, input: &Path) -> Option<&'static str> {
    let replaced = fs::canonicalize(path).ok()?;
    let is_replaced = |other: &Path| fs::canonicalize(other).is_ok_and(|other| other == replaced);
    if !source.origin().name.is_empty() && is_replaced(input) {
        return Some("This is the file that holds the model, and the rest of it would be lost.");
    }
    let mut found = source.shown().model.side_files.iter().filter(|file| file.data().is_some());
    let is_weights =
        found.any(|file| is_replaced(&input.parent().unwrap_or(input).join(&*file.name.to_str())));
    is_weights.then_some("This is the model's side file, and its weights would be lost.")
}
