//! Turns models in the text notation into files: `cargo run --example assemble -- IN.graph... OUT_DIR`.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let (folder, texts) = paths.split_last().ok_or("usage: assemble IN.graph... OUT_DIR")?;
    fs::create_dir_all(folder)?;
    for path in texts {
        let bytes = fuselens::assemble(&fs::read_to_string(path)?)
            .map_err(|cause| format!("{}: {cause}", path.display()))?;
        let extension = if bytes[4..8] == *b"CIR0" { "circle" } else { "tflite" };
        fs::write(folder.join(path.file_name().ok_or("not a file")?).with_extension(extension), bytes)?;
    }
    Ok(())
}
