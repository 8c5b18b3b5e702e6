use super::formula::{Formula, Through, reduction_behind, repeated_number};
use super::polynomial::{Base, Power, plain};
use super::statistics::is_root;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fuse-variance",
    summary: "In a norm, the mean square less the squared mean becomes the mean of one SQUARED_DIFFERENCE.",
    example: "in x: f32[1,6,8]; mean = MEAN(x, [2]) keep_dims=true; squares = SQUARE(x)
        power = MEAN(squares, [2]) keep_dims=true; offset = SQUARE(mean); variance = SUB(power, offset)
        padded = ADD(variance, 0.001); inverse = RSQRT(padded); centred = SUB(x, mean); y = MUL(centred, inverse); out y",
    role: Role::Default,
    anchors: &[Op::SUB],
    rewrite,
};

/// With values offset by this much, `mean(x²) - mean(x)²` keeps four digits of a variance near 1.
const LARGEST_SHIFT: f32 = 32.0;
/// A clamp, a reshape and epsilon may stand between a variance and its root, with a step to spare.
const FARTHEST_ROOT: usize = 5;

/// `mean(x²) - mean(x)²`
struct Variance<'a> {
    formula: Formula<'a>,
    mean: TensorId,
    squares: TensorId,
}

fn find<'a>(site: &'a Site<'a>) -> Option<Variance<'a>> {
    let [power, offset] = site.anchor.operands()?;
    let square = site.producer(offset).filter(|node| matches!(node.op, Op::SQUARE | Op::MUL | Op::POW))?;
    let (mean, squares) = (square.input(0)?, reduction_behind(site, power)?.input(0)?);
    let x = reduction_behind(site, mean)?.input(0)?;
    let mut formula = Formula::new(site, x, Through::Statistics);
    let mut is = |id, product: &[_]| {
        let [factor] = formula.expand(id).and_then(|sum| formula.averaged(&sum))?.coefficients([product])?;
        // Any more than the rounding of `1/n` would be amplified by the subtraction.
        ((factor - 1.0).abs() < 2e-7).then_some(())
    };
    let [of_x, of_squares] = [x, squares].map(|id| (Base::Mean(id), Power::One));
    is(mean, &[of_x])?;
    is(offset, &[of_x, of_x])?;
    is(power, &[of_squares])?;
    is(squares, &[plain(x), plain(x)])?;
    Some(Variance { formula, mean, squares })
}

/// What a node adds to its other operand, if it adds one number.
fn added(site: &Site, node: MatchedNode) -> Option<f32> {
    node.reads().filter(|_| node.op == Op::ADD).find_map(|id| repeated_number(site, id))
}

fn clamps_at_zero(site: &Site, node: MatchedNode) -> bool {
    let is_zero = |id| repeated_number(site, id) == Some(0.0);
    node.op == Op::RELU || (node.op == Op::MAXIMUM && node.reads().any(is_zero))
}

/// Demands that no constant puts `x` so far from zero that the rounding of its squares decides the variance.
pub fn ensure_unshifted(site: &Site, x: TensorId) -> Attempt<()> {
    let Some(node) = site.producer(x) else { return Ok(()) };
    let shifts = match node.op {
        Op::ADD | Op::SUB => node.reads().collect(),
        op => Vec::from_iter(definition_for(op).bias_position().and_then(|at| node.input(at))),
    };
    shifts.into_iter().try_for_each(|id| {
        let is_large = site.floats(id).is_ok_and(|all| all.iter().any(|shift| shift.abs() > LARGEST_SHIFT));
        ensure(!is_large, id, "is so large that the variance, spelled another way, would round differently")
    })
}

fn rewrite(site: &Site) -> Attempt {
    let Variance { formula, mean, squares } = find(site).ok_or(NoMatch)?;
    let (sub, x) = (site.anchor, formula.x);
    let next = |node: &MatchedNode| only_reader(site, node.output());
    let after: Vec<_> = std::iter::successors(next(&sub), next).take(FARTHEST_ROOT).collect();
    let root = after.iter().position(|&node| is_root(node));
    let path = &after[..root.filter(|_| site.graph.readers(mean).len() > 1).ok_or(NoMatch)?];

    // Where all values are equal, one spelling gives 0 and the other a rounding error.
    let has_epsilon = path.iter().any(|&node| added(site, node).is_some_and(|epsilon| epsilon > 0.0));
    ensure(has_epsilon, sub.output(), "gets no single epsilon, so its rounding near zero would show")?;
    formula.ensure_plain()?;
    formula.ensure_unclamped()?;
    if sub.activation() != Activation::RELU {
        site.ensure_no_activation(sub)?;
    }
    ensure_unshifted(site, x)?;
    let (dims, axes) = (site.shape(x)?, formula.reduced_axes()?);
    formula.ensure_reductions(&axes, "the axes of the other mean")?;
    let kept = with_ones_at(dims, &axes);
    let dropped = permuted(dims, &(0..dims.len()).filter(|axis| !axes.contains(axis)).collect_vec());
    let shape = site.shape(sub.output())?;
    for id in sub.reads().chain([mean]) {
        let fits = site.shape(id)? == shape && (shape == kept || shape == dropped);
        ensure(fits, id, "is spread along other axes than it was reduced over")?;
    }
    sub.reads().try_for_each(|id| site.ensure_only_read_by(id, sub))?;
    let reduction = formula.reductions().find(|node| node.input(0) == Some(squares)).ok_or(NoMatch)?;
    site.ensure_only_read_by(squares, reduction)?;

    // The new variance is never negative, so a clamp that guarded against that goes too.
    let is_guard = |node: &&MatchedNode| {
        clamps_at_zero(site, **node) && site.shape(node.output()).is_ok_and(|own| own == shape)
    };
    let last = path.first().filter(is_guard).unwrap_or(&sub);
    let mut draft = site.draft();
    let mean = if lines_up(shape, dims, &axes) {
        mean
    } else {
        site.ensure_inferred(x)?;
        let node = reshape(&mut draft, mean, &reshape_target(&kept).ok_or_else(|| site.dynamic(x))?);
        draft.compute("mean", node, x)
    };
    let deviations = draft.compute("squares", Node::new(Op::SQUARED_DIFFERENCE, &[x, mean], &[]), x);
    let operands = [deviations, reduction.input(1).ok_or(NoMatch)?];
    draft.add_node(Node::new(Op::MEAN, &operands, &[last.output()]).with(Reducer::KEEP_DIMS, shape == kept));
    draft.finish(format!("The variance that ends at {last} became a mean of SQUARED_DIFFERENCE"))
}
