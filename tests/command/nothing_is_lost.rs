//! Saves that go wrong, and output that nobody reads.

use crate::support::Folder;

const MODEL: &str = "in x: f32[9000]\nconst k: f32[9000] = random\nsum = ADD(x, k)\ny = RELU(sum)\nout y";

#[test]
fn only_the_whole_model_may_replace_the_input() {
    let folder = Folder::with(MODEL);
    folder.write("model", &folder.read("model.tflite"));
    for call in ["draw model", "weights model k", "extract model --to sum"] {
        folder.fails(&format!("{call} -o ./model"), 1, "This is the model, which would be lost.");
    }
    #[cfg(target_os = "linux")]
    assert_eq!(folder.shell("fuselens extract - --to sum -o model < model").status.code(), Some(1));
    assert_eq!(folder.read("model"), folder.read("model.tflite"));
    folder.text("optimize model.tflite -o elsewhere.tflite");
    folder.text("optimize model.tflite -o model.tflite");
    assert_eq!(folder.read("model.tflite"), folder.read("elsewhere.tflite"));
}

#[test]
fn a_full_disk_or_a_kill_leaves_the_old_file_whole() {
    let folder = Folder::with(MODEL);
    let old = folder.read("model.tflite");
    // Past this size, a write fails if the signal is ignored, and otherwise kills the writer.
    let save = "ulimit -c 0; ulimit -f 8; fuselens optimize model.tflite -o model.tflite";

    let full = folder.shell(&format!("trap '' XFSZ; {save}"));
    assert_eq!(full.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&full.stderr).contains("model.tflite: Not written."));
    assert_eq!(folder.names(), ["model.tflite"]);
    assert_eq!(folder.read("model.tflite"), old);

    assert!(folder.shell(save).status.code().is_none_or(|status| status > 128));
    assert_eq!(folder.read("model.tflite"), old);
    folder.fails("optimize model.tflite -o absent/out", 1, "Not written");
}

#[test]
fn standard_output_gets_the_file_and_nothing_else() {
    let folder = Folder::with(MODEL);
    folder.text("optimize model.tflite -o out.tflite");
    let piped = folder.run("optimize model.tflite -o -");
    assert!(piped.stdout == folder.read("out.tflite"));
    assert!(String::from_utf8_lossy(&piped.stderr).contains("2 → 1 operator"));

    folder.shell("echo old > log; fuselens draw model.tflite -o /dev/stdout >> log");
    assert!(folder.read("log").starts_with(b"old\n<"));
}

#[test]
fn a_file_that_took_the_models_place_is_not_replaced() {
    for call in ["model.tflite -o model.tflite", "link -o model.tflite", "- -o model.tflite < model.tflite"] {
        if call.starts_with('-') && !cfg!(target_os = "linux") {
            continue;
        }
        let folder = Folder::with(MODEL);
        // The command opens its model first, and then waits for the rules.
        let done = folder.shell(&format!(
            r#"ln -s model.tflite link; mkfifo rules; echo newer > new
            fuselens optimize --rules rules {call} &
            {{ mv new model.tflite; echo '{{"version": 1, "operators": []}}'; }} > rules; wait $!"#
        ));
        assert_eq!(done.status.code(), Some(1), "{call}");
        assert!(String::from_utf8_lossy(&done.stderr).contains("has taken the model's place"), "{call}");
        assert_eq!(folder.read("model.tflite"), b"newer\n");
        assert_eq!(folder.names(), ["link", "model.tflite", "rules"]);
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let chain: String = (0..3000).map(|index| format!("t{} = NEG(t{index})\n", index + 1)).collect();
    let folder = Folder::with(&format!("in t0: f32[2]\n{chain}out t3000"));
    for call in ["inspect", "inspect --json", "cost --csv", "draw -o /dev/stdout"] {
        let done = folder.shell(&format!("{{ fuselens {call} model.tflite; echo $? >&2; }} | head -c 1"));
        assert_eq!(String::from_utf8_lossy(&done.stderr), "0\n", "{call}");
    }
}
