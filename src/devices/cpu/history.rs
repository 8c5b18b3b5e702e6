//! What earlier LiteRT releases lack or get wrong, as found by running each of them.

use std::fmt::Display;

use super::arithmetic::{broadcast_rank, former_broadcast_limit};
use super::data;
use super::kernels::Kernel;
use super::quantization::*;
use crate::devices::prelude::*;

/// One of LiteRT's own releases. TensorFlow's, which `format` knows, are numbered otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(usize);

macro_rules! releases {
    ($($number:literal)+) => { &[$(($number, concat!("LiteRT before ", $number))),+] };
}

/// Each number, with a name for all releases before it.
const RELEASES: &[(&str, &str)] = releases!(
    "1.1.2" "1.2.0" "1.3.0" "1.4.0" "2.0.2" "2.0.3" "2.1.0" "2.1.1" "2.1.2" "2.1.3" "2.1.4" "2.1.5" "2.1.6" "2.2.0" "2.3.0"
    "2.4.1"
);

impl Release {
    /// The oldest that the rules cover.
    pub const OLDEST: Release = Release(0);
    /// 1.4.0. What a release from this one on gets wrong is a defect, which no default step may bring about.
    pub const OLDEST_GUARDED: Release = Release(3);

    pub fn named(number: &str) -> Option<Release> {
        RELEASES.iter().position(|&(own, _)| own == number).map(Release)
    }

    pub fn number(self) -> &'static str {
        RELEASES[self.0].0
    }

    /// Refuses if this release is older than the `first` one without the rule.
    fn lacks(self, first: Option<Release>, rule: impl Display, found: impl Display) -> Check {
        let Some(first) = first.filter(|&first| self < first) else { return Ok(()) };
        refuse(rule, found).only_in(RELEASES[first.0].1).fixed_in(first.number())
    }

    /// Like `require`, for a rule that was lifted in the release of this number.
    fn until(self, number: &str, holds: bool, rule: impl Display, found: impl Display) -> Check {
        if holds { Ok(()) } else { self.lacks(Release::named(number), rule, found) }
    }
}

/// Whether `release` runs an operator as the described one does. A refusal's `fixed_in` is always set.
pub fn runs_in(operator: &OpSignature, release: Release) -> Check {
    let Some(kernel) = Kernel::of(operator.op) else { return Ok(()) };
    let Ok(data) = data(operator) else { return Ok(()) };
    release.lacks(
        kernel.type_since(data.dtype),
        "it must have a type that older kernels take",
        data.dtype,
    )?;
    let known_since = match data.dtype {
        I2 => Release::named("2.1.0"),
        DType::U4 => Release::named("2.1.2"),
        DType::Other(_) => Release::named("2.1.6"),
        _ => None,
    };
    release.lacks(known_since, "it must have a type that older releases know", data.dtype)?;
    let version = operator.version();
    release.lacks(
        kernel.version_since(version),
        "it must have an older version",
        format_args!("version {version}"),
    )?;
    ranks(operator, data, release)?;
    let Ok(output) = operator.output(0) else { return Ok(()) };
    match (operator.op, operator.optional(1)) {
        (Op::FULLY_CONNECTED, Some(weights)) => fully_connected(operator, data, weights, release),
        (Op::BATCH_MATMUL, Some(right)) => batch_matmul(operator, data, right, release),
        (Op::DEPTHWISE_CONV_2D, Some(filter)) if data.dtype != filter.dtype && data.dtype != I8 => {
            let stated = operator.get(DepthwiseConv2D::DEPTH_MULTIPLIER);
            let channels = |operand: Operand| operand.shape().last().copied().unwrap_or(0);
            let rule = "depth_multiplier must be the ratio of the channels if it is hybrid or INT16";
            release.until("2.3.0", channels(data).saturating_mul(stated) == channels(filter), rule, stated)
        }
        (Op::EMBEDDING_LOOKUP, _) => {
            release.until("1.3.0", !is_blockwise(data), "its table must not be blockwise", "")?;
            release.until("2.1.2", output.dtype != F16, "its output must not be FLOAT16", "")
        }
        (Op::QUANTIZE, _) => {
            let widens = matches!(data.dtype, I8 | U8) && output.dtype == I16;
            release.until("2.1.3", !widens, "it must not turn 8 bits into INT16", "")?;
            release.until("2.1.3", output.dtype != DType::U4, "its output must not be UINT4", "")?;
            release.until("2.1.0", output.dtype != I4, "its output must not be INT4", "")
        }
        (Op::CAST, _) => {
            let is_packed = |operand: Operand| operand.dtype.bits().is_some_and(|bits| bits < 8);
            let rule = "its output must be FLOAT32 if its input has under 8 bits";
            release.until("2.4.1", !is_packed(data) || output.dtype == F32, rule, output.dtype)?;
            let first = if output.dtype == DType::U4 { "2.1.2" } else { "2.1.0" };
            release.until(first, !is_packed(output), "its output must have at least 8 bits", output.dtype)
        }
        _ => Ok(()),
    }
}

fn ranks(operator: &OpSignature, data: Operand, release: Release) -> Check {
    if let Some(limit) = former_broadcast_limit(operator.op) {
        let limit = if (operator.op, data.dtype) == (Op::SQUARED_DIFFERENCE, I8) { 6 } else { limit };
        let Some(rank) = broadcast_rank(operator, limit) else { return Ok(()) };
        let rule = format_args!("operands that are broadcast must have rank at most {limit}");
        return release.until("2.1.6", false, rule, format_args!("rank {rank}"));
    }
    let (limit, lifted, operand) = match operator.op {
        Op::L2_NORMALIZATION => (4, "2.1.6", data),
        Op::SOFTMAX if data.dtype == I16 => (4, "2.1.6", data),
        Op::TRANSPOSE => (6, "2.1.6", data),
        Op::BROADCAST_TO => (8, "2.1.6", operator.output(0).unwrap_or(data)),
        Op::SLICE | Op::STRIDED_SLICE => (5, "2.2.0", data),
        _ => return Ok(()),
    };
    let rank = operand.rank();
    release.until(
        lifted,
        rank <= limit,
        format_args!("its rank must be at most {limit}"),
        format_args!("rank {rank}"),
    )
}

fn fully_connected(operator: &OpSignature, input: Operand, weights: Operand, release: Release) -> Check {
    if is_blockwise(weights) {
        let rule = "with blockwise weights it must have no fused activation, which is ignored";
        release.until("2.4.1", operator.activation().is_none(), rule, operator.activation())?;
        release.until("1.3.0", false, "its weights must not be blockwise", "")?;
    }
    let first = match weights.dtype {
        I16 => "2.1.4",
        I2 if input.dtype == F32 => "2.1.2",
        I2 => "2.1.0",
        _ => return Ok(()),
    };
    release.until(first, false, "its weights must have a type that older kernels take", weights.dtype)
}

fn batch_matmul(operator: &OpSignature, left: Operand, right: Operand, release: Release) -> Check {
    release.until(
        "2.1.4",
        (left.dtype, right.dtype) != (I16, I8),
        "its operands must not be INT16 and INT8",
        "",
    )?;
    if !operator.get(BatchMatMul::ADJ_X) {
        return Ok(());
    }
    // The kernel merged the left's last batch axis into its rows, even where those are its columns.
    let batch =
        |operand: Operand| operand.fact.shape.as_deref().and_then(|dims| dims.iter().nth_back(2).cloned());
    let is_merged = batch(left)
        .zip(batch(right))
        .is_some_and(|(left, right)| left != 1 && left != right && !right.surely_differs(1));
    let rule = "with adj_x, its right must not have a last batch axis of 1 that is broadcast, or the result is scrambled";
    release.until("2.1.5", !is_merged, rule, "")
}
