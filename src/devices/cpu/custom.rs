//! Operators that go by a name.

use crate::devices::accelerator;
use crate::devices::prelude::*;

pub fn accepts(operator: &OpSignature) -> Check {
    let name = operator.custom_code.to_str();
    match &*name {
        "TFLite_Detection_PostProcess" => {
            operator.has_inputs(3..=3)?;
            operator.inputs().try_for_each(|operand| operand.has_type(&[F32, U8]))
        }
        "NumericVerify" => {
            operator.input(0)?.has_type(&[U8, I8, I16, F16])?;
            operator.input(1)?.has_type(&[F32])
        }
        "Mfcc" | "AudioSpectrogram" => operator.output(0)?.has_type(&[F32]),
        _ => match accelerator(operator) {
            Some(chip) => refuse(format_args!("it holds code for {chip}, whose delegate must be loaded"), ""),
            None if name.starts_with("Flex") => {
                refuse("it is TensorFlow's, so the Flex delegate must be linked", "")
            }
            None => refuse("the application must register a kernel for it", ""),
        }
        .or_it(Effect::Unregistered),
    }
}
