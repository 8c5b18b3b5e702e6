//! Sums over a whole model, which are longer than any one dimension.

use super::{Atom, Dim, Term};

/// Enough for a term or two at each resolution of a deep network.
const MAX_ATOMS_IN_A_TOTAL: usize = 1024;

impl Dim {
    /// Adds `times` times `other`. The result may be too long for other arithmetic, which then gives unknown.
    pub fn accumulate(&mut self, other: &Dim, times: i64) {
        *self = self.accumulated(other, times).into();
    }

    fn accumulated(&self, other: &Dim, times: i64) -> Option<Dim> {
        match (self, other) {
            (_, Dim::Int(0)) => return Some(self.clone()),
            (Dim::Int(a), Dim::Int(b)) => return a.checked_add(b.checked_mul(times)?).map(Dim::Int),
            _ => {}
        }
        let mut terms = self.terms()?;
        for term in other.terms()? {
            terms.push(Term { coefficient: term.coefficient.checked_mul(times)?, ..term });
        }
        Some(Dim::from_terms_within(terms, MAX_ATOMS_IN_A_TOTAL))
    }

    /// Like `surely_at_least`, for sums of products: each term that `other` has more of must be outweighed by
    /// terms of `self` whose factors are at least as large.
    pub fn covers(&self, other: &Dim) -> bool {
        if let (Dim::Int(a), Dim::Int(b)) = (self, other) {
            return a >= b;
        }
        let Some(terms) = self.accumulated(other, -1).and_then(|difference| difference.terms()) else {
            return false;
        };
        if !terms.iter().flat_map(|term| &term.factors).all(|atom| atom.least() >= 0.0) {
            return false;
        }
        let mut balances: Vec<_> = terms.iter().map(|term| term.coefficient).collect();
        for (debtor, owed) in terms.iter().enumerate() {
            // Terms of the lowest degree are used up first, since they can outweigh the fewest others.
            for (payer, held) in terms.iter().enumerate().rev() {
                if balances[debtor] < 0 && balances[payer] > 0 && outweigh(&held.factors, &owed.factors) {
                    let paid = balances[payer].min(balances[debtor].saturating_neg());
                    balances[payer] -= paid;
                    balances[debtor] += paid;
                }
            }
        }
        balances.iter().all(|&balance| balance >= 0)
    }
}

/// Whether one product is at least the other. No factor is negative.
fn outweigh(larger: &[Atom], smaller: &[Atom]) -> bool {
    let alone = |atom: &Atom| Dim::from_atom(atom.clone());
    let mut spare: Vec<_> = larger.iter().collect();
    for atom in smaller {
        let exceeds = |other: &&Atom| alone(other).surely_at_least(alone(atom));
        match spare.iter().position(|other| *other == atom).or_else(|| spare.iter().position(exceeds)) {
            Some(position) => spare.remove(position),
            None => return false,
        };
    }
    spare.iter().all(|atom| atom.least() >= 1.0)
}
