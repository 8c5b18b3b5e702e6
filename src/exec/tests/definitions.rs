//! Operators along axes and on images that LiteRT cannot run. The expected values follow from their definitions.

use super::check;
use crate::assemble::typed_model;
use crate::exec::run;

#[test]
fn a_gru_blends_its_state_with_a_candidate() {
    // The biases leave both gates at one half, so each step gives (h + tanh(x + 3h)) / 2.
    let model = "const x: f32[2,1,1] = 1 -2; const w: f32[3,1] = 0 0 1; const r: f32[3,1] = 0 0 6; \
                 y = GRU(x, w, [1.0,-1.0,0.0], r, [-1.0,1.0,0.0], [[0.25]])";
    let step = |h: f64, x: f64| (h + (x + 3.0 * h).tanh()) / 2.0;
    let first = step(0.25, 1.0);
    check(&format!("{model} return_sequences=true; out y"), &[first, step(first, -2.0)]);
    check(&format!("{model}; out y"), &[step(first, -2.0)]);
}

#[test]
fn a_token_attends_to_the_cache_and_to_itself() {
    // A quarter turn makes the query and the key (-2, 1). They score -2 with the first key, and 5 with each other.
    let share = 1.0 / (1.0 + (-7.0 / 2f64.sqrt()).exp());
    for shape in ["1,3,1,2", "1,1,3,2"] {
        let model = format!(
            "const w: f32[2,2] = 1 0 0 1; const k: f32[{shape}] = 1 0 9 9 9 9; const v: f32[{shape}] = 10 20; \
             y = ATTENTION([[[1.0,2.0]]], w, w, w, w, [0.0,0.0], [1.0,1.0], [0.0,0.0,-999.0], k, v, i64[1]); out y"
        );
        check(&model, &[10.0 - 9.0 * share, 20.0 - 18.0 * share]);
    }
}

#[test]
fn unpooling_puts_each_maximum_back() {
    // VALID, with a window and strides of 2.
    let options = "bytes=0200000002000000020000000200000002000000";
    let pool =
        format!("const x: f32[1,2,4,1] = 1 9 2 3 4 5 8 7; y, i = CUSTOM:MaxPoolingWithArgmax2D(x) {options}");
    check(&format!("{pool}; out y, i"), &[9.0, 8.0, 1.1, 2.1]);
    for places in ["i", "[[[[1],[6]]]]"] {
        let model = format!("{pool}; z = CUSTOM:MaxUnpooling2D(y, {places}) {options}; out z");
        check(&model, &[0.0, 9.0, 0.0, 0.0, 0.0, 0.0, 8.0, 0.0]);
    }
}

#[test]
fn a_flow_moves_pixels() {
    let model = "const x: f32[1,2,2,1] = 0 4 8 12; const f: f32[1,2,2,2] = -0.5 -0.25 0 9 0 0 1 0; \
                 y = CUSTOM:DenseImageWarp(x, f); out y";
    check(model, &[5.0, 0.0, 8.0, 4.0]);
}

#[test]
fn a_crop_follows_its_landmarks() {
    /// Landmarks 0 and 1 lie level, and the box around 0 to 2 becomes an image of 2 by 2 at a scale of 1.
    const CROP: &str = "6c6566745f726f746174696f6e5f6964780072696768745f726f746174696f6e5f69647800737562\
        7365745f69647873000400010202040404046f75747075745f686569676874006f75747075745f77\
        69647468007363616c655f78007363616c655f790007662d2057150e470000000a00000001000000\
        07000000000000000200000002000000010000000000803f0000803f62000000060606060e0e2823\
        2601";
    // The landmarks span the square from (1, 0) to (3, 2). The crop's rows run down it, starting from the right.
    let matrix = format!(
        "const p: f32[1,3,3] = 3 0 0 3 2 0 1 0 0; m = CUSTOM:Landmarks2TransformMatrix(p) version=2 bytes={CROP}"
    );
    check(
        &format!("{matrix}; y = CUSTOM:TransformLandmarks([[[2.0,1.0,7.0]]], m) version=2; out y"),
        &[2.0, 2.0, 7.0],
    );
    let image = "const x: f32[1,3,4,1] = 0 1 2 3 4 5 6 7 8 9 10 11";
    let shifted = matrix.replace("3 0 0 3 2 0 1 0 0", "3 0.5 0 3 2.5 0 1 0.5 0");
    let crop = format!("y = CUSTOM:TransformTensorBilinear(x, m) version=2 bytes={CROP}; out y");
    check(&format!("{shifted}; {image}; {crop}"), &[4.0, 8.0, 3.0, 7.0]);
}

#[test]
fn a_long_quantized_softmax_still_adds_up() {
    // The sum overflows LiteRT's 32 bits. Each of the 8192 shares is 8 steps of 2^-16.
    let model = "const x: i8[8192]@0.1,0 = 3; p: i16@0.0000152587890625,-32768 = SOFTMAX(x) beta=1; \
                 y = ARG_MAX(p, 0) output_type=INT32; z: i16@0.0000152587890625,-32768 = REDUCE_MIN(p, 0); out y, z";
    check(model, &[0.0, 8.0 - 32768.0]);
}

#[test]
fn a_local_response_reaches_as_far_up_as_down() {
    let model = "y = LOCAL_RESPONSE_NORMALIZATION([[[[1.0,2.0,3.0]]]]) radius=1 bias=0 alpha=1 beta=1; out y";
    check(model, &[1.0 / 5.0, 2.0 / 14.0, 3.0 / 13.0]);
}

#[test]
fn a_result_that_is_stored_with_another_type_is_read_as_that() {
    check("y: i32 = SUM([0.5,0.5], 0); out y", &[f32::to_bits(1.0).into()]);
    check("const x: i8[1]@0.5,0 = 3; q: f32@0.5,0 = ADD(x, x); y: i8@0.25,0 = ADD(q, x); out y", &[18.0]);
}

#[test]
fn folding_refuses_what_runtimes_differ_on() {
    let folds = |call: &str| {
        let model = typed_model(&format!("const e: f32[2,0] = 0; y = {call}; out y")).unwrap();
        run(&model.subgraphs[0], Vec::new()).is_ok()
    };
    assert!(folds("SUM([2147483646,1], 0)"));
    for call in [
        "SUM([2147483647,1], 0)",
        "REDUCE_PROD(i64[4294967296,4294967296], 0)",
        "CUMSUM([2147483647,1], 0)",
        "MEAN(e, 1)",
    ] {
        assert!(!folds(call), "{call}");
    }
}
