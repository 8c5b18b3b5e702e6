/// A way of storing a tensor that does not change its meaning, but that some runtime misreads. Saving keeps it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quirk {
    /// The name is left out, rather than empty.
    NoName,
    /// The shape signature is empty, rather than left out.
    EmptySignature,
    /// The buffer's data is empty, rather than left out.
    EmptyData,
}
