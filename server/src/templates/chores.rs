//! What templates do in the background. Each round starts from the database, so a missed one costs only time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use millrace_protocol::{Job, JobStatus, Outcome};
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QuerySelect};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::entities::instance::{self, Column};
use super::{attachment, following, history};
use crate::error::{Error, Result};
use crate::events::Topic;
use crate::store::{Actor, DAY_MILLIS, Tx};
use crate::{Hub, jobs, organization};

/// A job that finishes brings a round on at once. This is for whatever that missed.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// Deletes the instances that are done, and has those that are behind follow their templates.
pub async fn tend(hub: &Hub, shutdown: &CancellationToken) {
    let mut finishes = hub.feed.follower();
    finishes.follow(Topic::Action("finished".to_owned()));
    let rounds = async {
        loop {
            if let Err(error) = round(hub).await {
                tracing::error!(%error, "cannot tend the instances of templates");
            }
            let _ = tokio::join!(sleep(SHORTEST_PAUSE), timeout(LONGEST_PAUSE, finishes.next()));
        }
    };
    shutdown.run_until_cancelled(rounds).await;
}

/// Forgets the instances that left longer ago than their organization keeps runs.
pub async fn prune(hub: &Hub, now: i64) -> Result<()> {
    let left = instance::Entity::find().filter(Column::LeftAt.is_not_null());
    let owners = left.select_only().column(Column::OrganizationId).distinct();
    for owner in owners.into_tuple::<String>().all(hub.store.read_unscoped()).await? {
        let forget = async |tx: &Tx| {
            let kept = i64::from(organization::settings(tx).await?.run_days_kept) * DAY_MILLIS;
            tx.delete_all(instance::Entity).filter(Column::LeftAt.lt(now - kept)).exec(tx).await?;
            Ok(())
        };
        hub.store.write(&Actor::system(&owner), forget).await?;
    }
    Ok(())
}

async fn round(hub: &Hub) -> Result<()> {
    let wanting = Condition::any().add(Column::DeleteWhenDone.eq(true)).add(Column::IsBehind.eq(true));
    let rows = instance::Entity::find().filter(Column::LeftAt.is_null()).filter(wanting);
    let (mut passing, mut behind) = (BTreeMap::<String, BTreeSet<String>>::new(), BTreeSet::new());
    for row in rows.all(hub.store.read_unscoped()).await? {
        if row.is_behind {
            behind.insert((row.organization_id.clone(), row.template_id));
        }
        if row.delete_when_done {
            passing.entry(row.organization_id).or_default().insert(row.id);
        }
    }
    for (organization, ids) in passing {
        delete_those_done(hub, &Actor::system(&organization), ids).await?;
    }
    for (organization, template) in behind {
        following::catch_up(hub, &organization, &template).await?;
    }
    Ok(())
}

async fn delete_those_done(hub: &Hub, actor: &Actor, ids: BTreeSet<String>) -> Result<()> {
    let mut done = Vec::new();
    {
        let tx = hub.store.read(actor).await?;
        for job in jobs::get_many(&tx, ids).await? {
            if has_finished(&tx, &job).await? {
                done.push(job.id);
            }
        }
    }
    for id in &done {
        match hub.store.write(actor, async |tx| delete_if_done(tx, hub, id).await).await {
            Err(Error::Refused(_, refusal)) => {
                let note = format!("It was not deleted when it finished. {}", refusal.message);
                hub.store.write(actor, async |tx| history::annotate(tx, id, &note).await).await?;
            }
            other => other?,
        }
    }
    Ok(())
}

async fn delete_if_done(tx: &Tx, hub: &Hub, id: &str) -> Result<()> {
    if attachment(tx, id).await?.is_none() {
        return Ok(());
    }
    let job = jobs::get(tx, id).await?;
    if !has_finished(tx, &job).await? {
        return Ok(());
    }
    if job.records.error > 0 {
        return Err(Error::conflict("Its error records would have gone with it."));
    }
    jobs::delete(tx, hub, id).await
}

async fn has_finished(tx: &Tx, job: &Job) -> Result<bool> {
    if job.status != JobStatus::Inactive || job.run_count == 0 {
        return Ok(false);
    }
    Ok(jobs::run(tx, &job.id, job.run_count).await?.is_some_and(|run| run.outcome == Some(Outcome::Finished)))
}
