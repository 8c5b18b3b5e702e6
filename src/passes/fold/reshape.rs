use crate::graph::Encoding;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fold-reshape-of-const",
    summary: "A RESHAPE of a constant becomes a constant of the new shape, sharing the data.",
    example: "in x: f32[2,8]; const c: f32[16] = random; table = RESHAPE(c, [2,8]); y = ADD(x, table); out y",
    role: Role::Default,
    anchors: &[Op::RESHAPE],
    rewrite,
};

pub(super) fn rewrite(site: &Site) -> Attempt {
    let input = site.anchor.input(0).filter(|&input| site.graph.is_constant(input)).ok_or(NoMatch)?;
    let constant = site.tensor(input);
    let data = match (&constant.data, constant.dtype, &constant.encoding) {
        (Some(data), DType::String, Encoding::Dense) => data.clone(),
        _ => constant.dense_data().map_err(|cause| Reason::new(input, cause))?,
    };
    super::into_constants(site, [data])
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn a_constant_takes_the_new_shape() {
        let model = "in x: i32[2,2]; c = RESHAPE([1,2,3,4], [-1,2]); y = ADD(x, c); out y";
        check(super::PASS.name, model, expect!["y = ADD(x, [[1,2],[3,4]])"]);
    }

    #[test]
    fn a_shape_given_at_run_time_blocks() {
        let model = "in shape: i32[2]; y = RESHAPE([1,2,3,4], shape); out y";
        check(super::PASS.name, model, expect![[r#"blocked: Tensor "y" has a dynamic shape."#]]);
    }
}
