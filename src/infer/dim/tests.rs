use num_integer::Integer;

use super::*;

fn symbols() -> [Dim; 3] {
    let mut names = ["N", "H", "W"].into_iter().enumerate();
    [(); 3].map(|()| {
        let (index, name) = names.next().unwrap();
        Symbol::new(SymbolOrigin::Input { subgraph: 0, number: index }, Some(name.into()), 1).into()
    })
}

#[test]
fn expressions_read_as_a_person_writes_them() {
    let [n, h, w] = symbols();
    let halved_five_times = (0..5).fold(h.clone(), |size, _| size.ceil_div(2));
    for (dim, text) in [
        (halved_five_times, "(H + 31) // 32"),
        ((&h - 3).floor_div(2) + 1, "(H - 1) // 2"),
        ((&n * &h * 64).floor_div(&n * 16), "4 * H"),
        ((&n * &h * 6).floor_div(&n * 4), "3 * H // 2"),
        (h.floor_mod(32), "H % 32"),
        (&h + (Dim::Int(4) - h.floor_mod(4)).floor_mod(4), "4 * ((H + 3) // 4)"),
        ((&h - 2) * (&w - 2), "(H - 2) * (W - 2)"),
        (((&h - 2) * (&w - 2) * &n).floor_div(&w - 2), "N * (H - 2)"),
        (Dim::Int(8) - &h, "8 - H"),
        (h.at_most(h.ceil_div(2)), "(H + 1) // 2"),
        (h.at_least(1), "H"),
        (h.at_most(8).at_most(&h), "min(H, 8)"),
    ] {
        assert_eq!(dim.to_string(), text);
    }
}

#[test]
fn overflow_and_division_by_zero_are_unknown() {
    let [n, ..] = symbols();
    assert!((Dim::Int(i64::MAX) + 1).is_unknown());
    assert!((&n * i64::MAX * 2).is_unknown());
    assert!(n.floor_div(0).is_unknown());
    assert!((0..40).fold(n + 1, |dim, _| &dim * &dim).is_unknown());
}

/// Python's value for the subset of its syntax that dimensions print in.
fn python(text: &str, values: [i64; 3]) -> i64 {
    fn expression(rest: &mut &str, values: [i64; 3], level: usize) -> i64 {
        let eat =
            |rest: &mut &str, token: &str| rest.strip_prefix(token).map(|after| *rest = after).is_some();
        if level < 2 {
            let mut left = expression(rest, values, level + 1);
            let operators: &[&str] = if level == 0 { &[" + ", " - "] } else { &[" * ", " // ", " % "] };
            while let Some(operator) = operators.iter().find(|operator| eat(rest, operator)) {
                let right = expression(rest, values, level + 1);
                left = match operator.trim() {
                    "+" => left + right,
                    "-" => left - right,
                    "*" => left * right,
                    "//" => Integer::div_floor(&left, &right),
                    _ => left.mod_floor(&right),
                };
            }
            return left;
        }
        if eat(rest, "-") {
            return -expression(rest, values, 2);
        }
        if let Some(opener) = ["(", "min(", "max("].into_iter().find(|opener| eat(rest, opener)) {
            let a = expression(rest, values, 0);
            let b = if eat(rest, ", ") { expression(rest, values, 0) } else { a };
            assert!(eat(rest, ")"));
            return if opener == "min(" { a.min(b) } else { a.max(b) };
        }
        let (word, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()));
        *rest = after;
        "NHW".find(word).map_or_else(|| word.parse().unwrap(), |index| values[index])
    }
    expression(&mut &*text, values, 0)
}

#[test]
fn simplifying_bounding_and_printing_agree_with_arithmetic() {
    fn random(rng: &mut fastrand::Rng, values: [i64; 3], depth: u32) -> (Dim, i64) {
        if depth == 0 {
            let (index, number) = (rng.usize(..5), rng.i64(-4..9));
            return symbols()
                .get(index)
                .map_or((number.into(), number), |symbol| (symbol.clone(), values[index]));
        }
        let shallower = rng.u32(..depth);
        let ((a, x), (b, y)) = (random(rng, values, depth - 1), random(rng, values, shallower));
        match rng.u8(..8) {
            0 => (a - b, x - y),
            1 => (a * b, x * y),
            2 | 3 if y > 0 => (a.floor_div(b), x.div_euclid(y)),
            4 if y > 0 => (a.floor_mod(b), x.rem_euclid(y)),
            5 => (a.at_most(b), x.min(y)),
            6 => (a.at_least(b), x.max(y)),
            _ => (a + b, x + y),
        }
    }
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..4000 {
        let values = [(); 3].map(|()| rng.i64(1..20));
        let (dim, truth) = random(&mut rng, values, 4);
        if !dim.is_unknown() {
            assert_eq!(python(&dim.to_string(), values), truth, "{dim} at {values:?}");
            assert!(!dim.surely_differs(truth), "{dim} is {truth} at {values:?}");
        }
    }
}
