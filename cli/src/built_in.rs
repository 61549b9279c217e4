//! The stages and samples that this binary ships. To the hub, they are the system engine.

use millrace_model::{Catalog, Pipeline};
use millrace_server::{Opened, SystemEngine};
use millrace_stage::Registry;

use crate::output::BadUsage;

const SAMPLES: [(&str, &str); 1] = [("orders", include_str!("../samples/orders.yaml"))];

pub fn all_stages() -> Registry {
    Registry::new(millrace_stages_basic::stages())
}

/// The stages of the named libraries, or of all if none is named.
pub fn stages_of(libraries: &[String]) -> Result<Registry, BadUsage> {
    let known = all_stages().libraries();
    if let Some(unknown) = libraries.iter().find(|library| !known.contains(library)) {
        return Err(BadUsage(format!("there is no stage library `{unknown}`; there are {}", known.join(", "))));
    }
    let is_chosen = |library: &str| libraries.is_empty() || libraries.iter().any(|chosen| chosen == library);
    Ok(Registry::new(millrace_stages_basic::stages().into_iter().filter(|entry| is_chosen(entry.about.library))))
}

pub struct BuiltIn(pub Registry);

impl SystemEngine for BuiltIn {
    fn catalog(&self) -> &Catalog {
        self.0.catalog()
    }

    fn import(&self, file: &[u8]) -> Result<Opened, String> {
        let opened = millrace_import::open(file, &self.0).map_err(|error| error.to_string())?;
        Ok(Opened { pipelines: opened.pipelines, refused: opened.refused })
    }

    fn samples(&self) -> Vec<(String, Pipeline)> {
        let read =
            |(id, text): (&str, &str)| (id.to_owned(), Pipeline::from_text(text).expect("a test reads each sample"));
        SAMPLES.map(read).into()
    }
}
