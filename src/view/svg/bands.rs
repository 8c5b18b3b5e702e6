//! Open groups: frames go under the graph, and titles over it.

use super::nodes::draw_fold_sign;
use super::pen::{Anchor, Font, Pen, Stroke};
use super::{Pane, REACH, at, palette};
use crate::view::layout::Rect;
use crate::view::scene::columns::Scene;

const CORNER: i32 = 7;
const INSET: i32 = 6;
const TITLE_HEIGHT: i32 = 20;
/// The room left of a title's text, for its minus sign.
const TITLE_INDENT: i32 = 22;
const TITLE_PADDING: i32 = 8;
const MAX_TITLE_WIDTH: i32 = 260;

/// The room that the frames take on either side of the graph.
pub fn room_beside(scene: &Scene) -> i32 {
    scene.band_depths.0.iter().max().map_or(0, |depth| INSET * (depth + 1))
}

impl Pane<'_> {
    /// Each visible band's index and frame, outer before inner.
    fn bands_in_view(&self) -> Vec<(usize, Rect)> {
        let frame = |(band, &[top, bottom]): (usize, &[i32; 2])| {
            self.look(&self.scene.band_looks, band)?;
            let inset = INSET * (at(&self.scene.band_depths, band) + 1);
            let top = (top - self.view.y).max(-REACH);
            let bottom = (bottom - self.view.y).min(self.view.height + REACH);
            let frame = Rect { x: inset, y: top, width: self.view.width - 2 * inset, height: bottom - top };
            (bottom > 0 && top < self.view.height && frame.width > 0).then_some((band, frame))
        };
        self.scene.band_spans.0.as_chunks().0.iter().enumerate().filter_map(frame).collect()
    }

    pub(super) fn draw_band_frames(&self, pen: &mut Pen) {
        for (band, frame) in self.bands_in_view() {
            let fill =
                if at(&self.scene.band_depths, band) % 2 == 0 { palette::BAND } else { palette::BACKGROUND };
            pen.rect(frame, CORNER, fill, Stroke::thin(palette::BAND_OUTLINE));
        }
    }

    /// The titles of groups that begin above the view line up along its top.
    pub(super) fn draw_band_titles(&self, pen: &mut Pen) {
        let font = Font::bold(self.scene.metrics.title_size);
        let mut lined_up = INSET;
        for (band, frame) in self.bands_in_view() {
            let title = self.string(&self.scene.band_titles, band);
            let is_cut_off = frame.y < 0;
            if is_cut_off && frame.bottom() < 2 * TITLE_HEIGHT {
                continue;
            }
            let (x, y) = if is_cut_off { (lined_up + 2, 2) } else { (frame.x + 2, frame.y + 2) };
            let width = font.width(title).min(MAX_TITLE_WIDTH);
            let tab = Rect { x, y, width: TITLE_INDENT + width + TITLE_PADDING, height: TITLE_HEIGHT };
            pen.rect(tab, 5, palette::GROUP, None);
            draw_fold_sign(pen, x + TITLE_INDENT / 2 + 1, y + TITLE_HEIGHT / 2, true);
            pen.text(title, Rect { x: x + TITLE_INDENT, width, ..tab }, Anchor::Start, font, palette::TEXT);
            if is_cut_off {
                lined_up += tab.width + INSET;
            }
        }
    }
}
