//! What operators share between runs of a model.

/// Resource variables and hash tables.
#[derive(Default)]
pub struct Resources {}
