//! Protobuf messages, as trees. The libraries want generated code for each message, and here the schema is data.

use indexmap::IndexMap;

use crate::format::metadata::{Decoded, as_text};
use crate::schema::PROTOBUF;

pub const MALFORMED: &str = "It is no protobuf, or is damaged.";

/// A field's value, as far as the encoding alone tells.
#[derive(Clone, Copy)]
pub enum Wire<'a> {
    Varint(u64),
    Fixed32(u32),
    Fixed64(u64),
    Bytes(&'a [u8]),
}

/// A message's fields, with their numbers. An error is the last item.
pub fn fields(mut bytes: &[u8]) -> impl Iterator<Item = Result<(u64, Wire<'_>), &'static str>> {
    std::iter::from_fn(move || {
        let field = (!bytes.is_empty()).then(|| take_field(&mut bytes))?;
        if field.is_none() {
            bytes = &[];
        }
        Some(field.ok_or(MALFORMED))
    })
}

fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<(u64, Wire<'a>)> {
    let key = leb128::read::unsigned(bytes).ok().filter(|key| key >> 3 > 0)?;
    Some((key >> 3, take_value(bytes, key & 7)?))
}

fn take_value<'a>(bytes: &mut &'a [u8], wire_type: u64) -> Option<Wire<'a>> {
    Some(match wire_type {
        0 => Wire::Varint(leb128::read::unsigned(bytes).ok()?),
        1 => Wire::Fixed64(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?)),
        2 => {
            let len = usize::try_from(leb128::read::unsigned(bytes).ok()?).ok()?;
            Wire::Bytes(bytes.split_off(..len)?)
        }
        5 => Wire::Fixed32(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?)),
        _ => return None,
    })
}

/// Reads `bytes` as whichever of `messages` leaves the fewest fields unexplained.
pub fn decode(bytes: &[u8], messages: &[&str]) -> Result<Decoded, String> {
    let readings = messages.iter().filter_map(|name| {
        let mut decoder = Decoder::new();
        let tree = decoder.message(bytes, name)?;
        Some((decoder.unexplained, tree))
    });
    Ok(readings.min_by_key(|reading| reading.0).ok_or(MALFORMED)?.1)
}

struct Decoder {
    /// Each line's name, whether it is a message's, and the rest of it.
    types: Vec<(&'static str, bool, &'static str)>,
    unexplained: usize,
}

impl Decoder {
    fn new() -> Decoder {
        let parse = |line: &'static str| {
            let (keyword, rest) = line.split_once(' ')?;
            let (name, words) = rest.split_once(' ').unwrap_or((rest, ""));
            Some((name, keyword == "message", words))
        };
        Decoder { types: PROTOBUF.lines().skip(1).filter_map(parse).collect(), unexplained: 0 }
    }

    fn is_message(&self, name: &str) -> bool {
        self.types.iter().any(|known| known.0 == name && known.1)
    }

    /// What the schema says after `number:` in the line of that message or enum.
    fn word(&self, name: &str, number: u64) -> Option<&'static str> {
        let mut words = self.types.iter().find(|known| known.0 == name)?.2.split(' ');
        words.find_map(|word| Some(word.split_once(':').filter(|(own, _)| own.parse() == Ok(number))?.1))
    }

    /// No message of the schema holds itself, which bounds the depth.
    fn message(&mut self, bytes: &[u8], message: &str) -> Option<Decoded> {
        let mut found: IndexMap<String, Decoded> = IndexMap::new();
        for field in fields(bytes) {
            let (number, wire) = field.ok()?;
            let known = self.word(message, number).and_then(|word| word.split_once(':'));
            let (name, is_repeated, mut values) =
                match known.and_then(|(name, kind)| Some((name, kind, self.values(kind, wire)?))) {
                    Some((name, kind, values)) => (name.into(), kind.ends_with('*'), values),
                    None => {
                        self.unexplained += 1;
                        (format!("field_{number}"), true, vec![unexplained(wire)])
                    }
                };
            match found.entry(name).or_insert(Decoded::List(Vec::new())) {
                Decoded::List(items) if is_repeated => items.append(&mut values),
                slot => *slot = values.pop()?,
            }
        }
        Some(Decoded::Fields(found.into_iter().collect()))
    }

    /// Repeated numbers may be packed into one field.
    fn values(&mut self, kind: &str, wire: Wire) -> Option<Vec<Decoded>> {
        match (kind.strip_suffix('*'), wire) {
            (Some(kind), Wire::Bytes(mut packed)) if kind != "text" && !self.is_message(kind) => {
                let mut values = Vec::new();
                while !packed.is_empty() {
                    values.push(
                        self.value(kind, take_value(&mut packed, if kind == "float" { 5 } else { 0 })?)?,
                    );
                }
                Some(values)
            }
            (single, _) => Some(vec![self.value(single.unwrap_or(kind), wire)?]),
        }
    }

    fn value(&mut self, kind: &str, wire: Wire) -> Option<Decoded> {
        match (kind, wire) {
            ("bool", Wire::Varint(number)) => Some(Decoded::Flag(number != 0)),
            ("int", Wire::Varint(number)) => Some(Decoded::int(number as i64)),
            ("float", Wire::Fixed32(bits)) => Some(Decoded::float(f32::from_bits(bits))),
            ("text", Wire::Bytes(bytes)) => Some(Decoded::Text(String::from_utf8_lossy(bytes).into())),
            ("bool" | "int" | "float" | "text", _) => None,
            (_, Wire::Bytes(bytes)) if self.is_message(kind) => self.message(bytes, kind),
            (_, Wire::Varint(number)) if !self.is_message(kind) => Some(
                self.word(kind, number)
                    .map_or(Decoded::int(number as i64), |name| Decoded::Text(name.into())),
            ),
            _ => None,
        }
    }
}

/// The value of a field that the schema lacks.
fn unexplained(wire: Wire) -> Decoded {
    match wire {
        Wire::Varint(number) => Decoded::int(number as i64),
        Wire::Fixed32(bits) => Decoded::Text(format!("0x{bits:08x}")),
        Wire::Fixed64(bits) => Decoded::Text(format!("0x{bits:016x}")),
        Wire::Bytes(bytes) => Decoded::Text(match as_text(bytes) {
            Some(text) if text.len() == bytes.len() => text.into(),
            _ => format!("0x{}", hex::encode(bytes)),
        }),
    }
}
