//! The models that a file holds, at any depth, and the choice of one. Only what is chosen is unpacked.

use std::collections::HashSet;
use std::rc::Rc;

use super::inflate::MAX_UNPACKED;
use super::member::{Content, Kind, Member};
use super::{c_array, gzip, litertlm, tar, zip};
use crate::data::Data;
use crate::format::error::{Cause, ReadError};
use crate::format::foreign;

type Result<T> = std::result::Result<T, ReadError>;

const HEAD: usize = 1024;
const MAX_DEPTH: usize = 8;
/// Entries may overlap, so a small zip can list without end. Each entry is charged its name and `HEAD` bytes.
const MAX_LISTED: usize = 64 << 20;
/// The bytes of C source in archives that are searched for arrays, and fewer once a model is found.
const MAX_SEARCHED: u64 = 512 << 20;
const MAX_SEARCHED_BESIDE_A_MODEL: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ChoiceError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("In {0:?}: {1}")]
    Inside(String, ReadError),
    #[error("The file has no model {0:?}.")]
    Unknown(String),
}

pub struct Catalog {
    /// Models, and packed containers that may hold some, in the file's order.
    models: Vec<Member>,
    /// Any of these may be a model's side file.
    others: Vec<Member>,
    /// The first of the files that could not be looked into, with the cause, and how many there are.
    unread: Option<(String, ReadError, usize)>,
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
        let member = Member::new(String::new(), Content::Ready(file.clone()), 0);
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
        let (name, cause, count) = self.unread.as_ref()?;
        Some(format!(
            "{count} of the files inside could not be looked into, and may hold models. In {name:?}: {cause}"
        ))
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
            let later = self.models.split_off(index + 1);
            self.models.pop();
            self.list(&file, &member).map_err(inside)?;
            if wanted.as_deref().is_some_and(|wanted| path_ends_with(&member.name, wanted)) {
                wanted = self.models.get(index).map(|first| first.name.clone()).or(wanted);
            }
            self.models.extend(later);
        }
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
        let found = self.others.iter().find(|other| other.name == path).map(|other| other.content.clone());
        found.map(|content| self.unpack(&content)).transpose()
    }

    fn find(&mut self, wanted: Option<&str>) -> std::result::Result<usize, ChoiceError> {
        if self.models.is_empty() {
            let foreign = self.others.iter().find_map(|other| {
                foreign::by_member(&other.name, |len| other.content.head(len).unwrap_or_default())
            });
            return Err(match (foreign, self.unread.take()) {
                (Some(kind), _) => ReadError::from(Cause::Foreign(kind)).into(),
                (_, Some((name, cause, _))) => ChoiceError::at(&name, cause),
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

    fn unpack(&mut self, content: &Content) -> Result<Data> {
        if let Content::Zipped(entry) = content {
            self.spend(entry.size)?;
        }
        content.unpacked()
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        self.unpacking_budget = self.unpacking_budget.checked_sub(bytes).ok_or(Cause::UnpacksTooLarge)?;
        Ok(())
    }

    /// Adds what `file`, which is the content of `parent`, holds.
    fn list(&mut self, file: &Data, parent: &Member) -> Result<()> {
        if parent.depth >= MAX_DEPTH {
            return Err(Cause::Container("nests containers deeper than the limit of 8").into());
        }
        match Kind::of(&file.read_up_to(0, HEAD)?) {
            Kind::Model => {
                self.models.push(Member { content: Content::Ready(file.clone()), ..parent.clone() })
            }
            Kind::Gzip => self.list_gzip(file, parent)?,
            Kind::Litertlm => self.list_sections(file, parent)?,
            Kind::Tar => {
                let files = tar::files(file)?.into_iter().map(|(name, file)| (name, Content::Ready(file)));
                self.list_archive(files.collect(), parent)?;
            }
            kind => match zip::entries(file)? {
                Some(entries) => {
                    let files = entries.into_iter().map(|entry| (entry.name.clone(), Content::Zipped(entry)));
                    self.list_archive(files.collect(), parent)?;
                }
                None if kind == Kind::Zip => {
                    return Err(Cause::Container(
                        "is a zip that is cut short, or damaged: its directory is missing",
                    )
                    .into());
                }
                None if self.list_arrays(file, parent)? => {}
                None => return Err(foreign::cause(file)?.into()),
            },
        }
        Ok(())
    }

    fn list_gzip(&mut self, file: &Data, parent: &Member) -> Result<()> {
        let head = gzip::head(file, HEAD)?;
        if Kind::of(&head) == Kind::Other && !c_array::may_be_text(&head) {
            let unknown = Cause::Container("is gzipped, but what it holds is no TFLite or Circle model");
            return Err(foreign::by_head(&head).map_or(unknown, Cause::Foreign).into());
        }
        let content = gzip::unpack(file, self.unpacking_budget)?;
        self.spend(content.len())?;
        self.list(&content, &Member { depth: parent.depth + 1, ..parent.clone() })
    }

    fn list_sections(&mut self, file: &Data, parent: &Member) -> Result<()> {
        let (weights, models): (Vec<_>, Vec<_>) =
            litertlm::sections(file)?.into_iter().partition(|section| section.is_weights);
        for model in models {
            self.spend_on_listing(weights.len())?;
            let own = weights.iter().find(|section| section.role == model.role);
            let name = model.role.unwrap_or_else(|| format!("section_{}", model.index));
            let member = self.member(parent, &name, Content::Ready(model.content))?;
            self.models.push(Member { weights: own.map(|section| section.content.clone()), ..member });
        }
        Ok(())
    }

    /// Adds the C arrays in `file` that are models, and says whether there are any.
    fn list_arrays(&mut self, file: &Data, parent: &Member) -> Result<bool> {
        let arrays = c_array::models(file, self.unpacking_budget)?;
        let has_some = !arrays.is_empty();
        for array in arrays {
            self.spend(array.content.len())?;
            let member = self.member(parent, &array.name, Content::Ready(array.content.clone()))?;
            self.models.push(Member { array: Some(Rc::new(array)), ..member });
        }
        Ok(has_some)
    }

    /// Arrays come last, since an array is often a copy of a model file beside it.
    fn list_archive(&mut self, files: Vec<(String, Content)>, parent: &Member) -> Result<()> {
        let mut sources = Vec::new();
        for (name, content) in files {
            let mut member = self.member(parent, &name, content)?;
            let is_offered = self.probe(&mut member);
            if matches!(is_offered, Ok(false)) && member.is_source() {
                sources.push(member.clone());
            }
            match self.note_if_unreadable(is_offered, &member)? {
                true => self.models.push(member),
                false => self.others.push(member),
            }
        }
        for source in sources {
            let found = self.search(&source);
            self.note_if_unreadable(found, &source)?;
        }
        Ok(())
    }

    fn search(&mut self, source: &Member) -> Result<bool> {
        let limit = if self.models.is_empty() { MAX_SEARCHED } else { MAX_SEARCHED_BESIDE_A_MODEL };
        let searched = self.searched.checked_add(source.content.size()).filter(|&searched| searched <= limit);
        self.searched =
            searched.ok_or(Cause::Container("is past the limit of C source to search. Unpack it first"))?;
        self.list_arrays(&source.content.unpacked()?, source)
    }

    /// One file that cannot be read does not spoil its archive.
    fn note_if_unreadable(&mut self, result: Result<bool>, member: &Member) -> Result<bool> {
        match result {
            Err(cause) if self.listing_budget > 0 => {
                self.unread.get_or_insert((member.name.clone(), cause, 0)).2 += 1;
                Ok(false)
            }
            result => result,
        }
    }

    /// Whether to offer the member as a model. A stored container's models are listed in its place.
    fn probe(&mut self, member: &mut Member) -> Result<bool> {
        let head = member.content.head(HEAD)?;
        if matches!(&member.content, Content::Zipped(entry) if entry.is_stored()) {
            member.content = Content::Ready(member.content.unpacked()?);
        }
        match (Kind::of(&head), &member.content) {
            (Kind::Other, _) => Ok(false),
            (Kind::Gzip, content) => {
                Ok(Kind::of(&gzip::head(&content.head(8 * HEAD)?.into(), HEAD)?) != Kind::Other)
            }
            (Kind::Zip | Kind::Tar | Kind::Litertlm, Content::Ready(file)) => {
                self.list(file, member).map(|()| false)
            }
            _ => Ok(true),
        }
    }

    fn member(&mut self, parent: &Member, name: &str, content: Content) -> Result<Member> {
        let slash = if parent.name.is_empty() { "" } else { "/" };
        let mut name = format!("{}{slash}{}", parent.name, name.trim_start_matches("./"));
        self.spend_on_listing(HEAD + name.len())?;
        while !self.taken_names.insert(name.clone()) {
            name = format!("{name}#{}", self.taken_names.len() + 1);
        }
        Ok(Member::new(name, content, parent.depth + 1))
    }

    fn spend_on_listing(&mut self, cost: usize) -> Result<()> {
        self.listing_budget = self.listing_budget.saturating_sub(cost);
        match self.listing_budget {
            0 => Err(Cause::Container("holds more files than the limit of about 60,000").into()),
            _ => Ok(()),
        }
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
