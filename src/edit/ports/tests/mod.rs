mod images;
mod lists;
mod types;

use itertools::Itertools;

use super::form::Form;
use crate::Inspector;
use crate::edit::testing::*;
use crate::graph::{Model, TensorId};

fn written(model: &Model) -> Inspector {
    let parts = crate::format::write(model, None, model.format).unwrap().parts;
    Inspector::open(parts.iter().flat_map(|part| part.read().unwrap()).collect_vec()).unwrap()
}

/// The edited model, as it reads back from its file.
#[track_caller]
fn after(model: &str, flags: &str) -> Inspector {
    reopened(&edited(model, flags).unwrap())
}

/// `the inputs' forms | operators | the outputs' forms`.
fn outline(model: &Inspector) -> String {
    let graph = graph(model);
    let form = |&id: &TensorId| {
        let Form { dtype, quantization } = Form::of(graph.tensor(id)).unwrap();
        let numbers = quantization.map(|(scale, zero)| format!("@{scale},{zero}"));
        format!("{}{}", dtype.short_name(), numbers.unwrap_or_default())
    };
    let [inputs, outputs] = [graph.inputs(), graph.outputs()].map(|ids| ids.iter().map(form).join(" "));
    format!("{inputs} | {} | {outputs}", graph.order().into_iter().map(|id| graph.node(id).op).join(" "))
}
