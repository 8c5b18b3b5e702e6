use super::*;
use crate::schema::Value;

#[test]
fn labels_go_only_if_the_number_of_classes_changes() {
    for (old, new, labels, are_kept) in [
        ("1,3", "4,3", "a\nb\nc", true),
        ("1,3", "1,5", "a\nb\nc", false),
        ("1,1", "1,5", "a", false),
        ("1", "4", "a", true),
        ("3", "5", "a\nb\nc", false),
        ("1,8,8,3", "1,6,6,3", "a\nb\nc", true),
        ("1,8,8,3", "1,3,3,5", "a\nb\nc", false),
        ("1,3,8,8", "1,3,6,6", "a\nb\nc", true),
    ] {
        let model = with_labels(&opened(&format!("in x: f32[{old}]; y = NEG(x); out y")), "a.txt", labels);
        let flags = format!("--resize x={new}");
        let resized = after(&model, &flags);
        let is_listed = entries(&resized, "output")[0]["associated_files"][0].is_object();
        let is_told = warnings(&model, &flags).contains("another number of classes now, so it loses");
        let kept = [is_listed, !files(&resized).is_empty(), !is_told];
        assert_eq!(kept, [are_kept; 3], "from {old} to {new}");
    }
}

#[test]
fn a_detectors_anchors_allow_no_other_size_but_another_batch() {
    let model = described(&opened("in x: f32[1,8,8,3]; y = NEG(x); out y"), |document| {
        let mut anchors = table("CustomMetadata");
        set_text(&mut anchors, "name", "DETECTOR_METADATA");
        document.subgraph.set("custom_metadata", Value::Records(vec![anchors]));
    });
    let refusal = with_edits(reopened(&model), "--resize x=1,6,6,3", &[]).err().unwrap();
    assert!(refusal.contains("DETECTOR_METADATA holds anchors for the old one"), "{refusal}");
    assert_eq!(metadata(&after(&model, "--resize x=2,8,8,3")), metadata(&model));
}
