use crate::support::Folder;

const STATEFUL: &str = "in x: f32[4]; in old: f32[4]; sum = ADD(x, old); state = TANH(sum)
    scores = NEG(sum); best = ABS(scores); out best, state";

#[test]
fn a_cut_lists_the_outputs_that_it_drops_and_keeps_them_on_request() {
    let folder = Folder::with(STATEFUL);
    let line = "extract model.tflite -o part.tflite --to scores";
    let dropped = &folder.json(line)["dropped_outputs"];
    let listed = |at: usize| (dropped[at]["port"]["name"].as_str(), dropped[at]["can_be_kept"].as_bool());
    assert_eq!([listed(0), listed(1)], [(Some("best"), Some(false)), (Some("state"), Some(true))]);
    folder.fails(line, 0, "--keep-outputs");

    assert!(folder.run(&format!("{line} --keep-outputs")).stderr.is_empty());
    let part = folder.json("overview part.tflite");
    let names: Vec<_> = part["outputs"].as_array().unwrap().iter().map(|port| &port["name"]).collect();
    assert_eq!(names, ["scores", "state"]);
}
