use super::lowering::Lowering;
use crate::passes::prelude::*;
use crate::passes::recognise;

pub const PASS: Pass = Pass {
    name: "lower-rope",
    summary: "Circle's ROPE is spelled out in operators that TFLite has.",
    example: "in x: f32[1,2,1,8]; in sin: f32[1,1,1,8]; in cos: f32[1,1,1,8]; y = ROPE(x, sin, cos); out y",
    role: Role::Optional { undoes: &[recognise::rope::PASS.name] },
    anchors: &[Op::ROPE],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let rope = site.anchor;
    let [x, sin, cos] = rope.operands().ok_or(NoMatch)?;
    let mut out = Lowering::new(site)?;
    ensure(!rope.is_set(RoPE::MODE), rope.id, "has a mode other than GPT_NEOX, which no kernel defines")?;
    let width = site.shape(x)?.last().and_then(|width| width.as_int()).ok_or_else(|| site.dynamic(x))?;
    ensure(width % 2 == 0, x, "has an odd width, so it has no halves")?;

    // The kernels read only the first row of each table, whatever the position.
    let mut first_row = |role: &str, table| -> Attempt<_> {
        let dims = site.shape(table)?;
        if dims.len() <= 4 && site.fact(table).element_count() == width {
            return Ok(table);
        }
        let flat = out.reshape(&format!("{role}_flat"), table, &[-1]);
        let size = out.draft.ints(&format!("{role}_size"), &[width]);
        let slice = out.with_ints(role, Op::SLICE, flat, &[0]).with_input(2, size);
        Ok(out.node(role, slice))
    };
    let (sin, cos) = (first_row("sin", sin)?, first_row("cos", cos)?);
    let size = out.draft.ints("half", &[-1, -1, -1, width / 2]);
    let [low, high] = [("low", 0), ("high", width / 2)].map(|(role, start)| {
        let slice = out.with_ints(role, Op::SLICE, x, &[0, 0, 0, start]).with_input(2, size);
        out.node(role, slice)
    });
    let negated = out.op("negated", Op::NEG, &[high]);
    let turned =
        out.node("turned", Node::new(Op::CONCATENATION, &[negated, low], &[]).with(Concatenation::AXIS, 3));
    let terms = [out.op("straight", Op::MUL, &[x, cos]), out.op("crossed", Op::MUL, &[turned, sin])];
    out.finish(Node::new(Op::ADD, &terms, &[]))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn only_the_first_row_of_a_table_counts() {
        check(
            PASS.name,
            &PASS.example.replace("sin: f32[1,1", "sin: f32[1,2"),
            expect![[r#"
            y/sin_flat = RESHAPE(sin, [-1])
            y/sin = SLICE(y/sin_flat, [0], [8])
            y/low = SLICE(x, [0,0,0,0], [-1,-1,-1,4])
            y/high = SLICE(x, [0,0,0,4], [-1,-1,-1,4])
            y/negated = NEG(y/high)
            y/turned = CONCATENATION(y/negated, y/low) axis=3
            y/straight = MUL(x, cos)
            y/crossed = MUL(y/turned, y/sin)
            y = ADD(y/straight, y/crossed)
        "#]],
        );
    }
}
