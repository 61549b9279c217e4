//! One stage instance: through its mapping if we have the stage, and otherwise kept whole.

use std::collections::HashSet;

use millrace_model::{EVENT_OUTPUT, Foreign, MAIN_OUTPUT, OnError, Role, Settings, Stage, Unsupported};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Entry, Registry};
use serde_json::Value;

use super::{defaults, json, labels};

/// Pairs of a lane and the name of the output that writes it.
type Outputs = Vec<(String, String)>;

/// The stage, still without its inputs. `read` holds the lanes that some stage reads.
pub fn translate(instance: &Value, id: String, read: &HashSet<String>, registry: &Registry) -> (Stage, Outputs) {
    let mut stage = Stage::new(id, json::text(&instance["stageName"]));
    stage.name = json::text(&instance["uiInfo"]["label"]).trim().to_owned();
    stage.description = json::text(&instance["uiInfo"]["description"]);
    let mut settings = json::configuration(instance);
    take_common_settings(&mut settings, &mut stage);

    let entry = registry.for_streamsets(&stage.stage_type);
    let mut outputs = match entry {
        Some(entry) => convert(instance, settings, entry, &mut stage),
        None => keep(instance, settings, &mut stage),
    };
    let events = json::texts(&instance["eventLanes"]).into_iter().filter(|lane| read.contains(lane));
    let events: Outputs = events.map(|lane| (lane, EVENT_OUTPUT.to_owned())).collect();
    match (&mut stage.foreign, entry) {
        _ if events.is_empty() => {}
        (Some(foreign), _) => foreign.outputs.push(EVENT_OUTPUT.to_owned()),
        (None, Some(entry)) if entry.definition.events.is_empty() => {
            stage.unsupported.push(blocking(format!("Events of {}", entry.about.label), Settings::new()));
        }
        (None, _) => stage.events = true,
    }
    outputs.extend(events);
    (stage, outputs)
}

fn take_common_settings(settings: &mut Settings, stage: &mut Stage) {
    const ON_ERROR: &str = "stageOnRecordError";
    let mut take = |name| settings.shift_remove(name).unwrap_or_default();
    stage.required_fields = json::texts(&take("stageRequiredFields"));
    stage.preconditions = json::texts(&take("stageRecordPreconditions"));
    let policy = take(ON_ERROR);
    // To Error has a check box of its own for this.
    let stops = settings.get("stopPipelineOnError").is_some_and(|flag| json::text(flag) == "true");
    match json::text(&policy).as_str() {
        _ if stops && stage.stage_type.ends_with("_ToErrorDTarget") => stage.on_error = OnError::StopPipeline,
        "" | "TO_ERROR" => stage.on_error = OnError::ToError,
        "DISCARD" => stage.on_error = OnError::Discard,
        "STOP_PIPELINE" => stage.on_error = OnError::StopPipeline,
        _ => {
            let original = Settings::from_iter([(ON_ERROR.to_owned(), policy)]);
            stage.unsupported.push(blocking("An on-error policy other than the three standard ones", original));
        }
    }
}

fn convert(instance: &Value, mut settings: Settings, entry: &Entry, stage: &mut Stage) -> Outputs {
    let of_services = json::items(&instance["services"]).iter().flat_map(json::configuration);
    settings.extend(of_services.filter(|(_, value)| !value.is_null()));
    // The oldest releases write `1.0.0`.
    let version = json::text(&instance["stageVersion"]).split('.').next().and_then(|major| major.parse().ok());
    let lanes = json::texts(&instance["outputLanes"]);
    let mut translation = Translation::new(version.unwrap_or(1), settings, lanes).of_stage(&stage.stage_type);
    (entry.translate)(&mut translation);
    let translated = translation.finish();

    stage.stage_type = entry.about.stage_type.to_owned();
    stage.settings = defaults::leave_out(&entry.definition.fields, translated.settings);
    stage.unsupported.extend(translated.unsupported);
    // A lane too many gets an output that the stage lacks, so that validation reports the links from it.
    let names = entry.definition.output_names(&stage.settings);
    let spare = (names.len() + 1..).map(|number| number.to_string());
    translated.lanes.into_iter().zip(names.into_iter().chain(spare)).collect()
}

fn keep(instance: &Value, settings: Settings, stage: &mut Stage) -> Outputs {
    let lanes = json::texts(&instance["outputLanes"]);
    let outputs: Vec<_> = match lanes.len() {
        1 => vec![MAIN_OUTPUT.to_owned()],
        count => (1..=count).map(|number| number.to_string()).collect(),
    };
    let role = match instance["uiInfo"]["stageType"].as_str() {
        Some("SOURCE") => Role::Origin,
        Some("PROCESSOR") => Role::Processor,
        Some("TARGET") => Role::Destination,
        Some("EXECUTOR") => Role::Executor,
        _ if lanes.is_empty() => Role::Destination,
        _ if json::items(&instance["inputLanes"]).is_empty() => Role::Origin,
        _ => Role::Processor,
    };
    // Settings such as a router's name the lanes.
    let source = json::pick(instance, &["library", "stageVersion", "outputLanes", "services"]);
    stage.foreign = Some(Foreign { label: labels::of(&stage.stage_type), role, outputs: outputs.clone(), source });
    stage.settings = settings;
    lanes.into_iter().zip(outputs).collect()
}

pub fn blocking(feature: impl Into<String>, settings: Settings) -> Unsupported {
    Unsupported { feature: feature.into(), harmless: false, settings }
}
