use crate::support::{Folder, shape_of};

const MODEL: &str = "in a: f32[1,4]; in b: f32[1,4]; const s: i32[2] = 2 2
    d = SUB(a, b); r = RESHAPE(d, s); y = ADD(r, r); out y, d";

#[test]
fn edits_follow_their_flags_order_and_keep_the_models_names() {
    let folder = Folder::with(MODEL);
    let report = folder
        .json("edit model.tflite -o out.tflite --rename a=b --set s=4,1 --rename b=a --order-outputs d,y");
    let kinds: Vec<_> = report["steps"].as_array().unwrap().iter().map(|step| &step["edit"]).collect();
    assert_eq!(kinds, ["rename", "set", "rename", "order-outputs"]);
    let saved = folder.json("inspect out.tflite --strict");
    let graph = &saved["subgraphs"][0];
    let name = |side: &str, position: usize| {
        &graph["tensors"][graph[side][position].as_u64().unwrap() as usize]["name"]
    };
    assert_eq!([name("inputs", 0), name("inputs", 1), name("outputs", 0)], ["b", "a", "d"]);
    assert_eq!(*shape_of(&saved, "y"), serde_json::json!([4, 1]));
}

#[test]
fn without_edits_it_saves_as_without_passes() {
    let folder = Folder::with(MODEL);
    folder.text("edit model.tflite -o edited.tflite");
    folder.text("optimize model.tflite -o plain.tflite --passes none");
    assert_eq!(folder.read("edited.tflite"), folder.read("plain.tflite"));
}

#[test]
fn a_wrong_edit_writes_nothing() {
    let folder = Folder::with(MODEL);
    let before = folder.read("model.tflite");
    for (flags, cause) in [
        ("--rename a=c --port-type c=int8", r#"--port-type c=int8: A name means the one in the original"#),
        ("--port-type c=int8", r#"The model has no input or output "c""#),
        ("--port-type a=int7", "float32|int8|uint8"),
        ("--rename a=b", r#""b""#),
        ("--input a=2x4 --remove-input a=0", "an edit removes it"),
        ("--replace s=absent.npy", "absent.npy"),
        ("--set s=3,2", "The edits break the model. RESHAPE"),
    ] {
        folder.fails(&format!("edit model.tflite -o model.tflite {flags}"), 2, cause);
    }
    assert_eq!((folder.names(), folder.read("model.tflite")), (vec!["model.tflite".into()], before));
}

#[test]
fn a_device_that_an_edit_harms_is_named() {
    let folder = Folder::with("in x: f32[1,4,4,1]; y = RESIZE_BILINEAR(x, [8,8]); z = ADD(y, y); out z");
    let output = folder.run("edit model.tflite -o out.tflite --option z.fused_activation_function=SIGN_BIT");
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("After the edits, XNNPACK would leave"), "{message}");
}
