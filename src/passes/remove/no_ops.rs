use super::{clamps, gathers, rejoins};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "remove-no-ops",
    summary: "An operator whose result is already there, such as adding 0 or slicing out everything, is dropped.",
    example: "in x: f32[2,8]; whole = SLICE(x, [0,0], [2,8]); y = TANH(whole); out y",
    role: Role::Default,
    anchors: &[],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let node = site.anchor;
    match node.op {
        _ if node.outputs.len() != 1 => Err(NoMatch),
        Op::ADD | Op::SUB => neutral_operand(site, 0),
        Op::MUL | Op::DIV | Op::POW => neutral_operand(site, 1),
        Op::AVERAGE_POOL_2D | Op::MAX_POOL_2D => single_pixel_pool(site),
        _ if node.is(Trait::Reduces) => reduction_of_one(site),
        Op::GATHER | Op::GATHER_ND | Op::EMBEDDING_LOOKUP => {
            drop_or_reshape(site, gathers::in_order(site).ok_or(NoMatch)?, "it takes every element in order")
        }
        Op::NEG | Op::LOGICAL_NOT => {
            let first = node.input(0).and_then(|input| site.made_by(input, node.op)).ok_or(NoMatch)?;
            drop_for(site, first.input(0).ok_or(NoMatch)?, "it undoes the one before")
        }
        _ => {
            if let Some(input) = clamps::already_within(site) {
                drop_for(site, input, "its input is within its bounds already")
            } else if let Some(source) = rejoins::original(site) {
                site.ensure_inferred(node.output())?;
                drop_for(site, source, "it undoes the operator before it")
            } else {
                drop_for(site, copied(site).ok_or(NoMatch)??, "it changes nothing")
            }
        }
    }
}

fn drop_for(site: &Site, source: TensorId, why: &str) -> Attempt {
    site.bypass(source, format!("{} removed, since {why}", site.anchor))
}

/// The input of an operator that moves elements, if it leaves each where it is.
fn copied(site: &Site) -> Option<Attempt<TensorId>> {
    let (node, output) = (site.anchor, site.anchor.output());
    let input =
        node.input(usize::from(node.op == Op::SPLIT)).filter(|&input| same_shape(site, input, output))?;
    let is_zero = |position| {
        node.input(position).and_then(|id| site.ints(id).ok()).is_some_and(|all| all.iter().all(|&n| n == 0))
    };
    let copies = match node.op {
        _ if node.is(Trait::IdentityAtSameShape) => true,
        Op::CONCATENATION | Op::ADD_N => node.inputs.len() == 1 && node.activation().is_none(),
        Op::SLICE | Op::PAD | Op::PADV2 | Op::MIRROR_PAD => is_zero(1),
        Op::CAST => site.fact(input).dtype == site.fact(output).dtype,
        // With both `align_corners` and `half_pixel_centers`, even an equal size shifts the pixels.
        Op::RESIZE_BILINEAR | Op::RESIZE_NEAREST_NEIGHBOR => {
            !(node.get(Resize::ALIGN_CORNERS) && node.get(Resize::HALF_PIXEL_CENTERS))
        }
        _ => reshaped(site, node).is_some(),
    };
    // A CAST keeps any shape, so it needs none to be known for sure.
    copies.then(|| if node.op == Op::CAST { Ok(()) } else { site.ensure_inferred(output) }.map(|()| input))
}

/// Whether every element of a constant stands for `value`. Weights are read only if the first one does.
fn is_filled_with(site: &Site, id: TensorId, value: u8) -> bool {
    let stored = site.behind(id, Op::DEQUANTIZE);
    let holds = |tensor: &Tensor| {
        if tensor.dtype.is_float() {
            return tensor.floats().is_ok_and(|all| all.iter().all(|&x| x == f32::from(value)));
        }
        let grid = tensor.effective_quantization().map_or(Some((1.0, 0)), |q| q.uniform());
        grid.zip(tensor.ints().ok()).is_some_and(|((scale, zero), all)| {
            all.iter().all(|&n| (n as f64 - zero as f64) * f64::from(scale) == f64::from(value))
        })
    };
    let tensor = site.tensor(stored);
    site.graph.is_constant(stored) && holds(&Tensor { shape: Vec::new(), ..tensor.clone() }) && holds(tensor)
}

fn neutral_operand(site: &Site, neutral: u8) -> Attempt {
    let node = site.anchor;
    let orders = if node.is(Trait::Commutative) { 2 } else { 1 };
    let found = node.either_way().take(orders).find(|&[_, constant]| is_filled_with(site, constant, neutral));
    let [input, constant] = found.ok_or(NoMatch)?;
    site.ensure_no_broadcast(constant, input)?;
    if site.fact(constant).element_count() != 1 {
        site.ensure_inferred(input)?;
    }
    site.ensure_type(input, &[DType::F32, DType::F16, DType::I32, DType::I64])?;
    drop_but_activation(site, input, &format!("its other operand is {neutral}"))
}

fn single_pixel_pool(site: &Site) -> Attempt {
    let pool = site.anchor;
    let only_copies = POOL_SIZES.into_iter().chain(STRIDES).all(|key| pool.get(key) == 1);
    let input = pool.input(0).filter(|_| only_copies).ok_or(NoMatch)?;
    if pool.op == Op::MAX_POOL_2D {
        site.ensure_never_nan(input)?;
    }
    drop_but_activation(site, input, "its window is one pixel")
}

fn drop_but_activation(site: &Site, input: TensorId, why: &str) -> Attempt {
    let (node, activation) = (site.anchor, site.anchor.activation());
    let is_finite = site.range(input).extent < Extent::Infinite;
    ensure(is_finite, node.id, "replaces an infinity in its input by the largest float")?;
    if activation.is_none() {
        return drop_for(site, input, why);
    }
    site.ensure_portable_activation(node)?;
    let clamp = activation.bounds().and_then(clamp_with).ok_or(NoMatch)?;
    site.ensure_float32(input)?;
    site.draft()
        .replace_anchor(Node::new(clamp, &[input], &[]), format!("{node} became {clamp}, since {why}"))
}

fn reduction_of_one(site: &Site) -> Attempt {
    let (node, output) = (site.anchor, site.anchor.output());
    let input = node.input(0).filter(|&input| same_count(site, input, output)).ok_or(NoMatch)?;
    if node.is(Trait::Selects) {
        site.ensure_never_nan(input)?;
    }
    if node.op == Op::REDUCE_PROD {
        site.ensure_type(input, &[site.fact(input).dtype])?;
    }
    drop_or_reshape(site, input, "its axes have one element")
}

/// For an anchor whose result has the elements of `input`, in their order.
fn drop_or_reshape(site: &Site, input: TensorId, why: &str) -> Attempt {
    let (node, output) = (site.anchor, site.anchor.output());
    site.ensure_inferred(output)?;
    let keeps_quantization =
        is_uniform(site.tensor(output)) && site.tensor(input).quantized_like(site.tensor(output));
    ensure(keeps_quantization, node.id, "changes how its values are quantized")?;
    if same_shape(site, input, output) {
        return drop_for(site, input, why);
    }
    let mut draft = site.draft();
    let reshape = reshape_instead(site, &mut draft, node, input)?;
    draft.replace_anchor(reshape, format!("{node} became RESHAPE, since {why}"))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(middle: &str, expected: Expect) {
        let model = format!("in x: f32[?,1,2,2]; {middle}; y = EXP(a); out y");
        crate::passes::testing::check(super::PASS.name, &model, expected);
    }

    #[test]
    fn copies_go() {
        for middle in [
            "a = RESHAPE(x, [-1,1,2,2])",
            "a = TRANSPOSE(x, [0,1,2,3])",
            "a = SLICE(x, [0,0,0,0], [-1,1,2,2])",
            "a = STRIDED_SLICE(x, [0], [0], [1]) end_mask=1",
            "a = SPLIT(2, x) num_splits=1",
            "a = CONCATENATION(x)",
            "a = PAD(x, [[0,0],[0,0],[0,0],[0,0]])",
            "a = TILE(x, [1,1,1,1])",
            "a: f32 = CAST(x)",
            "a = RESIZE_BILINEAR(x, [1,2])",
            "a = MAX_POOL_2D(x) filter=1",
            "a = MEAN(x, [1]) keep_dims=true",
            "a = ADD([0.0,0.0], x)",
            "a = DIV(x, 1.0)",
            "n = NEG(x); a = NEG(n)",
            "l, r = SPLIT(-1, x) num_splits=2; a = CONCATENATION(l, r) axis=3",
            "s = SIN(x); c = CONCATENATION(s, x) axis=2; a = SLICE(c, [0,0,2,0], [-1,1,2,2])",
        ] {
            check(middle, expect!["y = EXP(x)"]);
        }
    }

    #[test]
    fn the_same_shape_is_not_enough() {
        for middle in [
            "a = TRANSPOSE(x, [0,1,3,2])",
            "a = STRIDED_SLICE(x, [0], [0], [-1]) begin_mask=1 end_mask=1",
            "a = MAX_POOL_2D(x) filter=2 padding=SAME",
            "a = SUB(0.0, x)",
            "a = MUL(x, [1.0,2.0])",
            "l, r = SPLIT(3, x) num_splits=2; a = CONCATENATION(r, l) axis=3",
            "s = SIN(x); c = CONCATENATION(s, x) axis=2; a = SLICE(c, [0,0,1,0], [-1,1,2,2])",
            "r = RELU(x); a = RELU6(r)",
        ] {
            check(middle, expect![""]);
        }
    }

    #[test]
    fn an_activation_stays_once() {
        check(
            "m = MUL(x, 1.0) act=RELU6; a = RELU(m)",
            expect![[r#"
                m = RELU6(x)
                y = EXP(m)
            "#]],
        );
    }

    #[test]
    fn broadcasting_blocks() {
        check(
            "const zeros: f32[3,1,1] = 0; a = ADD(x, zeros)",
            expect![[r#"blocked: Tensor "zeros" may enlarge the result by broadcasting."#]],
        );
    }
}
