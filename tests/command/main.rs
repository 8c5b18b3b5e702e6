//! Tests of the command. They are one program, since each further one would take seconds to link.
#![cfg(not(target_arch = "wasm32"))]

mod any_file;
mod basics;
mod bundles;
mod compare;
mod cost;
mod diff;
mod dropped_outputs;
mod edit;
mod find_and_draw;
mod fit;
#[cfg(unix)]
mod manual;
mod notation;
#[cfg(unix)]
mod nothing_is_lost;
mod output_names;
mod parts;
mod resolver;
mod rules;
mod run;
mod support;
mod weights;
