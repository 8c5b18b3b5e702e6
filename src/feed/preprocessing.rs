//! What a user may choose about how a picture becomes an input.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default)]
pub struct Preprocessing {
    pub resize: Resize,
    /// By default it follows from the input's shape.
    pub layout: Option<Layout>,
    pub channels: ChannelOrder,
    /// By default it follows from the model's metadata, or else from the input's quantized range.
    pub normalization: Option<Normalization>,
}

/// A picture whose proportions are not the input's is stretched, cut down to its middle, or given black bars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Resize {
    #[default]
    Stretch,
    Crop,
    Letterbox,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    Nhwc,
    Nchw,
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(if *self == Layout::Nhwc { "NHWC" } else { "NCHW" })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum ChannelOrder {
    #[default]
    Rgb,
    Bgr,
}

/// The real numbers that pixels of 0 to 255 become.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum Normalization {
    #[serde(rename = "0..1")]
    ZeroToOne,
    #[serde(rename = "-1..1")]
    MinusOneToOne,
    #[serde(rename = "0..255")]
    ZeroTo255,
    #[serde(rename = "imagenet")]
    ImageNet,
    /// `(pixel - mean) / deviation`, with one number for all channels or one for each, in the input's order.
    #[serde(rename = "custom")]
    Custom { mean: Vec<f32>, deviation: Vec<f32> },
}

impl Normalization {
    pub fn parse(text: &str) -> Result<Normalization, &'static str> {
        let text: String = text.replace('−', "-").to_lowercase().split_whitespace().collect();
        let numbers = |list: &str| -> Option<Vec<f32>> {
            list.trim_matches(['[', ']', '(', ')']).split(',').map(|number| number.parse().ok()).collect()
        };
        let custom = || {
            let (mean, deviation) = text.split_once('/')?;
            Some(Normalization::Custom { mean: numbers(mean)?, deviation: numbers(deviation)? })
        };
        match &text[..] {
            "0..1" => Ok(Normalization::ZeroToOne),
            "-1..1" => Ok(Normalization::MinusOneToOne),
            "0..255" => Ok(Normalization::ZeroTo255),
            "imagenet" => Ok(Normalization::ImageNet),
            _ => {
                custom().ok_or("expected 0..1, -1..1, 0..255, imagenet, or MEAN/DEVIATION as in 127.5/127.5")
            }
        }
    }

    /// The means and deviations.
    pub fn terms(&self) -> (&[f32], &[f32]) {
        match self {
            Normalization::ZeroToOne => (&[0.0], &[255.0]),
            Normalization::MinusOneToOne => (&[127.5], &[127.5]),
            Normalization::ZeroTo255 => (&[0.0], &[1.0]),
            Normalization::ImageNet => (&[123.675, 116.28, 103.53], &[58.395, 57.12, 57.375]),
            Normalization::Custom { mean, deviation } => (mean, deviation),
        }
    }

    /// The mean and deviation of each channel, if they are usable.
    pub(super) fn of_channels(&self, channels: usize) -> Option<Vec<(f32, f32)>> {
        let (means, deviations) = self.terms();
        let at = |terms: &[f32], channel: usize| match terms.len() {
            1 => Some(terms[0]),
            count => terms.get(channel).copied().filter(|_| count == channels),
        };
        let is_usable = |&(mean, deviation): &(f32, f32)| mean.is_finite() && deviation.is_normal();
        (0..channels)
            .map(|channel| at(means, channel).zip(at(deviations, channel)).filter(is_usable))
            .collect()
    }

    /// The least and greatest number that a pixel becomes.
    pub(super) fn range(&self) -> Option<(f32, f32)> {
        let (means, deviations) = self.terms();
        let channels = self.of_channels(means.len().max(deviations.len()))?;
        let ends =
            channels.iter().flat_map(|(mean, deviation)| [0.0, 255.0].map(|end| (end - mean) / deviation));
        Some((ends.clone().reduce(f32::min)?, ends.reduce(f32::max)?))
    }
}
