use itertools::Itertools;

use super::LayerErrors;
use super::cause::ErrorSource::{self, *};
use crate::api::{Comparison, Inspector, LayerComparison, Settings};

fn open(model: &str) -> Inspector {
    Inspector::open(crate::assemble(model).unwrap()).unwrap()
}

fn finish(mut layers: LayerComparison, inputs: usize) -> LayerErrors {
    for _ in 0..inputs {
        layers.begin(&[]).unwrap();
        while layers.advance().is_some() {}
    }
    layers.report()
}

fn compare(a: &str, b: &str) -> LayerErrors {
    finish(Comparison::of([a, b].map(open)).unwrap().layers(0).unwrap(), 1)
}

/// The name of the worst layer, and its cause.
fn worst(errors: &LayerErrors) -> (&str, ErrorSource) {
    let layer = &errors.layers[errors.worst.unwrap()];
    (&layer.name, layer.cause.as_ref().unwrap().kind)
}

fn own(errors: &LayerErrors) -> Vec<(&str, f64)> {
    errors.layers.iter().map(|layer| (&layer.name[..], layer.own_snr_db)).collect()
}

const WEIGHT_STEP: f32 = 0.5 / 127.0;

fn weights(layer: usize) -> impl Iterator<Item = f32> {
    let mut random = fastrand::Rng::with_seed(100 + layer as u64);
    (0..16 * 16).map(move |_| random.f32() - 0.5)
}

/// Three dense layers, each with a RELU of its own.
fn float_model() -> String {
    let layer = |at: usize| {
        let (weights, next) = (weights(at).map(|weight| format!("{weight:?}")).join(" "), at + 1);
        format!(
            "const w{at}: f32[16,16] = {weights}; const b{at}: f32[16] = 0.1
             sum{at} = FULLY_CONNECTED(x{at}, w{at}, b{at}); x{next} = RELU(sum{at})"
        )
    };
    format!("in x0: f32[8,16]\n{}\nout x3", (0..3).map(layer).join("\n"))
}

#[derive(Clone, Copy)]
struct Dense {
    step: f32,
    weight_step: f32,
    store: fn(f32) -> f32,
    first_bias: Option<i32>,
}

const SOUND: Dense = Dense { step: 0.012, weight_step: WEIGHT_STEP, store: f32::round, first_bias: None };

/// The twin of `float_model`, with fused activations, other names, and `odd` as its layer `place`.
fn quantized_model(place: usize, odd: Dense) -> String {
    let mut text = "in input: f32[8,16]; q0: i8[8,16]@0.00784,0 = QUANTIZE(input)\n".to_owned();
    let mut input_step = 0.00784;
    for at in 0..3 {
        let Dense { step, weight_step, store, first_bias } = if at == place { odd } else { SOUND };
        let stored = weights(at).map(|weight| store(weight / weight_step) as i8).join(" ");
        let (bias_step, next) = (input_step * weight_step, at + 1);
        let bias = (0.1 / bias_step).round() as i32;
        let biases = [first_bias.unwrap_or(bias)].into_iter().chain([bias; 15]).join(" ");
        text += &format!(
            "const k{at}: i8[16,16]@{weight_step},0 = {stored}; const c{at}: i32[16]@{bias_step},0 = {biases}
             q{next}: i8[8,16]@{step},-128 = FULLY_CONNECTED(q{at}, k{at}, c{at}) act=RELU\n"
        );
        input_step = step;
    }
    text + "output = DEQUANTIZE(q3); out output"
}

#[test]
fn a_gain_of_a_tenth_is_20_db_at_its_layer_alone() {
    let model = |gain| format!("in x: f32[64]; a = ABS(x); b = MUL(a, {gain}); c = NEG(b); out c");
    let errors = compare(&model("1.0"), &model("1.1"));
    assert_eq!(own(&errors), [("a", 200.0), ("b", 20.0), ("c", 200.0)]);
    assert_eq!(errors.layers.iter().map(|layer| layer.total_snr_db).collect_vec(), [200.0, 20.0, 20.0]);
    assert_eq!(worst(&errors), ("b", ChangedWeights));
    assert_eq!(compare(&model("1.0"), &model("1.0")).worst, None);
}

#[test]
fn a_sound_twin_pairs_across_conversions_and_fused_activations() {
    let errors = compare(&float_model(), &quantized_model(0, SOUND));
    assert_eq!(own(&errors).iter().map(|(name, _)| *name).collect_vec(), ["q0", "q1", "q2", "q3", "output"]);
    assert!(own(&errors).iter().all(|&(_, own)| own > 35.0), "{:?}", own(&errors));
    // Uniform values that fill 255 steps have a ratio of 255 to their rounding, which is 48.1 dB.
    assert!((errors.layers[0].own_snr_db - 48.1).abs() < 1.0);
    assert_eq!(errors.layers[1].operators_a, [0, 1]);
}

#[test]
fn each_damage_is_found_and_named_in_either_order() {
    let damages = [
        (Dense { store: f32::signum, ..SOUND }, ChangedWeights),
        (Dense { store: |weight| 127.0 * weight.signum(), ..SOUND }, ChangedWeights),
        (Dense { weight_step: 0.4, ..SOUND }, WeightRounding),
        (Dense { step: 0.001, ..SOUND }, Saturation),
        (Dense { step: 0.6, ..SOUND }, CoarseScale),
        (Dense { first_bias: Some(i32::MAX), step: 0.03, ..SOUND }, StuckBias),
    ];
    for (place, (damage, cause)) in (0..3).cycle().zip(damages) {
        let (float, damaged) = (float_model(), quantized_model(place, damage));
        let errors = compare(&float, &damaged);
        assert_eq!(worst(&errors), (&format!("q{}", place + 1)[..], cause), "{:?}", own(&errors));
        // The layers after it read coarse or clipped values, which is not their fault.
        assert!(errors.layers[place + 2..].iter().all(|layer| layer.own_snr_db > 20.0), "{:?}", own(&errors));
        let swapped = compare(&damaged, &float);
        assert_eq!(worst(&swapped), (&format!("x{}", place + 1)[..], cause), "{:?}", own(&swapped));
    }
}

#[test]
fn weights_with_a_factor_folded_in_are_not_called_changed() {
    let (mut a, b) = (float_model(), quantized_model(1, Dense { weight_step: 0.2, ..SOUND }));
    let doubled = |weight: f32| format!("{:?}", 2.0 * weight);
    a = a.replace(
        &weights(1).map(|weight| format!("{weight:?}")).join(" "),
        &weights(1).map(doubled).join(" "),
    );
    a = a
        .replace("b1: f32[16] = 0.1", "b1: f32[16] = 0.2")
        .replace("x2 = RELU(sum1)", "half = MUL(sum1, 0.5); x2 = RELU(half)");
    let errors = compare(&a, &b);
    assert_eq!((worst(&errors), errors.layers[2].operators_a.len()), (("q2", WeightRounding), 3));
}

#[test]
fn a_softmax_of_many_classes_does_not_hide_a_fault() {
    let a = "in x: f32[1,1000]; y = MUL(x, 0.5); p = SOFTMAX(y) beta=1; out p";
    let b = "in x: f32[1,1000]; y = MUL(x, 0.25); q: i8[1,1000]@0.004,0 = QUANTIZE(y)
             p: i8[1,1000]@0.00390625,-128 = SOFTMAX(q) beta=1; out p";
    let errors = compare(a, b);
    // Each probability is under half a step, so B gives zeros.
    assert_eq!(own(&errors)[2], ("p", 0.0));
    assert_eq!(worst(&errors), ("y", ChangedWeights));
}

#[test]
fn a_layer_that_is_nearly_zero_does_not_hide_a_fault() {
    let a = "in x: f32[4096]; y = ADD(x, -0.99) act=RELU; z = MUL(x, 1.0); out y, z";
    let b = "in x: f32[4096]; y = ADD(x, -0.99) act=RELU; q: i8[4096]@0.1,0 = QUANTIZE(y); z = MUL(x, 1.2); out q, z";
    assert_eq!(own(&compare(a, b))[1], ("q", 0.0));
    assert_eq!([worst(&compare(a, b)).0, worst(&compare(b, a)).0], ["z", "z"]);
}

#[test]
fn the_layer_that_makes_a_nan_is_blamed_and_a_nan_in_both_is_no_error() {
    let model = |shift| format!("in x: f32[64]; a = ADD(x, {shift}); b = LOG(a); c = NEG(b); out c");
    assert_eq!(compare(&model("0.0"), &model("0.0")).worst, None);
    let errors = compare(&model("2.0"), &model("0.0"));
    assert_eq!((worst(&errors).0, errors.layers[2].total_snr_db), ("a", -200.0));
    let root = |op| format!("in x: f32[64]; a = NEG(x); b = {op}(a); out b");
    assert_eq!(worst(&compare(&root("ABS"), &root("LOG"))), ("b", NotFinite));
}

#[test]
fn indices_and_bools_are_compared_and_shapes_are_not() {
    let model = |limit| {
        format!(
            "in x: f32[4,8]; s = SHAPE(x) out_type=INT32; r = RESHAPE(x, s); i = ARG_MAX(r, 1) output_type=INT32; m = LESS(r, {limit}); out i, m"
        )
    };
    let errors = compare(&model("0.0"), &model("0.5"));
    assert_eq!((&own(&errors)[..2], worst(&errors).0), (&[("r", 200.0), ("i", 200.0)][..], "m"));
}

#[test]
fn another_layout_is_no_error_even_where_the_shapes_are_equal() {
    for shape in ["1,2,3,4", "1,3,3,3"] {
        let a = format!(
            "in x: f32[{shape}]; t = TRANSPOSE(x, [0,3,1,2]); y = TANH(t); z = TRANSPOSE(y, [0,2,3,1]); w = EXP(z); out w"
        );
        let errors = compare(&a, &format!("in x: f32[{shape}]; y = TANH(x); w = EXP(y); out w"));
        assert_eq!(own(&errors), [("y", 200.0), ("w", 200.0)]);
    }
}

#[test]
fn a_scale_that_moved_across_a_tensor_unpairs_it() {
    let model = |first, second| {
        format!("in x: f32[64]; a = MUL(x, {first}); b = RELU(a); c = MUL(b, {second}); out c")
    };
    let errors = compare(&model("2.0", "8.0"), &model("4.0", "4.0"));
    assert_eq!((own(&errors), &errors.layers[0].operators_b[..]), (vec![("c", 200.0)], &[0, 1, 2][..]));
}

#[test]
fn an_operator_that_only_one_model_has_is_named_even_at_the_end() {
    let errors = compare("in x: f32[64]; a = EXP(x); out a", "in x: f32[64]; a = EXP(x); b = TANH(a); out b");
    assert_eq!(worst(&errors), ("b", Unexplained));
    assert!(
        errors.layers[1].cause.as_ref().unwrap().message.ends_with("A has no operator here, and B has TANH.")
    );
}

#[test]
fn a_run_that_stops_keeps_the_layers_before() {
    let model = "in x: f32[8]; a = EXP(x); b: f32[8] = CUSTOM:Mystery(a); c = NEG(b); out c";
    let errors = compare(model, model);
    assert_eq!(own(&errors), [("a", 200.0)]);
    assert!(errors.stopped.unwrap().contains("Mystery"));
}

#[test]
fn each_run_has_its_own_variables_and_each_input_starts_afresh() {
    let model =
        "in x: f32[1,4]; const w: f32[3,4] = random; const r: f32[3,3] = random; const b: f32[3] = random
                 var h: f32[1,3]; y = RNN(x, w, r, b, h) act=TANH; out y";
    let errors = finish(Comparison::of([model; 2].map(open)).unwrap().layers(0).unwrap(), 2);
    assert_eq!((own(&errors), errors.layers[0].total_snr_db, errors.runs), (vec![("y", 200.0)], 200.0, 2));
}

#[test]
fn the_original_is_compared_with_a_step_by_id() {
    let mut model = open(&float_model());
    model.optimize(&Settings::default()).unwrap();
    let errors = finish(model.latest().layers(0).unwrap(), 1);
    assert_eq!(own(&errors), [("x1", 200.0), ("x2", 200.0), ("x3", 200.0)]);
    assert_eq!((errors.layers[2].operators_a.len(), errors.layers[2].operators_b.len()), (2, 1));
}
