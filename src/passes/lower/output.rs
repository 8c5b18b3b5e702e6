use super::reshaping::ensure_movable;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "copy-output",
    summary: "An output that operators read too gets a RESHAPE of its own, which copies it.",
    example: "in x: f32[1,8]; a = TANH(x); b = NEG(a); y = EXP(b); out a, y",
    role: Role::Optional { undoes: &["remove-no-ops"] },
    anchors: &[],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let (anchor, graph) = (site.anchor, site.graph);
    let is_shared = |&id: &TensorId| graph.is_exposed(id) && !graph.readers(id).is_empty();
    let shared = anchor.outputs.iter().copied().filter(is_shared).collect_vec();
    shared.first().ok_or(NoMatch)?;

    let mut draft = site.draft();
    let (mut inners, mut copies) = (std::collections::HashMap::new(), Vec::new());
    for &output in &shared {
        site.ensure_inferred(output)?;
        ensure_movable(site, output)?;
        let shape = site.shape(output)?;
        ensure(!shape.is_empty(), output, "is a scalar, which runtimes do not all reshape to")?;
        let sizes = reshape_target(shape).ok_or_else(|| site.dynamic(output))?;
        let inner = draft.add_tensor(tensor_like(site, output, "inner"));
        copies.push(reshape(&mut draft, inner, &sizes).with_output(output));
        inners.insert(output, inner);
    }
    let inner = |id: TensorId| inners.get(&id).copied().unwrap_or(id);
    draft.add_node(Node { outputs: anchor.outputs.iter().copied().map(inner).collect(), ..anchor.to_node() });
    copies.into_iter().for_each(|copy| draft.add_node(copy));
    for &id in shared.iter().flat_map(|&output| graph.readers(output)).unique() {
        let reader = graph.node(id);
        let inputs = reader.inputs.iter().map(|input| input.map(inner)).collect();
        draft.edit_node(id, Node { inputs, ..reader.clone() });
    }
    draft.finish(format!("The result of {anchor} is copied to the output"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::PASS;
    use crate::passes::testing::check;

    #[test]
    fn only_an_output_with_readers_is_copied() {
        check(
            PASS.name,
            PASS.example,
            expect![[r#"
            a/inner = TANH(x)
            a = RESHAPE(a/inner, [1,8]) new_shape=[1,8]
            b = NEG(a/inner)
            y = EXP(b)
        "#]],
        );
        check(PASS.name, "in x: f32[1,8]; a = TANH(x); y = EXP(x); out a, y", expect![""]);
    }
}
