//! The models that a file holds, at any depth, and the choice of one. Only what is chosen is unpacked.

mod listing;

use std::collections::HashSet;
use std::rc::Rc;

use super::inflate::MAX_UNPACKED;
use super::member::{Content, Holder, Kind, Member, Role};
use super::{c_array, litertlm};
use crate::data::Data;
use crate::format::error::{Cause, ReadError};
use crate::format::foreign;

type Result<T> = std::result::Result<T, ReadError>;

const HEAD: usize = 1024;
/// Entries may overlap, so a small zip can list without end. Each entry is charged its name and `HEAD` bytes.
const MAX_LISTED: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ChoiceError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("In {0:?}: {1}")]
    Inside(String, ReadError),
    #[error("The file has no model {0:?}.")]
    Unknown(String),
    #[error("{0}")]
    Unread(String),
}

#[derive(Clone)]
pub struct Catalog {
    /// Models, and packed containers that may hold some, in the file's order.
    models: Vec<Member>,
    /// Any of these may be a model's side file.
    others: Vec<Member>,
    /// Why the first of the files that could not be looked into could not, and how many there are.
    unread: Option<(String, usize)>,
    taken_names: HashSet<String>,
    listing_budget: usize,
    unpacking_budget: u64,
    searched: u64,
}

impl Catalog {
    pub fn of(file: &Data) -> Result<Catalog> {
        let mut catalog = Catalog {
            models: Vec::new(),
            others: Vec::new(),
            unread: None,
            taken_names: HashSet::new(),
            listing_budget: MAX_LISTED,
            unpacking_budget: MAX_UNPACKED,
            searched: 0,
        };
        let member = Member::whole(file);
        match Kind::of(&file.read_up_to(0, HEAD)?) {
            Kind::Model | Kind::Gzip => catalog.models.push(member),
            _ => catalog.list(file, &member)?,
        }
        Ok(catalog)
    }

    /// A packed container stands for its models until it is chosen.
    pub fn names(&self) -> Vec<String> {
        self.models.iter().map(|model| model.name.clone()).collect()
    }

    /// A warning if some files could not be read, and so the list may lack models.
    pub fn caveat(&self) -> Option<String> {
        let (cause, count) = self.unread.as_ref()?;
        Some(format!("{count} of the files inside could not be looked into, and may hold models. {cause}"))
    }

    /// The model of that name, or else the first: its place among the names, and its bytes.
    pub fn choose(&mut self, wanted: Option<&str>) -> std::result::Result<(usize, Data), ChoiceError> {
        let mut wanted = wanted.map(str::to_owned);
        loop {
            wanted = wanted.map(|wanted| self.array_in(&wanted).unwrap_or(wanted));
            let index = self.find(wanted.as_deref())?;
            let member = self.models[index].clone();
            let inside = |cause| ChoiceError::at(&member.name, cause);
            let file = self.unpack(&member.content).map_err(inside)?;
            let kind = Kind::of(&file.read_up_to(0, HEAD).map_err(|cause| inside(cause.into()))?);
            // A listed file that turns out to be no model is passed on, so that the model reader says why.
            if kind == Kind::Model || (kind == Kind::Other && member.depth > 0) {
                return match wanted.filter(|wanted| !path_ends_with(&member.name, wanted)) {
                    Some(wanted) => Err(ChoiceError::Unknown(wanted)),
                    None => Ok((index, file)),
                };
            }
            let found = self.list_in_place(index, &file).map_err(inside)?;
            if found > 0 && wanted.as_deref().is_some_and(|wanted| path_ends_with(&member.name, wanted)) {
                wanted = Some(self.models[index].name.clone());
            }
        }
    }

    /// Unpacks every packed container, so that each of the models is listed.
    pub fn look_into_all(&mut self) {
        while let Some(index) = self.models.iter().position(|model| model.role == Role::Container) {
            let member = self.models[index].clone();
            let listed = match self.unpack(&member.content) {
                Ok(file) => self.list_in_place(index, &file),
                Err(cause) => {
                    self.models.remove(index);
                    Err(cause)
                }
            };
            if let Err(cause) = listed {
                self.note_unreadable(&member, cause);
                self.others.push(member);
            }
        }
    }

    /// Replaces the packed container at `index`, which unpacks to `file`, with its models, and counts them.
    fn list_in_place(&mut self, index: usize, file: &Data) -> Result<usize> {
        let container = self.models.remove(index);
        let later = self.models.split_off(index);
        let found = self.list(file, &container).map(|()| self.models.len() - index);
        self.models.extend(later);
        found
    }

    pub fn models(&self) -> &[Member] {
        &self.models
    }

    /// All that is listed, in the file's order.
    pub fn members(&self) -> Vec<&Member> {
        let mut members: Vec<_> = self.others.iter().chain(&self.models).collect();
        members.sort_by_cached_key(|member| member.indices());
        members
    }

    /// The C array that the model at `index` is, if it is one.
    pub fn array(&self, index: usize) -> Option<Rc<c_array::Array>> {
        self.models[index].array.clone()
    }

    /// The name of the only model in the source file `wanted`.
    fn array_in(&self, wanted: &str) -> Option<String> {
        let is_inside = |model: &&Member| {
            model.array.is_some()
                && model.name.rsplit_once('/').is_some_and(|(file, _)| path_ends_with(file, wanted))
        };
        let mut inside = self.models.iter().filter(is_inside);
        inside.next().filter(|_| inside.next().is_none()).map(|model| model.name.clone())
    }

    /// The file that the model at `index` calls `name`, if the container has it.
    pub fn side_file(&mut self, index: usize, name: &str) -> Result<Option<Data>> {
        let model = &self.models[index];
        if name == litertlm::WEIGHTS_NAME && model.weights.is_some() {
            return Ok(model.weights.clone());
        }
        let folder = model.name.trim_end_matches(|character| character != '/');
        let path = format!("{folder}{}", name.trim_start_matches("./"));
        // The names of a LiteRT-LM file's sections are ours, so no model means them.
        let is_file = |other: &Member| other.places().next().is_none_or(|own| own.holder != Holder::Litertlm);
        let found = self.others.iter().find(|other| other.name == path && is_file(other));
        let found = found.map(|other| other.content.clone());
        found.map(|content| self.unpack(&content)).transpose()
    }

    fn find(&mut self, wanted: Option<&str>) -> std::result::Result<usize, ChoiceError> {
        if self.models.is_empty() {
            let foreign = self.others.iter().find_map(|other| {
                foreign::by_member(&other.name, |len| other.content.head(len).unwrap_or_default())
            });
            return Err(match (foreign, self.unread.take()) {
                (Some(kind), _) => ReadError::from(Cause::Foreign(kind)).into(),
                (_, Some((cause, _))) => ChoiceError::Unread(cause),
                _ => ReadError::from(Cause::Container("holds no TFLite or Circle model")).into(),
            });
        }
        let Some(wanted) = wanted else { return Ok(0) };
        let matching = |fits: &dyn Fn(&Member) -> bool| -> Vec<usize> {
            (0..self.models.len()).filter(|&index| fits(&self.models[index])).collect()
        };
        let may_contain = |model: &Member| match &model.content {
            Content::Ready(file) if model.name.is_empty() => {
                file.read_up_to(0, HEAD).is_ok_and(|head| Kind::of(&head) == Kind::Gzip)
            }
            _ => wanted.strip_prefix(&model.name).is_some_and(|rest| rest.starts_with('/')),
        };
        let exact = matching(&|model| model.name == wanted);
        match (
            &exact[..],
            &matching(&|model| path_ends_with(&model.name, wanted))[..],
            &matching(&may_contain)[..],
        ) {
            (&[index], ..) | (_, &[index], _) | (.., &[index]) => Ok(index),
            _ => Err(ChoiceError::Unknown(wanted.into())),
        }
    }

    /// All that one catalog unpacks counts towards one limit.
    pub fn unpack(&mut self, content: &Content) -> Result<Data> {
        if !matches!(content, Content::Ready(_)) {
            self.spend(content.size())?;
        }
        content.unpacked()
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        self.unpacking_budget = self.unpacking_budget.checked_sub(bytes).ok_or(Cause::UnpacksTooLarge)?;
        Ok(())
    }
}

/// Whether `wanted` is the path `name`, or its last components.
fn path_ends_with(name: &str, wanted: &str) -> bool {
    name.strip_suffix(wanted).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}

impl ChoiceError {
    pub fn at(name: &str, cause: ReadError) -> ChoiceError {
        if name.is_empty() { cause.into() } else { ChoiceError::Inside(name.into(), cause) }
    }
}
