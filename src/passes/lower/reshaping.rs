//! Writes an operator that does the anchor's work on other shapes, with the RESHAPEs around it.

use crate::passes::prelude::*;

pub struct Reshaping<'a> {
    pub site: &'a Site<'a>,
    pub draft: Draft<'a>,
}

impl<'a> Reshaping<'a> {
    /// Demands shapes that may be written into the model, and an operator that all runtimes read alike.
    pub fn new(site: &'a Site<'a>) -> Attempt<Reshaping<'a>> {
        for id in site.anchor.reads_and_writes() {
            site.ensure_inferred(id)?;
            ensure(!site.shape(id)?.contains(&Dim::Int(0)), id, "is empty")?;
        }
        let anchor = site.anchor;
        for &id in &anchor.outputs {
            ensure(
                site.tensor(id).dtype == site.fact(id).dtype,
                id,
                "is stored with another type than it has",
            )?;
        }
        site.ensure_portable_activation(anchor)?;
        // LiteRT's kernels copy the stored numbers, and the GPU's rescale them.
        let copies = anchor.definition().only_moves() && anchor.op != Op::CONCATENATION;
        if let Some(data) = anchor.input(data_position(anchor)).filter(|_| copies) {
            let is_alike = anchor.outputs.iter().all(|&id| site.tensor(id).quantized_like(site.tensor(data)));
            ensure(is_alike, anchor.id, "changes how its values are quantized")?;
        }
        Ok(Reshaping { site, draft: site.draft() })
    }

    /// A tensor of the graph with another shape. A constant needs no RESHAPE, and a RESHAPE of a RESHAPE reads
    /// the source, so that a chain of lowered operators never returns to the shape that it left.
    pub fn view(&mut self, role: &str, id: TensorId, shape: &[Dim]) -> Attempt<TensorId> {
        let site = self.site;
        let earlier = before_reshape(site, id).filter(|&earlier| inferred_dims(site, earlier).is_some());
        if let Some(same) =
            [Some(id), earlier].into_iter().flatten().find(|&id| dims(site, id) == Some(shape))
        {
            return Ok(same);
        }
        ensure_movable(site, id)?;
        if site.is_constant(id) {
            let sizes = shape.iter().map(|size| i32::try_from(size.as_int()?).ok());
            let sizes: Vec<_> = sizes.collect::<Option<_>>().ok_or(NoMatch)?;
            return self.constant(role, id, &sizes, &(0..sizes.len()).collect_vec());
        }
        let rank = site.shape(id)?.len().max(PORTABLE_RANK);
        let source = earlier.filter(|&earlier| site.fact(earlier).rank() <= Some(rank)).unwrap_or(id);
        self.reshape(role, source, shape)
    }

    /// A tensor that `is_constant`, seen as having `shape`, with its axes in `order`. Float16 stays float16.
    pub fn constant(
        &mut self,
        role: &str,
        id: TensorId,
        shape: &[i32],
        order: &[usize],
    ) -> Attempt<TensorId> {
        let stored = self.site.behind(id, Op::DEQUANTIZE);
        let copy = transposed_constant(self.site, stored, shape, order)?;
        let copy = self.draft.add_tensor(copy);
        Ok(if stored == id {
            copy
        } else {
            self.draft.compute(role, Node::new(Op::DEQUANTIZE, &[copy], &[]), id)
        })
    }

    /// Like `view`, for a tensor that may be new. It always writes a RESHAPE.
    pub fn reshape(&mut self, role: &str, id: TensorId, shape: &[Dim]) -> Attempt<TensorId> {
        let node = self.reshape_node(id, shape)?;
        Ok(self.draft.compute(role, node, id))
    }

    fn reshape_node(&mut self, id: TensorId, shape: &[Dim]) -> Attempt<Node> {
        let output = self.site.anchor.output();
        ensure(!shape.is_empty(), output, "is a scalar, which runtimes do not all reshape to")?;
        let sizes = reshape_target(shape).ok_or_else(|| self.site.dynamic(output))?;
        Ok(reshape(&mut self.draft, id, &sizes))
    }

    /// `node` takes over the anchor's outputs. It gives them `shapes`, and RESHAPEs restore their own.
    pub fn finish(mut self, mut node: Node, shapes: &[Vec<Dim>], summary: String) -> Attempt {
        let (site, mut restores) = (self.site, Vec::new());
        node.outputs.clear();
        for (&output, shape) in site.anchor.outputs.iter().zip(shapes) {
            if site.shape(output)? == shape {
                node.outputs.push(output);
                continue;
            }
            ensure_movable(site, output)?;
            let inner = self.draft.add_tensor(tensor_like(site, output, "regrouped"));
            restores.push(self.reshape_node(inner, site.shape(output)?)?.with_output(output));
            node.outputs.push(inner);
        }
        std::iter::once(node).chain(restores).for_each(|node| self.draft.add_node(node));
        self.draft.finish(summary)
    }
}

/// The operand that holds the data, of an operator with one such.
pub fn data_position(node: MatchedNode) -> usize {
    node.definition().cost.forwarded.map_or(0, usize::from)
}

/// Demands a tensor whose elements may change places.
pub fn ensure_movable(site: &Site, id: TensorId) -> Attempt<()> {
    ensure(is_uniform(site.tensor(id)), id, "has a scale for each index of an axis")?;
    let dtype = site.fact(id).dtype;
    ensure(dtype.width().is_some(), id, format_args!("has type {dtype}, for which the result has no kernel"))
}
