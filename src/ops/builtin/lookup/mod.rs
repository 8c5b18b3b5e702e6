//! Embeddings, hash tables, and the hashing of text.

mod embedding;
mod tables;
mod text;

use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::EMBEDDING_LOOKUP, Category::Layer, &["ids", "table"])
        .weights(1..2)
        .shape(embedding, "A row of the table for each id.")
        .types(&[Type::By(embedding_type)])
        .kernel(One(embedding::look_up))
        .axes(|axis| axis.kept()),
    OpDef::new(
        Op::EMBEDDING_LOOKUP_SPARSE,
        Category::Layer,
        &["ids", "indices", "dense shape", "weights", "table"],
    )
    .weights(3..5)
    .shape(sparse_embedding, "The values of the dense shape but the last, then a row of the table.")
    .types(&[Type::Is(DType::F32)])
    .kernel(One(embedding::combine)),
    OpDef::new(Op::HASHTABLE_LOOKUP, Category::Transform, &["lookups", "keys", "values"])
        .weights(2..3)
        .shapes(
            look_up,
            "A row of the values for each lookup, and a flag for each that says whether it was found.",
        )
        .types(&[Type::Like(2), Type::Is(DType::U8)])
        .kernel(Each(embedding::look_up_keys)),
    OpDef::new(Op::HASHTABLE, Category::Control, &[])
        .shape(table, "One handle.")
        .types(&[Type::Is(DType::Resource)])
        .kernel(One(tables::make_handle))
        .with_effects(),
    OpDef::new(Op::HASHTABLE_FIND, Category::Transform, &["table", "keys", "default"])
        .shape(find, "The shape of the keys.")
        .types(&[Type::Like(2)])
        .kernel(One(tables::find))
        .with_effects(),
    OpDef::new(Op::HASHTABLE_IMPORT, Category::Control, &["table", "keys", "values"])
        .shapes(import, "It has no outputs.")
        .kernel(Each(tables::import))
        .with_effects(),
    OpDef::new(Op::HASHTABLE_SIZE, Category::Shape, &["table"])
        .shape(|ctx| handle(ctx).map(|()| vec![1.into()]), "One number.")
        .types(&[Type::Is(DType::I64)])
        .kernel(One(tables::size))
        .with_effects(),
    OpDef::new(Op::LSH_PROJECTION, Category::Layer, &["seeds", "input", "weights"])
        .weights(2..3)
        .shape(project, "A number for each row of seeds if sparse, or for each seed if dense.")
        .types(&[Type::Is(DType::I32)])
        .kernel(One(text::project)),
    OpDef::new(Op::SKIP_GRAM, Category::Transform, &["text"])
        .shape(|ctx| Ok(vec![ctx.decided_by(0)]), "A string for each n-gram that the text holds.")
        .types(&[Type::Is(DType::String)])
        .kernel(One(text::skip_grams)),
];

fn embedding(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, INDEX_TYPES)?;
    Ok([&ctx.ranked::<1>(0)?, &ctx.rank_within(1, 2, usize::MAX)?[1..]].concat())
}

/// The kernel dequantizes the rows if the file asks for floats.
fn embedding_type(ctx: &ShapeContext) -> DType {
    let stored = ctx.stored_output(0).map_or(DType::F32, |output| output.dtype);
    let is_dequantized = |table: &DType| *table != DType::F32 && matches!(stored, DType::F32 | DType::F16);
    ctx.dtype(1).ok().filter(|table| !is_dequantized(table)).unwrap_or(stored)
}

fn sparse_embedding(ctx: &ShapeContext) -> Inferred {
    ctx.typed(0, INDEX_TYPES)?;
    ctx.same_type(0..3)?;
    ctx.typed(3, &[DType::F32])?;
    let ([ids], [rank]) = (ctx.ranked(0)?, ctx.ranked(2)?);
    ctx.at_least(&rank, 1, "the length of the dense shape")?;
    fits(ctx, 1, &[ids.clone(), rank])?;
    fits(ctx, 3, &[ids])?;
    let mut dims = ctx.sizes(2)?;
    dims.pop();
    Ok([&dims, &ctx.rank_within(4, 2, usize::MAX)?[1..]].concat())
}

fn look_up(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    ctx.same_type([0, 1])?;
    let highest_rank = if ctx.dtype(2)? == DType::String { 1 } else { usize::MAX };
    let (lookups, [keys], values) =
        (ctx.ranked::<1>(0)?, ctx.ranked(1)?, ctx.rank_within(2, 1, highest_rank)?);
    ctx.equal(&keys, &values[0], "the numbers of keys and values")?;
    Ok(vec![[&lookups, &values[1..]].concat(), lookups.into()])
}

fn table(ctx: &ShapeContext) -> Inferred {
    let option = |key: Key<DType>| ctx.node.get(key).unwrap_or(DType::F32);
    mapping(option(Hashtable::KEY_DTYPE), option(Hashtable::VALUE_DTYPE))?;
    Ok(vec![1.into()])
}

fn find(ctx: &ShapeContext) -> Inferred {
    handle(ctx)?;
    mapping(ctx.dtype(1)?, ctx.dtype(2)?)?;
    Ok(ctx.shape(1)?.to_vec())
}

fn import(ctx: &ShapeContext) -> Inferred<Vec<Vec<Dim>>> {
    handle(ctx)?;
    mapping(ctx.dtype(1)?, ctx.dtype(2)?)?;
    if let Some(keys) = if_known(ctx.shape(1))? {
        fits(ctx, 2, keys)?;
    }
    Ok(Vec::new())
}

fn handle(ctx: &ShapeContext) -> Inferred<()> {
    ctx.typed(0, &[DType::Resource])?;
    fits(ctx, 0, &[1.into()])
}

fn mapping(key: DType, value: DType) -> Inferred<()> {
    require!(
        matches!((key, value), (DType::I64, DType::String) | (DType::String, DType::I64)),
        "a table maps i64 to string or string to i64, not {} to {}",
        key.short_name(),
        value.short_name()
    );
    Ok(())
}

fn project(ctx: &ShapeContext) -> Inferred {
    let [functions, bits] = ctx.ranked(0)?;
    require!(!bits.surely_above(32), "a row may hold 32 seeds, but holds {bits}");
    if let Some(input) = if_known(ctx.rank_within(1, 1, usize::MAX))? {
        ctx.at_least(&input[0], 1, "the input's first dimension")?;
        if ctx.operand_count() > 2 {
            fits(ctx, 2, &input[..1])?;
        }
    }
    match ctx.node.get(LSHProjection::TYPE) {
        Some(LSHProjectionType::SPARSE) => Ok(vec![functions]),
        Some(LSHProjectionType::DENSE) => Ok(vec![functions * bits]),
        _ => Err(invalid!("type must be SPARSE or DENSE")),
    }
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    #[test]
    fn ids_pick_rows() {
        check("in i: i32[?]; in t: i8[9,4,2]@0.5,0; y: f32 = EMBEDDING_LOOKUP(i, t)", "f32 N×4×2");
        check("in i: i32[3]; in t: i8[9,4]@0.5,0; y: i8@0.5,0 = EMBEDDING_LOOKUP(i, t)", "i8 3×4");
        check(
            "in i: i32[1,3]; in t: f32[9,4]; y = EMBEDDING_LOOKUP(i, t)",
            "error: ids must have rank 1, but is 1×3",
        );
        check(
            "in t: f32[4,5,2]; y = EMBEDDING_LOOKUP_SPARSE([1,3], [[0,0],[2,1]], [3,2], [1.0,2.0], t)",
            "f32 3×5×2",
        );
        check("in v: f32[2,5]; y, found: u8 = HASHTABLE_LOOKUP([7,8,9], [1,8], v)", "f32 3×5, u8 3");
    }

    #[test]
    fn a_table_maps_numbers_and_strings() {
        let table = "t: resource = HASHTABLE() key_dtype=STRING value_dtype=INT64";
        check(table, "resource 1");
        check(&format!("in k: string[?,2]; {table}; y: i64 = HASHTABLE_FIND(t, k, i64[0])"), "i64 N×2");
        check(&format!("{table}; y: i64 = HASHTABLE_SIZE(t)"), "i64 1");
        check(
            "t: resource = HASHTABLE() key_dtype=INT32 value_dtype=INT64",
            "error: a table maps i64 to string or string to i64, not i32 to i64",
        );
    }

    #[test]
    fn hashing_gives_a_vector() {
        check("in s: f32[3,2]; y = LSH_PROJECTION(s, [1,2,3,4]) type=DENSE", "i32 6");
        check("in s: f32[3,2]; y = LSH_PROJECTION(s, [1,2], [1.0,1.0]) type=SPARSE", "i32 3");
        check("in s: string[1]; y: string = SKIP_GRAM(s) ngram_size=2", "string ?");
    }
}
