//! Weights that are stored small and expanded at run time. Their readers already see dense floats or
//! integers, so they keep their kernels.

use crate::passes::prelude::*;

pub const DEQUANTIZE: Pass = Pass {
    name: "fold-dequantize",
    summary: "A DEQUANTIZE of a constant becomes a float32 constant, which makes the file larger.",
    example: "in x: f32[2,8]; const half: f16[8] = random; c = DEQUANTIZE(half); y = MUL(x, c); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::DEQUANTIZE],
    rewrite,
};

pub const DENSIFY: Pass = Pass {
    name: "fold-densify",
    summary: "A DENSIFY of a sparse constant becomes a dense constant, which makes the file larger.",
    example: "in x: f32[2,4]; const few: f32[2,4] = 0 3 0 0 1 0 0 2; c = DENSIFY(few); y = MUL(x, c); out y",
    role: Role::Optional { undoes: &[] },
    anchors: &[Op::DENSIFY],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let [input] = site.anchor.operands().ok_or(NoMatch)?;
    let dequantizes = site.anchor.op == Op::DEQUANTIZE;
    if dequantizes && let Some(densify) = site.made_by(input, Op::DENSIFY) {
        let reason = Reason::new(densify.id, "expands the constant only when the model runs");
        let remedy = (!site.is_on(&DENSIFY)).then_some(Remedy::Pass(DENSIFY.name));
        return Err(Reason { remedy, ..reason }.into());
    } else if !site.graph.is_constant(input) {
        return Err(NoMatch);
    } else if dequantizes {
        site.tensor(input).dense_data().map_err(|cause| Reason::new(input, cause))?;
    }
    super::into_constants(site, [super::evaluate(site, &[])?[0].to_bytes()])
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::{DENSIFY, DEQUANTIZE};
    use crate::exec::tests::sparse_matrix;
    use crate::graph::{TensorId, notation};
    use crate::infer::Assumptions;
    use crate::passes::testing::{check, plan};
    use crate::passes::{Driver, State};
    use crate::schema::Format;

    #[test]
    fn each_channel_has_its_scale() {
        let model =
            "in x: f32[2,2]; const q: i4[2,2]@0.5/2,0,1 = 1 2 -3 4; c = DEQUANTIZE(q); y = MUL(x, c); out y";
        check(DEQUANTIZE.name, model, expect!["y = MUL(x, [[0.5,4.0],[-1.5,8.0]])"]);
    }

    /// What is left of a model whose first tensor is made sparse.
    fn densified(model: &str) -> String {
        let mut model = crate::assemble::typed_model(model).unwrap();
        model.subgraphs[0].replace_tensor(TensorId(0), sparse_matrix([1, 0]));
        let facts = crate::ops::infer(&model, Assumptions::default());
        let mut driver = Driver::new(State { model, facts }, plan(vec![&DENSIFY], Format::Tflite));
        driver.by_ref().for_each(drop);
        notation::print(&driver.state().model)
    }

    #[test]
    fn zeros_are_filled_in_except_for_a_kernel_that_takes_sparse_weights() {
        let model = "const few: f32[2,4] = 0; in x: f32[2,4]; c = DENSIFY(few); y = MUL(x, c); \
                     z = FULLY_CONNECTED(x, few, _); out y, z";
        assert_eq!(
            densified(model),
            "y = MUL(x, [[0.0,0.0,1.0,2.0],[3.0,4.0,0.0,0.0]])\nz = FULLY_CONNECTED(x, few, _)\n"
        );
    }

    #[test]
    fn sparse_halves_take_both_passes() {
        let model = "in x: f32[1,2]; const s: f16[1,2] = 0 3; h = DENSIFY(s); c = DEQUANTIZE(h); y = MUL(x, c); out y";
        check("fold-densify,fold-dequantize", model, expect!["y = MUL(x, [[0.0,3.0]])"]);
        check(
            DEQUANTIZE.name,
            model,
            expect![[r#"blocked: DENSIFY "h" expands the constant only when the model runs."#]],
        );
    }
}
