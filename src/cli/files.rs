use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use crate::api::{Source, changed_on_disk};

use super::interrupt;

const LONGEST_STREAM: u64 = 8 << 30;

pub struct FileSource {
    file: File,
    size: u64,
    modified: Option<SystemTime>,
}

impl FileSource {
    /// `-` is standard input.
    pub fn open(path: &Path) -> io::Result<FileSource> {
        if path == Path::new("-") {
            return FileSource::spooled(&mut io::stdin());
        }
        let mut file = File::open(path)?;
        match file.metadata()? {
            metadata if metadata.is_dir() => Err(io::Error::other("This is a folder, not a model file.")),
            metadata if metadata.is_file() => FileSource::of(file),
            _ => FileSource::spooled(&mut file),
        }
    }

    /// A pipe cannot be read out of order, and may carry more than memory holds.
    fn spooled(stream: &mut dyn Read) -> io::Result<FileSource> {
        let mut file = tempfile::tempfile()?;
        if io::copy(&mut stream.take(LONGEST_STREAM + 1), &mut file)? > LONGEST_STREAM {
            return Err(io::Error::other(
                "The stream is longer than the limit of 8 GB. Give a file instead.",
            ));
        }
        FileSource::of(file)
    }

    fn of(file: File) -> io::Result<FileSource> {
        let metadata = file.metadata()?;
        Ok(FileSource { file, size: metadata.len(), modified: metadata.modified().ok() })
    }
}

impl Source for FileSource {
    fn confirm_unchanged(&self) -> io::Result<()> {
        let now = self.file.metadata()?;
        if (now.len(), now.modified().ok()) == (self.size, self.modified) {
            Ok(())
        } else {
            Err(changed_on_disk())
        }
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}

/// Tells the file at a path from one that takes its place.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// Its device and inode.
    #[cfg(unix)]
    identity: (u64, u64),
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Stamp> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let metadata = fs::metadata(path).ok()?;
        Some(Stamp {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            identity: (metadata.dev(), metadata.ino()),
        })
    }
}

pub fn is_same_file(output: &Path, input: &Path) -> bool {
    // A shell may have redirected standard input from the very file.
    let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
    fs::canonicalize(output).is_ok_and(|output| fs::canonicalize(input).is_ok_and(|input| input == output))
}

/// Writes beside `path` and then renames, so that a failure or Ctrl+C leaves what was there. With `expected`, it
/// replaces no other file than that.
pub fn write_whole(
    path: &Path,
    expected: Option<Stamp>,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> io::Result<()> {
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
    let mut temporary =
        tempfile::Builder::new().prefix(".fuselens-").make_in(folder, |name| File::create_new(name))?;
    *unfinished = Some(temporary.path().to_owned());
    drop(unfinished);
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    write(&mut BufWriter::new(temporary.as_file()))?;
    temporary.as_file().sync_all()?;
    if expected.zip(Stamp::of(&path)).is_some_and(|(expected, now)| expected != now) {
        return Err(io::Error::other("Another file has taken the model's place since it was opened."));
    }
    let mut unfinished = interrupt::unfinished();
    *unfinished = None;
    // Unlike `persist`, this replaces a file that is open on Windows too, and the model itself is open.
    fs::rename(temporary.path(), &path)?;
    temporary.disable_cleanup(true);
    Ok(())
}
