//! Keeps `docs/reference/operators.md` in step with the rules.

use expect_test::expect_file;

use super::definition_for;
use crate::schema::{Format, Op};

const INTRODUCTION: &str = "\
# Operators

How the shape of each operator's output follows from its operands. The rules follow LiteRT's kernels, and
ONE for the operators that only Circle has. Where only the file can know, its stored shape is shown and
marked as such. Which types, ranks and options run is a matter of each [device](devices/README.md).

**Values** says whether the elements of small tensors are followed through the operator, so that a shape
computed with it stays exact.

This page is [generated from the code](../README.md#keeping-the-manual-true).

| Operator | Formats | Operands | Shape | Values |
|---|---|---|---|---|
";

fn row(op: Op) -> String {
    let rule = definition_for(op);
    let formats = match [Format::Tflite, Format::Circle].map(|format| op.exists_in(format)) {
        [true, true] => "both",
        [true, false] => "TFLite",
        [false, _] => "Circle",
    };
    format!(
        "| `{}` | {formats} | {} | {} | {} |\n",
        op.name().unwrap(),
        rule.inference.operands.join(", "),
        rule.explanation,
        if rule.inference.values.is_some() { "yes" } else { "" },
    )
}

#[test]
fn the_manual_lists_the_rules() {
    let mut ops: Vec<_> = Op::all().collect();
    ops.sort_by_key(|op| op.name());
    let rows: String = ops.into_iter().map(row).collect();
    expect_file!["../../docs/reference/operators.md"].assert_eq(&format!("{INTRODUCTION}{rows}"));
}

#[test]
fn every_code_has_a_rule_of_its_own() {
    let missing: Vec<_> = Op::all().filter(|&op| definition_for(op).op != op).filter_map(Op::name).collect();
    assert_eq!(missing, [""; 0]);
    assert_eq!(Op::all().count(), 218);
}
