mod arrays;
pub mod files;
mod pictures;
mod seeded;
mod sound;

use super::*;

fn state(model: &str) -> State {
    let model = crate::assemble::typed_model(model).unwrap();
    State { facts: crate::ops::infer(&model, Default::default()), model }
}

/// A model that has just this input.
fn taking(input: &str) -> State {
    state(&format!("in x: {input}; out x"))
}

fn file(name: &str, bytes: &[u8]) -> Feed {
    let source = FeedSource::File(bytes.to_vec().into());
    Feed { input: None, name: name.into(), source, preprocessing: Preprocessing::default() }
}

fn fed(input: &str, feed: &Feed) -> Fed {
    prepare(&taking(input), 0, std::slice::from_ref(feed)).unwrap().remove(0)
}

/// The stored numbers.
fn numbers(input: &str, feed: &Feed) -> Vec<f64> {
    fed(input, feed).array.numbers().unwrap()
}

/// The stored numbers for an input of which the metadata or the graph says more.
fn numbers_if(expected: expected::Expected, input: &str, feed: Feed) -> Vec<f64> {
    let (state, feeds) = (taking(input), [feed]);
    let mut inputs = Input::all(&state, 0);
    inputs[0].expected = expected.with(&inputs[0].expected);
    let assigned = assign::assign(&inputs, &feeds).unwrap();
    fill(&inputs, &assigned, Sizes::default()).unwrap()[0].array.numbers().unwrap()
}

fn of_pair(inputs: [&str; 2], feeds: &[Feed]) -> [Vec<f64>; 2] {
    let [a, b] = inputs.map(taking);
    prepare_pair([(&a, 0), (&b, 0)], feeds).unwrap().map(|fed| fed[0].array.numbers().unwrap())
}

#[track_caller]
fn refused(input: &str, feed: &Feed, cause: &str) {
    let message = prepare(&taking(input), 0, std::slice::from_ref(feed)).err().unwrap().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn metadata_gives_the_normalization_and_the_sample_rate() {
    use crate::schema::{Format, Record, Schema, Value};
    let record = |table: &str, fields: Vec<(&str, Value)>| {
        let mut record = Record::new(Schema::of(Format::Tflite).table(table).unwrap());
        fields.into_iter().for_each(|(name, value)| record.set(name, value));
        record
    };
    let inner = |table, fields| Value::Record(record(table, fields).into());
    let terms = vec![("mean", Value::Floats(vec![1.0])), ("std", Value::Floats(vec![2.0]))];
    let unit = record("ProcessUnit", vec![("options", inner("NormalizationOptions", terms))]);
    let audio = inner("AudioProperties", vec![("sample_rate", Value::Int(8000))]);
    let content = inner("Content", vec![("content_properties", audio)]);
    let tensor =
        record("TensorMetadata", vec![("process_units", Value::Records(vec![unit])), ("content", content)]);
    let stated = expected::Expected::stated(&tensor);
    assert_eq!(stated.normalization, Some(Normalization::Custom { mean: vec![1.0], deviation: vec![2.0] }));
    assert_eq!((stated.sample_rate, stated.audio_channels), (Some(8000), None));
}
