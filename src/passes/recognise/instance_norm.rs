use crate::graph::{Node, Tensor, TensorId};
use crate::passes::pattern::Found;
use crate::passes::{Attempt, NoMatch, Pass, Rewrite, Role, Site, ensure};
use crate::schema::Op;

pub const PASS: Pass = Pass {
    name: "fuse-instance-norm",
    summary: "The ten operators that spell an instance norm become Circle's INSTANCE_NORM.",
    example: "in x: f32[1,8,8,2]; mean = MEAN(x, [1,2]) keep_dims=true; squares = SQUARED_DIFFERENCE(x, mean)
        variance = MEAN(squares, [1,2]) keep_dims=true; padded = ADD(variance, 0.001); inverse = RSQRT(padded)
        scale = MUL(inverse, [2.0,3.0]); scaled = MUL(x, scale); shift = MUL(mean, scale)
        offset = SUB([4.0,5.0], shift); y = ADD(scaled, offset); out y",
    role: Role::Default,
    anchors: &[Op::ADD],
    rewrite,
};

/// ```text
/// mean  = MEAN(x)
/// scale = MUL(RSQRT(ADD(MEAN(SQUARED_DIFFERENCE(x, mean)), epsilon)), gamma)
/// out   = ADD(MUL(x, scale), SUB(beta, MUL(mean, scale)))
/// ```
struct Norm<'a> {
    x: TensorId,
    gamma: TensorId,
    beta: TensorId,
    epsilon: TensorId,
    means: [Found<'a>; 2],
    /// The inner operators that could carry an activation.
    arithmetic: [Found<'a>; 5],
}

fn find<'a>(site: &Site<'a>, [scaled, offset]: [TensorId; 2]) -> Option<Norm<'a>> {
    let (scaled, offset) = (site.made_by(scaled, Op::MUL)?, site.made_by(offset, Op::SUB)?);
    let [beta, scaled_mean] = offset.operands()?;
    let scaled_mean = site.made_by(scaled_mean, Op::MUL)?;
    scaled.either_way().find_map(|[x, scale]| {
        let mean =
            site.made_by(scaled_mean.other_than(scale)?, Op::MEAN).filter(|mean| mean.input(0) == Some(x))?;
        let scale = site.made_by(scale, Op::MUL)?;
        let (rsqrt, gamma) =
            scale.either_way().find_map(|[a, gamma]| Some((site.made_by(a, Op::RSQRT)?, gamma)))?;
        let padded = site.made_by(rsqrt.input(0)?, Op::ADD)?;
        let (variance, epsilon) =
            padded.either_way().find_map(|[a, epsilon]| Some((site.made_by(a, Op::MEAN)?, epsilon)))?;
        let squares = site.made_by(variance.input(0)?, Op::SQUARED_DIFFERENCE)?;
        let arithmetic = [scaled, offset, scaled_mean, scale, padded];
        (squares.other_than(x)? == mean.output()).then_some(Norm {
            x,
            gamma,
            beta,
            epsilon,
            means: [mean, variance],
            arithmetic,
        })
    })
}

fn rewrite(site: &Site) -> Attempt {
    let last = site.anchor;
    let Norm { x, gamma, beta, epsilon, means, arithmetic } =
        last.either_way().find_map(|pair| find(site, pair)).ok_or(NoMatch)?;

    site.ensure_float32(x)?;
    ensure(site.shape(x)?.len() == 4, x, "does not have rank 4")?;
    for mean in means {
        ensure(
            site.axes(mean.input(1).ok_or(NoMatch)?, 4)? == [1, 2],
            mean.id,
            "does not reduce exactly height and width",
        )?;
        ensure(mean.flag("keep_dims"), mean.id, "drops the reduced axes")?;
    }
    arithmetic.into_iter().try_for_each(|node| site.ensure_no_activation(node))?;
    ensure(
        last.activation().bounds().is_some(),
        last.id,
        "has an activation that kernels treat differently",
    )?;
    site.ensure_no_broadcast(epsilon, x)?;
    let epsilons = site.floats(epsilon)?;
    ensure(epsilons.len() == 1, epsilon, "is not one number")?;

    let mut patch = site.patch();
    let mut vector = |constant, role| -> Attempt<TensorId> {
        let values = site.per_channel(constant, x)?;
        let shape = [values.len() as i32];
        let fits = site.graph.is_constant(constant) && site.tensor(constant).shape == shape;
        Ok(if fits {
            constant
        } else {
            patch.add_tensor(Tensor::from_f32(&site.name(role), &shape, &values))
        })
    };
    let norm =
        Node::new(Op::INSTANCE_NORM, &[x, vector(gamma, "gamma")?, vector(beta, "beta")?], &last.outputs);
    patch.add_node(norm.with("epsilon", epsilons[0]).with_activation(last.activation()));
    Ok(Rewrite {
        patch,
        summary: format!("The operators that end at {} became INSTANCE_NORM", site.describe(last)),
    })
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
}
