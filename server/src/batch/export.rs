//! Writing jobs to a file that opens on any hub.

use std::collections::BTreeMap;

use millrace_model::{Pipeline, Portable};
use millrace_protocol::{Job, JobSelection, MAX_DOCUMENT_BYTES, ToExport};

use super::file::{FiledJob, FiledVersion, JobsFile, LAYOUT};
use super::selected;
use crate::error::{Error, Result};
use crate::store::{Actor, Tx};
use crate::{Exported, Hub, SystemEngine, access, jobs, pipelines};

/// All that goes in the file, with its secrets' references still in it.
#[derive(Default)]
struct Gathered {
    jobs: Vec<FiledJob>,
    /// By id, which is by age. The job is the first that uses it.
    versions: BTreeMap<String, (Job, Portable)>,
}

pub async fn export(hub: &Hub, actor: &Actor, selection: &JobSelection) -> Result<Exported> {
    let gathered = gather(&hub.store.read(actor).await?, hub, selection).await?;
    let system = hub.system.clone();
    let bytes = tokio::task::spawn_blocking(move || write(&*system, gathered)).await.map_err(Error::internal)??;
    check_size(bytes.len())?;
    Ok(Exported { file_name: "jobs.json".to_owned(), media_type: "application/json", bytes })
}

async fn gather(tx: &Tx, hub: &Hub, selection: &JobSelection) -> Result<Gathered> {
    let ids = selected(tx, selection).await?;
    if ids.is_empty() {
        return Err(Error::bad_request("There is no job to export.").at("jobs"));
    }
    let found = jobs::get_many(tx, access::visible(tx, ids.iter().cloned().collect()).await?).await?;
    let mut found: BTreeMap<_, _> = found.into_iter().map(|job| (job.id.clone(), job)).collect();
    let (mut gathered, mut bytes) = (Gathered::default(), 0);
    for id in ids {
        let job = found.remove(&id).ok_or_else(|| Error::not_found("job").at("jobs"))?;
        if job.is_draft_run() {
            return Err(Error::conflict(format!("“{}” is a draft run. Export its pipeline.", job.name)).at("jobs"));
        }
        if !gathered.versions.contains_key(&job.version.id) {
            let wanted = ToExport { id: job.pipeline.id.clone(), version: Some(job.version.id.clone()) };
            let portable = pipelines::portable(tx, hub, &wanted, true).await?;
            bytes += tx.encode(&portable.pipeline)?.len();
            check_size(bytes)?;
            gathered.versions.insert(job.version.id.clone(), (job.clone(), portable));
        }
        let Job { name, version, parameters, settings, .. } = job;
        let offsets = jobs::offsets(tx, hub, &id).await?;
        gathered.jobs.push(FiledJob { name, version: version.id, parameters, settings, offsets });
    }
    Ok(gathered)
}

fn write(system: &dyn SystemEngine, Gathered { mut jobs, versions }: Gathered) -> Result<Vec<u8>> {
    for job in &mut jobs {
        leave_out_secrets(system, job, &versions[&job.version].1.pipeline)?;
    }
    let file = |(job, portable): (Job, Portable)| {
        let name = portable.pipeline.name.clone();
        let export = serde_json::from_slice(&system.export(vec![portable]).bytes).map_err(Error::internal)?;
        Ok(FiledVersion { id: job.version.id, pipeline: job.pipeline.id, name, number: job.version.name, export })
    };
    let versions = versions.into_values().map(file).collect::<Result<_>>()?;
    let mut bytes =
        serde_json::to_vec_pretty(&JobsFile { millrace_jobs: LAYOUT, jobs, versions }).map_err(Error::internal)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// A job's values and description travel through an export of its pipeline, which knows a secret when it sees one.
fn leave_out_secrets(system: &dyn SystemEngine, job: &mut FiledJob, version: &Pipeline) -> Result<()> {
    if job.parameters.is_empty() && job.settings.description.is_empty() {
        return Ok(());
    }
    let mut carrier = Pipeline { description: job.settings.description.clone(), ..version.clone() };
    carrier.parameters.extend(job.parameters.clone());
    let mut opened = system.import(&system.export(vec![carrier.into()]).bytes).map_err(Error::conflict)?;
    let mut cleaned = opened.pipelines.pop().ok_or_else(|| Error::internal("an export holds no pipeline"))?.pipeline;
    cleaned.parameters.retain(|name, _| job.parameters.contains_key(name));
    (job.parameters, job.settings.description) = (cleaned.parameters, cleaned.description);
    Ok(())
}

/// A larger file could not be imported.
fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_DOCUMENT_BYTES {
        return Err(Error::too_large(format!(
            "These hold over {} MiB. Export fewer at a time.",
            MAX_DOCUMENT_BYTES >> 20
        )));
    }
    Ok(())
}
