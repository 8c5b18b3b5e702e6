use super::files::{floats, npy};
use super::*;
use crate::format::container::tests::{DEFLATED, STORED, zip_of};
use crate::schema::DType;

#[test]
fn every_way_to_save_an_array_gives_the_same_values() {
    let text = "{\"shape\": (2L, 3L), \"fortran_order\": True, \"descr\": \">i2\"}";
    let columns = [1i16, 4, 2, 5, 3, 6].map(i16::to_be_bytes).concat();
    let fortran = |version| {
        [b"\x93NUMPY", &[version, 0, text.len() as u8, 0, 0, 0][..], text.as_bytes(), &columns].concat()
    };
    let plain = floats("(1, 2, 3)", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    for bytes in [
        fortran(2),
        fortran(3),
        npy("<f8", "(2, 3)", bytemuck::cast_slice(&[1f64, 2.0, 3.0, 4.0, 5.0, 6.0])),
        npy(">i8", "(1, 1, 2, 3)", &[1i64, 2, 3, 4, 5, 6].map(i64::to_be_bytes).concat()),
        zip_of(&[("other.npy", b""), ("x.npy", &plain)], DEFLATED),
        zip_of(&[("#7.npy", b""), ("#0.npy", &plain)], STORED),
        zip_of(&[("only.npy", &plain)], STORED),
        plain,
    ] {
        for input in ["f32[1,2,3]", "i32[?,2,3]"] {
            let array = fed(input, &file("a", &bytes)).array;
            assert_eq!(array.numbers().unwrap(), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
            assert_eq!(array.shape(), [1, 2, 3]);
        }
    }
}

#[test]
fn real_values_are_quantized_and_stored_ones_are_not() {
    let reals = fed("i8[3]@0.5,10", &file("a", &floats("(3,)", &[-1.0, 0.3, 500.0])));
    assert_eq!(reals.array.numbers().unwrap(), [8.0, 11.0, 127.0]);
    assert_eq!(reals.notes[2], "Clipped 1 of 3 values, since the input holds only -69 to 58.5.");
    for stored in [file("a", &npy("|i1", "(2,)", &[255, 3])), file("a.bin", &[255, 3])] {
        assert_eq!(numbers("i8[2]@0.5,10", &stored), [-1.0, 3.0]);
        assert_eq!(of_pair(["f32[2]", "i8[2]@0.5,10"], &[stored]), [[-5.5, -3.5], [-1.0, 3.0]]);
    }
    let of_first = [file("a", &npy("|i1", "(1,)", &[4]))];
    assert_eq!(of_pair(["i8[1]@0.5,0", "i8[1]@0.25,1"], &of_first), [[4.0], [9.0]]);
}

#[test]
fn raw_bytes_decide_a_dynamic_size_and_may_be_floats() {
    assert_eq!(fed("i16[?,2]", &file("a.BIN", &[0; 12])).array.shape(), [3, 2]);
    assert_eq!(numbers("i8[1]@0.5,0", &file("a.bin", &3f32.to_le_bytes())), [6.0]);
}

#[test]
fn channels_move_only_if_nothing_else_fits() {
    let feed = file("a", &floats("(1, 1, 2, 3)", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
    assert_eq!(numbers("f32[1,3,1,2]", &feed), [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
}

#[test]
fn a_misfit_names_both_sides() {
    let pair = file("a.npy", &floats("(2,)", &[0.5, f32::NAN]));
    refused("f32[1,3]", &pair, "a.npy: The file holds FLOAT32 2, but input \"x\" is FLOAT32 1×3.");
    refused("f32[1,2]", &file("a", &floats("(3, 2)", &[0.0; 6])), "If these are 3 inputs, save each");
    refused("i32[2]", &pair, "is INT32 2. The value 0.5 does not fit");
    refused("i8[2]@1,0", &pair, "holds a NaN");
    refused("i8[1]@1,0", &file("a", &npy("|u1", "(1,)", &[1])), "holds UINT8 1, but input \"x\" is INT8 1");
    refused("f32[2]", &file("a.bin", &[0; 7]), "has 7 bytes, but input \"x\" is FLOAT32 2, which takes 8");
    // Only the header is unpacked, or this would be found cut short.
    let vast = zip_of(&[("x.npy", &floats("(999, 999)", &[]))], DEFLATED);
    refused("f32[2]", &file("a", &vast), "holds FLOAT32 999×999, but");
    let unnamed = zip_of(&[("p.npy", b""), ("q.npy", b"")], STORED);
    refused("f32[2]", &file("a", &unnamed), r#"The file has "p", "q"; the model, "x"."#);
}

#[test]
fn an_unusable_file_says_why() {
    for (bytes, cause) in [
        (floats("(30000, 30000)", &[]), "cut short"),
        (floats("(9999999999, 9999999999)", &[]), "more than"),
        (npy("|O", "(1,)", &[]), "pickled"),
        (npy("<M8[s]", "(1,)", &[]), "which no tensor has"),
        (b"RIFF....WEBPVP8 ".to_vec(), "WebP"),
        (Vec::new(), "empty"),
    ] {
        refused("f32[?,?]", &file("a", &bytes), cause);
    }
}

#[test]
fn saved_values_feed_back() {
    let strings = Array::of_strings(&[2], vec![b"a"[..].into(), "été".as_bytes().into()]).unwrap();
    let numbers = |dtype| Array::from_numbers(dtype, &[2], [-2.0, 0.0]).unwrap();
    let others = [("bf16", DType::Bf16), ("i4", DType::I4), ("bool", DType::Bool)];
    for (name, array) in
        others.map(|(name, dtype)| (name, numbers(dtype))).into_iter().chain([("string", strings)])
    {
        let mut bytes = Vec::new();
        let mut writer = npz::NpzWriter::new(&mut bytes);
        writer.add("#0", &array).and_then(|()| writer.finish()).unwrap();
        assert_eq!(fed(&format!("{name}[2]"), &file("a", &bytes)).array, array);
    }
}
