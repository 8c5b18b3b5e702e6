//! What `absorb-into-matmul` does around BATCH_MATMUL.

use crate::passes::prelude::*;

const ADJOINTS: [Key<bool>; 2] = [BatchMatMul::ADJ_X, BatchMatMul::ADJ_Y];

pub fn swaps_last_two(order: &[usize]) -> bool {
    matches!(order, [batch @ .., a, b] if batch.iter().copied().chain([*b, *a]).is_sorted())
}

fn matrices_transposed(site: &Site, node: MatchedNode) -> Option<TensorId> {
    transposition(site, node).filter(|(_, order)| swaps_last_two(order)).map(|(input, _)| input)
}

pub fn transposed_operand(site: &Site) -> Attempt {
    let product = site.anchor;
    let found = (0..2).find_map(|position| {
        let operand = product.input(position).filter(|&operand| !site.graph.is_exposed(operand))?;
        let transpose = site.producer(operand)?;
        let source = matrices_transposed(site, transpose)?;
        let can_go = readers(site, operand)?.iter().all(|reader| reader.op == Op::BATCH_MATMUL);
        can_go.then_some((position, transpose, source))
    });
    let (position, transpose, source) = found.ok_or(NoMatch)?;
    ensure_keeps_quantization(site, transpose)?;

    let option = ADJOINTS[position];
    let absorbing = product.to_node().with_input(position, source).with(option, !product.get(option));
    site.edit(product, absorbing, format!("{transpose} became {option} of {product}"))
}

/// The transpose of a product is the product of the transposes, the other way round.
pub fn transposed_result(site: &Site) -> Attempt {
    let transpose = site.anchor;
    let between = matrices_transposed(site, transpose).ok_or(NoMatch)?;
    let product = only_reader(site, between).and(site.made_by(between, Op::BATCH_MATMUL)).ok_or(NoMatch)?;
    // Kernels pack weights ahead of time only on the right.
    let [left, right] = product.operands().filter(|&[_, right]| !site.is_constant(right)).ok_or(NoMatch)?;
    site.ensure_float32(left)?;
    site.ensure_float32(right)?;

    let swapped = product.to_node().with_input(0, right).with_input(1, left);
    let swapped = swapped
        .with(BatchMatMul::ADJ_X, !product.get(BatchMatMul::ADJ_Y))
        .with(BatchMatMul::ADJ_Y, !product.get(BatchMatMul::ADJ_X));
    let summary = format!("{transpose} went by swapping the operands of {product}");
    site.draft().fuse_into(product, swapped, summary)
}

/// The batch axes without leading ones, and the two axes of the matrices.
fn batch_and_matrix(shape: &[Dim]) -> Option<(&[Dim], &[Dim])> {
    let (batch, matrix) = shape.split_at(shape.len().checked_sub(2)?);
    Some((&batch[batch.iter().take_while(|size| **size == 1).count()..], matrix))
}

/// The product's shape with other operands, if it pairs the same matrices in the same order.
fn shape_with(site: &Site, old: [TensorId; 2], new: [TensorId; 2]) -> Option<Vec<Dim>> {
    let parts = |id| batch_and_matrix(dims(site, id)?);
    let ((a, a_matrix), (b, b_matrix)) = (parts(old[0])?, parts(old[1])?);
    let ((c, c_matrix), (d, d_matrix)) = (parts(new[0])?, parts(new[1])?);
    let result = dims(site, site.anchor.output())?;
    let (result_batch, matrix) = batch_and_matrix(result)?;
    let batch = match () {
        _ if a_matrix != c_matrix || b_matrix != d_matrix => return None,
        _ if a == c && b == d => result_batch,
        _ if (a == b && c == d) || d.is_empty() => c,
        _ if c.is_empty() => d,
        _ => return None,
    };
    let rank = site
        .fact(new[0])
        .rank()
        .max(site.fact(new[1]).rank())
        .filter(|&rank| rank <= site.anchor.definition().portable_rank)?;
    at_rank(&[batch, matrix].concat(), rank)
}

/// RESHAPEs that only regroup the batch axes of the operands move behind the product, where they are fewer.
pub fn folded_batches(site: &Site) -> Attempt {
    let (product, output) = (site.anchor, site.anchor.output());
    let old @ [left, right] = product.operands().ok_or(NoMatch)?;
    let [a, b] = old.map(|operand| before_reshape(site, operand).unwrap_or(operand));
    let next = only_reader(site, output).filter(|&next| {
        next.op == Op::RESHAPE && next.input(0) == Some(output) && keeps_quantization(site, next)
    });
    let found = [[a, b], [a, right], [left, b]].into_iter().find_map(|new| {
        let shape = shape_with(site, old, new)?;
        let goes = |&side: &usize| new[side] != old[side] && only_reader(site, old[side]).is_some();
        let saved = (0..if left == right { 1 } else { 2 }).filter(goes).count();
        let is_whole = left != right || new[0] == new[1];
        let needs_reshape = next.is_none() && dims(site, output) != Some(&shape);
        (is_whole && saved > usize::from(needs_reshape)).then_some((new, shape))
    });
    let ([a, b], shape) = found.ok_or(NoMatch)?;
    site.ensure_inferred(output)?;
    // LiteRT's hybrid kernel finds the scales of its rows by the sum of their batch indices, which is right
    // for one batch axis only.
    let has_one_batch_axis = |id: &TensorId| {
        let parts = dims(site, *id).and_then(batch_and_matrix);
        parts.is_some_and(|(batch, _)| batch.iter().filter(|size| **size != 1).count() <= 1)
    };
    ensure(
        !site.is_hybrid(product) || [left, right, a, b].iter().all(has_one_batch_axis),
        product.id,
        "quantizes its input as it runs, in a way that depends on the batch axes",
    )?;

    let mut draft = site.draft();
    let direct = product.to_node().with_input(0, a).with_input(1, b);
    let mut written = [Some(output), next.map(MatchedNode::output)].into_iter().flatten();
    if let Some(written) = written.find(|&id| dims(site, id) == Some(&shape)) {
        draft.edit_node(product.id, direct.with_output(written));
    } else {
        let batched = draft.add_tensor(tensor_like(site, output, "batched"));
        draft.edit_node(product.id, direct.with_output(batched));
        match next {
            Some(next) => draft.edit_node(next.id, next.to_node().with_input(0, batched)),
            None => {
                let sizes = reshape_target(site.shape(output)?).ok_or_else(|| site.dynamic(output))?;
                let restore = reshape(&mut draft, batched, &sizes);
                draft.add_node(restore.with_output(output));
            }
        }
    }
    draft.finish(format!("{product} takes its batch axes as they come"))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check("absorb-into-matmul", model, expected);
    }

    #[test]
    fn transposes_become_options() {
        check(
            "in a: f32[2,3,4]; in b: f32[2,5,4]; t = TRANSPOSE(b, [0,2,1]); y = BATCH_MATMUL(a, t); out y",
            expect!["y = BATCH_MATMUL(a, b) adj_y=true"],
        );
        check(
            "in a: f32[3,4]; in b: f32[5,4]; p = BATCH_MATMUL(a, b) adj_y=true; y = TRANSPOSE(p, [1,0]); out y",
            expect!["y = BATCH_MATMUL(b, a) adj_y=true"],
        );
        check("in a: f32[2,2,2]; t = TRANSPOSE(a, [2,1,0]); y = BATCH_MATMUL(a, t); out y", expect![""]);
    }

    #[test]
    fn batches_unfold_only_where_the_same_matrices_meet() {
        let rest = "c = RESHAPE(a, [6,4,5]); d = RESHAPE(b, [6,5,4]); p = BATCH_MATMUL(c, d); y = RESHAPE(p, [2,3,4,4]); out y";
        check(&format!("in a: f32[2,3,4,5]; in b: f32[2,3,5,4]; {rest}"), expect!["y = BATCH_MATMUL(a, b)"]);
        check(&format!("in a: f32[2,3,4,5]; in b: f32[3,2,5,4]; {rest}"), expect![""]);
    }

    #[test]
    fn a_hybrid_product_keeps_its_one_batch_axis() {
        check(
            "in x: f32[2,3,3,5]; const w: i8[5,4]@0.002,0 = random; r = RESHAPE(x, [6,3,5]); p = BATCH_MATMUL(r, w); y = RESHAPE(p, [2,3,3,4]); out y",
            expect![[
                r#"blocked: BATCH_MATMUL "p" quantizes its input as it runs, in a way that depends on the batch axes."#
            ]],
        );
    }
}
