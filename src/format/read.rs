//! A file's tables, as the typed graph.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::compression::{self, Compression};
use super::error::{Cause, ReadError, in_range};
use super::external::{self, User};
use super::flat::{Reader, TableAt};
use super::opcode::Opcode;
use super::storage::{BUFFER, CUSTOM_OPTIONS};
use super::unknown::unknown;
use crate::data::Data;
use crate::graph::{Encoding, Graph, Metadata, Model, Node, Port, Quantization, Signature, Tensor, TensorId};
use crate::schema::{DType, Format, Record, Schema, Table, Value};

type Result<T> = std::result::Result<T, ReadError>;

pub(super) fn identifier(format: Format) -> &'static str {
    match format {
        Format::Tflite => "TFL3",
        Format::Circle => "CIR0",
    }
}

/// The format of a file with these first bytes.
pub(super) fn format_of(head: &[u8]) -> Option<Format> {
    [Format::Tflite, Format::Circle]
        .into_iter()
        .find(|&format| head.get(4..8) == Some(identifier(format).as_bytes()))
}

/// The `Model` table of the format that the file says it has.
pub(super) fn root_table(file: &Data) -> Result<&'static Table> {
    match format_of(&file.read_some(0, 8)?) {
        Some(format) => Ok(Schema::of(format).table("Model").expect("both formats have it")),
        None if file.is_empty() => Err(Cause::Empty.into()),
        None => Err(Cause::NotAModel.into()),
    }
}

/// Reads the structure of a model. Weights stay in the file.
pub fn read(file: &Data) -> Result<Model> {
    let table = root_table(file)?;
    let mut reader = Reader::new(file);
    let at = reader.root()?;
    let root = reader.record_without(at, table, &["subgraphs", "buffers"])?;
    let mut shared = Shared::new(&root);
    // A fault that this meets comes up again below, where its place is known.
    table.field("buffers").map(|buffers| reader.read_ahead(at, buffers.slot));
    shared.buffers = reader.each(at, table, "buffers", |reader, at, table| {
        let buffer = reader.record_without(at, table, &[])?;
        shared.note_unknown(&buffer);
        BUFFER.locate(&buffer, reader)
    })?;
    let mut subgraphs =
        reader.each(at, table, "subgraphs", |reader, at, table| shared.graph(reader, at, table))?;
    let signatures = each(&root, "signature_defs", |record| signature(record, &subgraphs))?;
    let metadata = each(&root, "metadata", |entry| {
        let data = shared.buffer(entry)?.unwrap_or_else(|| Vec::new().into());
        Ok(Metadata { name: entry.text("name"), data })
    })?;
    if let Some(entry) = metadata.iter().find(|entry| entry.name == compression::NAME) {
        mark_compressed(&mut subgraphs, &Compression::read(&entry.data)?)?;
    }
    Ok(Model {
        description: root.text("description"),
        metadata,
        side_files: external::side_files(&root, shared.external).into(),
        unknown: shared.unknown.into_iter().collect(),
        ..Model::new(table.format, subgraphs, signatures)
    })
}

/// What all subgraphs refer to, and what they add up to.
struct Shared {
    opcodes: Vec<Opcode>,
    buffers: Vec<Option<Data>>,
    /// By the code's bits.
    dtypes: [DType; 256],
    unknown: BTreeSet<String>,
    external: Vec<User>,
    /// The subgraph that is being read.
    subgraph: usize,
}

impl Shared {
    fn new(root: &Record) -> Shared {
        let mut shared = Shared {
            opcodes: root.records("operator_codes").iter().map(Opcode::of).collect(),
            buffers: Vec::new(),
            dtypes: std::array::from_fn(|code| DType::from_code(root.table.format, code as i8)),
            unknown: BTreeSet::new(),
            external: Vec::new(),
            subgraph: 0,
        };
        shared.note_unknown(root);
        shared
    }

    fn note_unknown(&mut self, record: &Record) -> Vec<String> {
        let mut found = Vec::new();
        unknown(record, &mut found);
        found.iter().for_each(|note| _ = self.unknown.insert(note.clone()));
        found
    }

    fn buffer(&self, user: &Record) -> Result<Option<Data>> {
        match user.int("buffer") {
            0 if self.buffers.is_empty() => Ok(None),
            index => Ok(self.buffers[in_range("buffer", index, self.buffers.len())?].clone()),
        }
    }

    fn graph(&mut self, reader: &mut Reader, at: TableAt, table: &'static Table) -> Result<Graph> {
        let record = reader.record_without(at, table, &["tensors", "operators"])?;
        self.note_unknown(&record);
        let mut count = 0;
        let tensors = reader.each(at, table, "tensors", |reader, at, table| {
            count += 1;
            self.tensor(reader.record_without(at, table, &[])?, TensorId(count as u32 - 1))
        })?;
        self.subgraph += 1;
        for (index, tensor) in tensors.iter().enumerate() {
            for side in tensor.quantization.iter().flat_map(|quantization| quantization.side_tensors()) {
                tensor_id(side.0.into(), count)
                    .map_err(|e| e.within("quantization").in_item("tensors", index))?;
            }
        }
        let nodes = reader.each(at, table, "operators", |reader, at, table| {
            let operator = reader.record_without(at, table, &[])?;
            let custom_options = CUSTOM_OPTIONS.locate(&operator, reader)?;
            self.node(operator, custom_options, count)
        })?;
        let (inputs, outputs) =
            (tensor_ids(&record, "inputs", count)?, tensor_ids(&record, "outputs", count)?);
        Ok(Graph::new(record.text("name"), tensors, nodes, inputs, outputs))
    }

    fn tensor(&mut self, mut record: Record, tensor: TensorId) -> Result<Tensor> {
        self.note_unknown(&record);
        let encoding = match take_record(&mut record, "sparsity") {
            _ if record.int("compression_type") != 0 => Encoding::Compressed,
            Some(sparsity) => Encoding::Sparse(Rc::new(sparsity)),
            None => Encoding::Dense,
        };
        let encoding = match record.int("external_buffer") {
            0 => encoding,
            id => {
                self.external.push(User { subgraph: self.subgraph, tensor, id, encoding });
                Encoding::External
            }
        };
        let dims = |name| record.ints(name).iter().map(|&dim| dim as i32).collect();
        Ok(Tensor {
            name: record.text("name"),
            dtype: self.dtypes[usize::from(record.int("type") as u8)],
            shape: dims("shape"),
            shape_signature: dims("shape_signature"),
            has_rank: record.flag("has_rank"),
            // Index 0 means "no data", even in a file whose buffer 0 is not empty.
            data: self.buffer(&record)?.filter(|_| record.int("buffer") != 0),
            encoding,
            is_variable: record.flag("is_variable"),
            quantization: take_record(&mut record, "quantization").and_then(quantization).map(Rc::new),
        })
    }

    fn node(&mut self, mut record: Record, custom_options: Option<Data>, tensors: usize) -> Result<Node> {
        let mut unknown = self.note_unknown(&record);
        let index = in_range("operator code", record.int("opcode_index"), self.opcodes.len())?;
        let Opcode { op, custom_code, version } = self.opcodes[index].clone();
        if op.name().is_none() {
            unknown.push(format!("operator code {}", op.0));
        }
        let optional = |name: &str| -> Result<Vec<Option<TensorId>>> {
            let mut ids = Vec::with_capacity(record.ints(name).len());
            for &index in record.ints(name) {
                let id = (index != -1).then(|| tensor_id(index, tensors));
                ids.push(id.transpose().map_err(|error| error.within(name))?);
            }
            Ok(ids)
        };
        let (inputs, intermediates) = (optional("inputs")?, optional("intermediates")?);
        let options =
            match ["builtin_options", "builtin_options_2"].map(|name| take_record(&mut record, name)) {
                [Some(_), Some(second)]
                    if op.options_table().is_some_and(|own| own.name == second.table.name) =>
                {
                    Some(second)
                }
                [first, second] => first.or(second),
            };
        Ok(Node {
            op,
            custom_code,
            version,
            inputs,
            outputs: tensor_ids(&record, "outputs", tensors)?,
            intermediates: intermediates.into_iter().flatten().collect(),
            options,
            custom_options,
            unknown,
        })
    }
}

/// `None` for the empty table that converters give every tensor.
fn quantization(mut record: Record) -> Option<Quantization> {
    if record.values().next().is_none() && record.unknown.is_empty() {
        return None;
    }
    let [scale, min, max] = ["scale", "min", "max"].map(|name| match record.take(name) {
        Some(Value::Floats(values)) => values,
        _ => Vec::new(),
    });
    let details = take_record(&mut record, "details").or_else(|| {
        // A scheme that we cannot read must not pass for plain scales, or for none.
        let unreadable =
            record.unknown.iter().any(|u| matches!(u, crate::schema::Unknown::UnionMember { .. }));
        let mut custom =
            Record::new(Schema::of(record.table.format).table("CustomQuantization").filter(|_| unreadable)?);
        custom.unknown.clone_from(&record.unknown);
        Some(custom)
    });
    let (zero_point, axis) = (record.ints("zero_point").to_vec(), record.int("quantized_dimension") as i32);
    Some(Quantization { scale, zero_point, axis, min, max, details })
        .filter(|q| *q != Quantization::default())
}

fn signature(record: &Record, subgraphs: &[Graph]) -> Result<Signature> {
    let subgraph = in_range("subgraph", record.int("subgraph_index"), subgraphs.len())?;
    let port = |port: &Record| {
        let tensor = tensor_id(port.int("tensor_index"), subgraphs[subgraph].tensor_id_limit())?;
        Ok(Port { name: port.text("name"), tensor })
    };
    let (inputs, outputs) = (each(record, "inputs", port)?, each(record, "outputs", port)?);
    Ok(Signature { key: record.text("signature_key"), subgraph, inputs, outputs })
}

fn mark_compressed(subgraphs: &mut [Graph], compression: &Compression) -> Result<()> {
    for (graph, lookups) in subgraphs.iter_mut().zip(&compression.subgraphs) {
        for lookup in lookups {
            let id = tensor_id(lookup.tensor.into(), graph.tensor_id_limit());
            let id = id.map_err(|error| error.within(compression::NAME))?;
            if graph.tensor(id).encoding != Encoding::Compressed {
                graph.restate_tensor(
                    id,
                    Tensor { encoding: Encoding::Compressed, ..graph.tensor(id).clone() },
                );
            }
        }
    }
    Ok(())
}

fn each<T>(record: &Record, name: &str, map: impl Fn(&Record) -> Result<T>) -> Result<Vec<T>> {
    let items = record.records(name).iter().enumerate();
    items.map(|(index, item)| map(item).map_err(|error| error.in_item(name, index))).collect()
}

fn take_record(record: &mut Record, name: &str) -> Option<Record> {
    match record.take(name)? {
        Value::Record(inner) => Some(*inner),
        _ => None,
    }
}

fn tensor_id(index: i64, count: usize) -> Result<TensorId> {
    in_range("tensor", index, count).map(|index| TensorId(index as u32))
}

fn tensor_ids(record: &Record, name: &str, count: usize) -> Result<Vec<TensorId>> {
    let mut ids = Vec::with_capacity(record.ints(name).len());
    for &index in record.ints(name) {
        ids.push(tensor_id(index, count).map_err(|error| error.within(name))?);
    }
    Ok(ids)
}
