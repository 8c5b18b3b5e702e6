//! Writes SVG elements. Styles are attributes, since editors and a Content-Security-Policy may ignore a style sheet.

use super::palette::Colour;
use crate::view::layout::Rect;
use crate::view::scene::strings::char_width;

/// As on the canvas, text is narrowed to this percentage of its width before it is cut.
const MIN_SQUEEZE: i32 = 86;

pub struct Pen {
    pub svg: String,
    pub is_dark: bool,
}

#[derive(Clone, Copy)]
pub struct Stroke {
    pub colour: Colour,
    /// The SVG attributes for its width and any dashes.
    pub attributes: &'static str,
}

impl Stroke {
    pub fn thin(colour: Colour) -> Option<Stroke> {
        Some(Stroke { colour, attributes: "" })
    }
}

#[derive(Clone, Copy)]
pub struct Font {
    pub size: i32,
    pub attributes: &'static str,
    /// The size to estimate a text's width with, which is larger for bold text.
    pub width_size: i32,
}

impl Font {
    pub fn plain(size: i32) -> Font {
        Font { size, attributes: "", width_size: size }
    }

    pub fn bold(size: i32) -> Font {
        Font { size, attributes: " font-weight=\"bold\"", width_size: size + 1 }
    }

    pub fn width(self, text: &str) -> i32 {
        let hundredths = text.chars().map(char_width).fold(0, i32::saturating_add);
        hundredths.saturating_mul(self.width_size) / 100
    }
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Pen {
    pub fn colour(&mut self, attribute: &str, colour: Colour) {
        let value = colour.0[usize::from(self.is_dark)];
        self.svg += &format!(" {attribute}=\"#{value:06x}\"");
    }

    /// Ends an element that has been begun. Without a colour, it is not filled.
    pub fn paint(&mut self, fill: Option<Colour>, stroke: Option<Stroke>) {
        match fill {
            Some(colour) => self.colour("fill", colour),
            None => self.svg += " fill=\"none\"",
        }
        if let Some(Stroke { colour, attributes }) = stroke {
            self.colour("stroke", colour);
            self.svg += attributes;
        }
        self.svg += "/>\n";
    }

    pub fn rect(
        &mut self,
        Rect { x, y, width, height }: Rect,
        corner: i32,
        fill: Colour,
        stroke: Option<Stroke>,
    ) {
        // An outline runs along the middle of the outermost pixels.
        let inset = if stroke.is_some() { 0.5 } else { 0.0 };
        let (x, y) = (f64::from(x) + inset, f64::from(y) + inset);
        let [width, height] = [width, height].map(|size| size - i32::from(stroke.is_some()));
        self.svg +=
            &format!("<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"{corner}\"");
        self.paint(Some(fill), stroke);
    }

    /// A card's header or footer, with two round corners. It reaches down from `y`, or up if `height` is negative.
    pub fn cap(&mut self, Rect { x, y, width, height }: Rect, corner: i32, fill: Colour) {
        let (bend, sweep) = (corner * height.signum(), u8::from(height > 0));
        let (foot, side, across) = (y + height, height - bend, width - 2 * corner);
        self.svg += &format!(
            "<path d=\"M{x} {foot}v{}a{corner} {corner} 0 0 {sweep} {corner} {}h{across}\
             a{corner} {corner} 0 0 {sweep} {corner} {bend}v{side}z\"",
            -side, -bend
        );
        self.paint(Some(fill), None);
    }

    /// Writes one line of text, in the middle of the height of `room`, narrowed or cut to its width.
    pub fn text(&mut self, text: &str, room: Rect, anchor: Anchor, font: Font, colour: Colour) {
        if text.is_empty() || room.width <= 0 {
            return;
        }
        let (x, anchor) = match anchor {
            Anchor::Start => (room.x, ""),
            Anchor::Middle => (room.x + room.width / 2, " text-anchor=\"middle\""),
            Anchor::End => (room.x + room.width, " text-anchor=\"end\""),
        };
        let (y, Font { size, attributes, .. }) = (room.y + (room.height + 1) / 2 + baseline_drop(font), font);
        self.svg += &format!("<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\"{attributes}{anchor}");
        self.colour("fill", colour);
        let (width, mut left) = (font.width(text), room.width * 100 / MIN_SQUEEZE * 100);
        if width > room.width {
            self.svg += &format!(" textLength=\"{}\" lengthAdjust=\"spacingAndGlyphs\"", room.width);
        }
        self.svg.push('>');
        let is_cut = width > left / 100;
        for c in text.chars() {
            left -= char_width(c) * font.width_size;
            if is_cut && left < char_width('…') * font.width_size {
                self.svg.push('…');
                break;
            }
            self.letter(c);
        }
        self.svg += "</text>\n";
    }

    fn letter(&mut self, c: char) {
        match c {
            '&' => self.svg += "&amp;",
            '<' => self.svg += "&lt;",
            '>' => self.svg += "&gt;",
            '\t' | '\n' | '\r' => self.svg.push(' '),
            // XML has no way to hold most of these, and the last two ranges would reorder the text.
            '\0'..='\x1f'
            | '\x7f'..='\u{9f}'
            | '\u{fffe}'
            | '\u{ffff}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                self.svg.push(char::REPLACEMENT_CHARACTER);
            }
            _ => self.svg.push(c),
        }
    }
}

/// The distance from the middle of a line to its baseline. Few editors know `dominant-baseline`.
fn baseline_drop(font: Font) -> i32 {
    (font.size + 1) / 3
}
