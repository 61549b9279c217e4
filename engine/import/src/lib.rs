//! Opens a file as pipelines: a Millrace document, a StreamSets export, or a zip of those.

mod archive;
mod error;
mod export;
mod text;

pub use error::{MAX_EXPANDED_BYTES, MAX_FILE_BYTES, MAX_MEMBERS, MAX_STAGES, OpenError};
use export::Export;
use millrace_model::{DocumentError, Pipeline};
use millrace_stage::Registry;

#[derive(Debug, Default)]
pub struct Opened {
    /// At least one.
    pub pipelines: Vec<Pipeline>,
    /// For each member of a zip that did not open, its name and the reason.
    pub refused: Vec<String>,
}

/// Decides by the content what the file is. A pipeline that is invalid, or that Millrace cannot run, opens too.
pub fn open(file: &[u8], registry: &Registry) -> Result<Opened, OpenError> {
    if archive::is_zip(file) && file.len() <= MAX_FILE_BYTES {
        return archive::open(file, registry);
    }
    Ok(Opened { pipelines: vec![open_one(file, registry)?], refused: Vec::new() })
}

fn open_one(file: &[u8], registry: &Registry) -> Result<Pipeline, OpenError> {
    if file.len() > MAX_FILE_BYTES {
        return Err(OpenError::TooLarge);
    }
    let text = text::decode(file)?;
    let mut pipeline = match serde_json::from_str(&text) {
        Ok(json) => match Export::find(&json) {
            Some(export) => return export.translate(registry),
            None => Pipeline::from_value(json)?,
        },
        Err(as_json) => Pipeline::from_text(&text).map_err(|as_yaml| match as_yaml {
            DocumentError::Syntax(_) | DocumentError::NotAPipeline if text.trim_start().starts_with('{') => {
                OpenError::Json(as_json.to_string())
            }
            _ => as_yaml.into(),
        })?,
    };
    if pipeline.stages.len() > MAX_STAGES {
        return Err(OpenError::TooManyStages);
    }
    if pipeline.stages.iter().any(|stage| !pipeline.layout.contains_key(&stage.id)) {
        pipeline.arrange();
    }
    Ok(pipeline)
}
