//! A transposed convolution as an ordinary one. Each cell of stride × stride output pixels comes from the same few
//! input pixels, so a CONV_2D computes a whole cell as channels, which are then spread out.

use crate::passes::fuse::window::Window;
use crate::passes::prelude::*;
use crate::passes::resolve::layers::transposed_convolution;

pub const PASS: Pass = Pass {
    name: "lower-transpose-conv",
    summary: "TRANSPOSE_CONV becomes a CONV_2D with a set of channels for each pixel of a stride, and a DEPTH_TO_SPACE.",
    example: "in x: f32[1,4,4,3]; const w: f32[2,4,4,3] = random; y = TRANSPOSE_CONV([1,8,8,2], w, x, [0.5,1.0]) stride=2; out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::TRANSPOSE_CONV, Op::CUSTOM],
    rewrite,
};

/// A filter is filled up with zeros to a multiple of the stride, which may be far larger than the filter.
const MOST_WEIGHTS: i64 = 1 << 26;

/// The geometry along the height or the width.
struct Axis {
    stride: i64,
    span: i64,
    /// How many input pixels reach one cell.
    taps: i64,
    /// How many cells cover the output, and the pixels that its padding takes off before it.
    cells: i64,
    lead: i64,
}

impl Axis {
    fn new(window: &Window, output: i64, is_same: bool) -> Option<Axis> {
        let (&Window { stride, span }, lead) = (window, window.lead(&Dim::Int(output), is_same).as_int()?);
        let strides_in = |size: i64| (size + stride - 1) / stride;
        Some(Axis { stride, span, taps: strides_in(span), cells: strides_in(output + lead), lead })
    }

    /// The index into the old filter by which a tap reaches a pixel of the cell. The last tap is the nearest input.
    fn source(&self, pixel: i64, tap: i64) -> Option<i64> {
        Some(pixel + (self.taps - 1 - tap) * self.stride).filter(|&index| index < self.span)
    }
}

fn rewrite(site: &Site) -> Attempt {
    let (layer, output) = (site.anchor, site.anchor.output());
    if layer.op == Op::CUSTOM {
        return make_builtin(site);
    }
    let (filter, x) = layer.input(1).zip(layer.input(2)).ok_or(NoMatch)?;
    layer.reads().skip(1).chain([output]).try_for_each(|id| site.ensure_float32(id))?;
    site.ensure_portable_activation(layer)?;
    let [_, height, width, _] = site.image_shape(x)?;
    let (shape @ [batch, _, _, channels], [.., depth]) =
        (site.image_shape(output)?, site.image_shape(filter)?);
    ensure(!shape.contains(&0) && depth > 0, output, "is empty")?;
    let (windows, is_same) = (Window::of(site, layer)?, layer.get(Strided::PADDING) == Some(Padding::SAME));
    let axis = |at: usize| Axis::new(&windows[at], shape[1 + at], is_same).ok_or(NoMatch);
    let (down, across) = (axis(0)?, axis(1)?);
    ensure(down.cells >= height && across.cells >= width, output, "is too small for the input")?;
    let sizes = [down.stride, across.stride, channels, down.taps, across.taps, depth];
    ensure(sizes.into_iter().fold(1, i64::saturating_mul) <= MOST_WEIGHTS, filter, "would become too large")?;
    let spread = [batch, down.cells * down.stride, across.cells * across.stride, channels];
    ensure(spread.into_iter().fold(1, i64::saturating_mul) <= i32::MAX.into(), output, "is too large")?;

    let pixels = down.stride * across.stride;
    let bias = layer.input(3).map_or(Ok(vec![0.0; channels as usize]), |bias| site.floats(bias))?;
    ensure(bias.len() as i64 == channels, layer.id, "does not have a bias for each channel")?;
    let weights = regroup(&site.floats(filter)?, &down, &across, channels, depth).ok_or(NoMatch)?;
    let mut draft = site.draft();
    let filter_shape = [pixels * channels, down.taps, across.taps, depth].map(|size| size as i32);
    let weights = draft.floats("weights", &filter_shape, &weights);
    let bias = draft.floats("bias", &filter_shape[..1], &bias.repeat(pixels as usize));

    let margins = [0, 0, down.taps - 1, down.cells - height, across.taps - 1, across.cells - width, 0, 0];
    let padded = if margins == [0; 8] {
        x
    } else {
        let pad = Node::new(Op::PAD, &[x, draft.shaped_ints("paddings", &[4, 2], &margins)], &[]);
        draft.compute("padded", pad, x)
    };
    let mut last = Node::new(Op::CONV_2D, &[padded, weights, bias], &[])
        .with(Strided::PADDING, Padding::VALID)
        .with(STRIDES[0], 1)
        .with(STRIDES[1], 1)
        .with_activation(layer.activation());
    if down.stride != across.stride {
        // DEPTH_TO_SPACE has only square cells.
        let cells = draft.compute("cells", last, x);
        let rows = reshape(
            &mut draft,
            cells,
            &[batch * down.cells, across.cells, down.stride, across.stride * channels],
        );
        let rows = draft.compute("rows", rows, x);
        let ordered = transpose(&mut draft, rows, &[0, 2, 1, 3]);
        let ordered = draft.compute("ordered", ordered, x);
        last = reshape(&mut draft, ordered, &spread);
    } else if pixels > 1 {
        let cells = draft.compute("cells", last, x);
        last = Node::new(Op::DEPTH_TO_SPACE, &[cells], &[]).with(Blockwise::BLOCK_SIZE, down.stride);
    }
    if spread != shape {
        let (whole, begin) =
            (draft.compute("whole", last, x), draft.ints("begin", &[0, down.lead, across.lead, 0]));
        last = Node::new(Op::SLICE, &[whole, begin, draft.ints("size", &shape)], &[]);
    }
    draft.replace_anchor(last, format!("{layer} became a CONV_2D whose channels are spread over the image"))
}

/// MediaPipe's operator becomes the builtin first, which `resolve-custom` may not do for a device that lacks that.
fn make_builtin(site: &Site) -> Attempt {
    if site.anchor.custom_code != "Convolution2DTransposeBias" {
        return Err(NoMatch);
    }
    let mut draft = site.draft();
    let builtin = transposed_convolution(site, &mut draft)?;
    draft.replace_anchor(builtin, format!("{} became TRANSPOSE_CONV", site.anchor))
}

/// The filter of the CONV_2D. `None` if the old one is shorter than its shape.
fn regroup(old: &[f32], down: &Axis, across: &Axis, channels: i64, depth: i64) -> Option<Vec<f32>> {
    let mut new = Vec::new();
    for (row, column, channel, vertical, horizontal) in
        itertools::iproduct!(0..down.stride, 0..across.stride, 0..channels, 0..down.taps, 0..across.taps)
    {
        match down.source(row, vertical).zip(across.source(column, horizontal)) {
            Some((y, x)) => {
                let start = (((channel * down.span + y) * across.span + x) * depth) as usize;
                new.extend_from_slice(old.get(start..start + depth as usize)?);
            }
            None => new.resize(new.len() + depth as usize, 0.0),
        }
    }
    Some(new)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::{check, fixture, plan};
    use crate::passes::{Driver, State};

    #[test]
    fn a_filter_as_large_as_its_stride_needs_no_padding() {
        check(
            PASS.name,
            "in x: f32[1,3,3,1]; const w: f32[1,2,2,1] = 1 2 3 4; y = TRANSPOSE_CONV([1,6,6,1], w, x) stride=2 act=RELU; out y",
            expect![[r#"
                y/cells = CONV_2D(x, [[[[1.0]]],[[[2.0]]],[[[3.0]]],[[[4.0]]]], [0.0,0.0,0.0,0.0]) padding=VALID act=RELU
                y = DEPTH_TO_SPACE(y/cells) block_size=2
            "#]],
        );
    }

    /// The driver runs both versions of each step, and blocks one whose results differ.
    #[test]
    fn every_geometry_keeps_its_results() {
        for (size, span, stride, padding) in
            [(6, 3, 2, "SAME"), (5, 4, 2, "SAME"), (7, 3, 2, "VALID"), (9, 2, 3, "VALID"), (3, 3, 1, "SAME")]
        {
            let model = fixture(&format!(
                "in x: f32[2,3,2,2]; const w: f32[2,{span},3,2] = random
                y = TRANSPOSE_CONV([2,{size},{},2], w, x) stride_h={stride} stride_w=2 padding={padding}; out y",
                if padding == "SAME" { 4 } else { 5 }
            ));
            let facts = crate::ops::infer(&model, Default::default());
            let mut driver =
                Driver::new(State { model, facts }, plan(vec![&PASS], crate::schema::Format::Tflite));
            assert_eq!(driver.by_ref().count(), 1, "{size} from {span} by {stride}, {padding}");
        }
    }
}
