//! Which tensors go on referring to a side file. The others that had their bytes there take them along.

use std::collections::{HashMap, HashSet};

use super::edit::{in_subgraphs, put_records, take_records};
use crate::data::Identity;
use crate::graph::side_file::Content;
use crate::graph::{Model, Tensor};
use crate::schema::{Format, Record};

pub struct SideFiles {
    /// The bytes behind each external buffer that may stay where it is.
    staying: HashMap<i64, Identity>,
    was_used: HashSet<i64>,
}

impl SideFiles {
    pub fn new(root: &mut Record, model: &Model, target: Format) -> SideFiles {
        let mut staying = HashMap::new();
        for file in model.side_files.iter().filter(|_| target == Format::Tflite) {
            let (Content::Beside(data) | Content::Staying(data)) = &file.content else { continue };
            for place in &file.references {
                staying.extend(data.slice(place.offset, place.length).map(|own| (place.id, own.identity())));
            }
        }
        SideFiles { staying, was_used: used(root) }
    }

    /// Whether `record` already refers to the tensor's bytes, and can go on doing so.
    pub fn keeps(&self, record: &Record, tensor: &Tensor) -> bool {
        !self.staying.is_empty()
            && tensor.data.as_ref().is_some_and(|data| {
                self.staying.get(&record.int("external_buffer")) == Some(&data.identity())
            })
    }

    /// Drops the references that have lost their tensors, and says what the saved model needs.
    pub fn finish(self, root: &mut Record, model: &Model, warnings: &mut Vec<String>) {
        if self.was_used.is_empty() {
            return;
        }
        let is_used = used(root);
        let mut buffers = take_records(root, "external_buffers");
        buffers.retain(|buffer| {
            is_used.contains(&buffer.int("id")) || !self.was_used.contains(&buffer.int("id"))
        });
        if is_used.is_empty() {
            root.take("external_buffer_groups");
        } else {
            put_records(root, "external_buffers", buffers);
        }
        for file in model.side_files.iter() {
            let name = &file.name;
            warnings.push(match file.references.iter().any(|place| is_used.contains(&place.id)) {
                true if matches!(file.content, Content::Staying(_)) => continue,
                true => {
                    format!("The saved model needs the side file {name:?} beside it, which was not copied.")
                }
                false => format!(
                    "The saved model holds its own weights, and no longer needs the side file {name:?}."
                ),
            });
        }
    }
}

fn used(root: &mut Record) -> HashSet<i64> {
    if root.records("external_buffers").is_empty() {
        return HashSet::new();
    }
    in_subgraphs(root, "tensors").map(|tensor| tensor.int("external_buffer")).filter(|&id| id != 0).collect()
}
