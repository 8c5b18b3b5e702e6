//! Runs two models on the same inputs, to find the layer where they part.

use super::{Comparison, Error, Fed, Feed, Runner, Snapshot};
use crate::analysis::layers::{LayerComparer, LayerErrors};

/// It borrows nothing, so it can wait between calls of `advance`.
pub struct LayerComparison {
    /// A and B. Feeds name A's inputs.
    pub runners: [Runner; 2],
    comparer: LayerComparer,
}

impl Comparison {
    /// For one of A's subgraphs, and its partner in B.
    pub fn layers(&self, subgraph: usize) -> Result<LayerComparison, Error> {
        let [a, b] = self.models.each_ref().map(|model| model.latest());
        let first = a.runner(subgraph)?;
        let pair = self.diff.subgraphs.iter().find(|pair| pair.indices[0] == Some(subgraph));
        let Some((pair, partner)) = pair.and_then(|pair| Some((pair, pair.indices[1]?))) else {
            return Err(Error::wrong_call(format!(
                "B has no subgraph that stands for subgraph {subgraph} of A."
            )));
        };
        let runners = [first, b.runner(partner)?];
        let models = runners.each_ref().map(|runner| (runner.state.clone(), runner.subgraph));
        Ok(LayerComparison { comparer: LayerComparer::of_files(models, pair), runners })
    }
}

impl Snapshot<'_> {
    /// With the model that the passes start from as A, and this step as B.
    pub fn layers(&self, subgraph: usize) -> Result<LayerComparison, Error> {
        let start = Snapshot::new(self.inspector, self.step.min(self.inspector.timeline.edit_steps()));
        let runners = [start.runner(subgraph)?, self.runner(subgraph)?];
        let states = runners.each_ref().map(|runner| runner.state.clone());
        Ok(LayerComparison { comparer: LayerComparer::of_steps(states, subgraph), runners })
    }
}

impl LayerComparison {
    /// Begins with the next input, once the last is done. Gives what each model is fed.
    pub fn begin(&mut self, feeds: &[Feed]) -> Result<[Vec<Fed>; 2], Error> {
        let fed = self.runners[0].feed_with(&self.runners[1], feeds)?;
        self.comparer.begin(&fed).map_err(Error::wrong_call)?;
        Ok(fed)
    }

    /// Does one operator's worth of work. Gives how far this input has come, from 0 to 1, or `None` once it is done.
    pub fn advance(&mut self) -> Option<f64> {
        self.comparer.advance()
    }

    #[cfg(any(test, not(target_arch = "wasm32")))]
    pub fn limit_to(&self, budget: crate::exec::Budget) {
        self.comparer.limit_to(budget);
    }

    /// The errors over all inputs so far.
    pub fn report(&self) -> LayerErrors {
        self.comparer.report()
    }
}

#[cfg(test)]
mod tests {
    use crate::edit::testing::edited;

    #[test]
    fn an_edit_is_no_error_of_a_layer() {
        let model = edited("in x: f32[4]; y = NEG(x); out y", "--port-type x=uint8@1,0").unwrap();
        let runners = model.latest().layers(0).unwrap().runners;
        assert_eq!(runners.map(|runner| runner.graph().node_count()), [2, 2]);
    }
}
