//! Operators on resource variables.

use crate::ops::prelude::*;
use crate::tensor::unsigned_shape;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::VAR_HANDLE, Category::Control, &[])
        .facts(handle, "A handle, shaped as the file says.")
        .uses_variables(VariableUse::Handle(name_of))
        .kernel(One(make_handle))
        .with_effects(),
    OpDef::new(Op::READ_VARIABLE, Category::Control, &["handle"])
        .facts(read, "What every assignment to the variable agrees on, if CALL_ONCE gives it a first value.")
        .kernel(One(load))
        .with_effects(),
    OpDef::new(Op::ASSIGN_VARIABLE, Category::Control, &["handle", "value"])
        .facts(assign, "It has no outputs.")
        .kernel(Each(store))
        .with_effects(),
];

fn handle(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    // Old files type a handle as INT32, where its number would pass for a value.
    let stored = ctx
        .stored_output(0)
        .filter(|stored| stored.dtype == DType::Resource)
        .ok_or(InferError::OnlyStored)?;
    let values = ctx.variable_number().map(|number| [Element::Int(number.into())].into());
    Ok(vec![Fact { values, ..Fact::new(stored.dtype, Some(Fact::stored_dims(stored).into()), Basis::Rule) }])
}

fn number(ctx: &ShapeContext) -> Inferred<Option<i64>> {
    let handle = ctx.fact(0)?;
    let element = handle.values.as_deref().and_then(<[_]>::first).filter(|_| handle.dtype == DType::Resource);
    Ok(element.map(Element::to_dim).as_ref().and_then(Dim::as_int))
}

/// The kernel resizes its output only if the file gives that no dimensions.
fn read(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    let value = number(ctx)?.and_then(|number| ctx.variable(number));
    let (value, stored) = value.zip(ctx.stored_output(0)).ok_or(InferError::OnlyStored)?;
    if !stored.shape.is_empty() && value.sizes() != Some(stored.shape.iter().copied().map_into().collect()) {
        return Err(InferError::OnlyStored);
    }
    ctx.note_unknown(UnknownCause::Varies);
    Ok(vec![value.clone()])
}

fn assign(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    ctx.assign_variable(number(ctx)?, ctx.fact(1)?.clone());
    Ok(Vec::new())
}

fn name_of(handle: &Node) -> [Text; 2] {
    [handle.get(VarHandle::CONTAINER), handle.get(VarHandle::SHARED_NAME)]
}

fn make_handle(ctx: &KernelContext) -> Evaluated {
    let handles = &mut ctx.runtime.resources().borrow_mut().handles;
    let next = handles.len() as i32;
    let number = *handles.entry(name_of(ctx.node)).or_insert(next);
    let stored = ctx.output_tensor(0)?;
    Array::new(stored.dtype, &unsigned_shape(&stored.shape)?, vec![number])
}

/// The number of the variable or hash table that the first operand refers to.
pub fn handle_number(ctx: &KernelContext) -> Evaluated<i32> {
    ctx.values(0)?.first().copied().ok_or_else(|| EvalError::Invalid("its handle is empty".into()))
}

/// If the file gives the output dimensions, LiteRT keeps them, and fills them from the start of the variable.
fn load(ctx: &KernelContext) -> Evaluated {
    let (number, stored) = (handle_number(ctx)?, ctx.output_tensor(0)?);
    let value = ctx.runtime.resources().borrow().variables.get(&number).cloned();
    let value = value.ok_or_else(|| EvalError::Invalid("its variable has not been assigned yet".into()))?;
    ensure_valid(value.dtype() == stored.dtype, "its variable has another type than its output")?;
    let shape = unsigned_shape(&stored.shape)?;
    match shape.iter().product::<usize>() {
        _ if shape.is_empty() => Ok(value),
        count if count == value.len() => value.reshaped(&shape),
        count => {
            ensure_valid(count < value.len(), "its variable has fewer elements than its output")?;
            value.runs(count, &mut std::iter::once(Some(0)), &shape)
        }
    }
}

fn store(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let (number, value) = (handle_number(ctx)?, ctx.array(1)?.clone());
    ctx.runtime.resources().borrow_mut().variables.insert(number, value);
    Ok(Vec::new())
}

#[cfg(test)]
mod tests {
    use crate::ops::testing::check;

    fn model(update: &str) -> String {
        format!(
            "in x: f32[1,4]; CALL_ONCE() init_subgraph_index=1; h: resource[] = VAR_HANDLE() shared_name=v
            old = READ_VARIABLE(h); new = {update}; ASSIGN_VARIABLE(h, new); y = NEG(old); out y
            graph init; const zeros: f32[3,4] = 0; h: resource[] = VAR_HANDLE() shared_name=v; ASSIGN_VARIABLE(h, zeros)"
        )
    }

    #[test]
    fn a_variable_keeps_what_every_assignment_agrees_on() {
        check(&model("ADD(old, x)"), "f32 3×4");
        check(&model("CONCATENATION(old, x)"), "f32 ?×4");
    }
}
