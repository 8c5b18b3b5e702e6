//! Serves the built page and at most one model. `scripts/lib/server.js` does the same for those who have only Node, and
//! `tests/package/servers.test.js` holds both to the same rules.

use std::fs::File;
use std::io::{self, Read};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tiny_http::{Header, Method, Request, Response, ResponseBox, Server};

const HEADERS: [(&str, &str); 3] = [
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
];
const BYTES: &str = "application/octet-stream";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub struct Site {
    page: PathBuf,
    /// The model's address, relative to the page, and its file.
    model: Option<(String, PathBuf)>,
}

impl Site {
    pub fn new(page: PathBuf, model: Option<PathBuf>) -> Site {
        let address = |file: &Path| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            format!("model/{}", utf8_percent_encode(&name, ESCAPED))
        };
        Site { page, model: model.map(|file| (address(&file), file)) }
    }

    /// The path and query that open the page, with the model if there is one.
    pub fn start(&self) -> String {
        match &self.model {
            Some((address, _)) => format!("/?url={}", utf8_percent_encode(address, ESCAPED)),
            None => "/".into(),
        }
    }

    /// Returns only if it fails.
    pub fn serve(self, listener: TcpListener) -> io::Result<()> {
        let server = Server::from_listener(listener, None).map_err(io::Error::other)?;
        let site = Arc::new(self);
        loop {
            let (request, site) = (server.recv()?, site.clone());
            // A large model must not hold up the page's own files.
            thread::Builder::new().spawn(move || site.respond(request))?;
        }
    }

    fn respond(&self, request: Request) {
        let mut response = self.answer(&request);
        HEADERS.iter().for_each(|(name, value)| response.add_header(header(name, value)));
        // Sent in chunks, a file would have no length for the page to show its progress by.
        // An error only means that the browser stopped listening.
        request.respond(response.with_chunked_threshold(usize::MAX)).ok();
    }

    fn answer(&self, request: &Request) -> ResponseBox {
        let host = request.headers().iter().find(|header| header.field.equiv("Host"));
        if !host.is_some_and(|host| is_own_host(host.value.as_str())) {
            return Response::from_string("Unknown host.").with_status_code(403).boxed();
        }
        if !matches!(request.method(), Method::Get | Method::Head) {
            return Response::empty(405).boxed();
        }
        let found = match (&self.model, request.url().strip_prefix('/')) {
            (Some(_), Some("")) => {
                Some(Response::empty(302).with_header(header("Location", &self.start())).boxed())
            }
            (Some((address, file)), Some(asked)) if asked == address => send(file, BYTES, "no-store"),
            (_, asked) => asked.and_then(|asked| self.page_file(asked)),
        };
        found.unwrap_or_else(|| Response::empty(404).boxed())
    }

    fn page_file(&self, asked: &str) -> Option<ResponseBox> {
        let path = asked.split('?').next().filter(|path| !path.is_empty()).unwrap_or("index.html");
        let file = path.split('/').all(is_plain_name).then(|| self.page.join(path))?;
        send(&file, media_type(path), "no-cache")
    }
}

/// Another site's name can be made to resolve to loopback, and its pages could then read the model.
fn is_own_host(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|own| name.eq_ignore_ascii_case(own))
}

/// The page's files all have such names, and no such name leads out of a folder, on any system.
fn is_plain_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    !name.is_empty() && !name.starts_with('.') && name.bytes().all(is_plain)
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html;charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("txt") => "text/plain;charset=utf-8",
        _ => BYTES,
    }
}

/// The file is opened for each request, so that reloading the page shows a model that was written again.
fn send(path: &Path, media_type: &str, caching: &str) -> Option<ResponseBox> {
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let size = file.metadata().ok()?.len();
    let headers = vec![header("Content-Type", media_type), header("Cache-Control", caching)];
    Some(Response::new(200.into(), headers, file.take(size), size.try_into().ok(), None).boxed())
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("a constant, or text that is percent-encoded")
}
