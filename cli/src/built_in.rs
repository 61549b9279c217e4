//! The built-in stages and samples: as an engine's libraries, and as the hub's system engine.

use std::collections::BTreeSet;
use std::path::PathBuf;

use millrace_libraries::{CustomLibrary, Policy};
use millrace_model::{Catalog, End, EngineType, Pipeline, Portable, testing};
use millrace_server::{Exported, Opened, SystemEngine};
use millrace_stage::{Entry, Registry};
use serde_json::Value;

use crate::output::BadUsage;
use crate::stages;

const SAMPLES: [(&str, &str); 6] = [
    ("orders", include_str!("../samples/orders.yaml")),
    ("web-log", include_str!("../samples/web-log.yaml")),
    ("baskets", include_str!("../samples/baskets.yaml")),
    ("contacts", include_str!("../samples/contacts.yaml")),
    ("catalogue", include_str!("../samples/catalogue.yaml")),
    ("takings", include_str!("../samples/takings.yaml")),
];

const SAMPLE_TESTS: [(&str, &str); 1] = [("contacts", include_str!("../samples/contacts.test.yaml"))];

/// The libraries whose stages run programs on the engine's host.
const UNCONFINED: [&str; 3] = ["groovy", "python", "shell"];

/// Those of every type of engine, and those of these custom libraries, each of which is a folder.
pub fn all_stages(custom: &[PathBuf]) -> Result<Registry, BadUsage> {
    let built_in = stages::all();
    let read = |folder: &PathBuf| {
        let library = std::path::absolute(folder).map_err(|error| error.to_string());
        let library = library.and_then(|folder| CustomLibrary::read(&folder, &built_in));
        library.map_err(|reason| BadUsage(format!("{}: {reason}", folder.display())))
    };
    let custom = custom.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    Ok(with_set_based(built_in.into_iter().chain(custom.into_iter().flat_map(|library| library.stages))))
}

fn with_set_based(stages: impl IntoIterator<Item = Entry>) -> Registry {
    Registry::new(stages).beside([EngineType::Transformer, EngineType::Snowflake].map(millrace_sql::registry).into())
}

/// An engine has `only` these libraries, or all if none is named. Those, and the `installed`, stay on.
pub fn policy(
    engine_type: EngineType,
    only: &[String],
    installed: &[String],
    is_confined: bool,
) -> Result<Policy, BadUsage> {
    let set_engine = engine_type.is_set_based().then(|| millrace_sql::engine(engine_type));
    let mut built_in = if set_engine.is_some() { millrace_sql::stages(engine_type) } else { stages::all() };
    let known: BTreeSet<_> = built_in.iter().map(|entry| entry.definition.library.clone()).collect();
    let mut pinned = [only, installed].concat();
    if let Some(unknown) = pinned.iter().find(|library| !known.contains(*library)) {
        return Err(BadUsage(format!(
            "there is no stage library `{unknown}`; there are {}",
            Vec::from_iter(known).join(", ")
        )));
    }
    built_in.retain(|entry| only.is_empty() || pinned.contains(&entry.definition.library));
    // A set-based engine has one library, and could do nothing without it.
    pinned.extend(known.into_iter().filter(|_| set_engine.is_some()));
    Ok(Policy { built_in, set_engine, unconfined: UNCONFINED.map(str::to_owned).into(), pinned, is_confined })
}

/// By id.
pub fn samples() -> Vec<(String, Pipeline)> {
    let read = |(id, text): (&str, &str)| {
        let mut sample = Pipeline::from_text(text).expect("a test runs each sample");
        sample.arrange_if_needed();
        let own = SAMPLE_TESTS.iter().filter(|(of, _)| *of == id);
        sample.tests.extend(own.flat_map(|(_, text)| testing::from_yaml(text).expect("a test runs them")));
        (id.to_owned(), sample)
    };
    SAMPLES.map(read).into()
}

pub struct BuiltIn {
    stages: Registry,
    catalog: Catalog,
}

impl BuiltIn {
    pub fn new() -> Self {
        let stages = with_set_based(stages::all());
        Self { catalog: Catalog { trusts_custom_stages: true, ..stages.catalog().clone() }, stages }
    }
}

impl SystemEngine for BuiltIn {
    fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    fn import(&self, file: &[u8]) -> Result<Opened, String> {
        let opened = millrace_import::open(file, &self.stages).map_err(|error| error.to_string())?;
        Ok(Opened { pipelines: opened.pipelines, refused: opened.refused })
    }

    fn export(&self, pipelines: Vec<Portable>) -> Exported {
        let millrace_import::Exported { file_name, media_type, bytes } =
            millrace_import::export(&pipelines, self.catalog());
        Exported { file_name, media_type, bytes }
    }

    fn without_credentials(&self, document: &Pipeline) -> Pipeline {
        serde_json::from_value(millrace_import::without_credentials(document, self.catalog()))
            .expect("only free text is changed")
    }

    fn samples(&self) -> Vec<(String, Pipeline)> {
        samples()
    }

    fn ends(&self, document: &Pipeline) -> Vec<(String, End)> {
        self.stages.ends(document)
    }

    fn offset_in(&self, checkpoint_body: &Value) -> Value {
        millrace_runtime::offset_in(checkpoint_body)
    }

    fn checkpoint_from(&self, document: &Pipeline, offset: &Value) -> Result<Value, String> {
        millrace_runtime::checkpoint_from(&self.stages, document, offset)
    }
}
