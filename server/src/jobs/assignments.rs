//! What each engine should hold. A job's course is the truth; its instances' rows repeat it, to be found by engine.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use millrace_model::Pipeline;
use millrace_protocol::link::{Assignment, RunState, Wish};
use millrace_protocol::{Named, Subject};
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use serde::{Deserialize, Serialize};

use super::course::{Course, Hold, Slot};
use super::entities::instance::{self, Column};
use super::entities::{document, run};
use super::loaded::Loaded;
use super::{instances, runs};
use crate::error::{Error, Result};
use crate::security::users;
use crate::store::{Tx, decode};
use crate::{engines, events};

/// As much of an assignment as it takes to see that it has changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Duty {
    job: String,
    epoch: i64,
    wish: Wish,
}

/// A hold, as it is repeated in its instance's row.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Posting {
    pub engine: String,
    pub epoch: i64,
    pub wish: Wish,
    pub heard: RunState,
    bound_for: Option<String>,
}

impl Posting {
    /// By instance.
    pub fn all_of(course: &Course) -> BTreeMap<u32, Self> {
        let posting = |(slot, hold): (&Slot, &Hold)| {
            let (engine, heard, bound_for) = (hold.engine.clone(), hold.heard.clone(), slot.bound_for.clone());
            (slot.number, Self { engine, epoch: hold.epoch, wish: hold.wish(), heard, bound_for })
        };
        course.holds().map(posting).collect()
    }

    pub fn duty(&self, job: &str) -> Duty {
        Duty { job: job.to_owned(), epoch: self.epoch, wish: self.wish }
    }
}

/// Writes the postings that have changed, with the engines' loads, and wakes the links that have something new to tell.
pub(super) async fn repost(
    tx: &Tx,
    job: &str,
    before: &BTreeMap<u32, Posting>,
    after: &BTreeMap<u32, Posting>,
) -> Result<()> {
    let (mut concerned, mut loads) = (BTreeSet::new(), BTreeMap::<_, i64>::new());
    for number in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (before.get(number), after.get(number));
        if old == new {
            continue;
        }
        if old.map(|old| old.duty(job)) != new.map(|new| new.duty(job)) {
            concerned.extend(old.into_iter().chain(new).map(|posting| &posting.engine));
        }
        for (posting, change) in old.map(|old| (old, -1)).into_iter().chain(new.map(|new| (new, 1))) {
            *loads.entry(&posting.engine).or_default() += change;
        }
        let is_given = new.is_some_and(|new| old.is_none_or(|old| old.epoch != new.epoch));
        let values = instance::ActiveModel {
            engine_id: Set(new.map(|new| new.engine.clone())),
            bound_for: Set(new.and_then(|new| new.bound_for.clone())),
            duty: Set(new.map(|new| tx.encode(new)).transpose()?),
            given_at: if is_given { Set(Some(tx.take_turn().await?)) } else { NotSet },
            ..Default::default()
        };
        instances::update(tx, job, *number, values).await?;
    }
    for (engine, change) in loads.into_iter().filter(|(_, change)| *change != 0) {
        engines::add_load(tx, engine, change).await?;
    }
    for engine in concerned {
        events::signal(tx, Subject::Engine, engine, "assigned").await?;
    }
    Ok(())
}

/// In the order of their jobs' ids.
pub async fn duties(tx: &Tx, engine: &str) -> Result<Vec<Duty>> {
    let rows = on_engine(tx, engine).select_only().columns([Column::JobId, Column::Duty]);
    let rows = rows.into_tuple::<(String, String)>().all(tx).await?;
    rows.iter().map(|(job, posting)| Ok(decode::<Posting>(posting)?.duty(job))).collect()
}

pub async fn assignments(tx: &Tx, engine: &str) -> Result<(Vec<Duty>, Vec<Assignment>)> {
    let rows = on_engine(tx, engine).all(tx).await?;
    let jobs = Loaded::many(tx, rows.iter().map(|row| row.job_id.clone()).collect()).await?;
    let run_ids: BTreeSet<_> = jobs.iter().filter_map(|job| job.row.run_id.clone()).collect();
    let runs = tx.get_many(run::Entity, run_ids.clone()).await?;
    let users = users::names(tx, runs.iter().map(|run| run.started_by.clone()).collect()).await?;
    let documents = tx.get_many(document::Entity, run_ids).await?;
    let documents: HashMap<_, _> = documents.into_iter().map(|row| (row.id, row.body)).collect();
    let mut runs: HashMap<_, _> = runs.into_iter().map(|run| (run.job_id.clone(), run)).collect();
    let mut jobs: HashMap<_, _> = jobs.into_iter().map(|job| (job.row.id.clone(), job)).collect();

    let assignment = |row: instance::Model| {
        let (job, run) = jobs.remove(&row.job_id).zip(runs.remove(&row.job_id)).ok_or(Error::Raced)?;
        let posting: Posting = decode(row.duty.as_deref().unwrap_or_default())?;
        let document = decode(documents.get(&run.id).ok_or(Error::Raced)?)?;
        let assignment = Assignment {
            instance: row.instance(),
            wish: posting.wish,
            failover: job.course.rules.settings.failover,
            generation: row.generation,
            epoch: posting.epoch,
            checkpoint: row.read_checkpoint()?,
            counts: decode(&row.counts)?,
            job: row.job_id,
            job_name: job.row.name,
            pipeline: job.row.pipeline_id,
            version: decode::<Named>(&run.version)?.name,
            document: Pipeline { parameters: decode(&run.parameters)?, ..document },
            user: users.get(&run.started_by).cloned().unwrap_or_default(),
            started_at: run.started_at,
            run: run.id,
        };
        Ok((posting.duty(&assignment.job), assignment))
    };
    rows.into_iter().map(assignment).collect()
}

/// What the run executes, if it is assigned to this engine.
/// It comes with the id of the user in whose name it runs.
pub async fn document_of_run(tx: &Tx, engine: &str, run: &str) -> Result<Option<(Pipeline, String)>> {
    let Some(run) = tx.get(run::Entity, run).await? else { return Ok(None) };
    let job = Loaded::find(tx, &run.job_id).await?;
    if job.row.run_id.as_ref() != Some(&run.id) || job.course.holds().all(|(_, hold)| hold.engine != engine) {
        return Ok(None);
    }
    let document = Pipeline { parameters: decode(&run.parameters)?, ..runs::document(tx, &job.row).await? };
    Ok(Some((document, job.course.rules.user)))
}

/// When each engine was given the newest of the instances that it holds, if that was after `since`.
pub(super) async fn last_given(tx: &Tx, since: i64) -> Result<HashMap<String, i64>> {
    let recent = tx.find(instance::Entity).filter(Column::EngineId.is_not_null()).filter(Column::GivenAt.gt(since));
    let times = recent.group_by(Column::EngineId).select_only().column(Column::EngineId);
    Ok(times.column_as(Column::GivenAt.max(), "at").into_tuple::<(String, i64)>().all(tx).await?.into_iter().collect())
}

/// The instances that are on their way from one engine to another.
pub(super) async fn moves(tx: &Tx) -> Result<Vec<(String, String)>> {
    let moving = tx.find(instance::Entity).filter(Column::BoundFor.is_not_null());
    Ok(moving.select_only().columns([Column::EngineId, Column::BoundFor]).into_tuple().all(tx).await?)
}

pub(super) async fn held_by(tx: &Tx, engines: &[&str]) -> Result<Vec<Loaded>> {
    let held = tx.find(instance::Entity).filter(Column::EngineId.is_in(engines.iter().copied()));
    let ids: Vec<String> = held.select_only().column(Column::JobId).into_tuple().all(tx).await?;
    Loaded::many(tx, ids.into_iter().collect()).await
}

fn on_engine(tx: &Tx, engine: &str) -> Select<instance::Entity> {
    tx.find(instance::Entity).filter(Column::EngineId.eq(engine)).order_by_asc(Column::JobId)
}
