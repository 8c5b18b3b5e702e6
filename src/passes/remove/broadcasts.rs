use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "remove-broadcasts",
    summary: "Arithmetic broadcasts by itself, so it reads the value that a FILL or BROADCAST_TO repeats.",
    example: "in x: f32[?,4]; size = SHAPE(x) out_type=INT32; halves = FILL(size, 0.5); y = MUL(halves, x); out y",
    role: Role::Default,
    anchors: &[Op::ADD, Op::SUB, Op::MUL, Op::DIV, Op::MAXIMUM, Op::MINIMUM, Op::SQUARED_DIFFERENCE],
    rewrite: |site| match (rewrite(site, 0), rewrite(site, 1)) {
        (Err(NoMatch), second) | (Err(_), second @ Ok(_)) => second,
        (first, _) => first,
    },
};

fn repeated(node: MatchedNode) -> Option<TensorId> {
    match node.op {
        Op::FILL => node.input(1),
        Op::BROADCAST_TO => node.input(0),
        _ => None,
    }
}

fn rewrite(site: &Site, position: usize) -> Attempt {
    let operands: [TensorId; 2] = site.anchor.operands().ok_or(NoMatch)?;
    let (large, other) = (operands[position], operands[1 - position]);
    let repeat = site.producer(large).ok_or(NoMatch)?;
    let small = repeated(repeat).ok_or(NoMatch)?;

    site.ensure_no_broadcast(large, other)?;
    for id in [small, large, other] {
        site.ensure_type(id, &[DType::F32, DType::I32, DType::I64])?;
        site.ensure_inferred(id)?;
    }
    site.ensure_broadcasts(other, PORTABLE_RANK)?;

    let summary = format!("{} does the work of {repeat}", site.anchor);
    site.edit(site.anchor, site.anchor.to_node().with_input(position, small), summary)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn the_small_value_is_read_instead() {
        check(PASS.name, PASS.example, expect!["y = MUL(0.5, x)"]);
        check(
            PASS.name,
            "in x: f32[2,3]; in row: f32[3]; rows = BROADCAST_TO(row, [2,3]); y = SUB(x, rows); out y",
            expect!["y = SUB(x, row)"],
        );
    }

    #[test]
    fn an_operand_that_gives_the_shape_stays() {
        check(
            PASS.name,
            "in x: f32[3]; ones = FILL([2,3], 1.0); y = MUL(x, ones); out y",
            expect![[r#"blocked: Tensor "ones" may enlarge the result by broadcasting."#]],
        );
    }
}
