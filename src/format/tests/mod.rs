//! Models are made from the notation, and given what it cannot say by editing their records.

mod converting;
mod damage;
mod limits;
mod reading;
mod rewriting;
pub mod side_files;
mod storing;

use super::flatbuffer::{Reader, encode};
use super::read::{identifier, root_table};
use super::write::write_within;
use super::*;
use crate::data::Data;
use crate::graph::notation::{parse, print};
use crate::graph::*;
use crate::schema::*;

const CONV_RELU: &str = "
    in x: f32[1,4,4,3]
    const unused: f32[2] = 7 8
    const w: f32[100,1,1,3] = random
    const b: f32[100] = 1
    c: f32[1,4,4,100] = CONV_2D(x, w, b) padding=VALID
    r: f32[1,4,4,100] = RELU(c)
    y: f32[1,4,4,100] = TANH(r)
    out y";

fn join(parts: &[Data]) -> Vec<u8> {
    parts.iter().flat_map(|part| part.read().unwrap()).collect()
}

fn model(text: &str) -> Model {
    parse(text).unwrap().model
}

fn bytes_of(model: &Model) -> Vec<u8> {
    join(&write(model, None, model.format).unwrap().parts)
}

fn root_of(bytes: &[u8]) -> Record {
    let file = Data::from(bytes.to_vec());
    Reader::new(&file).record(0, root_table(&file).unwrap()).unwrap()
}

/// The file with its records changed.
fn edited(bytes: &[u8], edit: impl FnOnce(&mut Record)) -> Vec<u8> {
    let mut root = root_of(bytes);
    edit(&mut root);
    join(&encode(&root, identifier(root.table.format)).unwrap().into_vec())
}

/// The record at a path such as `subgraphs.0.tensors.2.quantization`.
fn at<'a>(mut record: &'a mut Record, path: &str) -> &'a mut Record {
    let mut steps = path.split('.');
    while let Some(name) = steps.next() {
        record = match record.get_mut(name).unwrap() {
            Value::Record(inner) => inner,
            Value::Records(records) => &mut records[steps.next().unwrap().parse::<usize>().unwrap()],
            _ => panic!("{name} holds no records"),
        };
    }
    record
}

fn record(format: Format, table: &str, fields: &[(&str, i64)]) -> Record {
    let mut record = Record::new(Schema::of(format).table(table).unwrap());
    fields.iter().for_each(|&(name, value)| record.set(name, value));
    record
}

fn with_metadata(mut model: Model, name: &str, bytes: &[u8]) -> Model {
    model.metadata.push(Metadata { name: name.into(), data: bytes.to_vec().into() });
    model
}

fn metadata(bytes: &[u8], name: &str) -> Option<Vec<u8>> {
    open(bytes).metadata.iter().find(|entry| entry.name == name).map(|entry| entry.data.read().unwrap())
}

fn open(bytes: &[u8]) -> Model {
    read(&bytes.to_vec().into()).unwrap()
}

fn read_error(bytes: &[u8]) -> String {
    read(&bytes.to_vec().into()).err().unwrap().to_string()
}

/// Opens, rewrites the first subgraph and saves. Gives the bytes and the warnings.
fn save(
    bytes: &[u8],
    target: Format,
    rewrite: impl FnOnce(&mut Graph),
) -> Result<(Vec<u8>, Vec<String>), String> {
    let file = Data::from(bytes.to_vec());
    let mut model = read(&file).unwrap();
    rewrite(&mut model.subgraphs[0]);
    let written = write(&model, Some(&file), target).map_err(|error| error.to_string())?;
    Ok((join(&written.parts), written.warnings))
}

fn untouched(_: &mut Graph) {}

fn id(graph: &Graph, name: &str) -> TensorId {
    graph.tensors().find(|(_, tensor)| tensor.name == name).unwrap().0
}

fn remove_unused(graph: &mut Graph) {
    Change::default().set_tensor(graph, id(graph, "unused"), None);
}

/// Fuses node 1, a RELU, into node 0.
fn fuse_relu(graph: &mut Graph) {
    let fused = graph.node(NodeId(0)).clone().with_activation(Activation::RELU).with_output(id(graph, "r"));
    let mut patch = Patch::new(graph);
    patch.edit_node(NodeId(0), fused);
    Change::apply(graph, patch, NodeId(1), |_, _| false).unwrap();
}

/// Gives the table that the offset at `from` points to a further field in `slot`, by a new list of fields.
fn add_unknown_slot(bytes: &mut Vec<u8>, from: usize, slot: usize) {
    let word = |at: usize| i32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
    let table = from + word(from) as usize;
    let old = (table as i32 - word(table)) as usize;
    let mut fields = bytes[old..][..usize::from(bytes[old])].to_vec();
    fields.resize(4 + 2 * slot, 0);
    fields.extend([4, 0]);
    fields[0] = fields.len() as u8;
    let back = table as i32 - bytes.len() as i32;
    bytes[table..table + 4].copy_from_slice(&back.to_le_bytes());
    bytes.extend(fields);
}

/// Where the offset to the first operator stands.
fn first_operator(bytes: &[u8]) -> u64 {
    let file = Data::from(bytes.to_vec());
    let mut reader = Reader::new(&file);
    let root = reader.root().unwrap();
    let subgraph = reader.elements(root, 2).unwrap().next().unwrap();
    let subgraph = reader.table(subgraph).unwrap();
    reader.elements(subgraph, 3).unwrap().next().unwrap()
}
