//! The cost table for a spreadsheet.

use super::table::{CostTable, MEASURES};
use crate::analysis::dimension::Dimension;
use crate::schema::printable;

impl CostTable {
    /// A line for each operator. An unknown figure is an empty cell.
    pub fn csv(&self) -> String {
        let cell = |figure: &Dimension| match figure {
            Dimension::Size(number) => number.to_string(),
            Dimension::Expression(text) => text_cell(text),
            Dimension::Unknown => String::new(),
        };
        let figures: Vec<_> = self.figures.iter().map(cell).collect();
        let mut csv = format!("index,op,name,{},left_out\r\n", MEASURES.join(","));
        for (index, (kind, name, cells)) in self.operators().enumerate() {
            csv += &format!("{index},{},{},", text_cell(&kind.title), text_cell(name));
            for &cell in cells {
                csv += &figures[cell];
                csv.push(',');
            }
            csv += if kind.is_left_out { "true\r\n" } else { "false\r\n" };
        }
        csv
    }
}

/// A cell of text: quoted, on one line, and with an apostrophe before what a spreadsheet would take for a formula.
fn text_cell(text: &str) -> String {
    let mut cell = String::from('"');
    // A spreadsheet that splits at semicolons starts a cell after each, whatever the quotes say.
    let mut is_at_start = true;
    for c in printable(text).chars() {
        match c {
            '=' | '+' | '-' | '@' | '＝' | '＋' | '－' | '＠' if is_at_start => cell.push('\''),
            '"' => cell.push('"'),
            _ => {}
        }
        cell.push(c);
        is_at_start = c == ';' || is_at_start && (c == '"' || c.is_whitespace());
    }
    cell + "\""
}

#[cfg(test)]
mod tests {
    use super::text_cell;

    #[test]
    fn text_stays_text() {
        assert_eq!(text_cell("a,\"b\"-c"), r#""a,""b""-c""#);
        assert_eq!(text_cell("a\r\nb\u{1b}"), r#""a\r\nb\u{1b}""#);
        assert_eq!(text_cell("=1+1"), r#""'=1+1""#);
        assert_eq!(text_cell(" @a;-b"), r#"" '@a;'-b""#);
    }
}
