//! Wide and deep graphs. Work is counted, never timed: `npm run bench -- --growth` has the times.

use super::{Driver, Plan, State, Step};
use crate::graph::notation;
use crate::infer::Assumptions;
use crate::passes::{Verdict, select, testing};
use crate::schema::Format;

const COUNT: usize = 100;

fn each(line: impl Fn(usize) -> String, separator: &str) -> String {
    (0..COUNT).map(line).collect::<Vec<_>>().join(separator)
}

fn lines(line: impl Fn(usize) -> String) -> String {
    each(line, "\n")
}

fn names(stem: &str) -> String {
    each(|at| format!("{stem}{at}"), ", ")
}

fn plan() -> Plan {
    testing::plan(select(&["default".into()]).unwrap(), Format::Tflite)
}

/// The steps, each of which must have been checked, and the model that they leave.
fn optimize(model: &str, plan: Plan) -> (Vec<Step>, String) {
    let model = testing::fixture(model);
    let (original, facts) = (notation::print(&model), crate::ops::infer(&model, Assumptions::default()));
    let mut driver = Driver::new(State { model, facts }, plan);
    let steps: Vec<_> = driver.by_ref().collect();
    assert!(driver.blocked().iter().all(|blocked| !blocked.reason.is_bug()));
    assert!(steps.iter().all(|step| step.verdict == Some(Verdict::Exact)));
    let mut state = driver.state().clone();
    let result = notation::print(&state.model);
    steps.iter().rev().for_each(|step| state.undo(step));
    assert_eq!(notation::print(&state.model), original);
    (steps, result)
}

#[track_caller]
fn check_one_step(model: &str, expected: &str) {
    let (steps, result) = optimize(model, plan());
    assert_eq!((steps.len(), result.trim_end()), (1, expected));
}

#[test]
fn a_chain_of_concatenations_merges_in_one_step() {
    let chain = lines(|at| format!("in x{at}: f32[2,1]; c{} = CONCATENATION(c{at}, x{at}) axis=1", at + 1));
    check_one_step(
        &format!("in c0: f32[2,1]\n{chain}\nout c{COUNT}"),
        &format!("c{COUNT} = CONCATENATION(c0, {}) axis=1", names("x")),
    );
}

#[test]
fn equal_operands_of_a_wide_node_merge_in_one_step() {
    let model =
        format!("in x: f32[2]\n{}\ny = ADD_N({}); out y", lines(|at| format!("e{at} = EXP(x)")), names("e"));
    check_one_step(&model, &format!("e0 = EXP(x)\ny = ADD_N({})", each(|_| "e0".into(), ", ")));
}

#[test]
fn idle_or_constant_operands_of_a_wide_node_go_in_one_step() {
    let idle = lines(|at| format!("in x{at}: f32[2]; a{at} = MUL(x{at}, 1.0)"));
    check_one_step(
        &format!("{idle}\ny = ADD_N({}); out y", names("a")),
        &format!("y = ADD_N({})", names("x")),
    );
    let constant = lines(|at| format!("a{at} = ADD([{at}], 1)"));
    check_one_step(
        &format!("in x: i32[1]\n{constant}\ny = ADD_N(x, {}); out y", names("a")),
        &format!("y = ADD_N(x, {})", each(|at| format!("[{}]", at + 1), ", ")),
    );
}

#[test]
fn a_step_beside_a_wide_node_waits_for_its_siblings() {
    let chains = lines(|at| format!("e{at} = EXP(x); a{at} = TANH(e{at})"));
    let (steps, result) =
        optimize(&format!("in x: f32[2]\n{chains}\ny = ADD_N({}); out y", names("a")), plan());
    assert_eq!(result, format!("e0 = EXP(x)\na0 = TANH(e0)\ny = ADD_N({})\n", each(|_| "a0".into(), ", ")));
    // One for each EXP but the first, and one for all the TANHs.
    assert_eq!(steps.len(), COUNT);
}

#[test]
fn a_batch_leaves_out_a_step_that_builds_on_another() {
    let chain = lines(|at| {
        format!("a{at} = MUL({}, 1.0)", at.checked_sub(1).map_or("x".into(), |at| format!("a{at}")))
    });
    let (_, result) = optimize(&format!("in x: f32[2]\n{chain}\ny = ADD_N({}); out y", names("a")), plan());
    assert_eq!(result, format!("y = ADD_N({})\n", each(|_| "x".into(), ", ")));
}

#[test]
fn a_skipped_or_blocked_step_does_not_hold_back_its_siblings() {
    let idle = lines(|at| format!("in x{at}: f32[2]; a{at} = MUL(x{at}, 1.0)"));
    let model = format!("{idle}\ny = ADD_N({}); out y", names("a"));
    let all_but = |at: usize| {
        format!(
            "a{at} = MUL(x{at}, 1.0)\ny = ADD_N({})\n",
            names("x").replacen(&format!("x{at},"), &format!("a{at},"), 1)
        )
    };
    let skipped = [optimize(&model, plan()).0.remove(0).key].into();
    assert_eq!(optimize(&model, Plan { skipped, ..plan() }).1, all_but(0));
    assert_eq!(optimize(&model.replace("in x7:", "var x7:"), plan()).1, all_but(7));
}

#[test]
fn twins_are_found_among_any_number_of_readers() {
    let distinct: String = (0..300).map(|at| format!("a{at} = POW(x, {at}.5)\n")).collect();
    let outputs: String = (0..300).map(|at| format!(", a{at}")).collect();
    let model =
        format!("in x: f32[2]\n{distinct}p = MUL(x, 3.0); q = MUL(3.0, x); y = ATAN2(p, q); out y{outputs}");
    assert!(optimize(&model, plan()).1.ends_with("p = MUL(x, 3.0)\ny = ATAN2(p, p)\n"));
}

#[test]
fn the_constants_of_a_wide_node_are_shared_in_one_step() {
    let constants = lines(|at| format!("const c{at}: f32[16] = {}", at / 2));
    check_one_step(
        &format!("in x: f32[16]\n{constants}\ny = ADD_N(x, {}); out y", names("c")),
        &format!("y = ADD_N(x, {})", each(|at| format!("c{}", at / 2 * 2), ", ")),
    );
}
