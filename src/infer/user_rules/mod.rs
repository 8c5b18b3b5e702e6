//! The rules that users write for their own operators. `docs/guides/custom-operators.md` describes the file.

mod evaluate;
mod file;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use evaluate::Scope;
use syntax::List;

use crate::graph::Node;
use crate::infer::{
    Basis, Fact, InferError, InferenceRule, Inferred, ShapeContext, Shapes, Type, if_known, invalid, require,
};
use crate::schema::Op;

/// By the operator's name.
#[derive(Clone, Default)]
pub struct UserRules(BTreeMap<String, Vec<Output>>);

#[derive(Clone)]
struct Output {
    shape: List,
    dtype: Type,
}

impl UserRules {
    /// Adds a file's rules, each in place of any earlier one, and returns their names. An error adds none.
    pub fn add(&mut self, json: &[u8]) -> Result<Vec<String>, String> {
        let entries = file::read(json)?;
        let names = entries.iter().map(|(name, _)| name.clone()).collect();
        self.0.extend(entries);
        Ok(names)
    }

    /// Whether the user has a rule for this node.
    pub fn covers(&self, node: &Node) -> bool {
        node.op == Op::CUSTOM && !node.is_damaged && self.0.contains_key(&*node.custom_code.to_str())
    }

    /// The rule for a node. The user's shapes and types, if any, take the place of those in `built_in`.
    pub(super) fn applied_to(&self, node: &Node, built_in: &InferenceRule) -> InferenceRule {
        match self.covers(node) {
            true => InferenceRule { shapes: Shapes::Facts(apply), types: &[Type::Stored], ..*built_in },
            false => *built_in,
        }
    }
}

fn apply(ctx: &ShapeContext) -> Inferred<Vec<Fact>> {
    let name = ctx.node.custom_code.to_str();
    let outputs = ctx.engine.assumptions.rules.0.get(&*name).ok_or(InferError::OnlyStored)?;
    require!(
        outputs.len() == ctx.output_count(),
        "your rule for {name:?} gives {} outputs, but the file lists {}",
        outputs.len(),
        ctx.output_count()
    );
    let scope = Scope { ctx, options: Default::default() };
    let fact = |position: usize, output: &Output| {
        let dtype = match output.dtype {
            Type::Is(dtype) => dtype,
            Type::Like(input) => ctx.dtype(scope.input(input)?)?,
            _ => ctx.stored_output(position).ok_or(InferError::Unknown)?.dtype,
        };
        let fact = Fact::new(dtype, if_known(scope.list(&output.shape))?.map(Into::into), Basis::Rule);
        let is_negative = fact.shape.iter().any(|dims| dims.iter().any(|size| size.surely_below(0)));
        require!(!is_negative, "the shape would be {}", fact.shape_text());
        Ok(fact)
    };
    let blamed = |(position, output)| match fact(position, output) {
        Err(InferError::Invalid(cause)) => {
            Err(invalid!("in your rule for {name:?}, outputs[{position}]: {cause}"))
        }
        result => result,
    };
    outputs.iter().enumerate().map(blamed).collect()
}
