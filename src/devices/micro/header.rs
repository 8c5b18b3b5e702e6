//! A C++ header that registers just the kernels that a model needs, and holds the size of its arena.

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;

use super::{DEVICE, arena, kernels};
use crate::devices::prelude::*;
use crate::format::Written;

/// Of the reasons why a model does not run. `fit` has them all.
const MOST_LISTED: usize = 8;

/// Everything is declared inside `namespace`, which must be an identifier.
pub fn header(candidate: Candidate, namespace: &str) -> Written {
    let subgraphs = 0..candidate.model.subgraphs.len();
    let operators: Vec<_> = subgraphs.flat_map(|subgraph| candidate.operators(subgraph)).collect();
    let (mut methods, mut foreign) = (BTreeSet::new(), BTreeSet::new());
    for op in &operators {
        match kernels::find(op) {
            Some(kernel) => _ = methods.insert(kernel.method),
            None if op.op == Op::CUSTOM => _ = foreign.insert(op.node.custom_code.as_bytes()),
            None => {}
        }
    }
    let mut text = format!(
        "// Written by Fuselens, for {}. Writing it again replaces any edits.\n\n#pragma once\n\n#include <cstddef>\n\n\
         #include \"tensorflow/lite/micro/micro_mutable_op_resolver.h\"\n\n",
        DEVICE.release
    );
    let mut warnings = blockers(candidate, &mut text);
    _ = writeln!(text, "namespace {namespace} {{\n");
    if let Some(arena) = arena::plan(candidate) {
        let (head, persistent) = (arena.head_bytes, arena.persistent_bytes);
        _ = writeln!(
            text,
            "// Enough for the reference kernels: {head} bytes of tensors and scratch buffers, {persistent} persistent\n\
             // bytes on a 64-bit target, and room for loading. Optimized kernels, such as CMSIS-NN's, may need more."
        );
        if !foreign.is_empty() {
            text += "// Add what the application's own kernels allocate.\n";
        }
        _ = writeln!(text, "constexpr std::size_t kArenaSize = {};\n", arena.enough_bytes);
    }
    if let count @ 1.. = arena::resource_variables(&operators).len() {
        text += "// The interpreter needs tflite::MicroResourceVariables::Create(allocator, kResourceVariables).\n";
        _ = writeln!(text, "constexpr int kResourceVariables = {count};\n");
    }
    if operators.iter().any(|op| op.op == Op::CUSTOM && op.node.custom_code == "ethos-u") {
        text += "// AddEthosU registers nothing unless Micro is built with the Ethos-U's driver.\n";
    }
    // C++ has no array of no elements.
    let count = (methods.len() + foreign.len()).max(1);
    _ = writeln!(text, "using OpResolver = tflite::MicroMutableOpResolver<{count}>;\n");
    text += &registration(&methods, &foreign);
    _ = writeln!(text, "\n}}  // namespace {namespace}");
    if !foreign.is_empty() {
        let names = foreign.iter().take(MOST_LISTED).map(|name| literal(name)).join(", ");
        warnings.push(format!(
            "The application must pass RegisterOps a kernel for each custom operator: {names}."
        ));
    }
    Written { parts: vec![text.into_bytes().into()], warnings }
}

/// A kernel that the application must bring is a parameter, so that forgetting it does not compile.
fn registration(methods: &BTreeSet<&str>, foreign: &BTreeSet<&[u8]>) -> String {
    let (mut comment, mut parameters) = (String::new(), String::new());
    let mut calls: Vec<_> = methods.iter().map(|method| format!("{method}()")).collect();
    for (number, name) in (1..).zip(foreign) {
        _ = writeln!(comment, "// custom_{number} is the application's kernel for {}.", literal(name));
        _ = write!(parameters, ", const TFLMRegistration* custom_{number}");
        calls.push(format!("AddCustom({}, custom_{number})", literal(name)));
    }
    let body = match calls.is_empty() {
        true => "  static_cast<void>(resolver);\n".into(),
        false => calls.iter().map(|call| format!("  TF_LITE_ENSURE_STATUS(resolver.{call});\n")).join(""),
    };
    format!(
        "{comment}inline TfLiteStatus RegisterOps(OpResolver& resolver{parameters}) {{\n{body}  return kTfLiteOk;\n}}\n"
    )
}

/// Writes an `#error` for what keeps the model from running, and a comment for what casts doubt on its results.
fn blockers(candidate: Candidate, text: &mut String) -> Vec<String> {
    let (placement, mut warnings) = (DEVICE.place(candidate), Vec::new());
    for (effect, verdict, start, consequence) in [
        (Effect::Fails, "does not run", "#error", "stops with #error"),
        (Effect::Wrong, "gives wrong results for", "//", "says so"),
        (Effect::Unknown, "might not run", "//", "says so"),
    ] {
        let alike = placement.blockers.iter().filter(|blocker| blocker.refusal.effect == effect);
        let reason = |Blocker { subgraph, node, refusal }: &Blocker| match node {
            Some(id) => format!("{}: {}", candidate.operator(*subgraph, *id).node.title(), refusal.rule),
            None => refusal.rule.clone(),
        };
        let reasons: Vec<_> = alike.map(reason).unique().take(MOST_LISTED).collect();
        let Some(first) = reasons.first() else { continue };
        for reason in &reasons {
            let sentence = format!("{} {verdict} this model. {reason}.", DEVICE.title);
            _ = writeln!(text, "{start} {}", literal(sentence.as_bytes()));
        }
        text.push('\n');
        warnings
            .push(format!("{} {verdict} this model, so the header {consequence}. {first}.", DEVICE.title));
    }
    warnings
}

/// A string literal of plain ASCII, safe in a comment too. A question mark could start a trigraph.
fn literal(bytes: &[u8]) -> String {
    let escaped = bytes.iter().map(|&byte| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.format(""))
}
