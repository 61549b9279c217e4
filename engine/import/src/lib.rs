//! Pipelines in files. It opens a Millrace document or export, a StreamSets export, a Data Collector's data folder, or a
//! zip of those, and it writes Millrace exports.

mod archive;
mod bundle;
mod collection;
mod credentials;
mod data_folder;
mod error;
mod export;
mod text;

pub use bundle::{Exported, export, export_name};
pub use collection::{Collection, Found};
pub use credentials::without_credentials;
pub use data_folder::{Companion, LastRun};
pub use error::{MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_FILE_BYTES, MAX_MEMBERS, MAX_STAGES, OpenError};
use export::Export;
use millrace_model::{DocumentError, Pipeline, Portable, secrets};
use millrace_stage::Registry;
use serde_json::Value;
pub use text::decode;

#[derive(Debug, Default)]
pub struct Opened {
    /// At least one.
    pub pipelines: Vec<Portable>,
    /// For each member of a zip that did not open, its name and the reason.
    pub refused: Vec<String>,
}

/// Decides by the content what the file is. A pipeline that is invalid, or that Millrace cannot run, opens too.
pub fn open(file: &[u8], registry: &Registry) -> Result<Opened, OpenError> {
    let Some(zip) = Collection::of_zip(file) else {
        return Ok(Opened { pipelines: vec![open_one(file, registry, |_| {})?], refused: Vec::new() });
    };
    let mut all = Opened::default();
    for Found { path, opened, .. } in zip?.open_all(registry) {
        match opened {
            Ok(pipeline) => all.pipelines.push(pipeline),
            Err(error @ (OpenError::ExpandsTooFar | OpenError::TooManyMembers)) => return Err(error),
            Err(error) => all.refused.push(format!("{path}: {error}")),
        }
    }
    if all.pipelines.is_empty() { Err(OpenError::NoPipelineInZip(all.refused)) } else { Ok(all) }
}

/// `complete` adds to a file of JSON what the files beside it hold.
fn open_one(file: &[u8], registry: &Registry, complete: impl FnOnce(&mut Value)) -> Result<Portable, OpenError> {
    if file.len() > MAX_FILE_BYTES {
        return Err(OpenError::TooLarge);
    }
    let Portable { mut pipeline, labels, .. } = read(&text::decode(file)?, registry, complete)?;
    if pipeline.excess().is_some() {
        return Err(OpenError::TooManyStages);
    }
    if pipeline.stages.iter().any(|stage| !pipeline.layout.contains_key(&stage.id)) {
        pipeline.arrange();
    }
    credentials::drop_references(&mut pipeline, registry.catalog());
    Ok(Portable { secrets_needed: secrets::needed(&pipeline, registry.catalog()), pipeline, labels })
}

fn read(text: &str, registry: &Registry, complete: impl FnOnce(&mut Value)) -> Result<Portable, OpenError> {
    let mut parsed = serde_json::from_str(text);
    if let Ok(json) = &mut parsed {
        complete(json);
    }
    match parsed {
        Ok(json) if bundle::is_bundle(&json) => bundle::read(json),
        Ok(json) => match Export::find(&json) {
            Some(export) => Ok(Portable { labels: export.labels(), ..export.translate(registry)?.into() }),
            None => Ok(Pipeline::from_value(json)?.into()),
        },
        Err(as_json) => Pipeline::from_text(text).map(Portable::from).map_err(|as_yaml| match as_yaml {
            DocumentError::Syntax(_) | DocumentError::NotAPipeline if text.trim_start().starts_with('{') => {
                OpenError::Json(as_json.to_string())
            }
            _ => as_yaml.into(),
        }),
    }
}
