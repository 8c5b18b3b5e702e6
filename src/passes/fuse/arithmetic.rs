use super::affine::{Arithmetic, Kind, are_trained, ensure_finite, ensure_small_terms, merged_shift};
use crate::passes::prelude::*;
use crate::tensor::broadcast_floats;

pub const PASS: Pass = Pass {
    name: "merge-arithmetic",
    summary: "A chain of arithmetic with constants becomes one multiplication and one addition at most.",
    example: "in x: f32[4,2]; a = MUL(x, [2.0,3.0]); y = DIV(a, 4.0); out y",
    role: Role::Default,
    anchors: &[Op::ADD, Op::SUB, Op::MUL, Op::DIV],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    use Kind::{Mirror, Reciprocal, Scale, Shift};
    let last = Arithmetic::of(site, site.anchor).ok_or(NoMatch)?;
    let middle = last.previous(site).filter(|step| step.node.activation().is_none()).ok_or(NoMatch)?;
    let first = middle.previous(site).filter(|step| step.node.activation().is_none());
    let mut draft = site.draft();
    let node = match (first.map(|step| (step.kind, step)), middle.kind, last.kind) {
        (_, Shift | Mirror, Shift | Mirror) => {
            let [a, b] = constants(site, [middle, last])?;
            let is_trained = are_trained(&a.values);
            let a = if last.kind == Mirror { a.negated() } else { a };
            let sum = b.added_to(&a, is_trained)?.store(&mut draft, "shift");
            if middle.kind == last.kind {
                binary(Op::ADD, middle.x, sum)
            } else {
                binary(Op::SUB, sum, middle.x)
            }
        }
        (_, Scale, Scale) => {
            let [a, b] = constants(site, [middle, last])?;
            binary(Op::MUL, middle.x, a.times(&b)?.store(&mut draft, "factor"))
        }
        (_, Reciprocal, Scale) => {
            let [numerator, factor] = constants(site, [middle, last])?;
            binary(Op::DIV, numerator.times(&factor)?.store(&mut draft, "numerator"), middle.x)
        }
        (_, Scale, Reciprocal) => {
            let [factor, numerator] = constants(site, [middle, last])?;
            binary(Op::DIV, numerator.times(&factor.inverted())?.store(&mut draft, "numerator"), middle.x)
        }
        (Some((Shift, first)), Scale, Shift) => {
            let [before, factor, after] = constants(site, [first, middle, last])?;
            let scaled = before.scaled_shift(&factor)?;
            scale_and_shift(
                &mut draft,
                first.x,
                &factor,
                &after.added_to(&scaled, are_trained(&before.values))?,
            )
        }
        (Some((Scale, first)), Shift, Scale) => {
            let [before, amount, after] = constants(site, [first, middle, last])?;
            scale_and_shift(&mut draft, first.x, &before.times(&after)?, &amount.scaled_shift(&after)?)
        }
        _ => return Err(NoMatch),
    };
    let node = node.with_activation(last.node.activation());
    draft.fuse_into(last.node, node, format!("{} merged into {}", middle.node, last.node))
}

fn binary(op: Op, left: TensorId, right: TensorId) -> Node {
    Node::new(op, &[left, right], &[])
}

fn scale_and_shift(draft: &mut Draft, x: TensorId, factor: &Constant, amount: &Constant) -> Node {
    let factor = factor.store(draft, "factor");
    let scaled = draft.compute("scaled", binary(Op::MUL, x, factor), x);
    binary(Op::ADD, scaled, amount.store(draft, "shift"))
}

/// The constants of a chain, if it can be replaced as a whole.
fn constants<const COUNT: usize>(site: &Site, chain: [Arithmetic; COUNT]) -> Attempt<[Constant; COUNT]> {
    chain[1..].iter().try_for_each(|step| site.ensure_only_read_by(step.x, step.node))?;
    site.ensure_portable_activation(site.anchor)?;
    let output = site.anchor.output();
    ensure(
        site.shape(output)?.len() <= site.anchor.definition().portable_rank,
        output,
        "has more axes than the kernels can broadcast",
    )?;
    let read = |step: &Arithmetic| {
        Ok(Constant {
            origin: step.constant,
            shape: site.fixed_shape(step.constant)?,
            values: step.values(site)?,
        })
    };
    chain.iter().map(read).collect::<Attempt<Vec<_>>>()?.try_into().map_err(|_| NoMatch)
}

/// An element of a merged constant, or why there is none.
type Computed = Result<f32, &'static str>;

struct Constant {
    /// The tensor to blame for it.
    origin: TensorId,
    shape: Vec<i32>,
    values: Vec<f32>,
}

impl Constant {
    fn negated(self) -> Constant {
        Constant { values: self.values.iter().map(|value| -value).collect(), ..self }
    }

    fn inverted(self) -> Constant {
        Constant { values: self.values.iter().map(|value| value.recip()).collect(), ..self }
    }

    fn added_to(&self, first: &Constant, is_trained: bool) -> Attempt<Constant> {
        self.combine(first, |second, first| merged_shift(first, second, is_trained))
    }

    /// A shift that is applied after a factor rather than before it.
    fn scaled_shift(&self, factor: &Constant) -> Attempt<Constant> {
        let scaled = self.times(factor)?;
        ensure_small_terms(self.values.iter().chain(&scaled.values).copied(), self.origin)?;
        Ok(scaled)
    }

    fn times(&self, other: &Constant) -> Attempt<Constant> {
        let product =
            |a: f32, b: f32| Some(a * b).filter(|product| product.is_normal() || a == 0.0 || b == 0.0);
        self.combine(other, |a, b| product(a, b).ok_or("would give a product that FLOAT32 cannot hold"))
    }

    fn combine(&self, other: &Constant, element: impl Fn(f32, f32) -> Computed) -> Attempt<Constant> {
        let larger = if self.values.len() >= other.values.len() { self } else { other };
        let rank = self.shape.len().max(other.shape.len());
        let shape = [vec![1; rank - larger.shape.len()], larger.shape.clone()].concat();
        let spread = |constant: &Constant| broadcast_floats(&constant.values, &constant.shape, &shape);
        let Some((a, b)) = spread(self).zip(spread(other)) else {
            return blocked(
                self.origin,
                "varies along other axes than its neighbour, so merging would enlarge it",
            );
        };
        let values: Result<Vec<_>, _> = a.into_iter().zip(b).map(|(a, b)| element(a, b)).collect();
        let values = values.map_err(|objection| Reason::new(self.origin, objection))?;
        ensure_finite(&values, self.origin)?;
        Ok(Constant { origin: self.origin, shape, values })
    }

    fn store(&self, draft: &mut Draft, role: &str) -> TensorId {
        draft.floats(role, &self.shape, &self.values)
    }
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(chain: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, &format!("in x: f32[2,2]; {chain}; out y"), expected);
    }

    #[test]
    fn two_of_a_kind_become_one() {
        check("a = MUL([2.0,3.0], x); y = DIV(a, 4.0) act=RELU", expect!["y = MUL(x, [0.5,0.75]) act=RELU"]);
        check("a = SUB(x, 1.0); y = ADD(a, [3.0,5.0])", expect!["y = ADD(x, [2.0,4.0])"]);
        check("a = ADD(x, 1.0); y = SUB(5.0, a)", expect!["y = SUB(4.0, x)"]);
        check("a = SUB(1.0, x); y = SUB(5.0, a)", expect!["y = ADD(x, 4.0)"]);
        check(
            "e = LOGISTIC(x); p = ADD(e, 1.0); a = DIV(3.0, p); y = MUL(a, 2.0)",
            expect![[r#"
                e = LOGISTIC(x)
                p = ADD(e, 1.0)
                y = DIV(6.0, p)
            "#]],
        );
        check("a = MUL(x, 2.0); y = DIV(3.0, a)", expect!["y = DIV(1.5, x)"]);
    }

    #[test]
    fn three_become_two() {
        check(
            "a = SUB(x, 1.0); b = MUL(a, [2.0,3.0]); y = ADD(b, 10.0)",
            expect![[r#"
                y/scaled = MUL(x, [2.0,3.0])
                y = ADD(y/scaled, [8.0,7.0])
            "#]],
        );
        check(
            "a = MUL(x, 2.0); b = ADD(a, 1.0); y = MUL(b, 3.0)",
            expect![[r#"
                y/scaled = MUL(x, 6.0)
                y = ADD(y/scaled, 3.0)
            "#]],
        );
    }

    #[test]
    fn rounding_by_a_large_constant_stays() {
        check(
            "const c: f32[1] = 12582912; a = ADD(x, c); y = SUB(a, c)",
            expect![[
                r#"blocked: Tensor "c" cancels a large constant, and the rounding in between may be meant."#
            ]],
        );
    }

    #[test]
    fn a_row_and_a_column_stay_apart() {
        check(
            "const c: f32[2,1] = 1 2; a = MUL(x, c); y = MUL(a, [3.0,4.0])",
            expect![[
                r#"blocked: Tensor "c" varies along other axes than its neighbour, so merging would enlarge it."#
            ]],
        );
    }

    #[test]
    fn the_check_allows_for_the_rounding_of_a_shift() {
        crate::passes::testing::check(
            "merge-arithmetic",
            "in x: f32[2,4]; a = ADD(x, 1000.0); y = SUB(a, 1000.0); out y",
            expect![[r#"y = ADD(x, 0.0)"#]],
        );
    }
}
