//! What differs between two containers: each pair of their models, and their other members.

use std::collections::HashSet;

use serde::Serialize;

use super::file::changed_fields;
use super::pairs::{Pairs, Ties};
use super::report::{DiffAspect, DiffChange, DiffPart, Difference};
use super::{Diff, compare, hash, options};
use crate::data::Data;
use crate::error::Error;
use crate::format::bundle::{Holder, Member, Role};
use crate::format::container::Catalog;
use crate::format::file::ModelFile;
use crate::graph::side_file::Content;
use crate::infer::Assumptions;
use crate::passes::State;

/// A zip's entries may overlap, so without these limits a small file could take without end.
const MAX_MODELS: usize = 1000;
const MAX_READ_PER_BYTE: u64 = 8;
const ALWAYS_READ: u64 = 2 << 30;

/// Looks beside A (0) or B (1) for a side file that its container lacks.
pub type SideFileFinders<'a> = &'a mut dyn FnMut(usize, &str) -> Content;

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BundleDiff {
    pub models: Vec<ModelPair>,
    /// The other members, if any differ.
    pub others: Option<Difference>,
    pub not_compared: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ModelPair {
    /// The model's name in A and in B.
    pub a: Option<String>,
    pub b: Option<String>,
    pub status: PairStatus,
    /// Why the two could not be compared.
    pub error: Option<String>,
    #[cfg(not(target_arch = "wasm32"))]
    #[serde(skip)]
    pub diff: Option<Diff>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum PairStatus {
    Same,
    Changed,
    Added,
    Removed,
    /// No difference was found, but not all was compared.
    Unknown,
}

struct Side {
    catalog: Catalog,
    /// How many more bytes may be read.
    budget: u64,
}

/// `known` is the difference between the two open models, which is not computed again.
pub fn compare_bundles(files: [&ModelFile; 2], known: &Diff, beside: SideFileFinders) -> BundleDiff {
    let mut sides = files.map(|file| {
        let mut catalog = file.catalog().clone();
        catalog.look_into_all();
        Side { catalog, budget: file.container.len().saturating_mul(MAX_READ_PER_BYTE).max(ALWAYS_READ) }
    });
    let caveats = sides
        .iter()
        .zip(["A", "B"])
        .filter_map(|(side, letter)| Some(format!("part of {letter}. {}", side.catalog.caveat()?)));
    let mut not_compared: Vec<_> = caveats.collect();
    let mut models = Vec::new();
    for row in paired(sides.each_ref().map(|side| side.catalog.models().iter().collect())) {
        let [a, b] = [0, 1].map(|side| Some(sides[side].catalog.models()[row[side]?].name.clone()));
        let is_known = [&a, &b].map(Option::as_ref) == files.map(|file| Some(&file.origin.name));
        let outcome = match row {
            _ if is_known => Some(Ok(known.clone())),
            [Some(_), Some(_)] if models.len() >= MAX_MODELS => {
                Some(Err(Error::unreadable(format!("No more than {MAX_MODELS} models are compared."))))
            }
            [Some(a), Some(b)] => Some(compare_pair(&mut sides, [a, b], beside)),
            _ => None,
        };
        let status = match &outcome {
            None if a.is_some() => PairStatus::Removed,
            None => PairStatus::Added,
            Some(Ok(diff)) if diff.differs() => PairStatus::Changed,
            Some(Ok(diff)) if diff.not_compared.is_empty() => PairStatus::Same,
            Some(_) => PairStatus::Unknown,
        };
        models.push(ModelPair {
            a,
            b,
            status,
            error: outcome.as_ref().and_then(|outcome| Some(outcome.as_ref().err()?.to_string())),
            #[cfg(not(target_arch = "wasm32"))]
            diff: outcome.and_then(Result::ok),
        });
    }
    let changes = other_members(&mut sides, &mut not_compared);
    let mut others = Difference::new(DiffPart::File, "Bundled files", [None, None], changes);
    super::report::group(std::slice::from_mut(&mut others));
    BundleDiff { models, others: Some(others).filter(|others| !others.changes.is_empty()), not_compared }
}

/// What two members' paths must share.
type Key<'a> = &'a dyn Fn(&str) -> Option<u64>;

/// Pairs by path, and then by a file name that only one of each side has. Two sole models are a pair too.
fn paired(members: [Vec<&Member>; 2]) -> Vec<[Option<usize>; 2]> {
    let are_sole = members.iter().all(|own| matches!(own[..], [only] if only.role == Role::Model));
    let keys: [Key; 3] =
        [&|path| Some(hash::of_text(path)), &|path| path.rsplit('/').next().map(hash::of_text), &|_| {
            are_sole.then_some(0)
        }];
    let mut pairs = Pairs::new([members[0].len(), members[1].len()]);
    for key in keys {
        pairs.join_alike(&|side, index| key(&members[side][index].name), Ties::Skip);
    }
    pairs.rows()
}

fn compare_pair(sides: &mut [Side; 2], indices: [usize; 2], beside: SideFileFinders) -> Result<Diff, Error> {
    let [a, b] = [0, 1].map(|side| {
        let (own, index) = (&mut sides[side], indices[side]);
        let member = own.catalog.models()[index].clone();
        let opened = own.read(&member).and_then(|bytes| {
            ModelFile::open(bytes, None, &mut |name| {
                own.catalog.link(index, name, &mut |name| beside(side, name))
            })
        });
        let (file, model) =
            opened.map_err(|cause| Error::unreadable(format!("In {}: {cause}", ["A", "B"][side])))?;
        let facts = crate::ops::infer(&model, Assumptions::default());
        Ok::<_, Error>((State { model, facts }, file))
    });
    let (a, b) = (a?, b?);
    compare([&a.0, &b.0], [&a.1, &b.1])
}

fn other_members(sides: &mut [Side; 2], not_compared: &mut Vec<String>) -> Vec<DiffChange> {
    let members = sides.each_ref().map(Side::others);
    let mut changes = Vec::new();
    for row in paired(members.each_ref().map(|own| own.iter().collect())) {
        let pair = [0, 1].map(|side| row[side].map(|index| &members[side][index]));
        let Some(Member { name, .. }) = pair[1].or(pair[0]) else { continue };
        let [Some(a), Some(b)] = pair else {
            let size = |member: &Member| format!("{} bytes", member.content.size());
            changes.push(DiffChange::new(
                DiffAspect::File,
                name,
                pair.map(|own| own.map_or("none".into(), size)),
            ));
            continue;
        };
        match changed_member(sides, [a, b]) {
            Ok(mut found) => changes.append(&mut found),
            Err(cause) => not_compared.push(format!("{name}. {cause}")),
        }
    }
    changes
}

/// A member that can be decoded is given by the fields that differ.
fn changed_member(sides: &mut [Side; 2], members: [&Member; 2]) -> Result<Vec<DiffChange>, Error> {
    let [a, b] =
        [0, 1].map(|side| options::bytes_text(&sides[side].read(members[side])?).map_err(Error::unreadable));
    let whole = DiffChange::new(DiffAspect::File, &members[1].name, [a?, b?]);
    if whole.a == whole.b {
        return Ok(Vec::new());
    }
    Ok(match members.map(|member| member.decode().ok().flatten()) {
        // A header's offsets change with any section's size.
        [Some(a), Some(b)] if a == b && members[0].role == Role::Header => Vec::new(),
        [Some(a), Some(b)] => changed_fields(whole, [Some(a), Some(b)]),
        _ => vec![whole],
    })
}

impl Side {
    fn read(&mut self, member: &Member) -> Result<Data, Error> {
        let left = self.budget.checked_sub(member.content.size());
        self.budget = left.ok_or_else(|| Error::unreadable("It is past the limit of bytes to compare."))?;
        self.catalog.unpack(&member.content).map_err(Error::unreadable)
    }

    /// All but the models, and the containers whose members stand for them.
    fn others(&self) -> Vec<Member> {
        let members = self.catalog.members();
        let places = members.iter().flat_map(|member| member.places());
        let opened = places.filter(|place| !matches!(place.holder, Holder::Source | Holder::Gzip));
        let opened: HashSet<_> = opened.map(|place| &*place.container.name).collect();
        let is_other = |member: &&Member| member.role != Role::Model && !opened.contains(&*member.name);
        members.iter().copied().filter(is_other).cloned().collect()
    }
}
