//! Detours for a back end that lacks an operator's INT8 kernel. Both keep the integer arithmetic as it is.

use std::rc::Rc;

use super::explicit::zero_bias;
use super::reshaping::Reshaping;
use crate::graph::{Encoding, Quantization};
use crate::passes::prelude::*;

pub const UNSIGNED: Pass = Pass {
    name: "compute-in-uint8",
    summary: "An INT8 operator works on UINT8, between QUANTIZEs that only add and subtract 128.",
    example: "in x: i8[1,4,4,2]@0.1,3; y: i8@0.1,3 = MAX_POOL_2D(x) filter=2 stride=2; out y",
    role: Role::Optional { undoes: &["remove-redundant-quantize"] },
    // Those whose UINT8 kernel does the same sums as the INT8 one.
    anchors: &[
        Op::QUANTIZE,
        Op::FULLY_CONNECTED,
        Op::MEAN,
        Op::MAX_POOL_2D,
        Op::MAXIMUM,
        Op::MINIMUM,
        Op::ARG_MAX,
        Op::ARG_MIN,
        Op::LOGISTIC,
        Op::TANH,
        Op::TRANSPOSE,
        Op::SLICE,
        Op::SPLIT,
        Op::GATHER,
        Op::SPACE_TO_DEPTH,
        Op::SPACE_TO_BATCH_ND,
        Op::BATCH_TO_SPACE_ND,
    ],
    rewrite: in_uint8,
};

pub const CONVOLUTION: Pass = Pass {
    name: "fc-to-conv",
    summary: "An INT8 FULLY_CONNECTED with a scale for each output becomes a 1×1 CONV_2D.",
    example: "in x: i8[3,4]@0.1,3; const w: i8[2,4]@0.01/0.02 = random; y: i8@0.5,1 = FULLY_CONNECTED(x, w, _); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::FULLY_CONNECTED],
    rewrite: as_convolution,
};

fn in_uint8(site: &Site) -> Attempt {
    let node = site.anchor;
    let is_signed = |id: TensorId| site.fact(id).dtype == DType::I8;
    let x = node.input(usize::from(node.op == Op::SPLIT)).ok_or(NoMatch)?;
    let is_conversion = node.op == Op::QUANTIZE;
    let applies = if is_conversion {
        is_signed(node.output()) && site.fact(x).dtype != DType::U8
    } else {
        is_signed(x)
    };
    if !applies {
        return Err(NoMatch);
    }
    if is_conversion && !is_signed(x) {
        site.ensure_float32(x)?;
    }
    let is_pooling = node.op == Op::MEAN && node.get(Reducer::KEEP_DIMS) && site.shape(x)?.len() == 4;
    ensure(!is_pooling, node.id, "keeps the axes of an image, for which the two kernels round differently")?;
    if node.op == Op::FULLY_CONNECTED {
        let is_plain = node.input(1).is_some_and(is_signed) && is_signed(node.output());
        ensure(is_plain, node.id, "has types that UINT8 has no match for")?;
    }

    let (mut draft, mut unsigned) = (site.draft(), node.to_node());
    for id in unsigned.inputs.iter_mut().flatten().filter(|id| is_signed(**id) && !is_conversion) {
        *id = to_unsigned(site, &mut draft, *id)?;
    }
    let mut restores = Vec::new();
    for id in unsigned.outputs.iter_mut().filter(|id| is_signed(**id)) {
        let inner = draft.add_tensor(unsigned_like(site, *id)?);
        restores.push(Node::new(Op::QUANTIZE, &[inner], &[std::mem::replace(id, inner)]));
    }
    // An operator none of whose outputs is replaced would otherwise stay beside its copy.
    draft.remove_node(node.id);
    std::iter::once(Node { version: 1, ..unsigned }).chain(restores).for_each(|node| draft.add_node(node));
    draft.finish(format!("{node} works on UINT8"))
}

/// A tensor with no data or shape, in which each number of the INT8 tensor is 128 higher.
fn unsigned_like(site: &Site, id: TensorId) -> Attempt<Tensor> {
    let own = site.scale_and_zero(id).filter(|&(scale, zero)| scale > 0.0 && (-128..128).contains(&zero));
    let (scale, zero) = own.ok_or_else(|| Reason::new(id, "does not have one scale and zero point"))?;
    let quantization = Some(Rc::new(Quantization::per_tensor(scale, zero + 128)));
    Ok(Tensor { dtype: DType::U8, quantization, ..tensor_like(site, id, "unsigned") })
}

fn to_unsigned(site: &Site, draft: &mut Draft, id: TensorId) -> Attempt<TensorId> {
    let (unsigned, stored) = (unsigned_like(site, id)?, site.tensor(id));
    if site.graph.is_constant(id) {
        ensure(stored.encoding == Encoding::Dense, id, "is not stored plainly")?;
        let bytes = stored.bytes().map_err(|cause| Reason::new(id, cause))?;
        let shifted = bytes.into_iter().map(|byte| byte.wrapping_add(128)).collect();
        let constant = Tensor::constant(&unsigned.name.to_str(), DType::U8, &stored.shape, shifted);
        return Ok(draft.add_tensor(Tensor { quantization: unsigned.quantization, ..constant }));
    }
    // The operator before may have taken this detour too.
    let source = site.behind(id, Op::QUANTIZE);
    if site.fact(source).dtype == DType::U8 && site.tensor(source).quantized_like(&unsigned) {
        return Ok(source);
    }
    let unsigned = draft.add_tensor(unsigned);
    draft.add_node(Node::new(Op::QUANTIZE, &[id], &[unsigned]));
    Ok(unsigned)
}

/// With one scale for all weights, the two kernels would round the product of the scales differently.
fn as_convolution(site: &Site) -> Attempt {
    let (layer, output) = (site.anchor, site.anchor.output());
    let (x, weights) = layer.input(0).zip(layer.input(1)).ok_or(NoMatch)?;
    let stored = site.tensor(weights);
    let is_int8 = [x, weights, output].iter().all(|&id| site.fact(id).dtype == DType::I8);
    let scales =
        stored.effective_quantization().filter(|own| is_int8 && own.scale.len() > 1).ok_or(NoMatch)?;
    let is_plain = site.graph.is_constant(weights) && stored.encoding == Encoding::Dense;
    ensure(is_plain && !layer.is_set(FullyConnected::WEIGHTS_FORMAT), weights, "is not a plain constant")?;
    let is_symmetric = scales.axis == 0 && scales.zero_point.iter().all(|&zero| zero == 0);
    ensure(is_symmetric, weights, "is not quantized as a convolution's filter must be")?;
    site.ensure_portable_activation(layer)?;
    let &[units, depth @ 1..=i32::MAX] = &stored.shape[..] else { return Err(NoMatch) };
    let (count, width) = (site.fact(x).element_count(), Dim::Int(depth.into()));
    ensure(count.floor_mod(&width) == 0, x, "may not divide into whole rows")?;

    let mut out = Reshaping::new(site)?;
    let image = |channels: i32| vec![count.floor_div(&width), 1.into(), 1.into(), Dim::Int(channels.into())];
    let pixels = out.view("pixels", x, &image(depth))?;
    let (name, shape) = (site.name("filter").as_str().into(), vec![units, 1, 1, depth]);
    let filter = out.draft.add_tensor(Tensor { name, shape, shape_signature: Vec::new(), ..stored.clone() });
    let bias = match layer.input(2) {
        Some(bias) => bias,
        None => out.draft.add_tensor(zero_bias(site)?),
    };
    let convolution = Node::new(Op::CONV_2D, &[pixels, filter, bias], &[])
        .with(STRIDES[0], 1)
        .with(STRIDES[1], 1)
        .with_activation(layer.activation());
    out.finish(convolution, &[image(units)], format!("{layer} became a 1×1 CONV_2D"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{CONVOLUTION, UNSIGNED};
    use crate::passes::testing::check;

    #[test]
    fn a_chain_converts_only_at_its_ends() {
        check(
            UNSIGNED.name,
            "in x: f32[1,2]; q: i8@0.5,-3 = QUANTIZE(x); const w: i8[2,2]@0.25 = -127 0 1 127
            y: i8@1,5 = FULLY_CONNECTED(q, w, _); out y",
            expect![[r#"
                q/unsigned = QUANTIZE(x)
                y/unsigned = FULLY_CONNECTED(q/unsigned, [[1,128],[129,255]], _)
                y = QUANTIZE(y/unsigned)
            "#]],
        );
    }

    #[test]
    fn only_scales_for_each_output_make_a_convolution() {
        check(
            CONVOLUTION.name,
            CONVOLUTION.example,
            expect![[r#"
            y/pixels = RESHAPE(x, [3,1,1,4]) new_shape=[3,1,1,4]
            y/regrouped = CONV_2D(y/pixels, [[[[46,-86,116,-94]]],[[[-124,-69,47,31]]]], [0,0])
            y = RESHAPE(y/regrouped, [3,2]) new_shape=[3,2]
        "#]],
        );
        check(CONVOLUTION.name, &CONVOLUTION.example.replace("/0.02", ""), expect![""]);
    }
}
