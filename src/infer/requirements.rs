//! Puts the conditions on input sizes as a person would: `H % 32 == 0`, not one line for each layer.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Condition, Symbol};

/// Conditions on one symbol are solved by trying these sizes. The answer is confirmed on a second stretch
/// far above them, and a pattern that does not fit leaves the conditions as they are.
const TRIED: i64 = 8192;
const FAR: i64 = 1 << 24;

pub fn summarise<'a>(conditions: impl Iterator<Item = &'a Condition>) -> Vec<String> {
    describe_groups(&conditions.collect(), Condition::to_string, |symbols, group| {
        let name = symbols.first()?.name().filter(|_| symbols.len() == 1)?;
        solve(name, |size| group.iter().all(|condition| condition.holds(&|_| size)))
    })
}

/// Groups conditions by their symbols, fewest first, and gives each group's lines without repeats.
/// A group that `solved` has no answer for gets a `literal` line for each condition.
pub fn describe_groups(
    conditions: &BTreeSet<&Condition>,
    literal: fn(&Condition) -> String,
    solved: impl Fn(&BTreeSet<&Symbol>, &[&Condition]) -> Option<Vec<String>>,
) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &condition in conditions {
        let symbols = condition.symbols();
        groups.entry((symbols.len(), symbols)).or_default().push(condition);
    }
    let lines = groups.iter().flat_map(|((_, symbols), group)| {
        solved(symbols, group).unwrap_or_else(|| group.iter().copied().map(literal).collect())
    });
    lines.unique().collect()
}

/// The sizes at which some conditions hold, among those tried.
pub struct Sizes {
    near: Vec<i64>,
    far: Vec<i64>,
}

/// Runs of `run` sizes, which start `first` past each multiple of `period`.
pub struct Pattern {
    pub period: i64,
    pub first: i64,
    pub run: i64,
    /// The bounds, where the runs do not go on without end.
    pub least: Option<i64>,
    pub greatest: Option<i64>,
}

impl Sizes {
    /// `None` if no size will do, or if it is unclear where they end.
    pub fn that(holds: impl Fn(i64) -> bool) -> Option<Sizes> {
        let near: Vec<_> = (1..=TRIED).filter(|&size| holds(size)).collect();
        let greatest = *near.last()?;
        let far: Vec<_> = (FAR..FAR + TRIED).filter(|&size| holds(size)).collect();
        (!far.is_empty() || greatest <= TRIED / 2).then_some(Sizes { near, far })
    }

    pub fn is_bounded(&self) -> bool {
        self.far.is_empty()
    }

    /// The least and the greatest size of each unbroken run.
    pub fn ranges(&self) -> Vec<(i64, i64)> {
        self.near.chunk_by(|a, b| a + 1 == *b).map(|run| (run[0], run[run.len() - 1])).collect()
    }

    pub fn pattern(&self) -> Option<Pattern> {
        let ranges = self.ranges();
        let (least, greatest) = (ranges[0].0, ranges[ranges.len() - 1].1);
        // Size 1 may cut the first run short.
        let whole = usize::from(least == 1 && ranges.len() > 3);
        let (start, end) = ranges[whole];
        let (period, run) = ranges.get(whole + 1).map_or((1, 1), |next| (next.0 - start, end - start + 1));
        let fits = |size: &i64| (size - start).rem_euclid(period) < run;
        let last = if self.is_bounded() { greatest } else { TRIED };
        let holds_near = (least..=last).filter(fits).eq(self.near.iter().copied());
        let holds_far = self.is_bounded() || (FAR..FAR + TRIED).filter(fits).eq(self.far.iter().copied());
        (holds_near && holds_far).then(|| Pattern {
            period,
            first: start % period,
            run,
            least: (1..least).any(|size| fits(&size)).then_some(least),
            greatest: self.is_bounded().then_some(greatest),
        })
    }
}

fn solve(name: &str, holds: impl Fn(i64) -> bool) -> Option<Vec<String>> {
    let sizes = Sizes::that(holds)?;
    if sizes.is_bounded() && sizes.near.len() <= 3 {
        return Some(vec![sizes.near.iter().map(|size| format!("{name} == {size}")).join(" or ")]);
    }
    let Pattern { period, first, run, least, greatest } = sizes.pattern()?;
    let final_one = (first + run - 1) % period;
    let remainder = match run {
        _ if period == 1 => None,
        1 => Some(format!("{name} % {period} == {first}")),
        _ if first < final_one => Some(format!("{first} <= {name} % {period} <= {final_one}")),
        _ => Some(format!("({name} + {}) % {period} < {run}", period - first)),
    };
    let range = match (least, greatest) {
        (Some(least), Some(greatest)) => Some(format!("{least} <= {name} <= {greatest}")),
        (Some(least), None) => Some(format!("{name} >= {least}")),
        (None, Some(greatest)) => Some(format!("{name} <= {greatest}")),
        (None, None) => None,
    };
    Some(remainder.into_iter().chain(range).collect())
}

#[cfg(test)]
mod tests {
    use crate::graph::notation;
    use crate::infer::Assumptions;

    #[track_caller]
    fn requires(model: &str, expected: &[&str]) {
        let model = notation::parse(model).unwrap().model;
        assert_eq!(crate::ops::infer(&model, Assumptions::default()).conditions(0), expected);
    }

    #[test]
    fn skip_connections_add_up_to_one_multiple() {
        let down = |from, to| {
            format!("{to} = MAX_POOL_2D({from}) stride_h=2 filter_height=2 filter_width=1 padding=VALID")
        };
        let join = |low, high| {
            format!("{low}2 = TILE({low}, [1,2,1,1]); {high}j = CONCATENATION({low}2, {high}) axis=3")
        };
        let steps = [
            down("x", "a"),
            down("a", "b"),
            down("b", "c"),
            join("c", "b"),
            join("bj", "a"),
            join("aj", "x"),
        ];
        requires(&format!("in x: f32[1,?,4,1]; {}", steps.join("; ")), &["H % 8 == 0"]);
    }

    #[test]
    fn a_fixed_reshape_leaves_a_range() {
        requires(
            "in x: f32[1,?,1,1]; a = MAX_POOL_2D(x) stride=32 filter=1; y = RESHAPE(a, [7])",
            &["193 <= H <= 224"],
        );
        requires("in x: f32[1,?]; y = RESHAPE(x, [4,4])", &["S == 16"]);
        requires("in x: f32[?]; y = ADD(x, [1.0,2.0,3.0])", &["N == 1 or N == 3"]);
    }

    #[test]
    fn conditions_on_several_sizes_are_listed() {
        requires("in x: f32[?,?]; y = RESHAPE(x, [12])", &["N * S == 12"]);
        requires("in a: f32[?]; in b: f32[?]; y = ADD(a, b)", &["N == N2 or N == 1 or N2 == 1"]);
    }

    #[test]
    fn sizes_forced_to_be_equal_share_a_name() {
        let model = "in a: f32[?,2]; in b: f32[?,3]; c = CONCATENATION(a, b) axis=1; y = NEG(b)";
        crate::ops::testing::check(model, "f32 N×3");
        requires(model, &[]);
    }
}
