//! Costs, as the command gives them.

use crate::support::Folder;
use serde_json::json;

/// For each of the batch: 4×4×4 results of 27 taps, 768 bytes in, and 256 bytes after each operator.
const MODEL: &str = "
    in image: f32[?,8,8,3]
    const filter: f32[4,3,3,3] = random
    conv = CONV_2D(image, filter, [0.1,0.2,0.3,0.4]) stride=2
    @relu = RELU(conv)
    out @relu";

#[test]
fn inspect_gives_the_totals_at_any_size() {
    let folder = Folder::with(MODEL);
    assert_eq!(
        folder.json("inspect model.tflite")["cost"],
        json!({"macs": "1728 * N", "parameters": 112, "peak_activation_bytes": "1024 * N", "notes": []})
    );
    let text = folder.text("inspect model.tflite --input image=1000x8x8x3");
    assert!(text.contains("1,728,000 MACs, 112 parameters, 1,024,000 activation bytes"), "{text}");
}

#[test]
fn cost_lists_each_operator() {
    let folder = Folder::with(MODEL);
    assert_eq!(
        folder.text("cost model.tflite --csv --input image=1x8x8x3"),
        "index,op,name,macs,flops,parameters,parameter_bytes,written_bytes,live_bytes,left_out\r\n\
         0,\"CONV_2D\",\"conv\",1728,3456,112,448,256,1024,false\r\n\
         1,\"RELU\",\"'@relu\",0,0,0,0,256,512,false\r\n"
    );
    let costs = folder.json("cost model.tflite");
    assert_eq!(costs["total"]["written_bytes"], "512 * N");
    assert_eq!(costs["operators"][0]["flops"], "3456 * N");
    assert_eq!(costs["types"][1]["count"], 1);
    assert!(folder.text("cost model.tflite").contains("Peak activation bytes  1024 * N"));
    folder.fails("--json cost model.tflite --csv", 2, "cannot be used together");
    folder.fails("cost model.tflite --subgraph 1", 2, "no subgraph 1");
}

#[test]
fn a_step_says_what_it_saved() {
    let folder = Folder::with(MODEL);
    assert_eq!(
        folder.json("optimize model.tflite -o out.tflite")["steps"][0]["saved"],
        json!({"operators": 1, "macs": 0, "parameters": 0, "written_bytes": "256 * N"})
    );
    assert!(folder.text("optimize model.tflite -o out.tflite").contains("1 operator, 256 * N bytes written"));
}
