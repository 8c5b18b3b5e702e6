//! Edges, and the shapes on them.

use super::pen::{Anchor, Font, Pen, Stroke};
use super::{Pane, Placed, grown, palette};
use crate::view::layout::Rect;
use crate::view::scene::columns::{SceneKind, SceneStatus};

const ARROW_LENGTH: i32 = 7;
/// A lane may be millions of pixels long, and is cut this far out of view.
const MAX_OVERHANG: i32 = 2000;

/// Later strokes lie on top. Square caps close the hairline between the pieces of one edge.
const STROKES: [(SceneStatus, Stroke); 3] = [
    (
        SceneStatus::Same,
        Stroke { colour: palette::LINE, attributes: " stroke-width=\"1.2\" stroke-linecap=\"square\"" },
    ),
    (
        SceneStatus::Removed,
        Stroke { colour: palette::REMOVED, attributes: " stroke-width=\"1.4\" stroke-dasharray=\"5 3\"" },
    ),
    (
        SceneStatus::Added,
        Stroke { colour: palette::ADDED, attributes: " stroke-width=\"2\" stroke-linecap=\"square\"" },
    ),
];

impl Pane<'_> {
    pub(super) fn draw_edges(&self, pen: &mut Pen) {
        for (status, stroke) in STROKES {
            for (edge, curve) in self.scene.edge_curves.0.as_chunks().0.iter().enumerate() {
                if let Some(look) =
                    self.look(&self.scene.edge_looks, edge).filter(|look| look.status == status)
                {
                    self.draw_edge(pen, curve, stroke, look.kind == SceneKind::Arrow);
                }
            }
        }
    }

    fn draw_edge(
        &self,
        pen: &mut Pen,
        &[x0, y0, top, bottom, x1, y1]: &[i32; 6],
        stroke: Stroke,
        has_arrow: bool,
    ) {
        let (x0, x1) = (x0 - self.view.x, x1 - self.view.x);
        let near = |y: i32| (y - self.view.y).max(-MAX_OVERHANG).min(self.view.height + MAX_OVERHANG);
        let [y0, top, bottom, y1] = [y0, top, bottom, y1].map(near);
        // In a damaged model, an edge may run upwards.
        let (highest, lowest) = (y0.min(y1).min(top), y0.max(y1).max(bottom));
        if !self.shows(Rect { x: x0.min(x1), y: highest, width: (x1 - x0).abs(), height: lowest - highest }) {
            return;
        }
        pen.svg += &format!("<path d=\"M{x0} {y0}");
        if x0 != x1 {
            let middle = (top + bottom) / 2;
            pen.svg += &format!("V{top}C{x0} {middle} {x1} {middle} {x1} {bottom}");
        }
        pen.svg += &format!("V{}\"", if has_arrow { y1 - ARROW_LENGTH + 1 } else { y1 });
        pen.paint(None, Some(stroke));
        if has_arrow {
            pen.svg += &format!("<path d=\"M{x1} {y1}l-3.5-{ARROW_LENGTH}h7z\"");
            pen.paint(Some(stroke.colour), None);
        }
    }

    pub(super) fn draw_labels(&self, pen: &mut Pen) {
        let scene = self.scene;
        for Placed { index, rect, look } in self.boxes_in_view(&scene.label_boxes, &scene.label_looks) {
            let text = self.string(&scene.label_texts, index);
            let attributes = if look.kind == SceneKind::Repeated { " font-style=\"italic\"" } else { "" };
            let font = Font { attributes, ..Font::plain(scene.metrics.text_size) };
            let mut colour = palette::of_kind(look.kind);
            if look.status == SceneStatus::Changed {
                let frame = grown(Rect { width: font.width(text).min(rect.width), ..rect }, 3, 1);
                pen.rect(frame, 4, palette::CHANGED_SOFT, Stroke::thin(palette::CHANGED));
                colour = palette::TEXT;
            }
            pen.text(text, rect, Anchor::Start, font, colour);
        }
    }
}
