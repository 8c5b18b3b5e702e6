//! Keeps the manual in step with the command. `UPDATE_EXPECT=1 cargo test manual` rewrites its tables.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Folder;
use expect_test::expect_file;
use serde_json::Value;

const ANY_MODEL: &str = "in x: f32[1]; out x";

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(in_project(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

/// The entries under a heading of `--help`, each as its name and its description.
fn entries<'a>(help: &'a str, heading: &str) -> Vec<(&'a str, &'a str)> {
    let lines = help.lines().skip_while(|line| *line != heading).skip(1).take_while(|line| !line.is_empty());
    // Beside a long name, the description has a line of its own.
    let parts = lines.flat_map(|line| line.trim().splitn(2, "  ")).map(str::trim).collect::<Vec<_>>();
    parts.chunks(2).map(|pair| (pair[0], pair[1])).collect()
}

fn flag_table(flags: &[(&str, &str)]) -> String {
    let rows: String =
        flags.iter().map(|(name, text)| format!("| `{}` | {text} |\n", name.replace('|', "\\|"))).collect();
    format!("| Argument | Meaning |\n|-|-|\n{rows}")
}

#[test]
fn the_manual_has_every_flag_of_every_command() {
    const LAST_WRITTEN_LINE: &str = "from `--help`.\n";
    let folder = Folder::with(ANY_MODEL);
    let path = in_project("docs/reference/command.md");
    let old = fs::read_to_string(&path).unwrap();
    let (prose, _) = old.split_once(LAST_WRITTEN_LINE).unwrap();

    let overall = folder.text("--help");
    let global = entries(&overall, "Options:");
    let inspect = folder.text("inspect --help");
    let mut shared = [entries(&inspect, "Arguments:"), entries(&inspect, "Options:")].concat();
    let find = folder.text("find --help");
    shared.retain(|entry| find.contains(entry.1) && !global.contains(entry));

    let mut page = format!("{prose}{LAST_WRITTEN_LINE}\n{}", flag_table(&global));
    page += &format!("\n### Model arguments\n\n{}", flag_table(&shared));
    for (name, summary) in entries(&overall, "Commands:").into_iter().filter(|(name, _)| *name != "help") {
        let help = folder.text(&format!("{name} --help"));
        let usage = help.lines().find_map(|line| line.strip_prefix("Usage: ")).unwrap();
        page += &format!("\n### {name}\n\n`{usage}`\n\n{summary}.");
        let mut own = ["Arguments:", "Options:", "Edits:"].map(|heading| entries(&help, heading)).concat();
        own.retain(|entry| !global.contains(entry));
        if shared.iter().all(|entry| own.contains(entry)) {
            own.retain(|entry| !shared.contains(entry));
            page += " It takes the [model arguments](#model-arguments).";
        }
        page += "\n";
        if !own.is_empty() {
            page += &format!("\n{}", flag_table(&own));
        }
    }
    expect_file![path].assert_eq(&page);
}

/// A pass's row. Its cells after the second are written by a person, and come from the table's old rows.
fn pass_row(pass: &Value, old_rows: &str, columns: usize) -> String {
    let name = format!("| `{}` |", pass["name"].as_str().unwrap());
    let mut summary = pass["summary"].as_str().unwrap().to_owned();
    for undone in pass["undoes"].as_array().unwrap() {
        summary += &format!(" It undoes `{}`.", undone.as_str().unwrap());
    }
    let old_row = old_rows.lines().find_map(|row| row.strip_prefix(&name));
    let written = old_row.map_or(" |".repeat(columns - 2), |row| row.split_once('|').unwrap().1.into());
    format!("{name} {summary} |{written}\n")
}

#[test]
fn the_manual_has_every_pass() {
    let passes = Folder::with(ANY_MODEL).json("passes");
    let path = in_project("docs/reference/passes.md");
    let mut page = fs::read_to_string(&path).unwrap();
    for (heading, is_default) in [("## Default passes", true), ("## Optional passes", false)] {
        let (_, section) = page.split_once(heading).unwrap();
        let table = section.lines().skip_while(|line| !line.starts_with("|-"));
        let mut table = table.take_while(|line| !line.is_empty());
        let columns = table.next().unwrap().matches('-').count();
        let old_rows: String = table.map(|row| format!("{row}\n")).collect();
        let listed = passes.as_array().unwrap().iter().filter(|pass| pass["default"] == is_default);
        let rows: String = listed.map(|pass| pass_row(pass, &old_rows, columns)).collect();
        page = page.replacen(&old_rows, &rows, 1);
    }
    expect_file![path].assert_eq(&page);
}

/// Runs one example: a command line, and then the parts of its output that the manual shows, in order.
fn run_example(folder: &Folder, example: &str) {
    let example = &example.replace("\\\n", "");
    let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
    let output = folder.shell(command);
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    let mut rest = printed.as_str();
    for part in shown.split(['\n', '…']).map(str::trim).filter(|part| !part.is_empty()) {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("The manual says that `{command}` prints `{part}`, but it printed:\n{printed}");
        };
        rest = after;
    }
}

#[test]
fn the_examples_in_the_manual_print_what_it_shows() {
    let folder = Folder::with(ANY_MODEL);
    for path in files_in("www/samples", "graph") {
        let model = fuselens::assemble(&fs::read_to_string(&path).unwrap()).unwrap();
        folder.write(&format!("{}.tflite", path.file_stem().unwrap().display()), &model);
    }
    let mut count = 0;
    for path in [files_in(".", "md"), files_in("docs", "md"), files_in("docs/guides", "md")].concat() {
        let page = fs::read_to_string(path).unwrap();
        let blocks = page.split("```").filter_map(|block| block.strip_prefix("console"));
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            run_example(&folder, example);
            count += 1;
        }
    }
    assert!(count > 20, "only {count} examples were found");
}
