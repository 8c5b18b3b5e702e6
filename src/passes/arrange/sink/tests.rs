use expect_test::{Expect, expect};

use crate::passes::testing::plan;
use crate::passes::{Driver, State, Verdict};

/// `t` is the planes of `x`.
fn transposed(rest: &str, expected: Expect) {
    let model = format!("in x: f32[?,3,4,2]; t = TRANSPOSE(x, [0,3,1,2]); {rest}");
    crate::passes::testing::check(super::TRANSPOSE.name, &model, expected);
}

fn reshaped(model: &str, expected: Expect) {
    crate::passes::testing::check(super::RESHAPE.name, model, expected);
}

#[test]
fn constants_are_permuted() {
    transposed(
        "a = SUB([[[1.0],[2.0],[3.0]],[[4.0],[5.0],[6.0]]], t); y = TRANSPOSE(a, [0,2,3,1]); out y",
        expect!["y = SUB([[[[1.0,4.0]],[[2.0,5.0]],[[3.0,6.0]]]], x)"],
    );
}

#[test]
fn a_move_that_gains_nothing_is_not_made() {
    transposed("y = EXP(t); out y", expect![""]);
    transposed("a = SOFTMAX(t) beta=1; y = TRANSPOSE(a, [0,2,3,1]); out y", expect![""]);
}

#[test]
fn an_output_keeps_its_layout() {
    transposed(
        "a = EXP(t); y = TRANSPOSE(a, [0,2,3,1]); out a, y",
        expect![[r#"
            y = EXP(x)
            a = TRANSPOSE(y, [0,3,1,2])
        "#]],
    );
}

#[test]
fn two_branches_join() {
    transposed(
        "a = EXP(t); z = SIN(x); u = TRANSPOSE(z, [0,3,1,2]); b = ABS(u); c = CONCATENATION(a, b) axis=1
        y = MEAN(c, [2,-1]); out y",
        expect![[r#"
            a/arranged = EXP(x)
            z = SIN(x)
            b/arranged = ABS(z)
            c/arranged = CONCATENATION(a/arranged, b/arranged) axis=3
            y = MEAN(c/arranged, [1,2])
        "#]],
    );
}

#[test]
fn parameters_follow_their_axes() {
    transposed(
        "a = PAD(t, [[0,0],[1,2],[3,4],[5,6]]); b = STRIDED_SLICE(a, [0,1,2,3], [0,4,0,6], [1,1,2,1]) end_mask=5
        y = TRANSPOSE(b, [0,2,3,1]); out y",
        expect![[r#"
            a/arranged = PAD(x, [[0,0],[3,4],[5,6],[1,2]])
            y = STRIDED_SLICE(a/arranged, [0,2,3,1], [0,0,6,4], [1,2,1,1]) end_mask=3
        "#]],
    );
}

#[test]
fn a_reducer_leaves_less_to_transpose() {
    transposed(
        "y = SUM(t, [2]); out y",
        expect![[r#"
            y/arranged = SUM(x, [1])
            y = TRANSPOSE(y/arranged, [0,2,1])
        "#]],
    );
}

#[test]
fn a_bias_lands_next_to_its_layer() {
    reshaped(
        "in x: f32[6,4]; in w: f32[2,4]; p = FULLY_CONNECTED(x, w, _); r = RESHAPE(p, [2,3,2])
        y = ADD(r, [1.0,2.0]); out y",
        expect![[r#"
            p = FULLY_CONNECTED(x, w, _)
            y/arranged = ADD(p, [1.0,2.0])
            y = RESHAPE(y/arranged, [2,3,2])
        "#]],
    );
}

#[test]
fn a_reshape_passes_only_what_sees_the_same_axes() {
    let model = |middle| {
        format!("in x: f32[2,6]; r = RESHAPE(x, [2,2,3]); a = {middle}; y = RESHAPE(a, [2,6]); out y")
    };
    reshaped(&model("MUL(r, [[[1.0]],[[2.0]]])"), expect!["y = MUL(x, [[1.0],[2.0]])"]);
    reshaped(&model("MUL(r, [1.0,2.0,3.0])"), expect![""]);
    reshaped(&model("SOFTMAX(r) beta=1"), expect![""]);
}

#[test]
fn the_definition_alone_lets_a_transpose_pass_a_unary_operator() {
    use crate::ops::{Kernel, definition_for};
    let is_plain = |op: &crate::schema::Op| {
        let operator = definition_for(*op);
        matches!(operator.kernel, Some(Kernel::Unary(..)))
            && !op.to_string().starts_with("STABLEHLO")
            && *op != crate::schema::Op::LOGICAL_NOT
    };
    let ops: Vec<_> = crate::schema::Op::all().filter(is_plain).collect();
    assert!(ops.len() >= 17, "{ops:?}");
    for op in ops {
        let text =
            format!("in x: f32[2,3]; t = TRANSPOSE(x, [1,0]); a = {op}(t); y = TRANSPOSE(a, [1,0]); out y");
        let model = crate::assemble::typed_model(&text).unwrap();
        let state = State { facts: crate::ops::infer(&model, Default::default()), model };
        let step = Driver::new(state, plan(vec![&super::TRANSPOSE], crate::schema::Format::Circle)).next();
        assert_eq!(step.map(|step| (step.operators, step.verdict)), Some((1, Some(Verdict::Exact))), "{op}");
    }
}
