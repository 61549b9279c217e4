//! What a custom library says of itself.

use std::collections::HashSet;

use millrace_model::{ChoiceOption, Field, Kind, secrets};
use millrace_stage::Json;
use serde::Deserialize;

pub const MANIFEST_FILE: &str = "library.yaml";
const FORMAT: u32 = 1;
const MAX_NAME_CHARS: usize = 40;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    format: u32,
    pub name: String,
    pub version: String,
    pub stages: Vec<CustomStage>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CustomStage {
    #[serde(rename = "type")]
    pub stage_type: String,
    pub label: String,
    pub summary: String,
    #[serde(default)]
    pub help: String,
    pub role: ScriptRole,
    pub language: String,
    /// Each is a path within the library.
    pub script: String,
    pub init_script: Option<String>,
    pub destroy_script: Option<String>,
    #[serde(default)]
    pub settings: Vec<CustomSetting>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScriptRole {
    Origin,
    Processor,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CustomSetting {
    name: String,
    label: String,
    #[serde(default)]
    help: String,
    #[serde(default)]
    kind: SettingKind,
    default: Option<Json>,
    #[serde(default)]
    required: bool,
    /// Those of a choice.
    #[serde(default)]
    options: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SettingKind {
    #[default]
    Text,
    LongText,
    Secret,
    Integer,
    Boolean,
    Choice,
    FieldPath,
}

impl Manifest {
    pub fn from_text(text: &str) -> Result<Self, String> {
        let manifest: Self = millrace_model::read_yaml(text).map_err(|error| error.to_string())?;
        if manifest.format != FORMAT {
            return Err(format!("it is in format {}, and this Millrace reads format {FORMAT}", manifest.format));
        }
        check_names("library", [&manifest.name])?;
        let is_number = |part: &str| part.parse::<u32>().is_ok_and(|number| number.to_string() == part);
        if manifest.version.split('.').count() != 3 || !manifest.version.split('.').all(is_number) {
            return Err("its version must be three numbers, as in 1.2.0".to_owned());
        }
        if manifest.stages.is_empty() {
            return Err("it lists no stages".to_owned());
        }
        check_names("stage", manifest.stages.iter().map(|stage| &stage.stage_type))?;
        for stage in &manifest.stages {
            check_names("setting", stage.settings.iter().map(|setting| &setting.name))?;
            stage.settings.iter().try_for_each(CustomSetting::check)?;
            if stage.role == ScriptRole::Origin && (stage.init_script.is_some() || stage.destroy_script.is_some()) {
                return Err(format!("`{}` is an origin, which has only one script", stage.stage_type));
            }
        }
        Ok(manifest)
    }
}

impl CustomSetting {
    fn check(&self) -> Result<(), String> {
        let is_secret = self.kind == SettingKind::Secret;
        let fault = match &self.default {
            // The hub, which has no manifest, tells a secret by its name.
            _ if is_secret && !secrets::is_secret_name(&self.name) => {
                "is a secret, so its name must end in password, token, secret or api_key"
            }
            Some(_) if is_secret => "is a secret, which can have no default",
            _ if self.options.is_empty() == (self.kind == SettingKind::Choice) => {
                "must have options if it is a choice, and otherwise none"
            }
            Some(default) if !self.suits(default) => "has a default that is not of its kind",
            _ => return Ok(()),
        };
        Err(format!("the setting `{}` {fault}", self.name))
    }

    fn suits(&self, value: &Json) -> bool {
        match self.kind {
            SettingKind::Integer => value.is_i64(),
            SettingKind::Boolean => value.is_boolean(),
            SettingKind::Choice => self.options.iter().any(|option| value == option),
            _ => millrace_model::scalar_text(value).is_some(),
        }
    }

    pub fn field(&self) -> Field {
        let option = |value: &String| ChoiceOption { value: value.clone(), label: value.clone() };
        let (kind, usual) = match self.kind {
            SettingKind::Text => (Kind::Text, None),
            SettingKind::LongText => (Kind::LongText, None),
            SettingKind::Secret => (Kind::Secret, None),
            SettingKind::Integer => (Kind::Integer { min: None, max: None }, None),
            SettingKind::Boolean => (Kind::Boolean, Some(false.into())),
            SettingKind::Choice => (
                Kind::Choice { options: self.options.iter().map(option).collect() },
                Some(self.options[0].clone().into()),
            ),
            SettingKind::FieldPath => (Kind::FieldPath, None),
        };
        Field {
            name: self.name.clone(),
            label: self.label.clone(),
            help: self.help.clone(),
            kind,
            default: self.default.clone().or(usual),
            example: None,
            required: self.required,
            advanced: false,
            address: false,
            tab: Some("Settings".to_owned()),
            when: Vec::new(),
        }
    }
}

fn check_names<'a>(thing: &str, names: impl IntoIterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = HashSet::new();
    for name in names {
        let is_allowed = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || "_-".contains(letter);
        if !(1..=MAX_NAME_CHARS).contains(&name.len()) || !name.chars().all(is_allowed) {
            return Err(format!(
                "`{name}` cannot name a {thing}; use up to {MAX_NAME_CHARS} of a to z, 0 to 9, _ and -"
            ));
        }
        if !seen.insert(name) {
            return Err(format!("two {thing}s are named `{name}`"));
        }
    }
    Ok(())
}
