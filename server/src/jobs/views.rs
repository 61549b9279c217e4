//! A job, as users and other modules see it.

use std::collections::{BTreeSet, HashMap};

use millrace_model::EngineType;
use millrace_protocol::link::{RunState, Wish};
use millrace_protocol::{Instance, InstanceState, Job, JobMetrics, Named, Outcome};

use super::course::{Course, Slot, Step};
use super::draft_runs::NAME_PREFIX;
use super::entities::{job, run};
use super::instances::{self, Brief};
use super::loaded::Loaded;
use crate::error::{Error, Result};
use crate::pipelines::versions::{self, Title};
use crate::store::{Tx, decode};

pub async fn get(tx: &Tx, id: &str) -> Result<Job> {
    describe_one(tx, Loaded::find(tx, id).await?).await
}

/// Those that exist.
pub async fn get_many(tx: &Tx, ids: BTreeSet<String>) -> Result<Vec<Job>> {
    describe(tx, Loaded::many(tx, ids).await?).await
}

pub async fn metrics(tx: &Tx, id: &str) -> Result<JobMetrics> {
    let job = Loaded::find(tx, id).await?;
    let rows = instances::first(tx, id, job.course.slots.last().map_or(0, |slot| slot.number)).await?;
    let instances = rows.iter().map(|row| row.read_counts()).collect::<Result<Vec<_>>>()?;
    Ok(JobMetrics { run: job.row.run_count, counts: instances.iter().map(|each| &each.counts).sum(), instances })
}

pub(super) async fn describe_one(tx: &Tx, job: Loaded) -> Result<Job> {
    Ok(describe(tx, vec![job]).await?.remove(0))
}

pub(super) async fn describe(tx: &Tx, jobs: Vec<Loaded>) -> Result<Vec<Job>> {
    let rows = || jobs.iter().map(|job| &job.row);
    let titles = versions::titles(tx, rows().filter_map(|row| row.version_id.clone()).collect()).await?;
    let tests = rows().filter(|row| row.draft_of.is_some()).filter_map(|row| row.run_id.clone()).collect();
    let tests = tx.get_many(run::Entity, tests).await?.into_iter();
    let tests: HashMap<_, _> = tests.map(|run| (run.job_id, run.version)).collect();
    let briefs = Brief::of_jobs(tx, &rows().map(|row| row.id.as_str()).collect::<Vec<_>>()).await?;

    let describe = |Loaded { row, settings, course, .. }| {
        // A job's version or run goes missing only if the job was moved or deleted since it was read.
        let Title { pipeline, engine_type, version, current } = match &row.version_id {
            Some(version) => titles.get(version).cloned().ok_or(Error::Raced)?,
            None => draft_title(&row, course.rules.engine_type, decode(tests.get(&row.id).ok_or(Error::Raced)?)?),
        };
        let instance = |slot: &Slot| instance(&course, slot, briefs.get(&(row.id.clone(), slot.number)));
        let instances: Vec<_> = course.slots.iter().map(instance).collect();
        Ok(Job {
            parameters: decode(&row.parameters)?,
            id: row.id,
            name: row.name,
            pipeline,
            engine_type,
            newer_version: (current != version).then_some(current),
            version,
            settings,
            template: row.template_id,
            status: course.status,
            status_since: course.status_since,
            is_restarting: course.is_restarting(),
            problem: course.problem(),
            warnings: warnings(&course),
            engines: course.holds().filter_map(|(slot, _)| slot.engine.clone()).collect(),
            past_engines: course.past_engines,
            records: instances.iter().map(|instance| instance.records).sum(),
            instances,
            run_count: row.run_count,
            created_at: row.created_at,
        })
    };
    jobs.into_iter().map(describe).collect()
}

fn instance(course: &Course, slot: &Slot, brief: Option<&Brief>) -> Instance {
    let state = match &slot.step {
        Step::Queued => InstanceState::Queued,
        Step::Held(hold) if hold.wish() != Wish::Run && course.is_wanted() => InstanceState::Moving,
        Step::Held(hold) if hold.wish() != Wish::Run => InstanceState::Stopping,
        Step::Held(hold) => match hold.heard {
            RunState::Starting => InstanceState::Starting,
            RunState::Retrying { .. } => InstanceState::Retrying,
            RunState::Running | RunState::Ended { .. } => InstanceState::Running,
        },
        Step::Done(Outcome::Stopped) => InstanceState::Stopped,
        Step::Done(Outcome::Finished) => InstanceState::Finished,
        Step::Done(Outcome::Failed(_)) => InstanceState::Failed,
    };
    Instance {
        number: slot.number,
        state,
        since: slot.since,
        engine: slot.engine.clone(),
        problem: slot.problem.clone(),
        records: brief.map(Brief::totals).unwrap_or_default(),
        reported_at: brief.and_then(|brief| brief.reported_at),
    }
}

fn warnings(course: &Course) -> Vec<String> {
    let Some(authoring) = &course.rules.authoring_version else { return Vec::new() };
    let differing = course.holds().filter(|(_, hold)| hold.engine_version != *authoring);
    let warning = |engine: &Named, version| {
        format!("The engine “{}” is of version {version}, and the authoring engine of {authoring}.", engine.name)
    };
    differing.filter_map(|(slot, hold)| Some(warning(slot.engine.as_ref()?, &hold.engine_version))).collect()
}

fn draft_title(job: &job::Model, engine_type: EngineType, version: Named) -> Title {
    let name = job.name.strip_prefix(NAME_PREFIX).unwrap_or(&job.name).to_owned();
    Title { pipeline: Named { id: job.pipeline_id.clone(), name }, engine_type, current: version.clone(), version }
}
