//! Expressions in Python's syntax, as short as a person would write them.

use std::fmt;

use super::{Atom, Dim, Term};

/// How tightly a piece of text binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Atom,
}

type Piece = (String, Binding);

impl Dim {
    /// Whether the expression can be written down: it is known, and all its symbols have names.
    pub fn is_expressible(&self) -> bool {
        !self.is_unknown() && self.symbols().iter().all(|symbol| symbol.name().is_some())
    }

    /// The text, in parentheses unless it is one name or number.
    pub fn operand_text(&self) -> String {
        if self.is_expressible() { within(piece(self), Binding::Atom) } else { self.to_string() }
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Dim::Int(value) => write!(f, "{value}"),
            _ if self.is_expressible() => f.write_str(&piece(self).0),
            _ => f.write_str("?"),
        }
    }
}

impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn within((text, binding): Piece, needed: Binding) -> String {
    if binding < needed { format!("({text})") } else { text }
}

fn piece(dim: &Dim) -> Piece {
    let terms = match dim {
        Dim::Sum(terms) => terms,
        Dim::Int(value) => {
            return (value.to_string(), if *value < 0 { Binding::Product } else { Binding::Atom });
        }
        Dim::Unknown => return ("?".into(), Binding::Atom),
    };
    let mut spellings: Vec<Piece> =
        vec![sum(terms.iter().map(|term| (term.coefficient, factors(term))).collect())];
    spellings.extend(with_constant_inside(terms));
    spellings.extend(terms.iter().find_map(|term| with_remainder(dim, term)));
    spellings.extend(factored(dim));
    spellings.into_iter().min_by_key(|(text, _)| text.len()).expect("the plain spelling")
}

/// `(H + 1) // 2 - 1` as `(H - 1) // 2`.
fn with_constant_inside(terms: &[Term]) -> Option<Piece> {
    let [term, constant] = terms else { return None };
    let (numerator, divisor) = term.as_quotient().filter(|_| constant.factors.is_empty())?;
    let steps = (constant.coefficient.checked_rem(term.coefficient)? == 0)
        .then(|| constant.coefficient / term.coefficient)?;
    let moved = Some(numerator + Dim::Int(steps) * divisor).filter(|moved| !moved.is_unknown())?;
    Some(sum(vec![(term.coefficient, vec![binary(&moved, "//", &Dim::Int(divisor))])]))
}

/// `H - 2 * (H // 2)` as `H % 2`.
fn with_remainder(dim: &Dim, term: &Term) -> Option<Piece> {
    let (numerator, divisor) = term.as_quotient().filter(|(_, divisor)| term.coefficient % divisor == 0)?;
    let weight = (term.coefficient / divisor).checked_neg()?;
    let rest = (dim - numerator.floor_mod(divisor) * weight).as_int()?;
    let remainder = (weight, vec![binary(numerator, "%", &Dim::Int(divisor))]);
    Some(sum([remainder].into_iter().chain((rest != 0).then_some((rest, Vec::new()))).collect()))
}

/// `H * W - 2 * H - 2 * W + 4` as `(H - 2) * (W - 2)`: a product of sums is what flattening leaves.
fn factored(dim: &Dim) -> Option<Piece> {
    let terms = dim.terms().filter(|terms| terms.len() > 1 && terms[0].factors.len() > 1)?;
    terms[0].factors.iter().find_map(|atom| {
        let x = Dim::from_atom(atom.clone());
        let with_x = terms.iter().filter(|term| term.factors.contains(atom));
        let cofactor = Dim::from_terms(with_x.cloned().collect()).floor_div(&x);
        let offset = (dim - &cofactor * &x).floor_div(&cofactor).as_int()?;
        let first = x + offset;
        (&first * &cofactor == *dim).then_some(())?;
        let (first, second) = (within(piece(&first), Binding::Atom), piece(&cofactor));
        let needed = if second.0.contains(['/', '%']) { Binding::Atom } else { Binding::Product };
        Some((format!("{first} * {}", within(second, needed)), Binding::Product))
    })
}

fn binary(left: &Dim, operator: &str, right: &Dim) -> Piece {
    let (left, right) = (within(piece(left), Binding::Product), within(piece(right), Binding::Atom));
    (format!("{left} {operator} {right}"), Binding::Product)
}

fn factors(term: &Term) -> Vec<Piece> {
    let of_atom = |atom: &Atom| match atom {
        Atom::Symbol(symbol) => (symbol.name().unwrap_or("?").to_owned(), Binding::Atom),
        Atom::Quotient(a, b) => binary(a, "//", b),
        Atom::Min(a, b) => (format!("min({}, {})", piece(a).0, piece(b).0), Binding::Atom),
        Atom::Max(a, b) => (format!("max({}, {})", piece(a).0, piece(b).0), Binding::Atom),
    };
    term.factors.iter().map(of_atom).collect()
}

/// Weighted products, joined. One with a positive weight goes first, if there is any.
fn sum(mut products: Vec<(i64, Vec<Piece>)>) -> Piece {
    if let Some(at) = products.iter().position(|(weight, _)| *weight > 0) {
        products[..=at].rotate_right(1);
    }
    let is_single = products.len() == 1;
    let (mut text, mut binding) = (String::new(), Binding::Sum);
    for (position, (weight, mut pieces)) in products.into_iter().enumerate() {
        if weight.unsigned_abs() != 1 || pieces.is_empty() {
            pieces.insert(0, (weight.unsigned_abs().to_string(), Binding::Atom));
        }
        // A leading minus binds tighter than `//`.
        let is_bare = pieces.len() == 1 && (weight > 0 || position > 0);
        if is_single {
            binding = if is_bare { pieces[0].1 } else { Binding::Product };
        }
        text += match (position, weight < 0) {
            (0, false) => "",
            (0, true) => "-",
            (_, false) => " + ",
            (_, true) => " - ",
        };
        let needed = if is_bare { Binding::Product } else { Binding::Atom };
        text += &pieces.into_iter().map(|piece| within(piece, needed)).collect::<Vec<_>>().join(" * ");
    }
    (text, binding)
}
