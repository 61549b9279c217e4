//! Opening files, from their bytes to validated pipelines.

mod bundles;
mod exports;
mod files;
mod fragments;
mod notifications;
mod rules;

use std::sync::LazyLock;

use millrace_import::{OpenError, Opened};
use millrace_model::{Pipeline, Portable, Verdict, validate};
use millrace_stage::{Json, Registry, json};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new(millrace_stages_basic::stages()));

const GENERATOR: &str = "devtest_RandomDataGeneratorSource";
const TRASH: &str = "destination_devnull_NullDTarget";

fn open(file: impl AsRef<[u8]>) -> Result<Opened, OpenError> {
    millrace_import::open(file.as_ref(), &REGISTRY)
}

fn documents(opened: Opened) -> Vec<Pipeline> {
    opened.pipelines.into_iter().map(|Portable { pipeline, .. }| pipeline).collect()
}

fn import(export: &Json) -> (Pipeline, Verdict) {
    let pipeline = open(export.to_string()).unwrap().pipelines.remove(0).pipeline;
    assert_eq!(Pipeline::from_text(&pipeline.to_yaml()).as_ref(), Ok(&pipeline), "it survives being saved");
    let verdict = validate(&pipeline, REGISTRY.catalog());
    (pipeline, verdict)
}

fn pairs(settings: Json) -> Json {
    settings.as_object().unwrap().iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

fn stage(name: &str, class: &str, settings: Json, inputs: &[&str], outputs: &[&str]) -> Json {
    json!({
        "instanceName": name,
        "stageName": format!("com_streamsets_pipeline_stage_{class}"),
        "stageVersion": "1",
        "configuration": pairs(settings),
        "inputLanes": inputs,
        "outputLanes": outputs,
    })
}

/// A generator and a Trash, with these stages between the lanes `in` and `out`.
fn export_around(middle: &[Json], settings: Json) -> Json {
    let last_lane = if middle.is_empty() { "in" } else { "out" };
    let first = stage("make", GENERATOR, json!({}), &[], &["in"]);
    let stages = [&[first], middle, &[stage("drop", TRASH, json!({}), &[last_lane], &[])]].concat();
    json!({"pipelineConfig": {"schemaVersion": 6, "title": "Orders", "configuration": pairs(settings), "stages": stages}})
}
