//! What a rule demands of sizes. A demand on numbers is checked at once, and one on symbols is noted.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use super::{Dim, InferError, Inferred, ShapeContext, Symbol, shape_text};
use crate::schema::{DType, Key};

/// Something that must hold of the symbols for the model to run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Condition {
    Equal(Dim, Dim),
    /// Equal, or one of them is 1.
    Broadcasts(Dim, Dim),
    Divisible(Dim, Dim),
    AtLeast(Dim, Dim),
}

impl Condition {
    pub fn sides(&self) -> [&Dim; 2] {
        let (Self::Equal(a, b) | Self::Broadcasts(a, b) | Self::Divisible(a, b) | Self::AtLeast(a, b)) = self;
        [a, b]
    }

    pub fn symbols(&self) -> BTreeSet<&Symbol> {
        self.sides().into_iter().flat_map(Dim::symbols).collect()
    }

    pub fn holds(&self, value: &impl Fn(&Symbol) -> i64) -> bool {
        let [Some(a), Some(b)] = self.sides().map(|side| side.evaluate(value)) else { return false };
        match self {
            Condition::Equal(..) => a == b,
            Condition::Broadcasts(..) => a == b || a == 1 || b == 1,
            Condition::Divisible(..) => a.checked_rem(b) == Some(0),
            Condition::AtLeast(..) => a >= b,
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Condition::Equal(a, b) => write!(f, "{a} == {b}"),
            Condition::Broadcasts(a, b) => match (a.surely_differs(1), b.surely_differs(1)) {
                (true, _) => write!(f, "{b} == {a} or {b} == 1"),
                (_, true) => write!(f, "{a} == {b} or {a} == 1"),
                _ => write!(f, "{a} == {b} or {a} == 1 or {b} == 1"),
            },
            Condition::Divisible(a, b) => write!(f, "{} % {} == 0", a.operand_text(), b.operand_text()),
            Condition::AtLeast(a, b) => write!(f, "{a} >= {b}"),
        }
    }
}

/// An `InferError::Invalid` with a message as `format!` takes it.
macro_rules! invalid {
    ($($message:tt)+) => { $crate::infer::InferError::Invalid(format!($($message)+)) };
}

/// Makes the rule refuse its node, with such a message, unless a condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        $holds.then_some(()).ok_or_else(|| $crate::infer::invalid!($($message)+))?
    };
}

pub(crate) use {invalid, require};

/// Turns `Unknown` into `None`, for a rule that can go on without the value.
pub fn if_known<T>(result: Inferred<T>) -> Inferred<Option<T>> {
    match result {
        Err(InferError::Unknown) => Ok(None),
        other => other.map(Some),
    }
}

/// Counts an axis from the start, where a negative one counts from the end.
pub fn from_start(axis: i64, rank: usize) -> Option<usize> {
    usize::try_from(if axis < 0 { axis.checked_add(rank as i64)? } else { axis })
        .ok()
        .filter(|&axis| axis < rank)
}

/// Like `from_start`, and refuses an axis that does not exist.
pub fn axis_in(axis: i64, rank: usize) -> Inferred<usize> {
    from_start(axis, rank).ok_or_else(|| invalid!("axis {axis} is outside rank {rank}"))
}

impl ShapeContext<'_> {
    fn note(&self, condition: fn(Dim, Dim) -> Condition, a: &Dim, b: &Dim) {
        if !a.is_unknown() && !b.is_unknown() {
            self.notes.borrow_mut().conditions.push(condition(a.clone(), b.clone()));
        }
    }

    /// Demands `a == b`, and returns the plainer of the two. `what` is their subject: "the channels".
    pub fn equal(&self, a: &Dim, b: &Dim, what: impl Display) -> Inferred<Dim> {
        if a != b {
            require!(!a.surely_differs(b), "{what} must be equal, but are {a} and {b}");
            self.note(Condition::Equal, a, b);
        }
        Ok(plainer(a, b).clone())
    }

    /// Demands equal shapes, and returns the plainer dimension of each pair.
    pub fn equal_shapes(&self, a: &[Dim], b: &[Dim], what: impl Display) -> Inferred {
        let differ =
            || invalid!("{what} must have one shape, but are {} and {}", shape_text(a), shape_text(b));
        if a.len() != b.len() {
            return Err(differ());
        }
        a.iter().zip(b).map(|(a, b)| self.equal(a, b, "").map_err(|_| differ())).collect()
    }

    /// Demands `size >= least`. `what` names the size: "the input's height".
    pub fn at_least(&self, size: &Dim, least: impl Into<Dim>, what: impl Display) -> Inferred<()> {
        let least = least.into();
        if !size.surely_at_least(&least) {
            require!(!size.surely_below(&least), "{what} must be at least {least}, but is {size}");
            self.note(Condition::AtLeast, size, &least);
        }
        Ok(())
    }

    /// Demands that `divisor` divides `size`, and returns the quotient. `what` names the size.
    pub fn divide(&self, size: &Dim, divisor: impl Into<Dim>, what: impl Display) -> Inferred<Dim> {
        let divisor = divisor.into();
        let remainder = size.floor_mod(&divisor);
        if remainder != 0 {
            let may_divide = divisor != 0 && !remainder.surely_differs(0);
            require!(may_divide, "{what} must be a multiple of {divisor}, but is {size}");
            self.note(Condition::Divisible, size, &divisor);
        }
        Ok(size.floor_div(divisor))
    }

    /// Demands that the operands have one type.
    pub fn same_type(&self, operands: impl IntoIterator<Item = usize>) -> Inferred<()> {
        let mut operands = operands.into_iter();
        let Some(first) = operands.next() else { return Ok(()) };
        let wanted = self.dtype(first)?;
        for operand in operands {
            let found = self.dtype(operand)?;
            let (a, b) = (wanted.short_name(), found.short_name());
            require!(
                found == wanted,
                "{} and {} must have one type, but are {a} and {b}",
                self.name(first),
                self.name(operand)
            );
        }
        Ok(())
    }

    /// Demands that the operand has one of these types.
    pub fn typed(&self, operand: usize, allowed: &[DType]) -> Inferred<()> {
        let found = self.dtype(operand)?;
        if allowed.contains(&found) {
            return Ok(());
        }
        let names: Vec<_> = allowed.iter().map(|dtype| dtype.short_name()).collect();
        let choices =
            if names.len() > 2 { format!("one of {}", names.join(", ")) } else { names.join(" or ") };
        Err(invalid!("{} must be {choices}, but is {}", self.name(operand), found.short_name()))
    }

    /// Demands that the operand has one element, at any rank.
    pub fn single(&self, operand: usize) -> Inferred<Dim> {
        self.has_elements(operand, 1, format_args!("the {}'s elements and 1", self.name(operand)))
    }

    /// Demands that the operand has `count` elements, at any rank. `what` names the two numbers.
    pub fn has_elements(&self, operand: usize, count: impl Into<Dim>, what: impl Display) -> Inferred<Dim> {
        self.equal(&self.fact(operand)?.element_count(), &count.into(), what)
    }

    /// How often a window of `span` elements fits into `size` without padding. `what` names the size.
    pub fn window_positions(&self, size: &Dim, span: &Dim, stride: i64, what: &str) -> Inferred<Dim> {
        // A condition on the size, in place of `max(0, ..)`, keeps the expression short through many layers.
        self.at_least(size, span - stride, what)?;
        Ok((size - span).floor_div(stride) + 1)
    }

    /// The shape of an operand whose rank must be in this range. `usize::MAX` leaves it open.
    pub fn rank_within(&self, operand: usize, least: usize, most: usize) -> Inferred<&[Dim]> {
        let dims = self.shape(operand)?;
        let (side, bound) = if dims.len() < least { ("least", least) } else { ("most", most) };
        let fits = (least..=most).contains(&dims.len());
        require!(
            fits,
            "{} must have a rank of at {side} {bound}, but is {}",
            self.name(operand),
            shape_text(dims)
        );
        Ok(dims)
    }

    /// An integer option that must be positive.
    pub fn positive_option(&self, key: Key<i64>) -> Inferred<i64> {
        let value = self.node.get(key);
        require!(value > 0, "{key} must be positive, but is {value}");
        Ok(value)
    }

    /// NumPy's broadcasting.
    pub fn broadcast(&self, a: &[Dim], b: &[Dim]) -> Inferred {
        let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
        let (leading, paired) = long.split_at(long.len() - short.len());
        let pairs = paired.iter().zip(short).map(|(x, y)| self.broadcast_sizes(x, y));
        let dims: Option<_> = leading.iter().cloned().map(Some).chain(pairs).collect();
        dims.ok_or_else(|| invalid!("{} and {} do not broadcast", shape_text(a), shape_text(b)))
    }

    fn broadcast_sizes(&self, a: &Dim, b: &Dim) -> Option<Dim> {
        if a == b || *b == 1 {
            return Some(a.clone());
        } else if *a == 1 {
            return Some(b.clone());
        }
        let result = match (a.surely_differs(1), b.surely_differs(1)) {
            (true, true) => return self.equal(a, b, "").ok(),
            (true, false) => a.clone(),
            (false, true) => b.clone(),
            // The larger size wins only if neither is 0, since 0 broadcast with 1 gives 0.
            _ if a.surely_above(0) && b.surely_above(0) => a.at_least(b),
            _ => {
                self.note_unknown(super::UnknownCause::ValuesOf(self.node.input(0)?));
                Dim::Unknown
            }
        };
        self.note(Condition::Broadcasts, a, b);
        Some(result)
    }
}

/// The simpler of two equal sizes: a number, or else one in the inputs' symbols alone, or else the shorter.
fn plainer<'a>(a: &'a Dim, b: &'a Dim) -> &'a Dim {
    let cost = |dim: &Dim| {
        (!dim.is_expressible(), !dim.follows_from_inputs(), dim.symbols().len(), dim.to_string().len())
    };
    if a == b || cost(a) <= cost(b) { a } else { b }
}
