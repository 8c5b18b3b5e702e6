//! Operators that change how elements are stored.

use crate::ops::prelude::*;
use crate::schema::{DType, FakeQuant, Op};

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::CAST, Category::Transform, &["input"])
        .carries(0)
        .shape(like_input, LIKE_INPUT)
        .types(&[Type::Stored])
        .pointwise(arithmetic::same),
    OpDef::new(Op::QUANTIZE, Category::Quantization, &["input"])
        .carries(0)
        .shape(like_input, LIKE_INPUT)
        .types(&[Type::Stored]),
    OpDef::new(Op::DEQUANTIZE, Category::Quantization, &["input"])
        .carries(0)
        .shape(like_input, LIKE_INPUT)
        .types(&[Type::Is(DType::F32)]),
    OpDef::new(Op::FAKE_QUANT, Category::Quantization, &["input"])
        .carries(0)
        .shape(fake_quantize, LIKE_INPUT),
    OpDef::new(Op::DENSIFY, Category::Transform, &["input"]).carries(0).shape(densify, LIKE_INPUT),
    OpDef::new(Op::BITCAST, Category::Transform, &["input"])
        .carries(0)
        .shape(
            bitcast,
            "The input's shape, with a last axis added for a narrower type or dropped for a wider one.",
        )
        .types(&[Type::Stored]),
];

fn fake_quantize(call: &Call) -> Inferred {
    require(!(call.node.get(FakeQuant::NARROW_RANGE) && call.is_for_litert()), || {
        "narrow_range is not supported".into()
    })?;
    like_input(call)
}

fn densify(call: &Call) -> Inferred {
    require(call.is_constant(0), || "input must be a constant".into())?;
    like_input(call)
}

fn bitcast(call: &Call) -> Inferred {
    let bytes = |dtype: DType| {
        let bytes = dtype.bits().map(|bits| bits.div_ceil(8) as i64);
        bytes.ok_or_else(|| Halt::Invalid(format!("{} has no fixed size", dtype.short_name())))
    };
    let (from, to) = (bytes(call.dtype(0)?)?, bytes(call.stored_output(0).ok_or(Halt::Unknown)?.dtype)?);
    let mut dims = call.rank_within(0, usize::from(from < to), usize::MAX)?.to_vec();
    if from > to {
        dims.push(Dim::Int(from / to));
    } else if let Some(last) = dims.pop_if(|_| from < to) {
        call.equal(&last, &Dim::Int(to / from), "the last dimension and the ratio of the types' sizes")?;
    }
    Ok(dims)
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn conversions_change_the_type() {
        check("in a: f32[2]; y: i64 = CAST(a)", "i64 2");
        check("in a: f32[2]; y: i8@0.5,0 = QUANTIZE(a)", "i8 2");
        check("in a: f16[2]; y = DEQUANTIZE(a)", "f32 2");
    }

    #[test]
    fn a_bitcast_keeps_the_bytes() {
        check("in a: f32[?,3]; y: u8 = BITCAST(a)", "u8 N×3×4");
        check("in a: i16[3,2]; y: i32 = BITCAST(a)", "i32 3");
        check("in a: f32[3]; y: u32 = BITCAST(a)", "u32 3");
        check(
            "in a: u8[3,2]; y: i32 = BITCAST(a)",
            "error: the last dimension and the ratio of the types' sizes must be equal, but are 2 and 4",
        );
    }

    #[test]
    fn unfit_operands_are_refused() {
        check(
            "in a: f32[3]; y = FAKE_QUANT(a) max=1 num_bits=8 narrow_range=true",
            "error: narrow_range is not supported",
        );
        check("in a: f32[3]; y = DENSIFY(a)", "error: input must be a constant");
    }
}
