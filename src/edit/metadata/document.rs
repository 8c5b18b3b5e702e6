//! `TFLITE_METADATA`, taken apart for editing.

use crate::edit::{Outcome, SIDES, Side};
use crate::format::file::ModelFile;
use crate::format::metadata::{model_metadata, put_model_metadata, zip_of};
use crate::format::{new_record, put_records, take_records};
use crate::graph::{Graph, Model, TensorId};
use crate::schema::{Format, Record, Text, Value};

/// These are indexed by side.
const ENTRIES: [&str; 2] = ["input_tensor_metadata", "output_tensor_metadata"];
const GROUPS: [&str; 2] = ["input_tensor_groups", "output_tensor_groups"];

pub struct Document {
    /// The `ModelMetadata`.
    pub root: Record,
    /// The first `SubGraphMetadata`, without its entries.
    pub subgraph: Record,
    /// By side, a `TensorMetadata` for each port in order. A file may have too few or too many.
    pub entries: [Vec<Record>; 2],
    /// A file to attach, with its name.
    pub added: Option<(String, Vec<u8>)>,
    as_read: Option<Record>,
}

impl Document {
    pub fn of(model: &Model) -> Outcome<Option<Document>> {
        let root =
            model_metadata(model).map_err(|cause| format!("TFLITE_METADATA cannot be read. {cause}"))?;
        Ok(root.map(|root| Document { as_read: Some(root.clone()), ..Document::open(root) }))
    }

    /// The model's own or a new one, with the entry for every port that loaders demand.
    pub fn complete(model: &Model) -> Outcome<Document> {
        let graph = model.subgraphs.first().ok_or("The model has no subgraph to describe.")?;
        let mut document = Document::of(model)?.unwrap_or_else(|| {
            let mut root = table("ModelMetadata");
            // Every field that we add is in the schema's first version.
            set_text(&mut root, "min_parser_version", "1.0.0");
            Document::open(root)
        });
        for (side, entries) in SIDES.into_iter().zip(&mut document.entries) {
            let missing = side.of(graph).iter().skip(entries.len());
            entries.extend(missing.map(|&id| new_entry(model, id)));
        }
        Ok(document)
    }

    fn open(root: Record) -> Document {
        let first = root.records("subgraph_metadata").first().cloned();
        let mut subgraph = first.unwrap_or_else(|| table("SubGraphMetadata"));
        let entries = ENTRIES.map(|name| take_records(&mut subgraph, name));
        Document { root, subgraph, entries, added: None, as_read: None }
    }

    /// Leaves only the model's own fields and files.
    pub fn forget_subgraphs(&mut self) {
        self.root.take("subgraph_metadata");
        (self.subgraph, self.entries) = (table("SubGraphMetadata"), Default::default());
    }

    pub fn entry(&self, graph: &Graph, side: Side, id: TensorId) -> Option<&Record> {
        self.entries[side as usize].get(side.of(graph).iter().position(|&own| own == id)?)
    }

    /// The names of the attached files that it refers to.
    pub fn files(&self) -> Vec<Text> {
        files_of(&self.assembled())
    }

    /// Puts it into `model`, if it has changed. A file that it no longer refers to is detached.
    ///
    /// `origin` is the model from which `model` was made.
    pub fn store(mut self, file: &ModelFile, origin: &Model, model: &mut Model) -> Outcome {
        self.regroup(origin, &model.subgraphs[0]);
        let root = self.assembled();
        let is_described = self.as_read.as_ref().is_some_and(|old| crate::format::same(old, &root));
        if !is_described {
            put_model_metadata(model, &root)?;
        }
        let (mut gone, used) = (self.as_read.as_ref().map(files_of).unwrap_or_default(), files_of(&root));
        gone.retain(|name| !used.contains(name));
        gone.extend(self.added.iter().map(|(name, _)| Text::from(name.as_str())));
        detach(file, model, &gone, self.added.as_ref().map(|(name, bytes)| (name.as_str(), &bytes[..])))
    }

    fn assembled(&self) -> Record {
        let (mut root, mut subgraph) = (self.root.clone(), self.subgraph.clone());
        for (name, entries) in ENTRIES.into_iter().zip(&self.entries) {
            put_records(&mut subgraph, name, entries.clone());
        }
        let mut subgraphs = take_records(&mut root, "subgraph_metadata");
        match subgraphs.first_mut() {
            Some(first) => *first = subgraph,
            None if subgraph.values().next().is_some() => subgraphs.push(subgraph),
            None => {}
        }
        put_records(&mut root, "subgraph_metadata", subgraphs);
        root
    }

    /// Groups list entries by name. They are made anew from `origin`'s, since two names may be midway through a swap.
    fn regroup(&mut self, origin: &Model, graph: &Graph) {
        let Ok(Some(mut old)) = Document::of(origin) else { return };
        for (side, field) in SIDES.into_iter().zip(GROUPS) {
            let mut groups = take_records(&mut old.subgraph, field);
            if groups.is_empty() || self.subgraph.get(field).is_none() {
                continue;
            }
            let now = |name: &Text| {
                let mut ports = old.entries[side as usize].iter().zip(side.of(&origin.subgraphs[0]));
                match ports.find(|(entry, _)| entry.text("name") == *name) {
                    Some((_, &id)) => Some(self.entry(graph, side, id)?.text("name")),
                    None => Some(name.clone()),
                }
            };
            groups.retain_mut(|group| match group.get_mut("tensor_names") {
                Some(Value::Texts(names)) if !names.is_empty() => {
                    *names = names.iter().filter_map(now).collect();
                    !names.is_empty()
                }
                _ => true,
            });
            self.subgraph.take(field);
            put_records(&mut self.subgraph, field, groups);
        }
    }
}

/// Takes the files named in `gone` off the model, and attaches `added`.
fn detach(file: &ModelFile, model: &mut Model, gone: &[Text], added: Option<(&str, &[u8])>) -> Outcome {
    if gone.is_empty() {
        return Ok(());
    }
    let mut kept =
        file.attachments(model).map_err(|cause| format!("The attached files cannot be read. {cause}"))?;
    kept.retain(|entry| !gone.iter().any(|name| *name == entry.name.as_str()));
    model.attached_zip = Some(zip_of(&kept, added)?);
    Ok(())
}

fn files_of(record: &Record) -> Vec<Text> {
    let mut names = Vec::from_iter((record.table.name == "AssociatedFile").then(|| record.text("name")));
    for (_, value) in record.values() {
        match value {
            Value::Record(inner) => names.extend(files_of(inner)),
            Value::Records(records) => names.extend(records.iter().flat_map(files_of)),
            _ => {}
        }
    }
    names
}

/// MediaPipe crashes on an entry without a name.
pub fn new_entry(model: &Model, id: TensorId) -> Record {
    let own = model.subgraphs[0].tensor(id).name.to_string();
    let name = model.port_names(0, id).next().map_or(own, Text::to_string);
    let mut entry = table("TensorMetadata");
    set_text(&mut entry, "name", &if name.is_empty() { id.to_string() } else { name });
    entry
}

pub fn table(name: &str) -> Record {
    new_record(Format::Tflite, name)
}

pub fn set_text(record: &mut Record, field: &str, text: &str) {
    record.set(field, Value::Text(text.into()));
}

pub fn set_record(record: &mut Record, field: &str, inner: Record) {
    record.set(field, Value::Record(Box::new(inner)));
}

/// The entry's content, if it is of this kind, such as `ImageProperties`.
pub fn content<'a>(entry: &'a Record, kind: &str) -> Option<&'a Record> {
    entry.record("content")?.record("content_properties").filter(|own| own.table.name == kind)
}

/// Says what an entry holds and along which axes, unless it says so already.
pub fn describe_content(entry: &mut Record, properties: Record, axes: Option<(i64, i64)>) {
    let mut content = entry.record("content").cloned().unwrap_or_else(|| table("Content"));
    if content.get("content_properties").is_some() || !content.unknown.is_empty() {
        return;
    }
    set_record(&mut content, "content_properties", properties);
    if let Some((first, last)) = axes {
        let mut range = table("ValueRange");
        range.set("min", first);
        range.set("max", last);
        set_record(&mut content, "range", range);
    }
    set_record(entry, "content", content);
}

pub fn image(color_space: &str) -> Record {
    let mut properties = table("ImageProperties");
    properties.set_member("color_space", color_space);
    properties
}
