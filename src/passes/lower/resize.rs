use super::pieces::Pieces;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "lower-resize-nearest",
    summary: "A RESIZE_NEAREST_NEIGHBOR that repeats each pixel becomes two CONCATENATIONs and a RESHAPE.",
    example: "in x: f32[1,2,3,4]; y = RESIZE_NEAREST_NEIGHBOR(x, [4,6]) half_pixel_centers=true; out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::RESIZE_NEAREST_NEIGHBOR],
    rewrite,
};

const MOST_COPIES: i64 = 64;
/// Up to here, float32 and the kernel's 16 bits of fraction hold every index.
const LARGEST_SIZE: i64 = 1 << 15;

/// Along one axis, each of `size` pixels is repeated, and `kept` are kept after the first `skipped`.
#[derive(Clone, Copy)]
struct Repeat {
    size: i64,
    copies: i64,
    skipped: i64,
    kept: i64,
}

fn rewrite(site: &Site) -> Attempt {
    let (resize, x) = (site.anchor, site.anchor.input(0).ok_or(NoMatch)?);
    let ([batch, _, _, channels], mut pieces) =
        (<&[Dim; 4]>::try_from(site.shape(x)?).map_err(|_| NoMatch)?, Pieces::of(site, x)?);
    site.ensure_inferred(resize.output())?;
    let [down, across] = [repeat_along(site, x, 1)?, repeat_along(site, x, 2)?];
    if down.copies == 1 && across.copies == 1 {
        return Err(NoMatch);
    }
    let [height, width] = [down, across].map(|repeat| Dim::Int(repeat.size * repeat.copies));
    let mut shape = [batch.clone(), height, width, channels.clone()];
    let sizes = reshape_target(&shape).ok_or_else(|| site.dynamic(x))?;

    // Copies of a pixel follow each other in memory if they are joined as channels, and those of a row as columns.
    let pixels = pieces.joined(&vec![x; across.copies as usize], 3);
    let rows = pieces.joined(&vec![pixels; down.copies as usize], 2);
    let mut last = reshape(&mut pieces.draft, rows, &sizes);
    for (axis, Repeat { skipped, kept, .. }) in [(1, down), (2, across)] {
        if shape[axis] != kept {
            let whole = pieces.add("repeated", last);
            last = pieces.cut(whole, &shape, axis, skipped, kept);
            shape[axis] = kept.into();
        }
    }
    pieces.draft.replace_anchor(last, format!("{resize} spelled out as copies"))
}

fn repeat_along(site: &Site, x: TensorId, axis: usize) -> Attempt<Repeat> {
    let size_of = |id| -> Attempt<i64> {
        Ok(site.shape(id)?.get(axis).and_then(Dim::as_int).ok_or_else(|| site.dynamic(id))?)
    };
    let (resize, size, kept) = (site.anchor, size_of(x)?, size_of(site.anchor.output())?);
    let grows = 0 < size && size <= kept && kept <= LARGEST_SIZE.min(size * MOST_COPIES);
    ensure(grows, resize.id, format_args!("does not enlarge its input by a factor of 1 to {MOST_COPIES}"))?;

    // The kernel's own arithmetic decides, since it may round an index down that is whole on paper.
    let [aligns, centres] =
        [Resize::ALIGN_CORNERS, Resize::HALF_PIXEL_CENTERS].map(|option| resize.get(option));
    let corner = i64::from(aligns && kept > 1);
    let scale = (size - corner) as f32 / (kept - corner) as f32;
    let in_floats = |at: i64| {
        let source = (at as f32 + if centres { 0.5 } else { 0.0 }) * scale;
        (if aligns { source.round() } else { source.floor() } as i64).min(size - 1)
    };
    // The optimized kernel for bytes has 16 bits of fraction instead.
    let has_fixed_point = site.fact(x).dtype == DType::U8 && !aligns && !centres;
    let in_fixed_point = |at: i64| ((at * ((size << 16) / kept + 1)) >> 16).min(size - 1);
    let copies = (kept + size - 1) / size;
    let fits = |skipped: &i64| {
        (0..kept).all(|at| {
            let source = (at + skipped) / copies;
            in_floats(at) == source && (!has_fixed_point || in_fixed_point(at) == source)
        })
    };
    let skipped = (0..copies).find(fits);
    let skipped =
        skipped.ok_or_else(|| Reason::new(resize.id, "repeats some pixels more often than others"))?;
    Ok(Repeat { size, copies, skipped, kept })
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn pixels_are_repeated_and_then_rows() {
        check(
            PASS.name,
            "in x: f32[?,2,3,4]; y = RESIZE_NEAREST_NEIGHBOR(x, [6,6]); out y",
            expect![[r#"
            y/joined1 = CONCATENATION(x, x) axis=3
            y/joined2 = CONCATENATION(y/joined1, y/joined1, y/joined1) axis=2
            y = RESHAPE(y/joined2, [-1,6,6,4]) new_shape=[-1,6,6,4]
        "#]],
        );
    }

    #[test]
    fn an_odd_size_is_cropped_if_only_the_edge_is_repeated_less() {
        let model = |options| {
            format!(
                "in x: u8[1,3,1,2]@0.5,9; y: u8@0.5,9 = RESIZE_NEAREST_NEIGHBOR(x, [5,1]) {options}; out y"
            )
        };
        // The rows are 0 0 1 1 2, then 0 1 1 2 2, then 0 0 1 2 2.
        check(
            PASS.name,
            &model(""),
            expect![[r#"
            y/joined1 = CONCATENATION(x, x) axis=2
            y/repeated2 = RESHAPE(y/joined1, [1,6,1,2]) new_shape=[1,6,1,2]
            y = SLICE(y/repeated2, [0,0,0,0], [1,5,1,2])
        "#]],
        );
        check(
            PASS.name,
            &model("align_corners=true"),
            expect![[r#"
            y/joined1 = CONCATENATION(x, x) axis=2
            y/repeated2 = RESHAPE(y/joined1, [1,6,1,2]) new_shape=[1,6,1,2]
            y = SLICE(y/repeated2, [0,1,0,0], [1,5,1,2])
        "#]],
        );
        check(
            PASS.name,
            &model("half_pixel_centers=true"),
            expect![[r#"blocked: RESIZE_NEAREST_NEIGHBOR "y" repeats some pixels more often than others."#]],
        );
    }
}
