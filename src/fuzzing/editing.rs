//! Edits a model, and then takes it through all the queries.

use super::MAX_VISITED;
use super::queries::{draw, step_and_save};
use crate::api::{Edit, Format, Inspector, SceneMode, Subject};

/// One of each kind, by names that most models have.
pub const EDITS: &str = "rename #0=a
order-inputs #0
order-outputs #0
add-output t3
remove-output #0
port-type #0=int8@0.5,1
port-type #0=float32
channels #0=first
fold-normalization #0=1/2
resize #0=2,10,10,3
resize #0=N,4
set t1=1
replace t1=a.npy
option op0.stride_w=1
metadata name=a
normalization #0=1/2
labels #0=a.txt
strip
remove-input #0=1";

/// Makes those of the edits that the model takes.
pub fn edit_and_save(model: &mut Inspector, lines: &str, file: &[u8]) {
    let mut taken = Vec::new();
    for edit in lines.lines().filter_map(|line| Edit::from_line(line, file)).take(MAX_VISITED) {
        taken.push(edit);
        if model.set_edits(taken.clone()).is_err() {
            taken.pop();
        }
    }
    model.edit_arguments();
    draw(&model.at(1), 1, SceneMode::Step);
    for id in 0..MAX_VISITED as u32 {
        model.latest().editable(0, Subject::Node(id));
        model.latest().editable(0, Subject::Tensor(id));
    }
    step_and_save(model, Format::Tflite);
}
