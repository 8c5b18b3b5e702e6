//! The user's own shape rules.

use super::{Error, ErrorKind, Inspector};
use crate::format::{TENSORFLOW_JS, is_tensorflow_js};

impl Inspector {
    /// Adds the rules of a JSON file for custom operators, infers everything again, and returns the
    /// operators' names. `docs/guides/custom-operators.md` describes the file.
    ///
    /// A rule replaces an earlier or built-in one of its name. Steps that were taken are forgotten.
    /// After an error, nothing has changed.
    pub fn add_rules(&mut self, json: &[u8]) -> Result<Vec<String>, Error> {
        let mut assumptions = self.assumptions().clone();
        let names = assumptions.rules.add(json).map_err(|cause| match is_tensorflow_js(json) {
            true => {
                Error::new(ErrorKind::WrongCall, format!("This is not a rules file. It is {TENSORFLOW_JS}."))
            }
            false => Error::new(ErrorKind::WrongCall, cause),
        })?;
        self.assume(assumptions);
        Ok(names)
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn has_custom_operator_among(&self, names: &[String]) -> bool {
        let names: std::collections::HashSet<_> = names.iter().map(String::as_str).collect();
        self.shown().model.subgraphs.iter().any(|graph| {
            graph.order().into_iter().any(|id| names.contains(&*graph.node(id).custom_code.to_str()))
        })
    }
}
