//! The names that an operator had before: in the file, ahead of the steps, and in older schemas.

use std::collections::HashMap;

use super::Matcher;
use super::fit::Fit;
use crate::graph::NodeId;
use crate::passes::Step;
use crate::schema::Op;

/// Operators' former names, as `normalize` spells them. All but the last are from LiteRT's `upgrade_schema.py`.
const RENAMED: [(Op, &str); 10] = [
    (Op::CONV_2D, "convolution"),
    (Op::DEPTHWISE_CONV_2D, "depthwiseconvolution"),
    (Op::AVERAGE_POOL_2D, "averagepool"),
    (Op::MAX_POOL_2D, "maxpool"),
    (Op::L2_POOL_2D, "l2pool"),
    (Op::LOGISTIC, "sigmoid"),
    (Op::L2_NORMALIZATION, "l2norm"),
    (Op::LOCAL_RESPONSE_NORMALIZATION, "localresponsenorm"),
    (Op::RNN, "basicrnn"),
    (Op::RELU_N1_TO_1, "relu1"),
];

pub fn older_spelling(op: Op) -> Option<&'static str> {
    RENAMED.iter().find(|renamed| renamed.0 == op).map(|renamed| renamed.1)
}

impl Matcher<'_> {
    /// For the operators that `steps` touched: how each term fits the operators of this graph that went into them.
    pub(super) fn inheritance(&mut self, steps: &[Step]) -> HashMap<NodeId, Vec<Fit>> {
        let (mut inherited, subgraph) = (HashMap::<NodeId, Vec<Fit>>::new(), self.subgraph);
        let raise =
            |fits: &mut [Fit], by: &[Fit]| fits.iter_mut().zip(by).for_each(|(fit, by)| *fit = *by.max(fit));
        for step in steps.iter().filter(|step| step.subgraph == subgraph) {
            for (id, ..) in step.change.nodes() {
                inherited.entry(id).or_insert_with(|| self.fits_as_earlier(id));
            }
            let mut of_removed = vec![Fit::None; self.terms.len()];
            for (id, ..) in step.rewritten().filter(|(.., after)| after.is_none()) {
                raise(&mut of_removed, &inherited[&id]);
            }
            for (id, ..) in step.rewritten().filter(|(.., after)| after.is_some()) {
                inherited.entry(id).and_modify(|fits| raise(fits, &of_removed));
            }
        }
        inherited
    }

    fn fits_as_earlier(&mut self, id: NodeId) -> Vec<Fit> {
        let mut fits = vec![Fit::None; self.terms.len()];
        if let Some(node) = self.graph.get_node(id) {
            self.match_operator(id, &mut fits);
            node.outputs.iter().for_each(|&output| self.match_names(output, &mut fits));
        }
        fits.into_iter().map(|fit| fit.min(Fit::Earlier)).collect()
    }
}
