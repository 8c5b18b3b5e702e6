//! Writes a model as a file. The original is read again as records, and the graph is laid over them, so
//! whatever the graph does not carry survives.

mod buffers;
mod convert;
pub mod edit;
mod metadata;
mod npu;
mod numbering;
mod opcodes;
mod original;
mod overlay;
mod part;
mod placement;
mod side_files;
pub mod versions;
mod zip;

use self::buffers::Buffers;
use self::opcodes::Opcodes;
use self::original::Original;
use self::overlay::Overlay;
use self::side_files::SideFiles;
use super::error::WriteError;
use super::unknown::unreadable;
use crate::data::Data;
use crate::graph::Model;
use crate::schema::Format;

type Result<T> = std::result::Result<T, WriteError>;

/// A FlatBuffer's offsets have 31 bits.
const MAX_FLATBUFFER: u64 = i32::MAX as u64;

#[derive(Debug)]
pub struct Written {
    /// The file is these parts in order. Untouched weights are ranges of the original.
    pub parts: Vec<Data>,
    pub warnings: Vec<String>,
}

/// `original` is the file that `model` was read from, if there is one.
pub fn write(model: &Model, original: Option<&Data>, target: Format) -> Result<Written> {
    write_within(model, original, target, MAX_FLATBUFFER)
}

/// Writes a model that was cut from `file`. `subgraphs` are the indices that its subgraphs had there.
pub fn write_part(model: &Model, file: &Data, target: Format, subgraphs: &[usize]) -> Result<Written> {
    write_overlaid(model, Some(file), target, MAX_FLATBUFFER, Some(subgraphs))
}

pub(super) fn write_within(
    model: &Model,
    file: Option<&Data>,
    target: Format,
    limit: u64,
) -> Result<Written> {
    write_overlaid(model, file, target, limit, None)
}

fn write_overlaid(
    model: &Model,
    file: Option<&Data>,
    target: Format,
    limit: u64,
    part: Option<&[usize]>,
) -> Result<Written> {
    let (mut root, mut original) = file.map_or_else(|| Ok(Original::none(target)), Original::read)?;
    let mut warnings = Vec::new();
    let mut buffers = Buffers::take_from(&mut root, model)?;
    let mut opcodes = Opcodes::take_from(&mut root, target);
    let side_files = SideFiles::new(&mut root, model, target);
    let mut has_lost_subgraphs = false;
    if let Some(subgraphs) = part {
        has_lost_subgraphs = part::keep_subgraphs(&mut root, &mut original, subgraphs)?;
        buffers.keep_subgraphs(subgraphs);
    }

    let overlay = Overlay {
        side_files: &side_files,
        buffers: &mut buffers,
        opcodes: &mut opcodes,
        source: model.format,
        target,
    };
    let mut numberings = overlay.model(&mut root, model)?;
    numberings.iter_mut().for_each(|numbering| numbering.is_edited |= part.is_some());
    numbering::apply(&mut root, &numberings)?;
    side_files.finish(&mut root, model, &mut warnings);
    let entries =
        metadata::revise(model, &numberings, has_lost_subgraphs, opcodes.newest_release(), &mut warnings)?;
    if model.is_stripped {
        metadata::forget_debug_data(&mut root, model);
    }
    metadata::store(&mut root, entries, &mut buffers);
    buffers.put_back(&mut root, model, &numberings)?;
    opcodes.put_back(&mut root, numberings.iter().any(|numbering| numbering.is_rewritten()));

    let mut lost = Vec::new();
    unreadable(&root, &mut lost);
    if !lost.is_empty() {
        return Err(WriteError::Unknown(lost.into_iter().collect()));
    }
    convert::convert(&mut root, target)?;
    let parts = placement::place(root, &original, model.attached_zip.as_ref(), limit, &mut warnings)?;
    Ok(Written { parts, warnings })
}
