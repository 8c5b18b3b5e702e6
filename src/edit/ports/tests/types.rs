use super::*;
use crate::graph::{Quantization, Tensor};

const BYTES: &str = "in x: i8[4]@0.5,3; y: i8@0.5,3 = RELU(x); out y";
const FLOATS: &str = "in x: f32[4]; y = NEG(x); out y";

#[track_caller]
fn check(model: &str, flags: &str, expected: &str) {
    let flags = flags.split(' ').map(|flag| format!("--port-type {flag}")).join(" ");
    assert_eq!(outline(&after(model, &flags)), expected, "{flags}");
}

#[test]
fn each_type_gives_the_same_real_values() {
    let floats = after(BYTES, "--port-type x=float32 --port-type y=float32");
    assert_eq!(outline(&floats), "f32 | QUANTIZE RELU DEQUANTIZE | f32");
    assert_eq!(outputs(&floats, &[&[-1.0, 0.5, 62.0, 99.0]]), [[0.0, 0.5, 62.0, 62.0]]);
    let unsigned = after(BYTES, "--port-type x=uint8 --port-type y=uint8");
    assert_eq!(outline(&unsigned), "u8@0.5,131 | QUANTIZE RELU QUANTIZE | u8@0.5,131");
    assert_eq!(outputs(&unsigned, &[&[0.0, 131.0, 132.0, 255.0]]), [[131.0, 131.0, 132.0, 255.0]]);
}

#[test]
fn a_round_trip_leaves_nothing_behind() {
    check(BYTES, "x=float32 x=uint8 y=uint8 y=float32 x=int8 y=int8", "i8@0.5,3 | RELU | i8@0.5,3");
    check(FLOATS, "x=uint8@1,0 x=int8 y=uint8@1,9 y=int8 y=uint8 x=float32 y=float32", "f32 | NEG | f32");
}

#[test]
fn a_conversion_that_is_there_changes_or_goes() {
    let wrapped = "in x: f32[4]; q: i8@0.5,3 = QUANTIZE(x); r: i8@0.5,3 = RELU(q); y = DEQUANTIZE(r); out y";
    check(wrapped, "x=int8 y=int8", "i8@0.5,3 | RELU | i8@0.5,3");
    check(wrapped, "x=uint8@2,0 y=uint8", "u8@2,0 | QUANTIZE RELU QUANTIZE | u8@0.5,131");
    let reshaped =
        "in x: f32[4]; s = RESHAPE(x, [2,2]); q: i8@0.5,3 = QUANTIZE(s); y: i8@0.5,3 = RELU(q); out y";
    check(reshaped, "x=int8", "i8@0.5,3 | RESHAPE RELU | i8@0.5,3");
    check(reshaped, "x=uint8", "u8@0.5,131 | QUANTIZE RESHAPE RELU | i8@0.5,3");
}

#[test]
fn rounding_inside_the_model_stays() {
    let rounded = "in x: f32[4]; q: i8@0.5,3 = QUANTIZE(x); r = DEQUANTIZE(q); y = NEG(r); out y";
    check(rounded, "x=int8@0.25,0", "i8@0.25,0 | QUANTIZE DEQUANTIZE NEG | f32");
    let cut_off = after("in x: f32[2]; n = NEG(x); y: u8 = CAST(n); out y", "--port-type y=int8");
    assert_eq!(outputs(&cut_off, &[&[-1.9, -200.0]]), [[1.0 - 128.0, 200.0 - 128.0]]);
}

#[test]
fn other_insides_are_reached_too() {
    let cast = "in x: u8[4]; f: f32 = CAST(x); y = NEG(f); out y";
    check(cast, "x=float32", "f32 | NEG | f32");
    check(cast, "x=int8", "i8@1,-128 | DEQUANTIZE NEG | f32");
    let wide = "in x: i16[4]@0.5,0; y: i16@0.5,0 = RELU(x); out y";
    check(wide, "x=int8@1,0 y=uint8@1,0", "i8@1,0 | DEQUANTIZE QUANTIZE RELU QUANTIZE QUANTIZE | u8@1,0");
    check("in x: f16[4]; y = ADD(x, x); out y", "x=float32 y=float32", "f32 | CAST ADD DEQUANTIZE | f32");
}

#[test]
fn other_readers_keep_what_they_read() {
    let read_on = after("in x: f32[2]; a = NEG(x); b = NEG(a); out a, b", "--port-type a=int8@1,0");
    assert_eq!(outputs(&read_on, &[&[0.25, 300.0]]), [[0.0, -128.0], [0.25, 300.0]]);
    let both = "in x: i8[2]@0.5,0; r: i8@0.5,0 = RELU(x); y = DEQUANTIZE(r); out y, r";
    assert_eq!(outputs(&after(both, "--port-type y=uint8"), &[&[-4.0, 6.0]]), [[128.0, 134.0], [0.0, 6.0]]);
    check("in x: i8[2]@0.5,0; out x", "x=float32", "f32 |  | f32");
}

#[test]
fn a_model_that_ran_on_micro_still_does() {
    // Its QUANTIZE makes no UINT8 of floats.
    let edited = after("in x: f32[?,4]; y = NEG(x); out y", "--port-type y=uint8@1,0");
    assert_eq!(outline(&edited), "f32 | NEG QUANTIZE QUANTIZE | u8@1,0");
    check("in x: f32[4]; y = SIGN(x); out y", "y=uint8@1,0", "f32 | SIGN QUANTIZE | u8@1,0");
}

#[test]
fn a_scale_comes_from_the_model_or_from_the_user() {
    check("in x: f32[4]; y = LOGISTIC(x); out y", "y=int8", "f32 | LOGISTIC QUANTIZE | i8@0.003921569,-128");
    let fake = "in x: f32[4]; y = FAKE_QUANT(x) min=-10.0 max=117.5 num_bits=8; out y";
    check(fake, "x=uint8", "u8@0.5,20 | DEQUANTIZE FAKE_QUANT | f32");
    let calibrated = |max| {
        let mut model = crate::assemble::typed_model(FLOATS).unwrap();
        let range = Quantization { min: vec![0.0], max: vec![max], ..Quantization::default() };
        let graph = &mut model.subgraphs[0];
        graph.replace_tensor(
            TensorId(0),
            Tensor { quantization: Some(range.into()), ..graph.tensor(TensorId(0)).clone() },
        );
        with_edits(written(&model), "--port-type x=uint8", &[]).map(|model| outline(&model))
    };
    assert_eq!(calibrated(510.0).unwrap(), "u8@2,0 | DEQUANTIZE NEG | f32");
    assert!(calibrated(255.0).unwrap_err().contains("has no scale"));
    assert_refused(FLOATS, "--port-type y=int8", "y=int8@1,-128 holds");
    assert_refused(FLOATS, "--port-type x=int8@1,128", "from -128 to 127");
    assert_refused(FLOATS, "--port-type x=uint8@0,0", "above 0");
    assert_refused("in x: i32[2]; y = NEG(x); out y", "--port-type x=float32", "INT32 with no scale");
}

#[test]
fn the_advice_of_fit_is_an_edit_that_cures() {
    let mut model = opened("in x: f16[1,8]; wide = DEQUANTIZE(x); y = TANH(wide); out y");
    let advice = model.fit("micro").unwrap().advice.into_iter().find_map(|advice| advice.edit).unwrap();
    model.set_edits(vec![advice.into()]).unwrap();
    assert_eq!(outline(&model), "f32 | TANH | f32");
    assert_eq!(model.fit("micro").unwrap().whole, Some(true));
}
