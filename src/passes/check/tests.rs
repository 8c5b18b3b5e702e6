use super::Verdict;
use crate::graph::{Activation, Node};
use crate::infer::{Assumptions, Facts};
use crate::passes::{Attempt, Driver, NoMatch, Pass, Role, Site, State, select, testing};
use crate::schema::{Format, Op};

fn driver(passes: Vec<&'static Pass>, model: &str) -> Driver {
    let model = crate::assemble::typed_model(model).unwrap();
    let facts = Facts::infer(&model, Assumptions::default());
    Driver::new(State { model, facts }, testing::plan(passes, Format::Circle))
}

fn verdict(pass: &str, model: &str) -> Verdict {
    driver(select(&[pass.into()]).unwrap(), model).next().expect("a step").verdict.unwrap()
}

/// Plants a pass that is wrong, and sees its step rolled back and reported.
#[track_caller]
fn is_caught(anchors: &'static [Op], rewrite: fn(&Site) -> Attempt, model: &str) {
    let pass = Box::leak(Box::new(Pass {
        name: "planted",
        summary: "",
        example: "",
        role: Role::Default,
        anchors,
        rewrite,
    }));
    let mut driver = driver(vec![pass], model);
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
        |site| match site.anchor.float("epsilon") {
            0.0 => Err(NoMatch),
            _ => replace(site, site.anchor.to_node().with("epsilon", 0f32)),
        },
        "in x: f32[2,16]; const g: f32[16] = 1; y = RMS_NORM(x, g) epsilon=0.000001; out y",
    );
}

#[test]
fn an_activation_that_the_runtime_ignores_is_caught() {
    let fuse_tanh = |site: &Site| {
        let producer = site.producer(site.anchor.input(0).ok_or(NoMatch)?).ok_or(NoMatch)?;
        replace(site, producer.to_node().with_member("fused_activation_function", "TANH"))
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
