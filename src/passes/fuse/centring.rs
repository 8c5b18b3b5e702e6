use super::affine::{Arithmetic, Kind};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "merge-centring",
    summary: "A norm that scales its input and its mean separately subtracts the mean first, and scales once.",
    example: "in x: f32[2,6,4]; in mean: f32[2,6,1]; in scale: f32[2,6,1]; scaled = MUL(x, scale)
        offset = MUL(mean, scale); shift = SUB(0.0, offset); y = ADD(scaled, shift); out y",
    role: Role::Default,
    anchors: &[Op::ADD],
    rewrite,
};

/// `x * scale + (beta - mean * scale)`
struct Norm<'a> {
    x: TensorId,
    scale: TensorId,
    mean: TensorId,
    beta: TensorId,
    scaled: MatchedNode<'a>,
    offset: MatchedNode<'a>,
    shift: MatchedNode<'a>,
    /// The RESHAPE after `beta - mean * scale`, if that is computed in another shape.
    reshape: Option<MatchedNode<'a>>,
}

fn find<'a>(site: &Site<'a>, [left, right]: [TensorId; 2]) -> Option<Norm<'a>> {
    let (scaled, reshape) = (site.made_by(left, Op::MUL)?, site.made_by(right, Op::RESHAPE));
    let shift = site.made_by(reshape.map_or(Some(right), |node| node.input(0))?, Op::SUB)?;
    let [beta, offset] = shift.operands()?;
    let offset = site.made_by(offset, Op::MUL).filter(|offset| offset.id != scaled.id)?;
    scaled.either_way().find_map(|[x, scale]| {
        let mean = match reshape {
            None => offset.other_than(scale)?,
            Some(_) => {
                let flat = site.made_by(scale, Op::RESHAPE)?.input(0)?;
                offset
                    .other_than(flat)
                    .filter(|&mean| same_shape(site, mean, flat) && same_shape(site, scale, right))?
            }
        };
        Some(Norm { x, scale, mean, beta, scaled, offset, shift, reshape })
    })
}

fn rewrite(site: &Site) -> Attempt {
    let (add, output) = (site.anchor, site.anchor.output());
    let Norm { x, scale, mean, beta, scaled, offset, shift, reshape } =
        add.either_way().find_map(|operands| find(site, operands)).ok_or(NoMatch)?;
    let is_zero = site.floats(beta).is_ok_and(|values| values.iter().all(|&value| value == 0.0))
        && site.ensure_no_broadcast(beta, offset.output()).is_ok();
    // Where `beta - mean * scale` is small, as in an instance norm, it costs less than a third operator on `x`.
    let is_large = reshape.is_none() && site.fact(offset.output()).shape == site.fact(output).shape;
    if !is_zero && !is_large {
        return Err(NoMatch);
    }

    site.ensure_float32(output)?;
    site.ensure_portable_activation(add)?;
    site.ensure_broadcasts(output, site.anchor.definition().portable_rank)?;
    for (node, reader) in [(scaled, add), (offset, shift), (shift, reshape.unwrap_or(add))] {
        site.ensure_no_activation(node)?;
        site.ensure_only_read_by(node.output(), reader)?;
    }
    reshape.map_or(Ok(()), |node| site.ensure_only_read_by(node.output(), add))?;
    [x, scale, mean].into_iter().try_for_each(|id| site.ensure_far_from_overflow(id))?;
    let is_modest = site.range(beta).extent == Extent::Ordinary;
    ensure(is_modest, beta, "may be so large that regrouping would round smaller terms away")?;

    let mut draft = site.draft();
    let mean = reshape.map_or(mean, |node| draft.compute("mean", node.to_node().with_input(0, mean), output));
    let mut steps = match gamma_in(site, scale, [scaled, offset]) {
        Some(gamma) => vec![("centred", Op::MUL, gamma.x), ("unit", Op::MUL, gamma.constant)],
        None => vec![("centred", Op::MUL, scale)],
    };
    steps.extend((!is_zero).then_some(("scaled", Op::ADD, beta)));
    let mut node = Node::new(Op::SUB, &[x, mean], &[]);
    for (role, op, operand) in steps {
        node = Node::new(op, &[draft.compute(role, node, output), operand], &[]);
    }
    draft.fuse_into(add, node.with_activation(add.activation()), format!("{offset} merged into {scaled}"))
}

/// A constant factor of a scale that only `readers` need. Applied last, it can go into the next layer.
fn gamma_in<'a>(site: &Site<'a>, scale: TensorId, readers: [MatchedNode; 2]) -> Option<Arithmetic<'a>> {
    let gamma = Arithmetic::of(site, site.made_by(scale, Op::MUL)?)?;
    let is_private = site.ensure_readers(scale, |id| readers.iter().any(|reader| reader.id == id)).is_ok();
    (gamma.kind == Kind::Scale && gamma.node.activation().is_none() && is_private).then_some(gamma)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::PASS;

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(PASS.name, model, expected);
    }

    #[test]
    fn a_layer_norm_ends_with_gamma_and_beta() {
        check(
            "in x: f32[?,2]; m = MEAN(x, [1]) keep_dims=true; r = TANH(m); s = MUL(r, [2.0,3.0]); a = MUL(x, s)
            b = MUL(m, s); c = SUB([4.0,5.0], b); y = ADD(a, c) act=RELU; out y",
            expect![[r#"
                m = MEAN(x, [1]) keep_dims=true
                r = TANH(m)
                y/centred = SUB(x, m)
                y/unit = MUL(y/centred, r)
                y/scaled = MUL(y/unit, [2.0,3.0])
                y = ADD(y/scaled, [4.0,5.0]) act=RELU
            "#]],
        );
    }

    #[test]
    fn flat_statistics_are_reshaped() {
        check(
            "in x: f32[3,3]; in m: f32[3]; in r: f32[3]; s = RESHAPE(r, [3,1]); a = MUL(x, s); b = MUL(r, m)
            c = SUB(0.0, b); d = RESHAPE(c, [3,1]); y = ADD(a, d); out y",
            expect![[r#"
                s = RESHAPE(r, [3,1])
                y/mean = RESHAPE(m, [3,1])
                y/centred = SUB(x, y/mean)
                y = MUL(y/centred, s)
            "#]],
        );
    }

    #[test]
    fn a_small_shift_or_a_needed_one_stays() {
        check(&PASS.example.replace("0.0", "1.0"), expect![""]);
        check(
            &PASS.example.replace("out y", "out y, shift"),
            expect![[r#"blocked: Tensor "shift" is also an output, so its values must stay as they are."#]],
        );
    }
}
