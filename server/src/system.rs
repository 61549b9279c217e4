//! What the hub needs to know about stages, which it is handed so that it depends on none.

use millrace_model::{Catalog, Pipeline};

/// The built-in stages' definitions, the importer and the samples.
pub trait SystemEngine: Send + Sync + 'static {
    fn catalog(&self) -> &Catalog;

    /// Reads a pipeline document or an export, or says why the file is neither. It may block.
    fn import(&self, file: &[u8]) -> Result<Opened, String>;

    /// The bundled pipelines, each with its id.
    fn samples(&self) -> Vec<(String, Pipeline)>;
}

/// What an imported file held.
#[derive(Debug, Clone, Default)]
pub struct Opened {
    pub pipelines: Vec<Pipeline>,
    /// The members of an archive that could not be read, each with its name and the reason.
    pub refused: Vec<String>,
}
