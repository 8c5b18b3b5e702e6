use expect_test::Expect;

use super::{Driver, Pass, Plan, State, select};
use crate::graph::notation;
use crate::infer::Assumptions;
use crate::schema::Format;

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
    let model = crate::assemble::typed_model(model).unwrap();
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
fn every_pass_applies_to_its_example() {
    for pass in super::catalog() {
        let model = crate::assemble::typed_model(pass.example).unwrap();
        let facts = crate::ops::infer(&model, Assumptions::default());
        assert_eq!(crate::analysis::problems::find(&model, &facts), [], "{}", pass.name);
        assert!(
            Driver::new(State { model, facts }, plan(vec![pass], Format::Circle)).next().is_some(),
            "{}",
            pass.name
        );
    }
}
