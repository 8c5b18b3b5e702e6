//! Recognising and writing the operators that only rearrange elements.

use crate::passes::prelude::*;
use crate::tensor::transposed_bytes;

/// The anchors of the passes that start at a reshape: the operators that `reshaped` may answer for.
pub const RESHAPING: &[Op] =
    &[Op::RESHAPE, Op::SQUEEZE, Op::EXPAND_DIMS, Op::PACK, Op::STRIDED_SLICE, Op::TRANSPOSE];

/// How many of a tensor's readers a rewrite looks at, so that it costs only its neighbourhood.
pub const MAX_READERS: usize = 64;

/// Whether a node has so many operands or results that a step beside it should not look at them all.
pub fn is_wide(node: &Node) -> bool {
    node.inputs.len().max(node.outputs.len()) > MAX_READERS
}

pub fn dims<'a>(site: &Site<'a>, id: TensorId) -> Option<&'a [Dim]> {
    site.fact(id).shape.as_deref()
}

/// The shape, unless it rests on a stored one.
pub fn inferred_dims<'a>(site: &Site<'a>, id: TensorId) -> Option<&'a [Dim]> {
    dims(site, id).filter(|_| !site.fact(id).depends_on_stored)
}

pub fn same_shape(site: &Site, a: TensorId, b: TensorId) -> bool {
    dims(site, a).is_some() && dims(site, a) == dims(site, b)
}

/// Whether the tensor has one scale and zero point at most, so that its elements may change places.
pub fn is_uniform(tensor: &Tensor) -> bool {
    tensor.effective_quantization().is_none_or(|quantization| quantization.uniform().is_some())
}

/// Demands that an operator which copies its first operand's numbers also keeps their scale and zero point.
pub fn ensure_keeps_quantization(site: &Site, node: MatchedNode) -> Attempt<()> {
    ensure(keeps_quantization(site, node), node.id, "changes how its values are quantized")
}

pub fn keeps_quantization(site: &Site, node: MatchedNode) -> bool {
    let output = site.tensor(node.output());
    is_uniform(output) && node.input(0).is_some_and(|input| site.tensor(input).quantized_like(output))
}

/// The nodes that read a tensor, each once, unless they are too many or one has no output.
pub fn readers<'a>(site: &Site<'a>, id: TensorId) -> Option<Vec<MatchedNode<'a>>> {
    let ids = Some(site.graph.readers(id)).filter(|ids| ids.len() <= MAX_READERS)?;
    ids.iter().sorted().dedup().map(|&id| MatchedNode::at(site.graph, id)).collect()
}

/// The only node that reads a tensor, unless the tensor is also an output.
pub fn only_reader<'a>(site: &Site<'a>, id: TensorId) -> Option<MatchedNode<'a>> {
    match readers(site, id)?[..] {
        [reader] if !site.graph.is_exposed(id) => Some(reader),
        _ => None,
    }
}

/// The input and permutation of a TRANSPOSE.
pub fn transposition(site: &Site, node: MatchedNode) -> Option<(TensorId, Vec<usize>)> {
    let [input, order] = node.operands().filter(|_| node.op == Op::TRANSPOSE)?;
    let rank = site.fact(node.output()).rank()?;
    let order = site.permutation(order, rank).ok()?;
    (order.len() == rank && (0..rank).all(|axis| order.contains(&axis))).then_some((input, order))
}

/// The input of a node that changes nothing but the shape.
pub fn reshaped(site: &Site, node: MatchedNode) -> Option<TensorId> {
    let input = node.input(0)?;
    let only_reshapes = match node.op {
        _ if node.is(Trait::OnlyReshapes) => true,
        Op::PACK => node.inputs.len() == 1,
        _ if site.fact(node.output()).depends_on_stored => false,
        Op::TRANSPOSE => keeps_order(dims(site, input)?, &transposition(site, node)?.1),
        Op::STRIDED_SLICE => {
            let goes_forward = site.ints(node.input(3)?).ok()?.iter().all(|&stride| stride > 0);
            goes_forward && !node.get(StridedSlice::OFFSET) && same_count(site, input, node.output())
        }
        _ => false,
    };
    only_reshapes.then_some(input)
}

/// What a tensor was before an operator changed nothing but its shape.
pub fn before_reshape(site: &Site, id: TensorId) -> Option<TensorId> {
    reshaped(site, site.producer(id).filter(|&node| keeps_quantization(site, node))?)
}

pub fn same_count(site: &Site, a: TensorId, b: TensorId) -> bool {
    let count = site.fact(a).element_count();
    count != 0 && count.equals(&site.fact(b).element_count())
}

/// Whether transposing this shape leaves every element where it is in memory.
pub fn keeps_order(shape: &[Dim], order: &[usize]) -> bool {
    order.iter().filter(|&&axis| shape.get(axis).is_none_or(|size| *size != 1)).is_sorted()
}

pub fn permuted<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&axis| items[axis].clone()).collect()
}

pub fn inverse(order: &[usize]) -> Vec<usize> {
    (0..order.len()).sorted_by_key(|&axis| order[axis]).collect()
}

/// The shape with ones in front, as broadcasting sees it.
pub fn at_rank(shape: &[Dim], rank: usize) -> Option<Vec<Dim>> {
    Some([&vec![Dim::Int(1); rank.checked_sub(shape.len())?], shape].concat())
}

/// The shape with a new axis of size 1.
pub fn with_unit_axis(shape: &[Dim], axis: usize) -> Vec<Dim> {
    [&shape[..axis], &[Dim::Int(1)], &shape[axis..]].concat()
}

/// The shape that a reduction along `axes` leaves, if it keeps them.
pub fn with_ones_at(dims: &[Dim], axes: &[usize]) -> Vec<Dim> {
    (0..dims.len()).map(|axis| if axes.contains(&axis) { 1.into() } else { dims[axis].clone() }).collect()
}

/// Whether `shape` broadcasts as `dims` would with 1 at each of `axes`.
pub fn lines_up(shape: &[Dim], dims: &[Dim], axes: &[usize]) -> bool {
    at_rank(shape, dims.len()) == Some(with_ones_at(dims, axes))
}

/// A shape as the operand of a RESHAPE, where one -1 can stand for a dynamic size.
pub fn reshape_target(shape: &[Dim]) -> Option<Vec<i64>> {
    let sizes: Vec<_> = shape.iter().map(|size| size.as_int().unwrap_or(-1)).collect();
    let open = sizes.iter().filter(|&&size| size < 0).count();
    let fits = sizes.iter().all(|&size| i32::try_from(size).is_ok());
    (fits && (open == 0 || (open == 1 && !sizes.contains(&0)))).then_some(sizes)
}

/// A RESHAPE that has no output yet.
pub fn reshape(draft: &mut Draft, input: TensorId, sizes: &[i64]) -> Node {
    let node = Node::new(Op::RESHAPE, &[input, draft.ints("shape", sizes)], &[]);
    with_new_shape(node, sizes)
}

/// Two operators that have no output yet, both on `x` for now. The first takes a sequence `[batch, length,
/// channels]` of `shapes[0]` to an image with 1 at `axis`. The second takes such an image to `shapes[1]`.
pub fn through_image(draft: &mut Draft, x: TensorId, axis: usize, shapes: [Option<&[Dim]>; 2]) -> [Node; 2] {
    let image = shapes[0].map(|shape| with_unit_axis(shape, axis));
    // More runtimes know RESHAPE, but it can leave only one size open.
    let there = match image.and_then(|shape| reshape_target(&shape)) {
        Some(sizes) => reshape(draft, x, &sizes),
        None => Node::new(Op::EXPAND_DIMS, &[x, draft.ints("axis", &[axis as i64])], &[]),
    };
    let back = match shapes[1].and_then(reshape_target) {
        Some(sizes) => reshape(draft, x, &sizes),
        None => Node::new(Op::SQUEEZE, &[x], &[]).with(Squeeze::SQUEEZE_DIMS, &[axis as i64]),
    };
    [there, back]
}

/// Circle's tools compare a RESHAPE's option with its operand, but LiteRT refuses an option of over eight sizes.
pub fn with_new_shape(node: Node, sizes: &[i64]) -> Node {
    node.with(Reshape::NEW_SHAPE, if sizes.len() <= 8 { sizes } else { &[] })
}

/// A TRANSPOSE that has no output yet.
pub fn transpose(draft: &mut Draft, input: TensorId, order: &[usize]) -> Node {
    let order: Vec<_> = order.iter().map(|&axis| axis as i64).collect();
    Node::new(Op::TRANSPOSE, &[input, draft.ints("permutation", &order)], &[])
}

/// A RESHAPE of `input` that writes the output of `node`.
pub fn reshape_instead(site: &Site, draft: &mut Draft, node: MatchedNode, input: TensorId) -> Attempt<Node> {
    if node.op == Op::RESHAPE {
        return Ok(node.to_node().with_input(0, input));
    }
    let output = node.output();
    site.ensure_inferred(output)?;
    let sizes = reshape_target(site.shape(output)?).ok_or_else(|| site.dynamic(output))?;
    Ok(reshape(draft, input, &sizes).with_output(output))
}

/// A copy of a constant, seen as having `shape`, with its axes in another order.
pub fn transposed_constant(site: &Site, id: TensorId, shape: &[i32], order: &[usize]) -> Attempt<Tensor> {
    let constant = site.tensor(id);
    let width = constant.dtype.width().ok_or_else(|| Reason::new(id, "has elements smaller than a byte"))?;
    let unreadable = |cause| Reason::new(id, cause);
    let data = if order.iter().filter(|&&axis| shape[axis] != 1).is_sorted() {
        constant.dense_data().map_err(unreadable)?
    } else {
        let bytes = constant.bytes().map_err(unreadable)?;
        transposed_bytes(&bytes, width, shape, order).ok_or_else(|| Reason::new(id, "is too large"))?.into()
    };
    Ok(Tensor {
        name: format!("{}/arranged", constant.name).as_str().into(),
        shape: permuted(shape, order),
        shape_signature: Vec::new(),
        has_rank: true,
        data: Some(data).filter(|data| !data.is_empty()),
        ..constant.clone()
    })
}

/// A new tensor with the type and quantization of another. Inference gives its shape.
pub fn tensor_like(site: &Site, like: TensorId, role: &str) -> Tensor {
    let stored = site.tensor(like);
    let name = format!("{}/{role}", stored.name.to_str().split(';').next().unwrap_or_default());
    let quantization = stored.quantization.clone().filter(|_| stored.is_quantized());
    Tensor { quantization, ..Tensor::new(&name, site.fact(like).dtype) }
}

/// Whether entry `i` of a STRIDED_SLICE is for axis `i`, and `end` holds indices rather than offsets.
pub fn is_plain_slice(node: MatchedNode) -> bool {
    let masks = [StridedSlice::ELLIPSIS_MASK, StridedSlice::NEW_AXIS_MASK, StridedSlice::SHRINK_AXIS_MASK];
    !masks.into_iter().any(|mask| node.is_set(mask)) && !node.get(StridedSlice::OFFSET)
}
