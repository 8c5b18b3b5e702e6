//! Metadata entries and custom options: decoded where that can be done, and otherwise by their first bytes.

use std::collections::HashMap;

use serde::Serialize;

use crate::data::Data;
use crate::format::bundle::Member;
use crate::format::metadata::{self, Decoded, OutlineRow};
use crate::graph::{Metadata, Model};
use crate::schema::{StableHLOComposite, printable};

const FIRST_BYTES: usize = 24;
const LONGEST_TOKEN: usize = 200;
/// Longer options are listed for each operator, without a search for equal ones.
const LONGEST_COMPARED: u64 = 4 << 10;
/// Operators may share their options, so a small file could otherwise unfold without end.
const MAX_DECODED: usize = 4 << 20;

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Content {
    pub bytes: u64,
    /// The first bytes, in hexadecimal.
    pub first_bytes: String,
    /// The command's JSON has this tree. Its tables and the page show the same as `rows`.
    #[cfg(not(target_arch = "wasm32"))]
    pub decoded: Option<Decoded>,
    #[cfg_attr(not(target_arch = "wasm32"), serde(skip))]
    pub rows: Vec<OutlineRow>,
    /// Why something of a kind that we know was not decoded.
    pub error: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct MetadataEntry {
    pub name: String,
    pub content: Content,
}

/// Options that `count` operators of one name have.
#[derive(Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct CustomOptions {
    pub op: String,
    pub count: usize,
    /// Where the first of those operators is.
    pub subgraph: usize,
    pub operator: u32,
    pub content: Content,
}

/// Decodes until its budget is spent.
#[derive(Default)]
pub struct Decoder {
    spent: usize,
}

impl Decoder {
    fn content(&mut self, data: &Data, decode: impl FnOnce() -> Result<Option<Decoded>, String>) -> Content {
        let result = match self.spent < MAX_DECODED {
            true => decode(),
            false => Err(format!("Decoding stops after {MAX_DECODED} values and letters.")),
        };
        let (decoded, error) = result.map_or_else(|error| (None, Some(error)), |decoded| (decoded, None));
        let rows = decoded.as_ref().map(Decoded::rows).unwrap_or_default();
        self.spent += decoded.as_ref().map_or(0, Decoded::weight);
        let head = data.read_up_to(0, FIRST_BYTES).unwrap_or_default();
        let first_bytes = head.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ");
        Content {
            bytes: data.len(),
            first_bytes,
            #[cfg(not(target_arch = "wasm32"))]
            decoded,
            rows,
            error,
        }
    }

    pub fn member(&mut self, member: &Member) -> Content {
        let (head, bytes) = (member.content.head(FIRST_BYTES).unwrap_or_default(), member.content.size());
        let mut content = Content { bytes, ..self.content(&head.into(), || member.decode()) };
        // A tokenizer's summary is short, however long it took to read.
        self.spent += bytes.min(MAX_DECODED as u64 * 16) as usize / 64;
        content.rows = content.rows.into_iter().flat_map(with_visible_breaks).collect();
        content
    }

    pub fn metadata(&mut self, model: &Model) -> Vec<MetadataEntry> {
        let entry = |entry: &Metadata| MetadataEntry {
            name: entry.name.to_string(),
            content: self.content(&entry.data, || metadata::decode(entry)),
        };
        model.metadata.iter().map(entry).collect()
    }

    pub fn custom_options(&mut self, model: &Model) -> Vec<CustomOptions> {
        let (mut found, mut positions) = (Vec::new(), HashMap::new());
        for (subgraph, graph) in model.subgraphs.iter().enumerate() {
            for id in graph.order() {
                let node = graph.node(id);
                let Some(data) = metadata::flexible_options(node) else { continue };
                let composite = Some(node.get(StableHLOComposite::NAME)).filter(|name| !name.is_empty());
                let op = composite.unwrap_or_else(|| (&*node.title()).into());
                let position = match (data.len() <= LONGEST_COMPARED).then(|| data.read()) {
                    Some(Ok(bytes)) => *positions.entry((op.clone(), bytes)).or_insert(found.len()),
                    _ => found.len(),
                };
                if position == found.len() {
                    let content = self.content(data, || Ok(metadata::from_flexbuffers(data)));
                    found.push(CustomOptions {
                        op: op.to_string(),
                        count: 0,
                        subgraph,
                        operator: id.0,
                        content,
                    });
                }
                found[position].count += 1;
            }
        }
        found
    }
}

/// In a token every line break counts, so it is escaped. A long text, such as a template, gets a row for each line.
fn with_visible_breaks(OutlineRow { depth, name, value }: OutlineRow) -> Vec<OutlineRow> {
    let name = printable(&name);
    match value {
        Some(text) if text.len() > LONGEST_TOKEN && text.contains('\n') => {
            let line =
                |line: &str| OutlineRow { depth: depth + 1, name: String::new(), value: Some(line.into()) };
            [OutlineRow { depth, name, value: None }].into_iter().chain(text.lines().map(line)).collect()
        }
        _ => vec![OutlineRow { depth, name, value: value.as_deref().map(printable) }],
    }
}
