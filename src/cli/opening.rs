//! Opens the model that a command names, with the side files beside it.

use std::fs;
use std::path::{Component, Path};

use super::files::FileSource;
use super::tables::count;
use super::{Failure, tell};
use crate::api::command::quoted;
use crate::api::{Inspector, Severity, SideFileContent, cached};

/// No `name` means a container's first model.
pub fn open_model(path: &Path, name: Option<&str>) -> Result<Inspector, Failure> {
    open_silently(path, name).inspect(|inspector| tell_of_opening(path, inspector, name.is_none()))
}

pub fn open_silently(path: &Path, name: Option<&str>) -> Result<Inspector, Failure> {
    let source = FileSource::open(path).map_err(|cause| Failure::at(path, cause))?;
    Inspector::open_model(source, name, &mut |name| beside(path, name))
        .map_err(|cause| Failure { message: Failure::at(path, &cause).message, ..cause.into() })
}

pub fn tell_of_opening(path: &Path, inspector: &Inspector, took_only_the_first: bool) {
    let (origin, shown) = (&inspector.file.origin, path.display());
    let others: Vec<_> = origin.models.iter().filter(|&other| *other != origin.name).cloned().collect();
    if took_only_the_first && !others.is_empty() {
        let (first, others) = (&origin.name, quoted(&others));
        tell(
            "note",
            &format!("{shown}: Taking its first model, {first:?}. --model chooses another: {others}."),
        );
    }
    let shortfalls = inspector.shortfalls().into_iter().map(|shortfall| shortfall.message);
    for warning in origin.caveat.clone().into_iter().chain(shortfalls) {
        tell("warning", &format!("{shown}: {warning}"));
    }
}

/// Warns of the model's first error, for a command that lists no problems although they may spoil its answer.
pub fn warn_of_errors(path: &Path, inspector: &Inspector) {
    let all = inspector.latest().problems();
    // What only one runtime refuses spoils no answer, unless it is the size.
    let telling = all
        .problems
        .iter()
        .enumerate()
        .filter(|&(at, found)| found.device.is_none() || all.failure == Some(at));
    let mut errors = telling.map(|(_, found)| found).filter(|found| found.severity == Severity::Error);
    if let Some(first) = errors.next() {
        let others = match errors.count() {
            0 => String::new(),
            more => format!(" `inspect` lists {}.", count(more, "more error")),
        };
        tell("warning", &format!("{}: {}{others}", path.display(), first.message));
    }
}

/// Opens a side file. Its name comes from the model, so neither it nor a link may lead out of the model's folder.
pub fn beside(model: &Path, name: &str) -> SideFileContent {
    let outside = || SideFileContent::Unusable("lies outside the model's folder, so it was not read".into());
    let is_step_down = |step| matches!(step, Component::Normal(_) | Component::CurDir);
    if !Path::new(name).components().all(is_step_down) {
        return outside();
    }
    let Some(folder) =
        std::path::absolute(model).ok().and_then(|model| fs::canonicalize(model.parent()?).ok())
    else {
        return SideFileContent::Missing;
    };
    let Some(path) = fs::canonicalize(folder.join(name)).ok().filter(|path| path.is_file()) else {
        return SideFileContent::Missing;
    };
    // Download caches link a model and its weights to two files in one other folder.
    let is_beside_real_model = fs::canonicalize(model).is_ok_and(|real| real.parent() == path.parent());
    if !path.starts_with(&folder) && !is_beside_real_model {
        return outside();
    }
    match FileSource::open(&path) {
        Ok(source) => SideFileContent::Beside(cached(source)),
        Err(cause) => SideFileContent::Unusable(format!("could not be read ({cause})")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::destination::Destination;
    use crate::cli::saving::Output;
    use crate::format::container::tests::{STORED, zip_of};

    fn save(source: &Inspector, input: &Path, path: &Path) -> Result<(), Failure> {
        Output { path, source, input }.save_model(&Destination::new(path, None, input)?)
    }

    #[test]
    fn a_side_file_is_not_replaced_even_if_it_is_too_short() {
        let folder = tempfile::tempdir().unwrap();
        let (input, path) = (&folder.path().join("m.tflite"), &folder.path().join("w.bin"));
        fs::write(input, crate::format::tests::side_files::external("").read().unwrap()).unwrap();
        fs::write(path, "short").unwrap();
        let Ok(source) = &open_model(input, None) else { panic!("the graph opens") };
        let saved = save(source, input, path);
        assert!(saved.is_err_and(|failure| failure.message.contains("side file")));
    }

    #[test]
    fn a_side_files_name_does_not_lead_out_of_the_folder() {
        let outer = tempfile::tempdir().unwrap();
        let (folder, secret) = (outer.path().join("models"), outer.path().join("secret"));
        fs::create_dir_all(folder.join("deep")).unwrap();
        let model = folder.join("m.tflite");
        [&model, &secret, &folder.join("deep/w")].iter().for_each(|path| fs::write(path, "bytes").unwrap());
        assert!(matches!(beside(&model, "./deep/w"), SideFileContent::Beside(data) if data.len() == 5));
        for name in ["w", "deep", ""] {
            assert!(matches!(beside(&model, name), SideFileContent::Missing), "{name}");
        }
        #[cfg(unix)]
        std::os::unix::fs::symlink(&secret, folder.join("link")).unwrap();
        for name in ["../secret", secret.to_str().unwrap()].into_iter().chain(cfg!(unix).then_some("link")) {
            assert!(matches!(beside(&model, name), SideFileContent::Unusable(_)), "{name}");
        }
    }

    #[test]
    fn a_bundles_model_is_chosen_by_name_and_saved_alone() {
        let model = |op: &str| crate::assemble(&format!("in x: f32[2]\ny = {op}(x)\nout y")).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let (path, out) = (folder.path().join("bundle"), folder.path().join("out.cc"));
        fs::write(&path, zip_of(&[("a", &model("ABS")), ("b", &model("NEG"))], STORED)).unwrap();
        let Err(unknown) = open_model(&path, Some("c")) else { panic!("there is no c") };
        assert!(unknown.status == 2 && unknown.message.ends_with(r#"Its models are: "a", "b"."#));

        let Ok(chosen) = open_model(&path, Some("b")) else { panic!("there is a b") };
        assert!(
            chosen.latest().write().unwrap().warnings[0].contains("\"b\" was saved as a file of its own")
        );
        let save = |to| save(&chosen, &path, to);
        assert!(save(&path).is_err_and(|failure| failure.message.contains("would be lost")));
        assert!(save(&out).is_ok());
        let saved = Inspector::open(fs::read(&out).unwrap()).unwrap();
        assert_eq!(saved.file.origin.name, "g_out");
        assert_eq!(saved.report().subgraphs[0].operators[0].op, "NEG");
    }
}
