use tsify::Ts;
use wasm_bindgen::prelude::*;

use super::Refusal;
use crate::view::scene::{Scene, SvgOptions};

/// The page hands back the scene that it shows, so any scene can be exported, and none is laid out again.
#[wasm_bindgen(unchecked_return_type = "Uint8Array<ArrayBuffer>")]
pub fn svg(scene: Ts<Scene>, options: Ts<SvgOptions>) -> Result<Vec<u8>, Refusal> {
    Ok(scene.to_rust()?.to_svg(&options.to_rust()?).text.into_bytes())
}
