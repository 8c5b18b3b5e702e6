//! The header with TFLite Micro's operator resolver.

use crate::support::Folder;

const MODEL: &str = "in x: f32[200]; sum = ADD(x, x); y = RELU(sum); out y";

fn text_of(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}

#[test]
fn it_is_saved_beside_a_c_array_and_describes_that() {
    let folder = Folder::with(MODEL);
    folder.text("optimize model.tflite -o plain.cc");
    folder.text("optimize model.tflite -o plain.tflite --device micro");
    assert_eq!(folder.names(), ["model.tflite", "plain.cc", "plain.tflite"]);
    for (command, kept, gone) in
        [("optimize", "AddAdd", "AddRelu"), ("extract --from sum", "AddRelu", "AddAdd")]
    {
        folder.text(&format!("{command} model.tflite -o net.h --device micro"));
        let header = text_of(&folder, "net_resolver.h");
        assert!(header.contains(kept) && !header.contains(gone), "{header}");
        folder.text("fit net.h --device micro --header net.hpp");
        assert_eq!(text_of(&folder, "net.hpp"), header);
    }
}

#[test]
fn it_replaces_no_input_and_nothing_that_somebody_wrote() {
    let folder = Folder::with(MODEL);
    folder.write("net_resolver.h", b"// Mine");
    folder.fails("optimize model.tflite -o net.cc --device micro", 2, "which Fuselens did not write");
    assert_eq!(folder.names(), ["model.tflite", "net_resolver.h"]);
    folder.text("optimize model.tflite -o net_resolver.h");
    folder.fails("optimize net_resolver.h -o net.cc --device micro", 2, "which is an input");
    folder.fails("fit model.tflite --device micro --header model.tflite", 2, "which is an input");
    folder.fails("fit model.tflite --device gpu --header gpu.h", 2, "Only --device micro");
}

#[test]
fn its_namespace_is_not_the_name_of_the_array() {
    let folder = Folder::with(MODEL);
    folder.text("optimize model.tflite -o net-resolver.cc");
    folder.text("optimize net-resolver.cc -o net.cc --device micro");
    assert!(text_of(&folder, "net.cc").contains("g_net_resolver[]"));
    assert!(text_of(&folder, "net_resolver.h").contains("namespace g_net_resolver_2 {"));
}
