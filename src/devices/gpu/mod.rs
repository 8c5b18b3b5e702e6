//! LiteRT's GPU delegate, whose kernels are those of ML Drift.
//!
//! The delegate first picks the operators that it takes, and then compiles them. A rule of the first stage leaves an
//! operator to the CPU. What that stage overlooks fails to compile, or gives wrong results. So each function here
//! checks the first kind before the second.

mod arithmetic;
mod chains;
mod custom;
mod fusions;
mod indexing;
mod layers;
mod layout;
mod loading;
mod movement;
mod operators;
mod partition;
mod splits;
mod tensors;

use itertools::Itertools;

use super::prelude::*;

pub static DEVICE: Device = Device {
    name: "gpu",
    title: "the GPU delegate",
    release: "LiteRT 2.4.1",
    formats: &[Format::Tflite],
    kind: Kind::Delegate(partition::largest),
    accepts,
    defects,
    loads,
    arena: None,
};

fn accepts(operator: &OpSignature) -> Check {
    operator.is_well_formed().or_it(Effect::Fails)?;
    super::cpu::prepares(operator)
        .or_it(Effect::Fails)
        .amend(|refusal| refusal.rule.insert_str(0, "on the CPU, which prepares it first, "))?;
    if tensors::unpacks_halves(operator) {
        // The delegate reads the weights itself, and never writes this output.
        let output = operator.output(0)?;
        let is_inner = !operator.graph.is_exposed(output.id);
        return output.must(is_inner, "not be an output of the model", "").or_it(Effect::Wrong);
    }
    let Some(support) = operators::support(operator.op) else {
        return refuse("the delegate must have a kernel for it", "");
    };
    operator.has_version(0..=support.last_version)?;
    tensors::are_supported(operator, support.types)?;
    (support.rules)(operator)?;
    tensors::are_filled(operator)?;
    tensors::keep_their_meaning(operator)?;
    fusions::keep_the_result(operator)?;
    is_prepared(operator)
}

/// LiteRT has its own kernels prepare every operator before it offers any to the delegate.
fn is_prepared(operator: &OpSignature) -> Check {
    let Err(mut refusal) = (super::CPU.accepts)(operator) else { return Ok(()) };
    // Kernels that lack 16-bit floats mostly say so only as they run.
    let is_half = operator.inputs().any(|input| matches!(input.dtype, F16 | Bf16) && !input.is_constant());
    refusal.effect = match refusal.effect {
        Effect::Fails | Effect::Left if is_half => Effect::Unknown,
        Effect::Fails | Effect::Left => Effect::Fails,
        _ => return Ok(()),
    };
    refusal.rule.insert_str(0, "for the CPU to prepare it first, ");
    Err(refusal)
}

fn loads(candidate: Candidate) -> Vec<Blocker> {
    let mut blockers = loading::blockers(candidate);
    blockers.extend(chains::blockers(candidate));
    blockers.extend(repeated_outputs(candidate));
    blockers
}

/// A tensor has one buffer, so the others that an application passes for it are never written.
fn repeated_outputs(candidate: Candidate) -> impl Iterator<Item = Blocker> {
    let outputs = candidate.model.subgraphs.iter().take(1).flat_map(|graph| graph.outputs());
    outputs.duplicates().filter_map(move |&id| {
        let output = candidate.tensor(0, id);
        let refusal =
            output.must(false, "not be listed twice among the outputs", "").or_it(Effect::Wrong).err()?;
        Some(Blocker { subgraph: 0, node: Some(output.producer()?.id), refusal: *refusal })
    })
}

fn defects(operator: &OpSignature) -> Check {
    let transposes = || operator.get(BatchMatMul::ADJ_X) || operator.get(BatchMatMul::ADJ_Y);
    let is_sound = operator.op != Op::BATCH_MATMUL || !transposes();
    require(is_sound, "adj_x and adj_y must be off, since they are ignored", "")
        .only_in("the OpenCL back end")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::devices::testing::agrees_with;
    use crate::infer::Assumptions;

    fn effects(text: &str) -> Vec<Effect> {
        let model = crate::assemble::typed_model(text).unwrap();
        let facts = crate::ops::infer(&model, Assumptions::default());
        let placement = DEVICE.place(Candidate::as_read(&model, &facts));
        placement.blockers.iter().map(|blocker| blocker.refusal.effect).collect()
    }

    #[test]
    fn the_rules_agree_with_the_runtime() {
        agrees_with(&DEVICE, include_str!("recorded.txt"));
    }

    #[test]
    fn a_transposing_matmul_has_a_defect() {
        let product = "in x: f32[2,4,4]; in y: f32[2,4,4]; z = BATCH_MATMUL(x, y)";
        assert_eq!(effects(&format!("{product}; out z")), []);
        assert_eq!(effects(&format!("{product} adj_x=true; out z")), [Effect::Defect]);
    }

    #[test]
    fn a_result_that_is_wrong_only_for_some_data_is_unknown() {
        let search = "z = ARG_MAX(y, 1) output_type=INT32; out z";
        assert_eq!(effects(&format!("in x: f32[7,3]; y = TANH(x); {search}")), [Effect::Unknown]);
        assert_eq!(effects(&format!("in x: f32[7,3]; y = RELU(x); {search}")), []);
    }
}
