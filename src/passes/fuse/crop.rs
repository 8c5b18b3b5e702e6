use super::slices::Slice;
use super::window::{Window, ensure_same_quantization};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-crop",
    summary: "Cropping the result of a TRANSPOSE_CONV becomes its padding and output shape.",
    example: "in x: f32[1,8,8,3]; const w: f32[2,4,4,3] = random; full = TRANSPOSE_CONV([1,18,18,2], w, x) stride=2 padding=VALID
        y = SLICE(full, [0,1,1,0], [1,16,16,2]); out y",
    role: Role::Default,
    anchors: &[Op::SLICE, Op::STRIDED_SLICE],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let layer =
        site.anchor.input(0).and_then(|full| site.made_by(full, Op::TRANSPOSE_CONV)).ok_or(NoMatch)?;
    let crop = Slice::of(site, site.anchor).ok_or(NoMatch)?;
    let (full, kept) = (site.image_shape(crop.x)?, site.image_shape(crop.node.output())?);
    let [_, down, across, _] = crop.ranges[..] else { return Err(NoMatch) };
    if full[1..3] == kept[1..3] {
        return Err(NoMatch);
    }

    ensure(full[0] == kept[0] && full[3] == kept[3], crop.node.id, "also cuts the batch or the channels")?;
    site.ensure_only_read_by(crop.x, crop.node)?;
    ensure_same_quantization(site, crop.x, crop.node)?;
    // The kernel pads as a convolution of its output would, and demands that this gives the input's size.
    let (windows, was_same) = (Window::of(site, layer)?, layer.get(Strided::PADDING) == Some(Padding::SAME));
    let crops_alike = |is_same: bool| {
        windows.iter().zip([(1, down), (2, across)]).all(|(window, (axis, range))| {
            let [old, new] = [full[axis], kept[axis]].map(Dim::Int);
            window.positions(&new, is_same) == window.positions(&old, was_same)
                && window.lead(&new, is_same) == window.lead(&old, was_same) + range.begin
        })
    };
    let padding = match (crops_alike(true), crops_alike(false)) {
        (true, _) => Padding::SAME,
        (_, true) => Padding::VALID,
        _ => return blocked(crop.node.id, "crops by other amounts than any padding would"),
    };

    let mut draft = site.draft();
    let shape = draft.ints("shape", &kept);
    let node = layer.to_node().with_input(0, shape).with(Strided::PADDING, padding);
    draft.fuse_into(layer, node, format!("{} became the padding of {layer}", crop.node.op))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    /// Four inputs, three taps and a stride of 2 reach nine outputs.
    fn check(begin: u32, size: u32, expected: Expect) {
        let model = format!(
            "in x: f32[1,4,4,1]; const w: f32[1,3,3,1] = random; t = TRANSPOSE_CONV([1,9,9,1], w, x) stride=2 padding=VALID
            y = SLICE(t, [0,{begin},{begin},0], [1,{size},{size},1]); out y"
        );
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn only_the_crops_that_same_makes_fuse() {
        check(0, 8, expect!["y = TRANSPOSE_CONV([1,8,8,1], w, x) stride_w=2 stride_h=2"]);
        check(1, 7, expect!["y = TRANSPOSE_CONV([1,7,7,1], w, x) stride_w=2 stride_h=2"]);
        check(1, 8, expect![[r#"blocked: SLICE "y" crops by other amounts than any padding would."#]]);
        check(2, 5, expect![[r#"blocked: SLICE "y" crops by other amounts than any padding would."#]]);
    }
}
