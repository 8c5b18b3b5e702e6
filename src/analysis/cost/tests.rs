use super::summary::figure;
use super::{CostCounter, SavingsTracker};
use crate::infer::{Assumptions, Dim};
use crate::passes::{self, Driver, Plan, State};
use crate::schema::Format;

fn state(model: &str) -> State {
    let model = crate::assemble::typed_model(model).unwrap();
    State { facts: crate::ops::infer(&model, Assumptions::default()), model }
}

fn count(state: &State) -> super::SubgraphCost {
    CostCounter::of(state, 0).unwrap().count()
}

#[track_caller]
fn macs(model: &str, expected: impl ToString) {
    assert_eq!(count(&state(model)).total.macs.to_string(), expected.to_string());
}

#[track_caller]
fn parameters(model: &str, expected: i64) {
    assert_eq!(count(&state(model)).total.parameters, expected);
}

#[track_caller]
fn peak(model: &str, expected: &[&str]) {
    let candidates: Vec<_> = count(&state(model)).peak.0.iter().map(Dim::to_string).collect();
    assert_eq!(candidates, expected);
}

#[test]
fn convolutions_count_every_tap() {
    let conv = "in w: f32[2,3,3,3]; y = CONV_2D(x, w, [0.0,0.0])";
    macs(&format!("in x: f32[1,8,6,3]; {conv} stride=2"), 4 * 3 * 2 * 27);
    macs(&format!("in x: f32[1,8,6,6]; {conv} padding=VALID"), 6 * 4 * 2 * 27);
    macs(&format!("in x: f32[?,8,6,3]; {conv}"), format!("{} * N", 8 * 6 * 2 * 27));
    macs("in x: f32[1,8,8,1]; in w: f32[1,3,5,2]; y = DEPTHWISE_CONV_2D(x, w, [0.0,0.0])", 64 * 2 * 15);
    macs("in x: f32[1,4,4,3]; in w: f32[2,3,3,3]; y = TRANSPOSE_CONV([1,8,8,2], w, x) stride=2", 16 * 54);
    macs("in x: f32[1,4,5,6,3]; in w: f32[2,3,3,3,7]; y = CONV_3D(x, w, _)", 120 * 7 * 54);
    macs(
        "in x: f32[1,2,3,4,3]; in w: f32[2,2,2,5,3]; y = CONV_3D_TRANSPOSE([1,3,4,5,5], w, x) padding=VALID",
        24 * 120,
    );
    macs(
        "in x: f32[1,5,4]; in w: f32[3,2,6]; y = STABLEHLO_CONVOLUTION(x, w) input_feature_dimension=2 \
         input_spatial_dimensions=[1] kernel_input_feature_dimension=1 kernel_output_feature_dimension=2 \
         kernel_spatial_dimensions=[0] output_feature_dimension=2 output_spatial_dimensions=[1] \
         batch_group_count=1 feature_group_count=2",
        3 * 6 * 6,
    );
}

#[test]
fn matrix_products_count_their_depth() {
    macs("in x: f32[2,3,4]; in w: f32[5,4]; y = FULLY_CONNECTED(x, w, _)", 6 * 5 * 4);
    macs("in a: f32[7,1,3,2]; in b: f32[4,3,5]; y = BATCH_MATMUL(a, b) adj_x=true", 7 * 4 * 2 * 5 * 3);
    macs("in a: f32[2,3]; in b: f32[5,3]; y = BATCH_MATMUL(a, b) adj_y=true", 2 * 5 * 3);
    macs(
        "in a: f32[2,3]; in b: f32[5,3]; y = STABLEHLO_DOT_GENERAL(a, b) lhs_contracting_dimensions=[1] rhs_contracting_dimensions=[1]",
        2 * 5 * 3,
    );
    macs(
        "in x: f32[40,3]; in s: f32[16]; in b: i32[16,2]; y = BCQ_FULLY_CONNECTED(x, s, b, _, [[2,5],[3,2]])",
        7 * 3 * 40,
    );
    macs(
        "in x: f32[1,3,16]; in w: f32[16,16]; in t: f32[1,3,8]; in m: f32[1,1,3,32]; in k: f32[1,32,2,8]; y = ATTENTION(x, w, w, w, w, t, t, m, k, k, i64[0])",
        3 * (4 * 256 + 2 * 2 * 8 * 32),
    );
}

#[test]
fn recurrent_layers_apply_their_matrices_at_each_step() {
    let rnn = "const w: f32[4,3] = 1; const r: f32[4,4] = 1; const b: f32[4] = 1; var h: f32[2,4]";
    macs(&format!("{rnn}; in x: f32[2,3]; y = RNN(x, w, r, b, h)"), 2 * 28);
    macs(&format!("{rnn}; in x: f32[2,7,3]; y = UNIDIRECTIONAL_SEQUENCE_RNN(x, w, r, b, h)"), 14 * 28);
    let both = format!(
        "{rnn}; in x: f32[2,7,3]; y, z = BIDIRECTIONAL_SEQUENCE_RNN(x, w, r, b, h, w, r, b, h, x, w, w)"
    );
    macs(&both, 14 * 2 * 40);
    parameters(&both, 12 + 16 + 4);
    macs(
        "in x: f32[2,3]; in f: f32[8,3]; in t: f32[8,5]; var s: f32[2,40]; y = SVDF(x, f, t, _, s) rank=2",
        2 * 64,
    );
    macs(
        "in x: f32[7,1,3]; in r: f32[12,4]; in w: f32[12,3]; in b: f32[12]; in s: f32[1,4]; y = GRU(x, r, b, w, b, s)",
        7 * 84,
    );

    let lstm =
        "in w: f32[4,3]; in r: f32[4,5]; in b: f32[4]; in p: f32[5,4]; var h: f32[2,5]; var c: f32[2,4]";
    let (cell, coupled) = (
        "w, w, w, w, r, r, r, r, b, b, b, b, b, b, b, p, _",
        "_, w, w, w, _, r, r, r, _, _, _, _, b, b, b, p, _",
    );
    macs(&format!("{lstm}; in x: f32[2,3]; y = LSTM(x, {cell}, h, c)"), 2 * (4 * 32 + 20));
    macs(
        &format!("{lstm}; in x: f32[2,7,3]; y = UNIDIRECTIONAL_SEQUENCE_LSTM(x, {coupled}, h, c)"),
        14 * (3 * 32 + 20),
    );
    macs(
        &format!(
            "{lstm}; in x: f32[7,2,3]; y, z = BIDIRECTIONAL_SEQUENCE_LSTM(x, {cell}, {coupled}, h, c, h, c, x, w, w, w, w, _, w, w, w)"
        ),
        14 * (7 * 32 + 2 * 20 + 7 * 12),
    );
    macs(
        "in x: f32[2,3]; in h: f32[2,4]; in w: f32[16,7]; in b: f32[16]; y, s, j, g = LSTM(x, h, w, b, h) kernel_type=BASIC act=TANH",
        2 * 16 * 7,
    );
}

#[test]
fn what_cannot_be_counted_is_unknown() {
    macs("in x: f32[2000000000,2000000000]; y = BATCH_MATMUL(x, x)", "?");
    macs("in x: f32[2,3]; y = BATCH_MATMUL(x, x)", "?");
    macs("in x: f32[2,2]; a = CUSTOM:Mystery(x); y = BATCH_MATMUL(a, x)", "?");
    peak("in x: string[2]; y = RESHAPE(x, [1,2]); out y", &["?"]);
}

#[test]
fn parameters_are_stored_weights_each_once() {
    let start =
        "in x: f32[1,4]; const half: f16[4,4] = 1; wide = DEQUANTIZE(half); w = TRANSPOSE(wide, [1,0])";
    parameters(&format!("{start}; y = FULLY_CONNECTED(x, w, _); z = BATCH_MATMUL(y, wide)"), 16);
    parameters("in x: f32[2]; a = MUL(x, [1.0,2.0]); y = ADD(a, 0.5)", 3);
    parameters("in i: i32[2]; const table: f32[9,3] = 1; y = GATHER(table, i); z = MEAN(y, [0])", 27);
    parameters("in x: f32[2]; s = SHAPE(x); t = MUL(s, 2); a = PADV2(x, [[1,1]], 0.5); y = RESHAPE(a, t)", 0);
    parameters(
        "in x: i8[1,2]@1,0; const w: i8[3,2]@1,0 = 1; y: i8[1,3]@1,0 = FULLY_CONNECTED(x, w, [1,2,3])",
        9,
    );
}

#[test]
fn a_tensor_lives_from_its_writer_to_its_last_reader() {
    peak("in x: f32[10]; a = ABS(x); b = NEG(a); y = EXP(b); out y", &["80"]);
    peak("in x: f32[10]; a = ABS(x); b = NEG(a); y = ADD(b, x); out y", &["120"]);
    peak("in x: f32[10]; a = ABS(x); b = NEG(a); y = EXP(b); out y, a", &["120"]);
    peak("in x: f32[10]; const c: f32[10] = 1; y = ADD(x, c); out y", &["80"]);
    peak("in x: i4[3]; out x", &["2"]);
}

#[test]
fn a_symbolic_peak_keeps_only_what_may_be_largest() {
    peak("in x: f32[?,10]; a = ABS(x); b = SUM(a, [1]); y = NEG(b); out y", &["80 * N"]);
    peak("in x: f32[?]; a = SUM(x, [0]); y = BROADCAST_TO(a, [100]); out y", &["4 * N + 4", "404"]);
    let halved = "in x: f32[1,?,?,1]; a = ABS(x); b = MAX_POOL_2D(a) filter=2 stride=2; y = NEG(b); out y";
    peak(halved, &["8 * H * W"]);
}

#[test]
fn omissions_are_named() {
    let state = state(
        "in x: f32[2]; a: f32[2] = CUSTOM:Mystery(x, [1.0]); y = CALL(a) subgraph=1; out y; graph inner; in p: f32[2]; out p",
    );
    let text = CostCounter::of(&state, 0).unwrap().omissions(&count(&state)).join(" ");
    assert!(text.contains("operators Mystery.") && text.contains("subgraphs 1 \"inner\"."), "{text}");
}

#[test]
fn each_step_saves_the_difference_between_the_totals() {
    let shared = "in x: f32[1,2]; const w: f32[2,2] = random; t = TRANSPOSE(w, [1,0]); a = FULLY_CONNECTED(x, t, _); \
                  b = MUL(a, [2.0,3.0]); y = FULLY_CONNECTED(b, t, _); z = BATCH_MATMUL(y, w); out z";
    let default = passes::select(&["default".into()]).unwrap();
    let examples = passes::catalog().map(|pass| (vec![pass], pass.example));
    for (passes, model) in examples.chain([(default, shared)]) {
        let start = state(model);
        let (mut tracker, mut before) = (SavingsTracker::new(&start), count(&start));
        let mut driver = Driver::new(start, Plan::new(passes, Format::Circle, 0));
        while let Some(step) = driver.next() {
            let (saved, after) = (tracker.follow(driver.state(), &step), count(driver.state()));
            let (old, new) = (&before.total, &after.total);
            assert_eq!(saved.operators, before.order.len() as i64 - after.order.len() as i64, "{model}");
            let known =
                |change: Dim| if model.contains("CUSTOM") && change != 0 { Dim::Unknown } else { change };
            assert_eq!(saved.macs, figure(&known(&old.macs - &new.macs)), "{model}");
            assert_eq!(saved.parameters, figure(&known(&old.parameters - &new.parameters)), "{model}");
            assert_eq!(saved.written_bytes, figure(&(&old.written_bytes - &new.written_bytes)), "{model}");
            before = after;
        }
    }
}
