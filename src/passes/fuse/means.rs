use super::window::ensure_same_quantization;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "merge-means",
    summary: "A MEAN of a MEAN becomes one over the axes of both, and so do sums, maxima and minima.",
    example: "in x: f32[1,8,8,3]; rows = MEAN(x, [1]); y = MEAN(rows, [1]); out y",
    role: Role::Default,
    anchors: &[Op::MEAN, Op::SUM, Op::REDUCE_MAX, Op::REDUCE_MIN, Op::REDUCE_ANY, Op::REDUCE_ALL],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let outer = site.anchor;
    let [between, outer_axes] = outer.operands().ok_or(NoMatch)?;
    let inner = site.made_by(between, outer.op).ok_or(NoMatch)?;
    let [x, inner_axes] = inner.operands().ok_or(NoMatch)?;

    site.ensure_only_read_by(between, outer)?;
    match outer.op {
        Op::MEAN if site.fact(between).dtype.is_integer() && !site.tensor(between).is_quantized() => {
            return blocked(inner.id, "rounds to whole numbers, which one mean would not");
        }
        _ if outer.is(Trait::Sums) => site.ensure_type(between, &[DType::F32, DType::I32, DType::I64])?,
        _ => ensure_same_quantization(site, x, inner)?,
    }
    let rank = site.shape(x)?.len();
    let first = site.axes(inner_axes, rank)?;
    let left: Vec<_> =
        (0..rank).filter(|axis| inner.get(Reducer::KEEP_DIMS) || !first.contains(axis)).collect();
    let second: Vec<_> = site.axes(outer_axes, left.len())?.into_iter().map(|axis| left[axis]).collect();
    let keeps = outer.get(Reducer::KEEP_DIMS);
    let agree = inner.get(Reducer::KEEP_DIMS) == keeps || first.iter().all(|axis| second.contains(axis));
    ensure(agree, inner.id, "differs in keep_dims, so one operator cannot give the shape")?;

    let both = (0..rank).filter(|axis| first.contains(axis) || second.contains(axis));
    let mut draft = site.draft();
    let axes = draft.ints("axes", &both.map(|axis| axis as i64).collect::<Vec<_>>());
    draft.edit_node(outer.id, outer.to_node().with_input(0, x).with_input(1, axes));
    draft.finish(format!("{inner} merged into {outer}"))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, &format!("{model}; out y"), expected);
    }

    #[test]
    fn the_second_axes_count_what_the_first_left() {
        check("in x: f32[?,3,4,5]; a = MEAN(x, [1]); y = MEAN(a, [1])", expect!["y = MEAN(x, [1,2])"]);
        check(
            "in x: f32[?,3,4,5]; a = REDUCE_MAX(x, [1]) keep_dims=true; y = REDUCE_MAX(a, [-1]) keep_dims=true",
            expect!["y = REDUCE_MAX(x, [1,3]) keep_dims=true"],
        );
    }

    #[test]
    fn rounding_and_mixed_shapes_block() {
        check(
            "in x: i32[3,4]; a = MEAN(x, [1]); y = MEAN(a, [0])",
            expect![[r#"blocked: MEAN "a" rounds to whole numbers, which one mean would not."#]],
        );
        check(
            "in x: f32[3,4]; a = SUM(x, [1]) keep_dims=true; y = SUM(a, [0])",
            expect![[r#"blocked: SUM "a" differs in keep_dims, so one operator cannot give the shape."#]],
        );
    }
}
