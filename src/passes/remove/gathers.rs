//! Gathers that take every element once and in order, for `remove-no-ops`.

use crate::infer::movement::flat_index;
use crate::passes::prelude::*;

/// What the anchor gathers from, if it changes nothing but the shape.
pub fn in_order(site: &Site) -> Option<TensorId> {
    let (node, output) = (site.anchor, site.anchor.output());
    let [source, indices] = match node.op {
        Op::EMBEDDING_LOOKUP => node.operands().map(|[indices, table]| [table, indices])?,
        _ => node.operands()?,
    };
    let dtype = site.fact(source).dtype;
    let is_plain = dtype == site.fact(output).dtype && dtype.width().is_some();
    (is_plain && same_count(site, source, output)).then_some(())?;
    let shape = dims(site, source)?;
    let indexed = match node.op {
        Op::GATHER_ND => shape.get(..usize::try_from(dims(site, indices)?.last()?.as_int()?).ok()?)?,
        Op::GATHER => std::slice::from_ref(&shape[from_start(node.get(Gather::AXIS), shape.len())?]),
        _ => shape.get(..1)?,
    };
    let sizes: Vec<_> = indexed.iter().map(Dim::as_int).collect::<Option<_>>()?;
    let indices = site.ints(indices).ok().filter(|_| !sizes.is_empty())?;

    // The count starts again for each batch of a GATHER with `batch_dims`.
    let count = sizes.iter().product::<i64>() as usize;
    let is_next = |(at, place)| flat_index(place, &sizes) == Some(at % count);
    indices.chunks(sizes.len()).enumerate().all(is_next).then_some(source)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(input: &str, gather: &str, expected: Expect) {
        let model = format!("in x: f32{input}; g = {gather}; y = EXP(g); out y");
        crate::passes::testing::check("remove-no-ops", &model, expected);
    }

    #[test]
    fn a_gather_in_order_is_dropped_or_reshapes() {
        for gather in [
            "GATHER(x, [0,1])",
            "GATHER(x, i64[0,1,2]) axis=-1",
            "GATHER(x, [[0,1,2],[0,1,2]]) axis=1 batch_dims=1",
            "GATHER_ND(x, [[0],[1]])",
            "GATHER_ND(x, [[[0,0],[0,1],[0,2]],[[1,0],[1,1],[1,2]]])",
            "EMBEDDING_LOOKUP([0,1], x)",
        ] {
            check("[2,3]", gather, expect!["y = EXP(x)"]);
        }
        check(
            "[?,4]",
            "GATHER(x, [[0,1],[2,3]]) axis=1",
            expect![[r#"
            g = RESHAPE(x, [-1,2,2]) new_shape=[-1,2,2]
            y = EXP(g)
        "#]],
        );
        check(
            "[2,2]",
            "GATHER_ND(x, [[0,0],[0,1],[1,0],[1,1]])",
            expect![[r#"
            g = RESHAPE(x, [4]) new_shape=[4]
            y = EXP(g)
        "#]],
        );
        check(
            "[1,3]",
            "GATHER(x, 0)",
            expect![[r#"
            g = RESHAPE(x, [3]) new_shape=[3]
            y = EXP(g)
        "#]],
        );
        check("[?,?,1]", "GATHER(x, 0) axis=2", expect![[r#"blocked: Tensor "g" has a dynamic shape."#]]);
    }

    #[test]
    fn any_other_order_stays() {
        for gather in [
            "GATHER(x, [1,0])",
            "GATHER(x, [0,0])",
            "GATHER(x, [0,1]) axis=1",
            "GATHER(x, [0,1,0,1])",
            "GATHER(x, [[0,1,2],[0,2,1]]) axis=1 batch_dims=1",
            "GATHER_ND(x, [[0,0],[1,0],[0,1],[1,1],[0,2],[1,2]])",
        ] {
            check("[2,3]", gather, expect![""]);
        }
        check("[?,3]", "GATHER(x, [0,1])", expect![""]);
    }
}
