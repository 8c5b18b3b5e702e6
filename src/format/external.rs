//! Reads where a model's `external_buffer` tensors have their bytes.

use std::collections::HashMap;

use crate::graph::side_file::{Content, Reference, SideFile};
use crate::graph::{Encoding, TensorId};
use crate::schema::Record;

/// A tensor that names an external buffer.
pub struct ExternalTensor {
    pub subgraph: usize,
    pub tensor: TensorId,
    pub id: i64,
    pub encoding: Encoding,
}

/// The files that tensors refer to. A tensor whose buffer or group does not exist is in none.
pub fn side_files(root: &Record, tensors: Vec<ExternalTensor>) -> Vec<SideFile> {
    let empty = |group: &Record| SideFile {
        name: group.text("name"),
        references: Vec::new(),
        content: Content::Missing,
    };
    let mut files: Vec<_> = root.records("external_buffer_groups").iter().map(empty).collect();
    let buffers = root.records("external_buffers");
    let mut by_id = HashMap::new();
    for (index, buffer) in buffers.iter().enumerate() {
        by_id.entry(buffer.int("id")).or_insert(index);
    }
    for ExternalTensor { subgraph, tensor, id, encoding } in tensors {
        let Some(buffer) = by_id.get(&id).map(|&index| &buffers[index]) else { continue };
        let Some(file) = files.get_mut(buffer.int("group") as usize) else { continue };
        let (offset, length, packing) =
            (buffer.int("offset") as u64, buffer.int("length") as u64, buffer.text("packing"));
        let is_plain = packing.is_empty() || packing == "unpacked";
        file.references.push(Reference { subgraph, tensor, id, offset, length, is_plain, encoding });
    }
    files.retain(|file| !file.references.is_empty());
    files
}
