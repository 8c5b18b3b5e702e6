//! Folding must keep every bit of a 64-bit integer, also where a double could not.

use crate::infer::Assumptions;
use crate::passes::testing::plan;
use crate::passes::{Driver, State, select};
use crate::schema::Format;

/// The first integer above which a double skips some.
const EDGE: i64 = 1 << 53;

/// The values of `y` after the default passes, if it is a constant then.
fn folded(constants: &[&[i64]], operators: &str) -> Option<Vec<i64>> {
    let declare = |(name, values): (char, &&[i64])| format!("const {name}: i64[{}] = 0\n", values.len());
    let declarations: String = ('a'..).zip(constants).map(declare).collect();
    let mut model = crate::assemble::typed_model(&format!("{declarations}{operators}; out y")).unwrap();
    for (id, values) in (0..).map(crate::graph::TensorId).zip(constants) {
        let (graph, shape) = (&mut model.subgraphs[0], [values.len() as i32]);
        graph.replace_tensor(
            id,
            crate::graph::Tensor::from_ints("", crate::schema::DType::I64, &shape, values),
        );
    }
    let facts = crate::ops::infer(&model, Assumptions::default());
    let passes = select(&["default".into()]).unwrap();
    let mut driver = Driver::new(State { model, facts }, plan(passes, Format::Tflite));
    driver.by_ref().for_each(drop);
    assert!(driver.blocked().iter().all(|blocked| !blocked.reason.is_bug()));
    let graph = &driver.state().model.subgraphs[0];
    graph.tensor(graph.outputs()[0]).ints().ok()
}

#[test]
fn arithmetic_is_exact_to_the_last_bit() {
    let check = |a, b, op: &str, expected| {
        assert_eq!(folded(&[&[a], &[b]], &format!("y = {op}(a, b)")), Some(vec![expected]), "{op}");
    };
    check(EDGE, 1, "ADD", EDGE + 1);
    check(i64::MAX, 2, "SUB", i64::MAX - 2);
    check(EDGE + 1, EDGE, "SUB", 1);
    check(3_000_000_001, 3_000_000_001, "MUL", 9_000_000_006_000_000_001);
    check(EDGE + 1, 2, "FLOOR_MOD", 1);
    check(i64::MIN, i64::MAX, "MAXIMUM", i64::MAX);
    check(i64::MIN, i64::MAX, "MINIMUM", i64::MIN);
    check(i64::MIN, i64::MAX, "LESS", 1);
    check(EDGE + 1, EDGE, "EQUAL", 0);
}

#[test]
fn long_tensors_are_moved_and_summed_exactly() {
    let long: Vec<_> = (0..100).map(|at| EDGE + at).collect();
    assert_eq!(folded(&[&long], "y = REVERSE_V2(a, [0])"), Some(long.iter().rev().copied().collect()));
    assert_eq!(folded(&[&long], "y = NEG(a)"), Some(long.iter().map(|value| -value).collect()));
    assert_eq!(folded(&[&long], "y = SUM(a, [0])"), Some(vec![100 * EDGE + 4950]));
    // Each term and the sum fit a double, but a partial sum does not.
    assert_eq!(folded(&[&[EDGE - 1, 2, 1 - EDGE]], "y = SUM(a, [0])"), Some(vec![2]));
}

#[test]
fn an_overflow_is_left_to_the_runtime() {
    assert_eq!(folded(&[&[i64::MAX], &[1]], "y = ADD(a, b)"), None);
    assert_eq!(folded(&[&[EDGE]], "y: i32 = CAST(a)"), None);
}
