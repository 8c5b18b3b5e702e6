use std::cell::Cell;
use std::rc::Rc;

use super::*;
use crate::data::{Cached, Source};
use crate::format::error::Cause;
use crate::schema::StablehloTranspose;

fn varied() -> Vec<u8> {
    let mut model = model(
        "in x: i8[?,4]@0.5,-3
         const w: i8[2,4]@0.5/0.25,0,0 = random
         var state: f32[2]
         h: i8[?,2]@0.1,1 = FULLY_CONNECTED(x, w, _) act=RELU6 keep_num_dims=true
         t: i8[2,?]@0.1,1 = STABLEHLO_TRANSPOSE(h) permutation=[1,0]
         y: f32[2] = CUSTOM:Mine(t, state)
         out y",
    );
    let port = |name: &str, tensor| vec![Port { name: name.into(), tensor: TensorId(tensor) }];
    model.signatures =
        vec![Signature { key: "run".into(), subgraph: 0, inputs: port("a", 0), outputs: port("z", 5) }]
            .into();
    bytes_of(&with_metadata(model, "min_runtime_version", b"1.5.0\0"))
}

#[test]
fn reads_what_was_written() {
    let model = open(&varied());
    let graph = &model.subgraphs[0];
    let x = graph.tensor(TensorId(0));
    assert_eq!((x.dtype, &x.shape[..], &x.shape_signature[..]), (DType::I8, &[1, 4][..], &[-1, 4][..]));
    assert_eq!(x.quantization.as_deref(), Some(&Quantization::per_tensor(0.5, -3)));
    assert!(graph.tensor(TensorId(2)).is_variable);
    let dense = graph.node(NodeId(0));
    assert_eq!(dense.inputs, [Some(TensorId(0)), Some(TensorId(1)), None]);
    assert_eq!((dense.op, dense.activation()), (Op::FULLY_CONNECTED, Activation::RELU6));
    assert_eq!(graph.node(NodeId(1)).get(StablehloTranspose::PERMUTATION), [1, 0]);
    assert_eq!(graph.node(NodeId(2)).title(), "Mine");
    assert_eq!(model.port_names(0, TensorId(5)).next().unwrap(), &"z");
    assert!(model.unknown.is_empty());
}

#[test]
fn names_the_cause() {
    assert_eq!(read_error(b""), "The file is empty.");
    assert!(read_error(b"Some words, and no more.").contains("not a TFLite or Circle model"));
    assert!(read_error(b"\x08\0\0\0TFL3\xfc\xff\xff\xff\x03\0\0\0").contains("is damaged"));
    // The weights are the last 1200 bytes.
    let bytes = bytes_of(&model(CONV_RELU));
    assert_eq!(
        read_error(&bytes[..bytes.len() - 200]),
        "The file is cut short by at least 200 bytes, or damaged: buffers[2].data reaches past its end."
    );
}

#[test]
fn every_truncation_that_cuts_more_than_padding_is_an_error() {
    let bytes = varied();
    let content = bytes.iter().rposition(|&byte| byte != 0).unwrap();
    for len in 0..bytes.len() {
        match read(&bytes[..len].to_vec().into()) {
            Ok(_) => assert!(len > content, "{len} of {}", bytes.len()),
            Err(error) => assert!(len < 8 || matches!(error.cause(), Cause::CutShort(_)), "{error}"),
        }
    }
}

#[test]
fn mutations_give_an_error_or_a_model_that_saves_and_opens_again() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut refused, mut saved) = (0, 0);
    for original in [varied(), storing::with_everything_after()] {
        for _ in 0..1500 {
            let mut bytes = original.clone();
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..original.len())] =
                    [0, 255, random.u8(..), random.u8(..16)][random.usize(..4)];
            }
            let file = Data::from(bytes);
            let target = [Format::Tflite, Format::Circle][random.usize(..2)];
            match read(&file).map(|model| (model.operator_count(), write(&model, Some(&file), target))) {
                Ok((count, Ok(written))) => {
                    assert_eq!(open(&join(&written.parts)).operator_count(), count);
                    saved += 1;
                }
                _ => refused += 1,
            }
        }
    }
    assert!(refused > 300 && saved > 300, "{refused} refused, {saved} saved");
}

#[test]
fn circle_reads_its_own_codes_from_the_short_field() {
    let bytes = bytes_of(&model("in x: f32[1]\ny = INSTANCE_NORM(x)\nz = GELU(y)\nout z"));
    let old = edited(&bytes, |root| drop(at(root, "operator_codes.0").take("builtin_code")));
    let graph = &open(&old).subgraphs[0];
    assert_eq!([0, 1].map(|id| graph.node(NodeId(id)).op), [Op::INSTANCE_NORM, Op::GELU]);
    let (saved, _) = save(&old, Format::Circle, untouched).unwrap();
    assert_eq!(saved, old);
}

#[test]
fn unknown_numbers_open_and_survive_in_their_own_format_only() {
    let bytes = edited(&bytes_of(&model(CONV_RELU)), |root| {
        at(root, "operator_codes.1").set("builtin_code", 999);
        at(root, "subgraphs.0.tensors.1").set("type", 90);
        at(root, "subgraphs.0.operators.0.builtin_options").set("padding", 5);
    });
    let model = open(&bytes);
    assert_eq!(model.subgraphs[0].node(NodeId(0)).unknown, ["value 5 of Conv2DOptions.padding"]);
    assert_eq!(model.subgraphs[0].node(NodeId(1)).unknown, ["operator code 999"]);
    assert_eq!(model.subgraphs[0].tensor(TensorId(1)).dtype, DType::Unknown(90));
    assert_eq!(model.unknown.len(), 3);
    assert_eq!(save(&bytes, Format::Tflite, untouched).unwrap().0, bytes);
    assert_eq!(
        save(&bytes, Format::Circle, untouched).unwrap_err(),
        "Circle cannot hold UNKNOWN(5) as Conv2DOptions.padding, operator UNKNOWN(999), tensor type UNKNOWN(90)."
    );
}

#[test]
fn unknown_fields_open_and_refuse_a_save() {
    let plain = bytes_of(&model(CONV_RELU));
    let operator = first_operator(&plain);
    let mut newer_field = plain.clone();
    add_unknown_slot(&mut newer_field, operator as usize, 20);
    let mut newer_options = plain.clone();
    let file = Data::from(plain);
    let mut reader = Reader::new(&file);
    let table = reader.table(operator).unwrap();
    newer_options[reader.field(table, 3).unwrap().unwrap() as usize] = 200;
    for (bytes, words) in
        [(newer_field, "field 20 of Operator"), (newer_options, "type 200 of Operator.builtin_options")]
    {
        assert_eq!(open(&bytes).subgraphs[0].node(NodeId(0)).unknown, [words]);
        assert!(save(&bytes, Format::Tflite, untouched).unwrap_err().contains(words));
    }
}

#[test]
fn encodings_are_told_apart() {
    let tflite = edited(&bytes_of(&model(CONV_RELU)), |root| {
        at(root, "subgraphs.0.tensors.1").set("external_buffer", 1 << 31);
        let sparsity = record(Format::Tflite, "SparsityParameters", &[]);
        at(root, "subgraphs.0.tensors.2").set("sparsity", Value::Record(Box::new(sparsity)));
    });
    let graph = &open(&tflite).subgraphs[0];
    assert_eq!(graph.tensor(TensorId(1)).encoding, Encoding::External);
    assert!(matches!(graph.tensor(TensorId(2)).encoding, Encoding::Sparse(_)));
    let circle = bytes_of(&Model { format: Format::Circle, ..model(CONV_RELU) });
    let circle = edited(&circle, |root| at(root, "subgraphs.0.tensors.1").set("compression_type", 1));
    assert_eq!(open(&circle).subgraphs[0].tensor(TensorId(1)).encoding, Encoding::Compressed);
}

/// Bytes followed by zeros. It counts its reads and their sizes.
struct Counted(Vec<u8>, u64, Rc<Cell<(u64, u64)>>);

impl Source for Counted {
    fn size(&self) -> u64 {
        self.1
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> {
        assert!(offset + buffer.len() as u64 <= self.1);
        self.2.set((self.2.get().0 + 1, self.2.get().1 + buffer.len() as u64));
        let bytes = usize::try_from(offset).ok().and_then(|at| self.0.get(at..)).unwrap_or_default();
        let len = bytes.len().min(buffer.len());
        buffer.fill(0);
        buffer[..len].copy_from_slice(&bytes[..len]);
        Ok(())
    }
}

#[test]
fn gigabytes_of_weights_are_neither_read_on_opening_nor_copied_on_writing() {
    const GB: u64 = 1 << 30;
    let mut model = model(CONV_RELU);
    let reads = Rc::new(Cell::default());
    for id in [1, 2, 3].map(TensorId) {
        let data = Some(Data::new(Counted(Vec::new(), 2 * GB, reads.clone())));
        let tensor = Tensor { data, ..model.subgraphs[0].tensor(id).clone() };
        model.subgraphs[0].replace_tensor(id, tensor);
    }
    let parts = write(&model, None, Format::Tflite).unwrap().parts;
    assert_eq!(reads.get(), (0, 0));
    let head = parts[0].read().unwrap();
    let start = (head.len() as u64).next_multiple_of(16);
    let file = Data::new(Cached::new(Counted(head, start + 6 * GB, reads.clone())));
    let bias = read(&file).unwrap().subgraphs[0].tensor(TensorId(3)).data.clone().unwrap();
    assert_eq!(bias.range_in(&file), Some(start + 4 * GB..start + 6 * GB));
    assert_eq!(reads.get(), (1, 16 << 10));
}

#[test]
fn what_was_read_ahead_is_not_read_again() {
    let bytes: Vec<u8> = (0..9_000_000u32).step_by(4).flat_map(u32::to_le_bytes).collect();
    let reads = Rc::new(Cell::default());
    let file = Data::new(Cached::new(Counted(bytes.clone(), bytes.len() as u64, reads.clone())));
    let holds = |start: usize, len: usize| {
        file.slice(start as u64, len as u64).unwrap().read().unwrap() == bytes[start..][..len]
    };
    file.read_ahead(vec![8_000_000..8_000_100, 500..600, 450..550]).unwrap();
    assert!(holds(8_000_010, 90) && holds(450, 150));
    assert_eq!(reads.get(), (3, 300));
    assert!(holds(0, 1000) && holds(7_999_990, 200));
}

#[test]
fn the_cache_gives_the_same_bytes_in_few_reads() {
    let bytes: Vec<u8> = (0..20_000_003u32).step_by(4).flat_map(u32::to_le_bytes).collect();
    let reads = Rc::new(Cell::default());
    let cached = Cached::new(Counted(bytes.clone(), bytes.len() as u64, reads.clone()));
    let starts = (0..bytes.len() - 7).step_by(4093);
    for at in starts.clone().chain(starts.rev()) {
        let mut seven = [0; 7];
        cached.read_at(at as u64, &mut seven).unwrap();
        assert_eq!(seven, bytes[at..at + 7]);
    }
    assert!(reads.get().0 < 50, "{:?}", reads.get());
    reads.take();
    let cached = Cached::new(Counted(bytes.clone(), bytes.len() as u64, reads.clone()));
    // Two walks that take turns, of 4 MB each: doubling from 16 KB covers one in 8 reads.
    for at in (0..4_000_000).step_by(4093) {
        cached.read_at(at, &mut [0; 7]).and(cached.read_at(19_000_000 - at, &mut [0; 7])).unwrap();
    }
    assert!(reads.get().0 <= 16, "{:?}", reads.get());
    assert!(cached.read_at(bytes.len() as u64 - 1, &mut [0; 2]).is_err());
}
