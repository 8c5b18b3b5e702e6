//! Matrix products that leave the rearranging of their operands to other operators.

use super::rank::ABSORB_INTO_MATMUL;
use super::repeat::multiples;
use super::reshaping::{Reshaping, ensure_movable};
use crate::passes::prelude::*;

pub const FLATTEN: Pass = Pass {
    name: "flatten-fc",
    summary: "A FULLY_CONNECTED reads a matrix, and a RESHAPE before it does the flattening.",
    example: "in x: f32[2,2,4]; const w: f32[3,8] = random; y = FULLY_CONNECTED(x, w, _); out y",
    role: Role::Optional { undoes: &[ABSORB_INTO_MATMUL] },
    anchors: &[Op::FULLY_CONNECTED],
    rewrite: flatten,
};

pub const ADJOINTS: Pass = Pass {
    name: "unfuse-adjoints",
    summary: "The adj_x and adj_y of a BATCH_MATMUL become TRANSPOSEs of its operands.",
    example: "in queries: f32[2,6,8]; in keys: f32[2,5,8]; y = BATCH_MATMUL(queries, keys) adj_y=true; out y",
    role: Role::Optional { undoes: &[ABSORB_INTO_MATMUL] },
    anchors: &[Op::BATCH_MATMUL],
    rewrite: unfuse_adjoints,
};

pub const BATCHES: Pass = Pass {
    name: "tile-batches",
    summary: "An operand whose batches a BATCH_MATMUL broadcasts is repeated by a TILE beforehand.",
    example: "in queries: f32[2,3,6,8]; in keys: f32[2,1,8,5]; y = BATCH_MATMUL(queries, keys); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::BATCH_MATMUL],
    rewrite: tile_batches,
};

fn flatten(site: &Site) -> Attempt {
    let layer = site.anchor;
    let (x, weights) =
        layer.input(0).zip(layer.input(1)).filter(|_| layer.outputs.len() == 1).ok_or(NoMatch)?;
    let [units, depth] = site.shape(weights)? else { return Err(NoMatch) };
    if matches!(site.shape(x)?, [_, last] if last == depth) {
        return Err(NoMatch);
    }
    let mut out = Reshaping::new(site)?;
    let count = site.fact(x).element_count();
    // FULLY_CONNECTED drops a remainder, where RESHAPE refuses one.
    ensure(count.floor_mod(depth) == 0, x, "may not divide into whole rows")?;
    let rows = count.floor_div(depth);
    let matrix = out.view("rows", x, &[rows.clone(), depth.clone()])?;
    let node = layer.to_node().with_input(0, matrix).with(FullyConnected::KEEP_NUM_DIMS, false);
    out.finish(node, &[vec![rows, units.clone()]], format!("{layer} reads its input as a matrix"))
}

fn unfuse_adjoints(site: &Site) -> Attempt {
    let product = site.anchor;
    let flags = [("left", BatchMatMul::ADJ_X), ("right", BatchMatMul::ADJ_Y)];
    let operands: [_; 2] =
        product.operands().filter(|_| flags.iter().any(|&(_, flag)| product.get(flag))).ok_or(NoMatch)?;
    let (mut out, mut node) = (Reshaping { site, draft: site.draft() }, product.to_node());
    for (position, (role, flag)) in flags.into_iter().enumerate().filter(|&(_, (_, flag))| product.get(flag))
    {
        let id = operands[position];
        ensure_movable(site, id)?;
        let batches = site.shape(id)?.len().checked_sub(2).ok_or(NoMatch)?;
        let order = (0..batches).chain([batches + 1, batches]).collect_vec();
        let turned = if site.is_constant(id) {
            out.constant(role, id, &site.fixed_shape(id)?, &order)?
        } else {
            let transpose = transpose(&mut out.draft, id, &order);
            out.draft.compute(role, transpose, id)
        };
        node = node.with_input(position, turned).with(flag, false);
    }
    out.draft.replace_anchor(node, format!("{product} reads operands that are transposed beforehand"))
}

fn tile_batches(site: &Site) -> Attempt {
    let (product, full) = (site.anchor, site.shape(site.anchor.output())?);
    let batches = &full[..full.len().checked_sub(2).ok_or(NoMatch)?];
    let short = |(position, id): (usize, TensorId)| {
        let shape = at_rank(dims(site, id)?, full.len())?;
        (!site.is_constant(id) && !shape.starts_with(batches)).then_some((position, id, shape))
    };
    let operands = product.reads().enumerate().filter_map(short).collect_vec();
    if operands.is_empty() {
        return Err(NoMatch);
    }
    let (mut out, mut node) = (Reshaping::new(site)?, product.to_node());
    for (position, id, shape) in operands {
        ensure_movable(site, id)?;
        let repeated = [batches, &shape[batches.len()..]].concat();
        let multiples = out.draft.ints("multiples", &multiples(site, &shape, &repeated)?);
        let tile =
            Node::new(Op::TILE, &[out.view(&format!("operand{position}"), id, &shape)?, multiples], &[]);
        node = node.with_input(position, out.draft.compute(&format!("repeated{position}"), tile, id));
    }
    out.draft.replace_anchor(node, format!("{product} reads operands with equal batches"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{ADJOINTS, BATCHES, FLATTEN};
    use crate::passes::testing::check;

    #[test]
    fn the_layer_reads_rows_and_its_result_keeps_its_shape() {
        check(
            FLATTEN.name,
            FLATTEN.example,
            expect![[r#"
            y/rows = RESHAPE(x, [2,8]) new_shape=[2,8]
            y = FULLY_CONNECTED(y/rows, w, _)
        "#]],
        );
        check(
            FLATTEN.name,
            "in x: f32[?,2,4]; const w: i8[3,4]@0.5,0 = random; y = FULLY_CONNECTED(x, w, _) keep_num_dims=true; out y",
            expect![[r#"
                y/rows = RESHAPE(x, [-1,4]) new_shape=[-1,4]
                y/regrouped = FULLY_CONNECTED(y/rows, w, _)
                y = RESHAPE(y/regrouped, [-1,2,3]) new_shape=[-1,2,3]
            "#]],
        );
    }

    #[test]
    fn each_operand_is_repeated_along_the_batches_that_it_lacks() {
        check(
            BATCHES.name,
            "in a: f32[2,1,6,8]; in b: f32[3,8,5]; y = BATCH_MATMUL(a, b); out y",
            expect![[r#"
                y/repeated0 = TILE(a, [1,3,1,1])
                y/operand1 = RESHAPE(b, [1,3,8,5]) new_shape=[1,3,8,5]
                y/repeated1 = TILE(y/operand1, [2,1,1,1])
                y = BATCH_MATMUL(y/repeated0, y/repeated1)
            "#]],
        );
    }

    #[test]
    fn a_constant_is_transposed_ahead_of_time() {
        check(
            ADJOINTS.name,
            "in x: f32[2,3,4]; const h: f16[2,3] = 1 2 3 4 5 6; w = DEQUANTIZE(h); y = BATCH_MATMUL(x, w) adj_x=true adj_y=true; out y",
            expect![[r#"
                y/left = TRANSPOSE(x, [0,2,1])
                y/right = DEQUANTIZE([[1.0,4.0],[2.0,5.0],[3.0,6.0]])
                y = BATCH_MATMUL(y/left, y/right)
            "#]],
        );
    }
}
