//! The kernels that turn text into features: n-grams, and locality-sensitive hashes.

use std::rc::Rc;

use crate::ops::prelude::*;
use crate::tensor::fingerprint;

/// The number of n-grams grows exponentially with their size, if words may be skipped.
const MAX_GRAM_BYTES: usize = 1 << 24;

/// LiteRT does not look for a space at the first byte, and so drops a first word that follows a single one.
fn words(text: &[u8]) -> Vec<&[u8]> {
    let is_space = |byte: &u8| matches!(byte, b' ' | b'\t'..=b'\r');
    let mut words = text.split(is_space).filter(|word| !word.is_empty()).collect_vec();
    if matches!(text, [first, second, ..] if is_space(first) && !is_space(second)) {
        match words[0].len() + 1 == text.len() {
            true => words[0] = text,
            false => drop(words.remove(0)),
        }
    }
    words
}

/// Each n-gram follows the longer ones that begin with it.
pub fn skip_grams(ctx: &KernelContext) -> Evaluated {
    let text = ctx.array(0)?.strings().and_then(<[_]>::first);
    let words = words(text.ok_or_else(|| EvalError::Invalid("its input holds no string".into()))?);
    let (size, skip) = (ctx.node.get(SkipGram::NGRAM_SIZE), ctx.node.get(SkipGram::MAX_SKIP_SIZE));
    let wants_shorter = ctx.node.get(SkipGram::INCLUDE_ALL_NGRAMS);
    let (mut grams, mut spent) = (Vec::new(), 0);
    for first in (0..words.len()).filter(|_| (1..=words.len() as i64).contains(&size)) {
        let (mut gram, mut next) = (vec![first], first + 1);
        while let Some(&last) = gram.last() {
            let is_whole = gram.len() as i64 == size;
            if !is_whole && next < words.len() && (next - last - 1) as i64 <= skip {
                gram.push(next);
                next += 1;
                continue;
            }
            let joined = gram.iter().map(|&word| words[word]).collect_vec().join(&b' ');
            spent += joined.len();
            if spent > MAX_GRAM_BYTES {
                return Err(unsupported(format_args!(
                    "room for more than {MAX_GRAM_BYTES} bytes of n-grams"
                )));
            }
            grams.extend((is_whole || wants_shorter).then(|| Rc::from(joined)));
            gram.pop();
            next = last + 1;
        }
    }
    Array::of_strings(&[grams.len()], grams)
}

/// Each seed gives a bit: the sign of the weighted sum of the hashes of that seed with each row of the input.
pub fn project(ctx: &KernelContext) -> Evaluated {
    let (input, rows) = (ctx.array(1)?.to_bytes(), ctx.shape(1)?[0]);
    let weights = if ctx.has(2) { ctx.values::<f32>(2)? } else { &[] };
    let (length, mut key) = (input.len() / rows, Vec::new());
    let mut bit = |seed: &f32| {
        let term = |row: usize| {
            key.clear();
            key.extend(seed.to_le_bytes().iter().chain(&input[row * length..][..length]));
            f64::from(weights.get(row).copied().unwrap_or(1.0)) * fingerprint(&key) as i64 as f64
        };
        i32::from((0..rows).map(term).sum::<f64>() > 0.0)
    };
    let bits = ctx.values::<f32>(0)?.iter().map(&mut bit).collect_vec();
    if ctx.node.get(LSHProjection::TYPE) == Some(LSHProjectionType::DENSE) {
        return ctx.result(bits);
    }
    // A row of seeds gives one number, in a range of its own.
    let width = ctx.shape(0)?[1];
    let number = |row: usize| {
        let code = bits[row * width..][..width].iter().fold(0, |code: i32, bit| code << 1 | bit);
        code.wrapping_add((row as i32).wrapping_shl(width as u32))
    };
    ctx.result((0..ctx.count()?).map(number).collect())
}
