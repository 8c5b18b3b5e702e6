//! The kernels of hash tables, which map INT64 to strings, or strings to INT64.

use std::rc::Rc;

use super::super::state::handle_number;
use crate::ops::prelude::*;
use crate::ops::resources::Table;

pub fn make_handle(ctx: &KernelContext) -> Evaluated {
    ctx.result(vec![ctx.node.get(Hashtable::TABLE_ID) as i32])
}

/// The bytes of each element.
fn keys(array: &Array) -> Evaluated<Vec<&[u8]>> {
    match array.strings() {
        Some(strings) => Ok(strings.iter().map(|string| &**string).collect()),
        None => Ok(array.bytes().chunks_exact(array.element_width()?).collect()),
    }
}

/// Only the first import fills a table, and the first of two equal keys counts.
pub fn import(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let (number, given, values) = (handle_number(ctx)?, ctx.read_once(1)?, ctx.read_once(2)?);
    ensure_valid(given.len() == values.len(), "there are not as many values as keys")?;
    let positions = keys(&given)?.into_iter().map(Rc::from).zip(0..given.len()).rev().collect();
    let table = Table { key_dtype: given.dtype(), positions, values };
    ctx.runtime.resources().borrow_mut().tables.entry(number).or_insert(table);
    Ok(Vec::new())
}

pub fn find(ctx: &KernelContext) -> Evaluated {
    let (number, wanted, default) = (handle_number(ctx)?, ctx.array(1)?, ctx.array(2)?);
    let resources = ctx.runtime.resources().borrow();
    let table = resources
        .tables
        .get(&number)
        .ok_or_else(|| EvalError::Invalid("its table is not filled yet".into()))?;
    let fits = (table.key_dtype, table.values.dtype()) == (wanted.dtype(), default.dtype());
    ensure_valid(fits && !default.is_empty(), "its keys or its default do not fit the table")?;
    let found = keys(wanted)?.into_iter().map(|key| table.positions.get(key).copied());
    match table.values.strings().zip(default.strings()) {
        Some((values, default)) => Array::of_strings(
            wanted.shape(),
            found.map(|at| at.map_or(&default[0], |at| &values[at]).clone()).collect(),
        ),
        None => {
            let (values, default) = (table.values.values::<i64>()?, default.values::<i64>()?);
            ctx.result(found.map(|at| at.map_or(default[0], |at| values[at])).collect())
        }
    }
}

pub fn size(ctx: &KernelContext) -> Evaluated {
    let number = handle_number(ctx)?;
    let size = ctx.runtime.resources().borrow().tables.get(&number).map_or(0, |table| table.positions.len());
    ctx.result(vec![size as i64])
}
