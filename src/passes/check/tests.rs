use super::Verdict;
use crate::graph::{Activation, Node, TensorId};
use crate::infer::Assumptions;
use crate::passes::{Attempt, Driver, NoMatch, Pass, Role, Site, State, select, testing};
use crate::schema::{Format, Norm, Op};

fn driver(passes: Vec<&'static Pass>, model: &str) -> Driver {
    let model = testing::fixture(model);
    let facts = crate::ops::infer(&model, Assumptions::default());
    Driver::new(State { model, facts }, testing::plan(passes, Format::Circle))
}

fn verdict(pass: &str, model: &str) -> Verdict {
    driver(select(&[pass.into()]).unwrap(), model).next().expect("a step").verdict.unwrap()
}

fn planted(anchors: &'static [Op], rewrite: fn(&Site) -> Attempt, model: &str) -> Driver {
    let pass = Box::leak(Box::new(Pass {
        name: "planted",
        summary: "",
        example: "",
        role: Role::Default,
        anchors,
        rewrite,
    }));
    driver(vec![pass], model)
}

/// Plants a pass that is wrong, and sees its step rolled back and reported.
#[track_caller]
fn is_caught(anchors: &'static [Op], rewrite: fn(&Site) -> Attempt, model: &str) {
    let mut driver = planted(anchors, rewrite, model);
    let original = crate::graph::notation::print(&driver.state().model);
    assert!(driver.next().is_none(), "the step was accepted");
    assert_eq!(crate::graph::notation::print(&driver.state().model), original);
    assert!(driver.blocked()[0].reason.is_bug(), "{:?}", driver.blocked()[0].reason);
}

fn drop_anchor(site: &Site) -> Attempt {
    site.bypass(site.anchor.input(0).ok_or(NoMatch)?, String::new())
}

fn replace(site: &Site, node: Node) -> Attempt {
    let mut draft = site.draft();
    draft.add_node(node.with_output(site.anchor.output()));
    draft.finish(String::new())
}

/// The anchor's producer takes over its output, with this activation.
fn fuse(site: &Site, activation: Activation) -> Attempt {
    let producer = site.producer(site.anchor.input(0).ok_or(NoMatch)?).ok_or(NoMatch)?;
    replace(site, producer.to_node().with_activation(activation))
}

#[test]
fn negative_large_and_small_values_each_catch_their_fault() {
    is_caught(&[Op::ABS], drop_anchor, "in x: f32[?,16]; a = ABS(x); y = NEG(a); out y");
    is_caught(
        &[Op::RELU6],
        |site| fuse(site, Activation::RELU),
        "in x: f32[16]; a = MUL(x, 0.1); y = RELU6(a); out y",
    );
    is_caught(
        &[Op::RMS_NORM],
        |site| match site.anchor.get(Norm::EPSILON) {
            0.0 => Err(NoMatch),
            _ => replace(site, site.anchor.to_node().with(Norm::EPSILON, 0f32)),
        },
        "in x: f32[2,16]; const g: f32[16] = 1; y = RMS_NORM(x, g) epsilon=0.000001; out y",
    );
}

#[test]
fn an_activation_that_the_runtime_ignores_is_caught() {
    let fuse_tanh = |site: &Site| {
        let producer = site.producer(site.anchor.input(0).ok_or(NoMatch)?).ok_or(NoMatch)?;
        replace(site, producer.to_node().with_activation(Activation::TANH))
    };
    is_caught(&[Op::TANH], fuse_tanh, "in x: f32[16]; a = ADD(x, x); y = TANH(a); out y");
}

#[test]
fn a_second_reader_that_sees_changed_values_is_caught() {
    let clamp_for_all = |site: &Site| {
        let between = site.anchor.input(0).ok_or(NoMatch)?;
        let producer = site.producer(between).ok_or(NoMatch)?;
        let mut draft = site.draft();
        draft.edit_node(producer.id, producer.to_node().with_activation(Activation::RELU));
        draft.redirect(site.anchor.output(), between);
        draft.remove_node(site.anchor.id);
        draft.finish(String::new())
    };
    is_caught(
        &[Op::RELU],
        clamp_for_all,
        "in x: f32[16]; a = ADD(x, x); r = RELU(a); y = SUB(r, a); z = NEG(a); out y, z",
    );
}

#[test]
fn wrong_layouts_roundings_and_names_are_caught() {
    is_caught(
        &[Op::TRANSPOSE],
        drop_anchor,
        "in x: f32[300,300]; a = TRANSPOSE(x, [1,0]); y = NEG(a); out y",
    );
    is_caught(&[Op::NEG], drop_anchor, "in x: f32[8]; a = EXP(x); y = NEG(a); out y");
    is_caught(
        &[Op::RELU],
        |site| fuse(site, Activation::RELU),
        "in x: i8[64]@0.1,0; a: i8@0.3,0 = ADD(x, x); y: i8@0.02,0 = RELU(a); out y",
    );
}

#[test]
fn a_right_step_says_how_near_it_came() {
    let conv = "in x: f32[1,512,512,8]; const w: f32[8,3,3,8] = random; const b: f32[8] = random; a = CONV_2D(x, w, b)";
    assert_eq!(verdict("fuse-relu", &format!("{conv}; y = RELU(a); out y")), Verdict::Exact);
    let close = verdict("fuse-bias-add", &format!("{conv}; y = ADD(a, 0.1); out y"));
    assert!(matches!(close, Verdict::Close(error) if error < 1e-6), "{close}");
    assert_eq!(Verdict::Close(1.2e-7).to_string(), "within 2e-7");
}

#[test]
fn operands_that_are_related_outside_the_step_stay_related() {
    let model = "in a: i32[?,4]; in b: i32[4]; d = SUB(a, b); y = MUL(d, d); out y, d";
    assert_eq!(verdict("fuse-squared-difference", model), Verdict::Exact);
}

#[test]
fn what_cannot_be_run_says_why() {
    let unranked = "in x: f32[4]; u: f32 = CUSTOM:Mystery(x); a = ADD(u, u); y = RELU(a); out y";
    assert_eq!(verdict("fuse-relu", unranked).to_string(), "not checked: the rank of an operand is unknown");
}

/// The operand of the anchor's producer, `steps` operators up.
fn upstream(site: &Site, steps: usize) -> Attempt<TensorId> {
    let operand = |id| site.producer(id)?.reads().find(|&input| !site.is_constant(input));
    (0..steps).try_fold(site.anchor.output(), |id, _| operand(id)).ok_or(NoMatch)
}

#[test]
fn a_small_term_that_a_large_one_swallows_is_caught() {
    /// `(x - 1) * factor + rest` as `x * factor + (rest - factor)`
    fn regroup(site: &Site) -> Attempt {
        let scale = site.made_by(upstream(site, 1)?, Op::MUL).ok_or(NoMatch)?;
        let (x, factor) = (upstream(site, 3)?, scale.input(1).ok_or(NoMatch)?);
        let sum = site.floats(site.anchor.input(1).ok_or(NoMatch)?)?[0] - site.floats(factor)?[0];
        let mut draft = site.draft();
        let operands = [
            draft.compute("scaled", Node::new(Op::MUL, &[x, factor], &[]), x),
            draft.floats("sum", &[], &[sum]),
        ];
        draft.add_node(Node::new(Op::ADD, &operands, &site.anchor.outputs));
        draft.finish(String::new())
    }
    for (factor, rest) in [("1000000000.0", "0.5"), ("2.0", "0.00000001")] {
        let chain = format!("a = SUB(m, 1.0); b = MUL(a, {factor}); y = ADD(b, {rest}); out y");
        is_caught(&[Op::ADD], regroup, &format!("in m: f32[2]; {chain}"));
        is_caught(&[Op::ADD], regroup, &format!("in k: bool[4,8]; m: f32 = CAST(k); {chain}"));
    }
}

#[test]
fn a_finite_result_that_becomes_infinite_or_nan_is_caught() {
    is_caught(
        &[Op::DIV],
        |site| replace(site, Node::new(Op::RSQRT, &[upstream(site, 2)?], &[])),
        "in x: f32[2]; r = RELU(x); s = SQRT(r); d = DIV(1.0, s); y = MUL(r, d); out y",
    );
    is_caught(
        &[Op::MINIMUM],
        |site| replace(site, Node::new(Op::RELU6, &[upstream(site, 2)?], &[])),
        "in x: f32[8,8]; s = SQRT(x); f = RESHAPE(s, [64]); m = MAXIMUM(f, 0.0); y = MINIMUM(m, 6.0); out y",
    );
    is_caught(&[Op::ADD], drop_anchor, "in p: f32[64]; l = LOG(p); a = ADD(l, 0.0); y = MUL(a, p); out y");
}

#[test]
fn a_hybrid_layer_that_sees_other_rows_is_caught() {
    // Only the scale that the layer picks for its input tells the two apart.
    let split = |site: &Site| {
        let join = site.made_by(upstream(site, 1)?, Op::CONCATENATION).ok_or(NoMatch)?;
        let mut draft = site.draft();
        let halves = join.reads().map(|x| draft.compute("half", site.anchor.to_node().with_input(0, x), x));
        let joined = Node { inputs: halves.map(Some).collect(), ..join.to_node() };
        draft.add_node(joined.with_output(site.anchor.output()));
        draft.finish(String::new())
    };
    let model = |weights| {
        format!(
            "in a: f32[1,1,1,4]; in b: f32[1,1,1,4]; const w: {weights} = random; x = CONCATENATION(a, b) axis=1
            y = CONV_2D(x, w, [0.0,0.0]); out y"
        )
    };
    is_caught(&[Op::CONV_2D], split, &model("i8[2,1,1,4]@0.01,0"));
    assert!(planted(&[Op::CONV_2D], split, &model("f32[2,1,1,4]")).next().is_some());
}

#[test]
fn a_wrong_rewrite_cannot_make_litert_overwrite_a_tensor() {
    let model =
        "in x: f32[2,3]; s = SIN(x); a = ADD(s, 0.5); c = CONCATENATION(a) axis=0; r = RESHAPE(c, [6])
        m = MUL(r, 10.0); y = SIN(m); z = NEG(c); out y, z";
    let mut driver = planted(&[Op::CONCATENATION], drop_anchor, model);
    assert!(driver.next().is_none());
    assert!(driver.blocked()[0].reason.predicate.contains("overwrite"));
}

#[test]
fn a_step_may_rely_on_a_range_from_far_upstream() {
    let slices: String = (0..12).map(|at| format!("v{} = REVERSE_V2(v{at}, [0]); ", at + 1)).collect();
    let model = format!("in x: f32[4,4]; v0 = RELU6(x); {slices} y = RELU6(v12); out y");
    assert_eq!(verdict("remove-no-ops", &model), Verdict::Exact);
}
