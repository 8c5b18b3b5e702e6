//! QUANTIZE and DEQUANTIZE that a model can do without.

use crate::passes::prelude::*;

pub const REDUNDANT: Pass = Pass {
    name: "remove-redundant-quantize",
    summary: "A QUANTIZE or DEQUANTIZE that loses nothing, and that the next one makes needless, is dropped.",
    example: "in x: i8[2,8]@0.5,3; real = DEQUANTIZE(x); back: i8@0.5,3 = QUANTIZE(real)
        y: i8@0.5,3 = RELU(back); out y",
    role: Role::Default,
    anchors: &[Op::QUANTIZE, Op::DEQUANTIZE],
    rewrite: redundant,
};

pub const FAKE: Pass = Pass {
    name: "remove-fake-quant",
    summary: "FAKE_QUANT, and a QUANTIZE that DEQUANTIZE undoes, are dropped, so values are no longer rounded or clamped.",
    example: "in x: f32[2,8]; rounded: i8@0.5,3 = QUANTIZE(x); real = DEQUANTIZE(rounded); y = TANH(real); out y",
    role: Role::Lossy,
    anchors: &[Op::FAKE_QUANT, Op::DEQUANTIZE],
    rewrite: fake,
};

/// The values that a tensor can hold: whole steps from `low` to `high`.
#[derive(Clone, Copy, PartialEq)]
struct IntegerGrid {
    step: f64,
    low: i64,
    high: i64,
}

impl IntegerGrid {
    /// `None` unless the type has 8 or 16 bits, so that float32 tells all its values apart.
    fn of(site: &Site, id: TensorId) -> Option<IntegerGrid> {
        let dtype =
            Some(site.fact(id).dtype).filter(|dtype| [DType::I8, DType::U8, DType::I16].contains(dtype))?;
        let (scale, zero) = site.scale_and_zero(id)?;
        let (least, greatest) = dtype.integer_range().filter(|_| scale.is_normal() && scale > 0.0)?;
        let zero = Some(zero).filter(|zero| (least..=greatest).contains(zero))?;
        Some(IntegerGrid { step: scale.into(), low: least - zero, high: greatest - zero })
    }

    /// How many steps of `finer` make one step of this grid, if `finer` covers this grid's range.
    fn ratio_within(self, finer: IntegerGrid) -> Option<f64> {
        let ratio = self.step / finer.step;
        (finer.low as f64 <= self.low as f64 * ratio && self.high as f64 * ratio <= finer.high as f64)
            .then_some(ratio)
    }
}

fn is_alike(site: &Site, a: TensorId, b: TensorId) -> bool {
    site.fact(a).dtype == site.fact(b).dtype
        && IntegerGrid::of(site, a).is_some()
        && IntegerGrid::of(site, a) == IntegerGrid::of(site, b)
}

fn redundant(site: &Site) -> Attempt {
    let (second, output) = (site.anchor, site.anchor.output());
    let [between] = second.operands().ok_or(NoMatch)?;
    let removed = |why| format!("{second} removed, since {why}");
    if is_alike(site, between, output) {
        return site.bypass(between, removed("its input is quantized so already"));
    }
    let first = site.producer(between).filter(|first| [Op::QUANTIZE, Op::DEQUANTIZE].contains(&first.op));
    let first = first.ok_or(NoMatch)?;
    let [source] = first.operands().filter(|&[source]| !site.graph.is_constant(source)).ok_or(NoMatch)?;
    let [before, middle, after] = [source, between, output].map(|id| IntegerGrid::of(site, id));
    let ratio = before.zip(middle).and_then(|(before, middle)| before.ratio_within(middle));
    let is_real = |id| site.fact(id).dtype == DType::F32;

    // A value survives a round trip through floats, or through a grid 1, 2, or at least 4 times as fine.
    let comes_back =
        is_real(between) || ratio.is_some_and(|ratio| ratio >= 4.0 || ratio == 2.0 || ratio == 1.0);
    if is_alike(site, source, output) && comes_back {
        return site.bypass(source, removed("it undoes the operator before it"));
    }
    if is_real(source) && is_real(output) {
        let reason = Reason::new(first.id, "rounds and clamps, which the results depend on");
        return Err(if site.is_on(&FAKE) {
            NoMatch
        } else {
            reason.cured_by(Remedy::Pass(FAKE.name)).into()
        });
    }
    let is_exact = if is_real(output) {
        ratio.is_some_and(|ratio| ratio.fract() == 0.0 && (ratio as u64).is_power_of_two())
    } else if is_real(source) {
        middle.is_some() && middle == after
    } else if is_real(between) {
        before.is_some() && before == after
    } else {
        // Older kernels convert only between types of one width.
        ratio == Some(1.0) && site.fact(source).dtype.bits() == site.fact(output).dtype.bits()
    };
    // If `first` has other readers it must stay, so bypassing it gains nothing.
    only_reader(site, between).ok_or(NoMatch)?;
    ensure(is_exact, first.id, "cannot be skipped without rounding differently")?;
    site.edit(second, second.to_node().with_input(0, source), format!("{first} merged into {second}"))
}

fn fake(site: &Site) -> Attempt {
    let node = site.anchor;
    let quantize = || site.made_by(node.input(0)?, Op::QUANTIZE);
    let rounding = if node.op == Op::FAKE_QUANT { Some(node) } else { quantize() };
    let source = rounding.and_then(|rounding| rounding.input(0));
    let source = source.filter(|&source| site.fact(source).dtype == DType::F32).ok_or(NoMatch)?;
    site.bypass(source, format!("The rounding that ends at {node} removed"))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use crate::passes::testing::check;

    fn chain(types: [&str; 3], expected: Expect) {
        let op = |to: &str| if to == "f32" { "DEQUANTIZE" } else { "QUANTIZE" };
        let [x, a, b] = types;
        let model = format!(
            "in x: {x}; a: {a} = {}(x); b: {b} = {}(a); y = SHAPE(b) out_type=INT32; out y",
            op(a),
            op(b)
        );
        check(super::REDUNDANT.name, &model, expected);
    }

    #[test]
    fn a_lossless_round_trip_goes() {
        for middle in ["f32", "u8@0.5,131", "i16@0.01,0"] {
            chain(["i8[2]@0.5,3", middle, "i8@0.5,3"], expect!["y = SHAPE(x) out_type=INT32"]);
        }
    }

    #[test]
    fn a_shift_needs_no_operator_of_its_own() {
        chain(
            ["u8[2]@0.5,131", "i8@0.5,3", "f32"],
            expect![[r#"
                b = DEQUANTIZE(x)
                y = SHAPE(b) out_type=INT32
            "#]],
        );
    }

    #[test]
    fn rounding_and_clamping_block() {
        for middle in ["i8@1,3", "u8@0.5,130", "i16@0.001,0"] {
            chain(
                ["i8[2]@0.5,3", middle, "i8@0.5,3"],
                expect![[r#"blocked: QUANTIZE "a" cannot be skipped without rounding differently."#]],
            );
        }
        chain(
            ["f32[2]", "i8@1,0", "f32"],
            expect![[r#"blocked: QUANTIZE "a" rounds and clamps, which the results depend on."#]],
        );
    }

    #[test]
    fn simulated_rounding_goes_on_request() {
        check(super::FAKE.name, super::FAKE.example, expect!["y = TANH(x)"]);
    }
}
