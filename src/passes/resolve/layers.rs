//! Custom products, pools and convolutions, as builtin ones.

use serde::Deserialize;
use serde_json::Value;

use super::attributes::{Attributes, option_bytes, unreadable};
use super::pool_indices;
use crate::passes::prelude::*;

/// The anchor's operands and outputs, if it has so many.
fn signature<const IN: usize, const OUT: usize>(site: &Site) -> Attempt<([TensorId; IN], [TensorId; OUT])> {
    site.anchor.operands().zip(site.anchor.outputs[..].try_into().ok()).ok_or(NoMatch)
}

fn strided(node: Node, padding: Padding, [across, down]: [i64; 2]) -> Node {
    node.with(Strided::PADDING, padding).with(Strided::STRIDE_W, across).with(Strided::STRIDE_H, down)
}

/// `flags` name the attributes that transpose each operand.
pub fn product(site: &Site, draft: &mut Draft, flags: [&str; 2]) -> Attempt<Node> {
    let ([a, b], [output]) = signature(site)?;
    let attributes = Attributes::read(site, &flags)?;
    let (turns_a, turns_b) = (attributes.flag(flags[0])?, attributes.flag(flags[1])?);
    site.ensure_float32(a)?;
    site.ensure_float32(b)?;
    let ranks = [site.shape(a)?.len(), site.shape(b)?.len()];
    if ranks != [2, 2] || turns_a || !site.graph.is_constant(b) {
        return Ok(Node::new(Op::BATCH_MATMUL, &[a, b], &[output])
            .with(BatchMatMul::ADJ_X, turns_a)
            .with(BatchMatMul::ADJ_Y, turns_b));
    }
    // As a FULLY_CONNECTED, it can take a bias and an activation.
    let weights = if turns_b {
        b
    } else {
        let order = draft.ints("order", &[1, 0]);
        draft.compute("weights", Node::new(Op::TRANSPOSE, &[b, order], &[]), b)
    };
    Ok(Node { inputs: vec![Some(a), Some(weights), None], ..Node::new(Op::FULLY_CONNECTED, &[], &[output]) })
}

/// TensorFlow's pool with indices, whose attributes have a value for each of the four axes.
pub fn pool_with_attributes(site: &Site, draft: &mut Draft) -> Attempt<Node> {
    let attributes = Attributes::read(site, &["ksize", "strides", "padding", "include_batch_in_index"])?;
    let spatial = |value: &Value| {
        let [1, height, width, 1] = Vec::<i32>::deserialize(value).ok()?[..] else { return None };
        Some([width, height].map(i64::from))
    };
    let padding = attributes.get("padding", |value| {
        [Padding::SAME, Padding::VALID].into_iter().find(|padding| *value == padding.to_string())
    })?;
    let (strides, size) = (attributes.get("strides", spatial)?, attributes.get("ksize", spatial)?);
    let ((padding, strides), size) =
        padding.zip(strides).zip(size).ok_or_else(|| unreadable(site.anchor.id))?;
    let (node, indices) = pool(site, padding, strides, size)?;
    // TensorFlow's own kernel, behind the Flex name, treats windows of the lowest float differently.
    if site.graph.is_used(indices) && site.anchor.custom_code.to_str() == "MaxPoolWithArgmax" {
        attributes.ensure_default("include_batch_in_index", false)?;
        pool_indices::compute(site, draft, &node, indices)?;
    } else {
        ensure_unused(site, indices)?;
    }
    Ok(node)
}

/// MediaPipe's pool with indices, whose options are a `TfLitePoolParams`.
pub fn pool_with_struct(site: &Site) -> Attempt<Node> {
    let (padding, [stride_w, stride_h, width, height]) = struct_fields(site)?;
    let (node, indices) = pool(site, padding, [stride_w, stride_h], [width, height])?;
    ensure_unused(site, indices)?;
    Ok(node)
}

fn ensure_unused(site: &Site, indices: TensorId) -> Attempt<()> {
    ensure(
        !site.graph.is_used(indices),
        indices,
        "is needed, and no builtin pool gives the indices of its maxima",
    )
}

/// The pool that gives the maxima, and the output that it lacks. Each pair has the width first.
fn pool(site: &Site, padding: Padding, strides: [i64; 2], size: [i64; 2]) -> Attempt<(Node, TensorId)> {
    let ([x], [maxima, indices]) = signature(site)?;
    site.ensure_float32(x)?;
    let node = strided(Node::new(Op::MAX_POOL_2D, &[x], &[maxima]), padding, strides);
    Ok((node.with(Pool2D::FILTER_WIDTH, size[0]).with(Pool2D::FILTER_HEIGHT, size[1]), indices))
}

/// MediaPipe's `Convolution2DTransposeBias`, whose options are a `TfLiteTransposeConvParams`.
pub fn transposed_convolution(site: &Site, draft: &mut Draft) -> Attempt<Node> {
    let ([x, filter, bias], [output]) = signature(site)?;
    let (padding, [stride_w, stride_h]) = struct_fields(site)?;
    [x, filter, bias].into_iter().try_for_each(|id| site.ensure_float32(id))?;
    let (input, taps, shape) = (site.image_shape(x)?, site.image_shape(filter)?, site.image_shape(output)?);
    // MediaPipe's kernel derives the SAME padding from the input's size, and LiteRT's from the output's.
    let agrees = |(axis, stride): (usize, i64)| {
        let cut =
            if padding == Padding::SAME { (taps[axis] - (input[axis] - 1) % stride - 1).max(0) } else { 0 };
        shape[axis] == (input[axis] - 1) * stride + taps[axis] - cut
    };
    ensure(
        [(1, stride_h), (2, stride_w)].into_iter().all(agrees),
        site.anchor.id,
        "has a size on which runtimes disagree",
    )?;
    let node = Node::new(Op::TRANSPOSE_CONV, &[draft.ints("shape", &shape), filter, x, bias], &[output]);
    Ok(strided(node, padding, [stride_w, stride_h]))
}

/// A `TfLitePadding`, and the positive numbers after it. An activation may follow those, and must be none.
fn struct_fields<const COUNT: usize>(site: &Site) -> Attempt<(Padding, [i64; COUNT])> {
    let (id, bytes) = (site.anchor.id, option_bytes(site)?);
    let words: Vec<i64> = bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word).into()).collect();
    let (padding, rest) = match &words[..] {
        [1, rest @ ..] => (Padding::SAME, rest),
        [2, rest @ ..] => (Padding::VALID, rest),
        _ => return Err(unreadable(id).into()),
    };
    let fields = rest.first_chunk::<COUNT>().filter(|fields| fields.iter().all(|&field| field > 0));
    ensure(
        rest.get(COUNT).is_none_or(|&activation| activation == 0),
        id,
        "has an activation that kernels treat differently",
    )?;
    Ok((padding, *fields.ok_or_else(|| unreadable(id))?))
}
