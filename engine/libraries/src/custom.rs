//! A custom library's stages, each of which is a built-in script stage with its script filled in.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path};
use std::sync::Arc;

use millrace_model::{Field, Kind, StageDefinition, scalar_text};
use millrace_stage::{About, Context, Entry, SettingError, Settings, json};

use crate::manifest::{CustomStage, MANIFEST_FILE, Manifest, ScriptRole};

/// Within a library: what its scripts can import.
const MODULES: &str = "modules";
const MAX_TEXT_BYTES: u64 = 1024 * 1024;

pub struct CustomLibrary {
    /// With its version.
    pub name: String,
    pub stages: Vec<Entry>,
    /// The built-in libraries that run its scripts.
    pub(crate) needs: BTreeSet<String>,
}

impl CustomLibrary {
    /// From a folder that has a manifest. The error says what is wrong with it.
    pub fn read(folder: &Path, built_in: &[Entry]) -> Result<Self, String> {
        let read = || {
            let manifest = Manifest::from_text(&text_of(folder, MANIFEST_FILE)?);
            let manifest = manifest.map_err(|reason| format!("in {MANIFEST_FILE}, {reason}"))?;
            let name = format!("{}@{}", manifest.name, manifest.version);
            let mut library = Self { name, stages: Vec::new(), needs: BTreeSet::new() };
            manifest.stages.into_iter().try_for_each(|stage| library.add(stage, folder, built_in)).map(|()| library)
        };
        read().map_err(|reason: String| format!("This library cannot be used: {reason}."))
    }

    fn add(&mut self, stage: CustomStage, folder: &Path, built_in: &[Entry]) -> Result<(), String> {
        let (language, role) = (&stage.language, if stage.role == ScriptRole::Origin { "origin" } else { "evaluator" });
        let base = built_in.iter().find(|entry| entry.definition.stage_type == format!("{language}_{role}"));
        let base = base.ok_or_else(|| format!("this engine runs no scripts in the language `{language}`"))?;
        let mut scripts = Settings::new();
        for (setting, path) in [
            ("script", Some(stage.script)),
            ("init_script", stage.init_script),
            ("destroy_script", stage.destroy_script),
        ] {
            if base.definition.fields.iter().any(|field| field.name == setting) {
                let text = path.map(|path| text_of(folder, &path)).transpose()?;
                scripts.insert(setting.to_owned(), text.unwrap_or_default().into());
            }
        }
        let definition = StageDefinition {
            stage_type: format!("{}/{}", self.name, stage.stage_type),
            label: stage.label,
            summary: stage.summary,
            help: stage.help,
            library: self.name.clone(),
            external: String::new(),
            icon: icondata_lu::LuBlocks.data.to_owned(),
            fields: stage.settings.iter().map(|setting| setting.field()).collect(),
            ..base.definition.clone()
        };
        let (build_base, fields, modules) = (base.build.clone(), definition.fields.clone(), folder.join(MODULES));
        let build = move |settings: &Settings, context: &Context| {
            let mut filled = scripts.clone();
            for (table, are_secret) in [("parameters", false), ("secret_parameters", true)] {
                let own = fields.iter().filter(|field| (field.kind == Kind::Secret) == are_secret);
                filled.insert(table.to_owned(), own.map(|field| row(field, settings)).collect());
            }
            let context = Context { external_dir: Some(modules.clone()), ..context.clone() };
            build_base(&filled, &context).map_err(|error| blame(error, &fields))
        };
        self.needs.insert(base.definition.library.clone());
        let about = About { streamsets: &[], ..base.about };
        self.stages.push(Entry { about, definition, examples: &[], build: Arc::new(build), ..base.clone() });
        Ok(())
    }
}

fn row(field: &Field, settings: &Settings) -> millrace_stage::Json {
    json!({"name": field.name, "value": field.value_in(settings).and_then(scalar_text).unwrap_or_default()})
}

/// A fault in a row of parameters is one in the setting that it came from. Any other is the stage's as a whole.
fn blame(error: SettingError, fields: &[Field]) -> SettingError {
    let own = error.field.split_once('[').and_then(|(table, rest)| {
        let mut rows = fields.iter().filter(|field| (field.kind == Kind::Secret) == (table == "secret_parameters"));
        rows.nth(rest.split(']').next()?.parse().ok()?)
    });
    SettingError { field: own.map(|field| field.name.clone()).unwrap_or_default(), ..error }
}

fn text_of(folder: &Path, name: &str) -> Result<String, String> {
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(format!("the path {name} leads out of it"));
    }
    let path = folder.join(name);
    if fs::metadata(&path).map_err(|_| format!("it has no {name}"))?.len() > MAX_TEXT_BYTES {
        return Err(format!("{name} is larger than {} MiB", MAX_TEXT_BYTES >> 20));
    }
    let text = fs::read_to_string(path).map_err(|_| format!("{name} is not text in UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
