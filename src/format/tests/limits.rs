//! Small files that describe huge models.

use flatbuffers::{FlatBufferBuilder, field_index_to_field_offset};

use super::*;

/// A model whose subgraphs are all one table, as are the items in its `list` slot. An item's first vector has
/// `len` numbers.
fn shared(subgraphs: usize, list: u16, items: usize, len: usize) -> Vec<u8> {
    let mut builder = FlatBufferBuilder::new();
    let mut child = builder.create_vector(&vec![1i32; len]).as_union_value();
    let first_vector = if list == TENSORS { 0 } else { 1 };
    for (slot, copies) in [(first_vector, Some(items)), (list, Some(subgraphs)), (2, None)] {
        let table = builder.start_table();
        builder.push_slot_always(field_index_to_field_offset(slot), child);
        let table = builder.end_table(table).as_union_value();
        child = copies.map_or(table, |copies| builder.create_vector(&vec![table; copies]).as_union_value());
    }
    builder.finish(child, Some("TFL3"));
    builder.finished_data().to_vec()
}

const TENSORS: u16 = 0;
const OPERATORS: u16 = 3;

#[test]
fn tables_that_share_one_vector_do_not_exhaust_memory() {
    for bytes in [shared(2000, TENSORS, 2000, 64), shared(2000, OPERATORS, 2000, 20_000)] {
        assert!(read_error(&bytes).contains("would pass their limit of 16 MB"), "{}", read_error(&bytes));
    }
}

#[test]
fn a_refusal_names_its_limit() {
    for (bytes, limit) in [
        (shared(1, OPERATORS, 500_001, 0), "500000 operators"),
        (shared(1, TENSORS, 1_000_001, 0), "1000000 tensors"),
        (shared(100_001, TENSORS, 0, 0), "100000 subgraphs"),
        (shared(1, TENSORS, 1, 65), "64 dimensions in one tensor"),
    ] {
        assert_eq!(read_error(&bytes), format!("The model has more than {limit}, which is the limit."));
    }
    assert_eq!(open(&shared(1, TENSORS, 1, 64)).subgraphs[0].tensor(TensorId(0)).shape.len(), 64);
}

#[test]
fn a_long_text_counts_wherever_it_is_listed() {
    let long = "n".repeat(100_000);
    let outputs = format!("in {long}: f32[1]\nout {}", vec![&long[..]; 200].join(", "));
    let operators = format!("in x: f32[1]\n{}", format!("CUSTOM:{long}(x)\n").repeat(200));
    for bytes in [outputs, operators].map(|text| bytes_of(&model(&text))) {
        assert!(bytes.len() < 200_000 && read_error(&bytes).contains("limit of 16 MB"));
    }
}
