//! Which file, or which array of an `.npz`, goes to which input.

use super::content::{self, Content, Opened};
use super::input::{Input, Sizes};
use super::{Feed, Result, Unusable, array, npy, sound, takes_picture, unusable};
use crate::data::Data;
use crate::error::Error;
use crate::format::container::zip::Entry;
use crate::schema::DType;

pub struct Assigned<'a> {
    pub feed: &'a Feed,
    pub content: Content,
    /// What was done to read it.
    pub notes: Vec<String>,
}

/// By the inputs' positions.
type Slots<'a> = Vec<Option<Assigned<'a>>>;

pub fn assign<'a>(inputs: &[Input], feeds: &'a [Feed]) -> Result<Slots<'a>, Error> {
    let mut slots: Slots = inputs.iter().map(|_| None).collect();
    // A feed that names its input comes first, so that it can overrule one array of an `.npz`.
    let (named, unnamed): (Vec<_>, Vec<_>) = feeds.iter().partition(|feed| feed.input.is_some());
    for feed in named.into_iter().chain(unnamed) {
        place(feed, inputs, &mut slots).map_err(|cause| cause.in_file(&feed.name))?;
    }
    Ok(slots)
}

fn place<'a>(feed: &'a Feed, inputs: &[Input], slots: &mut Slots<'a>) -> Result<()> {
    let free: Vec<_> = match feed.input.map(|at| (at, slots.get(at))) {
        None => (0..inputs.len()).filter(|&at| slots[at].is_none()).collect(),
        Some((at, Some(None))) => vec![at],
        Some((at, Some(Some(other)))) => {
            return unusable(format!("Input {} is already fed by {}.", inputs[at].label, other.feed.name));
        }
        Some((at, None)) => return unusable(format!("The model has no input #{at}.")),
    };
    let Some(&first) = free.first() else { return unusable("The model has no input left for this file.") };
    let mut notes = Vec::new();
    let entries = match content::open(feed, &mut notes)? {
        Opened::Several(entries) => entries,
        Opened::One(content) => {
            let suits = |&at: &usize| match content {
                Content::Picture(_) => takes_picture(&inputs[at]),
                Content::Sound(_) => sound::Form::of(&inputs[at], &Sizes::default()).is_some(),
                _ => true,
            };
            let at = free.iter().copied().find(suits).unwrap_or(first);
            slots[at] = Some(Assigned { feed, content, notes });
            return Ok(());
        }
    };
    let mut chosen: Vec<_> =
        free.iter().filter_map(|&at| Some((at, named(&entries, &inputs[at], at)?))).collect();
    if let ([], [only], [_]) = (&chosen[..], &entries[..], &free[..]) {
        chosen.push((first, only));
    }
    if chosen.is_empty() {
        let held: Vec<_> = entries.iter().map(|entry| key(entry).to_owned()).collect();
        let wanted: Vec<_> = free.iter().map(|&at| keys(&inputs[at], at).remove(0)).collect();
        let (held, wanted) = (some_of(&held), some_of(&wanted));
        return unusable(format!(
            "No array is named after an input. The file has {held}; the model, {wanted}."
        ));
    }
    // A misspelt name must not pass unseen as a seeded input.
    let is_spare = |entry: &&Entry| chosen.iter().all(|(_, own)| own.name != entry.name);
    let spare: Vec<_> = entries.iter().filter(is_spare).map(|entry| key(entry).to_owned()).collect();
    let mut left_out = (chosen.len() < free.len() && !spare.is_empty())
        .then(|| format!("No other input is named as these arrays are: {}.", some_of(&spare)));
    for (at, entry) in chosen {
        let mut notes = vec![format!("Took the array {:?}.", key(entry))];
        let array = unpacked(entry, feed, &inputs[at]).and_then(|data| npy::read(&data, &mut notes));
        let array = array.map_err(|cause| Unusable(format!("{:?}: {}", key(entry), cause.0)))?;
        notes.extend(left_out.take());
        slots[at] = Some(Assigned { feed, content: Content::Array(array), notes });
    }
    Ok(())
}

/// A small file may unpack to a gigabyte, so its header must first show that the values are of use.
fn unpacked(entry: &Entry, feed: &Feed, input: &Input) -> Result<Data> {
    let (dtype, shape, length) = npy::form(&entry.head(npy::MAX_HEADER_BYTES).map_err(Unusable::because)?)?;
    let may_be_resized = dtype == DType::U8 && feed.preprocessing.normalization.is_some();
    if !may_be_resized && array::shaped_like(&shape, input, &Sizes::default()).is_none() {
        return Err(array::wrong_shape(dtype, &shape, input, &Sizes::default()));
    }
    if entry.size > length {
        return unusable("The file is damaged: it is longer than its header says.");
    }
    entry.checked_content().map_err(Unusable::because)
}

/// `"a", "b" and 7 more`.
pub fn some_of(names: &[String]) -> String {
    const MOST: usize = 8;
    let shown = crate::format::file::quoted(&names[..names.len().min(MOST)]);
    if names.len() > MOST { format!("{shown} and {} more", names.len() - MOST) } else { shown }
}

fn key(entry: &Entry) -> &str {
    entry.name.strip_suffix(".npy").unwrap_or(&entry.name)
}

/// An input goes by its names, by its tensor's index as `run` saves it, or as `numpy.savez` numbers its arguments.
fn keys(input: &Input, position: usize) -> Vec<String> {
    [&input.names[..], &[format!("#{}", input.id.0), input.id.to_string(), format!("arr_{position}")]]
        .concat()
}

fn named<'a>(entries: &'a [Entry], input: &Input, position: usize) -> Option<&'a Entry> {
    keys(input, position).iter().find_map(|wanted| entries.iter().find(|entry| key(entry) == wanted))
}
