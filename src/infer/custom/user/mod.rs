//! The rules that users write for their own operators. `docs/guides/custom-operators.md` describes the file.

mod evaluate;
mod file;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use evaluate::Scope;
use syntax::List;

use super::{built_in, custom};
use crate::infer::{Basis, Call, Category, Fact, Halt, Inferred, Rule, Type, if_known, require};

/// By the operator's name.
#[derive(Clone, Default)]
pub struct UserRules(BTreeMap<String, UserRule>);

#[derive(Clone)]
struct UserRule {
    rule: Rule,
    outputs: Vec<Output>,
}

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
        for (name, outputs) in entries {
            let looks = built_in(&name).copied().unwrap_or(custom(Category::Other, &["input"]));
            let rule = looks.facts(apply, "What your rules file says for this operator.");
            self.0.insert(name, UserRule { rule, outputs });
        }
        Ok(names)
    }

    pub fn get(&self, name: &str) -> Option<&Rule> {
        self.0.get(name).map(|entry| &entry.rule)
    }
}

fn apply(call: &Call) -> Inferred<Vec<Fact>> {
    let name = call.node.custom_code.to_str();
    let outputs = &call.engine.assumptions.rules.0.get(&*name).ok_or(Halt::OnlyStored)?.outputs;
    require(outputs.len() == call.output_count(), || {
        format!(
            "your rule for {name:?} gives {} outputs, but the file lists {}",
            outputs.len(),
            call.output_count()
        )
    })?;
    let scope = Scope::new(call);
    let fact = |position: usize, output: &Output| {
        let dtype = match output.dtype {
            Type::Is(dtype) => dtype,
            Type::Like(input) => call.dtype(scope.input(input)?)?,
            _ => call.stored_output(position).ok_or(Halt::Unknown)?.dtype,
        };
        let fact = Fact::new(dtype, if_known(scope.list(&output.shape))?.map(Into::into), Basis::Rule);
        let is_negative = fact.shape.iter().any(|dims| dims.iter().any(|size| size.surely_below(0)));
        require(!is_negative, || format!("the shape would be {}", fact.shape_text()))?;
        Ok(fact)
    };
    let blamed = |(position, output)| match fact(position, output) {
        Err(Halt::Invalid(cause)) => {
            Err(Halt::Invalid(format!("in your rule for {name:?}, outputs[{position}]: {cause}")))
        }
        result => result,
    };
    outputs.iter().enumerate().map(blamed).collect()
}
