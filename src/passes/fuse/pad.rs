use super::window::{Window, ensure_same_quantization, margins, paddings};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-pad",
    summary: "A PAD becomes the SAME padding of the convolution or pool after it, or joins the next PAD.",
    example: "in x: f32[1,8,8,3]; const w: f32[2,3,3,3] = random; padded = PAD(x, [[0,0],[1,1],[1,1],[0,0]])
        y = CONV_2D(padded, w, [0.5,1.0]) padding=VALID; out y",
    role: Role::Default,
    anchors: &[Op::CONV_2D, Op::DEPTHWISE_CONV_2D, Op::MAX_POOL_2D, Op::AVERAGE_POOL_2D, Op::PAD, Op::PADV2],
    rewrite,
};

struct Pad<'a> {
    node: MatchedNode<'a>,
    x: TensorId,
    amounts: TensorId,
}

impl<'a> Pad<'a> {
    fn of(node: MatchedNode<'a>) -> Option<Pad<'a>> {
        matches!(node.op, Op::PAD | Op::PADV2).then_some(Pad {
            node,
            x: node.input(0)?,
            amounts: node.input(1)?,
        })
    }

    /// The value that the padding has. For a quantized tensor, that is in steps from the zero point.
    fn fill(&self, site: &Site) -> Attempt<f64> {
        let Some(id) = self.node.input(2) else { return Ok(0.0) };
        let fill = if site.fact(id).dtype.is_float() {
            site.floats(id)?.first().copied().map(f64::from)
        } else {
            let exact = site.ints(id)?.first().and_then(|&stored| i32::try_from(stored).ok());
            exact.map(|stored| f64::from(stored) - zero_point(site, self.x))
        };
        Ok(fill.ok_or_else(|| Reason::new(id, "is not a value that can be compared"))?)
    }
}

fn zero_point(site: &Site, id: TensorId) -> f64 {
    let quantization = site.tensor(id).effective_quantization();
    quantization.and_then(|quantization| quantization.zero_point.first()).map_or(0.0, |&zero| zero as f64)
}

fn rewrite(site: &Site) -> Attempt {
    let pad = site.anchor.input(0).and_then(|input| site.producer(input)).and_then(Pad::of).ok_or(NoMatch)?;
    match Pad::of(site.anchor) {
        Some(outer) => merge(site, &pad, &outer),
        None if site.anchor.get(Strided::PADDING) == Some(Padding::VALID) => absorb(site, &pad),
        None => Err(NoMatch),
    }
}

fn merge(site: &Site, inner: &Pad, outer: &Pad) -> Attempt {
    site.ensure_only_read_by(outer.x, outer.node)?;
    ensure_same_quantization(site, inner.x, inner.node)?;
    ensure_same_quantization(site, outer.x, outer.node)?;
    ensure(inner.fill(site)? == outer.fill(site)?, inner.node.id, "pads with another value")?;
    let pairs = margins(site, inner.amounts)?.into_iter().zip(margins(site, outer.amounts)?);
    let sums: Vec<_> = pairs.map(|([a, b], [c, d])| [a + c, b + d]).collect();

    let mut draft = site.draft();
    let amounts = paddings(&mut draft, &sums, inner.amounts)?;
    draft.edit_node(outer.node.id, outer.node.to_node().with_input(0, inner.x).with_input(1, amounts));
    draft.finish(format!("{} merged into {}", inner.node, outer.node))
}

fn absorb(site: &Site, pad: &Pad) -> Attempt {
    let layer = site.anchor;
    let [batch, down, across, channels]: [[Dim; 2]; 4] =
        margins(site, pad.amounts)?.try_into().map_err(|_| NoMatch)?;
    let are_zero = |a: &[Dim; 2], b: &[Dim; 2]| a.iter().chain(b).all(|amount| *amount == 0);
    if are_zero(&down, &across) {
        return Err(NoMatch);
    }
    ensure(are_zero(&batch, &channels), pad.node.id, "also pads the batch or the channels")?;
    ensure(layer.op != Op::AVERAGE_POOL_2D, layer.id, "would leave SAME padding out of its averages")?;
    ensure_same_quantization(site, pad.x, pad.node)?;
    if layer.op == Op::MAX_POOL_2D {
        ensure(never_wins(site, pad)?, pad.node.id, "pads with a value that could be the maximum")?;
    } else {
        ensure(pad.fill(site)? == 0.0, pad.node.id, "pads with a value other than zero")?;
    }
    let [_, height, width, _] = site.shape(pad.x)? else { return Err(NoMatch) };
    for ((window, size), margin) in Window::of(site, layer)?.iter().zip([height, width]).zip([down, across]) {
        ensure_same_amounts(site, pad, window, size, margin)?;
    }

    let summary = format!("{} became the SAME padding of {layer}", pad.node);
    site.edit(layer, layer.to_node().with_input(0, pad.x).with(Strided::PADDING, Padding::SAME), summary)
}

/// The windows must start at the same place, and be as many. Padding that none of them reaches does not count.
fn ensure_same_amounts(
    site: &Site,
    pad: &Pad,
    window: &Window,
    size: &Dim,
    [before, after]: [Dim; 2],
) -> Attempt<()> {
    // Only with a stride does SAME padding depend on the size.
    if window.stride > 1 {
        site.ensure_inferred(pad.x)?;
    }
    let matches_at = |size: &Dim| {
        window.lead(size, true).equals(&before)
            && window.positions(size, true).equals(&window.positions(&(size + &before + &after), false))
    };
    // SAME padding depends only on the size modulo the stride, so few sizes need trying.
    let could_match = || (1..=window.stride.min(64)).any(|rest| matches_at(&rest.into()));
    match matches_at(size) {
        true => Ok(()),
        false if size.as_int().is_none() && could_match() => Err(site.dynamic(pad.x).into()),
        false => blocked(pad.node.id, "pads by other amounts than SAME would"),
    }
}

/// Whether the padding is never a maximum. Each window under SAME holds an element of the input,
/// so it is enough that no element is below the padding.
fn never_wins(site: &Site, pad: &Pad) -> Attempt<bool> {
    let rectifies = matches!(site.anchor.activation(), Activation::RELU | Activation::RELU6);
    let range = site.range(pad.x);
    let lowest = match site.fact(pad.x).dtype.integer_range() {
        Some((least, _)) => least as f64 - zero_point(site, pad.x),
        None => f32::MIN.into(),
    };
    let ignores_negatives = (range.low >= 0.0 && !range.may_be_nan)
        || (rectifies && site.tensor(pad.x).quantized_like(site.tensor(site.anchor.output())));
    Ok(pad.fill(site)? <= if ignores_negatives { 0.0 } else { lowest })
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, &format!("{model}; out y"), expected);
    }

    fn convolution(size: &str, margin: &str, stride: u32) -> String {
        format!(
            "in x: f32[1,{size},{size},1]; const w: f32[1,3,3,1] = random; p = PAD(x, [[0,0],[{margin}],[{margin}],[0,0]])
            y = CONV_2D(p, w, [0.0]) padding=VALID stride={stride}"
        )
    }

    #[test]
    fn the_amounts_must_be_those_of_same_at_every_size() {
        check(&convolution("?", "1,1", 1), expect!["y = CONV_2D(x, w, [0.0])"]);
        check(&convolution("7", "1,1", 2), expect!["y = CONV_2D(x, w, [0.0]) stride_w=2 stride_h=2"]);
        check(&convolution("8", "0,1", 2), expect!["y = CONV_2D(x, w, [0.0]) stride_w=2 stride_h=2"]);
        check(
            &convolution("8", "1,1", 2),
            expect![[r#"blocked: PAD "p" pads by other amounts than SAME would."#]],
        );
        check(&convolution("?", "0,1", 2), expect![[r#"blocked: Tensor "x" has a dynamic shape."#]]);
    }

    #[test]
    fn a_pool_takes_only_padding_that_it_cannot_see() {
        let pool = |op, input| {
            format!(
                "in x: f32[1,4,4,1]; r = RELU(x); p = PAD({input}, [[0,0],[1,1],[1,1],[0,0]]); y = {op}(p) filter=3 padding=VALID"
            )
        };
        check(
            &pool("MAX_POOL_2D", "r"),
            expect![[r#"
                r = RELU(x)
                y = MAX_POOL_2D(r) filter_width=3 filter_height=3
            "#]],
        );
        check(
            &pool("MAX_POOL_2D", "x"),
            expect![[r#"blocked: PAD "p" pads with a value that could be the maximum."#]],
        );
        check(
            &pool("AVERAGE_POOL_2D", "r"),
            expect![[r#"blocked: AVERAGE_POOL_2D "y" would leave SAME padding out of its averages."#]],
        );
    }

    #[test]
    fn pads_with_one_value_add_up() {
        check("in x: f32[?]; p = PAD(x, [[1,2]]); y = PAD(p, [[3,0]])", expect!["y = PAD(x, [[4,2]])"]);
        check(
            "in x: f32[2]; p = PADV2(x, [[1,2]], 1.0); y = PAD(p, [[3,0]])",
            expect![[r#"blocked: PADV2 "p" pads with another value."#]],
        );
    }
}
