//! A scene as a standalone SVG file that looks like the page's canvas, which `www/canvas/paint/` draws.

mod bands;
mod crop;
mod edges;
mod nodes;
mod palette;
mod pen;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::scene::columns::{Scene, SceneColumn, SceneLook, SceneMode, ScenePane};
use crate::view::layout::Rect;
use crop::Crop;
use palette::{BACKGROUND, BAND_OUTLINE, MUTED};
use pen::{Anchor, Font, Pen};

/// Text cannot be measured here. These fonts share their widths, which the boxes have room for.
const FONTS: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";
const TITLES_HEIGHT: i32 = 28;
/// How far outlines and badges reach out of a box.
const REACH: i32 = 16;

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct SvgOptions {
    /// The titles above the two panes.
    pub titles: Vec<String>,
    /// `left, top, right, bottom` in the scene, or nothing for all of it.
    pub clip: Option<Vec<i32>>,
    pub is_dark: bool,
}

/// It serializes as its size alone.
#[derive(Serialize)]
pub struct Svg {
    #[serde(skip)]
    pub text: String,
    pub width: i32,
    pub height: i32,
}

impl Scene {
    pub fn to_svg(&self, options: &SvgOptions) -> Svg {
        let sides: &[_] = match self.mode {
            SceneMode::Single => &[ScenePane::After],
            _ => &[ScenePane::Before, ScenePane::After],
        };
        let Crop { content, view } = Crop::of(self, options.clip.as_deref());
        let top = if options.titles.is_empty() { 0 } else { TITLES_HEIGHT };
        let (width, height) = (view.width * sides.len() as i32, top + view.height);
        let mut pen = Pen { svg: String::new(), is_dark: options.is_dark };
        pen.svg += &format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"{FONTS}\">\n"
        );
        pen.rect(Rect { x: 0, y: 0, width, height }, 0, BACKGROUND, None);
        for (index, &side) in sides.iter().enumerate() {
            let x = index as i32 * view.width;
            // An inner `svg` clips what it holds.
            pen.svg +=
                &format!("<svg x=\"{x}\" y=\"{top}\" width=\"{}\" height=\"{}\">\n", view.width, view.height);
            Pane { scene: self, side, content, view }.draw(&mut pen);
            pen.svg += "</svg>\n";
            if let Some(title) = options.titles.get(index) {
                let room = Rect { x: x + 8, y: 0, width: view.width - 16, height: top };
                pen.text(title, room, Anchor::Middle, Font::bold(self.metrics.title_size), MUTED);
                pen.rect(Rect { x, y: top - 1, width: view.width, height: 1 }, 0, BAND_OUTLINE, None);
            }
            if index > 0 {
                pen.rect(Rect { x, y: 0, width: 1, height }, 0, BAND_OUTLINE, None);
            }
        }
        Svg { text: pen.svg + "</svg>\n", width, height }
    }
}

/// One pane of the picture. Its coordinates count from the corner of `view`, since renderers keep too few digits
/// for a tall scene.
struct Pane<'a> {
    scene: &'a Scene,
    side: ScenePane,
    content: Rect,
    view: Rect,
}

impl Pane<'_> {
    fn draw(&self, pen: &mut Pen) {
        let nodes = self.boxes_in_view(&self.scene.node_boxes, &self.scene.node_looks);
        self.draw_band_frames(pen);
        nodes.iter().for_each(|node| nodes::draw_halo(pen, node));
        self.draw_edges(pen);
        self.draw_labels(pen);
        nodes.iter().for_each(|node| self.draw_node(pen, node));
        self.draw_band_titles(pen);
    }

    /// An item's look, or `None` if only the other pane has the item.
    fn look(&self, looks: &SceneColumn, index: usize) -> Option<SceneLook> {
        let look = *self.scene.looks.get(at(looks, index) as usize)?;
        (look.pane == ScenePane::Both || look.pane == self.side).then_some(look)
    }

    fn string(&self, texts: &SceneColumn, index: usize) -> &str {
        self.scene.strings.get(at(texts, index) as usize).map_or("", String::as_str)
    }

    fn shows(&self, Rect { x, y, width, height }: Rect) -> bool {
        x < self.view.width + REACH
            && y < self.view.height + REACH
            && x + width > -REACH
            && y + height > -REACH
    }

    fn boxes_in_view(&self, boxes: &SceneColumn, looks: &SceneColumn) -> Vec<Placed> {
        let place = |(index, &[x, y, width, height]): (usize, &[i32; 4])| {
            let is_whole = self.content.enclosing(Rect { x, y, width, height }) == self.content;
            let rect = Rect { x: x - self.view.x, y: y - self.view.y, width, height };
            Some(Placed { index, rect, look: self.look(looks, index).filter(|_| is_whole)? })
        };
        boxes.0.as_chunks().0.iter().enumerate().filter_map(place).collect()
    }
}

/// A node or a label.
struct Placed {
    index: usize,
    rect: Rect,
    look: SceneLook,
}

fn at(column: &SceneColumn, index: usize) -> i32 {
    column.0.get(index).copied().unwrap_or_default()
}

fn grown(Rect { x, y, width, height }: Rect, across: i32, down: i32) -> Rect {
    Rect { x: x - across, y: y - down, width: width + 2 * across, height: height + 2 * down }
}
