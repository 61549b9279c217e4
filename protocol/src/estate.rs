//! An organization's pipelines, fragments, jobs, templates and schedules, in a form that suits any hub: everything goes
//! by name, and [`LEFT_OUT`](millrace_model::secrets::LEFT_OUT) stands where a secret is.

mod plan;
mod specs;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use millrace_model::{Pipeline, PipelineKind};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use plan::*;
pub use specs::*;

/// The most things in one apply.
pub const MAX_APPLIED: usize = 10_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Estate {
    /// With the fragments.
    pub pipelines: Vec<EstateEntry<PipelineSpec>>,
    pub jobs: Vec<EstateEntry<JobSpec>>,
    pub templates: Vec<EstateEntry<JobSpec>>,
    pub schedules: Vec<EstateEntry<ScheduleSpec>>,
    /// The earlier versions that jobs and templates are on, by what [`JobSpec::version`] calls them.
    pub versions: BTreeMap<String, Pipeline>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EstateEntry<T> {
    pub spec: T,
    /// Counts the things of one kind and name from 1, the oldest first.
    pub namesake: u32,
    #[serde(default, skip_serializing_if = "SuppliedSecrets::is_empty")]
    pub secrets: SuppliedSecrets,
}

impl<T> EstateEntry<T> {
    pub fn new(spec: T, namesake: u32) -> Self {
        Self { spec, namesake, secrets: SuppliedSecrets::default() }
    }
}

/// What to put where secrets are left out, by place: `parameters.TOKEN` or `stages.upload.settings.password`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SuppliedSecrets(pub BTreeMap<String, String>);

impl SuppliedSecrets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Debug for SuppliedSecrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// In the order in which they are applied.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EstateKind {
    Fragment,
    Pipeline,
    Template,
    Job,
    Schedule,
}

impl EstateKind {
    pub const ALL: [Self; 5] = [Self::Fragment, Self::Pipeline, Self::Template, Self::Job, Self::Schedule];

    pub fn noun(self) -> &'static str {
        match self {
            Self::Fragment => "fragment",
            Self::Pipeline => "pipeline",
            Self::Template => "template",
            Self::Job => "job",
            Self::Schedule => "schedule",
        }
    }
}

impl From<PipelineKind> for EstateKind {
    fn from(kind: PipelineKind) -> Self {
        if kind == PipelineKind::Fragment { Self::Fragment } else { Self::Pipeline }
    }
}

/// What stands for a thing's id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct EstateKey {
    pub kind: EstateKind,
    pub name: String,
    /// As in [`EstateEntry`].
    pub namesake: u32,
}

impl EstateKey {
    /// The space around a name does not count.
    pub fn new(kind: EstateKind, name: &str, namesake: u32) -> Self {
        Self { kind, name: name.trim().to_owned(), namesake }
    }

    /// All keys of its kind and name.
    pub fn namesakes(&self) -> RangeInclusive<Self> {
        Self { namesake: 0, ..self.clone() }..=Self { namesake: u32::MAX, ..self.clone() }
    }
}

impl fmt::Display for EstateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} “{}”", self.kind.noun(), self.name)?;
        if self.namesake == 1 { Ok(()) } else { write!(f, " ~{}", self.namesake) }
    }
}

impl EstateEntry<PipelineSpec> {
    pub fn key(&self) -> EstateKey {
        EstateKey::new(self.spec.document.kind.into(), &self.spec.document.name, self.namesake)
    }
}

impl EstateEntry<JobSpec> {
    pub fn key(&self, kind: EstateKind) -> EstateKey {
        EstateKey::new(kind, &self.spec.name, self.namesake)
    }
}

impl EstateEntry<ScheduleSpec> {
    pub fn key(&self) -> EstateKey {
        EstateKey::new(EstateKind::Schedule, &self.spec.name, self.namesake)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PulledEstate {
    pub estate: Estate,
    /// What is not in it, and why.
    pub remarks: Vec<String>,
}
