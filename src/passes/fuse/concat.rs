use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "merge-concat",
    summary: "A CONCATENATION of CONCATENATIONs on the same axis becomes one.",
    example: "in a: f32[2,4]; in b: f32[2,4]; in c: f32[2,4]; ab = CONCATENATION(a, b); y = CONCATENATION(ab, c); out y",
    role: Role::Default,
    anchors: &[Op::CONCATENATION],
    rewrite,
};

/// Joining a tensor to itself at each level would double the operands each time.
const MAX_REPEATED_OPERANDS: usize = 4096;

/// Merges a whole tree at its root, since a step for each level would copy the operands again and again.
fn rewrite(site: &Site) -> Attempt {
    let root = site.anchor;
    if !root.reads().any(|input| site.made_by(input, Op::CONCATENATION).is_some()) || is_merged_later(site) {
        return Err(NoMatch);
    }
    let (mut inputs, mut merged, mut miss) = (Vec::new(), Vec::new(), None);
    let mut pending = operands_last_first(root);
    while let Some(Operand { input, reader, repeats }) = pending.pop() {
        let inner = input.and_then(|id| site.made_by(id, Op::CONCATENATION));
        let Some(inner) = inner else {
            inputs.push(input);
            continue;
        };
        let fits = repeats == 1 || repeats.saturating_mul(inner.inputs.len()) <= MAX_REPEATED_OPERANDS;
        let allowed = ensure_merges(site, inner, reader, root)
            .and_then(|()| ensure(fits, root.id, "would get too many operands"));
        if let Err(reason) = allowed {
            miss.get_or_insert(reason);
            inputs.push(input);
            continue;
        }
        merged.push(inner.id);
        if repeats == 1 {
            pending.extend(operands_last_first(inner));
        } else {
            inputs.extend(&inner.inputs);
        }
    }
    let what = match merged.into_iter().unique().collect_vec()[..] {
        [] => return Err(miss.unwrap_or(NoMatch)),
        [only] => site.graph.describe_node(only),
        ref all => format!("{} CONCATENATIONs", all.len()),
    };
    site.edit(root, Node { inputs, ..root.to_node() }, format!("{what} merged into {root}"))
}

struct Operand<'a> {
    input: Option<TensorId>,
    reader: MatchedNode<'a>,
    /// How often the reader lists it.
    repeats: usize,
}

fn operands_last_first(reader: MatchedNode) -> Vec<Operand> {
    let repeats = reader.inputs.iter().copied().counts();
    reader.inputs.iter().rev().map(|&input| Operand { input, reader, repeats: repeats[&input] }).collect()
}

/// Whether the anchor lies inside a tree, rather than at its root.
fn is_merged_later(site: &Site) -> bool {
    let (inner, between) = (site.anchor, site.anchor.output());
    only_reader(site, between).is_some_and(|outer| {
        outer.op == Op::CONCATENATION
            && (is_wide(&outer) || outer.reads().filter(|&input| input == between).count() == 1)
            && ensure_merges(site, inner, outer, outer).is_ok()
    })
}

/// Demands that the operands of `inner`, which `reader` reads, can go to `root` directly.
fn ensure_merges(site: &Site, inner: MatchedNode, reader: MatchedNode, root: MatchedNode) -> Attempt<()> {
    let between = inner.output();
    if inner.get(Concatenation::AXIS) != root.get(Concatenation::AXIS) {
        let rank = site.shape(between)?.len();
        let [a, b] = [inner, root].map(|node| from_start(node.get(Concatenation::AXIS), rank));
        ensure(a == b, inner.id, "joins along another axis")?;
    }
    site.ensure_no_activation(inner)?;
    site.ensure_no_activation(root)?;
    site.ensure_only_read_by(between, reader)?;
    // The driver refuses such a node too, but then none of the tree would merge.
    ensure(inner.unknown.is_empty(), inner.id, "has fields that are newer than Fuselens knows")?;
    let is_alike = |id| site.tensor(id).quantized_like(site.tensor(between));
    ensure(
        is_alike(root.output()) || inner.reads().all(is_alike),
        inner.id,
        "rescales, so skipping it would change the rounding",
    )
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
