//! Constants whose bytes lie in a file other than the model's.

use super::{Encoding, Model, Tensor, TensorId};
use crate::data::Data;
use crate::schema::Text;

#[derive(Clone)]
pub struct SideFile {
    /// The name comes from the model, so it must not be trusted as a path.
    pub name: Text,
    pub references: Vec<Reference>,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    Missing,
    /// The reason, as the rest of a clause that begins with "which".
    Unusable(String),
    /// A file of its own, to which a saved model can go on referring.
    Beside(Data),
    /// A file in the model's container, which a saved model leaves behind.
    Bundled(Data),
    /// A file in the bundle that the model is being saved back into.
    Staying(Data),
}

/// One tensor's place in a side file.
#[derive(Clone)]
pub struct Reference {
    pub subgraph: usize,
    pub tensor: TensorId,
    /// The value of the tensor's `external_buffer` field.
    pub id: i64,
    pub offset: u64,
    pub length: u64,
    /// Whether the bytes are as a buffer would hold them, and not in some delegate's own order.
    pub is_plain: bool,
    /// The tensor's encoding once it has its bytes.
    pub encoding: Encoding,
}

impl SideFile {
    pub fn data(&self) -> Option<&Data> {
        match &self.content {
            Content::Beside(data) | Content::Bundled(data) | Content::Staying(data) => Some(data),
            Content::Missing | Content::Unusable(_) => None,
        }
    }

    /// The smallest size at which the file holds all of its tensors.
    pub fn extent(&self) -> u64 {
        self.references.iter().map(|place| place.offset.saturating_add(place.length)).max().unwrap_or(0)
    }

    /// Why some of its tensors have no values, in a sentence.
    pub fn shortfall(&self) -> Option<String> {
        let packed = self.references.iter().filter(|place| !place.is_plain).count();
        let (count, fault) = match &self.content {
            Content::Missing => (self.references.len(), "is missing"),
            Content::Unusable(fault) => (self.references.len(), fault.as_str()),
            _ if packed > 0 => (packed, "holds them in a packing that Fuselens does not decode"),
            _ => return None,
        };
        let plural = if count == 1 { "" } else { "s" };
        Some(format!(
            "The values of {count} tensor{plural} are in the side file {:?}, which {fault}.",
            self.name
        ))
    }
}

impl Model {
    /// Offers each side file that has no content yet to `find`, and gives its tensors their bytes.
    pub fn link_side_files(&mut self, find: &mut dyn FnMut(&str) -> Content) {
        let mut files = self.side_files.to_vec();
        for file in files.iter_mut().filter(|file| file.data().is_none()) {
            match find(&file.name.to_str()) {
                Content::Missing => continue,
                content => file.content = content,
            }
            let Some(data) = file.data().cloned() else { continue };
            if let missing @ 1.. = file.extent().saturating_sub(data.len()) {
                file.content = Content::Unusable(format!("is {missing} bytes too short for them"));
                continue;
            }
            for place in file.references.iter().filter(|place| place.is_plain) {
                let graph = &mut self.subgraphs[place.subgraph];
                let stored = graph.tensor(place.tensor);
                let data = data.slice(place.offset, place.length).filter(|data| !data.is_empty());
                if stored.encoding == Encoding::External && data.is_some() {
                    let linked = Tensor { data, encoding: place.encoding.clone(), ..stored.clone() };
                    graph.replace_tensor(place.tensor, linked);
                }
            }
        }
        self.side_files = files.into();
    }
}
