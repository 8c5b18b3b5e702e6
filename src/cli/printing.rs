//! Results go to standard output, and messages to standard error. Neither lets a model's text steer a terminal.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::Formatter;

use super::Failure;
use crate::api::command::{is_control_or_bidi, printable};

pub(super) fn print<T: Serialize + ?Sized>(
    value: &T,
    json: bool,
    for_people: impl FnOnce(&T) -> String,
) -> Result<(), Failure> {
    print_to(&mut io::stdout().lock(), value, json, for_people)
}

pub(super) fn print_to<T: Serialize + ?Sized>(
    out: &mut dyn Write,
    value: &T,
    json: bool,
    for_people: impl FnOnce(&T) -> String,
) -> Result<(), Failure> {
    let mut out = io::BufWriter::new(out);
    let written = match json {
        true => value
            .serialize(&mut Serializer::with_formatter(&mut out, TerminalSafe))
            .map_err(io::Error::from)
            .and_then(|()| writeln!(out)),
        false => out.write_all(for_people(value).as_bytes()),
    };
    match written.and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::at(Path::new("standard output"), cause))
        }
        _ => Ok(()),
    }
}

pub(super) fn tell(severity: &str, message: &str) {
    // With standard error gone, there is nobody left to tell.
    writeln!(io::stderr(), "{severity}: {}", printable(message)).ok();
}

/// Escapes every character that could steer a terminal. JSON itself escapes only the first 32 control characters.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, mut text: &str) -> io::Result<()> {
        while let Some((at, c)) = text.char_indices().find(|&(_, c)| is_control_or_bidi(c)) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(c))?;
            text = &text[at + c.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}
