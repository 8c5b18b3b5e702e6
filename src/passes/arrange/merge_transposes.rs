use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "merge-transposes",
    summary: "Two TRANSPOSEs in a row become one, or none if the second undoes the first.",
    example: "in x: f32[1,8,8,3]; first = TRANSPOSE(x, [0,3,1,2]); last = TRANSPOSE(first, [0,2,3,1])
        y = TANH(last); out y",
    role: Role::Default,
    anchors: &[Op::TRANSPOSE],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let second = site.anchor;
    let (between, then) = transposition(site, second).ok_or(NoMatch)?;
    let first = site.producer(between).ok_or(NoMatch)?;
    let (source, order) =
        transposition(site, first).filter(|(_, order)| order.len() == then.len()).ok_or(NoMatch)?;
    ensure_keeps_quantization(site, first)?;
    ensure_keeps_quantization(site, second)?;

    let order = permuted(&order, &then);
    let both = format!("{first} and {second}");
    // Between an input and an output, one operator has to stay.
    if order.is_sorted()
        && let Ok(rewrite) = site.bypass(source, format!("{both} cancelled"))
    {
        return Ok(rewrite);
    }
    let mut draft = site.draft();
    let merged = transpose(&mut draft, source, &order);
    draft.fuse_into(second, merged, format!("{both} merged"))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, model, expected);
    }

    #[test]
    fn permutations_compose_or_cancel() {
        let start = "in x: f32[?,3,4]; a = TRANSPOSE(x, [1,2,0])";
        check(&format!("{start}; y = TRANSPOSE(a, [0,-1,1]); out y"), expect!["y = TRANSPOSE(x, [1,0,2])"]);
        check(&format!("{start}; b = TRANSPOSE(a, [2,0,1]); y = EXP(b); out y"), expect!["y = EXP(x)"]);
        check(&format!("{start}; y = TRANSPOSE(a, [2,0,1]); out y"), expect!["y = TRANSPOSE(x, [0,1,2])"]);
    }

    #[test]
    fn a_change_of_scale_blocks() {
        check(
            "in x: i8[2,3]@1,0; a: i8@2,0 = TRANSPOSE(x, [1,0]); y: i8@2,0 = TRANSPOSE(a, [1,0]); out y",
            expect![[r#"blocked: TRANSPOSE "a" changes how its values are quantized."#]],
        );
    }
}
