//! TILE and BROADCAST_TO, each as the other. Most back ends have just one of them.

use super::rank::Groups;
use super::reshaping::Reshaping;
use crate::passes::prelude::*;

pub const TO_TILE: Pass = Pass {
    name: "broadcast-to-tile",
    summary: "BROADCAST_TO becomes a TILE of four axes at most.",
    example: "in x: f32[2,1,4]; y = BROADCAST_TO(x, [2,3,4]) version=2; out y",
    role: Role::Optional { undoes: &["tile-to-broadcast"] },
    anchors: &[Op::BROADCAST_TO],
    rewrite: to_tile,
};

pub const TO_BROADCAST: Pass = Pass {
    name: "tile-to-broadcast",
    summary: "TILE becomes BROADCAST_TO, with a new axis for each one that it repeats.",
    example: "in x: f32[2,4]; y = TILE(x, [1,3]); out y",
    role: Role::Optional { undoes: &["broadcast-to-tile"] },
    anchors: &[Op::TILE],
    rewrite: to_broadcast,
};

/// The most axes that TensorFlow Lite Micro broadcasts.
const BROADCAST_RANK: usize = 5;

fn to_tile(site: &Site) -> Attempt {
    let x = site.anchor.input(0).ok_or(NoMatch)?;
    let mut out = Reshaping::new(site)?;
    let full = site.shape(site.anchor.output())?;
    let small = at_rank(site.shape(x)?, full.len()).filter(|_| !full.is_empty()).ok_or(NoMatch)?;
    let [small, full] = regrouped(site, small, full, PORTABLE_RANK)?;
    let multiples = out.draft.ints("multiples", &multiples(site, &small, &full)?);
    let node = Node::new(Op::TILE, &[out.view("input", x, &small)?, multiples], &[]);
    out.finish(node, &[full], format!("{} spelled as TILE", site.anchor))
}

/// The operand of the TILE that does what broadcasting `small` to `full` does.
pub fn multiples(site: &Site, small: &[Dim], full: &[Dim]) -> Attempt<Vec<i64>> {
    let multiple = |(from, to): (&Dim, &Dim)| match from == to {
        true => Some(1),
        false => to.as_int().filter(|&size| *from == 1 && i32::try_from(size).is_ok()),
    };
    let multiples: Option<_> = small.iter().zip(full).map(multiple).collect();
    Ok(multiples.ok_or_else(|| site.dynamic(site.anchor.output()))?)
}

fn to_broadcast(site: &Site) -> Attempt {
    let [x, multiples] = site.anchor.operands().ok_or(NoMatch)?;
    let mut out = Reshaping::new(site)?;
    let (mut small, mut full) = (Vec::new(), Vec::new());
    for (size, multiple) in site.shape(x)?.iter().zip(site.ints(multiples)?) {
        if *size != 1 && multiple != 1 {
            small.extend([1.into(), size.clone()]);
            full.extend([multiple.into(), size.clone()]);
        } else {
            small.push(size.clone());
            full.push(size * multiple);
        }
    }
    let [small, full] = regrouped(site, small, &full, BROADCAST_RANK)?;
    let sizes = reshape_target(&full).filter(|sizes| !sizes.contains(&-1)).ok_or_else(|| site.dynamic(x))?;
    let operands = [out.view("input", x, &small)?, out.draft.ints("sizes", &sizes)];
    out.finish(
        Node::new(Op::BROADCAST_TO, &operands, &[]),
        &[full],
        format!("{} spelled as BROADCAST_TO", site.anchor),
    )
}

/// A shape and the one that it broadcasts to, with no more than `most` axes.
fn regrouped(site: &Site, small: Vec<Dim>, full: &[Dim], most: usize) -> Attempt<[Vec<Dim>; 2]> {
    let groups = Groups::find(site, full, std::slice::from_ref(&small), |_| false, full.len().min(most))?;
    Ok([groups.shape(&small), groups.shape(full)])
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{TO_BROADCAST, TO_TILE};
    use crate::passes::testing::check;

    #[test]
    fn shared_attention_heads_are_repeated_at_rank_four() {
        check(
            TO_TILE.name,
            "in x: f32[2,2,1,5,4]; y = BROADCAST_TO(x, [2,2,3,5,4]); out y",
            expect![[r#"
            y/input = RESHAPE(x, [4,1,5,4]) new_shape=[4,1,5,4]
            y/regrouped = TILE(y/input, [1,3,1,1])
            y = RESHAPE(y/regrouped, [2,2,3,5,4]) new_shape=[2,2,3,5,4]
        "#]],
        );
    }

    #[test]
    fn only_an_axis_longer_than_one_needs_a_new_one() {
        check(
            TO_BROADCAST.name,
            "in x: f32[1,2,4]; y = TILE(x, [5,1,3]); out y",
            expect![[r#"
            y/input = RESHAPE(x, [1,2,1,4]) new_shape=[1,2,1,4]
            y/regrouped = BROADCAST_TO(y/input, [5,2,3,4])
            y = RESHAPE(y/regrouped, [5,2,12]) new_shape=[5,2,12]
        "#]],
        );
    }
}
