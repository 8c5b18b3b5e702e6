//! Operators that run other subgraphs.

use crate::ops::prelude::*;

pub const DEFINITIONS: &[OpDef] = &[
    OpDef::new(Op::IF, Category::Control, &["condition", "input"])
        .facts(branch, "What both branches agree on.")
        .kernel(Each(run_branch)),
    OpDef::new(Op::WHILE, Category::Control, &["input"])
        .facts(repeat, "What no round of the body changes.")
        .kernel(Each(run_loop)),
    OpDef::new(Op::CALL, Category::Control, &["input"])
        .facts(
            |ctx| ctx.run_subgraph(ctx.node.get(Call::SUBGRAPH), ctx.arguments(0)?),
            "What the subgraph returns.",
        )
        .kernel(Each(|ctx| run_subgraph(ctx, ctx.node.get(Call::SUBGRAPH), 0))),
    OpDef::new(Op::CALL_ONCE, Category::Control, &[])
        .uses_variables(VariableUse::Initializer)
        .facts(
            |ctx| ctx.run_subgraph(ctx.node.get(CallOnce::INIT_SUBGRAPH_INDEX), Vec::new()),
            "It has no outputs. Its subgraph gives variables their shapes.",
        )
        .kernel(Each(run_once))
        .with_effects(),
];

fn branch(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    one_of(ctx, &[If::THEN_SUBGRAPH_INDEX, If::ELSE_SUBGRAPH_INDEX].map(|key| ctx.node.get(key)))
}

/// The first operand picks one of these subgraphs, which gets the other operands.
pub fn one_of(ctx: &ShapeContext, branches: &[i64]) -> Inferred<Vec<Fact>> {
    ctx.single(0)?;
    let results: Vec<_> = branches.iter().map(|&index| ctx.run_subgraph(index, ctx.arguments(1)?)).collect();
    let mut results = results.into_iter();
    let mut joined = results.next().ok_or_else(|| invalid!("it has no branch"))??;
    for result in results {
        let other = result?;
        require!(
            joined.len() == other.len(),
            "its branches have {} and {} outputs",
            joined.len(),
            other.len()
        );
        joined = joined.iter().zip(&other).map(|(a, b)| a.join(b)).collect();
    }
    ctx.note_unknown(UnknownCause::Varies);
    Ok(joined)
}

/// Runs the body until the facts stop changing. A round can only make them less precise, so this ends.
pub fn repeat(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    let mut state = ctx.arguments(0)?;
    let [condition, body] =
        [Loop::COND_SUBGRAPH_INDEX, Loop::BODY_SUBGRAPH_INDEX].map(|key| ctx.node.get(key));
    // LiteRT prepares both subgraphs with the entering shapes, even if the body never runs.
    for callee in [condition, body] {
        ctx.note_entry(callee, Some(1), &state);
    }
    let mut is_first = true;
    loop {
        let next = ctx.run_any_round(body, state.clone())?;
        require!(
            next.len() == state.len(),
            "its body takes {} values, but returns {}",
            state.len(),
            next.len()
        );
        if std::mem::take(&mut is_first) {
            note_second_round(ctx, [condition, body], &state, &next);
        }
        let widen = |(output, (before, after))| widen(ctx, output, before, after);
        let widened: Vec<_> = state.iter().zip(&next).enumerate().map(widen).collect();
        if widened == state {
            break;
        }
        state = widened;
    }
    ctx.run_any_round(condition, state.clone())?;
    ctx.note_unknown(UnknownCause::Varies);
    Ok(state)
}

/// A first round may run by broadcasting, and leave shapes that the second cannot take.
fn note_second_round(ctx: &ShapeContext, [condition, body]: [i64; 2], first: &[Fact], second: &[Fact]) {
    let goes_on = |state: &[Fact]| {
        let results = ctx.run_any_round(condition, state.to_vec()).unwrap_or_default();
        results.first().is_some_and(|go| go.values.as_deref() == Some(&[Element::Int(1.into())]))
    };
    if first.iter().zip(second).any(|(a, b)| a.shape != b.shape) && goes_on(first) {
        ctx.note_entry(condition, Some(2), second);
        if goes_on(second) {
            ctx.note_entry(body, Some(2), second);
        }
    }
}

/// A counter that cannot turn negative gets a symbol. A loop that writes row `i` by joining the rows before
/// and after it is then seen to keep its size.
fn widen(ctx: &ShapeContext, output: usize, before: &Fact, after: &Fact) -> Fact {
    let is_count = |fact: &Fact| matches!(fact.values.as_deref(), Some([Element::Int(value)]) if value.surely_at_least(0));
    let joined = before.join(after);
    let counts =
        is_count(before) && is_count(after) && before.values != after.values && joined.values.is_some();
    let Some(&tensor) = ctx.node.outputs.get(output).filter(|_| counts) else { return joined };
    let counter = Symbol::decided_by_data(SymbolOrigin::Counter { subgraph: ctx.subgraph, tensor }, 1);
    Fact { values: Some([Element::Int(counter.into())].into()), ..joined }
}

/// The operands from `first` on.
pub fn arguments(ctx: &KernelContext, first: usize) -> Evaluated<Vec<Array>> {
    (first..ctx.operands.len()).map(|operand| ctx.array(operand).cloned()).collect()
}

/// Runs a subgraph on the operands from `first` on.
pub fn run_subgraph(ctx: &KernelContext, index: i64, first: usize) -> Evaluated<Vec<Array>> {
    ctx.runtime.call(index, arguments(ctx, first)?)
}

/// Whether the one BOOL that these arrays must be is set.
pub fn holds(condition: &[Array]) -> Evaluated<bool> {
    match condition {
        [only] if only.dtype() == DType::Bool && only.len() == 1 => Ok(only.bytes() != [0]),
        _ => Err(EvalError::Invalid("its condition must be one BOOL".into())),
    }
}

fn run_branch(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let is_set = holds(std::slice::from_ref(ctx.array(0)?))?;
    run_subgraph(ctx, ctx.node.get(if is_set { If::THEN_SUBGRAPH_INDEX } else { If::ELSE_SUBGRAPH_INDEX }), 1)
}

pub fn run_loop(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let [condition, body] =
        [Loop::COND_SUBGRAPH_INDEX, Loop::BODY_SUBGRAPH_INDEX].map(|key| ctx.node.get(key));
    let mut state = arguments(ctx, 0)?;
    while holds(&ctx.runtime.call(condition, state.clone())?)? {
        ctx.runtime.count_round()?;
        state = ctx.runtime.call(body, state)?;
    }
    Ok(state)
}

fn run_once(ctx: &KernelContext) -> Evaluated<Vec<Array>> {
    let (index, resources) = (ctx.node.get(CallOnce::INIT_SUBGRAPH_INDEX), ctx.runtime.resources());
    if !resources.borrow().initializers.contains(&index) {
        ctx.runtime.call(index, Vec::new())?;
        resources.borrow_mut().initializers.insert(index);
    }
    Ok(Vec::new())
}

#[cfg(test)]
mod loop_tests {
    use crate::ops::testing::check;

    fn looped(body: &str) -> String {
        format!(
            "in x: f32[6,4]; in row: f32[1,4]; a, b, c = WHILE(0, x, row) cond_subgraph_index=1 body_subgraph_index=2
            y = NEG(b); out y
            graph cond; in i: i32[]; in x: f32[6,4]; in row: f32[1,4]; go = LESS(i, 6); out go
            graph body; in i: i32[]; in x: f32[6,4]; in row: f32[1,4]; next = ADD(i, 1); {body}; out next, y, row"
        )
    }

    #[test]
    fn what_grows_is_widened() {
        check(&looped("y = ADD(x, row)"), "f32 6×4");
        check(&looped("y = CONCATENATION(x, row)"), "f32 ?×4");
    }

    #[test]
    fn writing_one_row_keeps_the_size() {
        let body = "size = PACK(i, -1) values_count=2; begin = PACK(next, 0) values_count=2
            above = SLICE(x, [0,0], size); below = SLICE(x, begin, [-1,-1]); y = CONCATENATION(above, row, below)";
        check(&looped(body), "f32 6×4");
    }
}
