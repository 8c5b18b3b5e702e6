//! Every gather as the simplest one: GATHER at a list of indices.

use super::rank::Groups;
use super::reshaping::Reshaping;
use crate::passes::prelude::*;

pub const FLATTEN: Pass = Pass {
    name: "flatten-gather",
    summary: "A GATHER takes its indices as one list, and a RESHAPE gives the result their shape.",
    example: "in words: i32[2,3]; const table: f32[4,8] = random; y = GATHER(table, words); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::GATHER],
    rewrite: flatten,
};

pub const ND: Pass = Pass {
    name: "lower-gather-nd",
    summary: "GATHER_ND becomes a GATHER of rows, at indices that are computed from its coordinates.",
    example: "in x: f32[3,4,2]; in places: i32[5,2]; y = GATHER_ND(x, places); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::GATHER_ND],
    rewrite: lower_nd,
};

fn flatten(site: &Site) -> Attempt {
    let [x, indices] = site.anchor.operands().ok_or(NoMatch)?;
    let narrows = site.graph.is_constant(indices) && site.fact(indices).dtype != DType::I32;
    if site.shape(indices)?.len() == 1 && !narrows {
        return Err(NoMatch);
    }
    let mut out = Reshaping::new(site)?;
    let (node, shapes) = with_listed_indices(&mut out, site.shape(x)?.len().min(PORTABLE_RANK))?;
    out.finish(node, &shapes, format!("{} takes a list of indices", site.anchor))
}

/// The GATHER from an input of this rank, and the shape of its result.
pub fn with_listed_indices(out: &mut Reshaping, rank: usize) -> Attempt<(Node, Vec<Vec<Dim>>)> {
    let (site, anchor) = (out.site, out.site.anchor);
    let [x, indices] = anchor.operands().ok_or(NoMatch)?;
    ensure(anchor.get(Gather::BATCH_DIMS) == 0, anchor.id, "has indices of its own for each batch")?;
    let (full, count) = (site.shape(x)?, site.fact(indices).element_count());
    let axis = from_start(anchor.get(Gather::AXIS), full.len()).ok_or(NoMatch)?;
    let groups = Groups::find(site, full, &[], |own| own == axis, rank)?;
    let (mut shape, place) = (groups.shape(full), groups.place(axis).ok_or(NoMatch)?);
    let list = match site.graph.is_constant(indices) {
        true => constant_list(out, indices, site.ints(indices)?)?,
        false => out.view("indices", indices, std::slice::from_ref(&count))?,
    };
    let node = Node::new(Op::GATHER, &[out.view("input", x, &shape)?, list], &[]);
    shape[place] = count;
    Ok((node.with(Gather::AXIS, place as i64), vec![shape]))
}

fn constant_list(out: &mut Reshaping, culprit: TensorId, indices: Vec<i64>) -> Attempt<TensorId> {
    let fits = indices.iter().all(|index| (0..=i32::MAX.into()).contains(index));
    ensure(fits, culprit, "has an index that is out of range")?;
    Ok(out.draft.ints("indices", &indices))
}

fn lower_nd(site: &Site) -> Attempt {
    let [x, places] = site.anchor.operands().ok_or(NoMatch)?;
    let mut out = Reshaping::new(site)?;
    let (depth, lists) = site.shape(places)?.split_last().ok_or(NoMatch)?;
    let depth = depth.as_int().ok_or_else(|| site.dynamic(places))?;
    let (indexed, rest) = site.shape(x)?.split_at_checked(depth as usize).ok_or(NoMatch)?;
    let [rows, width, count]: [Dim; 3] = [indexed, rest, lists].map(|sizes| sizes.iter().product());
    let stride = |axis: usize| indexed[axis + 1..].iter().product::<Dim>().as_int();
    let strides: Vec<_> =
        (0..indexed.len()).map(stride).collect::<Option<_>>().ok_or_else(|| site.dynamic(x))?;
    let fits = strides.iter().all(|&stride| i32::try_from(stride).is_ok())
        && !rows.surely_above(i64::from(i32::MAX));
    ensure(fits, x, "has more rows than an index can count")?;

    let list = if site.graph.is_constant(places) {
        let row = |place: &[i64]| {
            place
                .iter()
                .zip(&strides)
                .fold(0, |row, (at, stride)| at.saturating_mul(*stride).saturating_add(row))
        };
        constant_list(&mut out, places, site.ints(places)?.chunks(strides.len()).map(row).collect())?
    } else if depth == 1 {
        out.view("indices", places, std::slice::from_ref(&count))?
    } else {
        site.ensure_type(places, &[DType::I32])?;
        let operands = [
            out.view("places", places, &[count.clone(), depth.into()])?,
            out.draft.shaped_ints("strides", &[1, depth as i32], &strides),
        ];
        let terms = out.draft.compute("terms", Node::new(Op::MUL, &operands, &[]), places);
        let axis = out.draft.ints("axis", &[1]);
        out.draft.compute("indices", Node::new(Op::SUM, &[terms, axis], &[]), places)
    };
    let node = Node::new(Op::GATHER, &[out.view("rows", x, &[rows, width.clone()])?, list], &[]);
    out.finish(node, &[vec![count, width]], format!("{} became a GATHER of rows", site.anchor))
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{FLATTEN, ND};
    use crate::passes::testing::check;

    #[test]
    fn indices_of_any_rank_become_a_list() {
        check(
            FLATTEN.name,
            "in words: i32[?,3]; const table: i8[4,8]@0.5,0 = random; y: i8@0.5,0 = GATHER(table, words); out y",
            expect![[r#"
                y/indices = RESHAPE(words, [-1]) new_shape=[-1]
                y/regrouped = GATHER(table, y/indices)
                y = RESHAPE(y/regrouped, [-1,3,8]) new_shape=[-1,3,8]
            "#]],
        );
        check(
            FLATTEN.name,
            "in x: f32[2,5,3]; y = GATHER(x, 4) axis=-2; out y",
            expect![[r#"
            y/regrouped = GATHER(x, [4]) axis=1
            y = RESHAPE(y/regrouped, [2,3]) new_shape=[2,3]
        "#]],
        );
        check(
            FLATTEN.name,
            "in x: f32[5,3]; y = GATHER(x, i64[4,0]); out y",
            expect!["y = GATHER(x, [4,0])"],
        );
    }

    #[test]
    fn batches_and_two_dynamic_sizes_block() {
        check(
            FLATTEN.name,
            "in x: f32[2,5]; in at: i32[2,3]; y = GATHER(x, at) axis=1 batch_dims=1; out y",
            expect![[r#"blocked: GATHER "y" has indices of its own for each batch."#]],
        );
        check(
            FLATTEN.name,
            "in x: f32[5]; in at: i32[?,?]; y = GATHER(x, at); out y",
            expect![[r#"blocked: Tensor "y" has a dynamic shape."#]],
        );
    }

    #[test]
    fn coordinates_become_rows() {
        check(
            ND.name,
            "in x: f32[3,4,2]; y = GATHER_ND(x, [[2,1],[0,3]]); out y",
            expect![[r#"
            y/rows = RESHAPE(x, [12,2]) new_shape=[12,2]
            y = GATHER(y/rows, [9,3])
        "#]],
        );
        check(
            ND.name,
            "in x: f32[3,4,2]; in at: i32[5,3]; y = GATHER_ND(x, at); out y",
            expect![[r#"
            y/terms = MUL(at, [[8,2,1]])
            y/indices = SUM(y/terms, [1])
            y/rows = RESHAPE(x, [24,1]) new_shape=[24,1]
            y/regrouped = GATHER(y/rows, y/indices)
            y = RESHAPE(y/regrouped, [5]) new_shape=[5]
        "#]],
        );
    }
}
