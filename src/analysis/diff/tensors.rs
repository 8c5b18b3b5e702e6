//! What differs between two tensors that play the same part.

use std::collections::hash_map::{Entry, HashMap};
use std::io;

use super::hash;
use super::pairs::Pairs;
use super::report::{DiffAspect, DiffChange};
use super::side::{Side, Source};
use super::weights::Reals;
use crate::data::Data;
use crate::graph::{Encoding, Graph, Quantization, Tensor, TensorId};
use crate::infer::{Fact, shape_text};

/// Longer lists of values say less than how far apart they are.
const LONGEST_SPELLED: usize = 40;

/// How two constants differ, by a hash of where and how they are stored. Many tensors may share them.
pub type Compared = HashMap<u64, Option<DiffChange>>;

/// Compares the tensors of two subgraphs.
pub struct Tensors<'a> {
    sides: [&'a Side<'a>; 2],
    compared: &'a mut Compared,
    /// The paired tensors in which operators keep their state.
    variables: Pairs,
}

impl<'a> Tensors<'a> {
    pub fn new(sides: [&'a Side<'a>; 2], compared: &'a mut Compared) -> Tensors<'a> {
        Tensors { sides, compared, variables: Pairs::new(sides.map(|side| side.graph.tensor_id_limit())) }
    }

    pub fn compare(
        &mut self,
        role: &str,
        ids: [TensorId; 2],
        changes: &mut Vec<DiffChange>,
    ) -> io::Result<()> {
        let sides = self.sides;
        let [a, b] = [0, 1].map(|side| sides[side].graph.tensor(ids[side]));
        let of = |word: &str| if role.is_empty() { word.into() } else { format!("{role} {word}") };
        let mut add = |aspect, word, text: &dyn Fn(usize) -> String| {
            changes.push(DiffChange::new(aspect, &of(word), [text(0), text(1)]));
        };
        let [our_fact, their_fact] = [0, 1].map(|side| sides[side].fact(ids[side]));
        let has_equal_sizes = our_fact.sizes().is_some_and(|sizes| Some(sizes) == their_fact.sizes());
        if !has_equal_sizes && sides[0].shape(ids[0]) != sides[1].shape(ids[1]) {
            add(DiffAspect::Shape, "shape", &|side| sides[side].shape(ids[side]));
        } else if Fact::stored_dims(a) != Fact::stored_dims(b) {
            add(DiffAspect::StoredShape, "stored shape", &|side| {
                shape_text(&Fact::stored_dims([a, b][side]))
            });
        }
        let is_requantized = sides[0].quantization(a)? != sides[1].quantization(b)?;
        if a.dtype != b.dtype || a.is_variable != b.is_variable {
            add(DiffAspect::Type, "type", &|side| type_text([a, b][side]));
        } else if is_requantized {
            let mut change =
                DiffChange::new(DiffAspect::Quantization, &of("quantization"), [a, b].map(quantization_text));
            change.note = (change.a == change.b).then(|| "other scales or zero points".into());
            changes.push(change);
        }
        if (0..2).all(|side| sides[side].source(ids[side]) == Source::Stored) {
            let key = hash::of_all(&[self.storage(0, ids[0])?, self.storage(1, ids[1])?]);
            let found = match self.compared.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => {
                    place.insert(values(sides.map(|side| side.graph), ids, is_requantized)?)
                }
            };
            changes.extend(found.clone().map(|change| DiffChange { of: of("values"), ..change }));
        }
        let pair = ids.map(TensorId::index);
        if a.is_variable
            && b.is_variable
            && !self.variables.join(pair)
            && self.variables.partner(0, pair[0]) != Some(pair[1])
        {
            let change = DiffChange::new(DiffAspect::Operand, &of("variable"), Default::default());
            changes.push(DiffChange { note: Some("shared with other operators".into()), ..change });
        }
        Ok(())
    }

    fn storage(&self, index: usize, id: TensorId) -> io::Result<u64> {
        let side = self.sides[index];
        let tensor = side.graph.tensor(id);
        Ok(match tensor.data.as_ref().filter(|_| tensor.encoding == Encoding::Dense).map(Data::identity) {
            Some((source, offset, len)) => hash::of_all(&[source as u64, offset, len, side.stored_type(id)?]),
            None => hash::of_all(&[side.index as u64, id.0.into()]),
        })
    }
}

fn values(graphs: [&Graph; 2], ids: [TensorId; 2], is_requantized: bool) -> io::Result<Option<DiffChange>> {
    let [a, b] = [0, 1].map(|side| graphs[side].tensor(ids[side]));
    // Weights that are not at hand are listed among what was not compared.
    if [a, b].iter().any(|tensor| tensor.encoding == Encoding::External) {
        return Ok(None);
    }
    let [our_data, their_data] =
        [a, b].map(|tensor| tensor.dense_data().ok().or_else(|| tensor.data.clone()));
    let is_stored_alike = a.dtype == b.dtype && a.encoding == b.encoding;
    let has_same_bytes = is_stored_alike && our_data == their_data;
    if has_same_bytes && !is_requantized || our_data.is_none() && their_data.is_none() {
        return Ok(None);
    }
    let mut change = DiffChange::new(DiffAspect::Values, "", Default::default());
    let (Some(ours), Some(theirs)) = (Reals::of(graphs[0], ids[0]), Reals::of(graphs[1], ids[1])) else {
        let note = match (our_data, their_data) {
            (Some(_), Some(_)) if has_same_bytes => return Ok(None),
            (Some(_), Some(_)) => "the stored bytes differ, and cannot be compared as numbers",
            _ => "only one side holds data",
        };
        return Ok(Some(DiffChange { note: Some(note.into()), ..change }));
    };
    if let (Some(ours), Some(theirs)) = (ours.spelled()?, theirs.spelled()?)
        && ours != theirs
        && ours.len().max(theirs.len()) <= LONGEST_SPELLED
    {
        (change.a, change.b) = (ours, theirs);
    }
    if a.element_count() != b.element_count() {
        change.note = change.a.is_empty().then(|| "another number of values".into());
        return Ok(Some(change));
    }
    let distance = ours.distance(&theirs, is_requantized)?;
    if distance.differing == 0 {
        let note = Some("the stored bytes differ too little to measure".into());
        return Ok((is_stored_alike && !is_requantized).then_some(DiffChange { note, ..change }));
    }
    change.aspect = if distance.is_rounding { DiffAspect::Rounding } else { DiffAspect::Values };
    change.note = change.a.is_empty().then(|| distance.describe());
    Ok(Some(DiffChange { distance: Some(distance), ..change }))
}

fn type_text(tensor: &Tensor) -> String {
    let text = tensor.dtype.to_string() + if tensor.is_variable { " variable" } else { "" };
    if tensor.is_quantized() { format!("{text} ({})", quantization_text(tensor)) } else { text }
}

fn quantization_text(tensor: &Tensor) -> String {
    tensor.effective_quantization().map_or_else(|| "none".into(), Quantization::summary)
}
