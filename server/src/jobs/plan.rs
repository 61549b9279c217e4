//! What a job is to run: a version or a draft, and the values of its parameters.

use millrace_model::{Parameters, Pipeline};
use millrace_protocol::{Named, VersionDetail};

use super::entities::job;
use super::runs;
use crate::Hub;
use crate::error::{Error, Result};
use crate::pipelines::versions;
use crate::store::{Tx, decode};

pub struct Plan {
    pub version: Named,
    /// As it is stored, with its own defaults.
    pub document: Pipeline,
    /// With references in place of secrets.
    pub overrides: Parameters,
}

impl Plan {
    /// Of the version with this id or, without one, the current one.
    pub async fn of_version(tx: &Tx, pipeline: &str, version: Option<&str>) -> Result<Self> {
        let VersionDetail { version, document, .. } = versions::get(tx, pipeline, version).await?;
        Ok(Self { version: Named { id: version.id, name: version.number }, document, overrides: Parameters::new() })
    }

    pub(super) async fn of_job(tx: &Tx, job: &job::Model) -> Result<Self> {
        let plan = Self::of_version(tx, &job.pipeline_id, job.version_id.as_deref()).await?;
        Ok(Self { overrides: decode(&job.parameters)?, ..plan })
    }

    /// What the job runs now, or ran last. There is none of a draft run, or of a job that has never run.
    pub async fn of_latest_run(tx: &Tx, job: &str) -> Result<Option<Self>> {
        match tx.get(job::Entity, job).await?.filter(job::Model::has_published_run) {
            Some(job) => Self::of_run(tx, &job).await.map(Some),
            None => Ok(None),
        }
    }

    pub(super) async fn of_run(tx: &Tx, job: &job::Model) -> Result<Self> {
        let (run, document) = (runs::latest(tx, job).await?, runs::document(tx, job).await?);
        Ok(Self { version: decode(&run.version)?, document, overrides: decode(&run.parameters)? })
    }

    /// Seals the secrets among the values, and refuses values with which the pipeline is not valid.
    pub async fn with_values(self, tx: &Tx, hub: &Hub, values: &Parameters) -> Result<Self> {
        let mut document = self.document.clone();
        document.set_parameters(values).map_err(|unknown| {
            Error::bad_request(format!("These values cannot be used: {unknown}."))
                .at(format!("parameters.{}", unknown.name))
        })?;
        let document = hub.vault.seal(tx, document).await?;
        let verdict = hub.vault.validate(tx, &document).await?;
        if !verdict.is_valid() {
            let qualifier = if values.is_empty() { "" } else { " with these parameter values" };
            let reason = verdict.blockers().next().map(|issue| issue.message.as_str()).unwrap_or_default();
            let message = format!("The pipeline is not valid{qualifier}. {reason}");
            return Err(Error::invalid_pipeline(message, verdict));
        }
        let mut overrides = document.parameters;
        overrides.retain(|name, _| values.contains_key(name));
        Ok(Self { overrides, ..self })
    }

    /// The document with the overrides in place.
    pub fn filled(&self) -> Pipeline {
        let mut document = self.document.clone();
        document.parameters.extend(self.overrides.clone());
        document
    }

    /// Makes this what the job runs next. The caller then saves.
    pub(super) async fn give_to(&self, tx: &Tx, hub: &Hub, job: &mut job::Model) -> Result<()> {
        job.version_id = job.draft_of.is_none().then(|| self.version.id.clone());
        job.parameters = tx.encode(&self.overrides)?;
        hub.vault.hold(tx, &job.id, &job.id, &self.filled()).await
    }
}
