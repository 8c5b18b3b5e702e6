//! What the bundle around a model holds.

use serde::Serialize;

use super::entries::Decoder;
use crate::format::bundle::{BundleKind, Member, Role};
use crate::format::file::ModelFile;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct BundleView {
    pub kind: BundleKind,
    pub bytes: u64,
    /// In the file's order. What a container holds follows it.
    pub members: Vec<MemberView>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MemberView {
    /// The name comes from the file, so it is not safe to use as a path.
    pub name: String,
    #[cfg_attr(
        target_arch = "wasm32",
        tsify(type = "'model' | 'container' | 'weights' | 'header' | 'metadata' | 'tokenizer' | 'file'")
    )]
    pub kind: &'static str,
    /// The size once unpacked.
    pub bytes: u64,
    /// Whether it is the model that the rest of the overview describes.
    pub is_open: bool,
    /// A tokenizer takes long to read, so the page asks for each content when it is shown.
    #[cfg(not(target_arch = "wasm32"))]
    pub content: Option<super::entries::Content>,
}

impl BundleView {
    #[cfg_attr(target_arch = "wasm32", expect(unused_variables))]
    pub(super) fn of(file: &ModelFile, decoder: &mut Decoder) -> Option<BundleView> {
        let view = |member: &Member| MemberView {
            name: member.name.clone(),
            kind: match member.role {
                Role::Model => "model",
                Role::Container => "container",
                Role::Weights => "weights",
                Role::Header => "header",
                Role::Metadata(_) => "metadata",
                Role::SentencePiece | Role::HuggingFace => "tokenizer",
                Role::Other => "file",
            },
            bytes: member.content.size(),
            is_open: member.name == file.origin.name,
            #[cfg(not(target_arch = "wasm32"))]
            content: member.is_decodable().then(|| decoder.member(member)),
        };
        Some(BundleView {
            kind: file.origin.bundle?,
            bytes: file.container.len(),
            members: file.catalog().members().into_iter().map(view).collect(),
        })
    }
}
