//! The custom operators that LiteRT registers by itself.

use super::{audio, custom, detection, float_option, option_map};
use crate::infer::custom_options as options;
use crate::ops::prelude::*;

const FLOAT: &[Type] = &[Type::Is(DType::F32)];

pub const DEFINITIONS: &[OpDef] = &[
    custom("TFLite_Detection_PostProcess", Category::Transform, &["boxes", "scores", "anchors"])
        .shapes(
            detections,
            "Room for max_detections × max_classes_per_detection detections, and their count.",
        )
        .kernel(Each(detection::detect))
        .types(FLOAT),
    custom("AudioSpectrogram", Category::Math, &["samples"])
        .shape(spectrogram, "The channels, how often the window fits, and the frequencies of its transform.")
        .kernel(One(audio::spectrogram))
        .types(FLOAT),
    custom("Mfcc", Category::Math, &["spectrogram", "sample rate"])
        .shape(cepstrum, "The spectrogram's channels and frames, and dct_coefficient_count.")
        .kernel(One(audio::cepstrum))
        .types(FLOAT),
    custom("NumericVerify", Category::Quantization, &["input", "reference"])
        .shape(like_input, LIKE_INPUT)
        .kernel(One(differences))
        .types(FLOAT),
];

fn detections(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    let options = options::map(ctx.node)?;
    let option = |name| Dim::Int(options::int(&options[name]));
    let [batch, boxes, coordinates] = ctx.ranked(0)?;
    let [score_batch, scored, classes] = ctx.ranked(1)?;
    let [anchors, _] = ctx.ranked(2)?;
    for batch in [batch, score_batch] {
        ctx.equal(&batch, &1.into(), "the batch and 1")?;
    }
    let boxes = ctx.equal(&boxes, &scored, "the numbers of boxes and of scores")?;
    ctx.at_least(&anchors, boxes, "the number of anchors")?;
    ctx.at_least(&coordinates, 4, "the number of a box's coordinates")?;
    // The scores may begin with one for the background.
    ctx.at_least(&classes, option("num_classes"), "the number of a box's scores")?;
    ctx.at_least(&option("num_classes"), classes - 1, "num_classes")?;
    if let Some(overlap) = options["nms_iou_threshold"].as_f64() {
        require!(overlap > 0.0 && overlap <= 1.0, "nms_iou_threshold must be above 0, and at most 1");
    }

    let each = vec![1.into(), option("max_detections") * option("max_classes_per_detection")];
    Ok(vec![[&each[..], &[4.into()]].concat(), each.clone(), each, vec![1.into()]])
}

fn spectrogram(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, &[DType::F32])?;
    let options = options::map(ctx.node)?;
    let [window, stride] = ["window_size", "stride"].map(|name| options::int(&options[name]));
    require!(
        (2..=1 << 30).contains(&window) && stride > 0,
        "a window of {window} with a stride of {stride} is not possible"
    );
    let [samples, channels] = ctx.ranked(0)?;
    let frames = ((samples - window).floor_div(stride) + 1).at_least(0);
    Ok(vec![channels, frames, Dim::Int((window as u64).next_power_of_two() as i64 / 2 + 1)])
}

fn cepstrum(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, &[DType::F32])?;
    ctx.typed(1, &[DType::I32])?;
    let [channels, frames, _] = ctx.ranked(0)?;
    Ok(vec![channels, frames, options::int(&options::map(ctx.node)?["dct_coefficient_count"]).into()])
}

/// The dequantized input less the reference. The tolerance is in steps, and a small one is not enforced.
fn differences(ctx: &KernelContext) -> Evaluated {
    let (options, input, reference) = (option_map(ctx)?, ctx.real_floats(0)?, ctx.values::<f32>(1)?);
    let differences = Vec::from_iter(input.iter().zip(reference).map(|(x, reference)| x - reference));
    let tolerance = float_option(&options["tolerance"]);
    if options::int(&options["log_if_failed"]) != 0 && tolerance >= 0.1 {
        let most = tolerance * ctx.scale_and_zero(0)?.0;
        ensure_valid(!differences.iter().any(|x| x.abs() > most), "a difference is beyond the tolerance")?;
    }
    ctx.result(differences)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    /// `max_detections=5 max_classes_per_detection=2 num_classes=3`
    const DETECTION: &str = "6d61785f646574656374696f6e73006d61785f636c61737365735f7065725f646574656374696f6e\
        006e756d5f636c6173736573000327370f030103020503040404062401";
    /// `window_size=400 stride=160 dct_coefficient_count=13`
    const AUDIO: &str = "77696e646f775f73697a6500737472696465006463745f636f656666696369656e745f636f756e74\
        0003171f2c000400010003000d00a0009001050505092501";

    #[test]
    fn detections_have_a_fixed_number() {
        let model = |boxes| {
            format!(
                "in b: u8[1,{boxes},4]; in s: u8[1,{boxes},4]; in a: u8[6,4]; \
                 p, q, r, n = CUSTOM:TFLite_Detection_PostProcess(b, s, a) bytes={DETECTION}"
            )
        };
        check(&model(6), "f32 1×10×4, f32 1×10, f32 1×10, f32 1");
        check(&model(9), "error: the number of anchors must be at least 9, but is 6");
    }

    #[test]
    fn audio_is_cut_into_frames() {
        let spectrogram = format!("s = CUSTOM:AudioSpectrogram(x) bytes={AUDIO}");
        check(&format!("in x: f32[16000,2]; {spectrogram}"), "f32 2×98×257");
        check(&format!("in x: f32[100,2]; {spectrogram}"), "f32 2×0×257");
        check(
            &format!("in x: f32[16000,2]; {spectrogram}; y = CUSTOM:Mfcc(s, 16000) bytes={AUDIO}"),
            "f32 2×98×13",
        );
        check(
            "in x: f32[9,1]; y = CUSTOM:AudioSpectrogram(x)",
            "error: its options are not a FlexBuffers map",
        );
    }
}
