//! The stages and samples that this binary ships. To the hub, they are the system engine.

use millrace_model::{Catalog, Pipeline, Portable};
use millrace_server::{Exported, Opened, SystemEngine};
use millrace_stage::{Entry, Registry};
use serde_json::Value;

use crate::output::BadUsage;

const SAMPLES: [(&str, &str); 6] = [
    ("orders", include_str!("../samples/orders.yaml")),
    ("web-log", include_str!("../samples/web-log.yaml")),
    ("baskets", include_str!("../samples/baskets.yaml")),
    ("contacts", include_str!("../samples/contacts.yaml")),
    ("catalogue", include_str!("../samples/catalogue.yaml")),
    ("takings", include_str!("../samples/takings.yaml")),
];

pub fn all_stages() -> Registry {
    Registry::new(entries())
}

fn entries() -> impl Iterator<Item = Entry> {
    let libraries = [
        millrace_stages_basic::stages(),
        millrace_stages_database::stages(),
        millrace_stages_capture::stages(),
        millrace_stages_http::stages(),
        millrace_stages_kafka::stages(),
        millrace_stages_stores::stages(),
        millrace_stages_search::stages(),
        millrace_stages_snowflake::stages(),
        millrace_stages_services::stages(),
        millrace_stages_script::stages(),
    ];
    libraries.into_iter().flatten()
}

/// The stages of the named libraries, or of all if none is named.
pub fn stages_of(libraries: &[String]) -> Result<Registry, BadUsage> {
    let known = all_stages().libraries();
    if let Some(unknown) = libraries.iter().find(|library| !known.contains(library)) {
        return Err(BadUsage(format!("there is no stage library `{unknown}`; there are {}", known.join(", "))));
    }
    let is_chosen = |library: &str| libraries.is_empty() || libraries.iter().any(|chosen| chosen == library);
    Ok(Registry::new(entries().filter(|entry| is_chosen(entry.about.library))))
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

    fn export(&self, pipelines: Vec<Portable>) -> Exported {
        let millrace_import::Exported { file_name, media_type, bytes } =
            millrace_import::export(&pipelines, self.catalog());
        Exported { file_name, media_type, bytes }
    }

    fn samples(&self) -> Vec<(String, Pipeline)> {
        let read = |(id, text): (&str, &str)| {
            let mut sample = Pipeline::from_text(text).expect("a test runs each sample");
            sample.arrange_if_needed();
            (id.to_owned(), sample)
        };
        SAMPLES.map(read).into()
    }

    fn offset_in(&self, checkpoint_body: &Value) -> Value {
        millrace_runtime::offset_in(checkpoint_body)
    }

    fn checkpoint_from(&self, document: &Pipeline, offset: &Value) -> Result<Value, String> {
        millrace_runtime::checkpoint_from(&self.0, document, offset)
    }
}
