//! Operators with more operands than a back end takes.

use crate::passes::fuse;
use crate::passes::prelude::*;

pub const CONCAT: Pass = Pass {
    name: "split-concat",
    summary: "A CONCATENATION of more than five operands becomes a tree of shorter ones.",
    example: "in a: f32[2,1]; in b: f32[2,2]; y = CONCATENATION(a, b, b, a, a, b, a) axis=1; out y",
    role: Role::Optional { undoes: &[fuse::concat::PASS.name] },
    anchors: &[Op::CONCATENATION],
    rewrite: split_concat,
};

pub const ADD_N: Pass = Pass {
    name: "lower-add-n",
    summary: "ADD_N becomes a chain of ADDs.",
    example: "in a: f32[2,4]; in b: f32[2,4]; in c: f32[2,4]; y = ADD_N(a, b, c); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::ADD_N],
    rewrite: lower_add_n,
};

/// The fewest that any known runtime takes.
const MAX_OPERANDS: usize = 5;

fn split_concat(site: &Site) -> Attempt {
    let (root, mut draft) = (site.anchor, site.draft());
    if root.inputs.len() <= MAX_OPERANDS || root.inputs.contains(&None) {
        return Err(NoMatch);
    }
    site.ensure_no_activation(root)?;
    // Scalars are joined into a vector, which the next level could not join with a scalar.
    root.reads().try_for_each(|id| ensure(!site.shape(id)?.is_empty(), id, "is a scalar"))?;
    ensure(is_uniform(site.tensor(root.output())), root.output(), "has a scale for each index of an axis")?;
    let join =
        |parts: &[TensorId]| Node { inputs: parts.iter().copied().map(Some).collect(), ..root.to_node() };

    let (mut parts, mut count) = (root.reads().collect_vec(), 0);
    while parts.len() > MAX_OPERANDS {
        // Each level copies what it joins, so it joins no more than it must.
        let (mut joined, mut rest) = (Vec::new(), &parts[..]);
        while rest.len() > 1 && joined.len() + rest.len() > MAX_OPERANDS {
            let needed = joined.len() + rest.len() - MAX_OPERANDS + 1;
            let group;
            (group, rest) = rest.split_at(needed.min(MAX_OPERANDS).min(rest.len()));
            count += 1;
            // With the result's scale, an operand is rescaled once, as it was.
            joined.push(draft.compute(&format!("part{count}"), join(group), root.output()));
        }
        parts = [&joined, rest].concat();
    }
    draft.replace_anchor(join(&parts), format!("{root} split into {} shorter ones", count + 1))
}

fn lower_add_n(site: &Site) -> Attempt {
    let (sum, mut draft) = (site.anchor, site.draft());
    let [mut total, ref middle @ .., last] = sum.reads().collect_vec()[..] else { return Err(NoMatch) };
    site.ensure_type(total, &[DType::F32, DType::I32])?;
    site.ensure_far_from_overflow(sum.output())?;
    for (count, &term) in (2..).zip(middle) {
        total = draft.compute(&format!("sum{count}"), Node::new(Op::ADD, &[total, term], &[]), sum.output());
    }
    draft.replace_anchor(Node::new(Op::ADD, &[total, last], &[]), format!("{sum} spelled out as ADDs"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{ADD_N, CONCAT};
    use crate::passes::testing::check;

    #[test]
    fn no_more_is_joined_early_than_must_be() {
        check(
            CONCAT.name,
            CONCAT.example,
            expect![[r#"
            y/part1 = CONCATENATION(a, b, b) axis=1
            y = CONCATENATION(y/part1, a, a, b, a) axis=1
        "#]],
        );
        check(CONCAT.name, "in a: f32[1]; y = CONCATENATION(a, a, a, a, a); out y", expect![""]);
    }

    #[test]
    fn a_very_long_one_gets_more_levels_and_rescales_once() {
        let model = format!(
            "in a: u8[1]@0.5,3; in b: u8[2]@0.3,9; y: u8@0.4,0 = CONCATENATION({}b); out y",
            "a, b, ".repeat(13)
        );
        check(
            CONCAT.name,
            &model,
            expect![[r#"
            y/part1 = CONCATENATION(a, b, a, b, a)
            y/part2 = CONCATENATION(b, a, b, a, b)
            y/part3 = CONCATENATION(a, b, a, b, a)
            y/part4 = CONCATENATION(b, a, b, a, b)
            y/part5 = CONCATENATION(a, b, a, b, a)
            y/part6 = CONCATENATION(b, b)
            y/part7 = CONCATENATION(y/part1, y/part2)
            y = CONCATENATION(y/part7, y/part3, y/part4, y/part5, y/part6)
        "#]],
        );
    }

    #[test]
    fn terms_are_added_in_their_order() {
        check(
            ADD_N.name,
            ADD_N.example,
            expect![[r#"
            y/sum2 = ADD(a, b)
            y = ADD(y/sum2, c)
        "#]],
        );
    }
}
