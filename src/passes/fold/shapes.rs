use crate::exec;
use crate::infer::Element;
use crate::passes::prelude::*;

pub const PASS: Pass = Pass {
    name: "fold-shapes",
    summary: "Arithmetic on shapes becomes a constant where the sizes are known, with -1 for the one size of a RESHAPE that is not.",
    example: "in x: f32[2,3,4]; sizes = SHAPE(x) out_type=INT32; batch = GATHER(sizes, 0); \
              flat = PACK(batch, 12) values_count=2; y = RESHAPE(x, flat); out y",
    role: Role::Default,
    anchors: &[],
    rewrite,
};

fn rewrite(site: &Site) -> Attempt {
    let node = site.anchor;
    let Some(results) = known_results(site, &node) else {
        return match (node.op, node.input(0)) {
            (Op::SHAPE, Some(input)) => site.fixed_shape(input).and(Err(NoMatch)),
            (Op::RESHAPE, _) => fix_requested_shape(site),
            _ => Err(NoMatch),
        };
    };
    // A chain of such operators is folded in one step, at its last operator.
    let readers: Vec<_> =
        node.outputs.iter().flat_map(|&output| site.graph.readers(output)).take(MAX_READERS + 1).collect();
    let is_inner = (1..=MAX_READERS).contains(&readers.len())
        && !node.outputs.iter().any(|&output| site.graph.is_exposed(output))
        && readers
            .iter()
            .map(|&&reader| site.graph.node(reader))
            .all(|reader| !is_wide(reader) && known_results(site, reader).is_some());
    if is_inner {
        return Err(NoMatch);
    }
    super::into_constants(site, results)
}

/// The data of the outputs of a node that this pass can fold.
fn known_results(site: &Site, node: &Node) -> Option<Vec<Vec<u8>>> {
    let results = node.outputs.iter().map(|&output| known_value(site, output)).collect::<Option<_>>()?;
    let is_for_others = super::reads_only_constants(site, node)
        && exec::supports(node)
        && site.is_on(&super::constants::PASS);
    (!is_for_others && node.callees().is_empty() && !site.effects.has(site.graph, node)).then_some(results)
}

fn known_value(site: &Site, id: TensorId) -> Option<Vec<u8>> {
    let fact = Some(site.fact(id)).filter(|fact| fact.values.is_some() && !fact.depends_on_stored)?;
    to_bytes(fact.dtype, fact.values.as_ref()?)
}

/// Gives a RESHAPE a constant shape. One size may stay dynamic, since -1 can stand for it.
fn fix_requested_shape(site: &Site) -> Attempt {
    let (node, output) = (site.anchor, site.anchor.output());
    let is_computed_shape = |&shape: &TensorId| {
        site.producer(shape).is_some()
            && site.fact(shape).dtype == DType::I32
            && site.fact(shape).rank() == Some(1)
    };
    node.input(1).filter(is_computed_shape).ok_or(NoMatch)?;
    let dims = site.shape(output)?;
    site.ensure_inferred(output)?;
    let sizes = reshape_target(dims).ok_or_else(|| site.dynamic(output))?;
    if sizes.is_empty() {
        return Err(NoMatch);
    }

    let mut draft = site.draft();
    let mut reshape = node.to_node().with_input(1, draft.ints("shape", &sizes));
    if !node.get(Reshape::NEW_SHAPE).is_empty() {
        reshape = with_new_shape(reshape, &sizes);
    }
    draft.edit_node(node.id, reshape);
    draft.finish(format!("{node} takes the constant shape {sizes:?}"))
}

/// The data of a constant, if each element is a finite number. A resource handle has a value too, but no data.
fn to_bytes(dtype: DType, elements: &[Element]) -> Option<Vec<u8>> {
    if dtype == DType::F32 {
        let float = |element: &Element| match *element {
            Element::Float(value) if value.is_finite() => Some(value.to_le_bytes()),
            _ => None,
        };
        return Some(elements.iter().map(float).collect::<Option<Vec<_>>>()?.concat());
    }
    dtype.width().filter(|_| dtype.is_integer() || dtype == DType::Bool)?;
    let numbers: Vec<_> = elements.iter().map(|element| element.to_dim().as_int()).collect::<Option<_>>()?;
    Tensor::from_ints("", dtype, &[numbers.len() as i32], &numbers).bytes().ok()
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    fn check(model: &str, expected: Expect) {
        crate::passes::testing::check(super::PASS.name, model, expected);
    }

    #[test]
    fn known_sizes_become_constants() {
        check(super::PASS.example, expect!["y = RESHAPE(x, [2,12])"]);
    }

    #[test]
    fn a_fixed_size_of_a_dynamic_tensor_is_known() {
        let model = "in x: f32[?,16]; s = SHAPE(x) out_type=INT32; n = GATHER(s, 1); f: f32 = CAST(n); y = DIV(x, f); out y";
        check(model, expect!["y = DIV(x, 16.0)"]);
    }

    #[test]
    fn one_dynamic_size_of_a_reshape_is_left_open() {
        let model = "in x: f32[?,3,4]; s = SHAPE(x) out_type=INT32; n = GATHER(s, 0); \
                     p = PACK(2, n, 6) values_count=3; y = RESHAPE(x, p); out y";
        check(model, expect!["y = RESHAPE(x, [2,-1,6])"]);
    }

    #[test]
    fn two_dynamic_sizes_block() {
        check(
            "in x: f32[?,?]; in z: f32[?]; s = SHAPE(x) out_type=INT32; y = RESHAPE(z, s); out y",
            expect![[r#"
                blocked: Tensor "x" has a dynamic shape.
                blocked: Tensor "y" has a dynamic shape.
            "#]],
        );
    }

    #[test]
    fn a_stored_shape_is_not_trusted() {
        check(
            "in x: f32[2]; u: f32[5] = CUSTOM:Mystery(x); y = SHAPE(u) out_type=INT32; out y",
            expect![[
                r#"blocked: Tensor "u" has a shape that rests on a stored one, which cannot be checked."#
            ]],
        );
    }

    #[test]
    fn a_resource_handle_stays() {
        let model = "in x: f32[2]; h = VAR_HANDLE() shared_name=v; ASSIGN_VARIABLE(h, x); y = READ_VARIABLE(h); out y";
        check(model, expect![""]);
    }
}
