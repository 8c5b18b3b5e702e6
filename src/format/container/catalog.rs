//! The models that a file holds, at any depth, and the choice of one. Only what is chosen is unpacked.

use std::collections::HashSet;

use super::inflate::MOST_UNPACKED;
use super::zip::{self, Entry};
use super::{c_array, gzip, litertlm};
use crate::data::Data;
use crate::format::error::{Cause, ReadError};
use crate::format::foreign;
use crate::format::read::format_of;

type Result<T> = std::result::Result<T, ReadError>;

const HEAD: usize = 1024;
const DEEPEST: usize = 8;
/// Entries may overlap, so a small zip can list without end. Each costs its name, and a head's worth.
const MOST_LISTED: usize = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ChoiceError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("In {0:?}: {1}")]
    Inside(String, ReadError),
    #[error("The file has no model {0:?}.")]
    Unknown(String),
}

#[derive(Clone)]
enum Content {
    Ready(Data),
    Zipped(Entry),
}

#[derive(Clone)]
struct Member {
    /// Its path through every container. Empty for the file itself, packed or not.
    name: String,
    content: Content,
    depth: usize,
    /// Its section of weights, in a LiteRT-LM file.
    weights: Option<Data>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Model,
    Gzip,
    Litertlm,
    Zip,
    Other,
}

impl Kind {
    fn of(head: &[u8]) -> Kind {
        let unpadded = &head[head.iter().take_while(|&&byte| byte == 0).count()..];
        match head {
            _ if format_of(head).is_some() => Kind::Model,
            _ if head.starts_with(gzip::MAGIC) => Kind::Gzip,
            _ if head.starts_with(litertlm::MAGIC) => Kind::Litertlm,
            _ if unpadded.starts_with(b"PK\x03\x04") => Kind::Zip,
            _ => Kind::Other,
        }
    }
}

pub struct Catalog {
    /// Models, and packed containers that may hold some, in the file's order.
    models: Vec<Member>,
    /// Any of these may be a model's side file.
    others: Vec<Member>,
    /// The first of the files that could not be looked into, with the cause, and how many there are.
    unread: Option<(String, ReadError, usize)>,
    taken_names: HashSet<String>,
    room_to_list: usize,
    room_to_unpack: u64,
}

impl Catalog {
    pub fn of(file: &Data) -> Result<Catalog> {
        let mut catalog = Catalog {
            models: Vec::new(),
            others: Vec::new(),
            unread: None,
            taken_names: HashSet::new(),
            room_to_list: MOST_LISTED,
            room_to_unpack: MOST_UNPACKED,
        };
        let member =
            Member { name: String::new(), content: Content::Ready(file.clone()), depth: 0, weights: None };
        match Kind::of(&file.read_some(0, HEAD)?) {
            Kind::Model | Kind::Gzip => catalog.models.push(member),
            _ => catalog.list(file, &member)?,
        }
        Ok(catalog)
    }

    /// A packed container stands for its models until it is chosen.
    pub fn names(&self) -> Vec<String> {
        self.models.iter().map(|model| model.name.clone()).collect()
    }

    /// What the list may lack, in a sentence.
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
            let index = self.find(wanted.as_deref())?;
            let member = self.models[index].clone();
            let inside = |cause| ChoiceError::at(&member.name, cause);
            let file = self.unpack(&member.content).map_err(inside)?;
            let kind = Kind::of(&file.read_some(0, HEAD).map_err(|cause| inside(cause.into()))?);
            // What is listed as a model and is none gets the model reader's own message.
            if kind == Kind::Model || (kind == Kind::Other && member.depth > 0) {
                return match wanted.filter(|wanted| !answers_to(&member.name, wanted)) {
                    Some(wanted) => Err(ChoiceError::Unknown(wanted)),
                    None => Ok((index, file)),
                };
            }
            let later = self.models.split_off(index + 1);
            self.models.pop();
            self.list(&file, &member).map_err(inside)?;
            if wanted.as_deref().is_some_and(|wanted| answers_to(&member.name, wanted)) {
                wanted = self.models.get(index).map(|first| first.name.clone()).or(wanted);
            }
            self.models.extend(later);
        }
    }

    /// The file that the model at `index` calls `name`, if the container has it.
    pub fn side_file(&mut self, index: usize, name: &str) -> Result<Option<Data>> {
        let model = &self.models[index];
        if name == litertlm::WEIGHTS_NAME && model.weights.is_some() {
            return Ok(model.weights.clone());
        }
        let folder = model.name.trim_end_matches(|letter| letter != '/');
        let path = format!("{folder}{}", name.trim_start_matches("./"));
        let found = self.others.iter().find(|other| other.name == path).map(|other| other.content.clone());
        found.map(|content| self.unpack(&content)).transpose()
    }

    fn find(&mut self, wanted: Option<&str>) -> std::result::Result<usize, ChoiceError> {
        if self.models.is_empty() {
            let foreign = self.others.iter().find_map(|other| foreign::by_member(&other.name));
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
        let is_on_the_way = |model: &Member| match &model.content {
            Content::Ready(file) if model.name.is_empty() => {
                file.read_some(0, HEAD).is_ok_and(|head| Kind::of(&head) == Kind::Gzip)
            }
            _ => wanted.strip_prefix(&model.name).is_some_and(|rest| rest.starts_with('/')),
        };
        let exact = matching(&|model| model.name == wanted);
        match (
            &exact[..],
            &matching(&|model| answers_to(&model.name, wanted))[..],
            &matching(&is_on_the_way)[..],
        ) {
            (&[index], ..) | (_, &[index], _) | (.., &[index]) => Ok(index),
            _ => Err(ChoiceError::Unknown(wanted.into())),
        }
    }

    fn unpack(&mut self, content: &Content) -> Result<Data> {
        match content {
            Content::Ready(file) => Ok(file.clone()),
            Content::Zipped(entry) => {
                self.spend(entry.size)?;
                entry.content()
            }
        }
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        self.room_to_unpack = self.room_to_unpack.checked_sub(bytes).ok_or(Cause::UnpacksTooLarge)?;
        Ok(())
    }

    /// Adds what `file`, which is the content of `parent`, holds.
    fn list(&mut self, file: &Data, parent: &Member) -> Result<()> {
        if parent.depth >= DEEPEST {
            return Err(Cause::Container("nests containers deeper than the limit of 8").into());
        }
        match Kind::of(&file.read_some(0, HEAD)?) {
            Kind::Model => {
                self.models.push(Member { content: Content::Ready(file.clone()), ..parent.clone() })
            }
            Kind::Gzip => self.list_gzip(file, parent)?,
            Kind::Litertlm => self.list_sections(file, parent)?,
            kind => match zip::entries(file)? {
                Some(entries) => entries.into_iter().try_for_each(|entry| self.list_entry(entry, parent))?,
                None if kind == Kind::Zip => {
                    return Err(Cause::Container(
                        "is a zip that is cut short, or damaged: its directory is missing",
                    )
                    .into());
                }
                None => self.list_arrays(file, parent)?,
            },
        }
        Ok(())
    }

    fn list_gzip(&mut self, file: &Data, parent: &Member) -> Result<()> {
        let head = gzip::head(file, HEAD)?;
        if Kind::of(&head) == Kind::Other && !c_array::may_begin(&head) {
            let unknown = Cause::Container("is gzipped, but what it holds is no TFLite or Circle model");
            return Err(foreign::by_head(&head).map_or(unknown, Cause::Foreign).into());
        }
        let content = gzip::unpack(file, self.room_to_unpack)?;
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

    fn list_arrays(&mut self, file: &Data, parent: &Member) -> Result<()> {
        let arrays = c_array::models(file, self.room_to_unpack)?;
        if arrays.is_empty() {
            return Err(foreign::cause(file)?.into());
        }
        for (name, content) in arrays {
            self.spend(content.len())?;
            let member = self.member(parent, &name, Content::Ready(content))?;
            self.models.push(member);
        }
        Ok(())
    }

    fn list_entry(&mut self, entry: Entry, parent: &Member) -> Result<()> {
        let mut member = self.member(parent, &entry.name, Content::Zipped(entry.clone()))?;
        match self.look_into(&entry, &mut member) {
            Ok(true) => self.models.push(member),
            Ok(false) => self.others.push(member),
            Err(cause) if self.room_to_list == 0 => return Err(cause),
            Err(cause) => {
                self.unread.get_or_insert((member.name.clone(), cause, 0)).2 += 1;
                self.others.push(member);
            }
        }
        Ok(())
    }

    /// Whether to offer it as a model. A stored container's models are listed in its place.
    fn look_into(&mut self, entry: &Entry, member: &mut Member) -> Result<bool> {
        let head = entry.head(HEAD)?;
        if entry.is_stored() {
            member.content = Content::Ready(entry.content()?);
        }
        match (Kind::of(&head), &member.content) {
            (Kind::Other, _) => Ok(false),
            (Kind::Gzip, _) => Ok(Kind::of(&gzip::head(&head.into(), 16)?) != Kind::Other),
            (Kind::Zip | Kind::Litertlm, Content::Ready(file)) => self.list(file, member).map(|()| false),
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
        Ok(Member { name, content, depth: parent.depth + 1, weights: None })
    }

    fn spend_on_listing(&mut self, cost: usize) -> Result<()> {
        self.room_to_list = self.room_to_list.saturating_sub(cost);
        match self.room_to_list {
            0 => Err(Cause::Container("holds more files than the limit of about 60,000").into()),
            _ => Ok(()),
        }
    }
}

/// Whether `wanted` is the path `name`, or its last steps.
fn answers_to(name: &str, wanted: &str) -> bool {
    name.strip_suffix(wanted).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
}

impl ChoiceError {
    pub fn at(name: &str, cause: ReadError) -> ChoiceError {
        if name.is_empty() { cause.into() } else { ChoiceError::Inside(name.into(), cause) }
    }
}
