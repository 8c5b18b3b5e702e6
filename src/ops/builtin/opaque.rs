//! Operator codes that the schema lists, but neither specifies nor has a kernel for.

use crate::ops::prelude::*;

const OPAQUE: OpDef =
    OpDef::new(Op::DELEGATE, Category::Other, &["input"]).types(&[Type::Stored]).with_effects();

pub const DEFINITIONS: &[OpDef] = &[
    OPAQUE.for_op(Op::DELEGATE),
    OPAQUE.for_op(Op::PLACEHOLDER_FOR_GREATER_OP_CODES),
    OpDef::new(Op::CONCAT_EMBEDDINGS, Category::Transform, &["input"]).all_weights().types(&[Type::Stored]),
];

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn the_stored_output_stands() {
        check("in x: f32[2]; y: i32[5,3] = DELEGATE(x)", "i32 5×3");
        check("in x: i32[2]; y: f32[1,8] = CONCAT_EMBEDDINGS(x)", "f32 1×8");
    }
}
