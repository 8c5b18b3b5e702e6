//! The axes of an input that a resize changes, and what users call them.

use super::layout::{Axis, Factor, Layout, Origin};
use super::walk::{ResizedAxis, Walk};
use crate::infer::{Dim, Size, Symbol, SymbolOrigin};

/// An input's layout, for a change from `start` to `wanted`. `symbols` are those of the subgraph's earlier inputs.
pub fn followed(
    walk: &mut Walk,
    symbols: &mut Vec<Symbol>,
    subgraph: usize,
    old: &[Dim],
    start: &[Size],
    wanted: &[Size],
) -> Layout {
    // The file cannot say that two axes of one input are equal, so they never share a symbol.
    let earlier = symbols.len();
    let axis = |(axis, size): (usize, &Dim)| {
        if start[axis] == wanted[axis] {
            return Axis::fixed(size);
        }
        let (noun, letter) = axis_name(old, axis);
        let new = match &wanted[axis] {
            Size::Fixed(size) => Dim::Int((*size).into()),
            dynamic => {
                let name = if let Size::Named(name) = dynamic { name } else { letter };
                let known = symbols[..earlier].iter().find(|symbol| symbol.name() == Some(name)).cloned();
                // Inference numbers its own symbols from 0.
                let origin = SymbolOrigin::Input { subgraph, number: usize::MAX / 2 + symbols.len() };
                let symbol =
                    known.unwrap_or(Symbol::new(origin, Some(name.into()), size.as_int().unwrap_or(1)));
                symbols.push(symbol.clone());
                symbol.into()
            }
        };
        let resized = ResizedAxis { noun, old: size.clone(), new: new.clone() };
        let origin = match walk.resized.iter().position(|known| *known == resized) {
            _ if axis == 0 && *size == 1 => Origin::Batch,
            Some(known) => Origin::Input(known),
            None => {
                walk.resized.push(resized);
                Origin::Input(walk.resized.len() - 1)
            }
        };
        Axis::from_iter([Factor { old: size.clone(), new, origin }])
    };
    Layout(old.iter().enumerate().map(axis).collect())
}

/// What users would call an input's axis, and its letter. No result depends on it.
fn axis_name(shape: &[Dim], axis: usize) -> (&'static str, &'static str) {
    let is_few = |axis: usize| shape[axis].as_int().is_some_and(|size| size <= 4);
    let is_channels_first = shape.len() == 4 && is_few(1) && !is_few(3);
    match (shape.len(), axis) {
        (1, _) => ("length", "S"),
        (_, 0) if shape[0] == 1 => ("batch", "N"),
        (_, 0) => ("first axis", "N"),
        (4, 1) if !is_channels_first => ("height", "H"),
        (4, 2) => [("width", "W"), ("height", "H")][usize::from(is_channels_first)],
        (4, 3) if is_channels_first => ("width", "W"),
        (2 | 3, 1) => ("length", "S"),
        (5, 1..4) => [("depth", "D"), ("height", "H"), ("width", "W")][axis - 1],
        _ => ("number of channels", "C"),
    }
}
