//! Norms in their other ranks and spellings, and the reasons that near misses get. Each step's values are
//! checked against the interpreter, and a step that fails shows as blocked.

use expect_test::{Expect, expect};

use crate::passes::testing::{check, check_for};
use crate::schema::Format;

/// The ten operators that TensorFlow writes.
fn norm(shape: &str, axes: &str, epsilon: &str, [gamma, beta]: [&str; 2]) -> String {
    format!(
        "in x: f32{shape}; mean = MEAN(x, {axes}) keep_dims=true; squares = SQUARED_DIFFERENCE(x, mean)
        variance = MEAN(squares, {axes}) keep_dims=true; padded = ADD(variance, {epsilon}); inverse = RSQRT(padded)
        scale = MUL(inverse, {gamma}); scaled = MUL(x, scale); shift = MUL(mean, scale)
        offset = SUB({beta}, shift); y = ADD(scaled, offset); out y"
    )
}

const LAST: [&str; 2] = ["[2.0,3.0]", "[4.0,5.0]"];
const MIDDLE: [&str; 2] = ["[[2.0],[3.0]]", "[[4.0],[5.0]]"];

#[track_caller]
fn instance(model: &str, expected: Expect) {
    check("fuse-instance-norm", model, expected);
}

#[test]
fn an_instance_norm_of_rank_3_runs_at_rank_4() {
    instance(
        &norm("[?,5,2]", "[1]", "0.5", LAST).replace("offset);", "offset) act=RELU;"),
        expect![[r#"
        y/reshape = RESHAPE(x, [-1,1,5,2]) new_shape=[-1,1,5,2]
        y/instance_norm = INSTANCE_NORM(y/reshape, [2.0,3.0], [4.0,5.0]) epsilon=0.5 act=RELU
        y = RESHAPE(y/instance_norm, [-1,5,2]) new_shape=[-1,5,2]
    "#]],
    );
    instance(
        &norm("[?,?,2]", "[-2]", "0.5", LAST),
        expect![[r#"
        y/expand_dims = EXPAND_DIMS(x, [1])
        y/instance_norm = INSTANCE_NORM(y/expand_dims, [2.0,3.0], [4.0,5.0]) epsilon=0.5
        y = SQUEEZE(y/instance_norm) squeeze_dims=[1]
    "#]],
    );
    instance(
        &norm("[3,2,5]", "[2]", "0.5", MIDDLE),
        expect![[r#"
        y/transpose = TRANSPOSE(x, [0,2,1])
        y/reshape = RESHAPE(y/transpose, [3,1,5,2]) new_shape=[3,1,5,2]
        y/instance_norm = INSTANCE_NORM(y/reshape, [2.0,3.0], [4.0,5.0]) epsilon=0.5
        y/reshape_back = RESHAPE(y/instance_norm, [3,5,2]) new_shape=[3,5,2]
        y = TRANSPOSE(y/reshape_back, [0,2,1])
    "#]],
    );
}

#[test]
fn other_ranks_and_axes_have_a_reason_unless_they_make_a_layer_norm() {
    instance(
        &norm("[3,5,2]", "[0,1]", "0.5", LAST),
        expect![[r#"blocked: MEAN "mean" does not reduce exactly the length."#]],
    );
    instance(
        &norm("[1,3,3,3,2]", "[1,2,3]", "0.5", LAST),
        expect![[r#"blocked: Tensor "x" has a rank above 4, for which the result has no kernel."#]],
    );
    instance(&norm("[3,5,2]", "[2]", "0.5", LAST), expect![""]);
}

#[test]
fn epsilon_must_be_one_positive_number() {
    let with = |epsilon| norm("[1,4,4,2]", "[1,2]", epsilon, LAST);
    instance(&with("[0.5,0.5]"), expect!["y = INSTANCE_NORM(x, [2.0,3.0], [4.0,5.0]) epsilon=0.5"]);
    instance(
        &with("[0.5,0.25]"),
        expect![[r#"blocked: Tensor "[0.5,0.25]" holds several epsilons, and the operator takes one."#]],
    );
    instance(&format!("in e: f32[1]; {}", with("e")), expect![[r#"blocked: Tensor "e" is not a constant."#]]);
    instance(
        &with("-0.5"),
        expect![[r#"blocked: Tensor "padded" has an epsilon that is negative or not finite."#]],
    );
    instance(
        &with("0.0"),
        expect![[
            r#"blocked: Tensor "padded" has no epsilon, so the operator could give NaN where all values are equal."#
        ]],
    );
    let after_the_root = with("0.5").replace(
        "padded = ADD(variance, 0.5); inverse = RSQRT(padded)",
        "root = SQRT(variance); padded = ADD(root, 0.5); inverse = DIV(1.0, padded)",
    );
    instance(
        &after_the_root,
        expect![[
            r#"blocked: Tensor "padded" adds epsilon after the root, where the operator adds it before."#
        ]],
    );
}

#[test]
fn an_rms_norm_has_the_same_reasons() {
    let check = |from, to, expected| {
        let pass = super::rms_norm::PASS;
        check(pass.name, &pass.example.replace(from, to), expected);
    };
    check(
        "[-1]) keep_dims=true\n        padded = ADD(mean, 0.001)",
        "[-1]) keep_dims=true; padded = ADD(mean, [[0.5],[1.0],[0.5],[0.5],[0.5],[0.5]])",
        expect![[
            r#"blocked: Tensor "[[0.5],[1.0],[0.5],[0.5],[0.5],[0.5]]" holds several epsilons, and the operator takes one."#
        ]],
    );
    check(
        "0.001); inverse = RSQRT(padded)",
        "0.0); root = SQRT(padded); inverse = DIV(1.0, root)",
        expect![[
            r#"blocked: Tensor "padded" has no epsilon, so the operator could give NaN where all values are equal."#
        ]],
    );
    check(
        "in x: f32[1,6,2]",
        "in a: f32[6,2]; in b: f32[6,2]; x = SUB(a, b)",
        expect![[r#"blocked: Tensor "x" has a rank other than 3 or 4, for which the result has no kernel."#]],
    );
}

/// A norm as Flax writes it, with the variance as `mean(x²) - mean(x)²`.
fn fast_norm(shape: &str, axes: &str) -> String {
    format!(
        "in x: f32{shape}; mean = MEAN(x, {axes}) keep_dims=true; squares = MUL(x, x)
        power = MEAN(squares, {axes}) keep_dims=true; offset = MUL(mean, mean); raw = SUB(power, offset)
        variance = MAXIMUM(0.0, raw); padded = ADD(variance, 0.5); inverse = RSQRT(padded)
        centred = SUB(x, mean); y = MUL(centred, inverse); out y"
    )
}

#[test]
fn the_mean_square_less_the_squared_mean_is_a_variance() {
    let image = fast_norm("[1,4,4,2]", "[1,2]");
    check("default", &image, expect!["y = INSTANCE_NORM(x, [1.0,1.0], [0.0,0.0]) epsilon=0.5"]);
    instance(
        &image.replace("ADD(variance", "ADD(raw"),
        expect![[r#"
        mean = MEAN(x, [1,2]) keep_dims=true
        squares = MUL(x, x)
        power = MEAN(squares, [1,2]) keep_dims=true
        offset = MUL(mean, mean)
        raw = SUB(power, offset)
        variance = MAXIMUM(0.0, raw)
        y = INSTANCE_NORM(x, [1.0,1.0], [0.0,0.0]) epsilon=0.5
    "#]],
    );
    check(
        "default",
        &fast_norm("[2,3,8]", "[2]"),
        expect![[r#"
        mean = MEAN(x, [2]) keep_dims=true
        centred = SUB(x, mean)
        y = RMS_NORM(centred, [1.0]) epsilon=0.5
    "#]],
    );
    check_for(
        Format::Tflite,
        "fuse-variance",
        &fast_norm("[2,3,8]", "[2]"),
        expect![[r#"
        mean = MEAN(x, [2]) keep_dims=true
        raw/squares = SQUARED_DIFFERENCE(x, mean)
        variance = MEAN(raw/squares, [2]) keep_dims=true
        padded = ADD(variance, 0.5)
        inverse = RSQRT(padded)
        centred = SUB(x, mean)
        y = MUL(centred, inverse)
    "#]],
    );
    check(
        "fuse-variance",
        "in x: f32[3,8]; s = SUM(x, [1]); mean = MUL(s, 0.125); squares = SQUARE(x); t = SUM(squares, [1])
        power = DIV(t, 8.0); offset = SQUARE(mean); v = SUB(power, offset) act=RELU; p = ADD(v, 0.5); y = RSQRT(p)
        z = NEG(mean); out y, z",
        expect![[r#"
            s = SUM(x, [1])
            mean = MUL(s, 0.125)
            v/mean = RESHAPE(mean, [3,1]) new_shape=[3,1]
            v/squares = SQUARED_DIFFERENCE(x, v/mean)
            v = MEAN(v/squares, [1])
            p = ADD(v, 0.5)
            y = RSQRT(p)
            z = NEG(mean)
        "#]],
    );
}

#[test]
fn a_variance_stays_where_its_rounding_could_show() {
    let check =
        |from, to, expected| check("fuse-variance", &fast_norm("[2,3,8]", "[2]").replace(from, to), expected);
    check(
        "in x: f32[2,3,8]",
        "in u: f32[2,3,8]; x = ADD(u, 1000.0)",
        expect![[
            r#"blocked: Tensor "1000.0" is so large that the variance, spelled another way, would round differently."#
        ]],
    );
    check(
        "0.5",
        "0.0",
        expect![[r#"blocked: Tensor "raw" gets no single epsilon, so its rounding near zero would show."#]],
    );
    check(
        "squares, [2]",
        "squares, [1]",
        expect![[r#"blocked: MEAN "power" does not reduce exactly the axes of the other mean."#]],
    );
}

#[test]
fn other_formulas_name_what_is_not_quite_right() {
    let check = |pass: crate::passes::Pass, from, to, expected| {
        check(pass.name, &pass.example.replace(from, to), expected)
    };
    check(
        super::gelu::PASS,
        "0.044715",
        "0.04",
        expect![[r#"blocked: MUL "y" ends a formula whose constants are not quite those of GELU."#]],
    );
    check(
        super::gelu::PASS,
        "ADD(x, small)",
        "ADD(x, small) act=RELU",
        expect![[r#"blocked: ADD "sum" already applies the activation RELU."#]],
    );
    check(
        super::hard_swish::PASS,
        "3.0",
        "2.0",
        expect![[r#"blocked: MUL "gated" has a gate that does not rise from -3 to 3."#]],
    );
    check(
        super::leaky_relu::PASS,
        "0.2",
        "2.0",
        expect![[r#"blocked: MAXIMUM "y" scales positive values, which the operator would keep."#]],
    );
    check(super::rope::PASS, "8]", "?]", expect![[r#"blocked: Tensor "x" has a dynamic shape."#]]);
}

/// Keras puts a layer norm through a batch norm, with each position as a channel.
fn keras_layer_norm(shape: &str) -> String {
    format!(
        "in x: f32{shape}; size = SHAPE(x) out_type=INT32; rows = RESHAPE(x, [1,-1,4,1]); t = TRANSPOSE(rows, [0,2,3,1])
        mean = MEAN(t, [0,1,2]); squares = SQUARED_DIFFERENCE(t, mean); variance = MEAN(squares, [0,1,2])
        padded = ADD(variance, 0.5); inverse = RSQRT(padded); scaled = MUL(t, inverse); shift = MUL(mean, inverse)
        offset = SUB(0.0, shift); n = ADD(scaled, offset); back = TRANSPOSE(n, [0,3,1,2]); y = RESHAPE(back, size); out y"
    )
}

#[test]
fn a_keras_layer_norm_loses_its_transposes_and_reshapes() {
    check_for(
        Format::Tflite,
        "default",
        &keras_layer_norm("[?,?,4]"),
        expect![[r#"
        mean/arranged/arranged = MEAN(x, [2]) keep_dims=true
        squares/arranged/arranged = SQUARED_DIFFERENCE(x, mean/arranged/arranged)
        variance/arranged/arranged = MEAN(squares/arranged/arranged, [2]) keep_dims=true
        padded/arranged/arranged = ADD(variance/arranged/arranged, 0.5)
        inverse/arranged/arranged = RSQRT(padded/arranged/arranged)
        y/centred = SUB(x, mean/arranged/arranged)
        y = MUL(y/centred, inverse/arranged/arranged)
        blocked: MUL "y" would become RMS_NORM, which exists only in Circle, and the target is TFLite.
    "#]],
    );
    check(
        "default",
        &keras_layer_norm("[?,?,4]"),
        expect![[r#"
        mean/arranged/arranged = MEAN(x, [2]) keep_dims=true
        y/centred = SUB(x, mean/arranged/arranged)
        y = RMS_NORM(y/centred, [1.0]) epsilon=0.5
    "#]],
    );
    let sinks = "sink-transpose,sink-reshape";
    check(sinks, &keras_layer_norm("[2,3,4]").replace("out y", "out y, mean"), expect![""]);
}
