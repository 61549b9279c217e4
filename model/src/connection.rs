//! Connections: where a system is and how to log in to it, kept by a hub for many stages to use.
//!
//! A [`Kind::Connection`] setting of a stage or a pipeline holds a reference to one. Away from its hub, as in an export, it holds the
//! connection's name, which has to be matched with one of the hub that imports it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Catalog, Feed, Field, Issue, Kind, Pipeline, Settings, Stage};

/// Starts the type of the stage that stands for a connection, since a real stage may have the connection's type.
pub(crate) const AS_STAGE: &str = "connection:";

const REFERENCE_PREFIX: &str = "millrace-connection:";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ConnectionDefinition {
    /// No stage has the same type.
    #[serde(rename = "type")]
    pub connection_type: String,
    pub label: String,
    pub summary: String,
    /// What an engine can list of one, as in `Tables`.
    pub contents: String,
    pub fields: Vec<Field>,
}

/// What a connection holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectionValues {
    #[serde(rename = "type")]
    pub connection_type: String,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub settings: Settings,
}

impl ConnectionValues {
    /// The id of the one stage of [`Self::as_document`].
    pub const STAGE: &str = "connection";

    /// In this shape its secrets are sealed, redeemed and edited as a stage's are.
    pub fn as_document(&self) -> Pipeline {
        let stage = Stage {
            settings: self.settings.clone(),
            ..Stage::new(Self::STAGE, format!("{AS_STAGE}{}", self.connection_type))
        };
        Pipeline { stages: vec![stage], ..Pipeline::new(Self::STAGE) }
    }

    pub fn from_document(document: Pipeline) -> Self {
        let Stage { stage_type, settings, .. } = document.stages.into_iter().next().unwrap_or_default();
        Self { connection_type: stage_type.strip_prefix(AS_STAGE).unwrap_or_default().to_owned(), settings }
    }
}

pub fn reference(id: &str) -> String {
    format!("{REFERENCE_PREFIX}{id}")
}

/// The id of the connection that this value stands for, if it is a reference.
pub fn referenced_id(value: &str) -> Option<&str> {
    value.strip_prefix(REFERENCE_PREFIX)
}

/// A choice of a connection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Choice {
    /// The stage, or the box that holds it. None for the pipeline's own.
    pub stage: Option<String>,
    /// In the notation of [`crate::Issue::field`].
    pub field: String,
    pub connection_type: String,
    /// A reference, or a name that has yet to be matched.
    pub value: String,
}

impl Choice {
    pub fn id(&self) -> Option<&str> {
        referenced_id(&self.value)
    }

    /// Files the issue under this setting.
    pub fn blame(&self, issue: Issue) -> Issue {
        Issue { stage: self.stage.clone(), ..issue.at_field(&self.field) }
    }

    pub fn is_in_box(&self) -> bool {
        self.field.starts_with("fragment.")
    }
}

/// Every choice in the document, its test origin and its boxes.
pub fn choices(pipeline: &Pipeline, catalog: &Catalog) -> Vec<Choice> {
    let mut found = Vec::new();
    replace(&mut pipeline.clone(), catalog, |choice| {
        found.push(choice);
        None
    });
    found
}

/// Offers each of the [`choices`], and stores any value that is returned in its place.
pub fn replace(pipeline: &mut Pipeline, catalog: &Catalog, mut visit: impl FnMut(Choice) -> Option<String>) {
    let catalog = catalog.of(pipeline.engine);
    visit_stages(pipeline, None, &mut |stage, within| {
        let Some(choice) = choice_of(stage, catalog) else { return };
        let setting = choice.field.clone();
        let filed = match within {
            Some(id) => {
                Choice { stage: Some(id.to_owned()), field: format!("fragment.{}.{setting}", stage.id), ..choice }
            }
            None => choice,
        };
        stage.settings.extend(visit(filed).map(|value| (setting, value.into())));
    });
}

/// The ids of the connections that a document refers to, also in stages that no catalog at hand knows.
pub fn referenced_ids(pipeline: &Pipeline) -> Vec<&str> {
    let stages = || pipeline.stages.iter().chain(&pipeline.test_origin);
    let own = stages().flat_map(|stage| stage.settings.values()).chain(pipeline.settings.values());
    let boxes = stages().filter_map(|stage| stage.fragment.as_ref());
    let own = own.filter_map(|value| referenced_id(value.as_str()?));
    own.chain(boxes.flat_map(|used| referenced_ids(&used.document))).collect()
}

/// Gives each stage that has chosen the connection `id` its values, in place of all those of its own. Where the choice
/// is named `PREFIXconnection`, they all get that prefix.
pub fn fill(pipeline: &mut Pipeline, catalog: &Catalog, id: &str, values: &ConnectionValues) {
    let catalog = catalog.of(pipeline.engine);
    let Some(definition) = catalog.connection(&values.connection_type) else { return };
    visit_stages(pipeline, None, &mut |stage, _| {
        let is_this = |choice: &Choice| choice.id() == Some(id) && choice.connection_type == values.connection_type;
        let Some(choice) = choice_of(stage, catalog).filter(is_this) else { return };
        stage.settings.shift_remove(&choice.field);
        for Field { name, .. } in &definition.fields {
            let own = format!("{}{name}", choice.field.trim_end_matches("connection"));
            stage.settings.shift_remove(&own);
            stage.settings.extend(values.settings.get(name).map(|value| (own, value.clone())));
        }
    });
}

fn choice_of(stage: &Stage, catalog: &Catalog) -> Option<Choice> {
    let is_pipeline = stage.stage_type == Feed::SOURCE;
    let fields = match is_pipeline {
        true => &catalog.pipeline_settings,
        false => &catalog.stage(&stage.stage_type).filter(|_| stage.foreign.is_none())?.fields,
    };
    fields.iter().filter(|field| field.is_active(fields, &stage.settings)).find_map(|field| {
        let Kind::Connection { connection_type } = &field.kind else { return None };
        let value = stage.settings.get(&field.name)?.as_str().filter(|value| !value.is_empty())?.to_owned();
        Some(Choice {
            stage: (!is_pipeline).then(|| stage.id.clone()),
            field: field.name.clone(),
            connection_type: connection_type.clone(),
            value,
        })
    })
}

/// `visit` is also given the id of the outermost box that the stage is in.
fn visit_stages(pipeline: &mut Pipeline, within: Option<&str>, visit: &mut dyn FnMut(&mut Stage, Option<&str>)) {
    let mut own = pipeline.settings_as_stage();
    visit(&mut own, within);
    pipeline.settings = own.settings;
    for stage in pipeline.stages.iter_mut().chain(&mut pipeline.test_origin) {
        visit(stage, within);
        if let Some(used) = &mut stage.fragment {
            visit_stages(&mut used.document, within.or(Some(&stage.id)), visit);
        }
    }
}
