use super::shuffle::Shuffle;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "merge-reshapes",
    summary: "A chain of operators that only change the shape or the order of axes becomes the fewest that do the same.",
    example: "in x: f32[2,3,4]; wide = EXPAND_DIMS(x, 0); flat = RESHAPE(wide, [1,6,4])
        y = SQUEEZE(flat); out y",
    role: Role::Default,
    anchors: RESHAPING,
    rewrite,
};

const LONGEST_CHAIN: usize = 8;

fn rewrite(site: &Site) -> Attempt {
    merge_pair(site).or_else(|miss| shorten_chain(site).ok_or(miss)?)
}

fn merge_pair(site: &Site) -> Attempt {
    let second = site.anchor;
    let first = reshaped(site, second).and_then(|between| site.producer(between)).ok_or(NoMatch)?;
    let source = reshaped(site, first).ok_or(NoMatch)?;
    ensure_keeps_quantization(site, first)?;
    ensure_keeps_quantization(site, second)?;

    let both = format!("{first} and {second}");
    if same_shape(site, source, second.output())
        && !site.fact(second.output()).depends_on_stored
        && let Ok(rewrite) = site.bypass(source, format!("{both} cancelled"))
    {
        return Ok(rewrite);
    }
    let mut draft = site.draft();
    let merged = reshape_instead(site, &mut draft, second, source)?;
    draft.edit_node(second.id, merged);
    draft.finish(format!("{both} merged into one RESHAPE"))
}

/// Follows the elements through TRANSPOSEs and reshapes that nothing else reads.
fn shorten_chain(site: &Site) -> Option<Attempt> {
    let rearranges = |&node: &MatchedNode| {
        keeps_quantization(site, node)
            && (reshaped(site, node).is_some() || transposition(site, node).is_some())
    };
    let previous = |node: &MatchedNode| {
        let input = node.input(0)?;
        only_reader(site, input).and(site.producer(input)).filter(rearranges)
    };
    let last =
        Some(site.anchor).filter(|node| rearranges(node) && !site.fact(node.output()).depends_on_stored);
    let mut chain: Vec<_> = std::iter::successors(last, previous).take(LONGEST_CHAIN).collect();
    chain.reverse();
    (0..chain.len().saturating_sub(1)).find_map(|start| replace(site, &chain[start..]))
}

fn replace(site: &Site, chain: &[MatchedNode]) -> Option<Attempt> {
    let source = chain[0].input(0)?;
    let mut shuffle = Shuffle::of(dims(site, source)?);
    // Older runtimes transpose four axes at most, unless the model already asks for more.
    let mut highest_rank = definition_for(Op::TRANSPOSE).portable_rank;
    for &node in chain {
        match transposition(site, node) {
            Some((_, order)) => {
                highest_rank = highest_rank.max(order.len());
                shuffle.transpose(&order)?;
            }
            None => shuffle.reshape(dims(site, node.output())?)?,
        }
    }
    let moves = shuffle.fewest_moves(highest_rank).filter(|moves| moves.len() < chain.len())?;
    let (last, earlier) = moves.split_last()?;

    let mut draft = site.draft();
    let mut value = source;
    for step in earlier {
        let node = step.node(&mut draft, value);
        value = draft.compute("arranged", node, source);
    }
    let node = last.node(&mut draft, value).with_output(site.anchor.output());
    let result = if earlier.is_empty() { format!("one {}", node.op) } else { moves.len().to_string() };
    draft.add_node(node);
    let (count, end) = (chain.len(), site.anchor);
    Some(draft.finish(format!("{count} operators that end at {end} merged into {result}")))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, model, expected);
    }

    #[test]
    fn a_dynamic_size_stays_open() {
        check(
            "in x: f32[?,1,4]; a = TRANSPOSE(x, [1,0,2]); b = PACK(a) values_count=1; y = EXPAND_DIMS(b, -1); out y",
            expect!["y = RESHAPE(x, [1,1,-1,4,1]) new_shape=[1,1,-1,4,1]"],
        );
        check(
            "in x: f32[?,?,1]; a = SQUEEZE(x) squeeze_dims=[2]; y = EXPAND_DIMS(a, 0); out y",
            expect![[r#"blocked: Tensor "y" has a dynamic shape."#]],
        );
        check(
            "in x: f32[?,?]; a = EXPAND_DIMS(x, 0); b = SQUEEZE(a) squeeze_dims=[0]; y = EXP(b); out y",
            expect!["y = EXP(x)"],
        );
    }

    #[test]
    fn a_reversal_is_no_reshape() {
        check(
            "in x: f32[4]; a = STRIDED_SLICE(x, [0], [0], [-1]) begin_mask=1 end_mask=1; y = RESHAPE(a, [2,2]); out y",
            expect![""],
        );
    }

    #[test]
    fn axes_are_followed_through_reshapes() {
        check(
            "in x: f32[?,5,7]; a = RESHAPE(x, [-1,1,5,7]); b = TRANSPOSE(a, [0,1,3,2]); y = RESHAPE(b, [-1,7,5]); out y",
            expect!["y = TRANSPOSE(x, [0,2,1])"],
        );
        check(
            "in x: f32[2,3,4,5]; a = TRANSPOSE(x, [0,3,1,2]); b = RESHAPE(a, [2,5,12]); y = TRANSPOSE(b, [0,2,1]); out y",
            expect!["y = RESHAPE(x, [2,12,5]) new_shape=[2,12,5]"],
        );
    }

    #[test]
    fn a_channel_shuffle_is_already_shortest() {
        check(
            "in x: f32[5,6]; a = RESHAPE(x, [5,2,3]); b = TRANSPOSE(a, [0,2,1]); y = RESHAPE(b, [5,6]); out y",
            expect![""],
        );
    }

    #[test]
    fn the_option_holds_eight_sizes_at_most() {
        check(
            "in x: f32[2,1,1,1,1,1,3]; a = EXPAND_DIMS(x, 0); y = EXPAND_DIMS(a, 0); out y",
            expect![[r#"y = RESHAPE(x, y/shape) new_shape=[]"#]],
        );
    }
}
