//! From a file, which may be a container, to one model and its weights.

use std::cell::OnceCell;
use std::rc::Rc;

use serde::Serialize;

use super::timeline::Timeline;
use super::{Error, ErrorKind, Inspector, Settings};
use crate::data::{Data, Source};
use crate::format::container::{Catalog, ChoiceError};
use crate::format::{self, Cached};
use crate::graph::Model;
use crate::graph::side_file::{Content, SideFile};
use crate::infer::Assumptions;
use crate::passes::{Plan, State};

pub(crate) const SAVED_UNPACKED: &str = "The model was saved unpacked, not gzipped.";

/// Looks for the side file that a model names.
pub(crate) type Finder<'a> = &'a mut dyn FnMut(&str) -> Content;

/// Where in the opened file the model was.
#[derive(Clone, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Origin {
    /// Empty for a file that is one model, even a gzipped one.
    pub name: String,
    /// With this one, in the file's order.
    pub models: Vec<String>,
    /// What that list may lack.
    pub caveat: Option<String>,
}

/// The side files whose weights the model is without.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Shortfall {
    pub file: String,
    pub message: String,
    /// False if the file is there, and cannot be decoded.
    pub is_wanted: bool,
}

impl Inspector {
    /// Reads a model's structure and infers its shapes. Weights stay in `source` until they are needed.
    ///
    /// Of a zip or tar archive, a `.task` bundle, a `.litertlm` file or C source, gzipped or not, it takes the first model.
    pub fn open(source: impl Source + 'static) -> Result<Inspector, Error> {
        Inspector::open_model(source, None, &mut |_| Content::Missing)
    }

    /// Like `open`, for the model of that name. Side files that the container lacks are asked of `beside`.
    pub(crate) fn open_model(
        source: impl Source + 'static,
        name: Option<&str>,
        beside: Finder,
    ) -> Result<Inspector, Error> {
        Inspector::open_within(Data::new(Cached::new(source)), name, beside)
    }

    fn open_within(whole: Data, name: Option<&str>, beside: Finder) -> Result<Inspector, Error> {
        let mut catalog = Catalog::of(&whole).map_err(|cause| Error::new(ErrorKind::Unreadable, cause))?;
        let (index, file) = catalog.choose(name).map_err(|cause| refusal(cause, &catalog))?;
        let models = catalog.names();
        let origin = Origin { name: models[index].clone(), models, caveat: catalog.caveat() };
        let mut model =
            format::read(&file).map_err(|cause| refusal(ChoiceError::at(&origin.name, cause), &catalog))?;
        model.link_side_files(&mut |name| match catalog.side_file(index, name) {
            Ok(Some(data)) => Content::Bundled(data),
            Ok(None) => beside(name),
            Err(cause) => {
                Content::Unusable(format!("could not be read ({})", cause.to_string().trim_end_matches('.')))
            }
        });
        let (facts, target) = (crate::ops::infer(&model, Assumptions::default()), model.format);
        let outlines = model.subgraphs.iter().map(|_| OnceCell::new()).collect();
        let plan = Plan::new(Vec::new(), target, stored_size(&file, &model));
        let timeline = Timeline::new(Rc::new(State { model, facts }), plan);
        let array = catalog.array(index).filter(|array| array.is_declared);
        let mut inspector = Inspector { file, whole, origin, array, timeline, outlines };
        inspector.configure(&Settings::default())?;
        Ok(inspector)
    }

    /// Fails if the opened file or a side file has changed, since a copy would then mix old and new.
    pub(crate) fn confirm_unchanged(&self) -> std::io::Result<()> {
        let side_files = self.timeline.start().model.side_files.iter().filter_map(SideFile::data);
        side_files.chain([&self.whole]).try_for_each(Data::confirm_unchanged)
    }

    pub(crate) fn origin(&self) -> &Origin {
        &self.origin
    }

    /// What a save must say of the container that it leaves behind.
    pub(crate) fn container_note(&self) -> Option<String> {
        match self.origin.name.as_str() {
            _ if self.file.identity() == self.whole.identity() => None,
            "" => Some(SAVED_UNPACKED.into()),
            name => Some(format!(
                "The model {name:?} was saved as a file of its own, without the rest of the file that held it."
            )),
        }
    }

    pub(crate) fn shortfalls(&self) -> Vec<Shortfall> {
        let mut shortfalls = Vec::new();
        for file in self.timeline.start().model.side_files.iter() {
            if let Some(message) = file.shortfall() {
                shortfalls.push(Shortfall {
                    file: file.name.to_string(),
                    message,
                    is_wanted: file.data().is_none(),
                });
            }
        }
        shortfalls
    }

    /// Looks again for the side files that are missing, infers everything again, and forgets the steps.
    #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
    pub(crate) fn add_side_files(&mut self, find: Finder) {
        let mut model = self.timeline.start().model.clone();
        model.link_side_files(find);
        self.timeline.plan.file_size = stored_size(&self.file, &model);
        self.start_from(model, self.assumptions().clone());
    }

    pub(crate) fn start_from(&mut self, model: Model, assumptions: Assumptions) {
        let facts = crate::ops::infer(&model, assumptions);
        self.timeline = Timeline::new(Rc::new(State { model, facts }), self.timeline.plan.clone());
    }
}

/// The bytes that a model takes with its side files.
fn stored_size(file: &Data, model: &Model) -> u64 {
    model
        .side_files
        .iter()
        .fold(file.len(), |size, side| size.saturating_add(side.data().map_or(0, Data::len)))
}

fn refusal(cause: ChoiceError, catalog: &Catalog) -> Error {
    let names = catalog.names();
    match cause {
        ChoiceError::Unknown(_) if names == [""] => {
            Error::new(ErrorKind::WrongCall, format_args!("{cause} It is one model, and no container."))
        }
        ChoiceError::Unknown(_) => {
            Error::new(ErrorKind::WrongCall, format_args!("{cause} Its models are: {}.", quoted(&names)))
        }
        _ if names.len() > 1 => Error::new(
            ErrorKind::Unreadable,
            format_args!("{cause} The models inside are: {}.", quoted(&names)),
        ),
        _ => Error::new(ErrorKind::Unreadable, cause),
    }
}

pub(crate) fn quoted(names: &[String]) -> String {
    names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ")
}
