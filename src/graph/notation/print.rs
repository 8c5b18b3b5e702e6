use crate::graph::{Graph, Model, NodeId, TensorId};

/// Each operator on a line, in the order of execution, with small constants as their values.
pub fn print(model: &Model) -> String {
    let mut text = String::new();
    for graph in &model.subgraphs {
        if model.subgraphs.len() > 1 {
            text += &format!("graph {}\n", graph.name);
        }
        text.extend(graph.order().into_iter().map(|id| statement(graph, id) + "\n"));
    }
    text
}

fn statement(graph: &Graph, id: NodeId) -> String {
    let node = graph.node(id);
    let outputs: Vec<_> = node.outputs.iter().map(|&output| graph.tensor(output).name.to_string()).collect();
    let inputs: Vec<_> =
        node.inputs.iter().map(|input| input.map_or("_".into(), |id| operand(graph, id))).collect();
    let assignment = if outputs.is_empty() { String::new() } else { outputs.join(", ") + " = " };
    let mut line = format!("{assignment}{}({})", node.title(), inputs.join(", "));
    if let Some(options) = &node.options {
        for (field, _) in options.non_default() {
            match (field.name, options.show(field).replace(' ', "")) {
                (name, value) if name.starts_with("stride_") && value == "1" => {}
                ("fused_activation_function", value) => line += &format!(" act={value}"),
                (name, value) => line += &format!(" {name}={value}"),
            }
        }
    }
    line
}

fn operand(graph: &Graph, id: TensorId) -> String {
    let tensor = graph.tensor(id);
    let values: Option<Vec<_>> = match (tensor.floats(), tensor.ints()) {
        _ if !graph.is_constant(id) || tensor.element_count() > Some(8) => None,
        (Ok(values), _) => Some(values.iter().map(|value| format!("{value:?}")).collect()),
        (_, Ok(values)) => Some(values.iter().map(i64::to_string).collect()),
        _ => None,
    };
    values.map_or_else(|| tensor.name.to_string(), |values| nested(&values, &tensor.shape))
}

fn nested(values: &[String], shape: &[i32]) -> String {
    let Some((&rows, inner)) = shape.split_first() else { return values.concat() };
    let row_length = (values.len() / rows.max(1) as usize).max(1);
    format!("[{}]", values.chunks(row_length).map(|row| nested(row, inner)).collect::<Vec<_>>().join(","))
}
