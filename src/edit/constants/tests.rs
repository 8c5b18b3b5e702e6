use super::{as_text, with_values};
use crate::edit::testing::*;
use crate::feed::npy::header;
use crate::graph::{Tensor, TensorId};

const SUM: &str = "in x: f32[2,2]; const c: f32[2,2] = 1 2 3 4; y = ADD(x, c); out y";
const PER_AXIS: &str = "const c: i8[2,2]@0.5/0.25,0,0 = 1 2 3 4; y: f32[2,2] = DEQUANTIZE(c); out y";

fn constant(declaration: &str) -> Tensor {
    graph(&opened(&format!("const c: {declaration}; out c"))).tensor(TensorId(0)).clone()
}

fn npy(letter: char, width: u64, shape: &[u64], body: &[u8]) -> Vec<u8> {
    [&header(letter, width, shape), body].concat()
}

#[test]
fn values_may_be_typed_in_any_usual_way() {
    for text in ["5,-6,7,8", " 5 -6\r\n7\t8 ", "[[5, −6], [7, 8.0]]", "(5, -6, 7, 8e0,)", "[[5 -6]\n [7 8]]"]
    {
        assert_eq!(
            with_values(&constant("f32[2,2] = 0"), text).unwrap().floats().unwrap(),
            [5.0, -6.0, 7.0, 8.0]
        );
    }
    assert_eq!(outputs(&reopened(&edited(SUM, "--set c=0.5").unwrap()), &[&[1.0]]), [[1.5; 4]]);
    let exact = with_values(&constant("i64[1] = 0"), "9007199254740993").unwrap();
    assert_eq!(exact.ints().unwrap(), [(1 << 53) + 1]);
}

#[test]
fn what_does_not_fit_is_refused() {
    for (declaration, text, cause) in [
        ("f32[2,2] = 0", "1,2,3", "takes 4 values, not 3"),
        ("f32[2,2] = 0", "[[1,2],[3]]", "rows differ"),
        ("f32[3] = 0", "1,,2", "missing"),
        ("f32[2] = 0", "1;2", "no number"),
        ("f16[1] = 0", "70000", "at most ±65504"),
        ("i32[2] = 0", "1,2.5", "position 1"),
        ("u8[1] = 0", "-1", "0 to 255"),
        ("i8[1]@0.5,-128 = 0", "128", "0.0 to 127.5"),
        ("i8[1]@0.5,0 = 0", "nan", "does not fit"),
        ("i8[2]@0.5/1,0 = 0", "1,2,3", "2 scales"),
    ] {
        let refusal = with_values(&constant(declaration), text).unwrap_err();
        assert!(refusal.contains(cause), "{text}: {refusal}");
    }
    assert_refused(SUM, "--set y=1", "no constant");
    assert_refused(PER_AXIS, "--set y=1", r#"from the constant "c""#);
    assert_refused(SUM, "--set c=[[1,2,3]]", "cannot run");
}

#[test]
fn shown_values_give_the_same_bytes() {
    let declarations =
        ["i8[2,2]@0.1/0.3,3,1", "i32[2]@1e-9,0", "f16[3]", "f32[]", "i4[3]", "bool[2]", "i64[1,1]", "f32[0]"];
    for declaration in declarations {
        let values = if declaration.starts_with("i32") { "2147483601 -7" } else { "1 0 -7" };
        let tensor = constant(&format!("{declaration} = {values}"));
        let text = as_text(&tensor).unwrap();
        assert_eq!(with_values(&tensor, &text).unwrap().bytes(), tensor.bytes(), "{declaration}: {text}");
    }
}

#[test]
fn a_shape_may_change_its_length_and_the_option_follows() {
    let model = "in x: f32[8]; const s: i32[2] = 2 4; y = RESHAPE(x, s) new_shape=[2,4]; out y";
    let graph = graph(&reopened(&edited(model, "--set s=2,-1,2").unwrap()));
    assert_eq!(graph.tensor(graph.outputs()[0]).shape, [2, 2, 2]);
    assert_eq!(graph.node(graph.order()[0]).get(crate::schema::Reshape::NEW_SHAPE), [2, -1, 2]);
}

#[test]
fn a_file_holds_stored_values_in_the_constants_type_and_real_ones_as_floats() {
    let result = |file: Vec<u8>| {
        with_edits(opened(PER_AXIS), "--replace c=w.npy", &file).map(|model| outputs(&reopened(&model), &[]))
    };
    let expected = Ok(vec![vec![1.0, -2.0, 1.0, 2.0]]);
    assert_eq!(result(npy('i', 1, &[2, 2], &[2, 252, 4, 8])), expected);
    assert_eq!(result(npy('i', 8, &[1, 2, 2], bytemuck::cast_slice(&[2i64, -4, 4, 8]))), expected);
    assert_eq!(result(npy('f', 8, &[2, 2], bytemuck::cast_slice(&[1.1f64, -2.0, 0.9, 2.0]))), expected);
    for (file, cause) in [
        (npy('u', 1, &[2, 2], &[0; 4]), "holds UINT8"),
        (npy('i', 1, &[4], &[0; 4]), "shape 4, but the constant has 2×2"),
        (npy('i', 1, &[2, 2], &[0; 3]), "cut short"),
        (npy('f', 4, &[2, 2], bytemuck::cast_slice(&[0f32, 0.0, 0.0, 40.0])), "position 3"),
    ] {
        assert!(result(file).is_err_and(|refusal| refusal.contains(cause)), "{cause}");
    }
}

#[test]
fn weights_that_another_subgraph_shares_are_named() {
    let text = "in x: f32[300]; const w: f32[300] = random; y = ADD(x, w); out y";
    let mut model = crate::assemble::typed_model(text).unwrap();
    model.subgraphs.push(model.subgraphs[0].clone());
    let parts = crate::format::write(&model, None, model.format).unwrap().parts;
    let bytes: Vec<u8> = parts.iter().flat_map(|part| part.read().unwrap()).collect();
    let model = with_edits(crate::Inspector::open(bytes).unwrap(), "--set w=0", &[]).unwrap();
    let warnings = model.timeline.describe(0..usize::MAX).remove(0).harms;
    assert!(warnings[0].ends_with("too: 1:t1."), "{warnings:?}");
}
