//! Looks into each kind of container, and adds what it holds to the catalog.

use std::rc::Rc;

use super::{Catalog, ChoiceError, HEAD, Result};
use crate::data::Data;
use crate::format::container::member::{Content, Holder, Kind, Member, Place, Role};
use crate::format::container::{c_array, gzip, litertlm, tar, zip};
use crate::format::error::{Cause, ReadError};
use crate::format::foreign;

const MAX_DEPTH: usize = 8;
/// The bytes of C source in archives that are searched for arrays, and fewer once a model is found.
const MAX_SEARCHED: u64 = 512 << 20;
const MAX_SEARCHED_BESIDE_A_MODEL: u64 = 64 << 20;

impl Catalog {
    /// Adds what `file`, which is the content of `parent`, holds.
    pub(super) fn list(&mut self, file: &Data, parent: &Member) -> Result<()> {
        if parent.depth >= MAX_DEPTH {
            return Err(Cause::Container("nests containers deeper than the limit of 8").into());
        }
        let parent = &Rc::new(Member { content: Content::Ready(file.clone()), ..parent.clone() });
        match Kind::of(&file.read_up_to(0, HEAD)?) {
            Kind::Model => self.models.push(Member { role: Role::Model, ..Member::clone(parent) }),
            Kind::Gzip => self.list_gzip(file, parent)?,
            Kind::Litertlm => self.list_sections(file, parent)?,
            Kind::Tar => {
                let files = tar::files(file)?.into_iter().enumerate();
                let files = files.map(|(index, (name, file))| (index, name, Content::Ready(file)));
                self.list_archive(Holder::Tar, files.collect(), parent)?;
            }
            kind => match zip::entries(file)? {
                Some(entries) => {
                    let files = entries
                        .into_iter()
                        .map(|entry| (entry.record, entry.name.clone(), Content::Zipped(entry)));
                    self.list_archive(Holder::Zip, files.collect(), parent)?;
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

    fn list_gzip(&mut self, file: &Data, parent: &Rc<Member>) -> Result<()> {
        let head = gzip::head(file, HEAD)?;
        if Kind::of(&head) == Kind::Other && !c_array::may_be_text(&head) {
            let unknown = Cause::Container("is gzipped, but what it holds is no TFLite or Circle model");
            return Err(foreign::by_head(&head).map_or(unknown, Cause::Foreign).into());
        }
        let content = gzip::unpack(file, self.unpacking_budget)?;
        self.spend(content.len())?;
        let place = Some(Place::new(Holder::Gzip, parent, 0));
        self.list(&content, &Member { depth: parent.depth + 1, place, ..Member::clone(parent) })
    }

    /// Models take their names first, so that those do not depend on the other sections.
    fn list_sections(&mut self, file: &Data, parent: &Rc<Member>) -> Result<()> {
        let place = |index| Place::new(Holder::Litertlm, parent, index);
        let (models, others): (Vec<_>, Vec<_>) =
            litertlm::sections(file)?.into_iter().partition(|section| section.role() == Role::Model);
        for model in models {
            self.spend_on_listing(others.len())?;
            let own =
                others.iter().find(|own| own.role() == Role::Weights && own.model_type == model.model_type);
            let weights = own.and_then(|section| section.bytes.as_ref().ok()).cloned();
            let member = self.member(place(model.index), &model.name(), model.content()?)?;
            self.models.push(Member { role: Role::Model, weights, ..member });
        }
        let header = self.member(place(0), "header", Content::Ready(litertlm::header(file)?))?;
        self.others.push(Member { role: Role::Header, ..header });
        for section in others {
            let (role, empty) = (section.role(), Content::Ready(Vec::new().into()));
            let member = self.member(place(section.index), &section.name(), empty)?;
            match section.content() {
                Ok(content) => self.others.push(Member { role, content, ..member }),
                Err(cause) => self.note_unreadable(&member, cause),
            }
        }
        Ok(())
    }

    /// Adds the C arrays in `file` that are models, and says whether there are any.
    fn list_arrays(&mut self, file: &Data, parent: &Rc<Member>) -> Result<bool> {
        let arrays = c_array::models(file, self.unpacking_budget)?;
        let has_some = !arrays.is_empty();
        for (index, array) in arrays.into_iter().enumerate() {
            self.spend(array.content.len())?;
            let place = Place::new(Holder::Source, parent, index);
            let member = self.member(place, &array.name, Content::Ready(array.content.clone()))?;
            self.models.push(Member { role: Role::Model, array: Some(Rc::new(array)), ..member });
        }
        Ok(has_some)
    }

    /// Arrays come last, since an array is often a copy of a model file beside it.
    fn list_archive(
        &mut self,
        holder: Holder,
        files: Vec<(usize, String, Content)>,
        parent: &Rc<Member>,
    ) -> Result<()> {
        let mut sources = Vec::new();
        for (index, name, content) in files {
            let mut member = self.member(Place::new(holder, parent, index), &name, content)?;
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
        self.list_arrays(&source.content.unpacked()?, &Rc::new(source.clone()))
    }

    /// One file that cannot be read does not spoil its archive.
    fn note_if_unreadable(&mut self, result: Result<bool>, member: &Member) -> Result<bool> {
        match result {
            Err(cause) if self.listing_budget > 0 => {
                self.note_unreadable(member, cause);
                Ok(false)
            }
            result => result,
        }
    }

    pub(super) fn note_unreadable(&mut self, member: &Member, cause: ReadError) {
        self.unread.get_or_insert_with(|| (ChoiceError::at(&member.name, cause).to_string(), 0)).1 += 1;
    }

    /// Whether to offer the member as a model. A stored container's models are listed in its place.
    fn probe(&mut self, member: &mut Member) -> Result<bool> {
        let head = member.content.head(HEAD)?;
        if matches!(&member.content, Content::Zipped(entry) if entry.is_stored()) {
            member.content = Content::Ready(member.content.unpacked()?);
        }
        member.role = Role::of(&member.name, &head);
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

    fn member(&mut self, place: Place, name: &str, content: Content) -> Result<Member> {
        let parent = &place.container;
        let slash = if parent.name.is_empty() { "" } else { "/" };
        let mut name = format!("{}{slash}{}", parent.name, name.trim_start_matches("./"));
        self.spend_on_listing(HEAD + name.len())?;
        while !self.taken_names.insert(name.clone()) {
            name = format!("{name}#{}", self.taken_names.len() + 1);
        }
        let depth = parent.depth + 1;
        Ok(Member { name, content, depth, role: Role::Other, place: Some(place), weights: None, array: None })
    }

    fn spend_on_listing(&mut self, cost: usize) -> Result<()> {
        self.listing_budget = self.listing_budget.saturating_sub(cost);
        match self.listing_budget {
            0 => Err(Cause::Container("holds more files than the limit of about 60,000").into()),
            _ => Ok(()),
        }
    }
}
