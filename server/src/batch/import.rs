//! Creating the jobs of an export, with the pipeline versions that the hub lacks.

use std::collections::HashMap;

use axum::body::Bytes;
use millrace_model::secrets::LEFT_OUT;
use millrace_protocol::{
    Dependent, Effect, ImportJobs, ImportedJob, ImportedVersion, JobImportReport, JobSettings, NewJob,
};
use serde_json::Value;

use super::file::{self, FiledJob, FiledVersion};
use super::reason;
use crate::error::{Error, Result};
use crate::pipelines::{self, Adopted, Kin};
use crate::store::{Actor, Tx};
use crate::{Hub, jobs, text};

const MAX_ALIASES: usize = 100;

/// Where one of the file's versions is on this hub.
struct Home {
    pipeline: String,
    version: String,
    /// The jobs that were on it before, and that no job of the file has been taken for yet.
    jobs: Vec<Dependent>,
}

struct Import<'a> {
    hub: &'a Hub,
    actor: &'a Actor,
    options: ImportJobs,
    /// By a version's id in the file. The error is why no job can use it.
    homes: HashMap<String, Result<Home, String>>,
    /// The pipelines that this import has published, by their ids in the file.
    published: HashMap<String, String>,
}

pub async fn import(hub: &Hub, actor: &Actor, bytes: Bytes, options: ImportJobs) -> Result<JobImportReport> {
    let file = tokio::task::spawn_blocking(move || file::open(&bytes)).await.map_err(Error::internal)??;
    let mut import = Import { hub, actor, options, homes: HashMap::new(), published: HashMap::new() };
    let mut report = JobImportReport::default();
    for version in &file.versions {
        let is_used = file.jobs.iter().any(|job| job["version"] == version.id);
        if is_used && !import.homes.contains_key(&version.id) {
            report.versions.push(import.version(version, &file.versions).await);
        }
    }
    for (at, job) in file.jobs.iter().enumerate() {
        let name = job["name"].as_str().map_or_else(|| format!("Job {}", at + 1), shortened);
        let (id, effect, message) = match import.job(job).await {
            Ok((id, effect, message)) => (Some(id), effect, message),
            Err(error) => (None, Effect::Refused, reason(error)),
        };
        report.jobs.push(ImportedJob { name, id, effect, message });
    }
    Ok(report)
}

impl Import<'_> {
    async fn version(&mut self, filed: &FiledVersion, all: &[FiledVersion]) -> ImportedVersion {
        let name = shortened(&format!("{} v{}", filed.name, filed.number));
        let (pipeline, effect, message, home) = match self.adopt(filed, all).await {
            Ok((Adopted::Version { pipeline, version, is_reused }, mut jobs)) => {
                let (effect, message) = if is_reused {
                    (Effect::Unchanged, format!("The hub has it already, as v{}.", version.name))
                } else {
                    self.published.insert(filed.pipeline.clone(), pipeline.clone());
                    (Effect::Done, format!("Published as v{}.", version.name))
                };
                jobs.retain(|job| job.version.id == version.id);
                (Some(pipeline.clone()), effect, message, Some(Home { pipeline, version: version.id, jobs }))
            }
            Ok((Adopted::Draft { pipeline, obstacle }, _)) => {
                let message = format!("It is here as a draft. {obstacle} Then publish it, and import this file again.");
                (Some(pipeline), Effect::Refused, message, None)
            }
            Err(error) => (None, Effect::Refused, reason(error), None),
        };
        let home = home.ok_or_else(|| format!("Its pipeline, {name}, is not published. {message}"));
        self.homes.insert(filed.id.clone(), home);
        ImportedVersion { name, pipeline, effect, message }
    }

    /// Also gives the jobs that its pipeline has.
    async fn adopt(&self, filed: &FiledVersion, all: &[FiledVersion]) -> Result<(Adopted, Vec<Dependent>)> {
        let (hub, system, export) = (self.hub, self.hub.system.clone(), filed.export.to_string());
        let opened = tokio::task::spawn_blocking(move || system.import(export.as_bytes()));
        let damaged = |cause: &str| Error::bad_request(format!("It cannot be read: {}.", cause.trim_end_matches('.')));
        let mut opened = opened.await.map_err(Error::internal)?.map_err(|cause| damaged(&cause))?;
        let member = opened.pipelines.pop().ok_or_else(|| damaged("it holds no pipeline"))?;
        let newest = all.iter().rev().filter(|other| other.pipeline == filed.pipeline).take(MAX_ALIASES);
        let kin = Kin {
            likely: filed.id.clone(),
            aliases: newest.map(|other| other.name.clone()).collect(),
            sibling: self.published.get(&filed.pipeline).cloned(),
        };
        let work = async |tx: &Tx| {
            let adopted = pipelines::adopt(tx, hub, &member, &kin).await?;
            let (Adopted::Version { pipeline, .. } | Adopted::Draft { pipeline, .. }) = &adopted;
            let jobs = jobs::dependents(tx, pipeline).await?;
            Ok((adopted, jobs))
        };
        hub.store.write(self.actor, work).await
    }

    async fn job(&mut self, json: &Value) -> Result<(String, Effect, String)> {
        let filed: FiledJob =
            file::read(json).map_err(|fault| Error::bad_request(format!("It cannot be read: {fault}.")))?;
        let home = match self.homes.get_mut(&filed.version) {
            Some(home) => home.as_mut().map_err(|reason| Error::conflict(reason.as_str()))?,
            None => return Err(Error::bad_request("The file lacks the pipeline version that it uses.")),
        };
        if !self.options.duplicates
            && let Some(at) = home.jobs.iter().position(|job| job.name == filed.name.trim())
        {
            let message = "The hub has a job of this name on this version, which is left as it is.";
            return Ok((home.jobs.remove(at).id, Effect::Unchanged, message.to_owned()));
        }
        let (hub, options) = (self.hub, self.options);
        let mut new = chosen_parts(&filed, home, options);
        let mut remarks = Vec::from_iter(blank_secrets(&mut new));
        let (mut offsets, count) = (filed.offsets, new.settings.instance_count);
        offsets.retain(|_| options.offsets);
        if offsets.iter().any(|offset| offset.instance > count) {
            offsets.retain(|offset| offset.instance <= count);
            remarks.push("The offsets of the instances that it no longer has are left out.".to_owned());
        }
        let create = async |tx: &Tx| {
            let id = jobs::create(tx, hub, &new).await?.id;
            for offset in &offsets {
                jobs::upload_offset(tx, hub, &id, offset.instance, &offset.offset).await?;
            }
            Ok(id)
        };
        Ok((hub.store.write(self.actor, create).await?, Effect::Done, remarks.join(" ")))
    }
}

fn chosen_parts(filed: &FiledJob, home: &Home, options: ImportJobs) -> NewJob {
    let usual = JobSettings::default();
    NewJob {
        name: filed.name.clone(),
        pipeline: home.pipeline.clone(),
        version: Some(home.version.clone()),
        parameters: if options.parameters { filed.parameters.clone() } else { Default::default() },
        settings: JobSettings {
            labels: if options.labels { filed.settings.labels.clone() } else { usual.labels },
            instance_count: if options.instance_count { filed.settings.instance_count } else { usual.instance_count },
            ..filed.settings.clone()
        },
    }
}

/// Dropping such a value instead would let the job run with the pipeline's own login, or against its own address.
fn blank_secrets(job: &mut NewJob) -> Option<String> {
    let mut names = Vec::new();
    for (name, value) in job.parameters.iter_mut().filter(|(_, value)| value.contains(LEFT_OUT)) {
        *value = value.replace(LEFT_OUT, "");
        names.push(name.clone());
    }
    (!names.is_empty()).then(|| format!("Exports hold no secret. Edit the job to enter {}.", text::some_of(&names)))
}

fn shortened(name: &str) -> String {
    name.chars().take(text::MAX_NAME_CHARS).collect()
}
