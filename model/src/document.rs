//! The pipeline document. Any state that an author can draw is representable; validation judges it later.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;
use utoipa::ToSchema;

use crate::testing::PipelineTest;
use crate::{MAIN_OUTPUT, Role, Rule, scalar_text};

/// The version of the document format that this build writes.
pub const FORMAT: u32 = 1;

/// The most stages in a document, with those of its fragments.
pub const MAX_STAGES: usize = 1000;

/// Values by field name, in the author's order. A field that is left out has its default.
pub type Settings = serde_json::Map<String, Value>;

/// Parameter values by name.
pub type Parameters = IndexMap<String, String>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    pub format: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub kind: PipelineKind,
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub engine: EngineType,
    /// Default values, which a job can override.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty", deserialize_with = "scalars_as_text")]
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    #[schema(value_type = Object)]
    pub settings: Settings,
    #[serde(default)]
    pub stages: Vec<Stage>,
    /// An origin that a preview can read in place of the real one. It is not on the canvas, and no run uses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_origin: Option<Stage>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    /// Their form is [`crate::notifications::fields`].
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    #[schema(value_type = Object)]
    pub notifications: Settings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsupported: Vec<Unsupported>,
    /// Versioned with the pipeline, but kept in a file of their own in a folder, and never sent out with a job.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<PipelineTest>,
    /// Positions by stage id, kept apart so that moving a stage changes none of its lines.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub layout: IndexMap<String, Position>,
}

impl Pipeline {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            format: FORMAT,
            kind: PipelineKind::default(),
            name: name.into(),
            description: String::new(),
            engine: EngineType::default(),
            parameters: Parameters::new(),
            settings: Settings::new(),
            stages: Vec::new(),
            test_origin: None,
            rules: Vec::new(),
            notifications: Settings::new(),
            unsupported: Vec::new(),
            tests: Vec::new(),
            layout: IndexMap::new(),
        }
    }

    pub fn stage(&self, id: &str) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.id == id)
    }

    pub fn stage_mut(&mut self, id: &str) -> Option<&mut Stage> {
        self.stages.iter_mut().find(|stage| stage.id == id)
    }

    /// In this shape the pipeline's own settings hold secrets and choose connections as a stage's do.
    pub(crate) fn settings_as_stage(&self) -> Stage {
        Stage { settings: self.settings.clone(), ..Stage::new(Feed::SOURCE, Feed::SOURCE) }
    }

    /// The reason to refuse it before anything else is done with it, if it is past [`MAX_STAGES`].
    pub fn excess(&self) -> Option<String> {
        let count = self.stage_count();
        (count > MAX_STAGES).then(|| format!("It has {count} stages, and {MAX_STAGES} is the most. Split it in two."))
    }

    fn stage_count(&self) -> usize {
        let weight = |stage: &Stage| stage.fragment.as_ref().map_or(1, |used| used.document.stage_count().max(1));
        self.stages.iter().map(weight).sum()
    }

    /// Replaces parameters' defaults. A name that the pipeline does not declare is probably misspelt, so it is refused.
    pub fn set_parameters(&mut self, values: &Parameters) -> Result<(), UnknownParameter> {
        if let Some(name) = values.keys().find(|name| !self.parameters.contains_key(*name)) {
            return Err(UnknownParameter { name: name.clone(), declared: self.parameters.keys().cloned().collect() });
        }
        self.parameters.extend(values.clone());
        Ok(())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the pipeline has no parameter named `{name}`; {}", match declared.as_slice() {
    [] => "it declares none".to_owned(),
    names => format!("it declares {}", names.join(", ")),
})]
pub struct UnknownParameter {
    pub name: String,
    pub declared: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PipelineKind {
    #[default]
    Pipeline,
    /// A group of stages for pipelines to use. Its ends may be open.
    Fragment,
}

impl PipelineKind {
    /// What to call a document of this kind in the middle of a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Pipeline => "pipeline",
            Self::Fragment => "fragment",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EngineType {
    #[default]
    Collector,
    Transformer,
    Snowflake,
}

impl EngineType {
    /// Whether its pipelines become SQL for another system, so that no record passes through the engine.
    pub fn is_set_based(self) -> bool {
        self != Self::Collector
    }

    /// Whether its jobs have failover settings.
    pub fn can_fail_over(self) -> bool {
        self != Self::Snowflake
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Collector => "Data Collector",
            Self::Transformer => "Transformer",
            Self::Snowflake => "Transformer for Snowflake",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    /// Letters, digits, `_` and `-`; unique in the pipeline.
    pub id: String,
    #[serde(rename = "type")]
    pub stage_type: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<String>)]
    pub inputs: Vec<Port>,
    /// Paths that a record must have to enter the stage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub required_fields: Vec<String>,
    /// Conditions that a record must meet to enter the stage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub preconditions: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_error: OnError,
    /// Gives the stage one more output, `events`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub events: bool,
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    #[schema(value_type = Object)]
    pub settings: Settings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsupported: Vec<Unsupported>,
    /// Present on an imported stage that Millrace lacks. Its `settings` then keep their original names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub foreign: Option<Foreign>,
    /// Present on a box: a stage of the type [`FRAGMENT_TYPE`], which stands for the stages of a fragment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fragment: Option<Box<FragmentUse>>,
}

impl Stage {
    pub fn new(id: impl Into<String>, stage_type: impl Into<String>) -> Self {
        Self { id: id.into(), stage_type: stage_type.into(), ..Self::default() }
    }

    /// What to call the stage in front of a user.
    pub fn title(&self) -> &str {
        if self.name.trim().is_empty() { &self.id } else { &self.name }
    }
}

/// The type of a stage that stands for a fragment.
pub const FRAGMENT_TYPE: &str = "fragment";

/// One use of a fragment in a pipeline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FragmentUse {
    /// None until a hub has filed the fragment, as after an import.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<FragmentSource>,
    /// Goes before the name of each of the fragment's parameters, to give its name in the pipeline.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub prefix: String,
    /// A copy, so that the pipeline runs by itself. Its parameters' names have no prefix.
    #[schema(no_recursion)]
    pub document: Pipeline,
}

/// The published version that a box holds a copy of.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FragmentSource {
    /// The hub's id of the fragment.
    pub id: String,
    /// The hub's id of the version.
    pub version: String,
    /// The version as people know it, such as `2.1`.
    pub number: String,
}

/// What a stage does with a record that it cannot process.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnError {
    #[default]
    ToError,
    Discard,
    StopPipeline,
}

/// One output of one stage, written `stage` for the main output and `stage.output` for any other.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Port {
    pub stage: String,
    pub output: String,
}

impl Port {
    pub fn new(stage: impl Into<String>, output: impl Into<String>) -> Self {
        Self { stage: stage.into(), output: output.into() }
    }

    pub fn main(stage: impl Into<String>) -> Self {
        Self::new(stage, MAIN_OUTPUT)
    }

    pub fn feed(&self) -> Option<Feed> {
        Feed::ALL.into_iter().find(|feed| self.stage == Feed::SOURCE && self.output == feed.name())
    }
}

/// Records that the pipeline itself makes. Any stage can read them, as `pipeline.errors` and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feed {
    /// What other stages send to error.
    Errors,
    /// One event, before the first record is read.
    Start,
    /// One event, after the last.
    Stop,
}

impl Feed {
    pub const ALL: [Self; 3] = [Self::Errors, Self::Start, Self::Stop];
    /// Stands where a stage's id would, so no stage may have it.
    pub const SOURCE: &str = "pipeline";

    pub fn name(self) -> &'static str {
        match self {
            Self::Errors => "errors",
            Self::Start => "start",
            Self::Stop => "stop",
        }
    }

    pub fn port(self) -> Port {
        Port::new(Self::SOURCE, self.name())
    }
}

impl From<String> for Port {
    fn from(text: String) -> Self {
        match text.split_once('.') {
            Some((stage, output)) => Self::new(stage, output),
            None => Self::main(text),
        }
    }
}

impl From<Port> for String {
    fn from(port: Port) -> Self {
        port.to_string()
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.output == MAIN_OUTPUT { f.write_str(&self.stage) } else { write!(f, "{}.{}", self.stage, self.output) }
    }
}

/// The top left corner of a stage on the canvas.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Position {
    // To older YAML readers, a bare `y` is a boolean.
    #[serde(rename = "left")]
    pub x: i32,
    #[serde(rename = "top")]
    pub y: i32,
}

/// Something active in an import that Millrace cannot honour. It blocks a run until the author removes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Unsupported {
    /// Worded alike in every pipeline, so that reports can count it.
    pub feature: String,
    /// It cannot change which records are written, so it only gives a warning.
    #[serde(default, skip_serializing_if = "is_default")]
    pub harmless: bool,
    /// The original settings behind it.
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    #[schema(value_type = Object)]
    pub settings: Settings,
}

/// What it takes to draw, and one day to convert, a stage that has no definition.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Foreign {
    /// The name of its type, for people.
    pub label: String,
    pub role: Role,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<String>,
    /// The rest of the original: library, version, services.
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    #[schema(value_type = Object)]
    pub source: Settings,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(crate) fn scalars_as_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Parameters, D::Error> {
    let text = |(name, value): (String, Value)| match scalar_text(&value) {
        Some(text) => Ok((name, text)),
        None if value.is_null() => Ok((name, String::new())),
        None => Err(de::Error::custom(format!("the parameter `{name}` must be text; put its value in quotes"))),
    };
    IndexMap::<String, Value>::deserialize(deserializer)?.into_iter().map(text).collect()
}
