//! The custom operators that Micro brings along: detection, weight decoding, the Ethos-U, and the signal library.

use super::prelude::*;
use crate::infer::custom_options;

const FFT_TYPES: &[DType] = &[F32, I16, I32];

pub const KERNELS: &[Kernel] = &[
    custom("TFLite_Detection_PostProcess", "AddDetectionPostprocess")
        .data(112)
        .rule(detection)
        .memory(detection_memory),
    custom("CIRCULAR_BUFFER", "AddCircularBuffer").data(8).rule(|op| {
        let (input, output) = ends(op)?;
        input.has_type(&[I8]).and(output.has_type(&[I8]))?;
        input.has_rank(4..=4).and(output.has_rank(4..=4))
    }),
    custom("BasicClassifier", "AddBasicClassifier")
        .up_to_rank(2)
        .rule(|op| has_types(op, &[I32; 3], &[Bool, I32])),
    custom("TFLM_DECODE", "AddDecode").any_rank().rule(decode).memory(|op, memory| {
        memory.keep(op.outputs.len() as u64, 8);
        for output in op.outputs() {
            // The state of the largest of the decoders, which also copies the zero points.
            memory.keep(1, 80);
            memory.keep(scale_count(output) as u64, 4);
        }
        Ok(())
    }),
    custom("ethos-u", "AddEthosU")
        .data(12)
        .rule(|_| refuse("it needs a build with the Ethos-U's driver", "").or_it(Effect::Unregistered))
        .memory(|op, memory| {
            // The address and the size of each tensor.
            (0..2).for_each(|_| memory.borrow((op.inputs.len() + op.outputs.len()) as u64, 8));
            Ok(())
        }),
    custom("SignalWindow", "AddWindow").data(8).rule(|op| has_types(op, &[I16, I16], &[I16])),
    custom("SignalFftAutoScale", "AddFftAutoScale")
        .up_to_rank(1)
        .rule(|op| has_types(op, &[I16], &[I16, I32])),
    custom("SignalRfft", "AddRfft").data(48).types(FFT_TYPES).rule(has_options).memory(|op, memory| {
        let [length] = options(op, ["fft_length"])?;
        memory.borrow(length, element_bytes(op.input(0)?.dtype).unwrap_or(0));
        fft_memory(op, memory)
    }),
    custom("SignalIrfft", "AddIrfft").data(32).types(FFT_TYPES).rule(has_options).memory(fft_memory),
    custom("SignalEnergy", "AddEnergy").data(8).up_to_rank(1).rule(|op| has_types(op, &[I16], &[U32])),
    custom("SignalFilterBank", "AddFilterBank")
        .data(64)
        .up_to_rank(1)
        .rule(|op| has_types(op, &[U32, I16, I16, I16, I16, I16], &[U64]))
        .memory(|op, memory| options(op, ["num_channels"]).map(|[channels]| memory.keep(channels + 1, 8))),
    custom("SignalFilterBankSquareRoot", "AddFilterBankSquareRoot")
        .up_to_rank(1)
        .rule(|op| has_types(op, &[U64, I32], &[U32])),
    custom("SignalFilterBankSpectralSubtraction", "AddFilterBankSpectralSubtraction")
        .data(56)
        .up_to_rank(1)
        .rule(|op| has_types(op, &[U32], &[U32, U32]))
        .memory(|op, memory| options(op, ["num_channels"]).map(|[channels]| memory.keep(channels, 4))),
    custom("SignalFilterBankLog", "AddFilterBankLog")
        .data(8)
        .up_to_rank(1)
        .rule(|op| has_types(op, &[U32], &[I16])),
    custom("SignalPCAN", "AddPCAN").data(4).up_to_rank(1).rule(|op| has_types(op, &[U32, U32, I16], &[U32])),
    custom("SignalDelay", "AddDelay").data(32).rule(|op| has_types(op, &[I16], &[I16])).memory(
        |op, memory| {
            let ([delay], (rows, samples)) = (options(op, ["delay_length"])?, rows(op.input(0)?, 1));
            keep_rings(rows, samples + delay, memory);
            Ok(())
        },
    ),
    custom("SignalFramer", "AddFramer").data(40).rule(framer).memory(|op, memory| {
        let [frame, step] = options(op, ["frame_size", "frame_step"])?;
        keep_rings(rows(op.input(0)?, 1).0, frame.next_multiple_of(step.max(1)), memory);
        Ok(())
    }),
    custom("SignalStacker", "AddStacker")
        .data(56)
        .up_to_rank(1)
        .rule(|op| has_types(op, &[I16], &[I16, Bool]))
        .memory(|op, memory| {
            let [channels, left, right] =
                options(op, ["num_channels", "stacker_left_context", "stacker_right_context"])?;
            memory.keep(1, ring_bytes(channels.saturating_mul(left + right + 1)));
            Ok(())
        }),
    custom("SignalOverlapAdd", "AddOverlapAdd").data(32).types(&[F32, I16]).rule(has_options).memory(
        |op, memory| {
            let input = op.input(0)?;
            let (rows, samples) = rows(input, 2);
            memory.keep(rows, 8);
            memory.keep(rows, aligned(samples * element_bytes(input.dtype).unwrap_or(0)));
            Ok(())
        },
    ),
];

/// Each is cut to what 31 bits hold.
fn options<const COUNT: usize>(op: &OpSignature, names: [&str; COUNT]) -> Check<[u64; COUNT]> {
    let Ok(map) = custom_options::map(op) else { return refuse("its options must be a FlexBuffers map", "") };
    Ok(names.map(|name| custom_options::int(&map[name]).clamp(0, i32::MAX.into()) as u64))
}

fn has_options(op: &OpSignature) -> Check {
    options(op, []).map(drop)
}

fn has_types(op: &OpSignature, inputs: &[DType], outputs: &[DType]) -> Check {
    op.has_inputs(inputs.len()..=inputs.len())?;
    let count = op.outputs.len();
    require(count == outputs.len(), format_args!("it must have {} outputs", outputs.len()), count)?;
    (0..).zip(inputs).try_for_each(|(position, &dtype)| op.input(position)?.has_type(&[dtype]))?;
    op.outputs().zip(outputs).try_for_each(|(output, &dtype)| output.has_type(&[dtype]))
}

fn detection(op: &OpSignature) -> Check {
    has_types(op, &[F32; 3], &[F32; 4])
}

fn detection_memory(op: &OpSignature, memory: &mut Memory) -> Check {
    let [most, classes] = options(op, ["max_detections", "num_classes"])?;
    let (boxes, scores) = (size(op.input(0)?, 1), op.input(1)?);
    memory.borrow(boxes, 1);
    memory.borrow(boxes, 16);
    memory.borrow(size(scores, 1) * size(scores, 2), 4);
    for numbers in [1, 1, most, most, 1, most, most.max(classes), most.min(boxes)] {
        memory.borrow(boxes, 4 * numbers);
    }
    Ok(())
}

/// Each output has its encoded bytes and their tables.
fn decode(op: &OpSignature) -> Check {
    let count = 2 * op.outputs.len().max(1);
    op.has_inputs(count..=count)?;
    (0..count).try_for_each(|position| op.input(position)?.has_constant_values())
}

fn framer(op: &OpSignature) -> Check {
    has_types(op, &[I16], &[I16, Bool])?;
    let ([step], (_, samples)) = (options(op, ["frame_step"])?, rows(op.input(0)?, 1));
    require(samples.checked_rem(step) == Some(0), "its frame_step must divide the number of samples", step)
}

/// KISS FFT's state is 288 bytes, and 5 complex numbers for every 4 samples.
fn fft_memory(op: &OpSignature, memory: &mut Memory) -> Check {
    let [length] = options(op, ["fft_length"])?;
    memory.keep(1, 288 + (length / 2 + length * 3 / 4) * 2 * element_bytes(op.input(0)?.dtype).unwrap_or(0));
    Ok(())
}

/// How many signals a tensor holds that each span its last `axes`, and the size of its last axis.
fn rows(operand: Operand, axes: usize) -> (u64, u64) {
    let sizes: Vec<u64> = operand.stored_shape().into_iter().map(|size| size.max(0) as u64).collect();
    let outer = &sizes[..sizes.len().saturating_sub(axes)];
    (outer.iter().copied().fold(1, u64::saturating_mul), sizes.last().copied().unwrap_or(1))
}

/// A circular buffer holds each 16-bit sample twice.
fn ring_bytes(samples: u64) -> u64 {
    aligned(samples.saturating_mul(4).saturating_add(40))
}

fn keep_rings(count: u64, samples: u64, memory: &mut Memory) {
    (0..2).for_each(|_| memory.keep(count, 8));
    memory.keep(count, ring_bytes(samples));
}
