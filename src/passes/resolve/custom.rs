use super::attributes::Attributes;
use super::{elementwise, layers};
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "resolve-custom",
    summary: "A custom or Flex operator that a builtin one can replace becomes that builtin.",
    example: "in a: f32[2,4]; in b: f32[4]; y: f32[2,4] = CUSTOM:FlexAddV2(a, b); out y",
    role: Role::Default,
    anchors: &[Op::CUSTOM],
    rewrite,
};

const MOVABLE: &[DType] = &[DType::F32, DType::I8, DType::U8, DType::I16, DType::I32, DType::I64];

fn rewrite(site: &Site) -> Attempt {
    let code = site.anchor.custom_code.to_str();
    let flex = code.strip_prefix("Flex");
    let mut draft = site.draft();
    let node = match flex.unwrap_or(&code) {
        "MatMul" => layers::product(site, &mut draft, ["transpose_a", "transpose_b"]),
        "BatchMatMul" | "BatchMatMulV2" => layers::product(site, &mut draft, ["adj_x", "adj_y"]),
        "MaxPoolWithArgmax" => layers::pool_with_attributes(site, &mut draft),
        "MaxPoolingWithArgmax2D" => layers::pool_with_struct(site),
        "Convolution2DTransposeBias" => layers::transposed_convolution(site, &mut draft),
        "SplitV" => split(site),
        "BroadcastTo" => broadcast(site),
        // Without the prefix, a name such as `Sin` could be anybody's operator.
        name if flex.is_some() || name == "AddV2" => elementwise::resolve(site, name),
        _ => Err(NoMatch),
    }?;
    let summary = format!("{} became {}", site.anchor, node.op);
    draft.edit_node(site.anchor.id, node);
    draft.finish(summary)
}

fn split(site: &Site) -> Attempt<Node> {
    let [x, sizes, axis] = site.anchor.operands().ok_or(NoMatch)?;
    Attributes::read(site, &["num_split"])?;
    site.ensure_type(x, MOVABLE)?;
    site.ensure_type(sizes, &[DType::I32, DType::I64])?;
    site.ensure_type(axis, &[DType::I32])?;
    let outputs = &site.anchor.outputs;
    Ok(Node::new(Op::SPLIT_V, &[x, sizes, axis], outputs).with(AnySplit::NUM_SPLITS, outputs.len() as i64))
}

fn broadcast(site: &Site) -> Attempt<Node> {
    let [x, shape] = site.anchor.operands().ok_or(NoMatch)?;
    Attributes::read(site, &[])?;
    site.ensure_type(x, &[MOVABLE, &[DType::Bool]].concat())?;
    Ok(Node::new(Op::BROADCAST_TO, &[x, shape], &site.anchor.outputs))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, &format!("{model}; out y"), expected);
    }

    /// A FlexBuffers vector of an empty name and a `NodeDef` with these attributes.
    fn node_def(attributes: &[(&str, &[u8])]) -> String {
        let field = |key: u8, content: &[u8]| [&[key, content.len() as u8], content].concat();
        let entry = |(name, value): &(&str, &[u8])| {
            field(0x2a, &[field(0x0a, name.as_bytes()), field(0x12, value)].concat())
        };
        let message: Vec<_> = attributes.iter().flat_map(entry).collect();
        let length = message.len() as u8;
        let bytes =
            [&[0, 0, length], &message[..], &[0, 2, length + 4, length + 3, 20, 20, 4, 40, 1]].concat();
        bytes.iter().fold("bytes=".into(), |text, byte| format!("{text}{byte:02x}"))
    }

    const TRUE: &[u8] = &[0x28, 1];

    #[test]
    fn an_addition_does_its_own_broadcasting() {
        check(
            "in a: f32[2,3]; in b: f32[3]; c: f32[2,3] = CUSTOM:BroadcastTo(b, [2,3]); y: f32[2,3] = CUSTOM:AddV2(a, c)",
            expect!["y = ADD(a, b)"],
        );
    }

    #[test]
    fn attributes_become_options() {
        let alpha = node_def(&[("T", &[0x30, 1]), ("alpha", &[0x25, 0, 0, 0x80, 0x3e])]);
        check(
            &format!("in x: f32[3]; y = CUSTOM:FlexLeakyRelu(x) {alpha}"),
            expect!["y = LEAKY_RELU(x) alpha=0.25"],
        );
        check(
            &format!(
                "in x: f32[2,3,4]; y: f32[2,3,3] = CUSTOM:FlexBatchMatMulV2(x, x) {}",
                node_def(&[("adj_y", TRUE)])
            ),
            expect!["y = BATCH_MATMUL(x, x) adj_y=true"],
        );
        check(
            &format!(
                "in x: f32[3,2]; y: f32[3,1] = CUSTOM:FlexMatMul(x, [[1.0,2.0]]) {}",
                node_def(&[("transpose_b", TRUE)])
            ),
            expect!["y = FULLY_CONNECTED(x, [[1.0,2.0]], _)"],
        );
        check(
            "in x: f32[5]; y: f32[2], z: f32[3] = CUSTOM:SplitV(x, [2,3], 0)",
            expect!["y, z = SPLIT_V(x, [2,3], 0) num_splits=2"],
        );
    }

    #[test]
    fn what_is_not_understood_stays() {
        check(
            &format!("in x: f32[3]; y = CUSTOM:FlexRelu(x) {}", node_def(&[("leak", TRUE)])),
            expect![[r#"blocked: FlexRelu "y" has the attribute "leak", whose effect is unknown."#]],
        );
        check(
            "in x: f64[3]; y = CUSTOM:FlexSin(x)",
            expect![[r#"blocked: Tensor "x" has type FLOAT64, for which the result has no kernel."#]],
        );
        check(
            "in x: f32[3]; y = CUSTOM:FlexFloorDiv(x, 0.1)",
            expect![[r#"blocked: Tensor "x" has type FLOAT32, for which the result has no kernel."#]],
        );
        check("in x: f32[3]; y: f32[3] = CUSTOM:Sin(x)", expect![""]);
    }

    #[test]
    fn a_pool_resolves_unless_its_indices_are_needed() {
        let pool = "in x: f32[1,4,6,1]; y, i = CUSTOM:MaxPoolingWithArgmax2D(x) bytes=0200000003000000020000000300000002000000";
        check(
            pool,
            expect!["y = MAX_POOL_2D(x) padding=VALID stride_w=3 stride_h=2 filter_width=3 filter_height=2"],
        );
        check(
            &format!("{pool}; z = NEG(i)"),
            expect![[
                r#"blocked: Tensor "i" is needed, and no builtin pool gives the indices of its maxima."#
            ]],
        );
    }

    #[test]
    fn a_transposed_convolution_resolves_where_runtimes_agree() {
        let model = |size| {
            format!(
                "in x: f32[1,{size},{size},3]; const w: f32[1,2,2,3] = random
                y = CUSTOM:Convolution2DTransposeBias(x, w, [0.5]) bytes=010000000200000002000000"
            )
        };
        check(&model(4), expect!["y = TRANSPOSE_CONV([1,8,8,1], w, x, [0.5]) stride_w=2 stride_h=2"]);
        check(
            &model(5),
            expect![[r#"blocked: Convolution2DTransposeBias "y" has a size on which runtimes disagree."#]],
        );
    }
}
