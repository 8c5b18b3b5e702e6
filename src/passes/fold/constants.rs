use crate::exec;
use crate::ops::work;
use crate::passes::prelude::*;
use crate::tensor::Array;

pub const PASS: Pass = Pass {
    name: "fold-constants",
    summary: "An operator whose operands are all constants becomes a constant, unless that swells the file.",
    example: "in x: f32[2,8]; const variance: f32[8] = random(0.5,2); scale = RSQRT(variance); y = MUL(x, scale); out y",
    role: Role::Default,
    anchors: &[],
    rewrite,
};

pub const LARGE: Pass = Pass {
    name: "fold-large-constants",
    summary: "An operator whose operands are all constants becomes a constant, even where that makes the file larger.",
    example: "in x: f32[20,16]; const row: f32[1,16] = random; rows = TILE(row, [20,1]); y = MUL(x, rows); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[],
    rewrite: |site| match site.anchor.op {
        Op::TRANSPOSE => (super::transpose::PASS.rewrite)(site),
        _ => fold(site, LARGEST_BYTES),
    },
};

/// A result of this many bytes is about as small as the operator that it replaces.
const NEGLIGIBLE_BYTES: u64 = 1024;
const LARGEST_BYTES: u64 = 64 << 20;
/// This much work takes about a second.
const MAX_WORK: u64 = 1 << 29;

fn rewrite(site: &Site) -> Attempt {
    fold(site, NEGLIGIBLE_BYTES)
}

/// The result may take `allowed` bytes, or as many as it frees.
fn fold(site: &Site, allowed: u64) -> Attempt {
    let node = site.anchor;
    let has_own_pass = || super::PASSES.iter().any(|pass| pass.anchors.contains(&node.op));
    if !super::reads_only_constants(site, &node) || has_own_pass() || site.effects.has(site.graph, &node) {
        return Err(NoMatch);
    } else if node.is(Trait::OnlyReshapes) {
        return super::reshape::rewrite(site);
    }
    for operand in node.reads() {
        site.tensor(operand).dense_data().map_err(|cause| Reason::new(operand, cause))?;
    }
    let copies = node.definition().only_moves() || node.is(Trait::Exact);
    ensure_exact(site, copies)?;
    ensure_affordable(site, allowed)?;

    let arrays = super::evaluate(site, &[])?;
    if !copies {
        for id in node.reads() {
            let Ok(operand) = Array::of_constant(site.tensor(id)) else { continue };
            ensure_finite(id, &operand, f64::INFINITY)?;
            if node.op == Op::QUANTIZE {
                ensure_no_tie(site, id, &operand)?;
            }
        }
        // LiteRT's kernels that take an activation turn an infinity into the largest float. Delegates do not.
        let limit =
            if node.definition().activation.applies_clamps() { f32::MAX.into() } else { f64::INFINITY };
        node.outputs.iter().zip(&arrays).try_for_each(|(&id, array)| ensure_finite(id, array, limit))?;
    }
    super::into_constants(site, arrays.iter().map(Array::to_bytes))
}

fn ensure_finite(id: TensorId, array: &Array, limit: f64) -> Attempt<()> {
    let is_finite = array.numbers().unwrap_or_default().iter().all(|value| value.abs() < limit);
    ensure(is_finite, id, "is not finite everywhere, and kernels differ in what they make of that")
}

/// Refuses arithmetic on quantized values, which each kernel rounds in its own way.
fn ensure_exact(site: &Site, copies: bool) -> Attempt<()> {
    let (node, output) = (site.anchor, site.tensor(site.anchor.output()));
    let is_exact = |id: &TensorId| match node.op {
        _ if !site.tensor(*id).is_quantized() => true,
        Op::CONCATENATION => site.tensor(*id).quantized_like(output),
        Op::QUANTIZE => *id == node.output(),
        _ => copies || node.is(Trait::ReadsOnlyShape),
    };
    let rounds = node.reads_and_writes().find(|id| !is_exact(id));
    rounds.map_or(Ok(()), |id| blocked(id, "is quantized, so the rewrite would round differently"))
}

/// Kernels differ in how they round a value halfway between two steps, and in whether they divide by the
/// scale or multiply by its inverse.
fn ensure_no_tie(site: &Site, input: TensorId, array: &Array) -> Attempt<()> {
    let output = site.anchor.output();
    let uniform = site.scale_and_zero(output);
    let (scale, _) = uniform.ok_or_else(|| Reason::new(output, "has no single scale"))?;
    let is_clear = |&value: &f64| {
        let steps = (value / f64::from(scale)).abs();
        (steps.fract() - 0.5).abs() > steps * 2.0 * f64::from(f32::EPSILON)
    };
    ensure(
        array.numbers().unwrap_or_default().iter().all(is_clear),
        input,
        "has a value halfway between two steps, which kernels round differently",
    )
}

/// Demands a result that is small and quick to compute. It goes by shapes alone, so that nothing huge is ever computed.
fn ensure_affordable(site: &Site, allowed: u64) -> Attempt<()> {
    let node = site.anchor;
    let ensure_fixed = |id| site.fixed_shape(id).map(drop);
    node.reads().try_for_each(ensure_fixed)?;
    ensure(exec::supports(&node), node.id, "is an operator that Fuselens cannot compute")?;
    if let Some(message) = site.fact(node.output()).failure() {
        return blocked(node.id, format_args!("cannot run as it is: {message}"));
    }
    node.outputs.iter().copied().try_for_each(ensure_fixed)?;

    let bytes = |id: TensorId| site.fact(id).restate(site.tensor(id)).dense_size().unwrap_or(u64::MAX);
    let used = node.outputs.iter().copied().filter(|&id| site.graph.is_used(id));
    let dropped =
        node.reads().filter(|&id| site.graph.readers(id) == [node.id] && !site.graph.is_exposed(id));
    let made = used.map(bytes).fold(0, u64::saturating_add);
    let freed = dropped.unique().map(bytes).fold(0, u64::saturating_add);
    ensure(made <= freed.max(allowed), node.id, "has a result that would swell the file")?;
    ensure(work(&node, site.facts) <= MAX_WORK, node.id, "would take too long to compute")
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, model, expected);
    }

    #[test]
    fn a_chain_becomes_one_constant() {
        let model = "in x: f32[2]; a: f32 = CAST([9,16]); b = SQRT(a); c = SUB(b, 3.5) act=RELU; y = MUL(x, c); out y";
        check(model, expect!["y = MUL(x, [0.0,0.5])"]);
    }

    #[test]
    fn each_output_becomes_a_constant() {
        let model = "in x: i32[2]; a, b, c = SPLIT(0, [1,2,3,4,5,6]) num_splits=3; y = ADD_N(x, c, a); out y";
        check(model, expect!["y = ADD_N(x, [5,6], [1,2])"]);
    }

    #[test]
    fn a_shared_constant_may_change_its_shape_at_any_size() {
        let model = "in x: f32[999]; const c: f32[1,999] = 1; s = SQUEEZE(c); y = ADD(x, s); out y, c";
        check(model, expect!["y = ADD(x, s)"]);
    }

    #[test]
    fn a_result_may_not_outgrow_what_it_frees() {
        let swells = || expect![[r#"blocked: TILE "t" has a result that would swell the file."#]];
        check("t = TILE([[1.0]], [100000,100000]); out t", swells());
        check("const c: f32[999] = 1; t = TILE(c, [1]); out t, c", swells());
        check(
            "in x: f32[1]; const c: f32[999] = 1; t = TILE(c, [1]); y = ADD(x, t); out y",
            expect!["y = ADD(x, t)"],
        );
    }

    #[test]
    fn undefined_results_block() {
        check(
            "y = MUL([65536], [65536]) act=RELU6; out y",
            expect![[r#"blocked: MUL "y" cannot be computed ahead of time: a result does not fit INT32."#]],
        );
        check(
            "y = DIV([1], [0]); out y",
            expect![[r#"blocked: DIV "y" cannot be computed ahead of time: an integer is divided by zero."#]],
        );
        check(
            "y = GATHER([1,2], [2]); out y",
            expect![[r#"blocked: GATHER "y" cannot be computed ahead of time: an index is out of range."#]],
        );
        check(
            "y = DIV(1.0, 0.0); out y",
            expect![[
                r#"blocked: Tensor "y" is not finite everywhere, and kernels differ in what they make of that."#
            ]],
        );
    }

    #[test]
    fn quantized_values_may_move_but_not_mix() {
        let start = "in x: i8[3]@0.5,7; const c: i8[2]@0.5,7 = 1 2";
        let padded = format!("{start}; p: i8@0.5,7 = PAD(c, [[1,0]]); y: i8@1,0 = ADD(x, p); out y");
        check(&padded, expect!["y = ADD(x, [7,1,2])"]);
        check(
            &format!("{start}; y: i8@0.3,0 = ADD(c, c); out y"),
            expect![[r#"blocked: Tensor "c" is quantized, so the rewrite would round differently."#]],
        );
    }

    #[test]
    fn floats_are_quantized_unless_one_is_a_tie() {
        let model = |values| format!("q: i8@0.5,1 = QUANTIZE({values}); y = DEQUANTIZE(q); out y");
        check(&model("[0.3,-1.1,99.0]"), expect!["y = DEQUANTIZE([2,-1,127])"]);
        check(
            &model("[0.25]"),
            expect![[
                r#"blocked: Tensor "[0.25]" has a value halfway between two steps, which kernels round differently."#
            ]],
        );
    }

    #[test]
    fn effects_and_packed_weights_stay() {
        check("y = RANDOM_UNIFORM([2]); out y", expect![""]);
        check("const c: f16[2] = 1; y = DEQUANTIZE(c); out y", expect![""]);
    }

    #[test]
    fn an_output_keeps_its_stored_type() {
        crate::passes::testing::check_broken(
            "stored as FLOAT32, but is INT8",
            super::PASS.name,
            "const w: i8[3,2]@0.5,0 = random; y: f32[2,2] = GATHER(w, [0,2]); out y",
            expect![[
                r#"blocked: Tensor "y" is an output, and is stored with another type than it would have."#
            ]],
        );
    }
}
