//! The model's list of buffers: shared where the data is the same range, and rid of what rewrites orphaned.

use std::collections::HashMap;

use super::Result;
use super::edit::*;
use super::numbering::Numbering;
use crate::data::{Data, Identity};
use crate::format::compression::{self, Compression};
use crate::format::error::WriteError;
use crate::format::storage::BUFFER;
use crate::graph::{Encoding, Model, TensorId};
use crate::schema::{Format, Record};

pub struct Buffers {
    format: Format,
    records: Vec<Record>,
    by_identity: HashMap<Identity, usize>,
    /// Which buffers the original used. One that it did not use is kept, as it may serve something unknown.
    was_used: Vec<bool>,
    /// The compression metadata refers to buffers too, so it is renumbered with them.
    compression: Option<Compression>,
    weights_go_after: bool,
    is_part: bool,
}

impl Buffers {
    pub fn take_from(root: &mut Record, model: &Model) -> Result<Buffers> {
        let records = take_records(root, "buffers");
        let entry = model.metadata.iter().find(|entry| entry.name == compression::NAME);
        let compression = entry.map(|entry| Compression::read(&entry.data)).transpose()?;
        // Reversed, so that the first of several wins.
        let held = records.iter().enumerate().skip(1).rev();
        Ok(Buffers {
            format: root.table.format,
            by_identity: held
                .filter_map(|(index, record)| Some((BUFFER.inside(record)?.identity(), index)))
                .collect(),
            was_used: used(root, compression.as_ref(), records.len()),
            weights_go_after: records.iter().any(|record| BUFFER.goes_after(record)),
            is_part: false,
            compression,
            records,
        })
    }

    /// Prepares to write a part that has only these subgraphs. A part keeps no buffer that it does not use.
    pub fn keep_subgraphs(&mut self, subgraphs: &[usize]) {
        self.is_part = true;
        self.was_used.fill(true);
        if let Some(Compression { subgraphs: lookups, .. }) = &mut self.compression {
            *lookups =
                subgraphs.iter().map(|&index| lookups.get(index).cloned().unwrap_or_default()).collect();
        }
    }

    /// Points a tensor or a metadata entry at `data`. Returns whether that changed it.
    pub fn assign(&mut self, user: &mut Record, data: Option<&Data>) -> bool {
        let index = user.int("buffer") as usize;
        let held = self.records.get(index).and_then(|record| BUFFER.inside(record));
        let index = match data.filter(|data| !data.is_empty()) {
            None if held.is_none() => return false,
            None => 0,
            Some(data) if held.map(Data::identity) == Some(data.identity()) => return false,
            Some(data) => match self.by_identity.get(&data.identity()) {
                Some(&index) => index,
                // LiteRT looks for metadata only inside the FlatBuffer.
                None => self.add(data, self.weights_go_after && user.table.name == "Tensor"),
            },
        };
        put_int(user, "buffer", index as i64)
    }

    fn add(&mut self, data: &Data, goes_after: bool) -> usize {
        let index = self.records.len().max(1);
        self.records.resize(index + 1, new_record(self.format, "Buffer"));
        BUFFER.stage(&mut self.records[index], Some(data.clone()), goes_after);
        self.by_identity.insert(data.identity(), index);
        index
    }

    pub fn put_back(mut self, root: &mut Record, model: &Model, numberings: &[Numbering]) -> Result<()> {
        let mut compression = self.compression.clone();
        compression.iter_mut().for_each(|compression| follow_tensors(compression, model, numberings));
        let is_used = used(root, compression.as_ref(), self.records.len());
        let is_orphan =
            |index: usize| index > 0 && !is_used[index] && self.was_used.get(index) == Some(&true);
        let indices = compact((0..self.records.len()).map(|index| !is_orphan(index)));
        let renumbered = |old: i64| look_up(&indices, old).unwrap_or(old);

        let renumber = |user: &mut Record| {
            put_int(user, "buffer", renumbered(user.int("buffer")));
        };
        in_subgraphs(root, "tensors").for_each(renumber);
        records_mut(root, "metadata").iter_mut().for_each(renumber);
        let legacy: Vec<_> = root.ints("metadata_buffer").iter().map(|&old| renumbered(old)).collect();
        put_ints(root, "metadata_buffer", legacy);
        let mut kept = indices.iter();
        self.records.retain(|_| kept.next().is_some_and(Option::is_some));

        if let Some(mut compression) = compression {
            for lookup in compression.subgraphs.iter_mut().flatten() {
                lookup.value_buffer = renumbered(lookup.value_buffer.into()) as u32;
            }
            if compression.is_newer && numberings.iter().any(Numbering::is_rewritten) {
                let cause = format!(
                    "its {} is of a newer kind, whose indices cannot be corrected",
                    compression::NAME
                );
                return Err(WriteError::Refused(cause));
            }
            if self.is_part || Some(&compression) != self.compression.as_ref() {
                self.store_compression(root, &compression);
            }
        }
        put_records(root, "buffers", self.records);
        Ok(())
    }

    fn store_compression(&mut self, root: &Record, compression: &Compression) {
        let entry = root.records("metadata").iter().find(|entry| entry.text("name") == compression::NAME);
        if let Some(buffer) = entry.and_then(|entry| self.records.get_mut(entry.int("buffer") as usize)) {
            BUFFER.stage(buffer, Some(compression.encode()), false);
        }
    }
}

fn follow_tensors(compression: &mut Compression, model: &Model, numberings: &[Numbering]) {
    for ((lookups, graph), numbering) in
        compression.subgraphs.iter_mut().zip(&model.subgraphs).zip(numberings)
    {
        lookups.retain_mut(|lookup| {
            let tensor =
                graph.get_tensor(TensorId(lookup.tensor)).filter(|t| t.encoding == Encoding::Compressed);
            let index = tensor.and(look_up(&numbering.tensors, lookup.tensor.into()));
            index.map(|index| lookup.tensor = index as u32).is_some()
        });
    }
}

fn used(root: &Record, compression: Option<&Compression>, count: usize) -> Vec<bool> {
    let tensors = root.records("subgraphs").iter().flat_map(|subgraph| subgraph.records("tensors"));
    let lookups = compression.into_iter().flat_map(|compression| compression.subgraphs.iter().flatten());
    let indices = (tensors.chain(root.records("metadata")).map(|user| user.int("buffer")))
        .chain(root.ints("metadata_buffer").iter().copied())
        .chain(lookups.map(|lookup| lookup.value_buffer.into()));
    let mut is_used = vec![false; count];
    for index in indices {
        is_used.get_mut(index as usize).into_iter().for_each(|flag| *flag = true);
    }
    is_used
}
