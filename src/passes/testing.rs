use expect_test::Expect;

use super::{Driver, Pass, Plan, State, select};
use crate::graph::{Model, notation};
use crate::infer::Assumptions;
use crate::schema::Format;

/// A model in the notation, which must have no problems: passes leave a broken model alone, so a test that
/// expects no change would pass on it for the wrong reason.
#[track_caller]
pub fn fixture(text: &str) -> Model {
    let model = crate::assemble::typed_model(text).unwrap();
    let problems = problems(&model);
    assert!(problems.is_empty(), "the fixture is broken: {problems:#?}");
    model
}

fn problems(model: &Model) -> Vec<String> {
    let facts = crate::ops::infer(model, Assumptions::default());
    crate::analysis::problems::on_any_device(model, &facts)
        .into_iter()
        .map(|problem| problem.message)
        .collect()
}

/// With checks, and the least room to grow.
pub fn plan(passes: Vec<&'static Pass>, target: Format) -> Plan {
    Plan { checks: true, ..Plan::new(passes, target, 0) }
}

/// Runs `passes` on a model in the notation, for the target Circle, and compares what is left and
/// what is blocked. Also checks that the steps, undone, give the model back.
#[track_caller]
pub fn check(passes: &str, model: &str, expected: Expect) {
    check_for(Format::Circle, passes, model, expected);
}

#[track_caller]
pub fn check_for(target: Format, passes: &str, model: &str, expected: Expect) {
    check_model(target, passes, fixture(model), expected);
}

/// Like `check`, for a model that is meant to have one problem, whose message contains `problem`.
#[track_caller]
pub fn check_broken(problem: &str, passes: &str, model: &str, expected: Expect) {
    let model = crate::assemble::typed_model(model).unwrap();
    let problems = problems(&model);
    assert!(matches!(&problems[..], [only] if only.contains(problem)), "{problems:?}");
    check_model(Format::Circle, passes, model, expected);
}

#[track_caller]
fn check_model(target: Format, passes: &str, model: Model, expected: Expect) {
    let original = notation::print(&model);
    let facts = crate::ops::infer(&model, Assumptions::default());
    let names: Vec<_> = passes.split(',').map(String::from).collect();
    let mut driver = Driver::new(State { model, facts }, plan(select(&names).unwrap(), target));
    let steps: Vec<_> = driver.by_ref().collect();

    let mut state = driver.state().clone();
    let mut text = if steps.is_empty() { String::new() } else { notation::print(&state.model) };
    for blocked in driver.blocked() {
        text += &format!("blocked: {}\n", blocked.reason.describe(&state.model.subgraphs[blocked.subgraph]));
    }
    expected.assert_eq(if text.lines().count() > 1 { &text } else { text.trim_end() });

    steps.iter().rev().for_each(|step| state.undo(step));
    assert_eq!(notation::print(&state.model), original);
}

#[test]
#[should_panic(expected = "the fixture is broken")]
fn expecting_no_change_fails_on_a_broken_fixture() {
    check(
        "fuse-relu",
        "in x: f32[2]; a = ADD(x, [1.0,2.0,3.0]); y = TANH(a); out y",
        expect_test::expect![""],
    );
}

#[test]
fn every_pass_applies_to_its_example() {
    for pass in super::catalog() {
        let model = fixture(pass.example);
        let facts = crate::ops::infer(&model, Assumptions::default());
        assert!(
            Driver::new(State { model, facts }, plan(vec![pass], Format::Circle)).next().is_some(),
            "{}",
            pass.name
        );
    }
}
