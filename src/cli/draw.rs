//! `fuselens draw`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use super::arguments::{ModelArguments, device, target};
use super::{Failure, open, tables, tell};
use crate::api::command::Svg;
use crate::api::{Folding, Format, Inspector, SceneMode, Settings, SvgOptions};

#[derive(Args)]
pub struct Draw {
    #[command(flatten)]
    model: ModelArguments,
    /// The SVG file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The subgraph to draw [default: the one that the step changes, or else 0]
    #[arg(long, value_name = "N")]
    subgraph: Option<usize>,
    /// Draw this step, before beside after
    #[arg(long, value_name = "N")]
    step: Option<usize>,
    /// The passes that make the steps, as for `optimize`. Without --step, their result is drawn
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    passes: Option<Vec<String>>,
    /// The format that decides what a pass may make [default: the model's own]
    #[arg(long, value_parser = target())]
    target: Option<Format>,
    /// The device that the steps are for, as for `optimize`
    #[arg(long, value_parser = device(), ignore_case = true)]
    device: Option<String>,
    /// Fold operators into groups, and open those that the step changes
    #[arg(long)]
    groups: bool,
    /// Use the dark theme's colours
    #[arg(long)]
    dark: bool,
}

#[derive(Serialize)]
struct Drawn {
    subgraph: usize,
    step: usize,
    #[serde(flatten)]
    size: Svg,
}

pub fn run(arguments: &Draw, json: bool) -> Result<(), Failure> {
    let output = &arguments.output;
    if output.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("svg")) {
        return Err(Failure {
            status: 2,
            ..Failure::at(output, "`draw` writes SVG, so the name must end in .svg.")
        });
    }
    let mut inspector = open(&arguments.model)?;
    let step = find_step(&mut inspector, arguments)?;
    let changed = arguments
        .step
        .filter(|&step| step > 0)
        .and_then(|step| inspector.timeline.describe(step - 1..step).pop());
    let subgraph = arguments.subgraph.or(changed.as_ref().map(|step| step.subgraph)).unwrap_or(0);
    let model = inspector.at(step);
    model.ensure_subgraph(subgraph)?;
    let (mode, titles) = match changed {
        Some(_) => (SceneMode::Step, vec!["Before".into(), "After".into()]),
        None => (SceneMode::Single, Vec::new()),
    };
    let scene = model.scene(step, subgraph, mode, arguments.groups.then(Folding::default).as_ref());
    let mut svg = scene.to_svg(&SvgOptions { titles, clip: None, is_dark: arguments.dark });
    let output = arguments.model.output(output, &inspector);
    output.export(&[std::mem::take(&mut svg.text).into_bytes().into()])?;
    output.report(&Drawn { subgraph, step, size: svg }, json, |_| String::new())
}

/// The number of the step to draw. The steps up to it are checked, so that they have the numbers that `optimize`
/// gives them.
fn find_step(inspector: &mut Inspector, arguments: &Draw) -> Result<usize, Failure> {
    let mut settings =
        Settings { target: arguments.target, device: arguments.device.clone(), ..Settings::default() };
    if let Some(passes) = &arguments.passes {
        settings.passes = passes.iter().map(|name| name.trim().to_owned()).collect();
    }
    inspector.configure(&settings)?;
    let wanted = arguments.step.unwrap_or(if arguments.passes.is_some() || arguments.device.is_some() {
        usize::MAX
    } else {
        0
    });
    while inspector.timeline.checked_steps() < inspector.at(wanted).step {
        if let Err(bug) = inspector.timeline.check_next() {
            tell("warning", &bug);
        }
    }
    let step = inspector.at(wanted).step;
    if arguments.step.is_some_and(|wanted| wanted > step) {
        let count = tables::count(step, "step");
        return Err(Failure::wrong_call(format!("There is no step {wanted}. These passes make {count}.")));
    }
    Ok(step)
}
