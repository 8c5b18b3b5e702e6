//! Operators with subgraphs or strings, where LiteRT has no kernel or no number to record.

use super::{check, outputs};

const PAIR: &str = "graph body; in a: i32[]; in b: i32[]";

#[test]
fn a_case_out_of_range_takes_the_last_branch() {
    for (index, expected) in [(0, -2.0), (1, 4.0), (2, 4.0), (-1, 4.0)] {
        let model = format!(
            "y = STABLEHLO_CASE({index}, [2.0]) branch_subgraph_indices=[1,2]; out y
            graph first; in x: f32[1]; y = NEG(x); out y; graph last; in x: f32[1]; y = ADD(x, x); out y"
        );
        check(&model, &[expected]);
    }
}

#[test]
fn a_reduction_takes_its_elements_in_order() {
    let reduce = "const x: i32[2,3] = 1 2 3 4 5 6; y = STABLEHLO_REDUCE(x, 9) body_subgraph_index=1";
    let digits = format!("{PAIR}; tens = MUL(a, 10); c = ADD(tens, b); out c");
    check(&format!("{reduce} dimensions=[1]; out y; {digits}"), &[9123.0, 9456.0]);
    check(&format!("{reduce} dimensions=[0]; out y; {digits}"), &[914.0, 925.0, 936.0]);
    check(&format!("{reduce} dimensions=[0,1]; out y; {digits}"), &[9123456.0]);
    // An IF takes one element at a time.
    let larger = format!(
        "{PAIR}; is_more = GREATER(a, b); c = IF(is_more, b, a) then_subgraph_index=2 else_subgraph_index=2; out c
        graph first; in a: i32[]; in b: i32[]; out a"
    );
    check(&format!("{reduce} dimensions=[1]; out y; {larger}"), &[3.0, 6.0]);
}

#[test]
fn a_sort_is_stable_and_carries_other_operands_along() {
    let model = |axis| {
        format!(
            "const k: i32[2,3] = 2 1 2 0 5 1; const v: f32[2,3] = 0 1 2 3 4 5
            a, b = STABLEHLO_SORT(k, v) dimension={axis} comparator_subgraph_index=1; out b
            {PAIR}; in c: f32[]; in d: f32[]; first = LESS(a, b); out first"
        )
    };
    check(&model(-1), &[1.0, 0.0, 2.0, 3.0, 5.0, 4.0]);
    check(&model(0), &[3.0, 1.0, 5.0, 0.0, 4.0, 2.0]);
}

fn strings(model: &str) -> Vec<String> {
    let output = outputs(model).unwrap().1.remove(0);
    output.strings().unwrap().iter().map(|string| String::from_utf8_lossy(string).into()).collect()
}

#[test]
fn a_table_keeps_its_first_import() {
    let model = "const words: string[3] = one|two|again; const none: string[] = ?
        t: resource[1] = HASHTABLE() key_dtype=INT64 value_dtype=STRING
        HASHTABLE_IMPORT(t, i64[1,2,1], words); HASHTABLE_IMPORT(t, i64[7,8,9], words)
        y: string = HASHTABLE_FIND(t, i64[2,7,1], none); out y";
    assert_eq!(strings(model), ["two", "?", "one"]);
}

#[test]
fn skip_grams_leave_words_out() {
    let model =
        |options| format!("const text: string[1] = a b  c d; y: string = SKIP_GRAM(text) {options}; out y");
    assert_eq!(strings(&model("ngram_size=2 max_skip_size=1")), ["a b", "a c", "b c", "b d", "c d"]);
    assert_eq!(
        strings(&model("ngram_size=2 include_all_ngrams=true")),
        ["a b", "a", "b c", "b", "c d", "c", "d"]
    );
    assert!(strings(&model("ngram_size=5")).is_empty());
}
