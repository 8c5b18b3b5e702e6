/// With the system's, each allocation gets slower as a large model's heap grows.
#[cfg(not(target_arch = "wasm32"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(not(target_arch = "wasm32"))]
fn main() -> std::process::ExitCode {
    fuselens::run_command()
}

/// In a browser, the library is the whole program.
#[cfg(target_arch = "wasm32")]
fn main() {}
