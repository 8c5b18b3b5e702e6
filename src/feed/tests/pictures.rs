use png::ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};

use super::expected::Expected;
use super::files::{exif, jpeg, npy, png};
use super::*;

const ANY_SIZE: &str = "u8[1,?,?,3]";

fn grey(size: [u32; 2], bytes: &[u8]) -> Feed {
    file("a", &png(size, Grayscale, 8, bytes, None))
}

fn with(preprocessing: Preprocessing, feed: Feed) -> Feed {
    Feed { preprocessing, ..feed }
}

#[test]
fn every_kind_of_png_becomes_rgb() {
    for (colour, bits, bytes, rgb) in [
        (Rgba, 8, &[7, 8, 9, 0][..], [7.0, 8.0, 9.0]),
        (Rgb, 16, &[7, 7, 8, 8, 9, 9], [7.0, 8.0, 9.0]),
        (Indexed, 1, &[0x80], [7.0, 8.0, 9.0]),
        (GrayscaleAlpha, 8, &[7, 1], [7.0; 3]),
        (Grayscale, 1, &[0x80], [255.0; 3]),
    ] {
        assert_eq!(numbers(ANY_SIZE, &file("a", &png([1, 1], colour, bits, bytes, None))), rgb);
    }
}

#[test]
fn a_picture_is_turned_upright() {
    let upright = ["123456", "321654", "654321", "456123", "142536", "415263", "635241", "362514"];
    for (orientation, digits) in (1..).zip(upright) {
        let bytes = png([3, 2], Grayscale, 8, b"123456", Some(exif(orientation)));
        let array = fed("u8[1,?,?,1]", &file("a", &bytes)).array;
        assert_eq!(
            (array.bytes(), array.shape()[1]),
            (digits.as_bytes(), if orientation < 5 { 2 } else { 3 })
        );
    }
    assert_eq!(numbers("u8[1,16,8,1]", &file("a", &jpeg())), [[128.0; 64], [228.0; 64]].concat());
}

#[test]
fn resizing_averages_crops_or_pads() {
    let row = |resize| with(Preprocessing { resize, ..Default::default() }, grey([4, 1], &[0, 70, 140, 210]));
    // A triangle of radius 2 weighs the three pixels under it 3, 3 and 1.
    assert_eq!(numbers("u8[1,1,2,1]", &row(Resize::Stretch)), [50.0, 160.0]);
    assert_eq!(numbers("u8[1,1,2,1]", &row(Resize::Crop)), [70.0, 140.0]);
    assert_eq!(numbers("u8[1,3,2,1]", &row(Resize::Letterbox)), [0.0, 0.0, 50.0, 160.0, 0.0, 0.0]);
    assert_eq!(numbers("u8[1,4,1,1]", &grey([1, 2], &[0, 100])), [0.0, 25.0, 75.0, 100.0]);
}

#[test]
fn the_shape_decides_the_layout() {
    let source =
        FeedSource::Pixels(Pixels { width: 2, height: 1, rgba: vec![1, 2, 3, 255, 4, 5, 200, 255].into() });
    let feed = Feed { source, ..file("a", &[]) };
    assert_eq!(numbers("u8[1,3,?,?]", &feed), [1.0, 4.0, 2.0, 5.0, 3.0, 200.0]);
    // 0.299 × 4 + 0.587 × 5 + 0.114 × 200 is 26.9.
    assert_eq!(numbers("u8[2,1,2,1]", &feed), [2.0, 27.0, 2.0, 27.0]);
    assert_eq!(fed("u8[?,784]", &feed).array.shape(), [1, 784]);
    refused("f32[1,10]", &feed, "The picture is 2×1, but input \"x\" is FLOAT32 1×10");
    let bgr = with(Preprocessing { channels: ChannelOrder::Bgr, ..Default::default() }, feed);
    assert_eq!(numbers("u8[1,2,3]", &bgr), [3.0, 2.0, 1.0, 200.0, 5.0, 4.0]);
}

#[test]
fn normalization_is_chosen_or_stated_or_follows_from_the_range() {
    let feed = || grey([3, 1], &[0, 204, 255]);
    let of = |form: &str| numbers(&form.replace("[]", "[1,1,3,1]"), &feed());
    assert_eq!(of("f32[]"), [0.0, 0.8f32.into(), 1.0]);
    assert_eq!(of("u8[]@0.0078125,128"), [0.0, 204.0, 255.0]);
    assert_eq!(of("i8[]@1,-128"), [-128.0, 76.0, 127.0]);
    assert_eq!(of("i16[]@0.0078125,0"), [0.0, 204.0 * 128.0, 255.0 * 128.0]);
    // Red under ImageNet's normalization is (204 - 123.675) / 58.395, which is 73.7 steps.
    assert_eq!(numbers("i8[1,1,3,3]@0.018658,-14", &feed())[3], 74.0 - 14.0);

    let halved = Some(Normalization::Custom { mean: vec![4.0], deviation: vec![2.0] });
    let stated = || Expected { normalization: halved.clone(), ..Expected::default() };
    assert_eq!(numbers_if(stated(), "f32[1,1,3,1]", feed()), [-2.0, 100.0, 125.5]);
    let chosen = Preprocessing { normalization: Some(Normalization::ZeroTo255), ..Default::default() };
    assert_eq!(numbers_if(stated(), "f32[1,1,3,1]", with(chosen, feed())), [0.0, 204.0, 255.0]);
    let bytes = file("a", &npy("|u1", "(1, 1)", &[204]));
    assert_eq!(
        numbers("f32[1,1,1,1]", &with(Preprocessing { normalization: halved, ..Default::default() }, bytes)),
        [100.0]
    );

    let rescaling = state("in x: f32[1,1,3,1]; y = MUL(x, 0.00392); out y");
    assert_eq!(prepare(&rescaling, 0, &[feed()]).unwrap()[0].array.numbers().unwrap(), [0.0, 204.0, 255.0]);
}

#[test]
fn a_batch_or_a_row_of_pixels_is_normalized_where_it_lies() {
    let pixels = |shape: &str, bytes: &[u8], mean: &[f32], channels: ChannelOrder| {
        let normalization = Some(Normalization::Custom { mean: mean.to_vec(), deviation: vec![2.0] });
        let choices = Preprocessing { normalization, channels, ..Default::default() };
        with(choices, file("a", &npy("|u1", shape, bytes)))
    };
    let batch = |order| pixels("(2, 1, 1, 3)", &[10, 20, 30, 40, 50, 60], &[0.0, 2.0, 4.0], order);
    assert_eq!(numbers("f32[?,1,1,3]", &batch(ChannelOrder::Rgb)), [5.0, 9.0, 13.0, 20.0, 24.0, 28.0]);
    assert_eq!(numbers("f32[?,1,1,3]", &batch(ChannelOrder::Bgr)), [15.0, 9.0, 3.0, 30.0, 24.0, 18.0]);
    let bytes: Vec<u8> = (0..64).collect();
    let halves: Vec<f64> = bytes.iter().map(|&byte| f64::from(byte) / 2.0).collect();
    assert_eq!(numbers("f32[1,64]", &pixels("(1, 64)", &bytes, &[0.0], ChannelOrder::Rgb)), halves);
}

#[test]
fn a_float_twin_takes_the_quantized_ones_size_and_range() {
    let [floats, bytes] = of_pair(["f32[1,?,?,1]", "i8[1,1,1,1]@0.0078125,0"], &[grey([2, 1], &[192, 192])]);
    assert_eq!((floats, bytes), (vec![0.5], vec![64.0]));
}

#[test]
fn a_picture_that_is_cut_short_or_vast_is_refused() {
    let (mut jpeg, png) = (jpeg(), png([2, 1], Grayscale, 8, &[1, 2], None));
    refused(ANY_SIZE, &file("a", &jpeg[..jpeg.len() - 4]), "cut short");
    refused(ANY_SIZE, &file("a", &png[..45]), "cut short");
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..][..4].fill(0xf0);
    refused(ANY_SIZE, &file("a", &jpeg), "61680×61680, past the limit");
    refused("f32[999999,999,1,1]", &file("a", &png), "past the limit");
}
