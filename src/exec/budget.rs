//! Limits on work and memory, so that every run ends.

use std::cell::Cell;

use crate::tensor::{EvalError, Evaluated};

#[derive(Clone, Copy)]
pub struct Budget {
    /// The [`work`](crate::ops::work) of one operator, with that of all subgraphs that it runs.
    pub work: u64,
    /// The rounds of one loop, with those of all loops inside it.
    pub rounds: u64,
    /// The size of the computed tensors that are held at one time.
    pub bytes: u64,
}

impl Budget {
    /// For a user's run. The memory is most of what can be addressed, which is 4 GB in a browser.
    pub const GENEROUS: Budget =
        Budget { work: 1_000_000_000_000, rounds: 1_000_000, bytes: usize::MAX as u64 / 4 * 3 };
    /// For step checks, which nobody waits for.
    pub const STRICT: Budget = Budget { work: 4_000_000_000, rounds: 10_000, bytes: 2 << 30 };
    /// For models that are damaged on purpose. An operator takes milliseconds.
    pub const TINY: Budget = Budget { work: 200_000, rounds: 20, bytes: 1 << 20 };
}

/// Starting an operator or a subgraph takes about as long as this many operations.
const OVERHEAD: u64 = 1000;

/// How much of a budget is spent.
pub struct Meter {
    pub budget: Cell<Budget>,
    work: Cell<u64>,
    rounds: Cell<u64>,
    bytes: Cell<u64>,
}

impl Meter {
    pub fn new(budget: Budget) -> Meter {
        Meter { budget: budget.into(), work: 0.into(), rounds: 0.into(), bytes: 0.into() }
    }

    /// Each operator of the outermost subgraph gets all the work and rounds.
    pub fn restart(&self) {
        self.work.set(0);
        self.rounds.set(0);
    }

    pub fn charge(&self, work: u64) -> Evaluated<()> {
        self.work.set(self.work.get().saturating_add(work).saturating_add(OVERHEAD));
        within(self.work.get(), self.budget.get().work, "it takes more than", "operations")
    }

    pub fn count_round(&self) -> Evaluated<()> {
        self.rounds.set(self.rounds.get() + 1);
        within(self.rounds.get(), self.budget.get().rounds, "the loop has not ended after", "rounds")
    }

    pub fn ensure_room(&self, bytes: u64) -> Evaluated<()> {
        let needed = self.bytes.get().saturating_add(bytes).div_ceil(1 << 10);
        within(needed, self.budget.get().bytes >> 10, "the tensors would take more than", "KB")
    }

    /// Notes that a run holds `taken` more bytes, and `freed` fewer.
    pub fn hold(&self, taken: usize, freed: usize) {
        self.bytes.set(self.bytes.get() + taken as u64 - freed as u64);
    }
}

fn within(spent: u64, limit: u64, excess: &str, unit: &str) -> Evaluated<()> {
    match spent <= limit {
        true => Ok(()),
        false => Err(EvalError::Unsupported(format!("{excess} {limit} {unit}, which is the limit"))),
    }
}
