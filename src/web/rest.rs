//! The page gets the core in two parts, which `scripts/bindgen/split.rs` makes. This is how the first asks for the rest.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = loadRestOfCore)]
    fn ask_worker();
}

#[wasm_bindgen(js_name = loadRest)]
pub fn load_rest() {
    ask_worker();
}
