//! The files in a zip. Anything may come before the zip, such as a model.

use std::io;
use std::rc::Rc;

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use super::inflate::{self, MAX_UNPACKED};
use super::zip_directory::Directory;
use crate::data::{Concatenation, Data, Stream};
use crate::format::error::{Cause, ReadError};

type Result<T> = std::result::Result<T, ReadError>;

/// A record's name, extra fields and comment may each take 64 KB.
const MAX_RECORD_BYTES: usize = 4 << 16;
const MALFORMED: Cause = Cause::Container("is damaged: its zip directory is malformed");
const MISPLACED: Cause = Cause::Container("is damaged: it is not where the zip's directory says");
const NOT_AS_STATED: Cause =
    Cause::Container("is damaged: it does not unpack to its stated size and checksum");

/// The files of the zip that ends `file`, without its folders. `None` if no zip does. Nothing is unpacked.
pub fn entries(file: &Data) -> Result<Option<Vec<Entry>>> {
    let Some(Directory { start, stated_start, .. }) = Directory::find(file, 0)? else { return Ok(None) };
    let end = stated_start.checked_add(file.len() - start).ok_or(MALFORMED)?;
    let (view, mut buffer) =
        (ShiftedFile { file: file.clone(), start, stated_start }, vec![0; MAX_RECORD_BYTES]);
    let archive = Rc::new(ZipLocator::new().locate_in_reader(view, &mut buffer, end).map_err(|_| MALFORMED)?);
    let (mut entries, mut records) = (Vec::new(), archive.entries(&mut buffer));
    for index in 0.. {
        let Some(record) = records.next_entry().map_err(|_| MALFORMED)? else { break };
        if !record.is_dir() {
            entries.push(Entry {
                name: String::from_utf8_lossy(record.file_path().as_ref()).into_owned(),
                record: index,
                size: record.uncompressed_size_hint(),
                packed_size: record.compressed_size_hint(),
                checksum: record.crc32(),
                method: record.compression_method(),
                is_encrypted: record.flags().is_encrypted(),
                place: record.wayfinder(),
                archive: archive.clone(),
            });
        }
    }
    Ok(Some(entries))
}

/// The file, moved so that its directory is where the zip says that it is.
struct ShiftedFile {
    file: Data,
    start: u64,
    stated_start: u64,
}

impl ShiftedFile {
    fn in_file(&self, stated: u64) -> Option<u64> {
        stated.checked_add(self.start)?.checked_sub(self.stated_start)
    }
}

impl ReaderAt for ShiftedFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        // What would lie before the file's start reads as zeros.
        let Some(offset) = self.in_file(offset) else {
            let gap = self.stated_start.saturating_sub(self.start).saturating_sub(offset);
            let len = gap.min(buffer.len() as u64) as usize;
            buffer[..len].fill(0);
            return Ok(len);
        };
        let bytes = self.file.read_up_to(offset, buffer.len())?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

#[derive(Clone)]
pub struct Entry {
    /// The path in the zip, which must not be trusted.
    pub name: String,
    /// Which of the directory's records is its own.
    pub record: usize,
    /// The size once unpacked, as the directory states it.
    pub size: u64,
    pub packed_size: u64,
    pub checksum: u32,
    method: CompressionMethod,
    is_encrypted: bool,
    place: ZipArchiveEntryWayfinder,
    archive: Rc<ZipArchive<ShiftedFile>>,
}

impl Entry {
    /// Whether `content` is a range of the zip, and so costs nothing.
    pub fn is_stored(&self) -> bool {
        self.method == CompressionMethod::STORE
    }

    /// Up to `len` of the first bytes. No more is unpacked.
    pub fn head(&self, len: usize) -> Result<Vec<u8>> {
        let packed = self.packed()?;
        if self.is_stored() {
            return Ok(packed.read_up_to(0, len)?);
        }
        inflate::read_up_to(&mut DeflateDecoder::new(inflate::start_of(&packed, len)), len as u64)
    }

    /// A range of the zip if it is stored. Otherwise it is unpacked into memory, on each call, and checked.
    pub fn content(&self) -> Result<Data> {
        let packed = self.packed()?;
        if self.is_stored() {
            return Ok(packed);
        }
        if self.size > MAX_UNPACKED {
            return Err(Cause::UnpacksTooLarge.into());
        }
        let (mut content, mut decoder) =
            (Concatenation::default(), DeflateDecoder::new(Stream::buffered(&packed)));
        let fits = inflate::unpack_onto(&mut content, &mut decoder, self.size)?;
        let content = Data::new(content);
        if fits && content.len() == self.size { self.checked(content) } else { Err(NOT_AS_STATED.into()) }
    }

    /// Like `content`, but a stored entry is checked too, which reads it.
    pub fn checked_content(&self) -> Result<Data> {
        if self.is_stored() { self.checked(self.content()?) } else { self.content() }
    }

    fn checked(&self, content: Data) -> Result<Data> {
        let mut sum = crc32fast::Hasher::new();
        content.for_each_chunk(|_, chunk| {
            sum.update(chunk);
            Ok(())
        })?;
        if sum.finalize() == self.checksum { Ok(content) } else { Err(NOT_AS_STATED.into()) }
    }

    fn packed(&self) -> Result<Data> {
        if self.is_encrypted {
            return Err(Cause::Container("is encrypted. Unpack it first").into());
        }
        if !self.is_stored() && self.method != CompressionMethod::DEFLATE {
            return Err(Cause::Container("is packed by a method other than deflate. Unpack it first").into());
        }
        let (start, _) = self.archive.get_entry(self.place).map_err(|_| MISPLACED)?.compressed_data_range();
        let view = self.archive.get_ref();
        Ok(view.in_file(start).and_then(|start| view.file.slice(start, self.packed_size)).ok_or(MISPLACED)?)
    }
}
