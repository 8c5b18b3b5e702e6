//! The flags of Samsung ONE's `circle2circle`, as names for our passes.

/// Each flag with our passes for it, or with why there are none.
fn all() -> impl Iterator<Item = (&'static str, Result<Vec<&'static str>, &'static str>)> {
    include_str!("one_flags.txt").lines().filter_map(|line| match line.split_once(": ") {
        Some((flag, reason)) => Some((flag, Err(reason))),
        None => line.split_once(' ').map(|(flag, passes)| (flag, Ok(passes.split(' ').collect()))),
    })
}

/// `None` if ONE has no such flag. It may be written with its two dashes.
pub fn passes_for(name: &str) -> Option<Result<Vec<&'static str>, &'static str>> {
    all().find(|(flag, _)| *flag == name.trim_start_matches("--")).map(|(_, passes)| passes)
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use crate::passes::select;

    const MANUAL: &str = include_str!("../../docs/reference/one-flags.md");

    #[test]
    fn each_flag_chooses_its_passes_or_says_why_not() {
        assert_eq!(super::all().count(), 85);
        for (flag, passes) in super::all() {
            let chosen = select(&[flag.into()]).map(|chosen| chosen.len());
            assert_eq!(
                chosen.as_ref().ok(),
                passes.as_ref().map(Vec::len).ok().as_ref(),
                "{flag}: {chosen:?}"
            );
        }
    }

    /// `UPDATE_EXPECT=1 cargo test manual` writes the table.
    #[test]
    fn the_manual_has_every_flag() {
        const HEADER: &str = "| Flag | Passes |\n|---|---|\n";
        let (prose, _) = MANUAL.split_once(HEADER).unwrap();
        let rows = super::all().map(|(flag, passes)| {
            let passes = passes.map_or_else(
                |reason| format!("None. {reason}"),
                |passes| format!("`{}`", passes.join("`, `")),
            );
            format!("| `{flag}` | {passes} |\n")
        });
        expect_test::expect_file!["../../docs/reference/one-flags.md"]
            .assert_eq(&format!("{prose}{HEADER}{}", rows.collect::<String>()));
    }
}
