//! Starting, advancing and stopping a sequence's runs.

use millrace_protocol::{Permission, SequenceStatus, StepState, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, Condition, EntityTrait, IntoActiveModel, QueryFilter};

use super::entities::run::{self, Column};
use super::entities::sequence;
use super::progress::{Ending, Move, Progress};
use super::{active_run, find, step_jobs, views};
use crate::error::Result;
use crate::security::users;
use crate::store::{Actor, DAY_MILLIS, Tx, decode, new_id};
use crate::{Hub, access, events, organization};

/// Gives the number of the new run, or none if one is going already. `schedule` is the name of the one that asks.
pub async fn start(tx: &Tx, hub: &Hub, id: &str, schedule: Option<&str>) -> Result<Option<i64>> {
    access::require(tx, Subject::Sequence, id, Permission::Execute).await?;
    let now = tx.take_turn().await?;
    let row = find(tx, id).await?;
    if active_run(tx, &row).await?.is_some() {
        return Ok(None);
    }
    let finish_by = row.limit_minutes.map(|minutes| now + minutes * 60_000);
    let progress = Progress { steps: views::get(tx, id).await?.steps, finish_by, cut_short: None };
    let run = run::Model {
        id: new_id(),
        organization_id: tx.organization(),
        sequence_id: row.id,
        number: row.run_count + 1,
        user_id: tx.user()?,
        schedule: schedule.map(str::to_owned),
        started_at: now,
        ended_at: None,
        progress: tx.encode(&progress)?,
        revision: 0,
    };
    tx.insert(run.clone().into_active_model()).await?;
    let latest =
        sequence::ActiveModel { run_count: Set(run.number), run_id: Set(Some(run.id.clone())), ..Default::default() };
    tx.update(id, latest).exec(tx).await?;
    forget_before(tx, &run).await?;
    events::append(tx, Subject::Sequence, id, &row.name, "started").await?;
    carry_on(tx, hub, &run, progress).await?;
    Ok(Some(run.number))
}

/// Gives the number of the run that it stops, or none if there is nothing to stop.
pub async fn stop(tx: &Tx, hub: &Hub, id: &str, schedule: Option<&str>) -> Result<Option<i64>> {
    access::require(tx, Subject::Sequence, id, Permission::Execute).await?;
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    let Some(run) = active_run(tx, &row).await? else { return Ok(None) };
    let mut progress = observed(tx, &run).await?;
    if progress.cut_short.is_some() {
        return Ok(None);
    }
    let reason = match schedule {
        Some(name) => format!("The schedule “{name}” stopped it."),
        None => format!("{} stopped it.", users::current(tx).await?.name),
    };
    cut_short(tx, hub, &mut progress, Ending { status: SequenceStatus::Stopped, reason }).await?;
    events::append(tx, Subject::Sequence, id, &row.name, "asked_to_stop").await?;
    carry_on(tx, hub, &run, progress).await?;
    Ok(Some(run.number))
}

/// One round, over all organizations. A run that cannot be advanced holds up no other.
pub async fn advance_all(hub: &Hub) -> Result<()> {
    for run in run::Entity::find().filter(Column::EndedAt.is_null()).all(hub.store.read_unscoped()).await? {
        if let Err(error) = advance(hub, &run).await {
            tracing::error!(%error, sequence = run.sequence_id, "cannot advance a sequence");
        }
    }
    Ok(())
}

/// It takes the organization's turn only if there is news.
async fn advance(hub: &Hub, run: &run::Model) -> Result<()> {
    let actor = Actor::user(&run.organization_id, &run.user_id);
    if !has_news(&hub.store.read(&actor).await?, run).await? {
        return Ok(());
    }
    let work = async |tx: &Tx| {
        tx.take_turn().await?;
        // Another hub may have come first.
        match tx.get(run::Entity, &run.id).await?.filter(|current| current.revision == run.revision) {
            Some(run) => carry_on(tx, hub, &run, observed(tx, &run).await?).await,
            None => Ok(()),
        }
    };
    hub.store.write(&actor, work).await
}

async fn has_news(tx: &Tx, run: &run::Model) -> Result<bool> {
    let progress = observed(tx, run).await?;
    Ok(progress.next_move(tx.now) != Move::Wait || progress != decode(&run.progress)?)
}

async fn observed(tx: &Tx, run: &run::Model) -> Result<Progress> {
    let mut progress: Progress = decode(&run.progress)?;
    for part in progress.jobs_mut() {
        step_jobs::observe(tx, part).await?;
    }
    Ok(progress)
}

/// Makes every move that can be made now, and saves the run.
async fn carry_on(tx: &Tx, hub: &Hub, run: &run::Model, mut progress: Progress) -> Result<()> {
    let now = tx.take_turn().await?;
    let ended_at = loop {
        match progress.next_move(now) {
            Move::Wait => break None,
            Move::End => break Some(now),
            Move::CutShort(ending) => cut_short(tx, hub, &mut progress, ending).await?,
            Move::Start(step) => {
                for part in &mut progress.steps[step].jobs {
                    if part.state == StepState::Pending {
                        step_jobs::start(tx, hub, part, now).await?;
                    }
                }
            }
        }
    };
    let values = run::ActiveModel {
        progress: Set(tx.encode(&progress)?),
        ended_at: Set(ended_at),
        revision: Set(run.revision + 1),
        ..Default::default()
    };
    tx.swap(tx.update(&run.id, values).filter(Column::Revision.eq(run.revision))).await?;
    events::signal(tx, Subject::Sequence, &run.sequence_id, event(progress.status(ended_at.is_some()))).await
}

async fn cut_short(tx: &Tx, hub: &Hub, progress: &mut Progress, ending: Ending) -> Result<()> {
    progress.cut_short(ending);
    for part in progress.jobs_mut() {
        if part.state == StepState::Running {
            step_jobs::stop(tx, hub, part).await?;
            // One that was still in the queue has stopped at once.
            step_jobs::observe(tx, part).await?;
        }
    }
    Ok(())
}

fn event(status: SequenceStatus) -> &'static str {
    match status {
        SequenceStatus::Running => "advanced",
        SequenceStatus::Stopping => "stopping",
        SequenceStatus::Finished => "finished",
        SequenceStatus::Failed => "failed",
        SequenceStatus::Stopped => "stopped",
        SequenceStatus::TimedOut => "timed_out",
    }
}

/// A sequence keeps its runs as a job does.
async fn forget_before(tx: &Tx, latest: &run::Model) -> Result<()> {
    let settings = organization::settings(tx).await?;
    let outlived = Condition::any()
        .add(Column::Number.lte(latest.number - i64::from(settings.runs_kept.max(1))))
        .add(Column::EndedAt.lt(latest.started_at - i64::from(settings.run_days_kept) * DAY_MILLIS));
    tx.delete_all(run::Entity).filter(Column::SequenceId.eq(&latest.sequence_id)).filter(outlived).exec(tx).await?;
    Ok(())
}
