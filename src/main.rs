#[cfg(not(target_arch = "wasm32"))]
mod cli;

#[cfg(not(target_arch = "wasm32"))]
fn main() -> std::process::ExitCode {
    cli::run()
}

/// In a browser, the library is the whole program.
#[cfg(target_arch = "wasm32")]
fn main() {}
