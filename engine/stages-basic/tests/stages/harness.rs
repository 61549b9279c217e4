//! Builds one stage and drives it, with no runtime.

use std::sync::LazyLock;

use millrace_model::Settings;
use millrace_record::Record;
use millrace_stage::{Context, Json, Logic, Output, Registry, SettingError};
pub use millrace_trials::definitions::lone_stage;
pub use millrace_trials::records;

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::new(millrace_stages_basic::stages()));

pub fn build(stage_type: &str, settings: &Settings, context: &Context) -> Result<Logic, SettingError> {
    (REGISTRY.get(stage_type).unwrap().build)(settings, context)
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
