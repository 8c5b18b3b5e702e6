//! `fuselens view`: the page, served to this computer with a model open.

mod server;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Serialize;

use super::Failure;
use super::printing::print;
use server::Site;

const USUAL_PORT: u16 = 8080;

/// Where the page may be, from the folder above the program's own. The second is for `pip install --user` on Windows,
/// which puts programs one folder deeper, and the third is for `target/debug` or `target/release` in a checkout.
const PAGE_FOLDERS: [&str; 3] = ["share/fuselens/page", "../share/fuselens/page", "../dist"];

#[derive(clap::Args)]
pub struct Arguments {
    /// The model to open. It is read again whenever you reload the page
    model: Option<PathBuf>,
    /// The port to listen on, or 0 for any [default: the variable PORT, or else 8080, or any if that is in use]
    #[arg(long, value_name = "N", value_parser = port)]
    port: Option<u16>,
    /// The folder of the built page [default: the one that was installed with the command]
    #[arg(long, value_name = "FOLDER")]
    page: Option<PathBuf>,
}

#[derive(Serialize)]
struct Serving {
    address: String,
}

pub fn run(arguments: Arguments, json: bool) -> Result<(), Failure> {
    let port = match (arguments.port, env::var("PORT")) {
        (None, Ok(text)) => Some(port(&text).map_err(Failure::wrong_call)?),
        (port, _) => port,
    };
    if let Some(model) = &arguments.model {
        check_readable(model).map_err(|cause| Failure::at(model, cause))?;
    }
    let site = Site::new(find_page(arguments.page)?, arguments.model);
    let listener = listen(port)?;
    let stopped = |cause| Failure { status: 1, message: format!("The server stopped: {cause}") };
    let address = format!("http://{}{}", listener.local_addr().map_err(stopped)?, site.start());
    print(&Serving { address }, json, |at| format!("Fuselens is at {} (Ctrl+C stops it)\n", at.address))?;
    site.serve(listener).map_err(stopped)
}

fn port(text: &str) -> Result<u16, String> {
    text.parse().map_err(|_| format!("The port must be a number from 0 to 65535, not \"{text}\"."))
}

fn check_readable(model: &Path) -> Result<(), String> {
    let unreadable = |cause: std::io::Error| match cause.kind() {
        ErrorKind::NotFound => "There is no such file.".into(),
        _ => format!("It cannot be read: {cause}"),
    };
    match fs::metadata(model).map_err(unreadable)? {
        found if found.is_dir() => Err("This is a folder, not a model file.".into()),
        found if !found.is_file() => Err("This is a pipe or a device, not a model file.".into()),
        _ => fs::File::open(model).map(drop).map_err(unreadable),
    }
}

fn find_page(given: Option<PathBuf>) -> Result<PathBuf, Failure> {
    match given {
        Some(folder) if holds_page(&folder) => Ok(folder),
        Some(folder) => Err(Failure::at(&folder, "This is not the folder of the built page.")),
        None => installed_page().ok_or_else(|| Failure {
            status: 1,
            message: "This copy of the command has no page beside it. Install the wheel with pip, or give --page a \
                      folder: the site of a release, or the dist that `npm run build` writes in a checkout."
                .into(),
        }),
    }
}

fn installed_page() -> Option<PathBuf> {
    // pipx and uv put a link to the program on PATH.
    let program = env::current_exe().and_then(fs::canonicalize).ok()?;
    let prefix = program.parent()?.parent()?;
    PAGE_FOLDERS.iter().map(|folder| prefix.join(folder)).find(|folder| holds_page(folder))
}

/// Another project's `dist` has an `index.html` too, and must not be served.
fn holds_page(folder: &Path) -> bool {
    fs::read_to_string(folder.join("index.html")).is_ok_and(|html| html.contains("<title>Fuselens"))
}

fn listen(port: Option<u16>) -> Result<TcpListener, Failure> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind);
    listener.map_err(|cause| {
        let port = port.unwrap_or(USUAL_PORT);
        let message = match cause.kind() {
            ErrorKind::AddrInUse => format!("Port {port} is in use."),
            _ => format!("Port {port} cannot be used: {cause}"),
        };
        Failure { status: 1, message }
    })
}
