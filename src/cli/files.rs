use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom};
use std::path::Path;

use crate::Source;

use super::interrupt;

pub struct FileSource {
    file: File,
    size: u64,
}

impl FileSource {
    pub fn open(path: &Path) -> io::Result<FileSource> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::Error::other("This is a folder, not a model file."));
        }
        Ok(FileSource { file, size: metadata.len() })
    }
}

impl Source for FileSource {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}

/// Writes beside `path` and then renames, so that a failure or Ctrl+C leaves what was there.
pub fn write_whole<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<T>,
) -> io::Result<T> {
    let existing = fs::metadata(path).ok();
    // Renaming would replace a device such as /dev/null.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return write(&mut BufWriter::new(&File::create(path)?));
    }
    // Through a link, it is the file behind it that changes.
    let path = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    #[cfg(unix)]
    interrupt::watch()?;
    let mut unfinished = interrupt::unfinished();
    // `File::create_new`, unlike a temporary file's default, gives the usual permissions.
    let temporary =
        tempfile::Builder::new().prefix(".fuselens-").make_in(folder, |name| File::create_new(name))?;
    *unfinished = Some(temporary.path().to_owned());
    drop(unfinished);
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    let result = write(&mut BufWriter::new(temporary.as_file()))?;
    temporary.as_file().sync_all()?;
    let mut unfinished = interrupt::unfinished();
    *unfinished = None;
    temporary.persist(&path)?;
    Ok(result)
}
