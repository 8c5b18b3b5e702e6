//! The file that a model came from, as records, and what follows its FlatBuffer.

use std::ops::Range;

use super::Result;
use super::convert::model_version;
use super::edit::{in_subgraphs, new_record, records_mut};
use crate::data::Data;
use crate::format::flatbuffer::Reader;
use crate::format::read::root_table;
use crate::format::storage::{BUFFER, CUSTOM_OPTIONS, Storage};
use crate::schema::{Format, Record, Value};

/// A run of up to this many zeros is taken for padding.
const MAX_PADDING: u64 = 64 << 10;

pub struct Original {
    pub file: Data,
    /// The FlatBuffer, and the bytes after it that its tables point to.
    explained: Vec<Range<u64>>,
}

impl Original {
    /// An empty `Model` record, for a model that was not read from a file.
    pub fn none(format: Format) -> (Record, Original) {
        let mut root = new_record(format, "Model");
        root.set("version", model_version(format));
        // Readers expect these even when they are empty.
        root.set("operator_codes", Value::Records(Vec::new()));
        root.set("subgraphs", Value::Records(Vec::new()));
        root.set("buffers", Value::Records(vec![new_record(format, "Buffer")]));
        (root, Original { file: Vec::new().into(), explained: Vec::new() })
    }

    /// The `Model` record, with the bytes stored after the FlatBuffer held in their tables.
    pub fn read(file: &Data) -> Result<(Record, Original)> {
        let mut reader = Reader::new(file);
        let mut root = reader.record(0, root_table(file)?)?;
        let flatbuffer = 0..reader.extent();
        let mut explained = vec![flatbuffer];
        let mut gather = |storage: &Storage, record: &mut Record| -> Result<()> {
            if record.int(storage.offset) as u64 > 1 {
                let (data, is_after) = (storage.locate(record, &mut reader)?, storage.is_after(record));
                explained.extend(data.as_ref().and_then(|data| data.range_in(file)));
                storage.stage(record, data, is_after);
            }
            Ok(())
        };
        records_mut(&mut root, "buffers").iter_mut().try_for_each(|buffer| gather(&BUFFER, buffer))?;
        in_subgraphs(&mut root, "operators").try_for_each(|operator| gather(&CUSTOM_OPTIONS, operator))?;
        Ok((root, Original { file: file.clone(), explained }))
    }

    /// Marks a range as accounted for, so that it is not copied to the new file as unexplained bytes.
    pub fn explain(&mut self, range: Range<u64>) {
        self.explained.push(range.start.min(self.file.len())..range.end.min(self.file.len()));
    }

    pub fn end_of_model(&self) -> u64 {
        self.explained.iter().map(|range| range.end).max().unwrap_or(0)
    }

    /// The stretches that neither the model nor `others` account for, apart from padding.
    pub fn unexplained(&self, others: impl Iterator<Item = Range<u64>>) -> Result<Vec<Data>> {
        let mut ranges: Vec<_> = self.explained.iter().cloned().chain(others).collect();
        ranges.push(self.file.len()..self.file.len());
        ranges.sort_by_key(|range| range.start);
        let (mut gaps, mut end) = (Vec::new(), 0);
        for range in ranges {
            if let Some(gap) = range.start.checked_sub(end).and_then(|len| self.file.slice(end, len))
                && (gap.len() > MAX_PADDING || gap.read()?.iter().any(|&byte| byte != 0))
            {
                gaps.push(gap);
            }
            end = end.max(range.end);
        }
        Ok(gaps)
    }
}
