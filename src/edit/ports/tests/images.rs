use super::*;
use crate::Settings;
use crate::edit::Channels;

/// Two pixels of two channels, which the filter weighs by 1 and 10.
const IMAGE: &str = "in x: f32[1,1,2,2]; const w: f32[1,1,1,2] = 1 10; y = CONV_2D(x, w, [0.0]); out y";
const POOLED: &str = "y: i8@0.02,-3 = MAX_POOL_2D(x) filter=1; out y";

fn layout(model: &str) -> Option<Channels> {
    opened(model).ports_for_edit()[0].inputs[0].channels
}

#[test]
fn the_graph_tells_the_layout_before_the_shape_does() {
    let pooled = |shape, before| {
        layout(&format!("in x: f32[{shape}]; t = {before}; y = MAX_POOL_2D(t) filter=1; out y"))
    };
    assert_eq!(pooled("1,3,8,8", "NEG(x)"), Some(Channels::Last));
    assert_eq!(pooled("1,3,3,3", "TRANSPOSE(x, [0,2,3,1])"), Some(Channels::First));
    assert_eq!(pooled("1,1,4,4", "RESHAPE(x, [1,4,4,1])"), Some(Channels::First));
    assert_eq!(pooled("4,4,2", "EXPAND_DIMS(x, 0)"), Some(Channels::Last));
    assert_eq!(pooled("1,9,3", "EXPAND_DIMS(x, 1)"), None);
    assert_eq!(layout("in x: f32[1,3,?,?]; y = NEG(x); out y"), Some(Channels::First));
    assert_refused(
        "in x: f32[1,3,8,3]; y = NEG(x); out y",
        "--channels x=first",
        "neither that nor a convolution",
    );
}

#[test]
fn channels_move_and_come_back() {
    let first = after(IMAGE, "--channels x=first");
    assert_eq!(graph(&first).tensor(TensorId(0)).shape, [1, 2, 1, 2]);
    assert_eq!(outputs(&first, &[&[1.0, 2.0, 3.0, 4.0]]), [[31.0, 42.0]]);
    assert_eq!(saved(&edited(IMAGE, "--channels x=last").unwrap()), saved(&opened(IMAGE)));
    let back =
        after(IMAGE, "--channels x=first --port-type x=int8@1,0 --channels x=last --port-type x=float32");
    assert_eq!(outline(&back), "f32 | CONV_2D | f32");
    assert_eq!(graph(&back).tensors().count(), 4);
}

#[test]
fn another_transposition_is_merged() {
    let turned = "in x: f32[1,1,2,3]; t = TRANSPOSE(x, [0,3,2,1]); y = MAX_POOL_2D(t) filter=1; out y";
    let last = after(turned, "--channels x=last");
    assert_eq!(outline(&last), "f32 | TRANSPOSE MAX_POOL_2D | f32");
    assert_eq!(outputs(&last, &[&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]]), [[0.0, 3.0, 1.0, 4.0, 2.0, 5.0]]);
}

#[test]
fn normalization_goes_with_the_other_edits_in_any_order() {
    let flags = ["--fold-normalization x=100,50/2,4", "--port-type x=uint8@1,0", "--channels x=first"];
    for flags in flags.into_iter().permutations(3) {
        let model = after(IMAGE, &flags.join(" "));
        assert_eq!(outline(&model), "u8@1,0 | DEQUANTIZE TRANSPOSE ADD MUL CONV_2D | f32");
        assert_eq!(outputs(&model, &[&[102.0, 104.0, 62.0, 66.0]]), [[31.0, 42.0]]);
    }
}

#[test]
fn the_passes_absorb_what_padding_allows() {
    let optimized = |model: &str| {
        let mut model = edited(model, "--fold-normalization x=100,50/2,4").unwrap();
        model.optimize(&Settings::default()).unwrap();
        (outline(&model), outputs(&model, &[&[102.0, 62.0, 104.0, 66.0]]).remove(0))
    };
    assert_eq!(optimized(IMAGE), ("f32 | CONV_2D | f32".into(), vec![31.0, 42.0]));
    let padded = IMAGE.replace("y = CONV_2D(x", "p = PAD(x, [[0,0],[0,0],[1,0],[0,0]]); y = CONV_2D(p");
    assert_eq!(optimized(&padded), ("f32 | ADD PAD CONV_2D | f32".into(), vec![0.0, 31.0, 42.0]));
}

#[test]
fn a_quantized_image_takes_pixels_through_one_filter() {
    let (model, fold) =
        (format!("in x: i8[1,1,2,2]@0.02,-3; {POOLED}"), "--fold-normalization x=120,100/50,60");
    let signed = after(&model, fold);
    assert_eq!(outline(&signed), "i8@1,-128 | DEPTHWISE_CONV_2D MAX_POOL_2D | i8@0.02,-3");
    // The pixels 0, 40, 170 and 220 normalize to -2.4, -1, 1 and 2.
    let expected = [[-123.0, -53.0, 47.0, 97.0]];
    assert_eq!(outputs(&signed, &[&[-128.0, -88.0, 42.0, 92.0]]), expected);
    for flags in [
        format!("{fold} --port-type x=uint8"),
        format!("--port-type x=uint8 {fold}"),
        format!("--port-type x=uint8@1,0 {fold}"),
        format!("--port-type x=float32 {fold}"),
        format!("{fold} --port-type x=float32"),
    ] {
        assert_eq!(outputs(&after(&model, &flags), &[&[0.0, 40.0, 170.0, 220.0]]), expected, "{flags}");
    }
}

#[test]
fn other_quantized_values_get_a_scale_that_holds_them() {
    let sensor = after("in x: u8[1,2]@0.5,0; y: u8@0.5,0 = RELU(x); out y", "--fold-normalization x=510/4");
    assert_eq!(outline(&sensor), "u8@4,0 | DEQUANTIZE ADD MUL QUANTIZE RELU | u8@0.5,0");
    assert_eq!(outputs(&sensor, &[&[128.0, 255.0]]), [[1.0, 255.0]]);
}

#[test]
fn unfit_numbers_are_refused() {
    assert_refused(IMAGE, "--fold-normalization x=1,2,3/1", "each of its 2 channels, not 3 and 1");
    assert_refused(IMAGE, "--fold-normalization x=1/0", "no deviation 0");
    assert_refused(IMAGE, "--add-output x --fold-normalization x=1/2", "an output too");
    assert_refused("in x: f32[1,2,2]; y = NEG(x); out y", "--fold-normalization x=1,2/1", "several axes");
}

#[test]
fn a_scale_for_each_channel_moves_with_the_channels() {
    let model = "in x: i8[1,5,5,3]@1/2/4,0,3; y: f32[1,5,5,3] = DEQUANTIZE(x); out y";
    let moved = graph(&reopened(&edited(model, "--channels x=first").unwrap()));
    let input = moved.tensor(moved.inputs()[0]);
    assert_eq!((&input.shape[..], input.quantization.as_ref().unwrap().axis), (&[1, 3, 5, 5][..], 1));
}
