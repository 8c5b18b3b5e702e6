use crate::ops::testing::check;

/// `n`, `h` and `w` are the scalars N, H and W, and `shape` is `[N, H, W, 3]`. The text must define `v`,
/// whose elements are shown as the shape of a FILL.
#[track_caller]
fn follows(text: &str, expected: &str) {
    let start = "in x: f32[?,?,?,3]; shape = SHAPE(x) out_type=INT32; n, h, w, c = UNPACK(shape) num=4";
    check(
        &format!("{start}; {text}; flat = RESHAPE(v, [-1]); y = FILL(flat, 0.0)"),
        &format!("f32 {expected}"),
    );
}

#[test]
fn moved_elements_stay_symbolic() {
    for (text, expected) in [
        ("v = PACK(w, n, 7) values_count=3", "W×N×7"),
        ("v = GATHER(shape, [2,0])", "W×N"),
        ("v = SLICE(shape, [1], [2])", "H×W"),
        ("v = STRIDED_SLICE(shape, [-2], [0], [-1])", "W×H"),
        ("v = STRIDED_SLICE(shape, [-3], [0], [1]) shrink_axis_mask=1", "H"),
        ("v = STRIDED_SLICE(shape, [0], [0], [2]) begin_mask=1 end_mask=1", "N×W"),
        ("v = CONCATENATION([5], shape)", "5×N×H×W×3"),
        ("a, v = SPLIT(0, shape) num_splits=2", "W×3"),
        ("a, v = SPLIT_V(shape, [-1,3], 0) num_splits=2", "H×W×3"),
        ("m = RESHAPE(shape, [2,2]); v = TRANSPOSE(m, [1,0])", "N×W×H×3"),
        ("a = EXPAND_DIMS(h, 0); b = TILE(a, [2]); v = PAD(b, [[0,1]])", "H×H×0"),
        ("v = REVERSE_V2(shape, [0])", "3×W×H×N"),
        ("v = GATHER_ND(shape, [[3],[1]])", "3×H"),
        ("v = SPARSE_TO_DENSE([2], [3], h, 1)", "1×1×H"),
    ] {
        follows(text, expected);
    }
}

#[test]
fn arithmetic_stays_exact() {
    for (text, expected) in [
        ("v = REDUCE_PROD(shape, [0])", "3 * N * H * W"),
        ("a = ADD(h, 1); v = FLOOR_DIV(a, 2)", "(H + 1) // 2"),
        ("a = MUL(shape, [1,2,2,1]); v = SUB(a, 1)", "(N - 1)×(2 * H - 1)×(2 * W - 1)×2"),
        ("a = DIV(-7, 2); v = NEG(a)", "3"),
        ("v = FLOOR_MOD(h, 8)", "H % 8"),
        ("v = SUB(2, 5) act=RELU", "0"),
        ("a = GREATER(h, 0); v = SELECT(a, w, 9)", "W"),
        ("a = ADD(h, 6); v = RANGE(h, a, 3)", "H×(H + 3)"),
    ] {
        follows(text, expected);
    }
}

#[test]
fn floats_are_followed_while_they_do_not_round() {
    let scaled =
        |steps: &str, expected| follows(&format!("f: f32 = CAST(h); {steps}; v: i32 = CAST(g)"), expected);
    scaled("g = MUL(f, 1.5)", "3 * H // 2");
    scaled("d = DIV(f, 3.0); g = CEIL(d)", "(H + 2) // 3");
    // 0.5, 1.5 and 2.5 round to 0, 2 and 2.
    scaled("d = DIV(f, 2.0); g = ROUND(d)", "(H + 1) // 4 + (H + 2) // 4");
    follows("g = FLOOR_DIV(1.0, 0.1); v: i32 = CAST(g)", "9");
    follows("f: f32 = CAST(c); g = MUL(f, 0.7); v: i32 = CAST(g)", "2");
}

#[test]
fn what_would_round_or_wrap_is_not_guessed() {
    for text in [
        "f: f32 = CAST(h); g = MUL(f, 0.7); v: i32 = CAST(g)",
        "v = MUL(65536, 65536)",
        "b: i8 = CAST(h); v: i32 = CAST(b)",
    ] {
        follows(text, "?");
    }
}

#[test]
fn folded_elements_stay_exact() {
    for (text, expected) in [
        ("v = UNSORTED_SEGMENT_PROD(shape, [0,2,2,-1], 3)", "N×1×(H * W)"),
        ("v = UNSORTED_SEGMENT_SUM(shape, [1,0,0,1], 2)", "(H + W)×(N + 3)"),
        ("v = UNSORTED_SEGMENT_MAX([4,7,5], [0,0,1], 2)", "7×5"),
        ("v = UNSORTED_SEGMENT_MIN([4,7,5], [0,0,1], 2)", "4×5"),
        ("v = SEGMENT_SUM(shape, [0,1,1,2])", "N×(H + W)×3"),
        ("v = CUMSUM([1,2,3], 0)", "1×3×6"),
        ("v = CUMSUM([[1,2,3],[4,5,6]], 1) exclusive=true reverse=true", "5×3×0×11×6×0"),
        ("v = SCATTER_ND([[2],[0],[2],[3]], shape, [5])", "H×0×(N + W)×3×0"),
        ("v = SIGN([5,0])", "1×0"),
        ("v = SQUARED_DIFFERENCE([2,9], 5)", "9×16"),
        ("a = RELU6([-1.0,2.0,9.0]); v: i32 = CAST(a)", "0×2×6"),
        ("a = WHERE([[0,1],[1,1]]); v: i32 = CAST(a)", "0×1×1×0×1×1"),
        ("a = GREATER([[1,0],[1,1]], 0); b = REDUCE_ALL(a, [1]); v: i32 = CAST(b)", "0×1"),
        ("v = BROADCAST_ARGS(shape, [2,1,1,1,3])", "2×N×H×W×3"),
    ] {
        follows(text, expected);
    }
}

#[test]
fn elements_move_through_margins_and_blocks() {
    for (text, expected) in [
        ("v = BROADCAST_TO(h, [2])", "H×H"),
        ("v = PADV2(shape, [[1,0]], w)", "W×N×H×W×3"),
        ("v = MIRROR_PAD(shape, [[2,1]]) mode=REFLECT", "W×H×N×H×W×3×W"),
        ("v = MIRROR_PAD(shape, [[2,1]]) mode=SYMMETRIC", "H×N×N×H×W×3×3"),
        ("v = DYNAMIC_UPDATE_SLICE(shape, [7,8], [3])", "N×H×7×8"),
        ("v = ONE_HOT([2,0], 3, h, 1) axis=0", "1×H×1×1×H×1"),
        ("a = RESHAPE([1,2,3,4,5,6,7,8], [1,2,4,1]); v = SPACE_TO_DEPTH(a) block_size=2", "1×2×5×6×3×4×7×8"),
        ("a = RESHAPE([1,2,3,4,5,6,7,8], [1,1,2,4]); v = DEPTH_TO_SPACE(a) block_size=2", "1×2×5×6×3×4×7×8"),
        (
            "a = RESHAPE([1,2,3,4,5,6], [1,2,3,1]); v = SPACE_TO_BATCH_ND(a, [2,2], [[0,0],[1,0]])",
            "0×2×1×3×0×5×4×6",
        ),
        (
            "a = RESHAPE([1,2,3,4,5,6,7,8], [4,1,2,1]); v = BATCH_TO_SPACE_ND(a, [2,2], [[0,0],[1,0]])",
            "3×2×4×7×6×8",
        ),
    ] {
        follows(text, expected);
    }
}
