//! Bringing jobs and the fleet together: looking after what engines hold, and serving the queue.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use millrace_protocol::{Engine, Job};
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QuerySelect};

use super::course::{Fleet, SETTLING_MILLIS};
use super::entities::job;
use super::loaded::Loaded;
use super::{assignments, views};
use crate::error::Result;
use crate::security::Rights;
use crate::store::{Actor, Tx};
use crate::{Hub, access, engines};

/// Bounds how long the queue keeps the turn, for which the renewals of leases wait.
const CHANGES_PER_TURN: usize = 50;

/// Keeps the deadlines that have come, and gives the queue what room there is.
pub async fn steer_all(hub: &Hub) -> Result<()> {
    let store = &hub.store;
    let due = job::Entity::find().filter(is_due(store.now().await?));
    let organizations = due.select_only().column(job::Column::OrganizationId).distinct().into_tuple::<String>();
    let mut organizations = VecDeque::from(organizations.all(store.read_unscoped()).await?);
    while let Some(organization) = organizations.pop_front() {
        let actor = Actor::system(&organization);
        // A queue that cannot move must not cost its organization a turn each second.
        if !is_adrift(&store.read(&actor).await?, hub).await? {
            continue;
        }
        let steer = async |tx: &Tx| {
            let overdue = tx.find(job::Entity).filter(job::Column::NextDeadline.lte(tx.take_turn().await?));
            watch(tx, hub, &mut Loaded::all(tx, overdue).await?).await?;
            serve_queue(tx, hub).await
        };
        match store.write(&actor, steer).await {
            Ok(is_unfinished) => organizations.extend(is_unfinished.then_some(organization)),
            Err(error) => tracing::error!(%error, organization, "cannot steer jobs"),
        }
    }
    Ok(())
}

/// Follows any change of engines, in the same transaction.
pub async fn steer_held_by(tx: &Tx, hub: &Hub, engines: &[&str]) -> Result<()> {
    tx.take_turn().await?;
    watch(tx, hub, &mut assignments::held_by(tx, engines).await?).await?;
    serve_queue(tx, hub).await.map(drop)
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

/// The engines, and which of them each of `users` may have work run on.
pub(super) async fn fleet(tx: &Tx, hub: &Hub, users: BTreeSet<String>) -> Result<Fleet> {
    let (engines, just_back) = (engines::fleet(tx).await?, engines::just_back(tx).await?);
    let mut fleet = Fleet { just_back, ..fleet_of(engines, tx, hub) };
    for (from, to) in assignments::moves(tx).await? {
        fleet.add_move(&from, &to);
    }
    for user in users {
        let rights = Rights::of(tx, &tx.actor.organization, &user).await?;
        fleet.permitted.extend(access::executable(tx, &rights).await?.map(|engines| (user, engines)));
    }
    if fleet.has_measured_limits() {
        fleet.last_given = assignments::last_given(tx, tx.now - SETTLING_MILLIS).await?;
    }
    Ok(fleet)
}

pub(super) fn users_of(jobs: &[Loaded]) -> BTreeSet<String> {
    jobs.iter().map(|job| job.course.rules.user.clone()).collect()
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
    let holders = jobs.iter().flat_map(|job| job.course.holds()).map(|(_, hold)| hold.engine.clone());
    let holders = engines::get_many(tx, holders.collect()).await?;
    // Watching looks at other engines only to move an instance off one that is being drained.
    let is_any_draining = holders.iter().any(|engine| engine.settings.draining);
    let mut fleet = if is_any_draining { fleet(tx, hub, users_of(jobs)).await? } else { fleet_of(holders, tx, hub) };
    let mut concerns_queue = false;
    for job in jobs {
        job.course.watch(&mut fleet, now);
        concerns_queue |= job.frees_an_engine();
        job.save(tx, hub).await?;
        concerns_queue |= job.course.is_waiting();
    }
    Ok(concerns_queue)
}

/// Every placement is made here, so none overtakes the queue. Tells whether it left work for another turn.
async fn serve_queue(tx: &Tx, hub: &Hub) -> Result<bool> {
    let (now, queue) = (tx.take_turn().await?, queue(tx).await?);
    if queue.is_empty() {
        return Ok(false);
    }
    let mut fleet = fleet(tx, hub, users_of(&queue)).await?;
    let steered = queue.into_iter().filter_map(|mut job| job.course.steer(&mut fleet, now).then_some(job));
    let mut changed: Vec<_> = steered.take(CHANGES_PER_TURN).collect();
    for job in &mut changed {
        job.save(tx, hub).await?;
    }
    Ok(changed.len() == CHANGES_PER_TURN)
}

async fn is_adrift(tx: &Tx, hub: &Hub) -> Result<bool> {
    let jobs = Loaded::all(tx, tx.find(job::Entity).filter(is_due(tx.now))).await?;
    let mut fleet = fleet(tx, hub, users_of(&jobs)).await?;
    Ok(jobs.into_iter().any(|mut job| job.course.steer(&mut fleet, tx.now)))
}

fn fleet_of(engines: Vec<Engine>, tx: &Tx, hub: &Hub) -> Fleet {
    let (heard_since, watching_since) = (tx.now - engines::AWAY_MILLIS, hub.peers.watching_since(tx.now));
    Fleet { engines, heard_since, watching_since, ..Fleet::default() }
}

fn is_due(now: i64) -> Condition {
    Condition::any().add(job::Column::IsWaiting.eq(true)).add(job::Column::NextDeadline.lte(now))
}
