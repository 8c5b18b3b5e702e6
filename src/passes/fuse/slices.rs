use super::window::ensure_same_quantization;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "merge-slices",
    summary: "A slice of a slice becomes one SLICE.",
    example: "in x: f32[8,8]; rows = SLICE(x, [2,0], [4,8]); y = SLICE(rows, [0,1], [4,6]); out y",
    role: Role::Default,
    anchors: &[Op::SLICE, Op::STRIDED_SLICE],
    rewrite,
};

const TYPES: [DType; 7] = [DType::F32, DType::I8, DType::U8, DType::I16, DType::I32, DType::I64, DType::Bool];

/// A SLICE, or a STRIDED_SLICE that does no more than one.
pub struct Slice<'a> {
    pub node: MatchedNode<'a>,
    pub x: TensorId,
    pub ranges: Vec<Range>,
}

/// What is kept of one axis.
#[derive(Clone, Copy)]
pub struct Range {
    pub begin: i64,
    /// `None` runs to the end, however long the axis is.
    pub size: Option<i64>,
}

impl<'a> Slice<'a> {
    pub fn of(site: &Site, node: MatchedNode<'a>) -> Option<Slice<'a>> {
        let x = node.input(0).filter(|_| matches!(node.op, Op::SLICE | Op::STRIDED_SLICE))?;
        let (shape, result) = (site.shape(x).ok()?, site.shape(node.output()).ok()?);
        let operand = |position| {
            let values = site.ints(node.input(position)?).ok()?;
            values.iter().all(|&value| i32::try_from(value).is_ok()).then_some(values)
        };
        let (begins, ends) = (operand(1)?, operand(2)?);
        if node.op == Op::SLICE {
            let range = |(begin, size)| Range { begin, size: (size != -1).then_some(size) };
            return Some(Slice { node, x, ranges: begins.into_iter().zip(ends).map(range).collect() });
        }
        if !is_plain_slice(node)
            || operand(3)?.iter().any(|&stride| stride != 1)
            || shape.len() > definition_for(Op::SLICE).portable_rank
        {
            return None;
        }
        let range = |axis: usize| {
            let is_open = |mask| axis >= begins.len() || node.get::<i64>(mask) >> axis & 1 == 1;
            let begin = if is_open(StridedSlice::BEGIN_MASK) { 0 } else { begins[axis] };
            if begin == 0 && is_open(StridedSlice::END_MASK) {
                return Some(Range { begin, size: None });
            }
            // Its bounds are clamped to the axis, which those of a SLICE are not.
            let length = shape[axis].as_int().filter(|_| !site.fact(x).depends_on_stored)?;
            let begin = if begin < 0 { begin + length } else { begin }.min(length).max(0);
            Some(Range { begin, size: Some(result.get(axis)?.as_int()?) })
        };
        Some(Slice { node, x, ranges: (0..shape.len()).map(range).collect::<Option<_>>()? })
    }
}

fn rewrite(site: &Site) -> Attempt {
    let outer = Slice::of(site, site.anchor).ok_or(NoMatch)?;
    let inner = site.producer(outer.x).and_then(|node| Slice::of(site, node)).ok_or(NoMatch)?;
    // Several slices of one slice are fine as they are, so this is not reported as blocked.
    site.ensure_only_read_by(outer.x, outer.node).map_err(|_| NoMatch)?;
    if outer.node.op != Op::SLICE && !TYPES.contains(&site.fact(inner.x).dtype) {
        return Err(NoMatch);
    }
    ensure_same_quantization(site, inner.x, inner.node)?;
    ensure_same_quantization(site, outer.x, outer.node)?;

    let join = |(a, b): (&Range, &Range)| {
        (a.begin + b.begin, b.size.or(a.size.map(|size| size - b.begin)).unwrap_or(-1))
    };
    let (begins, sizes): (Vec<_>, Vec<_>) = inner.ranges.iter().zip(&outer.ranges).map(join).unzip();
    let mut draft = site.draft();
    let operands = [inner.x, draft.ints("begin", &begins), draft.ints("size", &sizes)];
    draft.edit_node(outer.node.id, Node::new(Op::SLICE, &operands, &[outer.node.output()]));
    draft.finish(format!("{} merged into {}", inner.node, outer.node))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(slices: &str, expected: Expect) {
        crate::passes::testing::check(
            super::PASS.name,
            &format!("in x: f32[?,10]; {slices}; out y"),
            expected,
        );
    }

    #[test]
    fn offsets_add_and_open_ends_stay_open() {
        check(
            "a = SLICE(x, [0,2], [-1,6]); y = SLICE(a, [0,1], [-1,-1])",
            expect!["y = SLICE(x, [0,3], [-1,5])"],
        );
        check(
            "a = STRIDED_SLICE(x, [0,-7], [0,99], [1,1]) begin_mask=1 end_mask=1; y = SLICE(a, [0,1], [-1,2])",
            expect!["y = SLICE(x, [0,4], [-1,2])"],
        );
    }

    #[test]
    fn strides_and_clamping_to_a_dynamic_size_stay() {
        check(
            "a = STRIDED_SLICE(x, [0,0], [0,10], [1,2]) end_mask=1; y = SLICE(a, [0,1], [-1,2])",
            expect![""],
        );
        check("a = STRIDED_SLICE(x, [0,0], [4,10], [1,1]); y = SLICE(a, [0,1], [-1,2])", expect![""]);
    }
}
