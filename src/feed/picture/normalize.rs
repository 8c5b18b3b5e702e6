//! Which real numbers pixels become, and why. A wrong choice is the commonest cause of a wrong answer.

use itertools::Itertools;

use crate::feed::input::Input;
use crate::feed::{ChannelOrder, Normalization, Preprocessing, Result, short, unusable};
use crate::schema::DType;

/// How far the ends of a calibrated range may lie from those of the normalization behind it, as a share of the range.
const CALIBRATION_SLACK: f32 = 0.15;
/// The same, for a range that differs only by the rounding of its zero point.
const ROUNDING_SLACK: f32 = 1.5 / 255.0;
/// The means that Caffe subtracts from red, green and blue, as Keras's ResNet and VGG still do.
const CAFFE_MEANS: [f32; 3] = [123.68, 116.779, 103.939];
/// Its range is near that of a plain INT8, which must not pass for it.
const CAFFE_SLACK: f32 = 0.05;

/// The mean and deviation of each channel.
pub fn terms(
    input: &Input,
    choices: &Preprocessing,
    channels: usize,
    notes: &mut Vec<String>,
) -> Result<Vec<(f32, f32)>> {
    let (normalization, why) = match &choices.normalization {
        // As torchvision states them. Nobody divides pixels of 0 to 255 by less than 1.
        Some(Normalization::Custom { mean, deviation })
            if mean.iter().chain(deviation).all(|term| term.abs() < 1.0) =>
        {
            let [mean, deviation] =
                [mean, deviation].map(|terms| terms.iter().map(|term| term * 255.0).collect());
            (Normalization::Custom { mean, deviation }, "as chosen for pixels of 0 to 1")
        }
        Some(chosen) => (chosen.clone(), "as chosen"),
        None => default(input, channels, choices.channels),
    };
    let Some((mut terms, (low, high))) = normalization.of_channels(channels).zip(normalization.range())
    else {
        return unusable(format!(
            "The normalization needs one mean and one deviation, or one for each channel, of which input {} has \
             {channels}. All must be finite, and no deviation 0.",
            input.label
        ));
    };
    if normalization == Normalization::ImageNet && choices.channels == ChannelOrder::Bgr {
        terms.reverse();
    }
    let listed = |term: fn(&(f32, f32)) -> f32| match terms.iter().map(term).all_equal_value() {
        Ok(only) => short(only),
        Err(_) => format!("[{}]", terms.iter().map(term).map(short).join(", ")),
    };
    let (mean, deviation, low, high) =
        (listed(|term| term.0), listed(|term| term.1), short(low), short(high));
    notes.push(format!("Normalized to {low}..{high} by (pixel - {mean}) / {deviation}, {why}."));
    Ok(terms)
}

fn default(input: &Input, channels: usize, order: ChannelOrder) -> (Normalization, &'static str) {
    let (expected, family) = (&input.expected, input.family());
    let has = |dtype| family.iter().any(|(tensor, _)| tensor.dtype == dtype);
    let stated = expected.normalization.clone().filter(|stated| stated.of_channels(channels).is_some());
    let stated = stated.map(|stated| (stated, "as the model's metadata says"));
    match family.iter().find(|(tensor, _)| tensor.dtype.is_integer() && !tensor.is_quantized()) {
        Some((plain, _)) if plain.dtype == DType::I8 => {
            return (across((-128.0, 127.0)), "the range of INT8");
        }
        Some(_) => return (Normalization::ZeroTo255, "since the input holds plain integers"),
        None => {}
    }
    let Some(range) = expected.range else {
        return stated.unwrap_or(match expected.takes_bytes {
            true => (Normalization::ZeroTo255, "since the model scales pixels down itself"),
            false => (Normalization::ZeroToOne, "which is only the usual choice: the model does not say"),
        });
    };
    let fits = |normalization: &Normalization, slack| spans(normalization, range, slack, has(DType::I16));
    let quantized = (across(range), "the input's quantized range");
    match stated {
        // Rounding would move half of the pixels by a step, and the Task Library feeds bytes as they are.
        Some((stated, _))
            if has(DType::U8) && (fits(&stated, ROUNDING_SLACK) || !fits(&stated, CALIBRATION_SLACK)) =>
        {
            return quantized;
        }
        Some(stated) => return stated,
        None => {}
    }
    let mut mean = CAFFE_MEANS.to_vec();
    if order == ChannelOrder::Bgr {
        mean.reverse();
    }
    let caffe = Normalization::Custom { mean, deviation: vec![1.0] };
    if channels == 3 && fits(&caffe, CAFFE_SLACK) {
        return (caffe, "since the input's quantized range is Caffe's, whose models mostly take BGR");
    }
    use Normalization::{ImageNet, MinusOneToOne, ZeroTo255, ZeroToOne};
    let mut usual = [MinusOneToOne, ZeroToOne, ZeroTo255, ImageNet].into_iter();
    match usual.find(|usual| usual.of_channels(channels).is_some() && fits(usual, CALIBRATION_SLACK)) {
        Some(usual) if usual == ImageNet || has(DType::I16) || !fits(&usual, ROUNDING_SLACK) => {
            (usual, "the usual choice that is nearest to the input's quantized range")
        }
        _ => quantized,
    }
}

/// Black becomes the low end, and white the high one.
fn across((low, high): (f32, f32)) -> Normalization {
    let deviation = 255.0 / (high - low);
    Normalization::Custom { mean: vec![-low * deviation], deviation: vec![deviation] }
}

/// Whether calibration on pictures so normalized would give this range. That of INT16 is symmetric.
fn spans(normalization: &Normalization, (low, high): (f32, f32), slack: f32, is_symmetric: bool) -> bool {
    normalization.range().is_some_and(|(mut least, mut greatest)| {
        if is_symmetric {
            greatest = greatest.max(-least);
            least = -greatest;
        }
        (least - low).abs().max((greatest - high).abs()) <= slack * (greatest - least)
    })
}
