//! The stages together: their ids, the links that their lanes make, and their places on the canvas.

use std::collections::{HashMap, HashSet};

use millrace_model::{Feed, Pipeline, PipelineKind, Port, Position};
use millrace_stage::Registry;
use serde_json::Value;

use super::{json, stage};

/// The output that writes each lane.
pub type Lanes = HashMap<String, Port>;

/// Adds a stage for each instance, in the same order.
pub fn translate(instances: &[&Value], registry: &Registry, pipeline: &mut Pipeline) -> Lanes {
    let all = |list| instances.iter().flat_map(move |instance| json::texts(&instance[list]));
    let mut read: HashSet<_> = all("inputLanes").collect();
    if pipeline.kind == PipelineKind::Fragment {
        // What a fragment leaves open is for a pipeline to read.
        read.extend(all("eventLanes"));
    }
    let mut lanes = Lanes::new();
    for instance in instances {
        let id = free_id(&json::text(&instance["instanceName"]), pipeline);
        let (stage, outputs) = stage::translate(instance, id, &read, registry);
        lanes.extend(outputs.into_iter().map(|(lane, output)| (lane, Port::new(&stage.id, output))));
        pipeline.stages.push(stage);
    }
    for (stage, instance) in pipeline.stages.iter_mut().zip(instances) {
        let mut seen = HashSet::new();
        // A lane that no stage writes carries nothing.
        let ports = json::texts(&instance["inputLanes"]).into_iter().filter_map(|lane| lanes.get(&lane));
        stage.inputs = ports.filter(|port| seen.insert(*port)).cloned().collect();
    }
    lanes
}

pub fn as_id(instance_name: &str) -> String {
    let id = instance_name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
    if id.is_empty() { "stage".to_owned() } else { id }
}

pub fn free_id(instance_name: &str, pipeline: &Pipeline) -> String {
    let name = as_id(instance_name);
    let taken: HashSet<_> = pipeline.stages.iter().map(|stage| &stage.id).collect();
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    std::iter::once(name.clone())
        .chain(numbered)
        .find(|id| !taken.contains(id) && id != Feed::SOURCE && pipeline.box_of(id).is_none())
        .unwrap_or_default()
}

/// StreamSets' cards are narrower and taller than ours. These turn its usual spacing into ours.
const STRETCH: (f64, f64) = (240.0 / 220.0, 0.8);
const FARTHEST: f64 = 1e6;

/// Keeps the author's drawing if `drawn` has an instance for each stage and it reads well, and else makes a new one.
pub fn lay_out(drawn: &[&Value], pipeline: &mut Pipeline) {
    if drawn.len() == pipeline.stages.len() {
        place(drawn, pipeline);
    }
    pipeline.arrange_if_needed();
    pipeline.arrange_if_tangled();
}

/// Moves the drawing into the top left corner.
fn place(instances: &[&Value], pipeline: &mut Pipeline) {
    let coordinate = |value| json::text(value).parse().ok().filter(|number: &f64| number.abs() < FARTHEST);
    let corners = instances.iter().map(|instance| &instance["uiInfo"]);
    let corners = corners.map(|ui| Some((coordinate(&ui["xPos"])?, coordinate(&ui["yPos"])?)));
    let Some(corners) = corners.collect::<Option<Vec<_>>>() else { return };
    let (left, top) = corners.iter().fold((FARTHEST, FARTHEST), |(left, top), &(x, y)| (left.min(x), top.min(y)));
    for (stage, (x, y)) in pipeline.stages.iter().zip(corners) {
        let position =
            Position { x: ((x - left) * STRETCH.0).round() as i32, y: ((y - top) * STRETCH.1).round() as i32 };
        pipeline.layout.insert(stage.id.clone(), position);
    }
}
