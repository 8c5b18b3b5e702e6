//! Sound as an input: mixed, resampled, cut or padded, and scaled.

mod wav;

use std::f64::consts::PI;

pub use wav::Wav;

use super::input::{Input, Sizes};
use super::{Result, array, unusable};
use crate::schema::DType;
use crate::tensor::Array;

/// Of all channels, in the part of the file that is read, and in the input.
const MAX_SAMPLES: usize = 1 << 26;
/// How many zero crossings of the resampling filter lie on each side of a sample.
const CROSSINGS: f64 = 16.0;

/// Where an input has its time and its channels.
pub struct Form {
    time_axis: usize,
    channels: usize,
    /// Without one, several channels are interleaved along the time axis.
    channel_axis: Option<usize>,
}

impl Form {
    /// `None` unless the input has one long axis, and at most one more for channels.
    pub(super) fn of(input: &Input, sizes: &Sizes) -> Option<Form> {
        let (shape, dtype) = (sizes.shape(&input.dims), input.tensor.dtype);
        let stated = input.expected.audio_channels.map(|channels| channels as usize);
        let is_dynamic = |&axis: &usize| sizes.known(&input.dims[axis]).is_none();
        let longest = (0..shape.len()).max_by_key(|&axis| shape[axis]);
        let long = longest.filter(|&axis| shape[axis] > stated.unwrap_or(2));
        let time_axis = long.or_else(|| (0..shape.len()).rfind(is_dynamic))?;
        let others: Vec<_> = (0..shape.len()).filter(|&axis| axis != time_axis && shape[axis] != 1).collect();
        let (channels, channel_axis) = match others[..] {
            [] => (
                stated
                    .filter(|&channels| is_dynamic(&time_axis) || shape[time_axis].is_multiple_of(channels))
                    .unwrap_or(1),
                None,
            ),
            [axis] if shape[axis] == stated.unwrap_or(2) => (shape[axis], Some(axis)),
            _ => return None,
        };
        // A waveform swings below zero, unlike the energies of a spectrogram.
        let swings = input.expected.range.is_none_or(|(low, _)| low < 0.0);
        (swings && (dtype.is_float() || dtype.is_integer())).then_some(Form {
            time_axis,
            channels,
            channel_axis,
        })
    }
}

pub fn fitted(wav: &Wav, input: &Input, sizes: &Sizes, notes: &mut Vec<String>) -> Result<Array> {
    let Some(Form { time_axis, channels, channel_axis }) = Form::of(input, sizes) else {
        return unusable(format!(
            "The file holds {} samples of sound, but {}, which is no waveform. If the model takes a spectrogram, \
             compute that and feed it as an array.",
            wav.frames(),
            input.described()
        ));
    };
    let rate = input.expected.sample_rate.unwrap_or(wav.rate);
    let step = f64::from(wav.rate) / f64::from(rate);
    let available = (wav.frames() as f64 / step).ceil() as usize;
    let interleaved = if channel_axis.is_some() { 1 } else { channels };
    let frames = sizes.known(&input.dims[time_axis]).map_or(available, |length| length / interleaved);
    let needed = wav.frames().min(((frames as f64 + CROSSINGS) * step + CROSSINGS).ceil() as usize);
    if frames.saturating_mul(channels).max(needed.saturating_mul(wav.channels)) > MAX_SAMPLES {
        return unusable(format!("The sound is past the limit of {MAX_SAMPLES} samples."));
    }
    let mut tracks = tracks(&wav.read(needed)?, wav.channels, channels, notes);
    notes.push(match input.expected.sample_rate {
        None => "Kept the sample rate, since the model states none.".into(),
        Some(_) if rate == wav.rate => "The sample rate is the one that the metadata states.".into(),
        Some(_) => {
            tracks.iter_mut().for_each(|track| *track = resampled(track, step, frames.min(available)));
            format!("Resampled to {rate} Hz, as the metadata says.")
        }
    });
    notes.extend((frames < available).then(|| format!("Cut to the first {frames} samples.")));
    notes.extend((frames > available).then(|| format!("Padded with silence to {frames} samples.")));
    let (offset, scale) = match input.tensor.dtype {
        dtype if dtype.is_float() || input.tensor.is_quantized() => (0.0, 1.0),
        DType::I8 => (0.0, 128.0),
        DType::U8 => (128.0, 128.0),
        _ => (0.0, 32768.0),
    };
    notes.push(format!("Full scale is {}..{}.", offset - scale, offset + scale));
    let is_planar = channel_axis.is_some_and(|axis| axis < time_axis);
    let real = |at: usize| {
        let (channel, frame) =
            if is_planar { (at / frames, at % frames) } else { (at % channels, at / channels) };
        offset + scale * tracks[channel % tracks.len()].get(frame).unwrap_or(&0.0)
    };
    let mut shape = sizes.shape(&input.dims);
    shape[time_axis] = frames * interleaved;
    array::from_reals(&(0..frames * channels).map(real).collect::<Vec<_>>(), &shape, input, notes)
}

/// Each channel by itself if there are as many as are wanted, and otherwise their mean.
fn tracks(interleaved: &[f32], given: usize, wanted: usize, notes: &mut Vec<String>) -> Vec<Vec<f32>> {
    let frames = || interleaved.chunks_exact(given);
    if given == wanted {
        return (0..given).map(|channel| frames().map(|frame| frame[channel]).collect()).collect();
    }
    notes.extend((given > 1).then(|| "Mixed to mono.".into()));
    notes.extend((wanted > 1).then(|| format!("Copied to {wanted} channels.")));
    vec![frames().map(|frame| frame.iter().sum::<f32>() / given as f32).collect()]
}

/// Takes a sample every `step` old ones, through a sinc in a Hann window that drops what the new rate cannot hold.
fn resampled(track: &[f32], step: f64, count: usize) -> Vec<f32> {
    let stretch = step.max(1.0);
    let sample = |at: usize| {
        let (centre, reach) = (at as f64 * step, CROSSINGS * stretch);
        let near = (centre - reach).ceil() as usize..track.len().min((centre + reach + 1.0) as usize);
        let weighted = near.map(|old| {
            let angle = PI * (old as f64 - centre) / stretch;
            let sinc = if angle == 0.0 { 1.0 } else { libm::sin(angle) / angle };
            f64::from(track[old]) * sinc * (0.5 + 0.5 * libm::cos(angle / CROSSINGS))
        });
        (weighted.sum::<f64>() / stretch) as f32
    };
    (0..count).map(sample).collect()
}
