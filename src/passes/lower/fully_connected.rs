use super::lowering::Lowering;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fc-to-batch-matmul",
    summary: "FULLY_CONNECTED with computed weights becomes BATCH_MATMUL, for back ends that need its weights constant.",
    example: "in x: f32[4,8]; in w: f32[2,8]; y = FULLY_CONNECTED(x, w, [0.5,1.0]); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::FULLY_CONNECTED],
    rewrite,
};

/// Whether the tensor is a constant, or one that is only unpacked.
fn is_stored(site: &Site, id: TensorId) -> bool {
    site.graph.is_constant(site.behind(site.behind(id, Op::DEQUANTIZE), Op::DENSIFY))
}

fn rewrite(site: &Site) -> Attempt {
    let layer = site.anchor;
    let weights = layer.input(1).filter(|&weights| !is_stored(site, weights)).ok_or(NoMatch)?;
    let mut out = Lowering::new(site)?;
    let activation = layer.activation();
    site.ensure_portable_activation(layer)?;
    ensure(!layer.is_set(FullyConnected::WEIGHTS_FORMAT), layer.id, "has its weights shuffled")?;
    let (dims, depth) = (site.shape(out.x)?, site.shape(weights)?.last().ok_or(NoMatch)?);

    let rows = if layer.get(FullyConnected::KEEP_NUM_DIMS) {
        let ranks = 2..=definition_for(Op::BATCH_MATMUL).portable_rank;
        ensure(ranks.contains(&dims.len()), out.x, "has a rank for which the result has no kernel")?;
        out.x
    } else if dims.len() == 2 && dims[1] == *depth {
        out.x
    } else {
        // FULLY_CONNECTED drops a remainder, where RESHAPE refuses one.
        ensure(
            site.fact(out.x).element_count().floor_mod(depth) == 0,
            out.x,
            "may not divide into whole rows",
        )?;
        out.reshape("rows", out.x, &[-1, depth.as_int().ok_or_else(|| site.dynamic(weights))?])
    };
    let product = Node::new(Op::BATCH_MATMUL, &[rows, weights], &[]).with(BatchMatMul::ADJ_Y, true);
    let clamp = activation.bounds().and_then(clamp_with);
    let last = match (layer.input(2), clamp) {
        (Some(bias), _) => {
            let bias = if site.shape(bias)?.len() > 1 { out.reshape("bias", bias, &[-1]) } else { bias };
            Node::new(Op::ADD, &[out.node("product", product), bias], &[]).with_activation(activation)
        }
        (None, Some(op)) => Node::new(op, &[out.node("product", product)], &[]),
        (None, None) => product,
    };
    out.finish(last)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn the_input_is_flattened_as_the_layer_would() {
        check(
            PASS.name,
            "in x: f32[?,2,4]; in w: f32[2,8]; y = FULLY_CONNECTED(x, w, [0.5,1.0]) act=RELU; out y",
            expect![[r#"
            y/rows = RESHAPE(x, [-1,8])
            y/product = BATCH_MATMUL(y/rows, w) adj_y=true
            y = ADD(y/product, [0.5,1.0]) act=RELU
        "#]],
        );
    }

    #[test]
    fn stored_weights_stay() {
        check(
            PASS.name,
            "in x: f32[1,2]; const h: f16[2,2] = 1; w = DEQUANTIZE(h); y = FULLY_CONNECTED(x, w, _); out y",
            expect![[r#""#]],
        );
    }
}
