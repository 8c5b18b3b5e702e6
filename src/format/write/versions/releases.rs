//! Which LiteRT release first ran each version of an operator.

use std::fmt;

use crate::schema::Op;

/// A line for each operator: its name, then the release of version 1, version 2 and so on.
const RELEASES: &str = include_str!("releases.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release([u32; 3]);

impl Release {
    /// From `2.13` or `2.13.0`.
    pub fn parse(text: &str) -> Option<Release> {
        let mut parts = text.split('.').map(|part| part.parse().ok());
        Some(Release([parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?]))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0[0], self.0[1], self.0[2])
    }
}

pub fn first_release(op: Op, version: i32) -> Option<Release> {
    let name = op.name()?;
    let releases = RELEASES.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
    Release::parse(releases.split(' ').nth(usize::try_from(version).ok()?.checked_sub(1)?)?)
}
