//! Values from metadata and custom options, as a tree that keeps its order.

use serde::{Serialize, Serializer};

/// Whole numbers up to this survive in a JSON reader's doubles.
const MAX_EXACT_INTEGER: u64 = 1 << 53;
const MAX_SHOWN_ITEMS: usize = 512;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Decoded {
    Nothing,
    Flag(bool),
    Int(i64),
    Float(f64),
    Text(String),
    List(Vec<Decoded>),
    #[serde(serialize_with = "as_map")]
    Fields(Vec<(String, Decoded)>),
}

/// A row of a tree, as people read it.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct OutlineRow {
    pub depth: usize,
    pub name: String,
    /// `None` if deeper rows follow.
    pub value: Option<String>,
}

impl Decoded {
    pub fn int(number: i64) -> Decoded {
        if number.unsigned_abs() <= MAX_EXACT_INTEGER {
            Decoded::Int(number)
        } else {
            Decoded::Text(number.to_string())
        }
    }

    /// A float32 with the digits that it needs, and not the noise that widening to float64 adds.
    pub fn float(number: f32) -> Decoded {
        let digits = format!("{number:?}");
        digits.parse().ok().filter(|_| number.is_finite()).map_or(Decoded::Text(digits), Decoded::Float)
    }

    /// A measure of its size: the number of values, plus the length of all names and texts.
    pub fn weight(&self) -> usize {
        1 + match self {
            Decoded::Text(text) => text.len(),
            Decoded::List(items) => items.iter().map(Decoded::weight).sum(),
            Decoded::Fields(fields) => fields.iter().map(|(name, value)| name.len() + value.weight()).sum(),
            _ => 0,
        }
    }

    pub fn rows(&self) -> Vec<OutlineRow> {
        let mut rows = Vec::new();
        self.add_rows(0, &mut rows);
        rows
    }

    /// Each value that fits a line, under the names that lead to it, such as `anchors.sizes`.
    pub fn paths(&self) -> Vec<(String, String)> {
        let (mut path, mut found) = (Vec::new(), Vec::new());
        for OutlineRow { depth, name, value } in self.rows() {
            path.truncate(depth);
            path.push(name);
            found.extend(value.map(|value| (path.join("."), value)));
        }
        found
    }

    fn add_rows(&self, depth: usize, rows: &mut Vec<OutlineRow>) {
        let mut add = |name: String, member: &Decoded| {
            let value = member.as_line();
            let is_branch = value.is_none();
            rows.push(OutlineRow { depth, name, value });
            if is_branch {
                member.add_rows(depth + 1, rows);
            }
        };
        match self {
            Decoded::Fields(fields) => fields.iter().for_each(|(name, member)| add(name.clone(), member)),
            Decoded::List(items) => match &items[..] {
                [only @ Decoded::Fields(_)] => only.add_rows(depth, rows),
                _ => items.iter().enumerate().for_each(|(index, item)| add(format!("[{index}]"), item)),
            },
            _ => add(String::new(), self),
        }
    }

    fn as_line(&self) -> Option<String> {
        Some(match self {
            Decoded::Nothing => "null".into(),
            Decoded::Flag(flag) => flag.to_string(),
            Decoded::Int(number) => number.to_string(),
            Decoded::Float(number) => format!("{number:?}"),
            Decoded::Text(text) => text.clone(),
            Decoded::Fields(fields) if fields.is_empty() => "{}".into(),
            Decoded::Fields(_) => return None,
            Decoded::List(items) if items.iter().any(|item| matches!(item, Decoded::Fields(_))) => {
                return None;
            }
            Decoded::List(items) => {
                let mut lines: Vec<_> =
                    items.iter().take(MAX_SHOWN_ITEMS).map(Decoded::as_line).collect::<Option<_>>()?;
                lines.extend((items.len() > lines.len()).then(|| format!("… {} in all", items.len())));
                format!("[{}]", lines.join(", "))
            }
        })
    }
}

fn as_map<S: Serializer>(fields: &[(String, Decoded)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
}
