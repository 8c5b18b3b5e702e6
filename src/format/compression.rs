//! TFLite Micro's `COMPRESSION_METADATA`: a FlatBuffer that lists the tensors stored as indices into a
//! table of values.

use flatbuffers::{FlatBufferBuilder, field_index_to_field_offset};

use super::error::ReadError;
use super::flatbuffer::Reader;
use crate::data::Data;

pub const NAME: &str = "COMPRESSION_METADATA";

#[derive(Clone, Debug, PartialEq)]
pub struct Compression {
    pub subgraphs: Vec<Vec<Lookup>>,
    /// The entry has a later version or further fields, which may hold indices that we cannot see.
    pub is_newer: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lookup {
    pub tensor: u32,
    pub value_buffer: u32,
    pub index_bits: u8,
}

impl Compression {
    pub fn read(data: &Data) -> Result<Compression, ReadError> {
        Compression::parse(&mut Reader::new(data)).map_err(|error| error.within(NAME))
    }

    fn parse(reader: &mut Reader) -> Result<Compression, ReadError> {
        let root = reader.root()?;
        let version: u32 = reader.scalar(root, 0)?.unwrap_or(1);
        let mut compression = Compression { subgraphs: Vec::new(), is_newer: version > 1 || root.slots > 2 };
        for at in reader.elements(root, 1)? {
            let subgraph = reader.table(at)?;
            compression.is_newer |= subgraph.slots > 1;
            let mut lookups = Vec::new();
            for at in reader.elements(subgraph, 0)? {
                let table = reader.table(at)?;
                compression.is_newer |= table.slots > 3;
                lookups.push(Lookup {
                    tensor: reader.scalar(table, 0)?.unwrap_or(0),
                    value_buffer: reader.scalar(table, 1)?.unwrap_or(0),
                    index_bits: reader.scalar(table, 2)?.unwrap_or(0),
                });
            }
            compression.subgraphs.push(lookups);
        }
        Ok(compression)
    }

    pub fn encode(&self) -> Data {
        let slot = field_index_to_field_offset;
        let mut builder = FlatBufferBuilder::new();
        let mut subgraphs = Vec::new();
        for lookups in &self.subgraphs {
            let mut tables = Vec::new();
            for lookup in lookups {
                let table = builder.start_table();
                builder.push_slot_always(slot(0), lookup.tensor);
                builder.push_slot_always(slot(1), lookup.value_buffer);
                builder.push_slot_always(slot(2), lookup.index_bits);
                tables.push(builder.end_table(table));
            }
            let tables = builder.create_vector(&tables);
            let subgraph = builder.start_table();
            builder.push_slot_always(slot(0), tables);
            subgraphs.push(builder.end_table(subgraph));
        }
        let subgraphs = builder.create_vector(&subgraphs);
        let root = builder.start_table();
        builder.push_slot_always(slot(1), subgraphs);
        let root = builder.end_table(root);
        builder.finish_minimal(root);
        builder.finished_data().to_vec().into()
    }
}
