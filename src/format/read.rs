//! Reads a file's tables into the typed graph.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::compression::{self, Compression};
use super::error::{Cause, ReadError, in_range};
use super::external::{self, ExternalTensor};
use super::flatbuffer::{Reader, TableRef, missing_bytes};
use super::limits;
use super::opcode::Opcode;
use super::references::References;
use super::storage::{BUFFER, CUSTOM_OPTIONS};
use super::unknown::unknown;
use crate::data::Data;
use crate::graph::{
    DamageSite, Encoding, Graph, Metadata, Model, Node, NodeId, Port, Quantization, Quirk, Signature, Tensor,
    TensorId,
};
use crate::schema::{DType, Format, Op, Record, Schema, Table, Text, Value};

type Result<T> = std::result::Result<T, ReadError>;

pub(super) fn identifier(format: Format) -> &'static str {
    match format {
        Format::Tflite => "TFL3",
        Format::Circle => "CIR0",
    }
}

pub(super) fn format_of(head: &[u8]) -> Option<Format> {
    [Format::Tflite, Format::Circle]
        .into_iter()
        .find(|&format| head.get(4..8) == Some(identifier(format).as_bytes()))
}

/// The `Model` table of the format that the file says it has.
pub(super) fn root_table(file: &Data) -> Result<&'static Table> {
    match format_of(&file.read_up_to(0, 8)?) {
        Some(format) => Ok(Schema::of(format).table("Model").expect("both formats have it")),
        None => Err(super::foreign::cause(file)?.into()),
    }
}

/// Reads the structure of a model. Weights stay in the file.
pub fn read(file: &Data) -> Result<Model> {
    let table = root_table(file)?;
    read_tables(file, table).map_err(|error| match *error.cause() {
        Cause::CutShort(bytes) => error.with_cause(Cause::CutShort(bytes.max(missing_bytes(file, table)))),
        _ => error,
    })
}

fn read_tables(file: &Data, table: &'static Table) -> Result<Model> {
    let mut reader = Reader::new(file);
    let at = reader.root()?;
    let root = reader.record_without(at, table, &["subgraphs", "buffers"])?;
    let mut state = ModelReader::new(&root);
    // An error here is ignored. It comes up again below, where the path of the faulty field is known.
    table.field("buffers").map(|buffers| reader.read_ahead(at, buffers.slot));
    let mut has_appended_weights = false;
    state.buffers = reader.each(at, table, "buffers", |reader, at, table| {
        let buffer = reader.record_without(at, table, &[])?;
        state.note_unknown(&buffer);
        has_appended_weights |= BUFFER.is_after(&buffer) && buffer.int(BUFFER.size) != 0;
        state.has_empty_data.push(buffer.bytes(BUFFER.inside).is_some_and(Data::is_empty));
        BUFFER.locate(&buffer, reader)
    })?;
    limits::SUBGRAPHS.check(reader.count(at, table, "subgraphs"))?;
    let mut subgraphs =
        reader.each(at, table, "subgraphs", |reader, at, table| state.graph(reader, at, table))?;
    let signatures: Vec<_> = root
        .records("signature_defs")
        .iter()
        .filter_map(|record| state.signature(record, &subgraphs))
        .collect();
    for Signature { subgraph, inputs, outputs, .. } in &signatures {
        for port in inputs.iter().chain(outputs) {
            spend_on_copy(&mut reader, &subgraphs[*subgraph].tensor(port.tensor).name)?;
        }
    }
    state.references.subgraph = 0;
    let entry = |entry: &Record| {
        let data =
            state.buffer(DamageSite::Other("A metadata entry"), entry).unwrap_or_else(|| Vec::new().into());
        Metadata { name: entry.text("name"), data }
    };
    let metadata: Vec<_> = root.records("metadata").iter().map(entry).collect();
    if let Some(entry) = metadata.iter().find(|entry| entry.name == compression::NAME) {
        mark_compressed(&mut subgraphs, &Compression::read(&entry.data)?)?;
    }
    Ok(Model {
        refused_version: Some(root.int("version"))
            .filter(|&version| table.format == Format::Tflite && version != 3),
        description: root.text("description"),
        metadata,
        side_files: external::side_files(&root, state.external).into(),
        unknown: state.unknown.into_iter().collect(),
        damage: state.references.damage.into(),
        has_appended_weights,
        quirks: state.quirks.into(),
        ..Model::new(table.format, subgraphs, signatures)
    })
}

/// The state of reading a model: the tables that all subgraphs refer to, and the totals so far.
struct ModelReader {
    opcodes: Vec<Opcode>,
    buffers: Vec<Option<Data>>,
    /// For each buffer.
    has_empty_data: Vec<bool>,
    quirks: Vec<(usize, TensorId, Quirk)>,
    /// Indexed by the byte that the file stores for a type.
    dtypes: [DType; 256],
    unknown: BTreeSet<String>,
    external: Vec<ExternalTensor>,
    /// This also holds the index of the subgraph that is being read.
    references: References,
    operator_count: usize,
    tensor_count: usize,
}

impl ModelReader {
    fn new(root: &Record) -> ModelReader {
        let mut state = ModelReader {
            opcodes: root.records("operator_codes").iter().map(Opcode::of).collect(),
            buffers: Vec::new(),
            has_empty_data: Vec::new(),
            quirks: Vec::new(),
            dtypes: std::array::from_fn(|code| DType::from_code(root.table.format, code as i8)),
            unknown: BTreeSet::new(),
            external: Vec::new(),
            references: References::default(),
            operator_count: 0,
            tensor_count: 0,
        };
        state.note_unknown(root);
        state
    }

    fn note_unknown(&mut self, record: &Record) -> Vec<String> {
        let mut found = Vec::new();
        unknown(record, &mut found);
        found.iter().for_each(|note| _ = self.unknown.insert(note.clone()));
        found
    }

    fn note_quirks(&mut self, record: &Record, tensor: TensorId) {
        let is_empty = record.get("shape_signature").is_some() && record.ints("shape_signature").is_empty();
        let quirks = [
            record.get("name").is_none().then_some(Quirk::NoName),
            (is_empty && !record.ints("shape").is_empty()).then_some(Quirk::EmptySignature),
            (self.has_empty_data.get(record.int("buffer") as usize) == Some(&true))
                .then_some(Quirk::EmptyData),
        ];
        self.quirks
            .extend(quirks.into_iter().flatten().map(|quirk| (self.references.subgraph, tensor, quirk)));
    }

    fn buffer(&mut self, site: DamageSite, user: &Record) -> Option<Data> {
        match user.int("buffer") {
            0 if self.buffers.is_empty() => None,
            index => self.buffers
                [self.references.resolve(site, "refers to buffer", index, self.buffers.len())?]
            .clone(),
        }
    }

    fn graph(&mut self, reader: &mut Reader, at: TableRef, table: &'static Table) -> Result<Graph> {
        let count = reader.count(at, table, "tensors");
        self.tensor_count += count;
        self.operator_count += reader.count(at, table, "operators");
        limits::TENSORS.check(self.tensor_count)?;
        limits::OPERATORS.check(self.operator_count)?;
        let record = reader.record_without(at, table, &["tensors", "operators"])?;
        self.note_unknown(&record);
        let mut next = 0;
        let tensors = reader.each(at, table, "tensors", |reader, at, table| {
            next += 1;
            self.tensor(reader.record_without(at, table, &[])?, TensorId(next - 1), count)
        })?;
        next = 0;
        let nodes = reader.each(at, table, "operators", |reader, at, table| {
            let operator = reader.record_without(at, table, &[])?;
            let custom_options = CUSTOM_OPTIONS.locate(&operator, reader)?;
            next += 1;
            let node = self.node(operator, NodeId(next - 1), count);
            spend_on_copy(reader, &node.custom_code)?;
            Ok(Node { custom_options, ..node })
        })?;
        let [inputs, outputs] =
            [("inputs", "The list of inputs"), ("outputs", "The list of outputs")].map(|(name, list)| {
                self.references.tensors(DamageSite::Other(list), "holds tensor", record.ints(name), count)
            });
        inputs.iter().chain(&outputs).try_for_each(|id| spend_on_copy(reader, &tensors[id.index()].name))?;
        self.references.subgraph += 1;
        Ok(Graph::new(record.text("name"), tensors, nodes, inputs, outputs))
    }

    fn tensor(&mut self, mut record: Record, tensor: TensorId, count: usize) -> Result<Tensor> {
        limits::RANK.check(record.ints("shape").len().max(record.ints("shape_signature").len()))?;
        self.note_unknown(&record);
        self.note_quirks(&record, tensor);
        let encoding = match take_record(&mut record, "sparsity") {
            _ if record.int("compression_type") != 0 => Encoding::Compressed,
            Some(sparsity) => Encoding::Sparse(Rc::new(sparsity)),
            None => Encoding::Dense,
        };
        let encoding = match record.int("external_buffer") {
            0 => encoding,
            id => {
                self.external.push(ExternalTensor {
                    subgraph: self.references.subgraph,
                    tensor,
                    id,
                    encoding,
                });
                Encoding::External
            }
        };
        let site = DamageSite::Tensor(tensor);
        let quantization =
            take_record(&mut record, "quantization").and_then(quantization).filter(|quantization| {
                let mut exists = |side: TensorId| {
                    self.references.tensor(site, "is quantized by tensor", side.0.into(), count)
                };
                quantization.side_tensors().into_iter().all(|side| exists(side).is_some())
            });
        let dims = |name| record.ints(name).iter().map(|&dim| dim as i32).collect();
        Ok(Tensor {
            name: record.text("name"),
            dtype: self.dtypes[usize::from(record.int("type") as u8)],
            shape: dims("shape"),
            shape_signature: dims("shape_signature"),
            has_rank: record.flag("has_rank"),
            // Index 0 means "no data", even in a file whose buffer 0 is not empty.
            data: self.buffer(site, &record).filter(|_| record.int("buffer") != 0),
            encoding,
            is_variable: record.flag("is_variable"),
            quantization: quantization.map(Rc::new),
        })
    }

    fn node(&mut self, mut record: Record, id: NodeId, tensors: usize) -> Node {
        let mut unknown = self.note_unknown(&record);
        let (site, references) = (DamageSite::Node(id), &mut self.references);
        let damage_before = references.damage.len();
        let code =
            references.resolve(site, "has the operator code", record.int("opcode_index"), self.opcodes.len());
        let Opcode { op, custom_code, version } = match code {
            Some(index) => self.opcodes[index].clone(),
            None => Opcode { op: Op::CUSTOM, custom_code: "Unknown operator".into(), version: 1 },
        };
        if op.name().is_none() {
            unknown.push(format!("operator code {}", op.0));
        }
        let [inputs, intermediates] =
            [("inputs", "reads tensor"), ("intermediates", "uses tensor")].map(|(name, claim)| {
                let optional = |&index: &i64| {
                    references.tensor(site, claim, Some(index).filter(|&index| index != -1)?, tensors)
                };
                record.ints(name).iter().map(optional).collect::<Vec<_>>()
            });
        let outputs = references.tensors(site, "writes tensor", record.ints("outputs"), tensors);
        let options =
            match ["builtin_options", "builtin_options_2"].map(|name| take_record(&mut record, name)) {
                [Some(_), Some(second)]
                    if op.options_table().is_some_and(|own| own.name == second.table.name) =>
                {
                    Some(second)
                }
                [first, second] => first.or(second),
            };
        Node {
            op,
            custom_code,
            version,
            inputs,
            outputs,
            intermediates: intermediates.into_iter().flatten().collect(),
            options,
            custom_options: None,
            unknown,
            is_damaged: references.damage.len() > damage_before,
        }
    }

    fn signature(&mut self, record: &Record, subgraphs: &[Graph]) -> Option<Signature> {
        let (site, references) = (DamageSite::Other("A signature"), &mut self.references);
        references.subgraph = 0;
        let subgraph =
            references.resolve(site, "refers to subgraph", record.int("subgraph_index"), subgraphs.len())?;
        references.subgraph = subgraph;
        let count = subgraphs[subgraph].tensor_id_limit();
        let [inputs, outputs] = ["inputs", "outputs"].map(|name| {
            let port = |port: &Record| {
                let tensor = references.tensor(site, "refers to tensor", port.int("tensor_index"), count)?;
                Some(Port { name: port.text("name"), tensor })
            };
            record.records(name).iter().filter_map(port).collect()
        });
        Some(Signature { key: record.text("signature_key"), subgraph, inputs, outputs })
    }
}

/// A name that the file stores once is copied wherever it is listed, so each use is charged to the memory budget.
fn spend_on_copy(reader: &mut Reader, text: &Text) -> Result<()> {
    reader.spend(text.as_bytes().len() as u64)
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

fn mark_compressed(subgraphs: &mut [Graph], compression: &Compression) -> Result<()> {
    for (graph, lookups) in subgraphs.iter_mut().zip(&compression.subgraphs) {
        for lookup in lookups {
            let index = in_range("tensor", lookup.tensor.into(), graph.tensor_id_limit());
            let id = TensorId(index.map_err(|error| error.within(compression::NAME))? as u32);
            if graph.tensor(id).encoding != Encoding::Compressed {
                graph.replace_tensor(
                    id,
                    Tensor { encoding: Encoding::Compressed, ..graph.tensor(id).clone() },
                );
            }
        }
    }
    Ok(())
}

fn take_record(record: &mut Record, name: &str) -> Option<Record> {
    match record.take(name)? {
        Value::Record(inner) => Some(*inner),
        _ => None,
    }
}
