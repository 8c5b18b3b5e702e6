//! Arithmetic on the elements that inference knows. Integers stay exact, and floats round as float32 does.

use super::Element::{self, Float, Int, Ratio};
use super::element::truth;
use super::movement::{broadcast_index, places};
use crate::infer::{Dim, ShapeContext};

/// Applies `rule` to the operands' elements at each place of `shape`, and then the fused activation.
pub fn pointwise(ctx: &ShapeContext, shape: &[i64], rule: fn(&[Element]) -> Element) -> Option<Vec<Element>> {
    let operand = |position| Some((ctx.known_elements(position), ctx.fact(position).ok()?.sizes()?));
    let operands: Vec<_> = (0..ctx.operand_count()).map(operand).collect::<Option<_>>()?;
    let (low, high) = ctx.node.activation().bounds()?;
    places(shape, |place| {
        let at = |(elements, sizes): &(Option<Vec<Element>>, Vec<i64>)| {
            elements.as_ref()?.get(broadcast_index(place, sizes)?).cloned()
        };
        let result =
            rule(&operands.iter().map(|operand| at(operand).unwrap_or(Element::UNKNOWN)).collect::<Vec<_>>());
        let bound =
            |value: f32| if matches!(result, Int(_)) { Int((value as i64).into()) } else { Float(value) };
        let raised = if low.is_finite() { maximum(&[result.clone(), bound(low)]) } else { result.clone() };
        Some(if high.is_finite() { minimum(&[raised, bound(high)]) } else { raised })
    })
}

type Fraction = (Dim, i64);

/// Applies `ints`, `floats` or `fractions`, whichever fits the operands' kind.
fn binary(
    operands: &[Element],
    ints: impl Fn(&Dim, &Dim) -> Dim,
    floats: fn(f32, f32) -> f32,
    fractions: impl Fn(Fraction, Fraction) -> Option<Fraction>,
) -> Element {
    match operands {
        [Int(a), Int(b)] => Int(ints(a, b)),
        [Float(a), Float(b)] => finite(floats(*a, *b)),
        [a, b] => {
            let result = a.as_exact_fraction().zip(b.as_exact_fraction()).and_then(|(a, b)| fractions(a, b));
            result.map_or(Element::UNKNOWN, |(numerator, denominator)| Element::ratio(numerator, denominator))
        }
        _ => Element::UNKNOWN,
    }
}

fn finite(value: f32) -> Element {
    if value.is_finite() { Float(value) } else { Element::UNKNOWN }
}

/// For operations such as `+` and `max`, which can be applied to numerators over a common denominator.
fn linear(operands: &[Element], ints: fn(&Dim, &Dim) -> Dim, floats: fn(f32, f32) -> f32) -> Element {
    binary(operands, ints, floats, |(a, p), (b, q)| {
        Some((ints(&(a * (p.max(q) / p)), &(b * (p.max(q) / q))), p.max(q)))
    })
}

pub fn same(operands: &[Element]) -> Element {
    operands.first().cloned().unwrap_or(Element::UNKNOWN)
}

/// The sum of any number of operands.
pub fn add(operands: &[Element]) -> Element {
    let sum = operands.iter().cloned().reduce(|a, b| linear(&[a, b], |a, b| a + b, |a, b| a + b));
    sum.unwrap_or(Int(0.into()))
}

pub fn subtract(operands: &[Element]) -> Element {
    linear(operands, |a, b| a - b, |a, b| a - b)
}

pub fn maximum(operands: &[Element]) -> Element {
    linear(operands, |a, b| if both_known(a, b) { a.max(b).clone() } else { a.at_least(b) }, f32::max)
}

pub fn minimum(operands: &[Element]) -> Element {
    linear(operands, |a, b| if both_known(a, b) { a.min(b).clone() } else { a.at_most(b) }, f32::min)
}

/// Two numbers are compared directly, since their difference may not fit 64 bits.
fn both_known(a: &Dim, b: &Dim) -> bool {
    a.as_int().and(b.as_int()).is_some()
}

pub fn multiply(operands: &[Element]) -> Element {
    binary(operands, |a, b| a * b, |a, b| a * b, |(a, p), (b, q)| Some((a * b, p * q)))
}

/// Integers divide towards zero.
pub fn divide(operands: &[Element]) -> Element {
    let truncated = |a: &Dim, b: &Dim| match (a.as_int(), b.as_int()) {
        (Some(a), Some(b)) => a.checked_div(b).map(Dim::Int).into(),
        _ => (a.surely_at_least(0) && b.surely_at_least(0)).then(|| a.floor_div(b)).into(),
    };
    binary(
        operands,
        truncated,
        |a, b| a / b,
        |(a, p), (b, q)| Some((a * q, b.as_int().filter(|&b| b > 0)? * p)),
    )
}

pub fn floor_divide(operands: &[Element]) -> Element {
    match operands {
        [Int(a), Int(b)] => Int(a.floor_div(b)),
        // The kernel divides in double precision, so 1 over 0.1 is 9.
        [Float(a), Float(b)] => floor(&[Float((f64::from(*a) / f64::from(*b)).floor() as f32)]),
        _ => floor(&[divide(operands)]),
    }
}

pub fn floor_modulo(operands: &[Element]) -> Element {
    linear(
        operands,
        |a, b| a.floor_mod(b),
        |a, b| if a % b != 0.0 && (a % b < 0.0) != (b < 0.0) { a % b + b } else { a % b },
    )
}

pub fn power(operands: &[Element]) -> Element {
    let repeated = |a: &Dim, b: &Dim| {
        b.as_int().filter(|b| (0..64).contains(b)).map(|b| (0..b).map(|_| a).product::<Dim>()).into()
    };
    binary(operands, repeated, f32::powf, |_, _| None)
}

pub fn square(operands: &[Element]) -> Element {
    multiply(&[same(operands), same(operands)])
}

/// The first operand, kept between the bounds.
pub fn clamp(operands: &[Element], low: i8, high: Option<i8>) -> Element {
    let value = same(operands);
    let raised = maximum(&[value.clone(), number_like(&value, low)]);
    high.map_or(raised.clone(), |high| minimum(&[raised, number_like(&value, high)]))
}

pub fn sign(operands: &[Element]) -> Element {
    let value = same(operands);
    let zero = number_like(&value, 0);
    let [is_below, is_above] = order(&[value, zero]);
    Int(is_above - is_below)
}

fn number_like(other: &Element, number: i8) -> Element {
    if matches!(other, Int(_)) { Int(i64::from(number).into()) } else { Float(number.into()) }
}

pub fn negate(operands: &[Element]) -> Element {
    match same(operands) {
        Int(dim) => Int(-&dim),
        Float(value) => Float(-value),
        Ratio(dim, denominator) => Ratio(-&dim, denominator),
    }
}

pub fn absolute(operands: &[Element]) -> Element {
    maximum(&[same(operands), negate(operands)])
}

fn unary_float(operands: &[Element], floats: fn(f32) -> f32, ratios: fn(&Dim, i64) -> Dim) -> Element {
    match operands {
        [Float(value)] => finite(floats(*value)),
        [Ratio(dim, denominator)] => Element::ratio(ratios(dim, *denominator), 1),
        _ => Element::UNKNOWN,
    }
}

pub fn floor(operands: &[Element]) -> Element {
    unary_float(operands, f32::floor, |dim, denominator| dim.floor_div(denominator))
}

pub fn ceil(operands: &[Element]) -> Element {
    unary_float(operands, f32::ceil, |dim, denominator| dim.ceil_div(denominator))
}

/// Halves go to the even neighbour.
pub fn round(operands: &[Element]) -> Element {
    unary_float(operands, f32::round_ties_even, |dim, denominator| {
        // Counts the even and the odd integers passed: a tie reaches an even one, but not an odd one.
        let twice = dim * 2;
        (&twice + denominator).floor_div(4 * denominator)
            + (twice + (3 * denominator - 1)).floor_div(4 * denominator)
    })
}

pub fn square_root(operands: &[Element]) -> Element {
    unary_float(operands, f32::sqrt, |_, _| Dim::Unknown)
}

/// Whether the first operand is below the second, and whether it is above: 1, 0 or unknown each.
fn order(operands: &[Element]) -> [Dim; 2] {
    let known = |answers: [bool; 2]| answers.map(|holds| i64::from(holds).into());
    match (operands, subtract(operands)) {
        ([Float(a), Float(b)], _) if !a.is_nan() && !b.is_nan() => known([a < b, a > b]),
        // Their difference may not fit 64 bits.
        ([Int(Dim::Int(a)), Int(Dim::Int(b))], _) => known([a < b, a > b]),
        (_, Float(gap)) => known([gap < 0.0, gap > 0.0]),
        (_, Int(gap) | Ratio(gap, _)) => [
            truth(gap.surely_below(0), gap.surely_at_least(0)),
            truth(gap.surely_above(0), gap.surely_at_most(0)),
        ],
    }
}

pub fn less(operands: &[Element]) -> Element {
    Int(order(operands)[0].clone())
}

pub fn greater(operands: &[Element]) -> Element {
    Int(order(operands)[1].clone())
}

pub fn not_equal(operands: &[Element]) -> Element {
    or(&order(operands).map(Int))
}

pub fn not(operands: &[Element]) -> Element {
    Int(Dim::Int(1) - same(operands).to_dim())
}

pub fn or(operands: &[Element]) -> Element {
    Int(truth(operands.iter().any(|x| x.to_dim() == 1), operands.iter().all(|x| x.to_dim() == 0)))
}

pub fn and(operands: &[Element]) -> Element {
    Int(truth(operands.iter().all(|x| x.to_dim() == 1), operands.iter().any(|x| x.to_dim() == 0)))
}

pub fn select(operands: &[Element]) -> Element {
    match operands {
        [Int(Dim::Int(0)), _, chosen] | [Int(Dim::Int(_)), chosen, _] => chosen.clone(),
        [_, a, b] if a == b => a.clone(),
        _ => Element::UNKNOWN,
    }
}

/// Cuts `elements` into a row for each target, and folds each into that row of a result of this shape.
pub fn fold_rows(
    elements: Vec<Element>,
    targets: Vec<Option<usize>>,
    shape: &[i64],
    combine: fn(&[Element]) -> Element,
    empty: Element,
) -> Option<Vec<Element>> {
    let mut results = places(shape, |_| Some(None::<Element>))?;
    let width = elements.len().checked_div(targets.len()).unwrap_or(0).max(1);
    for (row, target) in elements.chunks(width).zip(targets) {
        let Some(target) = target else { continue };
        for (result, next) in results.chunks_mut(width).nth(target)?.iter_mut().zip(row) {
            *result = Some(result.take().map_or(next.clone(), |so_far| combine(&[so_far, next.clone()])));
        }
    }
    Some(results.into_iter().map(|result| result.unwrap_or(empty.clone())).collect())
}
