//! A file that is being written, as ranges that are copied only when it is saved.

use crate::data::Data;

/// Kernels read weights in place with vector instructions.
pub const ALIGNMENT: u64 = 16;

#[derive(Default)]
pub struct Parts {
    parts: Vec<Data>,
    size: u64,
}

impl Parts {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn push(&mut self, data: Data) {
        self.size += data.len();
        self.parts.extend((!data.is_empty()).then_some(data));
    }

    /// Appends padding, `prefix` and `data`, so that `data` is aligned. Returns where `data` starts.
    pub fn push_aligned(&mut self, prefix: &[u8], data: Data, alignment: u64) -> u64 {
        let start = (self.size + prefix.len() as u64).next_multiple_of(alignment);
        let mut lead = vec![0; (start - self.size) as usize - prefix.len()];
        lead.extend(prefix);
        self.push(lead.into());
        self.push(data);
        start
    }

    /// An empty list that starts at offset `size`, for what follows bytes that are not known yet.
    pub fn after(size: u64) -> Parts {
        Parts { parts: Vec::new(), size }
    }

    pub fn append(&mut self, rest: Parts) {
        rest.parts.into_iter().for_each(|data| self.push(data));
    }

    pub fn into_vec(self) -> Vec<Data> {
        self.parts
    }
}
