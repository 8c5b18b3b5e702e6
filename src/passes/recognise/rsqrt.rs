use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-rsqrt",
    summary: "One divided by a square root becomes RSQRT.",
    example: "in x: f32[1,8]; size = ABS(x); padded = ADD(size, 0.001); root = SQRT(padded); y = DIV(1.0, root); out y",
    role: Role::Default,
    anchors: &[Op::DIV],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let div = site.anchor;
    let [one, root] = div.operands().filter(|&[one, _]| site.is_constant(one)).ok_or(NoMatch)?;
    let [x] = site.made_by(root, Op::SQRT).and_then(|sqrt| sqrt.operands()).ok_or(NoMatch)?;

    site.ensure_float32(x)?;
    ensure(site.floats(one)?.iter().all(|&value| value == 1.0), one, "is not all ones")?;
    site.ensure_no_activation(div)?;
    site.ensure_no_broadcast(one, x)?;
    // If `x` only underflows to 0, both forms overflow. Their difference matters only to a later operator.
    let (range, is_final) = (site.range(x), site.is_entry && site.graph.readers(div.output()).is_empty());
    ensure(
        !range.touches_zero() || (!range.may_be_zero && is_final),
        x,
        "may be 0, for which DIV gives the largest float and RSQRT gives infinity",
    )?;

    site.draft()
        .replace_anchor(Node::new(Op::RSQRT, &[x], &[]), format!("{div} of 1 by a square root became RSQRT"))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(rest: &str, expected: Expect) {
        crate::passes::testing::check(
            super::PASS.name,
            &format!("in v: f32[?,3]; x = EXP(v); root = SQRT(x); {rest}"),
            expected,
        );
    }

    #[test]
    fn the_root_stays_only_for_another_reader() {
        check(
            "y = DIV([1.0,1.0,1.0], root); out y",
            expect![[r#"
            x = EXP(v)
            y = RSQRT(x)
        "#]],
        );
        check(
            "y = DIV(1.0, root); out y, root",
            expect![[r#"
            x = EXP(v)
            root = SQRT(x)
            y = RSQRT(x)
        "#]],
        );
    }

    #[test]
    fn a_numerator_that_is_not_just_one_blocks() {
        check(
            "const c: f32[3] = 1 1 2; y = DIV(c, root); out y",
            expect![[r#"blocked: Tensor "c" is not all ones."#]],
        );
        check(
            "const c: f32[2,3] = 1; y = DIV(c, root); out y",
            expect![[r#"blocked: Tensor "c" may enlarge the result by broadcasting."#]],
        );
    }
}
