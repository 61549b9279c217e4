//! The secrets that a document lacks.

use serde_json::Value;

use super::address::Readers;
use super::{fields_of, is_secret_name};
use crate::{Catalog, Issue, Kind, Pipeline, PipelineKind, Settings, Stage, codes};

/// Stands where an export had a credential, so that the pipeline cannot run without one by mistake.
pub const LEFT_OUT: &str = "SECRET-LEFT-OUT";

/// An issue for each place that a run would read and that still holds [`LEFT_OUT`].
pub fn left_out(pipeline: &Pipeline) -> Vec<Issue> {
    let parameters = pipeline.parameters.iter().filter(|(_, value)| value.contains(LEFT_OUT));
    let mut own: Vec<_> = parameters.map(|(name, _)| format!("parameters.{name}")).collect();
    find_in_settings("", &pipeline.settings, &mut own);
    find_in_settings("notifications.", &pipeline.notifications, &mut own);
    let issue = |place| {
        let message = format!("A secret was left out of the export here. Type it in place of {LEFT_OUT}.");
        Issue::new(codes::REQUIRED, message).at_field(place)
    };
    let in_stages = pipeline
        .stages
        .iter()
        .flat_map(|stage| places_in_stage(stage).into_iter().map(|place| issue(place).in_stage(&stage.id)));
    own.into_iter().map(issue).chain(in_stages).collect()
}

/// What to ask of someone who imports the pipeline: [`left_out`], and the credentials in use that are blank, which is
/// how StreamSets strips them.
pub fn needed(pipeline: &Pipeline, catalog: &Catalog) -> Vec<Issue> {
    let (mut needed, catalog) = (left_out(pipeline), catalog.of(pipeline.engine));
    let blank = || Issue::new(codes::REQUIRED, "This secret is blank. Exports often leave secrets out.");
    for (name, _) in pipeline.parameters.iter().filter(|(_, value)| value.is_empty()) {
        let readers = Readers::of(name, pipeline, &pipeline.parameters, catalog);
        if readers.want_secret || (is_secret_name(name) && !readers.address.is_empty()) {
            needed.push(blank().at_field(format!("parameters.{name}")));
        }
    }
    // A fragment runs with its pipeline's settings.
    let own = (pipeline.kind == PipelineKind::Pipeline).then(|| pipeline.settings_as_stage());
    for (stage, id) in own.iter().map(|own| (own, None)).chain(pipeline.stages.iter().map(|it| (it, Some(&it.id)))) {
        let fields = fields_of(stage, catalog);
        for field in fields.iter().filter(|field| field.kind == Kind::Secret && field.required) {
            if field.is_active(fields, &stage.settings)
                && field.value_in(&stage.settings).is_none_or(|value| value == "")
            {
                needed.push(Issue { stage: id.cloned(), ..blank().at_field(&field.name) });
            }
        }
    }
    needed
}

fn places_in_stage(stage: &Stage) -> Vec<String> {
    let preconditions = stage.preconditions.iter().enumerate().filter(|(_, text)| text.contains(LEFT_OUT));
    let mut places: Vec<_> = preconditions.map(|(at, _)| format!("preconditions[{at}]")).collect();
    find_in_settings("", &stage.settings, &mut places);
    for inner in stage.fragment.iter().flat_map(|used| &used.document.stages) {
        places.extend(places_in_stage(inner).into_iter().map(|place| format!("fragment.{}.{place}", inner.id)));
    }
    places
}

fn find_in_settings(prefix: &str, settings: &Settings, places: &mut Vec<String>) {
    for (name, value) in settings.iter().filter(|(_, value)| holds_mark(value)) {
        find(format!("{prefix}{name}"), value, places);
    }
}

fn find(place: String, value: &Value, places: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            let marked = items.iter().enumerate().filter(|(_, item)| holds_mark(item));
            marked.for_each(|(at, item)| find(format!("{place}[{at}]"), item, places));
        }
        Value::Object(row) => find_in_settings(&format!("{place}."), row, places),
        _ => places.push(place),
    }
}

fn holds_mark(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(LEFT_OUT),
        Value::Array(items) => items.iter().any(holds_mark),
        Value::Object(row) => row.values().any(holds_mark),
        _ => false,
    }
}
