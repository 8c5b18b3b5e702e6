//! Seeded mutations of sound inputs, for each target.

use super::*;

fn mutations(original: &[u8], count: usize, bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(original.len() as u64);
    (0..count).map(move |_| {
        let mut mutated = original.to_vec();
        for _ in 0..random.usize(1..4) {
            mutated[random.usize(..original.len())] = bytes[random.usize(..bytes.len())];
        }
        mutated
    })
}

#[test]
fn mutated_examples_of_every_pass_go_through_everything() {
    let mut opened = 0;
    for pass in crate::passes::catalog() {
        let original = crate::assemble(pass.example).unwrap();
        opened += mutations(&original, 8, &[0, 1, 2, 3, 7, 127, 255]).filter(|bytes| file(bytes)).count();
    }
    assert!(opened > 100, "only {opened} got past the reader");
}

#[test]
fn mutated_bundles_are_shown_and_saved_back() {
    let mut opened = 0;
    for original in crate::format::bundle::tests::one_of_each_kind() {
        assert!(file(&original));
        for bytes in mutations(&original, 60, &[0, 1, 2, 8, 10, 127, 255]) {
            opened += Inspector::open(bytes).map(|model| look_into_bundle(&model)).iter().count();
        }
    }
    assert!(opened > 100, "only {opened} got past the reader");
}

#[test]
#[cfg(not(target_arch = "wasm32"))]
fn mutated_input_files_are_refused_or_fed() {
    for original in crate::feed::tests::files::one_of_each_kind() {
        assert!(feed(&original));
        mutations(&original, 12, b"\0\x01\x02\x07 1,(").for_each(|bytes| _ = feed(&bytes));
    }
}

#[test]
fn mutated_edits_are_refused_or_work() {
    for lines in EDITS.lines().collect::<Vec<_>>().chunks(4).map(|lines| lines.join("\n")) {
        mutations(lines.as_bytes(), 5, b"0129,-=[]e").for_each(|bytes| edits(&bytes));
    }
}

#[test]
fn mutated_shapes_rules_and_options_are_refused_or_work() {
    mutations(b"N, 2147483647, H, 3", 40, b"0129,x-? N").for_each(|bytes| shape(&bytes));
    let rule = br#"{"version": 1, "operators": [{"name": "Op", "outputs": [{"shape": ["inputs[0].shape[0] * 2", 4]}]}]}"#;
    sample().add_rules(rule).unwrap();
    mutations(rule, 100, b"019-+*/%[]( ").for_each(|bytes| rules(&bytes));
    let options = b"a\0\x01\x03\x01\x01\x01\x07\x04\x02\x24\x01";
    assert!(crate::schema::flex::decode(options).is_some());
    mutations(options, 2000, &Vec::from_iter(0..=255)).for_each(|bytes| flexbuffers(&bytes));
}
