use crate::format::needed_version;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "lower-versions",
    summary: "An operator gets the lowest version that has all it uses. Converters give all of one kind the highest that any needs.",
    example: "in x: f32[1,8]; y = TANH(x) version=2; out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let node = site.anchor;
    if node.version <= 1 || node.op == Op::CUSTOM {
        return Err(NoMatch);
    }
    let version =
        Some(needed_version(site.graph, &node)).filter(|&needed| needed < node.version).ok_or(NoMatch)?;
    // The rules for versions go by the ranks that the file stores.
    let has_rank = |id| site.fact(id).rank() == Some(site.tensor(id).shape.len());
    node.reads().try_for_each(|id| ensure(has_rank(id), id, "is stored without its shape"))?;
    site.edit(
        node,
        Node { version, ..node.to_node() },
        format!("{node} went from version {} to {version}", node.version),
    )
}
