//! Each step here is also run before and after, by the driver's check.

use expect_test::{Expect, expect};
use itertools::Itertools;

use super::{ALIGN, LOWER, RAISE, SLICE};
use crate::infer::Assumptions;
use crate::passes::testing::{check, fixture, plan};
use crate::passes::{Driver, State, Verdict};
use crate::schema::{Format, Op};

#[track_caller]
fn lowers(operators: &str, expected: Expect) {
    check(LOWER.name, &format!("in x: f32[2,3,4,2,5]; {operators}; out y"), expected);
}

#[test]
fn a_chain_never_returns_to_its_high_rank() {
    check(
        "lower-rank,merge-reshapes",
        LOWER.example,
        expect![[r#"
        turned/axes1 = RESHAPE(x, [2,2,2,4]) new_shape=[2,2,2,4]
        turned/regrouped = TRANSPOSE(turned/axes1, [0,2,1,3])
        scaled/operand0 = RESHAPE(turned/regrouped, [4,2,2,2]) new_shape=[4,2,2,2]
        scaled/regrouped = MUL(scaled/operand0, [[[[2.0,3.0]]]])
        y = RESHAPE(scaled/regrouped, [4,4,2])
    "#]],
    );
    check(
        "lower-rank,merge-reshapes",
        "in x: f32[?,6,12]; heads = RESHAPE(x, [-1,6,3,2,2]); t = TRANSPOSE(heads, [2,0,3,1,4]); q, k, v = UNPACK(t) num=3
        s = BATCH_MATMUL(q, k) adj_y=true; y = BATCH_MATMUL(s, v); out y",
        expect![[r#"
            t/axes1 = RESHAPE(x, [-1,3,4]) new_shape=[-1,3,4]
            t/moved1 = TRANSPOSE(t/axes1, [1,0,2])
            t/axes2 = RESHAPE(t/moved1, [-1,6,2,2]) new_shape=[-1,6,2,2]
            t/regrouped = TRANSPOSE(t/axes2, [0,2,1,3])
            q/input = RESHAPE(t/regrouped, [3,-1,6,2]) new_shape=[3,-1,6,2]
            q/regrouped, k/regrouped, v/regrouped = SPLIT(0, q/input) num_splits=3
            q = RESHAPE(q/regrouped, [-1,2,6,2]) new_shape=[-1,2,6,2]
            k = RESHAPE(k/regrouped, [-1,2,6,2]) new_shape=[-1,2,6,2]
            v = RESHAPE(v/regrouped, [-1,2,6,2]) new_shape=[-1,2,6,2]
            s = BATCH_MATMUL(q, k) adj_y=true
            y = BATCH_MATMUL(s, v)
        "#]],
    );
}

#[test]
fn every_permutation_of_five_axes_is_exact_in_transposes_of_four() {
    for order in (0..5).permutations(5) {
        let model =
            fixture(&format!("in x: i32[2,3,2,2,3]; y = TRANSPOSE(x, [{}]); out y", order.iter().join(",")));
        let facts = crate::ops::infer(&model, Assumptions::default());
        let mut driver = Driver::new(State { model, facts }, plan(vec![&LOWER], Format::Tflite));
        let verdicts = driver.by_ref().map(|step| step.verdict).collect_vec();
        assert_eq!(verdicts, [Some(Verdict::Exact)], "{order:?}");
        let graph = &driver.state().model.subgraphs[0];
        let nodes = graph.order().into_iter().map(|id| graph.node(id));
        let ranks = nodes
            .filter(|node| node.op == Op::TRANSPOSE)
            .map(|node| graph.tensor(node.outputs[0]).shape.len());
        assert!(
            matches!(ranks.collect_vec()[..], [] | [..=4] | [..=4, ..=4] | [..=4, ..=4, ..=4]),
            "{order:?}"
        );
    }
}

#[test]
fn axes_join_only_where_each_operand_spans_both_or_neither() {
    lowers(
        "in g: f32[2,1,4,2,1]; y = MUL(x, g)",
        expect![[r#"
        y/operand0 = RESHAPE(x, [2,3,8,5]) new_shape=[2,3,8,5]
        y/operand1 = RESHAPE(g, [2,1,8,1]) new_shape=[2,1,8,1]
        y/regrouped = MUL(y/operand0, y/operand1)
        y = RESHAPE(y/regrouped, [2,3,4,2,5]) new_shape=[2,3,4,2,5]
    "#]],
    );
    lowers(
        "in g: f32[2,1,4,1,5]; y = MUL(x, g)",
        expect![[r#"blocked: MUL "y" treats more than 4 axes differently."#]],
    );
    lowers(
        "in m: f32[3,1,5,3]; y = BATCH_MATMUL(x, m)",
        expect![[r#"blocked: BATCH_MATMUL "y" treats more than 4 axes differently."#]],
    );
    lowers(
        "in m: f32[4,5,3]; y = BATCH_MATMUL(x, m)",
        expect![[r#"
        y/operand0 = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/operand1 = RESHAPE(m, [1,4,5,3]) new_shape=[1,4,5,3]
        y/regrouped = BATCH_MATMUL(y/operand0, y/operand1)
        y = RESHAPE(y/regrouped, [2,3,4,2,3]) new_shape=[2,3,4,2,3]
    "#]],
    );
}

#[test]
fn the_axes_that_an_operator_names_move_with_it() {
    lowers(
        "y = MEAN(x, [1,2,-1])",
        expect![[r#"
        y/input = RESHAPE(x, [2,12,2,5]) new_shape=[2,12,2,5]
        y/regrouped = MEAN(y/input, [1,3]) keep_dims=true
        y = RESHAPE(y/regrouped, [2,2]) new_shape=[2,2]
    "#]],
    );
    lowers(
        "y = SOFTMAX(x) beta=1.0",
        expect![[r#"
        y/input = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/regrouped = SOFTMAX(y/input) beta=1.0
        y = RESHAPE(y/regrouped, [2,3,4,2,5]) new_shape=[2,3,4,2,5]
    "#]],
    );
    lowers(
        "y = ARG_MAX(x, 3) output_type=INT32",
        expect![[r#"
        y/input = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/regrouped = ARG_MAX(y/input, [2]) output_type=INT32
        y = RESHAPE(y/regrouped, [2,3,4,5]) new_shape=[2,3,4,5]
    "#]],
    );
    lowers(
        "y = PAD(x, [[0,0],[1,2],[0,0],[0,0],[0,1]])",
        expect![[r#"
        y/input = RESHAPE(x, [2,3,8,5]) new_shape=[2,3,8,5]
        y/regrouped = PAD(y/input, [[0,0],[1,2],[0,0],[0,1]])
        y = RESHAPE(y/regrouped, [2,6,4,2,6]) new_shape=[2,6,4,2,6]
    "#]],
    );
    lowers(
        "y = TILE(x, [1,1,1,2,1])",
        expect![[r#"
        y/input = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/regrouped = TILE(y/input, [1,1,2,1])
        y = RESHAPE(y/regrouped, [2,3,4,4,5]) new_shape=[2,3,4,4,5]
    "#]],
    );
    lowers(
        "y = CONCATENATION(x, x) axis=-2",
        expect![[r#"
        y/part0 = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/part1 = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/regrouped = CONCATENATION(y/part0, y/part1) axis=2
        y = RESHAPE(y/regrouped, [2,3,4,4,5]) new_shape=[2,3,4,4,5]
    "#]],
    );
    lowers(
        "y = PACK(x, x) values_count=2 axis=5",
        expect![[r#"
        y/part0 = RESHAPE(x, [24,2,5,1]) new_shape=[24,2,5,1]
        y/part1 = RESHAPE(x, [24,2,5,1]) new_shape=[24,2,5,1]
        y/regrouped = CONCATENATION(y/part0, y/part1) axis=3
        y = RESHAPE(y/regrouped, [2,3,4,2,5,2]) new_shape=[2,3,4,2,5,2]
    "#]],
    );
    lowers(
        "y, z = SPLIT(2, x) num_splits=2",
        expect![[r#"
        y/input = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/regrouped, z/regrouped = SPLIT(1, y/input) num_splits=2
        y = RESHAPE(y/regrouped, [2,3,2,2,5]) new_shape=[2,3,2,2,5]
    "#]],
    );
    lowers(
        "y = GATHER(x, [[1,0]]) axis=3",
        expect![[r#"
        y/input = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/regrouped = GATHER(y/input, [1,0]) axis=2
        y = RESHAPE(y/regrouped, [2,3,4,1,2,5]) new_shape=[2,3,4,1,2,5]
    "#]],
    );
}

#[test]
fn a_slice_loses_its_masks() {
    lowers(
        "y = SLICE(x, [0,0,1,0,0], [-1,3,2,2,5])",
        expect![[r#"
        y/input = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/regrouped = SLICE(y/input, [0,1,0,0], [6,2,2,5])
        y = RESHAPE(y/regrouped, [2,3,2,2,5]) new_shape=[2,3,2,2,5]
    "#]],
    );
    lowers(
        "y = STRIDED_SLICE(x, [0,-1], [0,0], [1,-2]) ellipsis_mask=1 end_mask=2",
        expect![[r#"
        y/input = RESHAPE(x, [6,4,2,5]) new_shape=[6,4,2,5]
        y/regrouped = STRIDED_SLICE(y/input, [0,0,0,4], [0,0,0,0], [1,1,1,-2]) end_mask=15
        y = RESHAPE(y/regrouped, [2,3,4,2,3]) new_shape=[2,3,4,2,3]
    "#]],
    );
    check(
        SLICE.name,
        SLICE.example,
        expect![[r#"
        y/regrouped = SLICE(x, [0,5,0], [2,1,4])
        y = RESHAPE(y/regrouped, [2,4]) new_shape=[2,4]
    "#]],
    );
    check(
        SLICE.name,
        "in x: f32[?,6]; y = STRIDED_SLICE(x, [0,0,1], [0,0,9], [1,1,2]) begin_mask=1 end_mask=1 new_axis_mask=2; out y",
        expect![[r#"
            y/regrouped = STRIDED_SLICE(x, [0,1], [0,6], [1,2]) end_mask=1
            y = RESHAPE(y/regrouped, [-1,1,3]) new_shape=[-1,1,3]
        "#]],
    );
}

#[test]
fn a_quantized_mean_stays() {
    check(
        LOWER.name,
        "in x: i8[2,3,4,2,5]@0.1,0; y: i8@0.1,0 = MEAN(x, [4]); out y",
        expect![[r#"blocked: Tensor "x" is quantized, so the rewrite would round differently."#]],
    );
}

#[test]
fn what_runtimes_read_differently_stays() {
    lowers(
        "y = DIV(x, 2.0) act=TANH",
        expect![[r#"blocked: DIV "y" has an activation that kernels treat differently."#]],
    );
    check(
        RAISE.name,
        "in x: i8[4]@0.1,0; y: i8@0.2,0 = GATHER(x, [1,0]); out y",
        expect![[r#"blocked: GATHER "y" changes how its values are quantized."#]],
    );
}

#[test]
fn constants_are_reshaped_in_place_and_numbers_stay() {
    check(
        RAISE.name,
        "in x: f32[2,1]; const h: f16[2,1] = 1 2; c = DEQUANTIZE(h); a = ADD(x, c); y = MUL(a, 2.0); out y",
        expect![[r#"
            a/operand0 = RESHAPE(x, [1,1,2,1]) new_shape=[1,1,2,1]
            a/operand1 = DEQUANTIZE([[[[1.0],[2.0]]]])
            a/regrouped = ADD(a/operand0, a/operand1)
            y/regrouped = MUL(a/regrouped, 2.0)
            y = RESHAPE(y/regrouped, [2,1]) new_shape=[2,1]
        "#]],
    );
    check(
        ALIGN.name,
        ALIGN.example,
        expect![[r#"
        y/operand1 = RESHAPE(row, [1,3,4]) new_shape=[1,3,4]
        y = ADD(x, y/operand1)
    "#]],
    );
    check(ALIGN.name, "in x: f32[2,3]; y = MUL(x, [2.0]); out y", expect![""]);
}
