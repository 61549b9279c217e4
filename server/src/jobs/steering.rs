//! What the hub does about a job of its own accord: find it an engine, and notice when that one is away or gone.

use std::collections::BTreeSet;

use millrace_protocol::{Engine, Failure, Named, Outcome, Subject, Totals};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::entities::job;
use super::phase::{Phase, Signal};
use super::placement::{self, Needs};
use super::{held_by, runs};
use crate::error::Result;
use crate::store::{Actor, Store, Tx, decode};
use crate::{engines, events, metrics};

const UNDER_WAY: [Phase; 5] = [Phase::Queued, Phase::Starting, Phase::Running, Phase::Stopping, Phase::Restarting];

enum Step {
    Place(Named),
    /// Set or clear the job's problem.
    Explain(Option<String>),
    /// Its engine was removed, so no report will ever end the run.
    Abandon,
}

/// Steers every job that needs it, the longest waiting first.
pub async fn steer_all(store: &Store) -> Result<()> {
    let busy = job::Entity::find().filter(job::Column::Phase.is_in(UNDER_WAY));
    let organizations = busy.select_only().column(job::Column::OrganizationId).distinct().into_tuple::<String>();
    let organizations: BTreeSet<_> = organizations.all(store.read_unscoped()).await?.into_iter().collect();
    for actor in organizations.iter().map(|organization| Actor::system(organization)) {
        for id in adrift(&store.read(&actor).await?).await? {
            let steer_one = async |tx: &Tx| match tx.get(job::Entity, &id).await? {
                Some(mut job) => steer(tx, &mut job).await,
                None => Ok(()),
            };
            if let Err(error) = store.write(&actor, steer_one).await {
                tracing::error!(%error, job = id, "cannot steer a job");
            }
        }
    }
    Ok(())
}

pub async fn steer_held_by(tx: &Tx, engine: &str) -> Result<()> {
    for mut job in held_by(tx, engine).await? {
        steer(tx, &mut job).await?;
    }
    Ok(())
}

pub(super) async fn steer(tx: &Tx, job: &mut job::Model) -> Result<()> {
    match next_step(job, &engines::fleet(tx).await?)? {
        None => Ok(()),
        Some(Step::Place(engine)) => place(tx, job, engine).await,
        Some(Step::Explain(problem)) => {
            let action = if problem.is_some() { "delayed" } else { "recovered" };
            job.problem = problem;
            job.save(tx).await?;
            events::append(tx, Subject::Job, &job.id, action).await
        }
        Some(Step::Abandon) => {
            let message = "The engine was removed while it held this job.".to_owned();
            // Like any job whose engine is removed, one that was to restart is left for a user to look at.
            job.signal(Signal::Stop, tx.now)?;
            job.signal(Signal::Ended, tx.now)?;
            runs::close(tx, job, &Outcome::Failed(Failure { stage: None, code: "engine_removed".to_owned(), message }))
                .await
        }
    }
}

/// The ids of the jobs that have a step to take.
async fn adrift(tx: &Tx) -> Result<Vec<String>> {
    let fleet = engines::fleet(tx).await?;
    let jobs = tx.find(job::Entity).filter(job::Column::Phase.is_in(UNDER_WAY)).order_by_asc(job::Column::StatusSince);
    let jobs = jobs.all(tx).await?.into_iter();
    Ok(jobs.filter(|job| !matches!(next_step(job, &fleet), Ok(None))).map(|job| job.id).collect())
}

fn next_step(job: &job::Model, fleet: &[Engine]) -> Result<Option<Step>> {
    let problem = match job.phase {
        Phase::Inactive => return Ok(None),
        Phase::Queued => {
            let needs = Needs {
                labels: decode(&job.labels)?,
                libraries: decode(&job.libraries)?,
                home: job.home_engine_id.clone(),
            };
            match placement::choose(&needs, fleet) {
                Ok(engine) => {
                    return Ok(Some(Step::Place(Named { id: engine.id.clone(), name: engine.profile.name.clone() })));
                }
                Err(reason) => Some(reason),
            }
        }
        Phase::Starting | Phase::Running | Phase::Stopping | Phase::Restarting => {
            let Some(engine) = fleet.iter().find(|engine| job.engine_id.as_ref() == Some(&engine.id)) else {
                return Ok(Some(Step::Abandon));
            };
            // Only the engine's reports can tell when a retry is over.
            if engine.online && job.is_retrying() {
                return Ok(None);
            }
            (!engine.online).then(|| absence(&engine.profile.name, job.phase))
        }
    };
    Ok((problem != job.problem).then_some(Step::Explain(problem)))
}

fn absence(engine: &str, phase: Phase) -> String {
    let outlook = match phase {
        Phase::Stopping => "stops",
        Phase::Restarting => "restarts",
        _ => "carries on",
    };
    format!("The engine “{engine}” is offline. The job {outlook} when it is back; if it is gone for good, remove it.")
}

pub(super) async fn place(tx: &Tx, job: &mut job::Model, engine: Named) -> Result<()> {
    job.signal(Signal::Placed, tx.now)?;
    job.epoch += 1;
    job.problem = None;
    job.engine_id = Some(engine.id.clone());
    job.last_engine = Some(tx.encode(&engine)?);
    if job.home_engine_id.is_some() {
        job.home_engine_id = Some(engine.id.clone());
    }
    job.save(tx).await?;
    runs::set_engine(tx, job, &engine).await?;
    metrics::record(tx, &job.id, Totals::default(), false).await?;
    events::append(tx, Subject::Job, &job.id, "placed").await
}
