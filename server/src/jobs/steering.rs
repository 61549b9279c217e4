//! Bringing jobs and the fleet together: looking after what engines hold, and serving the queue.

use std::cmp::Reverse;

use millrace_protocol::Job;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QuerySelect};

use super::course::Fleet;
use super::entities::job;
use super::loaded::Loaded;
use super::{assignments, views};
use crate::error::Result;
use crate::store::{Actor, Tx};
use crate::{Hub, engines};

/// Keeps the deadlines that have come, and gives the queue what room time alone has made.
pub async fn steer_all(hub: &Hub) -> Result<()> {
    let store = &hub.store;
    let due = job::Entity::find().filter(is_due(store.now().await?));
    let organizations = due.select_only().column(job::Column::OrganizationId).distinct().into_tuple::<String>();
    for organization in organizations.all(store.read_unscoped()).await? {
        let actor = Actor::system(&organization);
        // A queue that cannot move must not cost its organization a turn each second.
        if !is_adrift(&store.read(&actor).await?).await? {
            continue;
        }
        let steer = async |tx: &Tx| {
            let overdue = tx.find(job::Entity).filter(job::Column::NextDeadline.lte(tx.take_turn().await?));
            watch(tx, hub, &mut Loaded::all(tx, overdue).await?).await?;
            serve_queue(tx, hub).await
        };
        if let Err(error) = store.write(&actor, steer).await {
            tracing::error!(%error, organization, "cannot steer jobs");
        }
    }
    Ok(())
}

/// Follows any change of an engine, in the same transaction.
pub async fn steer_held_by(tx: &Tx, hub: &Hub, engine: &str) -> Result<()> {
    tx.take_turn().await?;
    watch(tx, hub, &mut assignments::held_by(tx, engine).await?).await?;
    serve_queue(tx, hub).await
}

/// Saves jobs whose courses have just changed, and acts on what that makes possible.
pub(super) async fn settle(tx: &Tx, hub: &Hub, mut jobs: Vec<Loaded>) -> Result<()> {
    if watch(tx, hub, &mut jobs).await? {
        serve_queue(tx, hub).await?;
    }
    Ok(())
}

/// Settles one job, and gives it as it then stands.
pub(super) async fn conclude(tx: &Tx, hub: &Hub, job: Loaded) -> Result<Job> {
    let id = job.row.id.clone();
    settle(tx, hub, vec![job]).await?;
    views::get(tx, &id).await
}

pub(super) async fn fleet(tx: &Tx) -> Result<Fleet> {
    let engines = engines::fleet(tx).await?;
    let mut fleet = Fleet { engines, ..Fleet::default() };
    if fleet.has_measured_limits() {
        fleet.last_given = assignments::last_given(tx).await?;
    }
    Ok(fleet)
}

/// The jobs that want an engine, in the order in which they get one.
pub(super) async fn queue(tx: &Tx) -> Result<Vec<Loaded>> {
    let mut jobs = Loaded::all(tx, tx.find(job::Entity).filter(job::Column::IsWaiting.eq(true))).await?;
    jobs.sort_by_cached_key(|job| (Reverse(job.settings.priority), job.course.started_at, job.row.run_id.clone()));
    Ok(jobs)
}

/// Tells whether the queue may now be able to move.
async fn watch(tx: &Tx, hub: &Hub, jobs: &mut [Loaded]) -> Result<bool> {
    let now = tx.take_turn().await?;
    let holds_any = jobs.iter().any(|job| job.course.holds().next().is_some());
    let mut fleet = if holds_any { fleet(tx).await? } else { Fleet::default() };
    let mut concerns_queue = false;
    for job in jobs {
        job.course.watch(&mut fleet, now);
        concerns_queue |= job.frees_an_engine();
        job.save(tx, hub).await?;
        concerns_queue |= job.course.is_waiting();
    }
    Ok(concerns_queue)
}

/// Every placement is made here, so none overtakes the queue.
async fn serve_queue(tx: &Tx, hub: &Hub) -> Result<()> {
    let (now, queue) = (tx.take_turn().await?, queue(tx).await?);
    if queue.is_empty() {
        return Ok(());
    }
    let mut fleet = fleet(tx).await?;
    for mut job in queue {
        if job.course.steer(&mut fleet, now) {
            job.save(tx, hub).await?;
        }
    }
    Ok(())
}

async fn is_adrift(tx: &Tx) -> Result<bool> {
    let (jobs, mut fleet) = (Loaded::all(tx, tx.find(job::Entity).filter(is_due(tx.now))).await?, fleet(tx).await?);
    Ok(jobs.into_iter().any(|mut job| job.course.steer(&mut fleet, tx.now)))
}

fn is_due(now: i64) -> Condition {
    Condition::any().add(job::Column::IsWaiting.eq(true)).add(job::Column::NextDeadline.lte(now))
}
