//! The custom and composite operators that the delegate knows by name.

use super::layers::{Layer, can_spread};
use super::tensors::*;
use crate::devices::prelude::*;
use crate::infer::custom_options;

const ATTENTION: &str = "odml.scaled_dot_product_attention";
/// The values of `TfLitePadding`, in which MediaPipe's operators store their padding.
const SAME: i64 = 1;
const VALID: i64 = 2;

pub fn rule_for(operator: &OpSignature) -> Option<fn(&OpSignature) -> Check> {
    if operator.op == Op::STABLEHLO_COMPOSITE {
        return (operator.get(StableHLOComposite::NAME).to_str() == ATTENTION).then_some(attention);
    }
    Some(match &*operator.custom_code.to_str() {
        "Convolution2DTransposeBias" => transposed_convolution,
        "MaxPoolingWithArgmax2D" | "MaxUnpooling2D" => pool,
        "moe" => experts,
        ATTENTION => attention,
        _ => return None,
    })
}

/// The leading fields of the C struct that holds the options, the first of which is the padding.
fn options<const COUNT: usize>(operator: &OpSignature) -> Check<[i64; COUNT]> {
    match custom_options::fields::<COUNT>(operator.node) {
        Ok(fields) if matches!(fields[0], SAME | VALID) => Ok(fields),
        _ => refuse("its options must be MediaPipe's, with SAME or VALID padding", ""),
    }
}

fn transposed_convolution(operator: &OpSignature) -> Check {
    let (Layer { input, filter, output, .. }, bias) = (Layer::of(operator)?, operator.input(2)?);
    [input, filter, bias, output].iter().try_for_each(|operand| operand.has_type(&[F32]))?;
    is_static(filter).and(is_static(bias))?;
    let ([_, height, width, _], [_, rows, columns, _]) = (sizes(input)?, sizes(filter)?);
    let ([_, out_height, out_width, _], [padding, across, down]) = (sizes(output)?, options(operator)?);
    can_spread(padding == SAME, [[height, rows, down, out_height], [width, columns, across, out_width]])
}

fn pool(operator: &OpSignature) -> Check {
    ends(operator, &[F32])?;
    let indices = operator.optional(1).map_or_else(|| operator.output(1), Ok)?;
    operator.inputs().chain(operator.outputs()).try_for_each(|operand| sizes::<4>(operand).map(drop))?;
    let [padding, across, down, width, height] = options(operator)?;
    require(padding == VALID || operator.node.outputs.len() > 1, "its padding must be VALID", "SAME")?;
    let found = format_args!("{down}×{across} beside {height}×{width}");
    require([across, down] == [width, height], "its stride must be the size of its window", found)?;
    // The library has no type for plain integers, and keeps the indices in a tensor that is stored as floats.
    indices.must(indices.dtype == F32, "be stored as FLOAT32", indices.dtype).or_it(Effect::Fails)
}

/// Each operand is `[batch, position, head, feature]`, but for the mask.
fn attention(operator: &OpSignature) -> Check {
    operator.has_inputs(3..=4)?;
    operator.inputs().chain(operator.outputs()).try_for_each(|operand| operand.has_type(&[F32]))?;
    let [query, key, value] = [operator.input(0)?, operator.input(1)?, operator.input(2)?];
    let features = query.stored_shape().pop();
    for other in [key, value] {
        let shape = other.stored_shape();
        other.must(
            shape.last() == features.as_ref(),
            "have as many features as the query",
            ShapeText(&shape),
        )?;
        if let Some(mask) = operator.optional(3) {
            let covers = mask.stored_shape().last() == shape.get(1);
            mask.must(covers, "have a value for each position of the keys", ShapeText(&mask.stored_shape()))?;
        }
    }
    let has_kernel = || {
        let ([_, _, heads, _], [_, _, groups, _], _) = (sizes(query)?, sizes(key)?, sizes::<4>(value)?);
        query.must(
            heads % groups == 0,
            "have a multiple of the key's heads",
            format_args!("{heads} beside {groups}"),
        )
    };
    has_kernel().or_it(Effect::Fails)
}

fn experts(_: &OpSignature) -> Check {
    refuse("its options and the layout of its weights must suit the delegate, which is not checked", "")
        .or_it(Effect::Unknown)
}
