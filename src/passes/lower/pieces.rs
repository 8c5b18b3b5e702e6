//! Cuts tensors and joins them, with operators that nearly every back end has. Nothing is rounded.

use crate::passes::prelude::*;

/// XNNPACK joins no more operands than this.
const MAX_OPERANDS: usize = 5;

pub struct Pieces<'a> {
    pub draft: Draft<'a>,
    /// The tensor whose type and quantization every piece has.
    like: TensorId,
    count: usize,
}

impl<'a> Pieces<'a> {
    /// Demands that each of the anchor's outputs holds the numbers of `x` as they are.
    pub fn of(site: &'a Site<'a>, x: TensorId) -> Attempt<Pieces<'a>> {
        use DType::{F32, I8, I16, I32, I64, U8};
        let (source, dtype) = (site.tensor(x), site.fact(x).dtype);
        let has_kernels = [F32, I8, U8, I16, I32, I64].contains(&dtype);
        ensure(has_kernels, x, format_args!("has type {dtype}, for which the result has no kernel"))?;
        let is_alike = site.anchor.outputs.iter().all(|&output| site.tensor(output).quantized_like(source));
        ensure(is_uniform(source) && is_alike, site.anchor.id, "changes how its values are quantized")?;
        site.ensure_inferred(x)?;
        let shape = site.shape(x)?;
        ensure(
            shape.len() <= definition_for(Op::SLICE).portable_rank,
            x,
            "has more axes than SLICE surely takes",
        )?;
        ensure(!shape.contains(&Dim::Int(0)), x, "is empty")?;
        Ok(Pieces { draft: site.draft(), like: x, count: 0 })
    }

    /// Adds a node with a new output.
    pub fn add(&mut self, role: &str, node: Node) -> TensorId {
        self.count += 1;
        self.draft.compute(&format!("{role}{}", self.count), node, self.like)
    }

    /// The slice of `length` indices along one axis.
    pub fn cut(&mut self, x: TensorId, shape: &[Dim], axis: usize, start: i64, length: i64) -> Node {
        let only = |value| (0..shape.len()).map(|at| if at == axis { value } else { 0 }).collect_vec();
        if let Some(mut sizes) = shape.iter().map(Dim::as_int).collect::<Option<Vec<_>>>() {
            sizes[axis] = length;
            let operands = [x, self.draft.ints("begin", &only(start)), self.draft.ints("size", &sizes)];
            return Node::new(Op::SLICE, &operands, &[]);
        }
        // Masks leave a size open. SLICE's -1 would too, but earlier releases of XNNPACK lack it.
        let others = (1 << shape.len()) - 1 - (1 << axis);
        let lists =
            [("begin", only(start)), ("end", only(start + length)), ("strides", vec![1; shape.len()])];
        let [begins, ends, strides] = lists.map(|(role, values)| self.draft.ints(role, &values));
        Node::new(Op::STRIDED_SLICE, &[x, begins, ends, strides], &[])
            .with(StridedSlice::BEGIN_MASK, others)
            .with(StridedSlice::END_MASK, others)
    }

    /// The CONCATENATION of some runs of pieces. If they are too many, each run is joined first.
    pub fn join(&mut self, runs: &[&[TensorId]], axis: usize) -> Node {
        let parts = match runs.concat() {
            parts if parts.len() <= MAX_OPERANDS => parts,
            _ => match runs {
                [only] => {
                    let runs = only.chunks(only.len().div_ceil(MAX_OPERANDS)).collect_vec();
                    return self.join(&runs, axis);
                }
                _ => runs.iter().filter(|run| !run.is_empty()).map(|run| self.joined(run, axis)).collect(),
            },
        };
        Node::new(Op::CONCATENATION, &parts, &[]).with(Concatenation::AXIS, axis as i64)
    }

    pub fn joined(&mut self, run: &[TensorId], axis: usize) -> TensorId {
        if let &[only] = run {
            return only;
        }
        let node = self.join(&[run], axis);
        self.add("joined", node)
    }
}
