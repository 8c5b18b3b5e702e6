//! FlexBuffers, in which most custom operators keep their options. Every offset is checked.

use std::ops::Range;

use serde_json::{Number, Value};

use super::DType;

/// Decoding needs limits, since offsets may form a cycle, or name one part many times.
const MAX_DEPTH: usize = 32;
const MAX_VALUES_AND_BYTES: usize = 1 << 20;

const NULL: u8 = 0;
const INT: u8 = 1;
const UINT: u8 = 2;
const FLOAT: u8 = 3;
const KEY: u8 = 4;
const STRING: u8 = 5;
const INDIRECT_INT: u8 = 6;
const INDIRECT_FLOAT: u8 = 8;
const MAP: u8 = 9;
const VECTOR: u8 = 10;
const INT_VECTOR: u8 = 11;
const KEY_VECTOR: u8 = 14;
const STRING_VECTOR: u8 = 15;
const INT_PAIR: u8 = 16;
const FLOAT_QUADRUPLE: u8 = 24;
const BLOB: u8 = 25;
const BOOL: u8 = 26;
const BOOL_VECTOR: u8 = 36;

/// `None` if the bytes are not FlexBuffers, or decode to more than the limits. A blob becomes a list of its bytes, and
/// a float that is not finite becomes text.
pub fn decode(bytes: &[u8]) -> Option<Value> {
    decode_within_limits(bytes).ok()?
}

/// Like `decode`, but with an error past the limits. The error completes the sentence "The options are".
pub fn decode_within_limits(bytes: &[u8]) -> Result<Option<Value>, &'static str> {
    let mut budget = Some(MAX_VALUES_AND_BYTES);
    let value = Slot::root(bytes).and_then(|root| root.decode(MAX_DEPTH, &mut budget));
    budget.map(|_| value).ok_or("past the limit for FlexBuffers, of 32 levels and a million values")
}

/// The values and bytes that may still be decoded. `None` once a limit has been passed.
type Budget = Option<usize>;

fn spend(budget: &mut Budget, amount: usize) -> Budget {
    *budget = budget.and_then(|left| left.checked_sub(amount));
    *budget
}

/// The unsigned integer under `key` in a root that is a map, and where it stands.
pub fn integer_field(bytes: &[u8], key: &str) -> Option<(u64, Range<usize>)> {
    let slot = field(bytes, key).filter(|slot| matches!(slot.kind, INT | UINT))?;
    Some((slot.bits()?, slot.at..slot.at + slot.width))
}

/// The number or bool under `key` in a root that is a map: its type, and where it stands.
pub fn scalar_field(bytes: &[u8], key: &str) -> Option<(DType, Range<usize>)> {
    use DType::*;
    let slot = field(bytes, key).filter(|slot| slot.bits().is_some())?;
    let by_width = match slot.kind {
        INT => [I8, I16, I32, I64],
        UINT => [U8, U16, U32, U64],
        FLOAT if slot.width >= 4 => [F32, F32, F32, F64],
        BOOL => [Bool; 4],
        _ => return None,
    };
    Some((by_width[slot.width.ilog2() as usize], slot.at..slot.at + slot.width))
}

fn field<'a>(bytes: &'a [u8], key: &str) -> Option<Slot<'a>> {
    let map = Slot::root(bytes).filter(|root| root.kind == MAP)?;
    let (keys, values) = (map.keys()?, map.items()?);
    let wanted = [key.as_bytes(), b"\0"].concat();
    let is_wanted = |slot: Slot| slot.target().is_some_and(|text| bytes[text.at..].starts_with(&wanted));
    let index = (0..values.count).find(|&index| keys.get(index).is_some_and(is_wanted))?;
    values.get(index)?.direct()
}

/// The bytes of the string at `index` in a root that is a vector. They need not be UTF-8.
pub fn text_at(bytes: &[u8], index: usize) -> Option<&[u8]> {
    let items =
        Slot::root(bytes).filter(|root| root.kind == VECTOR)?.items().filter(|items| index < items.count)?;
    items.get(index).filter(|slot| slot.kind == STRING)?.content()
}

/// A place that holds a value, or the offset back to one.
#[derive(Clone, Copy)]
struct Slot<'a> {
    bytes: &'a [u8],
    at: usize,
    width: usize,
    kind: u8,
    /// The width of what the offset leads to.
    target_width: usize,
}

/// The slots of a vector, or of a map's values.
struct Items<'a> {
    first: Slot<'a>,
    count: usize,
    /// Whether a type for each item follows the last.
    is_mixed: bool,
}

impl<'a> Slot<'a> {
    fn root(bytes: &'a [u8]) -> Option<Slot<'a>> {
        let (before, &[packed, width]) = bytes.split_last_chunk()?;
        let (at, width) = (before.len().checked_sub(width.into())?, width.into());
        Some(Slot { bytes, at, width, kind: NULL, target_width: 1 }.typed(packed))
    }

    fn typed(self, packed: u8) -> Slot<'a> {
        Slot { kind: packed >> 2, target_width: 1 << (packed & 3), ..self }
    }

    fn bits(self) -> Option<u64> {
        let field =
            self.bytes.get(self.at..)?.get(..self.width).filter(|_| matches!(self.width, 1 | 2 | 4 | 8))?;
        Some(field.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    fn size(self) -> Option<usize> {
        usize::try_from(self.bits()?).ok().filter(|&size| size <= self.bytes.len())
    }

    fn target(self) -> Option<Slot<'a>> {
        Some(Slot { at: self.at.checked_sub(self.size()?)?, width: self.target_width, ..self })
    }

    fn back(self, slots: usize) -> Option<Slot<'a>> {
        Some(Slot { at: self.at.checked_sub(slots * self.width)?, ..self })
    }

    /// The slot that holds an indirect number. Any other is itself.
    fn direct(self) -> Option<Slot<'a>> {
        match self.kind {
            INDIRECT_INT..=INDIRECT_FLOAT => {
                Some(Slot { kind: self.kind - INDIRECT_INT + INT, ..self.target()? })
            }
            _ => Some(self),
        }
    }

    fn content(self) -> Option<&'a [u8]> {
        let start = self.target()?;
        let rest = &self.bytes[start.at..];
        let len =
            if self.kind == KEY { rest.iter().position(|&byte| byte == 0) } else { start.back(1)?.size() };
        rest.get(..len?)
    }

    fn items(self) -> Option<Items<'a>> {
        let first = self.target()?;
        let stated = || first.back(1)?.size();
        let (kind, count) = match self.kind {
            MAP | VECTOR => (NULL, stated()?),
            INT_VECTOR..=KEY_VECTOR => (self.kind - INT_VECTOR + INT, stated()?),
            // The width of these strings' lengths is stored nowhere, so they are read up to their NUL.
            STRING_VECTOR => (KEY, stated()?),
            INT_PAIR..=FLOAT_QUADRUPLE => {
                ((self.kind - INT_PAIR) % 3 + INT, usize::from((self.kind - INT_PAIR) / 3 + 2))
            }
            BOOL_VECTOR => (BOOL, stated()?),
            _ => return None,
        };
        Some(Items { first: Slot { kind, ..first }, count, is_mixed: kind == NULL })
    }

    fn keys(self) -> Option<Items<'a>> {
        let values = self.target()?;
        let target_width = values.back(2)?.size().filter(|&width| width <= 8)?;
        Slot { kind: KEY_VECTOR, target_width, ..values.back(3)? }.items()
    }

    fn decode(self, depth: usize, budget: &mut Budget) -> Option<Value> {
        spend(budget, 1)?;
        let slot = self.direct()?;
        Some(match slot.kind {
            NULL => Value::Null,
            BOOL => (slot.bits()? != 0).into(),
            UINT => slot.bits()?.into(),
            INT => {
                let (bits, unused) = (slot.bits()?, 64 - 8 * slot.width);
                ((bits << unused) as i64 >> unused).into()
            }
            FLOAT => {
                let number = match slot.width {
                    4 => f32::from_bits(slot.bits()? as u32).into(),
                    8 => f64::from_bits(slot.bits()?),
                    _ => return None,
                };
                Number::from_f64(number).map_or_else(|| number.to_string().into(), Value::Number)
            }
            KEY | STRING | BLOB => {
                let content = slot.content()?;
                spend(budget, content.len())?;
                if slot.kind == BLOB { content.into() } else { String::from_utf8_lossy(content).into() }
            }
            MAP => {
                let (keys, values) =
                    (slot.keys()?.decode(depth, budget)?, slot.items()?.decode(depth, budget)?);
                let keys = (keys.len() == values.len()).then(|| keys.iter().filter_map(Value::as_str))?;
                Value::Object(keys.zip(values).map(|(key, value)| (key.to_owned(), value)).collect())
            }
            _ => slot.items()?.decode(depth, budget)?.into(),
        })
    }
}

impl<'a> Items<'a> {
    fn get(&self, index: usize) -> Option<Slot<'a>> {
        let place = |index: usize| self.first.at.checked_add(index.checked_mul(self.first.width)?);
        let slot = Slot { at: place(index).filter(|_| index < self.count)?, ..self.first };
        match self.is_mixed {
            true => Some(slot.typed(*slot.bytes.get(place(self.count)?..)?.get(index)?)),
            false => Some(slot),
        }
    }

    fn decode(&self, depth: usize, budget: &mut Budget) -> Option<Vec<Value>> {
        let Some(depth) = depth.checked_sub(1) else { return budget.take().and(None) };
        (0..self.count).map(|index| self.get(index)?.decode(depth, budget)).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{decode, decode_within_limits, integer_field};

    // Both were written by the `flatbuffers` package for Python.
    const MAP: &str = "61006269670066006f6e0073000453414d45007600017800030104000414006d006b00010101050101010664072d2c\
                       2911292720070000000100000007000000fdffffff701101000000003f2200000001000000460000003f000000\
                       06060e246a1428232601";
    const VECTORS: &str =
        "03000100feff2c010000c03f00000040fb00000000000000000000000001000002010005221d160f072d4a181f900a2801";

    #[test]
    fn every_kind_is_read() {
        assert_eq!(
            decode(&hex::decode(MAP).unwrap()).unwrap(),
            json!({"a": -3, "big": 70000, "f": 0.5, "on": true, "s": "SAME", "v": [1, "x", null], "m": {"k": [1]}})
        );
        assert_eq!(
            decode(&hex::decode(VECTORS).unwrap()).unwrap(),
            json!([[1, -2, 300], [1.5, 2.0], -5, 1u64 << 40, [true, false]])
        );
    }

    #[test]
    fn an_integer_is_found_in_place() {
        let bytes = hex::decode(MAP).unwrap();
        let (value, field) = integer_field(&bytes, "big").unwrap();
        assert_eq!((value, &bytes[field]), (70000, &70000u32.to_le_bytes()[..]));
        assert_eq!([integer_field(&bytes, "bi"), integer_field(&bytes, "f")], [None, None]);
    }

    #[test]
    fn a_vector_that_holds_itself_is_refused() {
        assert!(decode_within_limits(&[1, 0, 40, 2, 40, 1]).unwrap_err().contains("32 levels"));
        assert_eq!(decode_within_limits(&[9, 40, 1]), Ok(None));
    }

    #[test]
    fn damage_is_survived() {
        let mut refused = 0;
        for bytes in [MAP, VECTORS].map(|hex| hex::decode(hex).unwrap()) {
            for (at, byte) in (0..bytes.len()).flat_map(|at| [0, 3, 39, 43, 128, 255].map(|byte| (at, byte)))
            {
                let mut damaged = bytes.clone();
                damaged[at] = byte;
                refused +=
                    usize::from(decode(&damaged).is_none() && integer_field(&damaged, "big").is_none());
            }
        }
        assert!(refused > 0);
    }
}
