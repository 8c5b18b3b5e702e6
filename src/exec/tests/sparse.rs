use std::rc::Rc;

use crate::graph::{Encoding, Tensor};
use crate::schema::{Format, Record, Schema, Value};
use crate::tensor::{Array, EvalError};

pub fn record(table: &str, fields: impl IntoIterator<Item = (&'static str, Value)>) -> Record {
    let mut record = Record::new(Schema::of(Format::Tflite).table(table).unwrap());
    fields.into_iter().for_each(|(name, value)| record.set(name, value));
    record
}

/// 2×4 in blocks of 1×2: `[1, 2]` is in the first row and `[3, 4]` in the second, at these block columns.
pub fn sparse_matrix(columns: [u8; 2]) -> Tensor {
    let list = |table, values| Value::Record(record(table, [("values", values)]).into());
    let dense = |size| record("DimensionMetadata", [("dense_size", Value::Int(size))]);
    let listed = [
        ("format", Value::Int(1)),
        ("array_segments", list("Int32Vector", Value::Ints(vec![0, 1, 2]))),
        ("array_indices", list("Uint8Vector", Value::Bytes(columns.to_vec().into()))),
    ];
    let layout = [
        ("traversal_order", Value::Ints(vec![0, 1, 2])),
        ("block_map", Value::Ints(vec![1])),
        ("dim_metadata", Value::Records(vec![dense(2), record("DimensionMetadata", listed), dense(2)])),
    ];
    let encoding = Encoding::Sparse(Rc::new(record("SparsityParameters", layout)));
    Tensor { encoding, ..Tensor::from_f32("few", &[2, 4], &[1.0, 2.0, 3.0, 4.0]) }
}

#[test]
fn blocks_go_where_their_indices_say() {
    let expanded = |columns| Array::of_constant(&sparse_matrix(columns)).and_then(|array| array.numbers());
    assert_eq!(expanded([1, 0]), Ok(vec![0.0, 0.0, 1.0, 2.0, 3.0, 4.0, 0.0, 0.0]));
    assert!(matches!(expanded([2, 0]), Err(EvalError::Invalid(_))));
}
