//! The kernel of TFLite_Detection_PostProcess. It decodes boxes against their anchors, and keeps the best.

use super::{float_option, option_map};
use crate::infer::custom_options::int;
use crate::ops::builtin::search::suppression::{Corners, overlap};
use crate::ops::prelude::*;
use crate::tensor::reduction::peak;

#[derive(Clone, Copy)]
struct Detection {
    anchor: usize,
    class: usize,
    score: f32,
}

/// Among equals, the earlier stays first.
fn best_first(mut detections: Vec<Detection>) -> Vec<Detection> {
    detections.sort_by(|a, b| (b.score + 0.0).total_cmp(&(a.score + 0.0)));
    detections
}

struct Suppression {
    boxes: Vec<Corners>,
    least_score: f32,
    most_overlap: f32,
}

impl Suppression {
    /// The best boxes that overlap no better one, given a score for each anchor.
    fn keep(&self, scores: &mut dyn Iterator<Item = f32>, class: usize, most: usize) -> Vec<Detection> {
        let passed = scores.enumerate().filter(|(_, score)| *score >= self.least_score);
        let mut kept = Vec::<Detection>::new();
        for next in best_first(passed.map(|(anchor, score)| Detection { anchor, class, score }).collect()) {
            let hides = |other: &Detection| {
                overlap(self.boxes[other.anchor], self.boxes[next.anchor]) > self.most_overlap
            };
            if kept.len() == most {
                break;
            } else if !kept.iter().any(hides) {
                kept.push(next);
            }
        }
        kept
    }
}

/// A box's centre is an offset from its anchor's, and its size the logarithm of a ratio, each over a scale.
fn decode(ctx: &KernelContext, scales: [f64; 4]) -> Evaluated<Vec<Corners>> {
    let (codes, anchors) = (ctx.real_floats(0)?, ctx.real_floats(2)?);
    let corners = |(code, anchor): (&[f32], &[f32; 4])| {
        let [[top, bottom], [left, right]] = [0, 1].map(|axis| {
            let [offset, growth] = [axis, axis + 2].map(|at| f64::from(code[at]) / scales[at]);
            let size = f64::from(anchor[axis + 2]);
            let centre = (offset * size + f64::from(anchor[axis])) as f32;
            let half = (0.5 * libm::exp(growth) * size) as f32;
            [centre - half, centre + half]
        });
        [top, left, bottom, right]
    };
    let boxes = Vec::from_iter(codes.chunks_exact(ctx.shape(0)?[2]).zip(anchors.as_chunks().0).map(corners));
    ensure_valid(boxes.len() == ctx.shape(0)?[1], "there are too few anchors")?;
    ensure_valid(!boxes.iter().any(|b| b[0] > b[2] || b[1] > b[3]), "an anchor's size is negative")?;
    Ok(boxes)
}

/// The outputs are boxes, classes, scores and their count. Places that no detection fills hold zeros.
pub fn detect(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let options = option_map(ctx)?;
    let count = |name: &str| int(&options[name]).clamp(0, i32::MAX.into()) as usize;
    let (classes, most, per_box) =
        (count("num_classes"), count("max_detections"), count("max_classes_per_detection"));
    ensure_valid(classes > 0 && per_box > 0, "num_classes and max_classes_per_detection must be positive")?;
    let suppression = Suppression {
        boxes: decode(
            ctx,
            ["y_scale", "x_scale", "h_scale", "w_scale"].map(|name| float_option(&options[name]).into()),
        )?,
        least_score: float_option(&options["nms_score_threshold"]),
        most_overlap: float_option(&options["nms_iou_threshold"]),
    };
    let is_share = suppression.most_overlap > 0.0 && suppression.most_overlap <= 1.0;
    ensure_valid(is_share, "nms_iou_threshold must be above 0, and at most 1")?;
    // The scores may begin with one for the background.
    let (scores, width) = (ctx.real_floats(1)?, ctx.shape(1)?[2]);
    let rows = Vec::from_iter(scores.chunks_exact(width).map(|row| &row[width - classes..]));

    let mut placed = Vec::<(usize, Detection)>::new();
    let found = if int(&options["use_regular_nms"]) != 0 {
        // Each class suppresses its own boxes.
        let per_class =
            if options["detections_per_class"].is_null() { 100 } else { count("detections_per_class") };
        ensure_valid(per_class.min(most) > 0, "detections_per_class and max_detections must be positive")?;
        let of_class =
            |class| suppression.keep(&mut rows.iter().map(|row| row[class]), class, per_class.min(most));
        placed
            .extend(best_first((0..classes).flat_map(of_class).collect()).into_iter().take(most).enumerate());
        placed.len()
    } else {
        // Boxes compete by their best score, and each that is kept gives its best classes.
        let kept = suppression.keep(&mut rows.iter().map(|row| peak(f32::NEG_INFINITY, row)), 0, most);
        for (at, &Detection { anchor, .. }) in kept.iter().enumerate() {
            let each =
                rows[anchor].iter().enumerate().map(|(class, &score)| Detection { anchor, class, score });
            placed.extend((at * per_box..).zip(best_first(each.collect())).take(per_box));
        }
        kept.len()
    };

    let mut outputs = (0..4).map(|output| ctx.zeroed(output)).collect::<Evaluated<Vec<_>>>()?;
    ensure_valid(outputs[1].len() / per_box >= most, "the outputs have no room for the detections")?;
    for (at, Detection { anchor, class, score }) in placed {
        outputs[0].values_mut()?[4 * at..][..4].copy_from_slice(&suppression.boxes[anchor]);
        outputs[1].values_mut()?[at] = class as f32;
        outputs[2].values_mut()?[at] = score;
    }
    outputs[3].values_mut()?[0] = found as f32;
    Ok(outputs)
}
