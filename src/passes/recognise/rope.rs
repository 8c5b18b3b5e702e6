use super::formula::repeated_number;
use super::substitute::Substitute;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-rope",
    summary: "Rotating the halves of the last axis by one row of sines and cosines becomes Circle's ROPE.",
    example: "in x: f32[1,2,1,8]; in sin: f32[1,1,1,8]; in cos: f32[1,1,1,8]; low, high = SPLIT(3, x) num_splits=2
        negated = NEG(high); turned = CONCATENATION(negated, low) axis=3; a = MUL(x, cos); b = MUL(turned, sin)
        y = ADD(a, b); out y",
    role: Role::Default,
    anchors: &[Op::ADD, Op::CONCATENATION],
    rewrite,
};

struct Rotation<'a> {
    x: TensorId,
    sin: TensorId,
    cos: TensorId,
    /// The operators that could carry an activation.
    inner: Vec<MatchedNode<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Half {
    Low,
    High,
}

/// The tensor that `id` is one half of, along the last axis.
fn half_of(site: &Site, id: TensorId, half: Half) -> Option<TensorId> {
    let node = site.producer(id)?;
    let whole = node.input(usize::from(node.op == Op::SPLIT))?;
    let ((width, outer), (own_width, own_outer)) =
        (site.shape(whole).ok()?.split_last()?, site.shape(id).ok()?.split_last()?);
    if node.op == Op::SPLIT && node.outputs.len() == 2 && outer == own_outer && width != own_width {
        return ((id == node.output()) == (half == Half::Low)).then_some(whole);
    }
    let (width, own_width) = (width.as_int()?, own_width.as_int()?);
    let start = match node.op {
        Op::SPLIT_V if node.outputs.len() == 2 => i64::from(id != node.output()) * own_width,
        Op::SLICE => *site.ints(node.input(1)?).ok()?.last()?,
        Op::STRIDED_SLICE => strided_start(site, node, outer.len() + 1, width)?,
        _ => return None,
    };
    let expected = if half == Half::Low { 0 } else { own_width };
    (outer == own_outer && own_width.checked_mul(2) == Some(width) && start == expected).then_some(whole)
}

/// Where a slice that neither skips elements nor moves axes begins on the last axis.
fn strided_start(site: &Site, node: MatchedNode, rank: usize, width: i64) -> Option<i64> {
    let begin = site.ints(node.input(1)?).ok()?;
    let last = begin.len().checked_sub(1).filter(|&last| last < 32)?;
    let has_last = |mask: Key<i64>| node.get(mask) >> last & 1 == 1;
    let reaches_last_axis = !has_last(StridedSlice::ELLIPSIS_MASK)
        && (begin.len() == rank || node.get(StridedSlice::ELLIPSIS_MASK) != 0);
    let is_plain = node.get(StridedSlice::NEW_AXIS_MASK) == 0
        && node.get(StridedSlice::SHRINK_AXIS_MASK) == 0
        && site.ints(node.input(3)?).ok()?.iter().all(|&stride| stride == 1);
    let start = if has_last(StridedSlice::BEGIN_MASK) { 0 } else { begin[last] };
    (is_plain && reaches_last_axis).then_some(if start < 0 { start + width } else { start })
}

fn joined_halves(site: &Site, node: MatchedNode) -> Option<[TensorId; 2]> {
    let rank = site.fact(node.output()).rank()?;
    node.operands().filter(|_| {
        node.op == Op::CONCATENATION && from_start(node.get(Concatenation::AXIS), rank) == rank.checked_sub(1)
    })
}

/// `x * cos + concat(-high, low) * sin`
fn find_sum<'a>(site: &Site<'a>, [straight, crossed]: [TensorId; 2]) -> Option<Rotation<'a>> {
    let (straight, crossed) = (site.made_by(straight, Op::MUL)?, site.made_by(crossed, Op::MUL)?);
    crossed.either_way().find_map(|[turned, sin]| {
        let [negated, low] = joined_halves(site, site.producer(turned)?)?;
        let negation = site.producer(negated)?;
        let high = match negation.op {
            Op::NEG => negation.input(0)?,
            Op::MUL => {
                negation.either_way().find(|&[_, factor]| repeated_number(site, factor) == Some(-1.0))?[0]
            }
            _ => return None,
        };
        let x = half_of(site, low, Half::Low).filter(|&x| half_of(site, high, Half::High) == Some(x))?;
        Some(Rotation { x, sin, cos: straight.other_than(x)?, inner: vec![straight, crossed, negation] })
    })
}

/// `concat(low * cos - high * sin, high * cos + low * sin)`, with tables of half the width.
fn find_halves<'a>(site: &Site<'a>) -> Option<Rotation<'a>> {
    let [first, second] = joined_halves(site, site.anchor)?;
    let (first, second) = (site.made_by(first, Op::SUB)?, site.made_by(second, Op::ADD)?);
    let products = |[a, b]: [TensorId; 2]| Some([site.made_by(a, Op::MUL)?, site.made_by(b, Op::MUL)?]);
    let split = |product: MatchedNode, half| {
        product.either_way().find_map(|[part, table]| Some((half_of(site, part, half)?, table)))
    };
    let [a, b] = products(first.operands()?)?;
    let ((x, cos), (also_x, sin)) = (split(a, Half::Low)?, split(b, Half::High)?);
    let [c, d] = second.either_way().filter_map(products).find(|&[c, d]| {
        also_x == x && split(c, Half::High) == Some((x, cos)) && split(d, Half::Low) == Some((x, sin))
    })?;
    Some(Rotation { x, sin, cos, inner: vec![first, second, a, b, c, d] })
}

fn rewrite(site: &Site) -> Attempt {
    let (found, copies) = match site.anchor.op {
        Op::ADD => (site.anchor.either_way().find_map(|pair| find_sum(site, pair)), 1),
        _ => (find_halves(site), 2),
    };
    let Rotation { x, sin, cos, inner } = found.ok_or(NoMatch)?;

    site.ensure_float32(x)?;
    inner.into_iter().try_for_each(|node| site.ensure_no_activation(node))?;
    let dims = site.shape(x)?;
    ensure(dims.len() == 4, x, "does not have rank 4")?;
    let width =
        dims[3].as_int().and_then(|width| i32::try_from(width).ok()).ok_or_else(|| site.dynamic(x))?;

    let mut rope = Substitute::new(site, x);
    let tables = [table(&mut rope, "sin", sin, width, copies)?, table(&mut rope, "cos", cos, width, copies)?];
    rope.then(Op::ROPE, &tables, |node| node.with(RoPE::MODE, RoPEMode::GPT_NEOX));
    rope.finish(Op::ROPE)
}

/// A table as the kernels take it: `[1, 1, 1, width]`, filled by `copies` of the given one.
fn table(rope: &mut Substitute, role: &str, id: TensorId, width: i32, copies: usize) -> Attempt<TensorId> {
    let site = rope.site;
    let dims = site.shape(id)?;
    let is_one_row = dims.iter().rev().skip(1).all(|dim| *dim == 1);
    ensure(is_one_row, id, "has a row for each position, and the kernels of ROPE read only the first")?;
    ensure(
        dims.last() == Some(&Dim::from(i64::from(width) / copies as i64)),
        id,
        "does not have a value for each column",
    )?;
    ensure(dims.len() <= 4, id, "may enlarge the result by broadcasting")?;

    if site.is_constant(id) && (copies > 1 || dims.len() < 4) {
        return Ok(rope.draft.floats(role, &[1, 1, 1, width], &site.floats(id)?.repeat(copies)));
    }
    let mut table = id;
    if copies > 1 {
        table = rope.prepare(
            role,
            Node::new(Op::CONCATENATION, &[id, id], &[]).with(Concatenation::AXIS, dims.len() as i64 - 1),
        );
    }
    if dims.len() < 4 {
        let shape = rope.draft.ints(&format!("{role}_shape"), &[1, 1, 1, width.into()]);
        table = rope.prepare(&format!("{role}_row"), Node::new(Op::RESHAPE, &[table, shape], &[]));
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::PASS;

    fn check(from: &str, to: &str, expected: Expect) {
        crate::passes::testing::check(PASS.name, &PASS.example.replace(from, to), expected);
    }

    #[test]
    fn the_halves_may_be_slices() {
        let slices = "low = SLICE(x, [0,0,0,0], [-1,-1,-1,4])
            high = STRIDED_SLICE(x, [0,-4], [0,0], [1,1]) ellipsis_mask=1 end_mask=2";
        check("low, high = SPLIT(3, x) num_splits=2", slices, expect!["y = ROPE(x, sin, cos)"]);
        check("low, high", "high, low", expect![""]);
    }

    #[test]
    fn a_row_for_each_position_blocks() {
        check(
            "cos: f32[1,1,1,8]",
            "cos: f32[1,2,1,8]",
            expect![[
                r#"blocked: Tensor "cos" has a row for each position, and the kernels of ROPE read only the first."#
            ]],
        );
    }

    #[test]
    fn tables_of_half_the_width_are_repeated() {
        crate::passes::testing::check(
            PASS.name,
            "in x: f32[1,2,1,2]; const s: f32[1] = 0.6; const c: f32[1] = 0.8; low, high = SPLIT(3, x) num_splits=2
            a = MUL(low, c); b = MUL(high, s); d = MUL(s, low); e = MUL(high, c); f = SUB(a, b); g = ADD(d, e)
            y = CONCATENATION(f, g) axis=-1; out y",
            expect!["y = ROPE(x, [[[[0.6,0.6]]]], [[[[0.8,0.8]]]])"],
        );
    }
}
