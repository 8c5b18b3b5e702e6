//! Runs the `fuselens` command in a scratch folder.

use std::fs;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(pub TempDir);

impl Folder {
    /// A scratch folder that holds `model.tflite`.
    pub fn with(model: &str) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("model.tflite", &fuselens::assemble(model).unwrap());
        folder
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn run(&self, line: &str) -> Output {
        Command::new(env!("CARGO_BIN_EXE_fuselens"))
            .args(line.split(' '))
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    /// Runs a script in which `fuselens` is the command.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Output {
        let script = format!("fuselens() {{ \"$0\" \"$@\"; }}; {script}");
        Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_fuselens")])
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn text(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, cause: &str) {
        let output = self.run(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{message}");
        assert!(message.contains(cause), "{message}");
    }
}

pub fn shape_of<'a>(report: &'a Value, name: &str) -> &'a Value {
    let tensors = report["subgraphs"][0]["tensors"].as_array().unwrap();
    &tensors.iter().find(|tensor| tensor["name"] == name).unwrap()["shape"]
}
