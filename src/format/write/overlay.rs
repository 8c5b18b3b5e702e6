//! Lays the typed graph over the original's records, and notes what differs. Tensors keep their ids here;
//! `numbering` closes the holes.

use std::collections::HashSet;

use super::Result;
use super::buffers::Buffers;
use super::edit::*;
use super::numbering::Numbering;
use super::opcodes::Opcodes;
use super::side_files::SideFiles;
use crate::data::Data;
use crate::format::error::WriteError;
use crate::format::storage::CUSTOM_OPTIONS;
use crate::graph::{Encoding, Graph, Model, Node, Port, Quantization, Signature, Tensor, TensorId};
use crate::schema::{DType, Format, Record, Schema, Value};

pub struct Overlay<'a> {
    pub buffers: &'a mut Buffers,
    pub opcodes: &'a mut Opcodes,
    pub side_files: &'a SideFiles,
    pub source: Format,
    /// New records are made in this format.
    pub target: Format,
}

impl Overlay<'_> {
    pub fn model(mut self, root: &mut Record, model: &Model) -> Result<Vec<Numbering>> {
        put_text(root, "description", &model.description);
        let subgraphs = self.resized(root, "subgraphs", "SubGraph", model.subgraphs.len());
        let numberings =
            subgraphs.iter_mut().zip(&model.subgraphs).map(|(record, graph)| self.graph(record, graph));
        let numberings = numberings.collect::<Result<_>>()?;
        let signatures = self.resized(root, "signature_defs", "SignatureDef", model.signatures.len());
        signatures
            .iter_mut()
            .zip(model.signatures.iter())
            .for_each(|(record, new)| self.signature(record, new));
        Ok(numberings)
    }

    fn resized<'r>(&self, parent: &'r mut Record, name: &str, table: &str, len: usize) -> &'r mut [Record] {
        let mut records = take_records(parent, name);
        records.resize_with(len, || self.blank(table));
        put_records(parent, name, records);
        records_mut(parent, name)
    }

    /// A new record. Readers expect its main vectors even when they are empty.
    fn blank(&self, table: &str) -> Record {
        let mut record = new_record(self.target, table);
        let (numbers, tables): (&[&str], &[&str]) = match table {
            "SubGraph" => (&["inputs", "outputs"], &["tensors", "operators"]),
            "SignatureDef" => (&[], &["inputs", "outputs"]),
            "Operator" => (&["inputs", "outputs"], &[]),
            "Tensor" => (&["shape"], &[]),
            _ => (&[], &[]),
        };
        numbers.iter().for_each(|name| record.set(name, Value::Ints(Vec::new())));
        tables.iter().for_each(|name| record.set(name, Value::Records(Vec::new())));
        for name in ["name", "signature_key"].into_iter().filter(|name| record.table.field(name).is_some()) {
            record.set(name, Value::Text(Default::default()));
        }
        record
    }

    fn signature(&self, record: &mut Record, signature: &Signature) {
        put_text(record, "signature_key", &signature.key);
        put_int(record, "subgraph_index", signature.subgraph as i64);
        for (side, ports) in [("inputs", &signature.inputs), ("outputs", &signature.outputs)] {
            let records = self.resized(record, side, "TensorMap", ports.len());
            for (record, Port { name, tensor }) in records.iter_mut().zip(ports) {
                put_text(record, "name", name);
                put_int(record, "tensor_index", tensor.0.into());
            }
        }
    }

    fn graph(&mut self, record: &mut Record, graph: &Graph) -> Result<Numbering> {
        let mut old_tensors: Vec<_> = take_records(record, "tensors").into_iter().map(Some).collect();
        let mut old_nodes: Vec<_> = take_records(record, "operators").into_iter().map(Some).collect();
        let order = graph.order();
        let mut numbering = Numbering::new(graph, &order, old_tensors.len(), old_nodes.len());
        put_text(record, "name", &graph.name);
        for (side, ids) in [("inputs", graph.inputs()), ("outputs", graph.outputs())] {
            let new: HashSet<_> = ids.iter().map(|id| i64::from(id.0)).collect();
            numbering.is_edited |= new != record.ints(side).iter().copied().collect();
            numbering.is_reordered |= put_ids(record, side, ids);
        }

        let mut is_changed = vec![false; graph.tensor_id_limit()];
        let mut tensors = Vec::with_capacity(old_tensors.len());
        for (id, tensor) in graph.tensors() {
            let old = old_tensors.get_mut(id.index()).and_then(Option::take);
            let is_new = old.is_none();
            if is_new && matches!(tensor.encoding, Encoding::Compressed | Encoding::External) {
                let name = graph.describe_tensor(id);
                return Err(WriteError::Refused(format!(
                    "tensor {name} is a copy of compressed or external data"
                )));
            }
            let mut record = old.unwrap_or_else(|| self.blank("Tensor"));
            put_text(&mut record, "name", &tensor.name);
            is_changed[id.index()] = self.tensor(&mut record, tensor)? | is_new;
            tensors.push(record);
        }
        numbering.is_edited |= is_changed.contains(&true);

        let mut operators = Vec::with_capacity(order.len());
        for id in order {
            let node = graph.node(id);
            let old = old_nodes.get_mut(id.index()).and_then(Option::take);
            let old_opcode = old.as_ref().map(|old| old.int("opcode_index"));
            let mut record = old.unwrap_or_else(|| self.blank("Operator"));
            let is_edited = operator(&mut record, graph, node)
                || node.reads_and_writes().any(|id| is_changed[id.index()]);
            let index = self.opcodes.index_for(graph, node, old_opcode, is_edited);
            numbering.is_edited |= is_edited || !self.opcodes.is_same_operator(old_opcode, index);
            put_int(&mut record, "opcode_index", index);
            operators.push(record);
        }
        put_records(record, "tensors", tensors);
        put_records(record, "operators", operators);
        Ok(numbering)
    }

    /// Returns whether that changed more than the tensor's calibration range, which no kernel reads.
    fn tensor(&mut self, record: &mut Record, tensor: &Tensor) -> Result<bool> {
        let format = record.table.format;
        let code = match tensor.dtype {
            DType::Unknown(code) if format == self.source => Some(code),
            dtype => dtype.code(format),
        };
        let code = code.ok_or_else(|| {
            WriteError::TargetLacks(format, [format!("tensor type {}", tensor.dtype)].into())
        })?;
        let is_changed = put_int(record, "type", code.into())
            | put_ints(record, "shape", tensor.shape.iter().copied())
            | put_signature(record, &tensor.shape_signature)
            | put_flag(record, "has_rank", tensor.has_rank)
            | put_flag(record, "is_variable", tensor.is_variable)
            | (!self.side_files.keeps(record, tensor)
                && self.buffers.assign(record, tensor.data.as_ref()) | encoding(record, &tensor.encoding))
            | quantization(record, tensor.quantization.as_deref());
        Ok(is_changed)
    }
}

fn encoding(record: &mut Record, encoding: &Encoding) -> bool {
    let sparsity = match encoding {
        Encoding::Compressed | Encoding::External => return false,
        Encoding::Sparse(sparsity) => Some(&**sparsity),
        Encoding::Dense => None,
    };
    put_record(record, "sparsity", sparsity)
        | put_int(record, "external_buffer", 0)
        | put_int(record, "compression_type", 0)
}

fn quantization(tensor: &mut Record, quantization: Option<&Quantization>) -> bool {
    if quantization.is_some() && tensor.record("quantization").is_none() {
        let empty = new_record(tensor.table.format, "QuantizationParameters");
        tensor.set("quantization", Value::Record(Box::new(empty)));
    }
    let Some(record) = record_mut(tensor, "quantization") else { return false };
    let none = Quantization::default();
    let new = quantization.unwrap_or(&none);
    // The reader makes a placeholder for a scheme that it cannot read. That must not be written.
    let details =
        new.details.as_ref().filter(|details| record.unknown.is_empty() || details.unknown != record.unknown);
    put_floats(record, "min", &new.min);
    put_floats(record, "max", &new.max);
    put_floats(record, "scale", &new.scale)
        | put_ints(record, "zero_point", new.zero_point.iter().copied())
        | put_int(record, "quantized_dimension", new.axis.into())
        | put_record(record, "details", details)
}

fn operator(record: &mut Record, graph: &Graph, node: &Node) -> bool {
    let mut is_changed =
        put_ints(record, "inputs", node.inputs.iter().map(|id| id.map_or(-1, |id| i64::from(id.0))));
    if is_changed && !record.ints("mutating_variable_inputs").is_empty() {
        let variables = node.inputs.iter().map(|id| id.is_some_and(|id| graph.tensor(id).is_variable));
        put_ints(record, "mutating_variable_inputs", variables);
    }
    // The graph leaves out omitted intermediates.
    let stored = record.ints("intermediates").iter().copied().filter(|&index| index != -1);
    if stored.ne(node.intermediates.iter().map(|id| i64::from(id.0))) {
        is_changed |= put_ids(record, "intermediates", &node.intermediates);
    }
    if CUSTOM_OPTIONS.inside(record).map(Data::identity) != node.custom_options.as_ref().map(Data::identity) {
        let goes_after = CUSTOM_OPTIONS.goes_after(record);
        CUSTOM_OPTIONS.stage(record, node.custom_options.clone(), goes_after);
        is_changed = true;
    }
    is_changed | put_ids(record, "outputs", &node.outputs) | options(record, node.options.as_ref())
}

fn options(record: &mut Record, options: Option<&Record>) -> bool {
    const UNIONS: [&str; 2] = ["builtin_options", "builtin_options_2"];
    let mut stored = UNIONS.into_iter().filter_map(|name| record.record(name));
    let is_same = match options {
        Some(new) => stored.any(|old| same(old, new)),
        None => stored.next().is_none(),
    };
    if is_same {
        return false;
    }
    UNIONS.into_iter().for_each(|name| drop(record.take(name)));
    if let Some(new) = options {
        let second =
            Schema::in_either_format(|schema| schema.enumeration("BuiltinOptions2")?.value(new.table.name));
        record.set(UNIONS[usize::from(second.is_some())], Value::Record(Box::new(new.clone())));
    }
    true
}

fn put_ids(record: &mut Record, name: &str, ids: &[TensorId]) -> bool {
    put_ints(record, name, ids.iter().map(|id| id.0))
}

fn put_flag(record: &mut Record, name: &str, flag: bool) -> bool {
    record.flag(name) != flag && put_int(record, name, flag.into())
}
