//! The stage types that an engine offers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use millrace_model::{Catalog, EngineType, Field, Kind, Outputs, Pipeline, Role, Settings, StageDefinition};
use millrace_record::expression;

use crate::ends::{End, Given};
use crate::streamsets::Translation;
use crate::{ConnectionEntry, Context, Form, Json, Logic, ParseRaw, PipelineSettings, SetEngine, SettingError, Upload};

/// Implemented on a stage's settings struct, whose doc comment is the stage's summary and help.
pub trait StageType: Form {
    const ABOUT: About;
    const EXAMPLES: &'static [Example];
    /// The types of the events that it can produce.
    const EVENTS: &'static [&'static str] = &[];
    /// The names of its outputs, in order, if it always has the same several.
    const OUTPUTS: &'static [&'static str] = &[];
    /// What may be uploaded to an engine for it, as in "Python modules, as .py files or zips."
    const EXTERNAL: &'static str = "";
    /// For an origin with a data format, so that a pipeline's test can give it raw input.
    const PARSE_RAW: Option<ParseRaw> = None;

    /// The type of connection that it can use, which is then offered along with it.
    fn connection() -> Option<ConnectionEntry> {
        None
    }

    /// Fills in our settings from those of one of the stages in [`About::streamsets`].
    fn translate(from: &mut Translation);

    /// Compiles whatever it can, and touches neither disk nor network.
    fn build(self, context: &Context) -> Result<Logic, SettingError>;

    /// What it reads and writes outside the pipeline. The hub calls this, so it touches neither disk nor network.
    fn ends(_given: &Given) -> Vec<End> {
        Vec::new()
    }

    /// For an origin: the offset to store for one that a user gives, or why it will not do. The hub calls this, so it
    /// touches neither disk nor network, and a setting may be missing or an expression.
    fn accept_offset(_settings: &Settings, upload: Upload) -> Result<Json, String> {
        upload.own().cloned()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct About {
    /// The `type` in a document.
    pub stage_type: &'static str,
    pub label: &'static str,
    pub role: Role,
    pub library: &'static str,
    pub icon: icondata_core::Icon,
    /// The `stageName`s that are imported as this stage.
    pub streamsets: &'static [&'static str],
}

/// A use of a stage, which the reference shows and a test runs.
#[derive(Debug, Clone, Copy)]
pub struct Example {
    pub title: &'static str,
    /// The stage's settings, as YAML.
    pub settings: &'static str,
    /// A record on each line, as JSON; for an origin that reads files, a file's content.
    pub input: &'static str,
    /// For each output, a record on each line, as JSON; for a destination that writes files, their content.
    pub outputs: &'static [&'static str],
}

pub type Build = Arc<dyn Fn(&Settings, &Context) -> Result<Logic, SettingError> + Send + Sync>;

/// One stage type, with its Rust type erased. A custom stage is a copy of a built-in one, with a definition and a
/// `build` of its own.
#[derive(Clone)]
pub struct Entry {
    pub about: About,
    pub definition: StageDefinition,
    pub connection: Option<ConnectionEntry>,
    pub examples: &'static [Example],
    pub translate: fn(&mut Translation),
    pub build: Build,
    pub ends: fn(&Given) -> Vec<End>,
    pub accept_offset: fn(&Settings, Upload) -> Result<Json, String>,
    pub parse_raw: Option<ParseRaw>,
    /// It reaches no other system and, but for a checkpoint, writes no file. A pipeline's test runs no other stage.
    pub is_self_contained: bool,
}

impl Entry {
    pub fn of<S: StageType>() -> Self {
        let build = |settings: &Settings, context: &Context| S::from_settings(settings, context)?.build(context);
        let declared = Self::declared::<S>(S::ABOUT, S::translate);
        let definition = StageDefinition {
            external: S::EXTERNAL.to_owned(),
            outputs: outputs_of(S::ABOUT.role, S::OUTPUTS, &declared.definition.fields),
            events: S::EVENTS.iter().map(ToString::to_string).collect(),
            ..declared.definition
        };
        let (connection, build, ends) = (S::connection(), Arc::new(build), S::ends);
        let (examples, accept_offset, parse_raw) = (S::EXAMPLES, S::accept_offset, S::PARSE_RAW);
        Self { definition, connection, examples, build, ends, accept_offset, parse_raw, ..declared }
    }

    #[must_use]
    pub fn self_contained(self) -> Self {
        Self { is_self_contained: true, ..self }
    }

    /// A stage that has no logic for records, since a [`SetEngine`] compiles it.
    pub fn declared<F: Form>(about: About, translate: fn(&mut Translation)) -> Self {
        let fields = F::fields();
        let (summary, help) = F::HELP.split_once("\n\n").unwrap_or((F::HELP, ""));
        let definition = StageDefinition {
            stage_type: about.stage_type.to_owned(),
            label: about.label.to_owned(),
            summary: summary.to_owned(),
            help: help.to_owned(),
            role: about.role,
            library: about.library.to_owned(),
            external: String::new(),
            icon: about.icon.data.to_owned(),
            inputs: Vec::new(),
            outputs: outputs_of(about.role, &[], &fields),
            events: Vec::new(),
            fields,
        };
        let build =
            |_: &Settings, _: &Context| Err(SettingError::new("type", "This stage works on sets, not on records."));
        let accept_offset = |_: &Settings, upload: Upload| upload.own().cloned();
        let (build, ends) = (Arc::new(build), |_: &Given| Vec::new());
        let (connection, examples, parse_raw, is_self_contained) = (None, &[], None, false);
        Self {
            about,
            definition,
            connection,
            examples,
            translate,
            build,
            ends,
            accept_offset,
            parse_raw,
            is_self_contained,
        }
    }
}

/// A table with an [`crate::OutputName`] column gives an output for each row, and then one named `default`.
fn outputs_of(role: Role, named: &[&str], fields: &[Field]) -> Outputs {
    let per_row = fields.iter().find_map(|table| {
        let Kind::Table { columns } = &table.kind else { return None };
        let column = columns.iter().find(|column| column.kind == Kind::OutputName)?.name.clone();
        Some(Outputs::PerRow { table: table.name.clone(), column, last: "default".to_owned() })
    });
    match role {
        _ if !named.is_empty() => Outputs::Named { names: named.iter().map(ToString::to_string).collect() },
        Role::Origin | Role::Processor => per_row.unwrap_or(Outputs::One),
        Role::Destination | Role::Executor => Outputs::None,
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Registry {
    entries: Arc<[Entry]>,
    catalog: Arc<Catalog>,
    set_engine: Option<Arc<dyn SetEngine>>,
    /// Those of its own stages, of its pipelines, and of the others.
    connections: Arc<[ConnectionEntry]>,
    others: Arc<[Registry]>,
}

impl Registry {
    pub fn new(entries: impl IntoIterator<Item = Entry>) -> Self {
        Self::with_installed(entries, |_| true)
    }

    /// The stages of the other libraries are only listed.
    pub fn with_installed(entries: impl IntoIterator<Item = Entry>, is_installed: impl Fn(&str) -> bool) -> Self {
        let (entries, others): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| is_installed(&entry.definition.library));
        let connections: Vec<_> = entries.iter().filter_map(|entry| entry.connection.clone()).collect();
        let catalog = Catalog {
            stages: entries.iter().map(|entry| entry.definition.clone()).collect(),
            uninstalled: others.into_iter().map(|entry| entry.definition).collect(),
            pipeline_settings: PipelineSettings::fields(),
            functions: expression::functions(),
            constants: expression::constants(),
            unsupported_functions: expression::unsupported_functions(),
            ..Catalog::default()
        };
        let (entries, catalog) = (entries.into(), Arc::new(catalog));
        Self { entries, catalog, set_engine: None, connections: Arc::new([]), others: Arc::new([]) }
            .connecting(connections)
    }

    /// Its stages are those of this engine's pipelines, and not of record pipelines.
    #[must_use]
    pub fn compiled_by(mut self, engine: Arc<dyn SetEngine>) -> Self {
        let catalog = Arc::make_mut(&mut self.catalog);
        (catalog.engine, catalog.pipeline_settings) = (engine.engine_type(), engine.pipeline_settings());
        Self { set_engine: Some(engine.clone()), ..self }.connecting(engine.connections())
    }

    /// It also knows the stages of these other types of engine.
    #[must_use]
    pub fn beside(mut self, others: Vec<Self>) -> Self {
        Arc::make_mut(&mut self.catalog).others = others.iter().map(|other| other.catalog().clone()).collect();
        let connections = others.iter().flat_map(|other| other.connections.iter().cloned()).collect();
        Self { others: others.into(), ..self }.connecting(connections)
    }

    fn connecting(mut self, more: Vec<ConnectionEntry>) -> Self {
        let all = self.connections.iter().cloned().chain(more);
        let by_label: BTreeMap<_, _> = all.map(|entry| (entry.definition.label.clone(), entry)).collect();
        Arc::make_mut(&mut self.catalog).connections = by_label.values().map(|it| it.definition.clone()).collect();
        Self { connections: by_label.into_values().collect(), ..self }
    }

    /// The one for this type of pipeline, or else itself.
    pub fn of(&self, engine: EngineType) -> &Self {
        self.others.iter().find(|other| other.catalog.engine == engine).unwrap_or(self)
    }

    pub fn set_engine(&self) -> Option<&dyn SetEngine> {
        self.set_engine.as_deref()
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn get(&self, stage_type: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.definition.stage_type == stage_type)
    }

    pub fn connection(&self, connection_type: &str) -> Option<&ConnectionEntry> {
        self.connections.iter().find(|entry| entry.definition.connection_type == connection_type)
    }

    /// What each stage reads and writes, after its id. The document has no boxes, and its connections' values in place.
    pub fn ends(&self, document: &Pipeline) -> Vec<(String, End)> {
        let own = self.of(document.engine);
        let mut ends = Vec::new();
        for stage in document.stages.iter().filter(|stage| stage.foreign.is_none()) {
            let Some(entry) = own.get(&stage.stage_type) else { continue };
            let given = Given::new(&entry.definition.fields, &stage.settings, document, &own.catalog);
            ends.extend((entry.ends)(&given).into_iter().map(|end| (stage.id.clone(), end)));
        }
        ends
    }

    /// The stage that a StreamSets `stageName` is imported as.
    pub fn for_streamsets(&self, stage_name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.about.streamsets.contains(&stage_name))
    }

    /// Those that are installed, in alphabetical order.
    pub fn libraries(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.entries.iter().map(|entry| entry.definition.library.as_str()).collect();
        names.into_iter().map(str::to_owned).collect()
    }
}
