//! What the hub needs to know about stages, which it is handed so that it depends on none.

use millrace_model::{Catalog, End, Pipeline, Portable};
use serde_json::Value;

/// The built-in stages' definitions, import, export, offsets and the samples.
pub trait SystemEngine: Send + Sync + 'static {
    fn catalog(&self) -> &Catalog;

    /// Reads a pipeline document or an export, or says why the file is neither. It may block.
    fn import(&self, file: &[u8]) -> Result<Opened, String>;

    /// Writes one file, with the stage definitions that are used and with no credential. It may block.
    fn export(&self, pipelines: Vec<Portable>) -> Exported;

    /// The document with a mark in place of each credential, as an export has it.
    fn without_credentials(&self, document: &Pipeline) -> Pipeline;

    /// The bundled pipelines, each with its id.
    fn samples(&self) -> Vec<(String, Pipeline)>;

    /// What each stage reads and writes, after its id. The document has no boxes, and its parameters' and connections'
    /// values in place.
    fn ends(&self, document: &Pipeline) -> Vec<(String, End)>;

    /// The origin's offset, as users see it. Null if the checkpoint has none.
    fn offset_in(&self, checkpoint_body: &Value) -> Value;

    /// The body of a checkpoint from which `document` carries on at an uploaded offset, ours or StreamSets'; or why
    /// that offset will not do. The document has its parameter values in place.
    fn checkpoint_from(&self, document: &Pipeline, offset: &Value) -> Result<Value, String>;
}

/// What an imported file held.
#[derive(Debug, Clone, Default)]
pub struct Opened {
    pub pipelines: Vec<Portable>,
    /// The members of an archive that could not be read, each with its name and the reason.
    pub refused: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Exported {
    pub file_name: String,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}
