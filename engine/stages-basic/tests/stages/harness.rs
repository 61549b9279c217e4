//! Builds one stage and drives it, with no runtime.

use std::sync::{Arc, LazyLock};

use millrace_model::{Issue, Pipeline, Settings, validate};
use millrace_record::Record;
use millrace_record::format::{Charset, JsonLayout, ReadLayout, ReadOptions, Reader};
use millrace_stage::{Context, Json, Logic, Output, Registry, SettingError};

/// With the other libraries' stages, whose definitions and reference are checked here too.
pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    Registry::new(millrace_stages_basic::stages().into_iter().chain(millrace_stages_database::stages()))
});

/// A pipeline of one stage, whose settings are written as YAML.
pub fn lone_stage(stage_type: &str, settings: &str) -> Pipeline {
    let indented: String = settings.lines().map(|line| format!("      {line}\n")).collect();
    let settings = if settings.trim().is_empty() { " {}".to_owned() } else { format!("\n{indented}") };
    let text = format!("format: 1\nname: Test\nstages:\n  - id: it\n    type: {stage_type}\n    settings:{settings}");
    Pipeline::from_text(&text).unwrap_or_else(|error| panic!("{stage_type}: {error}"))
}

/// What validation says of a lone stage, its missing links aside.
pub fn faults_in_settings(pipeline: &Pipeline) -> Vec<Issue> {
    let verdict = validate(pipeline, REGISTRY.catalog());
    verdict.blockers().filter(|issue| issue.field.as_ref().is_some_and(|field| field != "inputs")).cloned().collect()
}

pub fn build(stage_type: &str, settings: &Settings, context: &Context) -> Result<Logic, SettingError> {
    (REGISTRY.get(stage_type).unwrap().build)(settings, context)
}

/// Reads records from JSON values that follow one another.
pub fn records(json: &str) -> Vec<Record> {
    let layout = ReadLayout::Json(JsonLayout::Sequence);
    let options = ReadOptions { layout, charset: Charset::Utf8, max_record_length: 1 << 20, lenient: false };
    Reader::new(json.as_bytes(), Arc::new(options), Arc::default()).map(Result::unwrap).collect()
}

pub fn values(records: &[Record]) -> Vec<Json> {
    records.iter().map(|record| record.to_preview().value).collect()
}

pub fn process(stage_type: &str, settings: &Settings, records: Vec<Record>) -> Result<Output, SettingError> {
    let mut output = Output::new(REGISTRY.get(stage_type).unwrap().definition.output_names(settings).len());
    match build(stage_type, settings, &Context::default())? {
        Logic::Processor(processor) => records.into_iter().for_each(|record| processor.process(record, &mut output)),
        Logic::StatefulProcessor(mut processor) => {
            processor.restore(None).unwrap();
            processor.process(records, &mut output).unwrap();
        }
        Logic::Origin(_) | Logic::Destination(_) => panic!("{stage_type} is not a processor"),
    }
    Ok(output)
}
