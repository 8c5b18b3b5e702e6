//! Operators that sample an image at computed points, and MediaPipe's transforms of landmarks that go with them.
//!
//! A transform is a 4×4 matrix, of which only the first two rows act on a point (x, y, 0, 1).

use super::{custom, float_option, option_map};
use crate::infer::custom_options as options;
use crate::ops::prelude::*;
use crate::tensor::float_functions::clamp;

pub const DEFINITIONS: &[OpDef] = &[custom("DenseImageWarp", Category::Transform, &["image", "flow"])
    .shape(like_input, LIKE_INPUT)
    .kernel(One(follow_flow))];

/// These are version 2. Version 1 has the same names, but other options and other arithmetic.
pub const SECOND_VERSIONS: &[OpDef] = &[
    custom("Landmarks2TransformMatrix", Category::Math, &["landmarks"])
        .shape(|ctx| ctx.ranked::<3>(0).map(|_| vec![1.into(), 4.into(), 4.into()]), "One 4×4 matrix.")
        .kernel(One(crop_around)),
    custom("TransformTensorBilinear", Category::Transform, &["image", "transform"])
        .shape(cropped, "One image of output_height by output_width, with the input's channels.")
        .kernel(One(crop)),
    custom("TransformLandmarks", Category::Math, &["landmarks", "transform"])
        .shape(|ctx| Ok(ctx.ranked::<3>(0)?.into()), LIKE_INPUT)
        .kernel(One(move_landmarks)),
];

const OUTPUT_SIZES: [&str; 2] = ["output_height", "output_width"];

fn cropped(ctx: &ShapeContext) -> Inferred {
    let ([.., channels], map) = (ctx.ranked::<4>(0)?, options::map(ctx.node)?);
    let [height, width] = OUTPUT_SIZES.map(|name| options::int(&map[name]));
    require!(height > 0 && width > 0, "output_height and output_width must be positive");
    Ok(vec![1.into(), height.into(), width.into(), channels])
}

/// Appends the channels at a point, mixed from the four pixels around it. A point outside moves to the edge.
fn sample(image: &[f32], [height, width, channels]: [usize; 3], point: [f32; 2], results: &mut Vec<f32>) {
    let [(top, bottom, down), (left, right, across)] =
        [(point[0], height), (point[1], width)].map(|(at, size)| {
            let first = (at as usize).min(size - 1);
            (first, (first + 1).min(size - 1), clamp(at - first as f32, 0.0, 1.0))
        });
    let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
    results.extend((0..channels).map(|channel| {
        let at = |y: usize, x: usize| image[(y * width + x) * channels + channel];
        mix(
            mix(at(top, left), at(top, right), across),
            mix(at(bottom, left), at(bottom, right), across),
            down,
        )
    }));
}

/// Each pixel comes from as far up and to the left as its flow says.
fn follow_flow(ctx: &KernelContext) -> Evaluated {
    let ([batch, height, width, channels], flows) = (ctx.sizes(0)?, ctx.values::<f32>(1)?);
    ensure_valid(ctx.sizes(1)? == [batch, height, width, 2], "the flow does not fit the image")?;
    let (images, mut results) = (ctx.values(0)?.chunks_exact(height * width * channels), Vec::new());
    for ((image, y, x), [down, across]) in iproduct!(images, 0..height, 0..width).zip(flows.as_chunks().0) {
        sample(image, [height, width, channels], [y as f32 - down, x as f32 - across], &mut results);
    }
    ctx.result(results)
}

/// The second operand, as a function from x and y to the same.
fn transform(ctx: &KernelContext) -> Evaluated<impl Fn(f32, f32) -> [f32; 2]> {
    let matrix = ctx.values::<f32>(1)?;
    ensure_valid(matrix.len() == 16, "the transform must be 4×4")?;
    Ok(|x, y| [0, 4].map(|row| matrix[row] * x + matrix[row + 1] * y + matrix[row + 3]))
}

/// The transform acts on the centres of pixels. What falls outside the image is 0.
fn crop(ctx: &KernelContext) -> Evaluated {
    let ([_, height, width, channels], [_, rows, columns, _]) = (ctx.sizes(0)?, ctx.output_sizes()?);
    let (image, transform, mut results) = (ctx.values(0)?, transform(ctx)?, Vec::new());
    for (row, column) in iproduct!(0..rows, 0..columns) {
        let [x, y] = transform(column as f32 + 0.5, row as f32 + 0.5).map(|at| at - 0.5);
        if (0.0..=(width - 1) as f32).contains(&x) && (0.0..=(height - 1) as f32).contains(&y) {
            sample(image, [height, width, channels], [y, x], &mut results);
        } else {
            results.resize(results.len() + channels, 0.0);
        }
    }
    ctx.result(results)
}

/// A third coordinate stays as it is.
fn move_landmarks(ctx: &KernelContext) -> Evaluated {
    let ([.., coordinates], transform, mut output) =
        (ctx.sizes::<3>(0)?, transform(ctx)?, ctx.array(0)?.clone());
    ensure_valid((2..=3).contains(&coordinates), "a landmark must have two or three coordinates")?;
    for landmark in output.values_mut::<f32>()?.chunks_exact_mut(coordinates) {
        [landmark[0], landmark[1]] = transform(landmark[0], landmark[1]);
    }
    Ok(output)
}

/// The transform from an output image to the box around some landmarks, turned so that two of them lie level.
fn crop_around(ctx: &KernelContext) -> Evaluated {
    let (map, (landmarks, _)) = (option_map(ctx)?, ctx.values::<f32>(0)?.as_chunks::<3>());
    let landmark = |index: &serde_json::Value| {
        let found = usize::try_from(options::int(index)).ok().and_then(|index| landmarks.get(index));
        found.ok_or_else(|| EvalError::Invalid("the options name a landmark that does not exist".into()))
    };
    let (left, right) = (landmark(&map["left_rotation_idx"])?, landmark(&map["right_rotation_idx"])?);
    let slope = libm::atan2f(right[1] - left[1], right[0] - left[0]);
    let (sin, cos) = libm::sincosf(float_option(&map["target_rotation_radians"]) - slope);
    let subset = map["subset_idxs"].as_array().map_or(&[][..], Vec::as_slice);
    ensure_valid(!subset.is_empty(), "subset_idxs is empty")?;
    let mut bounds = [[f32::INFINITY, f32::NEG_INFINITY]; 2];
    for index in subset {
        let [x, y, _] = landmark(index)?;
        for ([low, high], at) in bounds.iter_mut().zip([cos * x - sin * y, sin * x + cos * y]) {
            (*low, *high) = (low.min(at), high.max(at));
        }
    }
    // Along each turned axis: how long an output pixel is, and where the first begins.
    let [(step_x, x), (step_y, y)] = [0, 1].map(|axis| {
        let [low, high] = bounds[axis];
        let length = float_option(&map[["scale_x", "scale_y"][axis]]) * (high - low);
        (length / float_option(&map[OUTPUT_SIZES[1 - axis]]), (low + high - length) / 2.0)
    });
    let rows = [
        [cos * step_x, sin * step_y, 0.0, cos * x + sin * y],
        [-sin * step_x, cos * step_y, 0.0, cos * y - sin * x],
        [0.0, 0.0, 1.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ];
    ctx.result(rows.concat())
}
