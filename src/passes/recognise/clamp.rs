use super::formula::repeated_number;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-clamp",
    summary: "MINIMUM, MAXIMUM and RELU in a row become the one activation that has their bounds.",
    example: "in x: f32[1,8]; capped = MINIMUM(x, 6.0); y = MAXIMUM(capped, 0.0); out y",
    role: Role::Default,
    anchors: &[Op::MINIMUM, Op::MAXIMUM, Op::RELU, Op::RELU6, Op::RELU_N1_TO_1, Op::RELU_0_TO_1],
    rewrite,
};

type Bounds = (f32, f32);

/// How many clamps in a row one step merges. A longer row takes several steps.
const LONGEST_ROW: usize = 8;

/// Whether the operator may clamp, by itself or through its activation.
pub fn is_clamp(node: MatchedNode) -> bool {
    PASS.anchors.contains(&node.op) || (node.is(Trait::Arithmetic) && !node.activation().is_none())
}

/// An operator that only clamps.
pub struct Clamp {
    pub input: TensorId,
    pub bounds: Bounds,
    /// The constant of a MINIMUM or MAXIMUM.
    pub limit: Option<TensorId>,
}

impl Clamp {
    pub const UNBOUNDED: Bounds = (f32::NEG_INFINITY, f32::INFINITY);

    pub fn of(site: &Site, node: MatchedNode) -> Option<Clamp> {
        if let Some(bounds) = node.definition().clamp_bounds {
            return Some(Clamp { input: node.input(0)?, bounds, limit: None });
        }
        let with_number = |[input, limit]: [TensorId; 2]| Some((input, limit, repeated_number(site, limit)?));
        let is_extreme = matches!(node.op, Op::MINIMUM | Op::MAXIMUM);
        let (input, limit, value) = node.either_way().filter(|_| is_extreme).find_map(with_number)?;
        let bounds = if node.op == Op::MINIMUM { (f32::NEG_INFINITY, value) } else { (value, f32::INFINITY) };
        Some(Clamp { input, bounds, limit: Some(limit) })
    }

    pub fn compose(first: Bounds, (low, high): Bounds) -> Bounds {
        (first.0.max(low).min(high), first.1.max(low).min(high))
    }
}

fn activation_with(site: &Site, bounds: Bounds) -> Option<Op> {
    clamp_with(bounds).filter(|op| op.exists_in(site.target))
}

fn rewrite(site: &Site) -> Attempt {
    let last = site.anchor;
    let earlier = |later: &Clamp| {
        let clamp = Clamp::of(site, site.producer(later.input)?)?;
        Some(Clamp { bounds: Clamp::compose(clamp.bounds, later.bounds), ..clamp })
    };
    // Each entry has the bounds of everything from its input to the anchor.
    let row: Vec<_> = std::iter::successors(Clamp::of(site, last), earlier).take(LONGEST_ROW).collect();
    let ensure_plain = |row: &[Clamp]| {
        row.iter().try_for_each(|clamp| {
            site.ensure_float32(clamp.input)?;
            let Some(limit) = clamp.limit else { return Ok(()) };
            site.ensure_never_nan(clamp.input)?;
            site.ensure_no_broadcast(limit, clamp.input)
        })
    };

    if let Some((producer, activation)) = find_fused(site, row.first().ok_or(NoMatch)?) {
        ensure_plain(&row[..1])?;
        let summary = format!("{} narrowed the activation of {producer} to {activation}", last.op);
        return site.draft().fuse_into(producer, producer.to_node().with_activation(activation), summary);
    }
    let longest =
        row.iter().enumerate().rev().find_map(|(at, clamp)| Some((at, activation_with(site, clamp.bounds)?)));
    let (first, op) = longest.filter(|&(first, op)| first > 0 || op != last.op).ok_or(NoMatch)?;
    ensure_plain(&row[..=first])?;
    let node = Node::new(op, &[row[first].input], &[]);
    site.draft().replace_anchor(node, format!("The clamp that ends at {last} became {op}"))
}

/// The operator before the clamp, if it has an activation already and one other can do the work of both.
fn find_fused<'a>(site: &Site<'a>, clamp: &Clamp) -> Option<(MatchedNode<'a>, Activation)> {
    let producer = site.producer(clamp.input).filter(|node| !node.activation().is_none())?;
    let both = activation_with(site, Clamp::compose(producer.activation().bounds()?, clamp.bounds))?;
    let honours = producer.definition().activation.applies_clamps();
    site.ensure_only_read_by(clamp.input, site.anchor).ok().filter(|_| honours)?;
    Some((producer, Activation::of(both)?))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(rest: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, &format!("in x: f32[?,2]; {rest}; out y"), expected);
    }

    #[test]
    fn the_bounds_choose_the_activation() {
        check("a = MAXIMUM(0.0, x); y = MINIMUM(a, 6.0)", expect!["y = RELU6(x)"]);
        check("a = MINIMUM(x, 1.0); y = MAXIMUM(a, -1.0)", expect!["y = RELU_N1_TO_1(x)"]);
        check("a = RELU6(x); y = RELU_N1_TO_1(a)", expect!["y = RELU_0_TO_1(x)"]);
        check("a = ADD(x, x) act=RELU; y = MINIMUM(a, 6.0)", expect!["y = ADD(x, x) act=RELU6"]);
    }

    #[test]
    fn other_bounds_stay() {
        check("a = RELU(x); y = MINIMUM(a, 5.0)", expect![""]);
        check("a = RELU(x); y = MINIMUM(a, [6.0,1.0])", expect![""]);
        check("a = ADD(x, x) act=RELU; b = MINIMUM(a, 6.0); y = SUB(a, b)", expect![""]);
        check(
            "y = MAXIMUM(x, [[[0.0]]])",
            expect![[r#"blocked: Tensor "[[[0.0]]]" may enlarge the result by broadcasting."#]],
        );
    }

    #[test]
    fn a_maximum_that_may_replace_nan_stays() {
        crate::passes::testing::check(
            "fuse-clamp",
            "in x: f32[4]; s = LOG(x); y = MAXIMUM(s, 0.0); out y",
            expect![[r#"blocked: Tensor "s" may be NaN, which taking a minimum or maximum can replace."#]],
        );
    }
}
