use crate::graph::Node;
use crate::infer::from_start;
use crate::passes::pattern::Found;
use crate::passes::{Attempt, NoMatch, Pass, Rewrite, Role, Site, ensure};
use crate::schema::Op;

pub const PASS: Pass = Pass {
    name: "merge-concat",
    summary: "A CONCATENATION of CONCATENATIONs on the same axis becomes one.",
    example: "in a: f32[2,4]; in b: f32[2,4]; in c: f32[2,4]; ab = CONCATENATION(a, b); y = CONCATENATION(ab, c); out y",
    role: Role::Default,
    anchors: &[Op::CONCATENATION],
    rewrite,
};

/// Joining a tensor to itself at each level would double the operands each time.
const MOST_OPERANDS: usize = 4096;

/// Merges the first inner one that can be. The driver comes back for the others.
fn rewrite(site: &Site) -> Attempt {
    let mut result = Err(NoMatch);
    for inner in site.anchor.reads().filter_map(|input| site.made_by(input, Op::CONCATENATION)) {
        match merge(site, inner) {
            Ok(rewrite) => return Ok(rewrite),
            blocked if matches!(result, Err(NoMatch)) => result = blocked,
            _ => {}
        }
    }
    result
}

fn merge(site: &Site, inner: Found) -> Attempt {
    let (outer, between) = (site.anchor, inner.output());
    if inner.int("axis") != outer.int("axis") {
        let rank = site.shape(between)?.len();
        let [a, b] = [inner, outer].map(|node| from_start(node.int("axis"), rank));
        ensure(a == b, inner.id, "joins along another axis")?;
    }
    site.ensure_no_activation(inner)?;
    site.ensure_no_activation(outer)?;
    site.ensure_only_read_by(between, outer)?;
    let is_alike = |id| site.tensor(id).quantized_like(site.tensor(between));
    ensure(
        is_alike(outer.output()) || inner.reads().all(is_alike),
        inner.id,
        "rescales, so skipping it would change the rounding",
    )?;
    let repeats = outer.reads().filter(|&input| input == between).count();
    ensure(
        repeats.saturating_mul(inner.inputs.len()) <= MOST_OPERANDS,
        outer.id,
        "would get too many operands",
    )?;

    let expand =
        |input: &Option<_>| if *input == Some(between) { inner.inputs.clone() } else { vec![*input] };
    let mut patch = site.patch();
    patch.edit_node(
        outer.id,
        Node { inputs: outer.inputs.iter().flat_map(expand).collect(), ..outer.to_node() },
    );
    Ok(Rewrite { patch, summary: format!("{} merged into {}", site.describe(inner), site.describe(outer)) })
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, model, expected);
    }

    #[test]
    fn levels_merge_in_order_however_the_axis_is_spelled() {
        check(
            "in a: f32[1,2]; in b: f32[1,3]; in c: f32[1,4]
            ab = CONCATENATION(a, b) axis=-1; cab = CONCATENATION(c, ab) axis=1; y = CONCATENATION(cab, a) axis=1; out y",
            expect!["y = CONCATENATION(c, a, b, a) axis=1"],
        );
    }

    #[test]
    fn another_axis_blocks() {
        check(
            "in a: f32[1,2]; b = CONCATENATION(a, a) axis=0; y = CONCATENATION(b, b) axis=1; out y",
            expect![[r#"blocked: CONCATENATION "b" joins along another axis."#]],
        );
    }

    #[test]
    fn rescaling_twice_blocks() {
        check(
            "in a: u8[2]@0.1,0; b: u8@0.3,0 = CONCATENATION(a, a); y: u8@0.2,0 = CONCATENATION(b, a); out y",
            expect![[r#"blocked: CONCATENATION "b" rescales, so skipping it would change the rounding."#]],
        );
    }
}
