use super::measure::Steps;
use super::*;
use crate::assemble::typed_model;
use crate::feed::{Frame, Layout};
use crate::format::metadata::labels::LabelText;
use crate::graph::{Graph, Tensor};
use crate::schema::DType;
use crate::tensor::Array;

fn graph(model: &str) -> Graph {
    typed_model(model).unwrap().subgraphs.remove(0)
}

fn array(dtype: DType, numbers: &[f64]) -> Array {
    Array::from_numbers(dtype, &[1, numbers.len()], numbers.iter().copied()).unwrap()
}

/// The findings if the input and then each operator's output have these stored numbers.
fn findings(model: &str, values: &[&[f64]]) -> Vec<String> {
    let (graph, mut survey) = (graph(model), Survey::default());
    let outputs = graph.order().into_iter().map(|id| graph.node(id).outputs[0]);
    for (id, numbers) in [graph.inputs()[0]].into_iter().chain(outputs).zip(values) {
        survey.add(&graph, id, &array(graph.tensor(id).dtype, numbers));
    }
    survey.findings(&graph).iter().map(|found| format!("{}: {}", found.subject, found.message)).collect()
}

#[test]
fn it_measures_real_values_and_steps() {
    for (dtype, name, least, all) in [(DType::I8, "i8", -128.0, 256), (DType::I16, "i16", -32768.0, 65536)] {
        let graph = graph(&format!("in x: {name}[1,4]@0.5,2; y: {name}@0.5,2 = ADD(x, x); out y"));
        let measure = Measure::of(&graph, graph.outputs()[0], &array(dtype, &[least, least, 0.0, 10.0]));
        assert_eq!(measure.range, Some(((least - 2.0) / 2.0, 4.0)));
        let spanned = (11.0 - least) as usize;
        assert_eq!(measure.steps, Some(Steps { all, used: 3, spanned, at_ends: (2, 0), clipped: (2, 0) }));
        assert_eq!(measure.saturation(), 0.5);
    }
}

#[test]
fn the_zero_point_is_zero() {
    let graph = graph("in x: i8[1,1]@0.39101523,89; out x");
    assert_eq!(Measure::of(&graph, graph.outputs()[0], &array(DType::I8, &[89.0])).range, Some((0.0, 0.0)));
}

#[test]
fn only_the_first_nan_and_the_first_infinity_are_findings() {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    assert_eq!(
        findings(
            "in x: f32[1,2]; a = LOG(x); b = NEG(a); c = ADD(a, b); d = NEG(c); out d",
            &[&[0.0, 1.0], &[-inf, 0.0], &[inf, 0.0], &[nan, 0.0], &[nan, 0.0]]
        ),
        [
            "ADD \"c\": The first NaN is here, in 1 of 2 values.",
            "LOG \"a\": The first infinity is here, in 1 of 2 values."
        ]
    );
}

#[test]
fn an_end_that_something_explains_is_not_saturated() {
    let (low, high): (&[f64], &[f64]) = (&[-128.0, -128.0, 0.0, 50.0], &[127.0, 127.0, 0.0, 50.0]);
    let of = |rest: &str, values| findings(&format!("in x: i8[1,4]@1,0; y: i8{rest}; out y"), &[low, values]);
    assert_eq!(
        of("@0.1,-128 = ADD(x, x) act=RELU", high),
        ["ADD \"y\": 50.0% of its values are clipped at the top of its range, 0 to 25.5."]
    );
    assert_eq!(of("@0.1,0 = ADD(x, x)", low).len(), 1);
    assert_eq!(of("@0.1,0 = QUANTIZE(x)", low).len(), 1);
    for (rest, values) in [
        ("@0.1,-128 = ADD(x, x)", low),
        ("@0.0235294,-128 = ADD(x, x)", high),
        ("@0.0078125,0 = ADD(x, x) act=RELU_N1_TO_1", low),
        ("@0.0078125,0 = TANH(x)", high),
        ("@1,0 = RESHAPE(x, [1,4])", low),
    ] {
        assert!(of(rest, values).is_empty(), "{rest}");
    }
}

#[test]
fn few_steps_are_blamed_on_the_tensor_whose_scale_it_is() {
    let few: &[f64] = &[0.0, 1.0, 2.0, 0.0, 1.0, 2.0, 0.0, 1.0];
    let wide: Vec<_> = few.iter().map(|number| number * 50.0).collect();
    let model = "in x: i8[1,8]@0.1,0; y: i8@10,0 = ADD(x, x); z: i8@10,0 = RESHAPE(y, [8]); out z";
    assert_eq!(findings(model, &[&wide, few, few]), ["ADD \"y\": It uses only 3 of its 256 steps."]);
}

#[test]
fn labels_name_the_top_classes_only_if_they_fit() {
    let top = |labels: &str, are_of_values, numbers: &[f64]| {
        let labels = Labels::new(&LabelText::new(labels.as_bytes()), are_of_values);
        let classes = labels.top_classes(&Tensor::new("y", DType::F32), &array(DType::F32, numbers));
        classes.into_iter().map(|class| class.label.unwrap_or(class.index.to_string())).collect::<Vec<_>>()
    };
    assert_eq!(top("\u{feff}cat\r\ndog\r\nowl\r\n\r\n", false, &[0.25, 0.5, 0.25]), ["dog", "cat", "owl"]);
    assert_eq!(top("none\ncat\ndog\nowl", false, &[0.25, 0.5, f64::NAN]), ["1", "0"]);
    assert_eq!(top("cat\ndog", true, &[1.0, 1.0, 0.0, 7.0]), ["dog", "dog", "cat", "7"]);
}

#[test]
fn a_preview_undoes_the_layout_and_the_usual_ranges() {
    let preview = |layout, numbers: [f64; 6]| {
        let frame = Frame { width: 2, height: 1, channels: 3, layout };
        Preview::of(&Tensor::new("x", DType::F32), &array(DType::F32, &numbers), frame).unwrap()
    };
    let expected = Preview { width: 2, height: 1, rgb: vec![0, 51, 102, 153, 204, 51] };
    assert_eq!(preview(Layout::Nhwc, [0.0, 0.2, 0.4, 0.6, 0.8, 0.2]), expected);
    assert_eq!(preview(Layout::Nhwc, [-1.0, -0.6, -0.2, 0.2, 0.6, -0.6]), expected);
    assert_eq!(preview(Layout::Nchw, [0.0, 153.0, 51.0, 204.0, 102.0, 51.0]), expected);
}
