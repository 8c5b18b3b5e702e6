//! Puts the conditions on input sizes in sentences: "H must be a multiple of 8."

use std::collections::BTreeSet;

use itertools::Itertools;

use super::requirements::{Pattern, Sizes, describe_groups};
use super::{Condition, Dim, Symbol};

/// More ranges than this are easier to read as a pattern.
const MAX_RANGES: usize = 4;

pub fn sentences(conditions: &BTreeSet<&Condition>) -> Vec<String> {
    describe_groups(conditions, literally, |symbols, group| match symbols.first() {
        Some(only) if symbols.len() == 1 => {
            let sentence = solve(only, |size| group.iter().all(|condition| condition.holds(&|_| size)))?;
            Some(Vec::from_iter(sentence.map(|sentence| sentence + ".")))
        }
        _ => one_at_a_time(symbols, group, conditions),
    })
}

/// Nobody can solve `(H // 32) * (W // 32) == 49` at a glance, so this holds all sizes but one as the file has them.
fn one_at_a_time(
    symbols: &BTreeSet<&Symbol>,
    group: &[&Condition],
    all: &BTreeSet<&Condition>,
) -> Option<Vec<String>> {
    let is_hard = group.iter().any(|condition| condition.to_string().contains("//"));
    let related: Vec<_> = all.iter().filter(|condition| condition.symbols().is_subset(symbols)).collect();
    if !is_hard || !related.iter().all(|condition| condition.holds(&Symbol::placeholder)) {
        return None;
    }
    let mut lines = Vec::new();
    for &free in symbols {
        let holds = |size| {
            let value = |symbol: &Symbol| if symbol == free { size } else { symbol.placeholder() };
            related.iter().all(|condition| condition.holds(&value))
        };
        let held = symbols.iter().filter(|&&symbol| symbol != free);
        let held: Option<Vec<_>> =
            held.map(|symbol| Some(format!("{} is {}", symbol.name()?, symbol.placeholder()))).collect();
        let held = held?.join(" and ");
        lines.extend(solve(free, holds)?.map(|sentence| format!("If {held}, {sentence}.")));
    }
    Some(lines).filter(|lines| !lines.is_empty())
}

/// `None` if the sizes follow no simple rule, and `Some(None)` if any size will do.
fn solve(symbol: &Symbol, holds: impl Fn(i64) -> bool) -> Option<Option<String>> {
    let (name, sizes) = (symbol.name()?, Sizes::that(holds)?);
    let ranges = sizes.ranges();
    let predicate = match sizes.is_bounded() && ranges.len() <= MAX_RANGES {
        true => Some(listed(ranges)),
        false => in_words(&sizes.pattern()?),
    };
    Some(predicate.map(|predicate| format!("{name} must be {predicate}")))
}

fn listed(ranges: Vec<(i64, i64)>) -> String {
    let text = |&(least, greatest): &(i64, i64)| match greatest - least {
        0 => least.to_string(),
        1 => format!("{least} or {greatest}"),
        _ => format!("{least} to {greatest}"),
    };
    match ranges.iter().all(|(least, greatest)| least == greatest) {
        true => ranges.iter().map(text).join(" or "),
        // The small sizes are those at which little is left of a tensor, so they come last.
        false => ranges.iter().rev().map(text).join(", or "),
    }
}

fn in_words(&Pattern { period, first, run, least, greatest }: &Pattern) -> Option<String> {
    let last = first + run - 1;
    let multiple = format!("a multiple of {period}");
    let remainder = (period > 1).then(|| match (first, run) {
        (0, 1) => multiple,
        (_, 1) => format!("{first} more than {multiple}"),
        (0, _) => format!("{multiple} or up to {last} more"),
        _ if last < period => format!("{first} to {last} more than {multiple}"),
        _ if last == period => format!("{multiple} or up to {} less", period - first),
        _ => format!("from {} less to {} more than {multiple}", period - first, last - period),
    });
    let range = match (least, greatest) {
        (Some(least), Some(greatest)) => Some(format!("{least} to {greatest}")),
        (Some(least), None) => Some(format!("at least {least}")),
        (None, Some(greatest)) => Some(format!("at most {greatest}")),
        (None, None) => None,
    };
    [remainder, range].into_iter().flatten().reduce(|remainder, range| format!("{remainder}, and {range}"))
}

fn literally(condition: &Condition) -> String {
    let [a, b]: [&Dim; 2] = condition.sides();
    // The side with symbols comes first, as the subject of the sentence.
    let (subject, other) = if a.as_int().is_some() { (b, a) } else { (a, b) };
    match condition {
        Condition::Equal(..) => format!("{subject} must be {other}."),
        Condition::Broadcasts(..) if other.as_int().is_some() => format!("{subject} must be {other} or 1."),
        Condition::Broadcasts(..) => format!("{a} and {b} must be equal, or one of them must be 1."),
        Condition::Divisible(..) if subject == a => format!("{a} must be a multiple of {b}."),
        Condition::Divisible(..) => format!("{b} must divide {a}."),
        Condition::AtLeast(..) if subject == a => format!("{a} must be at least {b}."),
        Condition::AtLeast(..) => format!("{b} must be at most {a}."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::SymbolOrigin;

    fn said(holds: impl Fn(i64) -> bool) -> String {
        let symbol = Symbol::new(SymbolOrigin::Input { subgraph: 0, number: 1 }, Some("H".into()), 1);
        solve(&symbol, holds).unwrap().unwrap()
    }

    #[test]
    fn sizes_are_said_as_ranges_or_as_multiples() {
        assert_eq!(said(|h| h % 8 == 0), "H must be a multiple of 8");
        assert_eq!(said(|h| h % 8 == 0 && h > 20), "H must be a multiple of 8, and at least 24");
        assert_eq!(said(|h| h % 16 == 1), "H must be 1 more than a multiple of 16");
        assert_eq!(said(|h| (h + 3) % 8 < 4), "H must be a multiple of 8 or up to 3 less");
        assert_eq!(said(|h| h % 8 < 4 && h > 7), "H must be a multiple of 8 or up to 3 more, and at least 8");
        assert_eq!(said(|h| [24, 1].contains(&((h + 7) / 8))), "H must be 185 to 192, or 1 to 8");
        assert_eq!(said(|h| h == 1 || h == 3), "H must be 1 or 3");
        assert_eq!(said(|h| h >= 5), "H must be at least 5");
    }
}
