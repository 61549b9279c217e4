//! A stage's scripts, with all that a worker needs to run them.

use std::path::PathBuf;
use std::time::Duration;

use millrace_model::codes;
use millrace_model::secrets::is_secret_name;
use millrace_stage::form::{Kind, Setting};
use millrace_stage::{Context, Json, SettingError, Settings, json};

use crate::journal::Journal;
use crate::settings::{Code, Evaluation, Expansion, Provisions};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    JavaScript,
    Python,
    Groovy,
}

pub struct Program {
    pub language: Language,
    /// Whether the scripts were written for Nashorn or Jython.
    pub is_legacy: bool,
    /// In the order in which they run.
    pub scripts: Vec<Script>,
    pub provisions: Provisions,
    pub journal: Journal,
    pub context: Context,
}

pub struct Script {
    /// The setting that holds it.
    pub field: &'static str,
    pub source: String,
}

pub const INIT: &str = "init_script";
pub const MAIN: &str = "script";
pub const DESTROY: &str = "destroy_script";

impl Program {
    /// An origin has no `evaluation`.
    pub fn new(
        language: Language,
        script: Code,
        evaluation: Option<&Evaluation>,
        provisions: Provisions,
        context: &Context,
    ) -> Self {
        let (init, destroy) =
            evaluation.map(|it| (it.init_script.clone(), it.destroy_script.clone())).unwrap_or_default();
        let scripts =
            [(INIT, init), (MAIN, script), (DESTROY, destroy)].into_iter().filter(|(_, code)| !code.is_blank());
        Self {
            language,
            is_legacy: false,
            scripts: scripts.map(|(field, Code(source))| Script { field, source }).collect(),
            journal: Journal::new(context, provisions.log_to_hub, &provisions.secret_parameters),
            provisions,
            context: context.clone(),
        }
    }

    pub fn expand(&mut self, expansion: &Expansion) -> Result<(), SettingError> {
        for Script { field, source } in self.scripts.iter_mut().filter(|_| expansion.expands_expressions) {
            *source = String::read(&json!(source), &Kind::Text, &self.context).map_err(|error| error.within(field))?;
        }
        Ok(())
    }

    /// Reports the first script in which `find` finds a feature that we lack.
    pub fn refuse(&self, find: impl Fn(&str) -> Option<&'static str>) -> Result<(), SettingError> {
        let found = self.scripts.iter().find_map(|script| Some((script.field, find(&script.source)?)));
        found.map_or(Ok(()), |(field, feature)| Err(SettingError::new(field, feature).with_code(codes::UNSUPPORTED)))
    }

    /// The uploaded files with one of these extensions, by name.
    pub fn uploads(&self, extensions: &[&str]) -> Vec<PathBuf> {
        let entries = self.context.external_dir.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let is_wanted =
            |path: &PathBuf| path.extension().is_some_and(|it| extensions.iter().any(|wanted| it == *wanted));
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(is_wanted).collect();
        paths.sort();
        paths.into_iter().filter_map(|path| std::path::absolute(path).ok()).collect()
    }

    pub fn upload_folder(&self) -> Option<PathBuf> {
        std::path::absolute(self.context.external_dir.as_ref()?).ok()
    }

    /// The first order that a worker gets.
    pub fn setup(&self) -> Json {
        let scripts: Vec<_> = self.scripts.iter().map(|script| [script.field, script.source.as_str()]).collect();
        let plain = self.provisions.parameters.iter().map(|row| (row.name.clone(), json!(row.value)));
        let secret = self.provisions.secret_parameters.iter().map(|row| (row.name.clone(), json!(row.value.expose())));
        json!({
            "scripts": scripts,
            "isLegacy": self.is_legacy,
            "isPreview": self.context.is_preview,
            "stage": self.context.stage_id,
            "userParams": plain.chain(secret).collect::<Settings>(),
            "pipelineParameters": self.pipeline_parameters(),
        })
    }

    /// The hub gives a secret parameter only to the stages that name it, which this must not get round.
    fn pipeline_parameters(&self) -> Settings {
        let named = |name: &str| self.provisions.secret_parameters.iter().find(|row| row.name == name);
        let value = |name: &str| match is_secret_name(name) {
            true => named(name).map(|row| row.value.expose().to_owned()),
            false => String::read(&json!(format!("${{{name}}}")), &Kind::Text, &self.context).ok(),
        };
        let names = self.context.environment.parameters.keys();
        names.filter_map(|name| Some((name.clone(), value(name)?.into()))).collect()
    }
}

/// A setting in which 0 is no limit.
pub fn time_limit(seconds: u32) -> Option<Duration> {
    (seconds > 0).then(|| Duration::from_secs(seconds.into()))
}
