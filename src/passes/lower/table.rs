use crate::passes::fold::evaluate;
use crate::passes::prelude::*;
use crate::tensor::Array;

pub const PASS: Pass = Pass {
    name: "lower-to-table",
    summary: "An 8-bit GELU, EXP or LOG becomes a GATHER from the table of its 256 results, which is how LiteRT computes it.",
    example: "in x: i8[1,8]@0.05,-10; y: i8@0.03,-120 = GELU(x); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::GELU, Op::EXP, Op::LOG],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let (node, output) = (site.anchor, site.anchor.output());
    let is_8_bit =
        |id| matches!(site.fact(id).dtype, DType::I8 | DType::U8) && site.scale_and_zero(id).is_some();
    let [x] = node.operands().filter(|&[x]| is_8_bit(x) && is_8_bit(output)).ok_or(NoMatch)?;
    let dtype = site.fact(x).dtype;
    let (least, greatest) = dtype.integer_range().ok_or(NoMatch)?;
    let every = Array::from_numbers(dtype, &[256], (least..=greatest).map(|value| value as f64));
    let results = evaluate(site, &[(x, every.map_err(|_| NoMatch)?)])?;

    let mut draft = site.draft();
    let table = Tensor::constant(&site.name("table"), site.fact(output).dtype, &[256], results[0].to_bytes());
    let table = draft.add_tensor(Tensor { quantization: site.tensor(output).quantization.clone(), ..table });
    let mut indices = draft.add_tensor(Tensor::new(&site.name("stored"), DType::I32));
    draft.add_node(Node::new(Op::CAST, &[x], &[indices]));
    if least != 0 {
        let offset = draft.shaped_ints("offset", &[], &[-least]);
        indices = draft.compute("indices", Node::new(Op::ADD, &[indices, offset], &[]), indices);
    }
    draft.replace_anchor(
        Node::new(Op::GATHER, &[table, indices], &[]),
        format!("{node} became a table of its results"),
    )
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn the_stored_number_is_the_index() {
        check(
            super::PASS.name,
            super::PASS.example,
            expect![[r#"
            y/stored = CAST(x)
            y/indices = ADD(y/stored, 128)
            y = GATHER(y/table, y/indices)
        "#]],
        );
        check(super::PASS.name, "in x: f32[8]; y = GELU(x); out y", expect![""]);
    }
}
