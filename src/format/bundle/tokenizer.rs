//! A SentencePiece model, or Hugging Face's `tokenizer.json`: its pieces, and how it is set up.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::protobuf::{Wire, fields};
use crate::format::metadata::Decoded;
use crate::schema::printable;

const MAX_PIECES: usize = 1 << 22;
const TOO_MANY: &str = "It has more pieces than the limit of 4 million.";
const MAX_SPECIAL_LISTED: usize = 1000;

pub struct Tokenizer {
    library: &'static str,
    algorithm: String,
    /// By id. `None` for an id that no piece has.
    pieces: Vec<Option<String>>,
    /// The ids of the pieces that no merging makes: control tokens, and those that the author added.
    special: Vec<usize>,
    settings: Vec<(&'static str, Decoded)>,
}

#[derive(Deserialize)]
struct HuggingFace {
    #[serde(default)]
    added_tokens: Value,
    #[serde(default)]
    normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    model: HuggingFaceModel,
}

/// The merges are most of the file, so they are counted and not kept.
#[derive(Default, Deserialize)]
#[serde(default)]
struct HuggingFaceModel {
    r#type: Value,
    vocab: Value,
    merges: Option<Vec<IgnoredAny>>,
    unk_token: Value,
    byte_fallback: Value,
}

impl Tokenizer {
    /// The numbers are those of the fields in `sentencepiece_model.proto`.
    pub fn sentencepiece(bytes: &[u8]) -> Result<Tokenizer, String> {
        const NORMAL: u64 = 1;
        const UNKNOWN: u64 = 2;
        const CONTROL: u64 = 3;
        const USER_DEFINED: u64 = 4;
        let (mut pieces, mut types, mut trainer, mut normalizer) = (Vec::new(), Vec::new(), &[][..], &[][..]);
        for field in fields(bytes) {
            match field? {
                (1, _) if pieces.len() == MAX_PIECES => return Err(TOO_MANY.into()),
                (1, Wire::Bytes(piece)) => {
                    pieces.push(text_in(piece, 1)?);
                    types.push(number_in(piece, 3)?.unwrap_or(NORMAL));
                }
                (2, Wire::Bytes(spec)) => trainer = spec,
                (3, Wire::Bytes(spec)) => normalizer = spec,
                _ => {}
            }
        }
        if pieces.is_empty() {
            return Err("It has no pieces, so it is no SentencePiece model.".into());
        }
        let special: Vec<_> =
            (0..types.len()).filter(|&id| matches!(types[id], UNKNOWN | CONTROL | USER_DEFINED)).collect();
        let id = |found: Option<&usize>| found.map_or(Decoded::Nothing, |&id| Decoded::Int(id as i64));
        let mut settings = vec![("unk_id", id(special.iter().find(|&&id| types[id] == UNKNOWN)))];
        // The library finds these by their text, and pays no heed to the ids that the trainer was given.
        for (name, number, default) in
            [("bos_id", 46, "<s>"), ("eos_id", 47, "</s>"), ("pad_id", 48, "<pad>")]
        {
            let piece = text_in(trainer, number)?.or(Some(default.into()));
            settings
                .push((name, id(special.iter().find(|&&id| types[id] == CONTROL && pieces[id] == piece))));
        }
        settings.extend([
            ("byte_fallback", Decoded::Flag(number_in(trainer, 35)?.is_some_and(|flag| flag != 0))),
            ("normalizer", text_in(normalizer, 1)?.map_or(Decoded::Nothing, Decoded::Text)),
            ("add_dummy_prefix", Decoded::Flag(number_in(normalizer, 3)?.is_none_or(|flag| flag != 0))),
        ]);
        let algorithm = match number_in(trainer, 3)? {
            None | Some(1) => "Unigram",
            Some(2) => "BPE",
            Some(3) => "Word",
            Some(4) => "Char",
            Some(_) => "unknown",
        };
        Ok(Tokenizer { library: "SentencePiece", algorithm: algorithm.into(), pieces, special, settings })
    }

    pub fn hugging_face(bytes: &[u8]) -> Result<Tokenizer, String> {
        let HuggingFace { added_tokens, normalizer, pre_tokenizer, model } =
            serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
                .map_err(|cause| format!("It is no Hugging Face tokenizer: {cause}."))?;
        let mut pieces = Vec::new();
        let mut add = |id: Option<u64>, piece: Option<&str>| -> Result<usize, &str> {
            let (id, piece) = id.zip(piece).ok_or("One of its pieces lacks its id or its text.")?;
            let id = usize::try_from(id).ok().filter(|&id| id < MAX_PIECES).ok_or(TOO_MANY)?;
            // Ids may have gaps, but a few bytes must not make room for millions.
            if id / 64 > bytes.len() {
                return Err("One of its ids lies far beyond its pieces.");
            }
            pieces.resize(pieces.len().max(id + 1), None);
            pieces[id] = Some(piece.to_owned());
            Ok(id)
        };
        for (piece, id) in model.vocab.as_object().into_iter().flatten() {
            add(id.as_u64(), Some(piece))?;
        }
        for (id, scored) in model.vocab.as_array().into_iter().flatten().enumerate() {
            add(Some(id as u64), scored[0].as_str())?;
        }
        let added = added_tokens.as_array().into_iter().flatten();
        let special = added.map(|token| add(token["id"].as_u64(), token["content"].as_str()));
        let special = special.collect::<Result<_, _>>()?;
        // Older files do not state their kind, and the library too goes by their fields.
        let algorithm = model.r#type.as_str().unwrap_or(match (&model.merges, model.vocab.is_array()) {
            (Some(_), _) => "BPE",
            (None, true) => "Unigram",
            (None, false) => "WordPiece or WordLevel",
        });
        let settings = [
            ("merges", model.merges.as_ref().map(|merges| Decoded::Int(merges.len() as i64))),
            ("unk_token", model.unk_token.as_str().map(|token| Decoded::Text(token.into()))),
            ("byte_fallback", model.byte_fallback.as_bool().map(Decoded::Flag)),
            ("normalizer", stages(&normalizer, "normalizers")),
            ("pre_tokenizer", stages(&pre_tokenizer, "pretokenizers")),
        ];
        let settings = settings.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        Ok(Tokenizer { library: "Hugging Face", algorithm: algorithm.into(), pieces, special, settings })
    }

    pub fn summary(&self) -> Decoded {
        let mut seen = HashSet::new();
        let named = self.special.iter().filter_map(|&id| Some((self.pieces[id].as_deref()?, id)));
        let listed = named.filter(|(piece, _)| seen.insert(*piece)).take(MAX_SPECIAL_LISTED);
        let listed = listed.map(|(piece, id)| (piece.into(), Decoded::Int(id as i64))).collect();
        let head = [
            ("library", Decoded::Text(self.library.into())),
            ("algorithm", Decoded::Text(self.algorithm.clone())),
            ("vocabulary_size", Decoded::Int(self.pieces.iter().flatten().count() as i64)),
        ];
        let tail = [
            ("special_token_count", Decoded::Int(self.special.len() as i64)),
            ("special_tokens", Decoded::Fields(listed)),
        ];
        let all = head.iter().chain(&self.settings).chain(&tail);
        Decoded::Fields(all.map(|(name, value)| (name.to_string(), value.clone())).collect())
    }

    /// A line for each id. A backslash is doubled, so that `\n` can stand for a line break.
    pub fn lines(&self) -> String {
        let line = |piece: &Option<String>| {
            let shown = printable(&piece.as_deref().unwrap_or_default().replace('\\', r"\\"));
            shown.replace('\u{2028}', r"\u{2028}").replace('\u{2029}', r"\u{2029}") + "\n"
        };
        self.pieces.iter().map(line).collect()
    }
}

/// The type of a stage, or the types of those in a sequence.
fn stages(stage: &Value, sequence: &str) -> Option<Decoded> {
    let own = |stage: &Value| Some(Decoded::Text(stage["type"].as_str()?.into()));
    stage[sequence].as_array().map(|all| Decoded::List(all.iter().filter_map(own).collect())).or(own(stage))
}

/// Of several values for one field, the last counts.
fn last_in(message: &[u8], number: u64) -> Result<Option<Wire<'_>>, &'static str> {
    fields(message)
        .try_fold(None, |last, field| field.map(|(own, wire)| if own == number { Some(wire) } else { last }))
}

fn text_in(message: &[u8], number: u64) -> Result<Option<String>, &'static str> {
    let Some(Wire::Bytes(bytes)) = last_in(message, number)? else { return Ok(None) };
    Ok(Some(String::from_utf8_lossy(bytes).into()))
}

fn number_in(message: &[u8], number: u64) -> Result<Option<u64>, &'static str> {
    let Some(Wire::Varint(value)) = last_in(message, number)? else { return Ok(None) };
    Ok(Some(value))
}
