//! Clamps that have nothing to do, for `remove-no-ops`.

use crate::passes::prelude::*;

/// Whether every stored number of a quantized tensor stands for a value within the bounds.
fn cannot_exceed(site: &Site, id: TensorId, (low, high): (f32, f32)) -> Option<bool> {
    let (scale, zero) = site.scale_and_zero(id)?;
    let (least, greatest) = site.fact(id).dtype.integer_range()?;
    let steps = |bound: f32| zero as f32 + (bound / scale).round();
    Some(steps(low) <= least as f32 && steps(high) >= greatest as f32)
}

/// The input of the anchor, if that is a clamp that never changes it.
pub fn already_within(site: &Site) -> Option<TensorId> {
    let (low, high) =
        site.anchor.definition().clamp_bounds.filter(|_| keeps_quantization(site, site.anchor))?;
    let input = site.anchor.input(0)?;
    let range = site.range(input);
    // Some delegates clamp NaN to a bound.
    let is_bounded = range.is_within((low, high)) && !range.may_be_nan;
    (is_bounded || cannot_exceed(site, input, (low, high)) == Some(true)).then_some(input)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn a_quantized_tensor_may_be_unable_to_leave_the_bounds() {
        let model = |grid| format!("in x: i8[4]@{grid}; a: i8@{grid} = RELU6(x); y = DEQUANTIZE(a); out y");
        check("remove-no-ops", &model("0.02,-128"), expect!["y = DEQUANTIZE(x)"]);
        check("remove-no-ops", &model("0.03,-128"), expect![""]);
        check("remove-no-ops", &model("0.02,-127"), expect![""]);
    }
}
