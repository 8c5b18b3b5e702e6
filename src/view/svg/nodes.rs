//! The cards of operators, tensors and closed groups, with what a step did to them.

use super::palette::{self, Colour};
use super::pen::{Anchor, Font, Pen, Stroke};
use super::{Pane, Placed, at, grown};
use crate::view::layout::Rect;
use crate::view::scene::columns::{SceneKind, SceneStatus};

const CORNER: i32 = 6;
const HALO: i32 = 4;
const BADGE_RADIUS: i32 = 8;
const ROW_GAP: i32 = 8;
/// The distance from a card's side to the tint behind a changed row.
const ROW_INSET: i32 = 3;
/// How far each sheet of a closed group sticks out, the lowest first.
const SHEETS: [i32; 3] = [6, 3, 0];
const SIGN_ROOM: i32 = 11;

impl Placed {
    fn is_tensor(&self) -> bool {
        matches!(self.look.kind, SceneKind::Input | SceneKind::Output | SceneKind::Constant)
    }

    fn corner(&self) -> i32 {
        if self.is_tensor() { self.rect.height / 2 } else { CORNER }
    }
}

/// The outline of a removed, added or changed card. It is drawn before the edges, to leave their arrowheads whole.
pub fn draw_halo(pen: &mut Pen, node: &Placed) {
    let Some((colour, soft, _)) = palette::of_status(node.look.status) else { return };
    let attributes = match node.look.status {
        SceneStatus::Removed => " stroke-width=\"1.5\" stroke-dasharray=\"5 3\"",
        _ => " stroke-width=\"1.5\"",
    };
    pen.rect(
        grown(node.rect, HALO + 1, HALO + 1),
        node.corner() + HALO,
        soft,
        Some(Stroke { colour, attributes }),
    );
}

/// A minus for an open group, and a plus for a closed one.
pub fn draw_fold_sign(pen: &mut Pen, x: i32, y: i32, is_open: bool) {
    pen.svg += &format!("<path d=\"M{} {y}h8{}\"", x - 4, if is_open { "" } else { "m-4-4v8" });
    pen.paint(None, Some(Stroke { colour: palette::SELECTED, attributes: " stroke-width=\"1.5\"" }));
}

impl Pane<'_> {
    pub(super) fn draw_node(&self, pen: &mut Pen, node: &Placed) {
        let (&Placed { index, rect, look }, metrics) = (node, &self.scene.metrics);
        let is_group = look.kind == SceneKind::Group;
        let footer = self.string(&self.scene.node_footers, index);
        let header = Rect { height: metrics.header_height, ..rect };
        pen.svg += "<g>\n";
        if is_group {
            draw_sheets(pen, rect, header);
        } else if rect.height == header.height {
            let outline = Stroke::thin(palette::LINE).filter(|_| node.is_tensor());
            pen.rect(rect, node.corner(), palette::of_kind(look.kind), outline);
        } else {
            pen.rect(rect, CORNER, palette::CARD, Stroke::thin(palette::OUTLINE));
            pen.cap(header, CORNER, palette::of_kind(look.kind));
            if !footer.is_empty() {
                let foot = Rect { y: rect.bottom(), height: -metrics.footer_height, ..rect };
                pen.cap(foot, CORNER, palette::ACTIVATION);
            }
        }

        let inner = grown(header, -metrics.padding, 0);
        let indent = if is_group { SIGN_ROOM } else { 0 };
        let room = Rect { x: inner.x + indent, width: inner.width - indent, ..inner };
        let colour = if is_group || node.is_tensor() { palette::TEXT } else { palette::ON_HEADER };
        // The box has room for the title and its padding, which the sign of a group may take.
        let font = Font { width_size: metrics.title_size, ..Font::bold(metrics.title_size) };
        pen.text(self.string(&self.scene.node_titles, index), room, Anchor::Middle, font, colour);
        self.draw_rows(
            pen,
            index,
            Rect { y: header.bottom() + metrics.row_margin, height: metrics.row_height, ..inner },
        );
        let room =
            Rect { y: rect.bottom() - metrics.footer_height - 1, height: metrics.footer_height, ..inner };
        let colour = if is_group { palette::MUTED } else { palette::ON_HEADER };
        pen.text(footer, room, Anchor::Middle, Font::plain(metrics.text_size), colour);

        if let Some((colour, _, sign)) = palette::of_status(look.status) {
            self.draw_badge(pen, rect.x - 3, rect.y - 3, sign, colour);
        }
        if look.kind == SceneKind::Unknown {
            self.draw_badge(pen, rect.x + rect.width, rect.y, "?", palette::CHANGED);
        }
        pen.svg += "</g>\n";
    }

    fn draw_rows(&self, pen: &mut Pen, node: usize, mut room: Rect) {
        let (scene, font) = (self.scene, Font::plain(self.scene.metrics.text_size));
        let first = node.checked_sub(1).map_or(0, |before| at(&scene.node_row_ends, before));
        for row in first as usize..at(&scene.node_row_ends, node) as usize {
            let (name, value) = (self.string(&scene.row_names, row), self.string(&scene.row_values, row));
            if at(&scene.row_changes, row) != 0 {
                pen.rect(grown(room, scene.metrics.padding - ROW_INSET, 0), 3, palette::CHANGED_SOFT, None);
            }
            // The name and the value share the row in proportion to their widths.
            let width =
                (room.width - ROW_GAP) * font.width(name) / (font.width(name) + font.width(value)).max(1);
            pen.text(name, Rect { width, ..room }, Anchor::Start, font, palette::MUTED);
            let rest = Rect { x: room.x + width + ROW_GAP, width: room.width - width - ROW_GAP, ..room };
            let colour = if at(&scene.row_callees, row) >= 0 { palette::SELECTED } else { palette::TEXT };
            pen.text(value, rest, Anchor::End, font, colour);
            room.y += room.height;
        }
    }

    fn draw_badge(&self, pen: &mut Pen, x: i32, y: i32, sign: &str, colour: Colour) {
        let room = grown(Rect { x, y, width: 0, height: 0 }, BADGE_RADIUS, BADGE_RADIUS);
        let rim = Stroke { colour: palette::BACKGROUND, attributes: " stroke-width=\"1.5\"" };
        pen.rect(room, BADGE_RADIUS, colour, Some(rim));
        pen.text(sign, room, Anchor::Middle, Font::bold(self.scene.metrics.title_size), palette::ON_STATUS);
    }
}

fn draw_sheets(pen: &mut Pen, rect: Rect, header: Rect) {
    for drop in SHEETS {
        let sheet = Rect { height: rect.height + drop, ..grown(rect, -drop * 3 / 2, 0) };
        let fill = if drop > 0 { palette::GROUP } else { palette::CARD };
        pen.rect(sheet, CORNER, fill, Stroke::thin(palette::GROUP_OUTLINE));
    }
    pen.cap(grown(header, -1, -1), CORNER - 1, palette::GROUP);
    draw_fold_sign(pen, rect.x + SIGN_ROOM + 1, rect.y + header.height / 2, false);
}
