//! The versions and types of each builtin kernel, as `kernels.txt` lists them.

use std::sync::LazyLock;

use super::Release;
use crate::schema::{DType, Op};

pub struct Kernel {
    /// The highest version, with the first release that has it, for each release that raised it.
    versions: Vec<(i32, Release)>,
    /// Empty if the table leaves them open.
    pub types: Vec<DType>,
    /// The first release for each of `types`.
    types_since: Vec<Release>,
    /// It looks at the type only when it runs, and not when it is prepared.
    pub checks_type_late: bool,
}

/// By operator code.
static KERNELS: LazyLock<Vec<Option<Kernel>>> = LazyLock::new(|| {
    let mut kernels = Vec::new();
    for line in include_str!("kernels.txt").lines().filter(|line| !line.starts_with('#')) {
        let (op, kernel) = parse(line).expect("a well-formed table");
        kernels.resize_with(kernels.len().max(op.0 as usize + 1), || None);
        kernels[op.0 as usize] = Some(kernel);
    }
    kernels
});

fn parse(line: &str) -> Option<(Op, Kernel)> {
    let mut columns = line.split(" | ");
    let op = Op::from_name(columns.next()?)?;
    let versions = dated(columns.next()?, |version| version.parse().ok())?;
    let (types, types_since) =
        dated(columns.next().unwrap_or_default(), DType::from_name)?.into_iter().unzip();
    Some((op, Kernel { versions, types, types_since, checks_type_late: columns.next() == Some("late") }))
}

/// Reads `a,b c@2.1.0`.
fn dated<T>(column: &str, read: impl Fn(&str) -> Option<T>) -> Option<Vec<(T, Release)>> {
    let mut entries = Vec::new();
    for group in column.split_whitespace() {
        let (items, since) = group.split_once('@').unwrap_or((group, Release::OLDEST.number()));
        for item in items.split(',') {
            entries.push((read(item)?, Release::named(since)?));
        }
    }
    Some(entries)
}

impl Kernel {
    pub fn of(op: Op) -> Option<&'static Kernel> {
        KERNELS.get(usize::try_from(op.0).ok()?)?.as_ref()
    }

    pub fn highest_version(&self) -> i32 {
        self.versions.last().map_or(1, |&(version, _)| version)
    }

    pub fn version_since(&self, version: i32) -> Option<Release> {
        self.versions.iter().find(|&&(highest, _)| version <= highest).map(|&(_, since)| since)
    }

    pub fn type_since(&self, dtype: DType) -> Option<Release> {
        Some(self.types_since[self.types.iter().position(|&own| own == dtype)?])
    }
}
