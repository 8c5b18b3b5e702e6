//! Which part of a scene a picture shows. No card or label is ever cut in two.

use super::bands;
use crate::view::layout::Rect;
use crate::view::scene::columns::Scene;

pub const MARGIN: i32 = 24;
/// A picture is at least this wide, to leave room for the titles of panes and groups.
const MIN_WIDTH: i32 = 280;
/// In a wide graph, each box that is taken in may bring the border onto another.
const MAX_WIDENINGS: usize = 3;

#[derive(Clone, Copy)]
pub struct Crop {
    /// Only the boxes that lie wholly in this rectangle are drawn.
    pub content: Rect,
    /// The content with a margin, across which edges lead out of the picture.
    pub view: Rect,
}

impl Crop {
    /// `clip` is `left, top, right, bottom`. It loses the empty space around the graph, and grows to hold what it
    /// touches.
    pub fn of(scene: &Scene, clip: Option<&[i32]>) -> Crop {
        let mut content = Rect { x: 0, y: 0, width: scene.width, height: scene.height };
        if let Some(&[left, top, right, bottom]) = clip {
            let [left, right] = [left, right].map(|x| x.max(0).min(scene.width));
            let [top, bottom] = [top, bottom].map(|y| y.max(0).min(scene.height));
            content = Rect { x: left, y: top, width: (right - left).max(0), height: (bottom - top).max(0) };
            for _ in 0..MAX_WIDENINGS {
                let boxes = [&scene.node_boxes, &scene.label_boxes]
                    .into_iter()
                    .flat_map(|boxes| boxes.0.as_chunks().0);
                let boxes = boxes.map(|&[x, y, width, height]| Rect { x, y, width, height });
                content = boxes.filter(|rect| rect.overlaps(&content)).fold(content, Rect::enclosing);
            }
        }
        let side = MARGIN + bands::room_beside(scene);
        let width = (content.width + 2 * side).max(MIN_WIDTH);
        let x = content.x - (width - content.width) / 2;
        Crop { content, view: Rect { x, y: content.y - MARGIN, width, height: content.height + 2 * MARGIN } }
    }
}
