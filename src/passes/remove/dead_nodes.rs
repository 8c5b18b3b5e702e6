use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "remove-dead-nodes",
    summary: "Operators that no output needs are dropped, unless they have effects.",
    example: "in x: f32[1,8]; unused = EXP(x); y = TANH(x); out y",
    role: Role::Default,
    anchors: &[],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let node = site.anchor;
    if node.outputs.iter().any(|&output| site.graph.is_used(output)) {
        return Err(NoMatch);
    }
    ensure(!site.effects.has(site.graph, &node), node.id, "is needed by no output, but may have effects")?;

    let mut draft = site.draft();
    draft.remove_node(node.id);
    draft.finish(format!("{node} removed, since no output needs it"))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::passes::testing::check;

    #[test]
    fn a_dead_chain_goes_and_effects_stay() {
        let model = "in x: f32[2]; a = EXP(x); b = NEG(a); c = ABS(x); d = CUSTOM:Log(c); y = SIN(x); out y";
        check(
            super::PASS.name,
            model,
            expect![[r#"
                c = ABS(x)
                d = Log(c)
                y = SIN(x)
                blocked: Log "d" is needed by no output, but may have effects.
            "#]],
        );
    }

    #[test]
    fn a_branch_with_effects_keeps_its_caller() {
        let model =
            "in c: bool[]; in x: f32[2]; unused = IF(c, x) then_subgraph_index=1 else_subgraph_index=1; out x
            graph branch; in x: f32[2]; y: f32[2] = CUSTOM:Log(x); out y";
        check(
            super::PASS.name,
            model,
            expect![[r#"blocked: IF "unused" is needed by no output, but may have effects."#]],
        );
    }
}
