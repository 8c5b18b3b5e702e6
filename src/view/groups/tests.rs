use super::*;
use crate::graph::notation;

/// `name(size: children)`, with only the first instance of a repeat.
fn describe(tree: &GroupTree, groups: &[usize]) -> String {
    let describe_one = |&id: &usize| {
        let group = &tree.groups[id];
        let children = if group.repeats > 1 { &group.children[..1] } else { &group.children };
        let inner =
            if children.is_empty() { String::new() } else { format!(": {}", describe(tree, children)) };
        format!("{}({}{inner})", group.title(), group.span.len())
    };
    groups.iter().map(describe_one).collect::<Vec<_>>().join(" ")
}

fn outline_of(graph: &Graph) -> GroupTree {
    let tree = GroupTree::of(graph);
    let mut positions = tree.positions.clone();
    positions.sort_unstable();
    assert!(positions.into_iter().eq(0..graph.node_count()));
    for id in graph.order() {
        let producers = graph.node(id).reads().filter_map(|input| graph.producer(input));
        producers.for_each(|producer| assert!(tree.position(graph, producer) < tree.position(graph, id)));
    }
    tree
}

fn groups_of(text: &str) -> String {
    let tree = outline_of(&notation::parse(text).unwrap().model.subgraphs[0]);
    describe(&tree, &tree.roots)
}

/// One operator after another, each given as `OP name`.
fn chain(links: impl IntoIterator<Item = String>) -> String {
    let links: Vec<_> = links.into_iter().collect();
    let statements: String = (0..links.len())
        .map(|index| format!("t{} = {}(t{index})\n", index + 1, links[index].split_once(' ').unwrap().0))
        .collect();
    let text = format!("in t0: f32[4]\n{statements}out t{}", links.len());
    let mut graph = notation::parse(&text).unwrap().model.subgraphs.remove(0);
    for (id, link) in graph.order().into_iter().zip(&links) {
        let output = graph.node(id).outputs[0];
        let name = link.split_once(' ').unwrap().1.into();
        graph.replace_tensor(output, crate::graph::Tensor { name, ..graph.tensor(output).clone() });
    }
    let tree = outline_of(&graph);
    describe(&tree, &tree.roots)
}

fn links(count: usize, pattern: &[&str]) -> Vec<String> {
    (0..count).flat_map(|n| pattern.iter().map(move |link| link.replace('#', &n.to_string()))).collect()
}

#[test]
fn scopes_nest_and_repeated_blocks_are_counted() {
    let block = [
        "ABS model/block_#/attn/a",
        "NEG model/block_#/attn/b",
        "EXP model/block_#/attn/c",
        "SIN model/block_#/sum",
    ];
    assert_eq!(chain(links(24, &block)), "block × 24(96: block_0(4: attn(3)))");
}

#[test]
fn each_converter_has_its_way_to_write_a_scope() {
    let two = |names: [&str; 3]| {
        let pattern = names.map(|name| format!("ABS {name}"));
        chain(links(2, &pattern.each_ref().map(String::as_str)))
    };
    let keras = ["m/block_#_expand/Relu6;m/other/Conv", "m/block_#_depthwise/Relu6", "m/block_#_add/add"];
    assert_eq!(two(keras), "block × 2(6: block_0(3))");
    let torch = ["a.Net/a.b.Layer_#;", "a.Net/a.b.Layer_#;1", "a.Net/a.b.Layer_#;2"];
    assert_eq!(two(torch), "Layer × 2(6: Layer_0(3))");
    assert_eq!(two(["layers.#.q", "layers.#.k", "layers.#.v"]), "layers × 2(6: layers.0(3))");
    assert_eq!(two(["Norm#::pow", "Norm#::mean", "Norm#::mul"]), "Norm × 2(6: Norm0(3))");
}

#[test]
fn blocks_with_other_operators_are_no_repeat() {
    let mut all = links(2, &["ABS b#/x", "NEG b#/y", "EXP b#/z"]);
    all[4] = "SIN b1/y".into();
    assert_eq!(chain(all), "b0(3) b1(3)");
}

#[test]
fn blocks_are_recognised_without_names() {
    let mut all = links(1, &["SIN ", "COS "]);
    all.extend(links(5, &["ABS ", "NEG ", "EXP "]));
    all.extend(links(1, &["NEG ", "ABS ", "EXP "]));
    assert_eq!(chain(all), "block × 6(18: block 1(3))");
    assert_eq!(chain(links(3, &["ABS ", "NEG "])), "");
    assert_eq!(chain(links(20, &["ABS "])), "ABS × 20(20)");
}

#[test]
fn interleaved_branches_are_sorted_apart() {
    let text = "in x: f32[4]; l/a = ABS(x); r/a = NEG(x); l/b = EXP(l/a); r/b = SIN(r/a); l/c = COS(l/b)
                r/c = ABS(r/b); y = ADD(l/c, r/c); out y";
    assert_eq!(groups_of(text), "l(3) r(3)");
}

#[test]
fn a_scope_that_a_path_leaves_and_enters_again_is_cut() {
    let all =
        ["ABS a/1", "NEG a/2", "EXP a/3", "SIN b/1", "SIN b/2", "SIN b/3", "COS a/4", "COS a/5", "COS a/6"];
    assert_eq!(chain(links(1, &all)), "a(3) b(3) a(3)");
}

#[test]
fn strays_and_work_on_weights_join_their_neighbours() {
    let text = "in x: f32[4]; const w: f16[4] = 1; other/w = DEQUANTIZE(w); a/1 = ABS(x); stray = NEG(a/1)
                a/2 = MUL(stray, other/w); b/1 = SIN(a/2); b/2 = COS(b/1); out b/2";
    assert_eq!(groups_of(text), "a(4)");
}

#[test]
fn a_long_graph_without_pattern_is_cut_into_stretches() {
    let mut rng = fastrand::Rng::with_seed(1);
    let ops = ["ABS ", "NEG ", "EXP ", "SIN ", "COS ", "LOG ", "SQRT ", "TANH "];
    let groups = chain((0..300).map(|_| ops[rng.usize(..ops.len())].into()));
    assert_eq!(groups, "operators 1 to 100(100) operators 101 to 200(100) operators 201 to 300(100)");
}

#[test]
fn any_naming_of_any_graph_keeps_every_edge_pointing_down() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut names = vec!["x".to_string()];
        let mut text = "in x: f32[4]\n".to_string();
        for index in 0..40 {
            let [a, b] = [(); 2].map(|()| names[rng.usize(index.max(5) - 5..names.len())].clone());
            names.push(format!("s{}/t{}/n{index}", rng.usize(..3), rng.usize(..2)));
            text += &format!("{} = ADD({a}, {b})\n", names[index + 1]);
        }
        outline_of(&notation::parse(&format!("{text}out {}", names[40])).unwrap().model.subgraphs[0]);
    }
}

#[test]
fn a_block_starts_where_the_fewest_tensors_cross() {
    // The first block's SIN is a COS, so the pattern starts in its middle.
    let block = |n: usize| {
        let first = if n == 0 { "COS" } else { "SIN" };
        format!(
            "a{n} = {first}(x{n}); b{n} = NEG(a{n}); c{n} = MUL(a{n}, b{n}); x{} = ADD(c{n}, x{n})\n",
            n + 1
        )
    };
    let text = format!("in x0: f32[4]\n{}out x5", (0..5).map(block).collect::<String>());
    let tree = outline_of(&notation::parse(&text).unwrap().model.subgraphs[0]);
    assert_eq!(describe(&tree, &tree.roots), "block × 4(16: block 1(4))");
    assert_eq!(tree.groups[tree.roots[0]].span, 4..20);
}
