//! The picture that explains a pass: its example, before and after the pass has run on it.

use super::{Inspector, Settings};
use crate::passes;
use crate::schema::Format;
use crate::view::scene::{Scene, SceneMode};

pub fn example_scene(name: &str) -> Result<Scene, String> {
    let pass = passes::catalog().find(|pass| pass.name == name).ok_or("There is no such pass.")?;
    let mut inspector = Inspector::open(crate::assemble(pass.example)?).map_err(|error| error.to_string())?;
    let settings =
        Settings { passes: vec![name.into()], target: Some(Format::Circle), ..Settings::default() };
    inspector.configure(&settings).map_err(|error| error.to_string())?;
    inspector.timeline.find_steps(usize::MAX);
    let subgraph = inspector.timeline.describe(0..1).first().map_or(0, |step| step.subgraph);
    Ok(inspector.latest().scene(0, subgraph, SceneMode::Step, None))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::scene::columns::SceneStatus;

    #[test]
    fn every_example_shows_a_change() {
        for pass in passes::catalog() {
            let scene = example_scene(pass.name).unwrap();
            assert!(scene.looks.iter().any(|look| look.status != SceneStatus::Same), "{}", pass.name);
        }
    }
}
