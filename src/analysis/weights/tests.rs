use std::cell::Cell;

use super::statistics::Statistics;
use super::*;
use crate::data::{Data, Source};
use crate::exec::tests::{record, sparse_matrix};
use crate::graph::{Quantization, notation};
use crate::schema::Value;

const FIRST: TensorId = TensorId(0);

fn graph_of(tensors: Vec<Tensor>) -> Graph {
    Graph::new("".into(), tensors, Vec::new(), Vec::new(), Vec::new())
}

fn parsed(text: &str) -> Graph {
    notation::parse(text).unwrap().model.subgraphs.remove(0)
}

fn tensor(dtype: &str, shape: &[i32], bytes: &[u8]) -> Tensor {
    Tensor::constant("", DType::from_name(dtype).unwrap(), shape, bytes.to_vec())
}

fn open(tensor: Tensor) -> Result<Weights> {
    Weights::stored(&graph_of(vec![tensor]), FIRST)
}

fn dequantized(graph: &Graph) -> Result<Weights> {
    Weights::stored(graph, FIRST)?.dequantized(graph, FIRST)
}

fn texts(weights: &Weights, slice: &str) -> String {
    weights.values(&weights.whole().sliced(slice).unwrap(), u64::MAX, 4).unwrap().0.join(" ")
}

fn statistics(weights: &Weights, slice: &str) -> Statistics {
    let mut scan = Scan::new(weights.clone(), weights.whole().sliced(slice).unwrap()).unwrap();
    std::iter::repeat_with(|| scan.advance().unwrap()).flatten().next().unwrap()
}

fn npy(weights: &Weights, slice: &str) -> Result<Npy> {
    Npy::of(weights.clone(), weights.whole().sliced(slice).unwrap())
}

#[track_caller]
fn refused<T>(result: Result<T>, cause: &str) {
    let message = result.err().expect("a refusal").to_string();
    assert!(message.contains(cause), "{message}");
}

fn strings(count: u32, offsets: &[u32], text: &str) -> Tensor {
    let bytes = [&count.to_le_bytes(), bytemuck::cast_slice(offsets), text.as_bytes()].concat();
    tensor("string", &[offsets.len() as i32 - 1], &bytes)
}

/// Each row lists its columns.
fn sparse_rows(shape: [i32; 2], rows: &[(i64, &[i64])], values: &[f32]) -> Tensor {
    let level = |segments, indices| {
        let list = |values| Value::Record(record("Int32Vector", [("values", Value::Ints(values))]).into());
        let fields =
            [("format", Value::Int(1)), ("array_segments", list(segments)), ("array_indices", list(indices))];
        record("DimensionMetadata", fields)
    };
    let ends = (0..=rows.len()).map(|end| rows[..end].iter().map(|row| row.1.len() as i64).sum());
    let levels = vec![
        level(vec![0, rows.len() as i64], rows.iter().map(|row| row.0).collect()),
        level(ends.collect(), rows.iter().flat_map(|row| row.1).copied().collect()),
    ];
    let layout = [("traversal_order", Value::Ints(vec![0, 1])), ("dim_metadata", Value::Records(levels))];
    let encoding = Encoding::Sparse(record("SparsityParameters", layout).into());
    Tensor { encoding, ..Tensor::from_f32("", &shape, values) }
}

/// 1 to 8 in this shape, with its scales in tensor 1 and, if there is one, its zero points in tensor 2.
fn with_scheme(shape: &[i32], table: &str, fields: &[(&'static str, Value)], sides: Vec<Tensor>) -> Graph {
    let mut details = record(table, fields.to_vec());
    details.set("scales", 1);
    details.set("zero_points", if sides.len() > 1 { 2 } else { -1 });
    let quantization = Some(Quantization { details: Some(details), ..Quantization::default() }.into());
    graph_of(
        [vec![Tensor { quantization, ..tensor("u4", shape, &[0x21, 0x43, 0x65, 0x87]) }], sides].concat(),
    )
}

#[test]
fn every_type_is_decoded() {
    let extremes = [i64::MIN, i64::MAX - 1].map(i64::to_le_bytes).concat();
    let complex = [1.5f32, -2.0, 0.0, 3.0].map(f32::to_le_bytes).concat();
    let cases: [(&str, &[u8], &str); 12] = [
        ("i2", &[0b1110_0100, 1], "0 1 -2 -1 1"),
        ("i4", &[0x87, 0x0f], "7 -8 -1"),
        ("u4", &[0x87, 0x0f], "7 8 15"),
        ("bool", &[0, 2], "false true"),
        ("i64", &extremes, "-9223372036854775808 9223372036854775806"),
        ("u64", &[0xff; 8], "18446744073709551615"),
        ("f16", &[0x00, 0x3e, 0x00, 0xfc], "1.5 -inf"),
        ("bf16", &[0x20, 0xc0], "-2.5"),
        ("f8e4m3", &[0x01, 0x38, 0xfe, 0x7f], "0.001953125 1.0 -448.0 NaN"),
        ("f8e5m2", &[0x3c, 0x7b, 0x7c], "1.0 57344.0 inf"),
        ("f64", &0.1f64.to_le_bytes(), "0.1"),
        ("c64", &complex, "1.5-2.0j 0.0+3.0j"),
    ];
    for (dtype, bytes, expected) in cases {
        let count = expected.split(' ').count() as i32;
        assert_eq!(texts(&open(tensor(dtype, &[count], bytes)).unwrap(), ""), expected, "{dtype}");
    }
}

#[test]
fn strings_follow_their_offsets() {
    let words = open(strings(3, &[20, 22, 22, 28], "hilonger")).unwrap();
    assert_eq!(texts(&words, ""), "hi  long…");
    assert_eq!(npy(&words, "").unwrap().body.read().unwrap(), b"hi\0\0\0\0\0\0\0\0\0\0longer");
    assert_eq!(statistics(&words, "").max.unwrap(), "6");
    refused(open(strings(2, &[20, 22, 22, 28], "hilonger")), "table of strings");
    for offsets in [[12, 99], [14, 12]] {
        refused(npy(&open(strings(1, &offsets, "hi")).unwrap(), ""), "table of strings");
    }
}

#[test]
fn what_is_not_decoded_says_so() {
    let plain = tensor("i8", &[2], &[1, 2]);
    refused(open(Tensor { dtype: DType::Other("GGML_Q4_0"), ..plain.clone() }), "GGML_Q4_0");
    refused(open(Tensor { encoding: Encoding::Compressed, ..plain.clone() }), "compressed");
    refused(open(Tensor { encoding: Encoding::External, data: None, ..plain.clone() }), "file");
    refused(open(Tensor { shape: vec![3], ..plain.clone() }), "2 bytes");
    refused(open(Tensor { shape: vec![i32::MAX; 3], ..plain }), "2^53");
    let shuffled = "const w: u8[4,16] = 1; in x: u8[1,16]; y = FULLY_CONNECTED(x, w, _) weights_format=1";
    refused(Weights::stored(&parsed(shuffled), FIRST), "shuffled");
}

#[test]
fn slices_mean_what_they_do_in_numpy() {
    let weights = open(tensor("u8", &[2, 3, 4], &(0..24).collect::<Vec<_>>())).unwrap();
    let cases = [
        ("1,2", "20 21 22 23"),
        ("[..., -1]", "3 7 11 15 19 23"),
        (" :, ::2, 1:99:2, ", "1 3 9 11 13 15 21 23"),
        ("-1, ..., -2:", "14 15 18 19 22 23"),
        ("0,0,3:1", ""),
    ];
    cases.iter().for_each(|(slice, expected)| assert_eq!(texts(&weights, slice), *expected, "{slice}"));
    assert_eq!(weights.whole().sliced("0,1:2").unwrap().shape(), [1, 4]);
    for wrong in ["2", "-3", "0,0,0,0", "::0", "::-1", "a", "0,,1", "...,...", "1:2:3:4", "[0"] {
        assert!(weights.whole().sliced(wrong).is_err(), "{wrong}");
    }
}

#[test]
fn each_scheme_finds_its_scale() {
    let values = |graph: &Graph| texts(&dequantized(graph).unwrap(), "");
    assert_eq!(values(&parsed("const w: u8[2]@0.5,128 = 0 129")), "-64.0 0.5");
    assert_eq!(values(&parsed("const w: i8[2,2,2]@1/10,1,1 = 2 3")), "1.0 2.0 10.0 20.0 1.0 2.0 10.0 20.0");
    let scales = |shape: &[i32]| Tensor::from_f32("", shape, &[1.0, 10.0, 100.0, 0.5]);
    let pairs = [("block_size", Value::Int(2))];
    let blockwise = |sides| with_scheme(&[2, 4], "BlockwiseQuantization", &pairs, sides);
    assert_eq!(values(&blockwise(vec![scales(&[4])])), "1.0 2.0 30.0 40.0 500.0 600.0 3.5 4.0");
    let shifted = blockwise(vec![scales(&[2, 2]), tensor("i8", &[2, 2], &[0, 3, 5, 9])]);
    assert_eq!(values(&shifted), "1.0 2.0 0.0 10.0 0.0 100.0 -1.0 -0.5");
    refused(dequantized(&blockwise(vec![scales(&[4, 1])])), "do not fit");
    let tiles = [("block_shape", Value::Ints(vec![2, 1]))];
    let tiled = with_scheme(&[2, 4], "BlockwiseQuantization", &tiles, vec![scales(&[1, 4])]);
    assert_eq!(values(&tiled), "1.0 20.0 300.0 2.0 5.0 60.0 700.0 4.0");
    let axes = [("quantized_dimensions", Value::Ints(vec![0, 2]))];
    let multiple = with_scheme(&[2, 2, 2], "MultiAxisQuantization", &axes, vec![scales(&[2, 2])]);
    assert_eq!(values(&multiple), "1.0 20.0 3.0 40.0 500.0 3.0 700.0 4.0");
    assert_eq!(
        dequantized(&multiple).unwrap().scales().unwrap().plot().unwrap().least,
        [1.0, 10.0, 100.0, 0.5]
    );
    refused(dequantized(&parsed("const w: i8[3,2]@1/10,0,0 = 1")), "do not fit");
}

#[test]
fn sparse_values_are_where_their_indices_say() {
    let blocks = open(sparse_matrix([1, 0])).unwrap();
    assert_eq!(texts(&blocks, ""), "0.0 0.0 1.0 2.0 3.0 4.0 0.0 0.0");
    let right = statistics(&blocks, ":,1:");
    assert_eq!((right.count, right.zeros, right.mean), (6, 3, Some(7.0 / 6.0)));
    refused(open(sparse_matrix([2, 0])), "sparse indices");
    refused(open(sparse_rows([2, 4], &[(0, &[1, 1])], &[1.0, 2.0])), "sparse indices");
    refused(open(sparse_rows([2, 4], &[(0, &[1, 2])], &[1.0])), "fewer values");
}

#[test]
fn a_vast_sparse_tensor_costs_what_it_stores() {
    let rows: [(i64, &[i64]); 2] = [(7, &[50_000_000, 2]), (60_000_000, &[0])];
    let vast = open(sparse_rows([1 << 26; 2], &rows, &[1.0, -2.0, 3.0])).unwrap();
    assert_eq!(texts(&vast, "7, :4"), "0.0 0.0 -2.0 0.0");
    assert_eq!(texts(&vast, "7, 50000000"), "1.0");
    let all = statistics(&vast, "");
    assert_eq!((all.zeros, all.min.unwrap(), all.max.unwrap()), ((1 << 52) - 3, "-2.0".into(), "3.0".into()));
    assert_eq!(all.histogram.unwrap().counts.iter().sum::<u64>(), 1 << 52);
    refused(npy(&vast, ""), "export a slice");
}

#[test]
fn statistics_set_apart_what_is_not_finite() {
    let values = [f32::NAN, -1.0, 0.0, -0.0, f32::INFINITY, 5.0];
    let found = statistics(&open(Tensor::from_f32("", &[6], &values)).unwrap(), "");
    assert_eq!((found.zeros, found.nans, found.infinities, found.mean), (2, 1, 1, Some(1.0)));
    assert!((found.standard_deviation.unwrap() - 5.5f64.sqrt()).abs() < 1e-12);
    let counts = found.histogram.unwrap().counts;
    assert_eq!((counts[0], counts[10], counts[63], counts.iter().sum()), (1, 2, 1, 4u64));
    let none = statistics(&open(Tensor::from_f32("", &[1], &[f32::NAN])).unwrap(), "");
    assert!(none.min.is_none() && none.mean.is_none() && none.histogram.is_none());
}

#[test]
fn statistics_hold_at_the_ends_of_a_type() {
    let integers = Tensor::from_ints("", DType::I64, &[3], &[i64::MAX - 1, i64::MAX, i64::MAX - 2]);
    let found = statistics(&open(integers).unwrap(), "");
    assert_eq!([found.min, found.max], [i64::MAX - 2, i64::MAX].map(|end| Some(end.to_string())));
    let floats = [f64::MAX, f64::MAX, f64::MIN, f64::MAX].map(f64::to_le_bytes).concat();
    let found = statistics(&open(tensor("f64", &[4], &floats)).unwrap(), "");
    assert!((found.mean.unwrap() / f64::MAX - 0.5).abs() < 1e-15);
    assert_eq!(found.histogram.unwrap().counts[63], 3);
}

#[test]
fn a_numpy_file_widens_what_numpy_lacks() {
    let file = npy(&open(tensor("i4", &[2, 3], &[0x21, 0xf3, 0x8e])).unwrap(), "1").unwrap();
    let header = file.header.read().unwrap();
    assert!(
        header.starts_with(
            b"\x93NUMPY\x01\x00\x76\x00{'descr': '|i1', 'fortran_order': False, 'shape': (3,)} "
        )
    );
    assert_eq!((header.len(), file.body.read_as::<i8>().unwrap()), (128, vec![-1, -2, -8]));
    assert!(file.note.unwrap().contains("int8"));
    let wide = npy(&open(tensor("bf16", &[2], &[0x20, 0xc0, 0x80, 0x3f])).unwrap(), "").unwrap().body;
    assert_eq!(wide.slice(3, 4).unwrap().read().unwrap(), [0xc0, 0, 0, 0x80]);
}

/// A gigabyte in which each byte is its offset, modulo 251.
struct Counting(Rc<Cell<usize>>);

impl Source for Counting {
    fn size(&self) -> u64 {
        1 << 30
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.set(self.0.get() + buffer.len());
        buffer.iter_mut().zip(offset..).for_each(|(byte, offset)| *byte = (offset % 251) as u8);
        Ok(())
    }
}

#[test]
fn only_what_is_looked_at_is_read() {
    let read = Rc::new(Cell::new(0));
    let data = Some(Data::new(Counting(read.clone())));
    let weights = open(Tensor { data, ..tensor("u8", &[1 << 15, 1 << 15], &[]) }).unwrap();
    npy(&weights, "::2").unwrap();
    assert_eq!(read.get(), 0);
    let (_, numbers) = weights.values(&weights.whole().window(&[20_000, 32_760], &[30, 20]), 999, 0).unwrap();
    assert_eq!((read.replace(0), numbers[9]), (30 * 8, f64::from((20_001 * 32_768 + 32_761) % 251)));
    let mut scan = Scan::new(weights.clone(), weights.whole()).unwrap();
    assert!(scan.advance().unwrap().is_none() && read.get() < 1 << 20);
    let rows = statistics(&weights, ":5");
    assert_eq!((rows.zeros, rows.max.unwrap()), ((5u64 << 15).div_ceil(251), "250".into()));
}
