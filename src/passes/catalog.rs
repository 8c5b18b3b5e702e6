//! Every pass, and choosing among them by name.

use super::{Pass, Role, arrange, fold, fuse, lower, one_flags, recognise, remove, resolve};

/// Each folder's title and passes. A formula is recognised before its parts are moved or fused away.
const KINDS: [(&str, &[Pass]); 7] = [
    ("Remove what is not needed", remove::PASSES),
    ("Resolve custom operators", resolve::PASSES),
    ("Fold constants", fold::PASSES),
    ("Recognise formulas", recognise::PASSES),
    ("Arrange layouts", arrange::PASSES),
    ("Fuse into neighbours", fuse::PASSES),
    ("Lower to simpler operators", lower::PASSES),
];

/// In the order that the driver tries them.
pub fn catalog() -> impl Iterator<Item = &'static Pass> {
    KINDS.into_iter().flat_map(|(_, passes)| passes)
}

impl Pass {
    /// The title of its folder.
    pub fn kind(&self) -> &'static str {
        let own = KINDS.into_iter().find(|(_, passes)| passes.iter().any(|pass| pass.name == self.name));
        own.map_or("", |(title, _)| title)
    }
}

/// What a list of names asks for.
pub struct Selection {
    /// In the catalog's order.
    pub passes: Vec<&'static Pass>,
    /// Those of `passes` that only `default` brought in.
    pub unnamed: Vec<&'static Pass>,
    /// The other passes that a device may call on. It takes `default` to allow any.
    pub spare: Vec<&'static Pass>,
}

#[cfg(test)]
pub fn select(names: &[String]) -> Result<Vec<&'static Pass>, String> {
    Ok(selection(names)?.passes)
}

/// The passes that `names` stand for. A name may also be `default`, `none`, or
/// one of ONE's flags. `-name` leaves a pass out, of `default` if nothing else is named.
pub fn selection(names: &[String]) -> Result<Selection, String> {
    let (mut named, mut left_out) = (Vec::new(), Vec::new());
    // ONE's flags may keep their two dashes.
    let is_negated = |name: &String| name.starts_with('-') && !name.starts_with("--");
    for name in names.iter().filter(|name| !["default", "none"].contains(&name.as_str())) {
        match is_negated(name) {
            true => left_out.extend(passes_called(&name[1..])?),
            false => named.extend(passes_called(name)?),
        }
    }
    let is_left_out = |pass: &Pass| left_out.iter().any(|other| other.name == pass.name);
    named.retain(|pass| !is_left_out(pass));
    let is_named = |name: &str| named.iter().any(|pass| pass.name == name);
    // A named pass displaces the default one that it undoes, but `resolve-squared-difference` clashes instead.
    let is_displaced = |name| {
        named
            .iter()
            .any(|pass| pass.undoes().contains(&name) && pass.name != lower::squared_difference::PASS.name)
    };
    let has_default =
        names.iter().any(|name| name == "default") || (!names.is_empty() && names.iter().all(is_negated));
    let chosen: Vec<_> = catalog()
        .filter(|pass| is_named(pass.name) || (has_default && pass.is_default() && !is_displaced(pass.name)))
        .filter(|pass| !is_left_out(pass))
        .collect();
    if let Some((a, b)) = itertools::iproduct!(&chosen, &chosen).find(|(a, b)| a.undoes().contains(&b.name)) {
        return Err(format!("{} and {} undo each other, so choose only one of them.", a.name, b.name));
    }
    let is_spare = |pass: &&Pass| {
        let clashes =
            |other: &&Pass| pass.undoes().contains(&other.name) || other.undoes().contains(&pass.name);
        matches!(pass.role, Role::Optional { .. })
            && !is_named(pass.name)
            && !is_left_out(pass)
            && !named.iter().any(clashes)
    };
    Ok(Selection {
        unnamed: chosen.iter().copied().filter(|pass| !is_named(pass.name)).collect(),
        spare: catalog().filter(|_| has_default).filter(is_spare).collect(),
        passes: chosen,
    })
}

fn passes_called(name: &str) -> Result<Vec<&'static Pass>, String> {
    let ours = one_flags::passes_for(name).unwrap_or(Ok(vec![name]));
    let ours = ours.map_err(|reason| format!("ONE's {name} has no counterpart. {reason}"))?;
    let find = |name| {
        catalog().find(|pass| pass.name == name).ok_or_else(|| format!("There is no pass called {name:?}."))
    };
    ours.into_iter().map(find).collect()
}
