//! `bindgen CORE.wasm OUT_DIR` writes the core's JavaScript and types, its whole wasm file for Node, and the same
//! in two parts for the page.
//!
//! The `wasm-bindgen` command takes much longer to compile than its library: it comes with a test runner,
//! a web server and an HTTPS client.

mod late;
mod split;

use std::error::Error;
use std::path::Path;

use wasm_bindgen_cli_support::Bindgen;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [core, folder] = &arguments[..] else { return Err("usage: bindgen CORE.wasm OUT_DIR".into()) };
    let folder = Path::new(folder);
    Bindgen::new()
        .input_path(core)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_producers_section(true)
        .generate(folder)?;
    let keeps_names = std::env::var_os("FUSELENS_WASM_NAMES").is_some();
    let [first, rest] = split::split(&std::fs::read(folder.join("fuselens_bg.wasm"))?, keeps_names)?;
    std::fs::write(folder.join("first.wasm"), first)?;
    std::fs::write(folder.join("rest.wasm"), rest)?;
    Ok(())
}
