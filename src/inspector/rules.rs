//! The user's own shape rules.

use super::{Error, ErrorKind, Inspector};

impl Inspector {
    /// Adds the rules of a JSON file for custom operators, infers everything again, and returns the
    /// operators' names. `docs/custom-operators.md` describes the file.
    ///
    /// A rule replaces an earlier or built-in one of its name. Steps that were taken are forgotten.
    /// After an error, nothing has changed.
    pub fn add_rules(&mut self, json: &[u8]) -> Result<Vec<String>, Error> {
        let mut assumptions = self.assumptions().clone();
        let names = assumptions.rules.add(json).map_err(|cause| Error::new(ErrorKind::WrongCall, cause))?;
        self.assume(assumptions);
        Ok(names)
    }
}
