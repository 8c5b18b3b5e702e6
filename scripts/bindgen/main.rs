//! `bindgen CORE.wasm OUT_DIR` writes the page's wasm file, with its JavaScript and its types.
//!
//! The `wasm-bindgen` command does the same, but takes much longer to compile: it comes with a test runner,
//! a web server and an HTTPS client.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [core, folder] = &arguments[..] else { return Err("usage: bindgen CORE.wasm OUT_DIR".into()) };
    Bindgen::new()
        .input_path(core)
        .web(true)?
        .typescript(true)
        .demangle(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(folder)?;
    Ok(())
}
