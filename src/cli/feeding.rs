//! The flags that say what `run` and `compare` feed to a model, and the samples that they stand for.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;

use super::files::FileSource;
use super::tables::count;
use super::{Failure, tell};
use crate::api::command::{ChannelOrder, Layout, Normalization, Resize, some_of};
use crate::api::{Data, Feed, FeedSource, Preprocessing, Runner, Snapshot};

/// The endings of the files that a folder feeds.
const ENDINGS: [&str; 8] = ["npy", "npz", "png", "jpg", "jpeg", "wav", "bin", "raw"];

#[derive(Args)]
pub struct FeedArguments {
    /// Feed an input from a .npy, .npz, PNG, JPEG, WAV or raw .bin file, or from each file of a folder. Without
    /// NAME=, it is the first input, or those that an .npz names [default: seeded values]
    #[arg(long = "feed", value_name = "NAME=FILE")]
    feeds: Vec<String>,
    /// The signature to run
    #[arg(long, value_name = "KEY", conflicts_with = "subgraph")]
    signature: Option<String>,
    /// The subgraph to run [default: 0]
    #[arg(long, value_name = "N")]
    subgraph: Option<usize>,
    /// How a picture gets the input's proportions
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    resize: Resize,
    /// Where the input has a picture's channels [default: as its shape shows]
    #[arg(long, value_enum, ignore_case = true)]
    layout: Option<Layout>,
    /// The order of a picture's channels in the input
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    channels: ChannelOrder,
    /// What pixels become: 0..1, -1..1, 0..255, imagenet, or MEAN/DEVIATION as in 127.5/127.5 or 104,117,123/1
    /// [default: as the metadata or the quantized range says, or else 0..1]
    #[arg(long, value_name = "HOW", value_parser = Normalization::parse, allow_hyphen_values = true)]
    normalize: Option<Normalization>,
}

/// The files to feed. Each file of a folder makes one sample, and a file that is named goes into every sample.
pub struct Samples {
    sources: Vec<Files>,
    preprocessing: Preprocessing,
}

struct Files {
    input: Option<usize>,
    paths: Vec<PathBuf>,
    is_folder: bool,
}

impl FeedArguments {
    pub(super) fn runner(&self, model: &Snapshot) -> Result<Runner, Failure> {
        let named = self.signature.as_deref().map(|key| model.find_signature(key)).transpose()?;
        Ok(model.runner(named.or(self.subgraph).unwrap_or(0))?)
    }

    /// The names are those of `runner`'s inputs. No file is read yet.
    pub(super) fn samples(&self, runner: &Runner) -> Result<Samples, Failure> {
        let mut sources: Vec<Files> = Vec::new();
        for (name, path) in self.feeds.iter().map(|text| name_and_path(text, runner)) {
            let input = name.map(|name| runner.find_input(name)).transpose()?;
            let is_folder = path.is_dir();
            let paths = if is_folder { files_in(&path)? } else { vec![path.clone()] };
            if let Some(other) =
                sources.iter().find(|other| other.is_folder && other.paths.len() != paths.len())
                && is_folder
            {
                let (own, other) = (count(paths.len(), "file"), other.paths.len());
                return Err(refusal(
                    &path,
                    format!("This folder has {own} to feed, and the other has {other}."),
                ));
            }
            sources.push(Files { input, paths, is_folder });
        }
        let FeedArguments { resize, layout, channels, .. } = *self;
        let preprocessing = Preprocessing { resize, layout, channels, normalization: self.normalize.clone() };
        Ok(Samples { sources, preprocessing })
    }
}

impl Samples {
    /// At least 1.
    pub fn count(&self) -> usize {
        self.folder().map_or(1, <[PathBuf]>::len)
    }

    /// The name of a sample's file, if the samples come from a folder.
    pub fn name(&self, sample: usize) -> Option<String> {
        Some(self.folder()?.get(sample)?.file_name()?.to_string_lossy().into_owned())
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().flat_map(|files| &files.paths)
    }

    /// Opens the files of one sample.
    pub(super) fn feeds(&self, sample: usize) -> Result<Vec<Feed>, Failure> {
        let feed = |files: &Files| {
            let path = &files.paths[if files.is_folder { sample } else { 0 }];
            let file = FileSource::open(path).map_err(|cause| refusal(path, cause))?;
            Ok(Feed {
                input: files.input,
                name: path.display().to_string(),
                source: FeedSource::File(Data::new(file)),
                preprocessing: self.preprocessing.clone(),
            })
        };
        self.sources.iter().map(feed).collect()
    }

    fn folder(&self) -> Option<&[PathBuf]> {
        self.sources.iter().find(|files| files.is_folder).map(|files| &files.paths[..])
    }
}

fn refusal(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure { status: 2, ..Failure::at(path, cause) }
}

/// Both a name and a path may hold `=`, so the split is the first that gives a file. If none does, it is the
/// first that names an input, so that the message is about the file that is missing.
fn name_and_path<'a>(text: &'a str, runner: &Runner) -> (Option<&'a str>, PathBuf) {
    // A shell does not expand the `~` of `image=~/cat.jpg` in every case.
    let path = |text: &str| match text.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => PathBuf::from(text),
    };
    let splits = text.match_indices('=').map(|(at, _)| (Some(&text[..at]), path(&text[at + 1..])));
    let mut all: Vec<_> = splits.chain([(None, path(text))]).collect();
    let existing = all.iter().position(|(_, path)| path.exists());
    let named = all.iter().position(|(name, _)| name.is_none_or(|name| runner.find_input(name).is_ok()));
    all.swap_remove(existing.or(named).unwrap_or(0))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Failure> {
    let listed = fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut all: Vec<PathBuf> = listed.map_err(|cause| refusal(folder, cause))?;
    all.sort();
    let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (fed, skipped): (Vec<_>, Vec<_>) = all.into_iter().partition(|path| {
        let ending = path.extension().unwrap_or_default();
        ENDINGS.iter().any(|own| ending.eq_ignore_ascii_case(own))
            && !name(path).starts_with('.')
            && path.is_file()
    });
    if !skipped.is_empty() {
        let names = some_of(&skipped.iter().map(name).collect::<Vec<_>>());
        tell(
            "note",
            &format!("{}: Skipped what is hidden, a folder, or of another kind: {names}.", folder.display()),
        );
    }
    match fed.is_empty() {
        true => {
            Err(refusal(folder, format!("The folder has no file that ends in .{}.", ENDINGS.join(", ."))))
        }
        false => Ok(fed),
    }
}
