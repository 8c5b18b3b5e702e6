use crate::graph::Unreadable;
use crate::passes::prelude::*;
use crate::tensor::transposed_bytes;

pub const PASS: Pass = Pass {
    name: "fold-transpose-of-const",
    summary: "A TRANSPOSE of a constant becomes a constant with its data permuted.",
    example: "in x: f32[2,8]; const c: f32[8,2] = random; table = TRANSPOSE(c, [1,0]); y = ADD(x, table); out y",
    role: Role::Default,
    anchors: &[Op::TRANSPOSE],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let [input, order] =
        site.anchor.operands().filter(|&[input, _]| site.graph.is_constant(input)).ok_or(NoMatch)?;
    let constant = site.tensor(input);
    let rank = constant.shape.len();
    let permutation = site.permutation(order, rank)?;
    ensure(permutation.len() == rank && site.axes(order, rank)?.len() == rank, order, "is no permutation")?;
    let width = constant.dtype.width().ok_or_else(|| Reason::new(input, Unreadable::Type(constant.dtype)))?;
    let bytes = constant.bytes().map_err(|cause| Reason::new(input, cause))?;

    let permuted = transposed_bytes(&bytes, width, &constant.shape, &permutation);
    super::into_constants(site, [permuted.ok_or_else(|| Reason::new(input, "is too large"))?])
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn axes_may_count_from_the_end() {
        let model = "in x: i32[3,1,2]; c = TRANSPOSE([[[1,2,3],[4,5,6]]], [-1,0,1]); y = ADD(x, c); out y";
        check(super::PASS.name, model, expect!["y = ADD(x, [[[1,4]],[[2,5]],[[3,6]]])"]);
    }

    #[test]
    fn packed_elements_block() {
        let model = "const c: i4[2,2] = 1 2 3 4; y = TRANSPOSE(c, [1,0]); out y";
        check(super::PASS.name, model, expect![[r#"blocked: Tensor "c" has type INT4."#]]);
    }
}
