//! The operators that only Circle has. They follow ONE's compiler and runtime.

use super::builtin::{LIKE_INPUT, like_input};
use super::{Call, Category, Dim, Fusing, Inferred, Rule, Type, axis_in, if_known};
use crate::schema::{DType, Op};

pub const RULES: &[Rule] = &[
    Rule::new(Op::INSTANCE_NORM, Category::Normalization, &["input", "gamma", "beta"])
        .shape(like_input, LIKE_INPUT)
        .fusing(Fusing::Clamps),
    Rule::new(Op::BCQ_FULLY_CONNECTED, Category::Layer, &["input", "scales", "bits", "bias", "clusters"])
        .shape(bcq_fully_connected, "A row for each row in the clusters, and the input's columns.")
        .types(&[Type::Is(DType::F32)])
        .fusing(Fusing::Clamps),
    Rule::new(Op::BCQ_GATHER, Category::Transform, &["scales", "bits", "indices", "clusters"])
        .shape(
            bcq_gather,
            "The clusters' rows by the hidden size, with the indices' shape in place of the axis.",
        )
        .types(&[Type::Is(DType::F32)]),
];

/// Unlike FULLY_CONNECTED, it has the batch last.
fn bcq_fully_connected(call: &Call) -> Inferred {
    let [_, batch] = call.ranked(0)?;
    Ok(vec![clustered_rows(call, 4)?, batch])
}

/// ONE's runtime goes by the option. Its compiler counts the bits, which are padded to words of 32.
fn bcq_gather(call: &Call) -> Inferred {
    let [_, words] = call.ranked(1)?;
    let stated = call.node.int("input_hidden_size");
    let table = [clustered_rows(call, 3)?, if stated > 0 { stated.into() } else { words * 32 }];
    let axis = axis_in(call.node.int("axis"), table.len())?;
    Ok([&table[..axis], call.shape(2)?, &table[axis + 1..]].concat())
}

/// Each cluster is a pair: the bits of a weight, and the number of rows that have so many.
fn clustered_rows(call: &Call, operand: usize) -> Inferred<Dim> {
    let [_, columns] = call.ranked(operand)?;
    call.equal(&columns, &2.into(), "the length of a cluster and 2")?;
    Ok(if_known(call.sizes(operand))?.map(|pairs| pairs.iter().skip(1).step_by(2).sum::<Dim>()).into())
}

#[cfg(test)]
mod tests {
    use crate::infer::testing::check;

    #[test]
    fn instance_norm_keeps_the_shape() {
        check("in x: f32[?,4,4,1]; y = INSTANCE_NORM(x, [1.0], [0.0])", "f32 N×4×4×1");
    }

    #[test]
    fn clusters_give_the_rows() {
        check(
            "in x: f32[40,3]; in s: f32[16]; in b: i32[16,2]; y = BCQ_FULLY_CONNECTED(x, s, b, _, [[2,5],[3,2]])",
            "f32 7×3",
        );
        check(
            "in s: f32[16]; in b: i32[16,2]; y = BCQ_GATHER(s, b, [0,1,2], [[2,5],[3,2]]) input_hidden_size=40",
            "f32 3×40",
        );
        check(
            "in s: f32[16]; in b: i32[16,2]; y = BCQ_GATHER(s, b, [0,1,2], [[2,5],[3,2]]) axis=1",
            "f32 7×3",
        );
    }
}
