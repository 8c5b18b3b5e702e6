use super::*;
use crate::edit::metadata::labels_file::read;

/// With `max_detections=5 max_classes_per_detection=2 num_classes=3`.
pub const DETECTOR: &str = "in b: f32[1,6,4]; in s: f32[1,6,4]; in a: f32[6,4]
    p, q, r, n = CUSTOM:TFLite_Detection_PostProcess(b, s, a) bytes=\
    6d61785f646574656374696f6e73006d61785f636c61737365735f7065725f646574656374696f6e\
    006e756d5f636c6173736573000327370f030103020503040404062401
    out p, q, r, n";

fn labels(bytes: &[u8], needed: usize) -> Result<String, String> {
    read(&bytes.to_vec().into(), Some(needed)).map(|file| file.labels.join("|"))
}

#[test]
fn files_as_people_save_them_read_like_a_clean_one() {
    let utf16: Vec<_> = "\u{feff}cat\r\ndog\r\nfox\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "cat\ndog\nfox",
        "\u{feff}cat\r\ndog\r\nfox\r\n\r\n \r\n",
        "cat\rdog\rfox\r\x1a",
        "\n cat\t\n\ndog\u{a0}\n\nfox\n",
        "\"cat\"\n\"dog\"\nfox\n",
        "0 cat\n1 dog\n2 fox\n",
        "1. cat\n2. dog\n3. fox\n",
        "2,fox\n0,\"cat\"\n1: dog\n",
    ];
    for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        assert_eq!(labels(bytes, 3).unwrap(), "cat|dog|fox", "{bytes:?}");
    }
}

#[test]
fn numbers_and_blanks_that_mean_something_stay() {
    for text in
        ["0|1|2", "1 star|2 stars|3 stars", "5 km|10 miles|20 m", "0.5|1.5|2.5", "|dog|fox", "[PAD]|a|[UNK]"]
    {
        assert_eq!(labels(text.replace('|', "\n").as_bytes(), 3).unwrap(), text);
    }
    assert_eq!(labels(b"0  cat\n3  fox\n", 4).unwrap(), "cat|???|???|fox");
    // This may lack the first class or the last, so it keeps its count and is refused for that.
    assert_eq!(labels(b"1 cat\n2 dog\n", 3).unwrap(), "1 cat|2 dog");
}

#[test]
fn what_is_no_list_of_labels_is_refused_with_its_cause() {
    let cases: [(&[u8], &str); 7] = [
        (b"cat\nm\xfcsli\nfox", "UTF-8, at line 2"),
        (b"c\0a\0t\0", "UTF-8, at line 1"),
        (b" \n\n", "no labels"),
        (b"{0: 'cat',\n 1: 'dog',\n 2: 'fox'}", "JSON"),
        (b"cat,dog,fox", "has 1 label, but \"y\" has 3 classes. Put each label on a line"),
        (
            b"cat\ndog\n\n",
            "has 2 labels, but \"y\" has 3 classes. If the model's first class is the background",
        ),
        (b"name\ncat\ndog\nfox", "has 4 labels, but \"y\" has 3 classes. If the first line, \"name\""),
    ];
    for (bytes, cause) in cases {
        let refusal = with_edits(opened(PICTURE), "--labels y=a.txt", bytes).err().unwrap();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn mutated_files_never_break_a_line() {
    let (mut random, alphabet) = (fastrand::Rng::with_seed(1), b"0129 \n\r\t\",:.[}\xff\xfe\xc3\xa9a");
    for _ in 0..2000 {
        let mut bytes = b"0 cat\n1,\"dog\"\n2: fox\n".to_vec();
        (0..3).for_each(|_| bytes[random.usize(..21)] = alphabet[random.usize(..alphabet.len())]);
        assert!(!labels(&bytes, 3).unwrap_or_default().contains(['\n', '\r']));
    }
}

#[test]
fn labels_replace_their_own_file_and_no_other() {
    let model = after(&opened(PICTURE), "--labels y=a.txt --labels z=a.txt");
    assert_eq!(files(&model), ["a.txt: cat\ndog\nfox\n", "a_2.txt: cat\ndog\nfox\n"]);
    let relabelled = |flags| files(&reopened(&with_edits(reopened(&model), flags, b"1\n2\n3").unwrap()));
    assert_eq!(relabelled("--labels y=a.txt"), ["a_2.txt: cat\ndog\nfox\n", "a.txt: 1\n2\n3\n"]);
    assert_eq!(relabelled("--labels z=b.txt"), ["a.txt: cat\ndog\nfox\n", "b.txt: 1\n2\n3\n"]);
}

#[test]
fn outputs_that_hold_classes_get_labels_for_their_values() {
    let outputs = entries(&after(&opened(DETECTOR), "--labels q=a.txt"), "output");
    assert_eq!(outputs[1]["associated_files"][0]["type"], "TENSOR_VALUE_LABELS");
    assert_eq!(outputs[0]["content"]["content_properties"]["index"], json!([1, 0, 3, 2]));
    assert_eq!(names(outputs), ["location", "category", "score", "number of detections"]);
    let refusal = with_edits(opened(DETECTOR), "--labels r=a.txt", PETS).err().unwrap();
    assert!(refusal.contains("Labels go on its classes, \"q\""), "{refusal}");

    let segmenter = opened("in x: f32[1,8,8,3]; s = NEG(x); m = ARG_MAX(s, -1) output_type=INT32; out s, m");
    let outputs = entries(&after(&segmenter, "--labels s=a.txt --labels m=b.txt"), "output");
    assert_eq!(outputs[0]["content"]["range"], json!({"min": 1, "max": 2}));
    assert_eq!(outputs[1]["associated_files"][0]["type"], "TENSOR_VALUE_LABELS");
    assert!(with_edits(segmenter, "--labels m=a.txt", b"a").err().unwrap().contains("has 3 classes"));
}

#[test]
fn translations_stay_if_they_have_as_many_labels() {
    let mut model = opened(PICTURE);
    for (name, text) in
        [("en.txt", "1\n2\n3"), ("de.txt", "Katze\r\nHund\r\nFuchs\r\n\r\n"), ("fr.txt", "chat")]
    {
        model = with_labels(&model, name, text);
    }
    let relabelled = after(&model, "--labels y=a.txt");
    assert_eq!(names(entries(&relabelled, "output")[0]["associated_files"].clone()), ["a.txt", "de.txt"]);
    assert_eq!(files(&relabelled), ["de.txt: Katze\r\nHund\r\nFuchs\r\n\r\n", "a.txt: cat\ndog\nfox\n"]);
    let told = warnings(&model, "--labels y=a.txt");
    assert!(told.contains("\"de.txt\" stay") && told.contains("\"fr.txt\" were removed"), "{told}");
}
