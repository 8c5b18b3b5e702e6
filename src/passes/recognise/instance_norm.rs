use super::formula::{ENDINGS, Formula, Through};
use super::polynomial::{Base, Power, Term, plain};
use super::statistics::{NO_EPSILON, Normalizer, along_axis, as_vector, is_root};
use super::substitute::{Substitute, rewrite_at_last_match};
use super::variance::ensure_unshifted;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-instance-norm",
    summary: "The operators that spell an instance norm become Circle's INSTANCE_NORM.",
    example: "in x: f32[1,8,8,2]; mean = MEAN(x, [1,2]) keep_dims=true; squares = SQUARED_DIFFERENCE(x, mean)
        variance = MEAN(squares, [1,2]) keep_dims=true; padded = ADD(variance, 0.001); inverse = RSQRT(padded)
        scale = MUL(inverse, [2.0,3.0]); scaled = MUL(x, scale); shift = MUL(mean, scale)
        offset = SUB([4.0,5.0], shift); y = ADD(scaled, offset); out y",
    role: Role::Default,
    anchors: ENDINGS,
    rewrite: |site| rewrite_at_last_match(site, rewrite),
};

/// More channels than any image model has. A scalar gamma or beta is widened to this many values at most.
const MAX_CHANNELS: i64 = 1 << 16;

/// `(x - mean(x)) / sqrt(mean((x - mean(x))²) + epsilon) * gamma + beta`
struct Norm<'a> {
    formula: Formula<'a>,
    gamma: Term,
    beta: Term,
    radicand: TensorId,
    epsilon: Attempt<f32>,
    /// Whether the variance is spelled as a difference of large terms, as `mean(x²) - mean(x)²` is.
    cancels: bool,
}

fn find(mut formula: Formula<'_>) -> Option<Norm<'_>> {
    let (x, mean) = (plain(formula.x), (Base::Mean(formula.x), Power::One));
    let result = formula.result().and_then(|sum| formula.averaged(&sum))?;
    let Normalizer { factor, gain, squares, radicand, epsilon } = formula.normalizer(&result)?;
    // Under the mean, `x * mean` and `mean * mean` come to the same.
    let [of_x, mixed, of_means] = squares.coefficients([&[x, x], &[x, mean], &[mean, mean]])?;
    let beside = |own| result.terms().iter().find_map(|term| term.without(&[own, factor]));
    let (mut gamma, of_mean) = (beside(x)?, beside(mean)?);
    let mut others = result.terms().iter().filter(|term| !term.factors.contains(&factor));
    let beta = others.next().cloned();

    let is_norm = formula.is_near(of_x, 1.0)
        && formula.is_near(mixed + of_means, -1.0)
        && gamma.factors == of_mean.factors
        && formula.is_near(-of_mean.coefficient, gamma.coefficient)
        && result.terms().len() == 2 + usize::from(beta.is_some());
    gamma.coefficient *= gain;
    let beta = beta.unwrap_or(Term { coefficient: 0.0, factors: Vec::new() });
    let cancels = !formula.is_near(mixed, -2.0);
    is_norm.then_some(Norm { formula, gamma, beta, radicand, epsilon, cancels })
}

impl Norm<'_> {
    /// Over the last of three axes, the formula is a layer norm as well, which needs no transposes. It counts
    /// as an instance norm if a constant runs along the middle axis, or if `fuse-rms-norm` cannot take it.
    fn has_channels_in_the_middle(&self) -> bool {
        let Formula { site, x, nodes, .. } = &self.formula;
        let constants = nodes.iter().flat_map(|node| node.reads()).filter(|&id| site.is_constant(id));
        let mut shapes = constants.filter_map(|id| dims(site, id));
        let is_uncentred = nodes.iter().any(|node| node.op == Op::MUL && node.reads().any(|id| id == *x));
        let is_uniform = self.gamma.factors.is_empty() && self.beta.factors.is_empty();
        shapes.any(|shape| matches!(shape, [.., channels, last] if *channels != 1 && *last == 1))
            || (is_uncentred && is_uniform && self.beta.coefficient != 0.0)
    }
}

fn rewrite(site: &Site) -> Attempt {
    let norm = Formula::candidates(site, Through::Statistics, is_root).find_map(find).ok_or(NoMatch)?;
    let (x, axes) = (norm.formula.x, norm.formula.reduced_axes()?);
    let shape = site.shape(x)?;
    let rank = shape.len();
    let (spatial, in_words, channel_axis): (&[usize], _, _) = match (rank, &axes[..]) {
        (3, [2]) if norm.has_channels_in_the_middle() => (&[2], "the length", 1),
        // These are layer norms and group norms, so they are not reported as blocked instance norms.
        (3, [2] | [1, 2]) | (4, [3] | [1, 2, 3]) => return Err(NoMatch),
        (3, _) => (&[1], "the length", 2),
        (4, [2, 3]) => (&[2, 3], "height and width", 1),
        (4, _) => (&[1, 2], "height and width", 3),
        (5.., _) if axes.iter().copied().eq(1..rank - 1) || axes.iter().copied().eq(2..rank) => {
            return blocked(x, "has a rank above 4, for which the result has no kernel");
        }
        _ => return Err(NoMatch),
    };
    let Norm { formula, gamma, beta, radicand, epsilon, cancels } = norm;
    formula.ensure_statistics(spatial, in_words)?;
    let epsilon = epsilon?;
    ensure(epsilon > 0.0, radicand, NO_EPSILON)?;
    if cancels {
        ensure_unshifted(site, x)?;
    }
    let channels = shape[channel_axis].as_int().filter(|count| (1..=MAX_CHANNELS).contains(count));
    let channels = channels.ok_or_else(|| Reason::new(x, "has no fixed number of channels"))? as usize;

    let mut norm = Substitute::new(site, x);
    let mut vector = |role, product| -> Attempt<TensorId> {
        let values: Vec<_> =
            along_axis(site, product, x, channel_axis)?.into_iter().cycle().take(channels).collect();
        Ok(as_vector(site, product, channels)
            .unwrap_or_else(|| norm.draft.floats(role, &[channels as i32], &values)))
    };
    let operands = [vector("gamma", &gamma)?, vector("beta", &beta)?];
    let order: Vec<_> = [&[0], spatial, &[channel_axis]].concat();
    let transpose = |norm: &mut Substitute, role, order: &[usize]| {
        if !order.is_sorted() {
            let order = norm.draft.ints(role, &order.iter().map(|&axis| axis as i64).collect::<Vec<_>>());
            norm.then(Op::TRANSPOSE, &[order], |node| node);
        }
    };
    // At rank 3, luci-interpreter has the channels in the middle and onert has no kernel. Both agree at rank 4.
    let sequence = inferred_dims(site, x).map(|shape| permuted(shape, &order));
    let (there, back): (Option<Node>, Option<Node>) =
        (rank == 3).then(|| through_image(&mut norm.draft, x, 1, [sequence.as_deref(); 2]).into()).unzip();
    transpose(&mut norm, "channels_last", &order);
    norm.stages.extend(there);
    norm.then(Op::INSTANCE_NORM, &operands, |node| node.with(InstanceNorm::EPSILON, epsilon));
    norm.stages.extend(back);
    transpose(&mut norm, "channels_first", &inverse(&order));
    norm.finish(Op::INSTANCE_NORM)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::{check, check_for};
    use crate::schema::Format;

    const NORM: &str = "in x: f32[?,?,?,2]
        mean = MEAN(x, [1,2]) keep_dims=true
        squares = SQUARED_DIFFERENCE(mean, x)
        variance = MEAN(squares, [-2,1]) keep_dims=true
        padded = ADD(0.001, variance)
        inverse = RSQRT(padded)
        scale = MUL([[[[2.0,3.0]]]], inverse)
        scaled = MUL(scale, x)
        shift = MUL(mean, scale)
        offset = SUB([4.0,5.0], shift)
        y = ADD(offset, scaled) act=RELU
        out y";

    #[test]
    fn ten_operators_become_one() {
        check(
            super::PASS.name,
            NORM,
            expect!["y = INSTANCE_NORM(x, [2.0,3.0], [4.0,5.0]) epsilon=0.001 act=RELU"],
        );
    }

    #[test]
    fn the_target_must_be_circle() {
        check_for(
            Format::Tflite,
            super::PASS.name,
            NORM,
            expect![[
                r#"blocked: ADD "y" would become INSTANCE_NORM, which exists only in Circle, and the target is TFLite."#
            ]],
        );
    }

    #[test]
    fn another_formula_blocks() {
        let check = |from, to, expected| check(super::PASS.name, &NORM.replace(from, to), expected);
        check(
            "x, [1,2]",
            "x, [0,1,2]",
            expect![[r#"blocked: MEAN "mean" does not reduce exactly height and width."#]],
        );
        check(
            "MUL(scale, x)",
            "MUL(scale, x) act=RELU",
            expect![[r#"blocked: MUL "scaled" already applies the activation RELU."#]],
        );
        check(
            "0.001",
            "[[[[[0.5]]]]]",
            expect![[r#"blocked: Tensor "[[[[[0.5]]]]]" may enlarge the result by broadcasting."#]],
        );
    }

    #[test]
    fn centring_first_and_dividing_is_the_same_formula() {
        check(
            super::PASS.name,
            "in x: f32[3,2,2,2]; s = SUM(x, [1,2]); m = MUL(s, 0.25); mean = RESHAPE(m, [3,1,1,2]); d = SUB(x, mean)
            q = POW(d, 2.0); v = MEAN(q, [1,2]) keep_dims=true; p = ADD(v, 0.5); root = SQRT(p); n = DIV(d, root)
            g = MUL(n, [2.0,3.0]); y = SUB(g, 1.0) act=RELU6; out y",
            expect!["y = INSTANCE_NORM(x, [2.0,3.0], [-1.0,-1.0]) epsilon=0.5 act=RELU6"],
        );
    }

    fn centred(shape: &str, reduction: &str) -> String {
        format!(
            "in x: f32{shape}; m = MEAN(x, {reduction}; d = SUB(x, m); q = MUL(d, d); v = MEAN(q, {reduction}
            p = ADD(v, 0.5); r = RSQRT(p); y = MUL(d, r); out y"
        )
    }

    #[test]
    fn channels_first_is_transposed() {
        check(
            super::PASS.name,
            &centred("[1,2,4,4]", "[2,3]) keep_dims=true"),
            expect![[r#"
            y/transpose = TRANSPOSE(x, [0,2,3,1])
            y/instance_norm = INSTANCE_NORM(y/transpose, [1.0,1.0], [0.0,0.0]) epsilon=0.5
            y = TRANSPOSE(y/instance_norm, [0,3,1,2])
        "#]],
        );
    }

    #[test]
    fn a_mean_that_meets_other_elements_blocks() {
        check(
            super::PASS.name,
            &centred("[2,2,2,2]", "[1,2])"),
            expect![[r#"blocked: Tensor "r" lacks the reduced axes, so it is spread along other ones."#]],
        );
    }

    #[test]
    fn a_layer_norm_is_no_near_miss() {
        check(super::PASS.name, &centred("[1,2,4,4]", "[3]) keep_dims=true"), expect![""]);
    }
}
