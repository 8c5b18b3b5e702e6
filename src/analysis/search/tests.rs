use crate::api::{Inspector, Settings, Snapshot};

/// Tensors 0 to 8 are `image`, the three constants, `stem/conv`, `stem/act`, `block_1/dw`, `codes` and `boxes`.
const MODEL: &str = "
    in image: f32[?,112,112,3]
    const stem/conv2d/filter: f32[32,3,3,3] = 1
    const kernel: f32[1,3,3,32] = 1
    const bias: f32[32] = 0
    stem/conv = CONV_2D(image, stem/conv2d/filter, bias) stride=2 padding=SAME
    stem/act = RELU6(stem/conv)
    block_1/dw = DEPTHWISE_CONV_2D(stem/act, kernel, bias) stride=2 padding=SAME depth_multiplier=1 act=RELU6
    codes: i8[1,28,28,32]@0.5,0 = QUANTIZE(block_1/dw)
    boxes: u8[4] = CUSTOM:Box_Decoder(codes)
    out boxes
    graph other
    in y: f32[]
    low = RELU(y)
    out low";

fn open(model: &str) -> Inspector {
    Inspector::open(crate::assemble(model).unwrap()).unwrap()
}

fn names(inspector: &Inspector, query: &str) -> String {
    names_at(&inspector.latest(), query)
}

/// An operator reads as its result's name, and a tensor has a `t:` before its own.
fn names_at(model: &Snapshot, query: &str) -> String {
    let name = |hit| {
        let found = model.describe_hit(hit).unwrap();
        format!("{}{}", if found.op.is_some() { "" } else { "t:" }, found.name.unwrap())
    };
    model.find(query).into_iter().map(name).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(queries: &[&str], expected: &str) {
    let inspector = open(MODEL);
    for query in queries {
        assert_eq!(names(&inspector, query), expected, "{query}");
    }
}

#[test]
fn operators_come_whole_then_in_part_then_by_name() {
    check(&["conv2d", "Conv2D"], "stem/conv block_1/dw t:stem/conv2d/filter");
    check(&["CONV_2D", "tfl.conv_2d", "\u{feff}conv_2d\r\n"], "stem/conv block_1/dw");
    check(&["relu6"], "stem/act block_1/dw");
    check(&["relu"], "low stem/act block_1/dw");
    check(&["boxdecoder", "Box_Decoder", "custom", "output uint8"], "boxes");
}

#[test]
fn a_type_is_not_part_of_another() {
    check(&["int8", "i8", "INT8"], "codes");
    check(&["uint8", "u8"], "boxes");
    check(&["fp32 constant", "float constant"], "t:stem/conv2d/filter t:kernel t:bias");
}

#[test]
fn shapes_read_in_every_usual_spelling() {
    let whole =
        ["Nx56x56x32", "N×56×56×32", "[N, 56, 56, 32]", "(None, 56, 56, 32)", "n, 56, 56, 32", "-1x56x56x32"];
    check(&whole, "stem/conv stem/act");
    let parts =
        ["56x56", "56X56X32", "56 x 56", "56\u{a0}×\u{a0}56", "[?, 56", "56x", "56", "float32[?,56,56,32]"];
    check(&parts, "stem/conv stem/act");
    check(&["3x3x32", "1x3x3x32"], "t:kernel");
    check(&["scalar", "[]"], "t:y low");
    check(&["5x56", "56x32x56", "1x56x56x32"], "");
}

#[test]
fn a_whole_shape_comes_before_one_that_holds_it() {
    let inspector = open("in a: f32[2,4,6]; in b: f32[4,6]; c = ADD(a, b); out c");
    assert_eq!(names(&inspector, "4x6"), "t:b t:a c");
}

#[test]
fn symbols_and_expressions_are_found() {
    let mut inspector = open("in a: f32[1,8,8,3]; b = MAX_POOL_2D(a) stride=2 filter=2 padding=SAME; out b");
    inspector.resize([("a", "1,rows,max_len,3")]).unwrap();
    assert_eq!(names(&inspector, "rows"), "t:a b");
    assert_eq!(names(&inspector, "max_lenx3"), "t:a");
    assert_eq!(names(&inspector, "[1, (rows + 1) // 2"), "b");
    assert_eq!(names(&inspector, "1×((rows + 1) // 2)×((max_len + 1) // 2)×3 f32"), "b");
}

#[test]
fn an_index_is_an_operator_s_or_a_tensor_s() {
    check(&["#4"], "boxes t:stem/conv");
    check(&["t4"], "t:stem/conv");
    check(&["#0 relu"], "low");
    check(&["#99", "#99999999999999999999"], "");
}

#[test]
fn every_term_must_fit() {
    check(
        &["conv relu6", "relu6, 28x28", "BLOCK_1 f32", "DEPTHWISE_CONV_2D \"…ck_1/dw\"", "“block_1/dw”"],
        "block_1/dw",
    );
    check(&["conv int8", "", " ", "\"", "[", "×", "é]", "\"stem act\"", "_-"], "");
}

#[test]
fn an_operator_is_listed_once_with_the_result_that_fits() {
    let inspector = open("in a: f32[6]; p, q, r = SPLIT_V(a, [1,4,1], 0) num_splits=3; out p; out q; out r");
    assert_eq!(names(&inspector, "split [4]"), "q");
    assert_eq!(names(&inspector, "splitv"), "p");
}

#[test]
fn a_shape_that_is_only_stored_says_so() {
    let inspector = open(MODEL);
    let found = inspector.latest().describe_hit(inspector.latest().find("boxes")[0]).unwrap();
    assert_eq!(found.label.unwrap(), "4 u8 (not inferred)");
}

#[test]
fn the_shown_step_is_searched() {
    let mut inspector = open(MODEL);
    let gone = inspector.latest().find("stem/conv conv_2d")[0];
    inspector.configure(&Settings { passes: vec!["fuse-relu".into()], ..Settings::default() }).unwrap();
    inspector.timeline.find_steps(1);
    assert_eq!(names(&inspector, "conv relu6"), "stem/act block_1/dw");
    assert!(inspector.latest().describe_hit(gone).is_none());
}

#[test]
fn a_shape_may_be_as_numpy_prints_it() {
    let shapes = [
        "[ -1  56  56  32]",
        "[56 56\n 32]",
        "[N 56 56 32",
        "float32[56 56 32]",
        "array([56, 56, 32], dtype=int32)",
    ];
    check(&shapes, "stem/conv stem/act");
    check(&["[32  3  3  3]"], "t:stem/conv2d/filter");
}

#[test]
fn an_operator_is_found_by_its_earlier_names() {
    let mut inspector = open(
        "in x: f32[2]; sum = ADD(x, x); a = RELU(sum); gate = LOGISTIC(a); gap = SQUARED_DIFFERENCE(gate, x)
         sum2 = NEG(gap); out sum2",
    );
    assert_eq!(names(&inspector, "Sigmoid"), "gate");
    let passes = vec!["fuse-relu".into(), "resolve-squared-difference".into()];
    inspector.optimize(&Settings { passes, ..Settings::default() }).unwrap();
    assert_eq!(names(&inspector, "sum"), "sum2 a");
    assert_eq!(names(&inspector, "squared_difference mul"), "gap");
    assert_eq!(names_at(&inspector.at(0), "sum"), "sum sum2");
}

#[test]
fn a_place_keeps_its_name_whatever_steps_came_before() {
    const TWO: &str = "in a: f32[4]; in b: f32[4]
        c = SQUARED_DIFFERENCE(a, b); d = SQUARED_DIFFERENCE(c, b); out d";
    let lowered = |skipped: Vec<String>| {
        let mut inspector = open(TWO);
        let passes = vec!["resolve-squared-difference".into()];
        inspector.optimize(&Settings { passes, skipped, ..Settings::default() }).unwrap();
        inspector
    };
    let both = lowered(Vec::new());
    let second = lowered(vec![both.timeline.describe(0..1)[0].key.clone()]);
    let last_sub = |inspector: &Inspector| *inspector.latest().find("sub").last().unwrap();
    let (old, new) = (last_sub(&both), last_sub(&second));
    assert_ne!(old.tensor, new.tensor);
    for (is_node, old, new) in [
        (true, old.node.unwrap().0, new.node.unwrap().0),
        (false, old.tensor.unwrap().0, new.tensor.unwrap().0),
    ] {
        let name = both.latest().place_name(0, is_node, old).unwrap();
        assert_eq!(second.latest().named_place(0, &name), Some(new), "{name}");
        assert_eq!(open(TWO).latest().named_place(0, &name), None, "{name}");
    }
    assert_eq!(both.latest().place_name(0, false, 1).unwrap(), "tensor:1");
    for name in ["op:2", "op:-1", "tensor:99", "maker:0", "tensor:\"", "op", "x:1"] {
        assert_eq!(both.latest().named_place(0, name), None, "{name}");
    }
}
