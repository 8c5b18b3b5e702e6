//! Which tensors are inputs and outputs, and in which order.

use itertools::Itertools;

use super::adapter::Adapter;
use super::choice::most_portable;
use super::names::{entry_named, present_name};
use super::{Editor, Located, Outcome, Side, ensure_not_called, ensure_open, titled};
use crate::edit::{constants, cut};
use crate::graph::{Change, Model, Node, Patch, Port, Tensor, TensorId};
use crate::infer::Fact;
use crate::ops::{Effects, Trait, definition_for};
use crate::schema::{DType, Format, Op};

/// Sets the ports on one side of a subgraph, and lets `follow` change that side of each of its signatures.
fn set(model: &mut Model, subgraph: usize, side: Side, ids: Vec<TensorId>, follow: &dyn Fn(&mut Vec<Port>)) {
    let graph = &model.subgraphs[subgraph];
    let mut ports = [graph.inputs().to_vec(), graph.outputs().to_vec()];
    ports[usize::from(side == Side::Output)] = ids;
    let mut signatures = model.signatures.to_vec();
    for signature in signatures.iter_mut().filter(|own| own.subgraph == subgraph) {
        follow(side.in_signature_mut(signature));
    }
    model.set_ports(subgraph, ports, signatures.into());
}

/// Orders each subgraph whose ports the names all are. Signatures that share their names so change together.
pub fn order(editor: &mut Editor, side: Side, names: &[String]) -> Outcome {
    let meant: Vec<_> = names.iter().map(|name| editor.ports(name, &[side])).try_collect()?;
    let first = meant.first().ok_or_else(|| format!("List every {}, in the new order.", side.noun()))?;
    let mut refusal = format!("These {}s are not all of one subgraph.", side.noun());
    let mut is_done = false;
    for &(subgraph, _) in first {
        let within = |ports: &Vec<Located>| ports.iter().find(|port| port.0 == subgraph).map(|port| port.1);
        let Some(listed) = meant.iter().map(within).collect::<Option<Vec<_>>>() else { continue };
        match permutation(&editor.model, subgraph, side, &listed) {
            Ok(ids) => is_done = reorder(editor, subgraph, side, ids).map(|()| true)?,
            Err(cause) => refusal = cause,
        }
    }
    if is_done { Ok(()) } else { Err(refusal) }
}

/// The new list. A tensor that is an output twice may be listed once, which puts both in that place.
fn permutation(model: &Model, subgraph: usize, side: Side, listed: &[TensorId]) -> Outcome<Vec<TensorId>> {
    let graph = &model.subgraphs[subgraph];
    let count = |ids: &[TensorId], id: TensorId| ids.iter().filter(|&&own| own == id).count();
    let missing = side.of(graph).iter().filter(|id| !listed.contains(id)).unique();
    let missing = missing.map(|&id| graph.describe_tensor(id)).join(", ");
    if !missing.is_empty() {
        return Err(format!("The list must have every {}, but lacks {missing}.", side.noun()));
    }
    let mut ids = Vec::new();
    for &id in listed {
        match (count(listed, id), count(side.of(graph), id)) {
            (1, times) => ids.extend(vec![id; times]),
            (given, times) if given == times => ids.push(id),
            (given, _) => return Err(format!("The list has {} {given} times.", graph.describe_tensor(id))),
        }
    }
    Ok(ids)
}

fn reorder(editor: &mut Editor, subgraph: usize, side: Side, ids: Vec<TensorId>) -> Outcome {
    let graph = &editor.model.subgraphs[subgraph];
    let names = ids.iter().map(|&id| graph.describe_tensor(id)).join(", ");
    let is_same = ids == side.of(graph);
    if !is_same {
        ensure_not_called(&editor.model, subgraph)?;
    }
    set(&mut editor.model, subgraph, side, ids.clone(), &|ports| {
        // A tensor's entries take its places in turn, and any that are left over share the last.
        let place = |at: usize| {
            let turn = ports[..=at].iter().filter(|port| port.tensor == ports[at].tensor).count();
            ids.iter().positions(|&id| id == ports[at].tensor).take(turn).last().unwrap_or(usize::MAX)
        };
        *ports = (0..ports.len()).sorted_by_key(|&at| place(at)).map(|at| ports[at].clone()).collect();
    });
    let verb = if is_same { "already have" } else { "now have" };
    editor.step(subgraph, format!("The {}s {verb} the order {names}", side.noun()));
    Ok(())
}

pub fn remove_input(editor: &mut Editor, name: &str, values: Option<&str>) -> Outcome {
    for port @ (subgraph, id) in editor.ports(name, &[Side::Input])? {
        ensure_open(&editor.model, subgraph)?;
        let title = titled(&editor.model, Side::Input, port);
        let others =
            editor.model.subgraphs[subgraph].inputs().iter().copied().filter(|&own| own != id).collect();
        set(&mut editor.model, subgraph, Side::Input, others, &|ports| ports.retain(|own| own.tensor != id));
        let graph = &mut editor.model.subgraphs[subgraph];
        if !graph.is_used(id) {
            graph.drop_if_unused(id);
            editor.step(subgraph, format!("{title} removed, which nothing read"));
            continue;
        }
        let old = graph.tensor(id).clone();
        if old.is_variable || graph.producer(id).is_some() {
            return Err(format!("{title} is written by the model too, so it cannot become a constant."));
        }
        let values = values.ok_or_else(|| {
            let user =
                graph.readers(id).first().map(|&reader| format!("read by {}", graph.describe_node(reader)));
            let user = user.unwrap_or_else(|| "an output".into());
            format!("{title} is still {user}. Give the values that it is to have, as in {name}=0.")
        })?;
        let is_dynamic = Fact::stored_dims(&old).iter().any(|dim| dim.as_int().is_none());
        let fixed = Tensor { shape_signature: Vec::new(), has_rank: true, ..old.clone() };
        let constant = constants::with_values(&fixed, values)?;
        let [old_shape, shape] =
            [&old, &constant].map(|own| crate::infer::shape_text(&Fact::stored_dims(own)));
        if !is_dynamic && constant.shape != old.shape {
            return Err(format!("{title} has the shape {old_shape}, and the values have {shape}."));
        }
        graph.replace_tensor(id, constant);
        if is_dynamic {
            editor.warn(format!("{title} had the dynamic shape {old_shape}, and the constant has {shape}."));
        }
        editor.step(subgraph, format!("{title} made a constant"));
    }
    Ok(())
}

pub fn remove_output(editor: &mut Editor, name: &str) -> Outcome {
    for port @ (subgraph, id) in editor.ports(name, &[Side::Output])? {
        ensure_open(&editor.model, subgraph)?;
        let title = titled(&editor.model, Side::Output, port);
        unlist_output(editor, port, name)?;
        let effects = Effects::of(&editor.model);
        let graph = &mut editor.model.subgraphs[subgraph];
        if graph.outputs().is_empty() {
            return Err(format!("{title} is the only one. Add another output first."));
        }
        let (operators, was_read) =
            (graph.node_count(), graph.inputs().iter().filter(|&&own| graph.is_used(own)));
        let was_read = was_read.copied().collect_vec();
        if let Some(producer) = graph.producer(id) {
            // A patch drops whatever it touches and nothing needs.
            let mut patch = Patch::new(graph);
            patch.replace_tensor(id, graph.tensor(id).clone());
            Change::apply(graph, patch, producer, |graph, node| effects.has(graph, node))
                .map_err(|_| format!("The operators that write {name:?} are damaged."))?;
        } else {
            graph.drop_if_unused(id);
        }
        let summary = match operators - graph.node_count() {
            0 => format!("{title} removed"),
            1 => format!("{title} removed, with the operator that only it needed"),
            count => format!("{title} removed, with the {count} operators that only it needed"),
        };
        let unread = was_read.into_iter().filter(|&own| !graph.is_used(own)).collect_vec();
        for input in unread {
            let input = titled(&editor.model, Side::Input, (subgraph, input));
            editor.warn(format!("{input} is no longer read, so it can be removed too."));
        }
        editor.step(subgraph, summary);
    }
    Ok(())
}

/// Where a signature lists the tensor under several names, only the one that was given goes.
fn unlist_output(editor: &mut Editor, (subgraph, id): Located, name: &str) -> Outcome {
    let name = &*present_name(editor, (subgraph, id), name)?;
    let signatures = editor.model.signatures.clone();
    let is_one_of_several = signatures.of(subgraph).any(|signature| {
        let count = signature.outputs.iter().filter(|port| port.tensor == id).count();
        count > 1 && entry_named(signature, Side::Output, id, name).is_some()
    });
    let mut ids = editor.model.subgraphs[subgraph].outputs().to_vec();
    let places = ids.iter().positions(|&own| own == id).collect_vec();
    let entry = signatures.of(subgraph).find_map(|own| entry_named(own, Side::Output, id, name));
    match entry.filter(|_| is_one_of_several) {
        Some(entry) if places.len() > 1 => _ = ids.remove(places[entry.min(places.len() - 1)]),
        Some(_) => {}
        None => ids.retain(|&own| own != id),
    }
    let stays = |port: &Port| port.tensor != id || (is_one_of_several && port.name != name);
    set(&mut editor.model, subgraph, Side::Output, ids, &|ports| ports.retain(stays));
    Ok(())
}

pub fn add_output(editor: &mut Editor, name: &str) -> Outcome {
    let (subgraph, id) = editor.tensor(name)?;
    restore_name(editor, (subgraph, id));
    let graph = editor.model.subgraphs[subgraph].clone();
    let title = format!("Tensor {}", graph.describe_tensor(id));
    if !editor.model.is_entry(subgraph) {
        return Err(format!("{title} is in subgraph {subgraph}, which an application cannot run or read."));
    }
    if graph.outputs().contains(&id) {
        editor.step(subgraph, format!("{title} is an output already"));
        return Ok(());
    }
    ensure_open(&editor.model, subgraph)?;
    let (tensor, dtype) = (graph.tensor(id), editor.before.facts.of(subgraph)[id.index()].dtype);
    if dtype.bits().is_none() && dtype != DType::String {
        return Err(format!("{title} has type {dtype}, which an application cannot read."));
    }
    if graph.producer(id).is_none() && !graph.is_input(id) && !graph.is_constant(id) && !tensor.is_variable {
        return Err(format!("{title} has no values: no operator writes it."));
    }
    let unpacker = graph.producer(id).map(|producer| graph.node(producer));
    let unpacker = unpacker.filter(|node| definition_for(node.op).is(Trait::Unpacks));
    if unpacker.is_some_and(|node| node.reads().all(|operand| graph.is_constant(operand))) {
        return Err(format!(
            "{title} holds weights, which delegates unpack by themselves and never write. Export the constant's \
             values instead."
        ));
    }
    let ids = [graph.outputs(), &[id]].concat();
    set(&mut editor.model, subgraph, Side::Output, ids, &|ports| {
        let listed = ports.iter().map(|port| port.tensor).chain([id]).collect_vec();
        *ports = cut::signature_ports(&graph, &listed, ports);
    });
    // onert reuses an output's memory after its last reader, so there the output must be a copy that none reads.
    let dims = editor.before.facts.of(subgraph)[id.index()].shape.clone();
    let sizes = dims.map(|dims| dims.iter().map(|dim| dim.as_int().unwrap_or(-1)).collect_vec());
    let sizes =
        sizes.filter(|sizes| !sizes.is_empty() && sizes.iter().filter(|&&size| size < 1).count() <= 1);
    let sizes = sizes.filter(|_| editor.target == Format::Circle && graph.producer(id).is_some());
    let way = most_portable(editor, 1 + usize::from(sizes.is_some()), &|editor, way| {
        if let Some(sizes) = sizes.as_ref().filter(|_| way == 1) {
            let adapter = Adapter { subgraph, port: id, side: Side::Output };
            let copy = Node::new(Op::RESHAPE, &[id, adapter.ints(editor, "shape", sizes)], &[]);
            adapter.insert(editor, id, tensor.clone(), copy, "original");
        }
    });
    let how = if way == 1 { ", as a copy by RESHAPE, since onert would overwrite it" } else { "" };
    editor.step(subgraph, format!("{title} added to the outputs{how}"));
    Ok(())
}

/// A caller needs an output's name, even if an earlier edit stripped it.
fn restore_name(editor: &mut Editor, (subgraph, id): Located) {
    let is_stripped = editor.model.is_stripped;
    let graph = &mut editor.model.subgraphs[subgraph];
    let was_stripped = is_stripped && !graph.is_input(id) && !graph.outputs().contains(&id);
    if let Some(opened) = editor.source.subgraphs[subgraph].get_tensor(id).filter(|_| was_stripped) {
        graph.replace_tensor(id, Tensor { name: opened.name.clone(), ..graph.tensor(id).clone() });
    }
}
