use std::f64::consts::TAU;

use bytemuck::cast_slice;

use super::expected::Expected;
use super::files::wav;
use super::*;

#[test]
fn every_kind_of_sample_has_a_full_scale_of_one() {
    for bytes in [
        wav(1, 1, 8000, 8, &[192, 0]),
        wav(1, 1, 8000, 16, cast_slice(&[16384i16, -32768])),
        wav(1, 1, 8000, 24, &[0, 0, 64, 0, 0, 128]),
        wav(1, 1, 8000, 32, cast_slice(&[1 << 30, i32::MIN])),
        wav(3, 1, 8000, 64, cast_slice(&[0.5f64, -1.0])),
        wav(3, 2, 8000, 32, cast_slice(&[1f32, 0.0, -1.0, -1.0])),
    ] {
        assert_eq!(numbers("f32[1,3]", &file("a", &bytes)), [0.5, -1.0, 0.0]);
        assert_eq!(numbers("i16[?,?]", &file("a", &bytes)), [16384.0, -32768.0]);
    }
}

#[test]
fn stereo_stays_apart_if_the_input_has_two_channels() {
    let feed = file("a", &wav(1, 2, 8000, 16, cast_slice(&[1i16, 2, 3, 4, 5, 6, 7, 8])));
    assert_eq!(numbers("i16[1,3,2]", &feed), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(numbers("i16[1,2,3]", &feed), [1.0, 3.0, 5.0, 2.0, 4.0, 6.0]);
    refused("f32[1,49,10,1]", &feed, "which is no waveform");
    refused("f32[8]", &file("a", &wav(2, 1, 8000, 16, &[0; 8])), "compressed");
}

#[test]
fn resampling_keeps_a_low_tone_and_drops_one_that_would_alias() {
    let tone = |hertz: f64, at: usize, rate: f64| (TAU * hertz * at as f64 / rate).sin();
    let both: Vec<_> = (0..900).map(|at| tone(440.0, at, 44100.0) + tone(7000.0, at, 44100.0)).collect();
    let stated = Expected { sample_rate: Some(8000), ..Expected::default() };
    let samples = numbers_if(stated, "f32[100]", file("a", &wav(3, 1, 44100, 64, cast_slice(&both))));
    for (at, sample) in samples.iter().enumerate().skip(16) {
        assert!((sample - tone(440.0, at, 8000.0)).abs() < 1e-3, "{at}");
    }
}
