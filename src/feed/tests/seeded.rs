use super::*;

fn seeded(model: &str) -> Vec<f64> {
    prepare(&state(model), 0, &[]).unwrap()[0].array.numbers().unwrap()
}

#[test]
fn twins_get_the_same_real_numbers_in_their_own_layouts() {
    let [floats, steps] = of_pair(["f32[1,5,6,3]", "i8[1,3,5,6]@0.5,-100"], &[]);
    for (at, real) in floats.iter().enumerate() {
        assert_eq!((real / 0.5).round() - 100.0, steps[at % 3 * 30 + at / 3]);
    }
    assert!(floats.iter().any(|&real| real < 0.0) && floats.iter().any(|&real| real > 30.0));
}

#[test]
fn twins_are_paired_by_name_before_order() {
    let [a, b] = ["in p: f32[4]; in q: f32[4]; out p", "in q: f32[4]; in p: f32[4]; out p"].map(state);
    let [a, b] = prepare_pair([(&a, 0), (&b, 0)], &[]).unwrap();
    assert_eq!((&a[0].array, &a[1].array), (&b[1].array, &b[0].array));
    assert_ne!(a[0].array, a[1].array);
}

#[test]
fn indices_lie_in_their_table() {
    let ids = seeded("in x: i64[99]; const t: f32[7,2] = 1; n: i32 = CAST(x); y = GATHER(t, n); out y");
    assert!(ids.iter().all(|id| (0.0..7.0).contains(id)) && ids.contains(&6.0));
    assert_eq!(seeded("in attention_mask: i32[9]; out attention_mask"), [1.0; 9]);
}

#[test]
fn a_file_sizes_the_inputs_that_share_its_dimension() {
    let model = state("in a: f32[?,2]; in b: f32[?,2]; y = PACK(a, b) values_count=2; out y");
    let feed = Feed { input: Some(1), ..file("b", &files::floats("(3, 2)", &[0.0; 6])) };
    assert_eq!(prepare(&model, 0, &[feed]).unwrap()[0].array.shape(), [3, 2]);
}

#[test]
fn a_vast_input_is_refused() {
    let message = prepare(&taking("f32[20000,20000]"), 0, &[]).err().unwrap().to_string();
    assert!(message.contains("20000×20000 is past the limit"), "{message}");
}
