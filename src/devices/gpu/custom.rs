//! Custom operators and composites.

use super::tensors::{computed_inputs, must_be_constant};
use crate::devices::prelude::*;

pub fn custom(operator: &OpSignature) -> Check {
    let computed = match &*operator.custom_code.to_str() {
        "Convolution2DTransposeBias" => return must_be_constant(operator.input(1)?),
        "MaxPoolingWithArgmax2D" | "custom_call.PixelShuffle" => 1,
        "custom_call.GroupNorm" | "custom_call.LayerNorm" | "custom_call.RmsNorm" => 1,
        "MaxUnpooling2D" | "Resampler" => 2,
        "moe" => return refuse(UNTRIED, "").or_it(Effect::Unknown),
        _ => return refuse("the delegate must have a kernel for it", ""),
    };
    computed_inputs(operator, computed..=computed)
}

const FOR_LANGUAGE_MODELS: [&str; 13] = [
    "custom_call.rotary_positional_embedding",
    "odml.blocked_ffw",
    "odml.cache_update",
    "odml.fused_sdpa_cache_update",
    "odml.gated_delta_block",
    "odml.qkv_norm_rope",
    "odml.qsa_indexer_update",
    "odml.rope",
    "odml.runtime_bmm",
    "odml.sdpa_transposed",
    "odml.short_conv_step",
    "odml.sparse_sdpa_transposed",
    "odml.swiglu",
];

const UNTRIED: &str = "it must suit a kernel for language models, whose rules Fuselens does not know";

pub fn composite(operator: &OpSignature) -> Check {
    match &*operator.get(StableHLOComposite::NAME).to_str() {
        name @ ("odml.group_norm" | "odml.rms_norm" | "odml.scaled_dot_product_attention") => {
            refuse("it must be replaced by its decomposition, since the delegate takes it and crashes", name)
                .or_it(Effect::Fails)
        }
        name if FOR_LANGUAGE_MODELS.contains(&name) => refuse(UNTRIED, name).or_it(Effect::Unknown),
        name => refuse("the delegate must have a kernel for it", name),
    }
}
