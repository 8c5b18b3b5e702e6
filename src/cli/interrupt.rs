//! Removes a half-written file when a signal ends the command.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// The file to remove. While this is held, a signal waits, so no file is made behind its back.
pub fn unfinished() -> MutexGuard<'static, Option<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The command still dies of the signal, since that is what stops a shell's loop.
#[cfg(unix)]
pub fn watch() -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            let unfinished = unfinished();
            unfinished.iter().for_each(|path| _ = std::fs::remove_file(path));
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    })?;
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;
    use std::{env, fs};

    use signal_hook::consts::SIGINT;

    /// Runs itself in a second process, which is interrupted in the middle of a save.
    #[test]
    fn an_interrupted_save_leaves_only_the_old_file() {
        const OUTPUT: &str = "FUSELENS_TEST_OUTPUT";
        if let Some(path) = env::var_os(OUTPUT) {
            let save = crate::cli::files::write_whole(path.as_ref(), None, |out| {
                out.write_all(&[1; 100_000])?;
                signal_hook::low_level::raise(SIGINT)?;
                loop {
                    std::thread::park();
                }
            });
            return save.unwrap();
        }
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.tflite");
        fs::write(&path, "old").unwrap();
        let mut child = std::process::Command::new(env::current_exe().unwrap());
        let ended = child.arg("an_interrupted_save").env(OUTPUT, &path).output().unwrap();
        assert_eq!(ended.status.signal(), Some(SIGINT));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
