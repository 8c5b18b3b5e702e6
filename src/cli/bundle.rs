//! What `overview` says of the bundle around a model, and how it takes a member out.

use super::Failure;
use super::overview::content;
use super::tables::{count, table};
use crate::api::command::{BundleView, quoted};
use crate::api::{Data, Inspector};

/// A longer tree, such as that of a tokenizer with hundreds of special tokens, is cut short. The JSON has all of it.
const MAX_LINES: usize = 80;

pub(super) fn for_people(bundle: &BundleView) -> String {
    let rows = bundle.members.iter().map(|member| {
        let kind = if member.is_open { "this model" } else { member.kind };
        [member.name.clone(), kind.into(), member.bytes.to_string()]
    });
    let (noun, members) = (bundle.kind.noun(), table(["NAME", "KIND", "BYTES"], rows));
    let mut text = format!("\nThe model is in {noun} of {} bytes\n{members}", bundle.bytes);
    for member in &bundle.members {
        let Some(tree) = &member.content else { continue };
        let tree = content(&format!("Bundled {}", member.name), tree);
        let mut lines = tree.split_inclusive('\n');
        text.extend(lines.by_ref().take(MAX_LINES));
        if let more @ 1.. = lines.count() {
            text += &format!(" and {}, which --json lists\n", count(more, "more line"));
        }
    }
    text
}

/// `name` is a member's path, or the end of only one.
pub(super) fn member(inspector: &Inspector, name: &str, as_vocabulary: bool) -> Result<Data, Failure> {
    if inspector.file.origin.bundle.is_none() {
        return Err(Failure::wrong_call(
            "The model is in no bundle. For a file attached to it, use --attachment.",
        ));
    }
    let names: Vec<_> = inspector.file.catalog().members().iter().map(|member| member.name.clone()).collect();
    let mut ending = (0..names.len()).filter(|&index| names[index].ends_with(&format!("/{name}")));
    let only = ending.next().filter(|_| ending.next().is_none());
    let index = names.iter().position(|own| own == name).or(only).ok_or_else(|| {
        Failure::wrong_call(format!("{name:?} names no one member. The bundle's are: {}.", quoted(&names)))
    })?;
    Ok(inspector.member_file(index, as_vocabulary)?)
}
