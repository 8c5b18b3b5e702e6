//! One line on a terminal that says how far long work has come.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// Work that ends sooner than this shows no progress.
const DELAY: Duration = Duration::from_millis(500);
const INTERVAL: Duration = Duration::from_millis(100);

pub struct Progress<Terminal: Write> {
    terminal: Option<Terminal>,
    due: Instant,
    /// The width of the line that is shown.
    width: usize,
}

impl Progress<io::Stderr> {
    pub fn on_standard_error() -> Self {
        Progress::new(Some(io::stderr()).filter(IsTerminal::is_terminal), Instant::now())
    }
}

impl<Terminal: Write> Progress<Terminal> {
    fn new(terminal: Option<Terminal>, start: Instant) -> Self {
        Progress { terminal, due: start + DELAY, width: 0 }
    }

    pub fn show(&mut self, status: impl Display) {
        self.show_at(Instant::now(), status);
    }

    /// Must come before anything else is printed.
    pub fn clear(&mut self) {
        if self.width > 0 {
            self.draw("");
        }
    }

    /// `out`, showing how much has been written to it.
    pub fn saving<Out: Write>(&mut self, out: Out) -> impl Write + use<'_, Out, Terminal> {
        Saving { progress: self, out, bytes: 0 }
    }

    fn show_at(&mut self, now: Instant, status: impl Display) {
        if now >= self.due {
            self.due = now + INTERVAL;
            self.draw(&status.to_string());
        }
    }

    fn draw(&mut self, line: &str) {
        let Some(terminal) = &mut self.terminal else { return };
        let width = std::mem::replace(&mut self.width, line.len());
        // A failure to show progress must not stop the work.
        terminal.write_all(format!("{line:width$}\r").as_bytes()).ok();
    }
}

struct Saving<'a, Terminal: Write, Out> {
    progress: &'a mut Progress<Terminal>,
    out: Out,
    bytes: u64,
}

impl<Terminal: Write, Out: Write> Write for Saving<'_, Terminal, Out> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.bytes += written as u64;
        self.progress.show(format_args!("  Saving: {} MB written", self.bytes / 1_000_000));
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(statuses: &[(u64, &str)]) -> String {
        let (start, mut terminal) = (Instant::now(), Vec::new());
        let mut progress = Progress::new(Some(&mut terminal), start);
        for &(milliseconds, status) in statuses {
            progress.show_at(start + Duration::from_millis(milliseconds), status);
        }
        progress.clear();
        String::from_utf8(terminal).unwrap()
    }

    #[test]
    fn quick_work_shows_nothing() {
        assert_eq!(shown(&[(0, "one"), (499, "two")]), "");
    }

    #[test]
    fn each_line_covers_the_one_before_and_the_last_is_wiped() {
        assert_eq!(shown(&[(500, "three"), (550, "too soon"), (600, "six")]), "three\rsix  \r   \r");
    }
}
