//! The error, start and stop stages, as ordinary stages that read the pipeline's feeds. The statistics stage
//! never touches a run's records, so it is let go.

use std::collections::HashSet;

use millrace_model::{Feed, Pipeline, Position, STAGE_HEIGHT};
use millrace_stage::Registry;
use serde_json::{Value, json};

use super::{graph, json, stage};

const LOCAL_FS: &str = "com_streamsets_pipeline_stage_destination_localfilesystem_LocalFileSystemDTarget";

/// Adds those that do something, beneath the stages that are laid out already.
pub fn translate(config: &Value, registry: &Registry, pipeline: &mut Pipeline) {
    let settings = json::configuration(config);
    let slots = [
        (Feed::Errors, &config["errorStage"], "badRecordsHandling"),
        (Feed::Start, &config["startEventStages"][0], "startEventStage"),
        (Feed::Stop, &config["stopEventStages"][0], "stopEventStage"),
    ];
    for (feed, instance, setting) in slots {
        // The setting reads `library::stageName::version`. Where it and the stage disagree, the stage is right.
        let notation = settings.get(setting).map(json::text).unwrap_or_default();
        let instance = match instance["stageName"].as_str() {
            Some(_) => instance.clone(),
            None => json!({"instanceName": feed.name(), "stageName": notation.split("::").nth(1)}),
        };
        let instance = match json::text(&instance["stageName"]) {
            name if name.is_empty() || name.ends_with("NullDTarget") => continue,
            name if name.ends_with("_ToErrorLocalFSDTarget") => as_local_fs(instance),
            _ => instance,
        };
        let id = graph::free_id(&json::text(&instance["instanceName"]), pipeline);
        let (mut stage, _) = stage::translate(&instance, id, &HashSet::new(), registry);
        stage.inputs = vec![feed.port()];
        let below = pipeline.layout.values().map(|position| position.y + 2 * STAGE_HEIGHT).max().unwrap_or(0);
        pipeline.layout.insert(stage.id.clone(), Position { x: 0, y: below });
        pipeline.stages.push(stage);
    }
}

/// Write to File is a Local FS that writes whole records, headers and all.
fn as_local_fs(mut instance: Value) -> Value {
    let theirs = json::configuration(&instance);
    let setting = |name, default: Value| theirs.get(name).filter(|value| !value.is_null()).cloned().unwrap_or(default);
    let settings = [
        ("dirPathTemplate", setting("directory", json!(""))),
        ("uniquePrefix", setting("uniquePrefix", json!("sdc-${sdc:id()}"))),
        ("idleTimeout", setting("rotationIntervalSecs", json!(3600))),
        ("maxFileSize", setting("maxFileSizeMbs", json!(512))),
        ("dataFormat", json!("SDC_JSON")),
    ];
    instance["stageName"] = LOCAL_FS.into();
    instance["configuration"] =
        settings.into_iter().map(|(name, value)| json!({"name": format!("configs.{name}"), "value": value})).collect();
    instance
}
