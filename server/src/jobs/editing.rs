//! Creating, changing and deleting jobs.

use millrace_model::{EngineType, Parameters};
use millrace_protocol::{
    EditJob, Failover, Job, JobSettings, JobStatus, MAX_INSTANCES, MAX_JOB_DESCRIPTION_CHARS, MAX_STOP_SECONDS, NewJob,
    Permission, Subject,
};

use super::entities::job;
use super::loaded::Loaded;
use super::plan::Plan;
use super::{actions, instances, marks, runs, steering, views};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, decode};
use crate::{Hub, access, events, logs, metrics, pipelines, reports, schedules, sequences, templates, text};

const MAX_FAILOVER_LIMIT: u32 = 1_000_000;

pub async fn create(tx: &Tx, hub: &Hub, new: &NewJob) -> Result<Job> {
    add(tx, hub, new, None).await
}

pub async fn create_attached(tx: &Tx, hub: &Hub, new: &NewJob, template: &str) -> Result<Job> {
    add(tx, hub, new, Some(template)).await
}

pub async fn edit(tx: &Tx, hub: &Hub, id: &str, edit: &EditJob) -> Result<Job> {
    let mut job = find_editable(tx, id).await?;
    job.set_name(text::name("name", &edit.name)?);
    let plan = Plan::of_job(tx, &job.row).await?.with_values(tx, hub, &edit.parameters).await?;
    change(tx, hub, job, &plan, checked_settings(&edit.settings, plan.document.engine)?, "edited").await
}

/// The job is on the new version at once. Its values for parameters that the version lacks are dropped.
pub async fn set_version(tx: &Tx, hub: &Hub, id: &str, version: Option<&str>) -> Result<Job> {
    let job = find_editable(tx, id).await?;
    pipelines::claim(tx, &job.row.pipeline_id).await?;
    let plan = Plan::of_version(tx, &job.row.pipeline_id, version).await.map_err(|error| error.at("version"))?;
    if job.row.version_id.as_ref() == Some(&plan.version.id) {
        return views::describe_one(tx, job).await;
    }
    let mut values: Parameters = decode(&job.row.parameters)?;
    values.retain(|name, _| plan.document.parameters.contains_key(name));
    let (plan, settings) = (plan.with_values(tx, hub, &values).await?, job.settings.clone());
    change(tx, hub, job, &plan, settings, "version_changed").await
}

/// Makes an attached job what its template now says.
pub async fn follow_template(tx: &Tx, hub: &Hub, id: &str, new: &NewJob) -> Result<Job> {
    replace(tx, hub, Loaded::in_turn(tx, id).await?.0, new).await
}

/// Changes its version, its values and its settings at once, since the old values may not suit the new version.
pub async fn redefine(tx: &Tx, hub: &Hub, id: &str, new: &NewJob) -> Result<Job> {
    replace(tx, hub, find_editable(tx, id).await?, new).await
}

async fn replace(tx: &Tx, hub: &Hub, mut job: Loaded, new: &NewJob) -> Result<Job> {
    job.set_name(text::name("name", &new.name)?);
    let plan = plan_for(tx, hub, new).await?;
    change(tx, hub, job, &plan, checked_settings(&new.settings, plan.document.engine)?, "edited").await
}

pub async fn detach(tx: &Tx, hub: &Hub, id: &str) -> Result<Job> {
    let (mut job, _) = Loaded::in_turn(tx, id).await?;
    if job.row.template_id.take().is_some() {
        access::make_independent(tx, id).await?;
        events::append(tx, Subject::Job, id, &job.row.name, "detached").await?;
    }
    steering::conclude(tx, hub, job).await
}

pub async fn delete(tx: &Tx, hub: &Hub, id: &str) -> Result<()> {
    access::require(tx, Subject::Job, id, Permission::Write).await?;
    let (job, _) = Loaded::in_turn(tx, id).await?;
    job.course.check_inactive().map_err(Error::conflict)?;
    erase(tx, &hub.vault, &job).await
}

pub fn checked_settings(given: &JobSettings, engine_type: EngineType) -> Result<JobSettings> {
    check_applicable(given, engine_type)?;
    let limit = |field, limit: Option<u32>, least| {
        limit.map(|limit| text::between(field, limit, least..=MAX_FAILOVER_LIMIT)).transpose()
    };
    Ok(JobSettings {
        description: text::within("description", &given.description, MAX_JOB_DESCRIPTION_CHARS)?,
        labels: text::labels("labels", &given.labels)?,
        tags: marks::checked_tags(&given.tags)?,
        instance_count: text::between("instance_count", given.instance_count, 1..=MAX_INSTANCES)?,
        priority: given.priority,
        failover: given.failover,
        max_failures_per_engine: limit("max_failures_per_engine", given.max_failures_per_engine, 1)?,
        max_failovers: limit("max_failovers", given.max_failovers, 0)?,
        stop_seconds: text::between("stop_seconds", given.stop_seconds, 1..=MAX_STOP_SECONDS)?,
    })
}

pub(super) async fn erase(tx: &Tx, vault: &Vault, job: &Loaded) -> Result<()> {
    let id = &job.row.id;
    sequences::refuse_if_used(tx, id).await?;
    templates::note_deletion(tx, id).await?;
    schedules::forget_job(tx, id).await?;
    metrics::forget_job(tx, id).await?;
    metrics::ledger::forget_job(tx, id).await?;
    reports::forget_target(tx, id).await?;
    logs::forget_job(tx, id).await?;
    marks::clear(tx, id).await?;
    instances::delete_all(tx, id).await?;
    runs::delete_all(tx, vault, &job.row).await?;
    vault.release(tx, id).await?;
    tx.delete(job::Entity, id).exec(tx).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Job, id, &job.row.name, "deleted").await
}

fn check_applicable(given: &JobSettings, engine_type: EngineType) -> Result<()> {
    let label = engine_type.label();
    if engine_type.is_set_based() && given.instance_count != 1 {
        let message = format!("A {label} job has exactly one instance. Its back end spreads the work.");
        return Err(Error::bad_request(message).at("instance_count"));
    }
    let failover = [
        ("failover", given.failover != Failover::Off),
        ("max_failures_per_engine", given.max_failures_per_engine.is_some()),
        ("max_failovers", given.max_failovers.is_some()),
    ];
    match failover.into_iter().find(|(_, is_set)| *is_set && !engine_type.can_fail_over()) {
        Some((field, _)) => {
            Err(Error::bad_request(format!("A {label} job has no failover. Leave this out.")).at(field))
        }
        None => Ok(()),
    }
}

async fn add(tx: &Tx, hub: &Hub, new: &NewJob, template: Option<&str>) -> Result<Job> {
    let mut job = Loaded::new(tx, &new.pipeline);
    job.set_name(text::name("name", &new.name)?);
    let plan = plan_for(tx, hub, new).await?;
    job.settings = checked_settings(&new.settings, plan.document.engine)?;
    job.row.template_id = template.map(str::to_owned);
    plan.give_to(tx, hub, &mut job.row).await?;
    job.insert(tx).await?;
    marks::add(tx, &job.row.id, &job.settings).await?;
    views::describe_one(tx, job).await
}

async fn plan_for(tx: &Tx, hub: &Hub, new: &NewJob) -> Result<Plan> {
    pipelines::claim(tx, &new.pipeline).await?;
    Plan::of_version(tx, &new.pipeline, new.version.as_deref()).await?.with_values(tx, hub, &new.parameters).await
}

/// A run in progress has its own document and rules. If they no longer fit, it is stopped and then replaced.
async fn change(
    tx: &Tx,
    hub: &Hub,
    mut job: Loaded,
    plan: &Plan,
    settings: JobSettings,
    action: &'static str,
) -> Result<Job> {
    let needs_restart = job.row.version_id.as_ref() != Some(&plan.version.id)
        || decode::<Parameters>(&job.row.parameters)? != plan.overrides
        || job.settings.needs_restart_for(&settings);
    plan.give_to(tx, hub, &mut job.row).await?;
    marks::clear(tx, &job.row.id).await?;
    marks::add(tx, &job.row.id, &settings).await?;
    events::append(tx, Subject::Job, &job.row.id, &job.row.name, action).await?;
    job.course.adjust(&settings);
    job.settings = settings;
    if needs_restart && (job.course.is_wanted() || job.course.is_restarting()) {
        // What runs next is this user's doing, and must not run with the rights of whoever started it.
        actions::take_charge(tx, &mut job).await?;
        job.course.restart(tx.take_turn().await?);
    }
    steering::conclude(tx, hub, job).await
}

async fn find_editable(tx: &Tx, id: &str) -> Result<Loaded> {
    let (job, _) = Loaded::in_turn(tx, id).await?;
    if job.row.draft_of.is_some() {
        return Err(Error::conflict("A draft run always runs the draft. Create a job to run a version."));
    }
    if job.row.template_id.is_some() {
        return Err(Error::conflict("This job follows its template. Change the template, or detach the job."));
    }
    if job.course.status == JobStatus::InactiveError {
        job.course.check_inactive().map_err(Error::conflict)?;
    }
    Ok(job)
}
