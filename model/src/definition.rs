//! What an engine says about its stages: enough to draw them, build their forms and validate them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::connection::ConnectionDefinition;
use crate::{EngineType, Settings, Stage};

/// Everything that one engine offers to a pipeline's author.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Catalog {
    /// The type of pipeline that it is for.
    #[serde(default)]
    pub engine: EngineType,
    /// A hub, unlike an engine, knows the other types too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(no_recursion)]
    pub others: Vec<Catalog>,
    pub stages: Vec<StageDefinition>,
    /// The stages of the libraries that the engine has, but has not installed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uninstalled: Vec<StageDefinition>,
    /// A hub's catalog has no custom stage, and leaves those for an engine to judge.
    #[serde(default)]
    pub trusts_custom_stages: bool,
    #[serde(default)]
    pub connections: Vec<ConnectionDefinition>,
    /// The form of [`crate::Pipeline::settings`].
    pub pipeline_settings: Vec<Field>,
    pub functions: Vec<FunctionDefinition>,
    /// Names that an expression may use beside the pipeline's parameters.
    pub constants: Vec<ConstantDefinition>,
    /// Data Collector functions that this engine knows of but cannot evaluate.
    pub unsupported_functions: Vec<String>,
}

impl Catalog {
    /// The one for this type of pipeline, or else itself.
    pub fn of(&self, engine: EngineType) -> &Self {
        self.others.iter().find(|other| other.engine == engine).unwrap_or(self)
    }

    pub fn stage(&self, stage_type: &str) -> Option<&StageDefinition> {
        self.stages.iter().find(|definition| definition.stage_type == stage_type)
    }

    pub fn uninstalled_stage(&self, stage_type: &str) -> Option<&StageDefinition> {
        self.uninstalled.iter().find(|definition| definition.stage_type == stage_type)
    }

    pub fn connection(&self, connection_type: &str) -> Option<&ConnectionDefinition> {
        self.connections.iter().find(|definition| definition.connection_type == connection_type)
    }

    /// Whether one of its stages, or its pipelines, can choose a connection of this type.
    pub fn takes_connection(&self, wanted: &str) -> bool {
        let mut fields = self.stages.iter().flat_map(|stage| &stage.fields).chain(&self.pipeline_settings);
        fields.any(|field| matches!(&field.kind, Kind::Connection { connection_type } if connection_type == wanted))
    }

    /// [`StageDefinition::inputs`]. A box hands its inputs on to the stage by which its fragment is entered.
    pub fn input_names(&self, stage: &Stage) -> &[String] {
        let entry = stage.fragment.as_ref().map_or(Some(stage), |used| used.document.open_inputs(self).next());
        entry.and_then(|entry| self.stage(&entry.stage_type)).map_or(&[], |definition| &definition.inputs)
    }

    pub fn function(&self, name: &str) -> Option<&FunctionDefinition> {
        self.functions.iter().find(|function| function.name == name)
    }

    /// A stage's role, if this catalog or the import that kept the stage tells it. A box has its fragment's.
    pub fn role_of(&self, stage: &Stage) -> Option<Role> {
        match (&stage.fragment, &stage.foreign) {
            (Some(fragment), _) => Some(fragment.role(self)),
            (None, Some(foreign)) => Some(foreign.role),
            (None, None) => self.stage(&stage.stage_type).map(|definition| definition.role),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StageDefinition {
    #[serde(rename = "type")]
    pub stage_type: String,
    pub label: String,
    /// One line for the stage library.
    pub summary: String,
    /// Plain paragraphs, separated by blank lines.
    pub help: String,
    pub role: Role,
    pub library: String,
    /// What may be uploaded to an engine for it, as an external library. Blank if it uses nothing of the kind.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub external: String,
    /// The shapes inside a 24 × 24 stroked SVG. Show it as an image or a mask, never as markup.
    pub icon: String,
    /// If it takes exactly these inputs, in the order of its links: what they are called. Otherwise it takes any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    pub outputs: Outputs,
    /// The types of the events that it can produce.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<String>,
    pub fields: Vec<Field>,
}

impl StageDefinition {
    /// All of a stage's outputs, in order. That for events is the last.
    pub fn outputs_of(&self, stage: &Stage) -> Vec<String> {
        let mut outputs = self.output_names(&stage.settings);
        outputs.extend(self.gives_events(stage).then(|| EVENT_OUTPUT.to_owned()));
        outputs
    }

    pub fn gives_events(&self, stage: &Stage) -> bool {
        stage.events && !self.events.is_empty()
    }

    /// The outputs for records that a stage with these settings has, in order.
    pub fn output_names(&self, settings: &Settings) -> Vec<String> {
        match &self.outputs {
            Outputs::None => Vec::new(),
            Outputs::One => vec![MAIN_OUTPUT.to_owned()],
            Outputs::Named { names } => names.clone(),
            Outputs::PerRow { table, column, last } => {
                let rows = value_of(&self.fields, settings, table).and_then(Value::as_array).into_iter().flatten();
                rows.filter_map(|row| row.get(column).and_then(scalar_text)).chain([last.clone()]).collect()
            }
        }
    }
}

/// The name of the output of a stage that has just one. A link leaves it out.
pub const MAIN_OUTPUT: &str = "out";
pub const EVENT_OUTPUT: &str = "events";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Origin,
    Processor,
    Destination,
    Executor,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outputs {
    None,
    One,
    /// Always these, in this order.
    Named {
        names: Vec<String>,
    },
    /// One output for each row of a table, named in a [`Kind::OutputName`] column, and then `last`.
    PerRow {
        table: String,
        column: String,
        last: String,
    },
}

/// One setting: an entry of a form, or a column of a table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Field {
    pub name: String,
    pub label: String,
    pub help: String,
    #[schema(no_recursion)]
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// A sample value, shown in an empty input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<String>,
    /// May not be blank or empty while it is active.
    #[serde(default)]
    pub required: bool,
    #[serde(default)]
    pub advanced: bool,
    /// Says where the stage connects to. A secret is released only while these keep their values.
    #[serde(default)]
    pub address: bool,
    /// The form's tab. Columns of a table have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tab: Option<String>,
    /// The field is active only while all of these hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Condition>,
}

impl Field {
    /// The value in force: the one that is set, or else the default.
    pub fn value_in<'a>(&'a self, settings: &'a Settings) -> Option<&'a Value> {
        settings.get(&self.name).filter(|value| !value.is_null()).or(self.default.as_ref())
    }

    /// Whether the field applies, given its siblings' values. An inactive field is neither shown, checked nor read.
    pub fn is_active(&self, siblings: &[Field], settings: &Settings) -> bool {
        self.when.iter().all(|condition| {
            siblings.iter().find(|sibling| sibling.name == condition.field).is_some_and(|sibling| {
                // Only earlier fields can be depended on, which also rules out a loop.
                let earlier = &siblings[..siblings.iter().take_while(|other| other.name != sibling.name).count()];
                sibling.is_active(earlier, settings)
                    && sibling.value_in(settings).is_some_and(|value| condition.any_of.contains(value))
            })
        })
    }
}

fn value_of<'a>(fields: &'a [Field], settings: &'a Settings, name: &str) -> Option<&'a Value> {
    fields.iter().find(|field| field.name == name)?.value_in(settings)
}

/// Text, a whole number or a boolean as text: YAML does not make its writer quote `10` or `true`.
/// A fraction gives none, because its spelling is lost: an unquoted `1.10` has become `1.1`.
pub fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if number.is_f64() => None,
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

/// Holds while an earlier sibling is active and has one of these values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Condition {
    pub field: String,
    pub any_of: Vec<Value>,
}

/// What a setting holds. `Text`, `Secret`, `Integer`, `FieldPath` and `Column` may instead hold an expression such as
/// `${PORT}`, which is evaluated once, when the pipeline starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Kind {
    Text,
    /// Data or code, on several lines. A `${` in it that is no valid expression is left as it is.
    LongText,
    /// Stored by the hub, and replaced in the document by a reference.
    Secret,
    Integer {
        min: Option<i64>,
        max: Option<i64>,
    },
    Boolean,
    Choice {
        options: Vec<ChoiceOption>,
    },
    /// The path of a record's field, such as `/items[0]/sku`.
    FieldPath,
    /// The name of a column of the stage's input.
    Column,
    /// SQL of the back end. What an expression in it gives is quoted as its place demands.
    Sql {
        is_query: bool,
    },
    /// Evaluated for each record.
    Expression {
        scope: Scope,
    },
    /// One of the hub's [connections](crate::connection), whose values stand in for the settings that depend on this.
    Connection {
        connection_type: String,
    },
    /// Names the output of a table's row. The designer fills it in.
    OutputName,
    List {
        #[schema(no_recursion)]
        item: Box<Kind>,
    },
    Table {
        #[schema(no_recursion)]
        columns: Vec<Field>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChoiceOption {
    pub value: String,
    pub label: String,
}

/// What an expression can see where it is evaluated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Parameters, and facts about the pipeline, the job and the engine.
    Start,
    /// The above, and a record.
    Record,
    /// A record, and the time that picks its folder: `YYYY()`, `MM()` and so on.
    PathTemplate,
    /// A record, and one of its fields: the `f:` functions.
    Field,
    /// A record, and the fields that a Field Mapper sends to one path: `fields`, `sum` and so on.
    Aggregation,
    /// No record, but the figure that a metric rule watches: `value()`.
    Metric,
    /// A record, and those before it on a link: the `drift:` functions.
    Drift,
    /// The record that raised an alert, and what was found: `alert:info()`.
    Alert,
}

impl Scope {
    /// The settings that have this scope, to follow "it works only in".
    pub fn place(self) -> &'static str {
        match self {
            Scope::Start => "a setting that is read at the start",
            Scope::Record => "a setting that is evaluated for each record",
            Scope::PathTemplate => "a directory template",
            Scope::Field => "an expression about one field",
            Scope::Aggregation => "a Field Mapper's aggregation",
            Scope::Metric => "a metric rule",
            Scope::Drift => "a drift rule's condition",
            Scope::Alert => "the alert text of a data or drift rule",
        }
    }

    /// Whether a function that needs `needed` can be called in this scope.
    pub fn provides(self, needed: Scope) -> bool {
        let has_record = !matches!(self, Scope::Start | Scope::Metric);
        needed == self || needed == Scope::Start || (needed == Scope::Record && has_record)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConstantDefinition {
    pub name: String,
    /// The one scope that has it, unless all do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only_in: Option<Scope>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FunctionDefinition {
    /// With its prefix, as in `str:trim`.
    pub name: String,
    pub parameters: Vec<String>,
    pub summary: String,
    /// The scope that it needs.
    pub scope: Scope,
}
