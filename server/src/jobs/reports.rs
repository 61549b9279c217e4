//! Taking in what engines say about their runs. While no state changes, a few statements serve hundreds of them.

use std::collections::HashMap;

use millrace_protocol::link::{Retry, RunReport, RunState};
use millrace_protocol::{Failure, InstanceCounts, Outcome, REPORT_RESOLUTION_MILLIS, Totals};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect};

use super::assignments::{self, Duty, Posting};
use super::entities::instance::{self, Column};
use super::instances::{Brief, ROWS_PER_STATEMENT};
use super::loaded::Loaded;
use super::steering;
use crate::error::{Error, Result};
use crate::metrics::ledger::{self, slot_of};
use crate::store::{Tx, decode};
use crate::{Hub, text};

/// A report that says nothing new is written only this often.
const IDLE_WRITE_MILLIS: i64 = 2_500;
/// Well within MariaDB's default limit on a statement.
const BYTES_PER_STATEMENT: usize = 1024 * 1024;

#[derive(Debug, Default)]
pub struct Stored {
    /// What each engine that reported is to hold from now on.
    pub duties: HashMap<String, Vec<Duty>>,
    pub advances: Vec<Advance>,
}

/// What an instance has done since its last report.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Advance {
    pub job: String,
    pub instance: u32,
    pub since: i64,
    pub added: Totals,
}

/// A report that changes a job's course.
struct News {
    epoch: i64,
    state: RunState,
    has_checkpoint: bool,
    stopped_by: Option<String>,
}

/// Stores the reports on instances that their engines hold now. Any other is late or foreign, and is ignored.
pub async fn store_reports(tx: &Tx, hub: &Hub, reports: &[(&str, &[RunReport])]) -> Result<Stored> {
    let now = tx.take_turn().await?;
    let engines: Vec<_> = reports.iter().map(|(engine, _)| *engine).collect();
    let by_holder = reports.iter().flat_map(|(engine, runs)| runs.iter().map(|run| ((*engine, run.job.as_str()), run)));
    let by_holder: HashMap<_, _> = by_holder.collect();
    let mut rows = Brief::with(tx, Column::EngineId, &engines).await?;
    rows.sort_unstable_by(|one, other| one.job_id.cmp(&other.job_id));

    let mut stored = Stored::default();
    stored.duties.extend(engines.iter().map(|engine| ((*engine).to_owned(), Vec::new())));
    let (mut writes, mut news, mut concerned) = (Vec::new(), HashMap::<_, Vec<_>>::new(), Vec::new());
    let mut is_new_quarter_hour = false;
    for row in &rows {
        let posting: Posting = decode(row.duty.as_deref().unwrap_or_default())?;
        stored.duties.entry(posting.engine.clone()).or_default().push(posting.duty(&row.job_id));
        let report = by_holder.get(&(posting.engine.as_str(), row.job_id.as_str()));
        let Some(report) = report.filter(|report| report.epoch == posting.epoch) else { continue };
        let state = tamed(&report.state);
        let is_news = state != posting.heard;
        let write = progress(tx, row, report, is_news, now)?;
        if is_news {
            let has_checkpoint = write.as_ref().is_some_and(|write| write.checkpoint.is_some());
            let (epoch, stopped_by) = (posting.epoch, report.stopped_by.as_deref().map(text::tamed));
            news.entry(row.job_id.clone()).or_default().push(News { epoch, state, has_checkpoint, stopped_by });
            concerned.push(posting.engine.clone());
        }
        is_new_quarter_hour |= write.is_some() && row.reported_at.is_some_and(|at| slot_of(at) != slot_of(now));
        writes.extend(write);
        let (since, added) = (row.reported_at.max(row.given_at), report.counts.records.since(row.totals()));
        stored.advances.push(Advance {
            job: row.job_id.clone(),
            instance: row.instance(),
            since: since.unwrap_or(now),
            added,
        });
    }
    if is_new_quarter_hour {
        close_quarter_hour(tx, &engines, now).await?;
    }
    write_all(tx, writes).await?;

    let mut jobs = Loaded::many(tx, news.keys().cloned().collect()).await?;
    for job in &mut jobs {
        for News { epoch, state, has_checkpoint, stopped_by } in &news[&job.row.id] {
            match stopped_by.as_deref().filter(|_| matches!(state, RunState::Ended { .. })) {
                Some(administrator) => job.course.hear_of_stop_on_engine(*epoch, administrator, now),
                None => job.course.hear(*epoch, state, *has_checkpoint, now),
            }
        }
    }
    steering::settle(tx, hub, jobs).await?;
    concerned.sort_unstable();
    concerned.dedup();
    for engine in concerned {
        let duties = assignments::duties(tx, &engine).await?;
        stored.duties.insert(engine, duties);
    }
    Ok(stored)
}

/// The row to write for a report, if it is worth writing. Counts and checkpoint are blank unless they go forward.
fn progress(tx: &Tx, row: &Brief, report: &RunReport, is_news: bool, now: i64) -> Result<Option<instance::Model>> {
    let (totals, stored) = (report.counts.records, row.totals());
    // An engine that has just restarted may not have read its counts back yet.
    let is_behind = totals.input < stored.input;
    let checkpoint = report.checkpoint.as_ref().filter(|checkpoint| {
        let position = checkpoint.position;
        position.generation == row.generation && position.epoch <= report.epoch && position > row.position()
    });
    let is_recent = row.reported_at.is_some_and(|at| now < at + IDLE_WRITE_MILLIS);
    if totals == stored && checkpoint.is_none() && is_recent && !is_news {
        return Ok(None);
    }
    // The engine keeps its own copy of a checkpoint that is too large, and the rest of its report must still count.
    let too_large = |error: &_| tracing::warn!(%error, job = row.job_id, "cannot store a checkpoint");
    let body = checkpoint.and_then(|checkpoint| tx.encode(&checkpoint.body).inspect_err(too_large).ok());
    let position = checkpoint.map(|checkpoint| checkpoint.position).unwrap_or_default();
    let [input, output, error] = [totals.input, totals.output, totals.error].map(u64::cast_signed);
    Ok(Some(instance::Model {
        job_id: row.job_id.clone(),
        number: row.number,
        organization_id: tx.organization(),
        checkpoint_epoch: position.epoch,
        checkpoint_sequence: position.sequence,
        checkpoint: body,
        counts: if is_behind { String::new() } else { tx.encode(&report.counts)? },
        input,
        output,
        error,
        reported_at: Some(now),
        ..Default::default()
    }))
}

/// Has the ledger take the counts of these engines' instances that were stored in another quarter hour than this one.
async fn close_quarter_hour(tx: &Tx, engines: &[&str], now: i64) -> Result<()> {
    let start = slot_of(now);
    let rows = tx.find(instance::Entity).filter(Column::EngineId.is_in(engines.iter().copied()));
    let rows = rows.filter(Column::ReportedAt.not_between(start, start + REPORT_RESOLUTION_MILLIS - 1)).select_only();
    let rows = rows.columns([Column::JobId, Column::Number, Column::ReportedAt, Column::Counts]);
    let standing = |(job, number, reported_at, counts): (String, i64, Option<i64>, String)| {
        let instance = u32::try_from(number).map_err(Error::internal)?;
        Ok((job, InstanceCounts { instance, reported_at, counts: decode(&counts)? }))
    };
    let standings = rows.into_tuple().all(tx).await?.into_iter().map(standing).collect::<Result<Vec<_>>>()?;
    ledger::enter_remainders(tx, &standings).await
}

/// Every row exists. An insert that meets them is the one way to update many that all databases have.
async fn write_all(tx: &Tx, rows: Vec<instance::Model>) -> Result<()> {
    let mut kinds = HashMap::<_, Vec<_>>::new();
    for row in rows {
        kinds.entry((!row.counts.is_empty(), row.checkpoint.is_some())).or_default().push(row);
    }
    for ((has_counts, has_checkpoint), rows) in kinds {
        let mut instead = OnConflict::columns([Column::JobId, Column::Number]);
        instead.update_column(Column::ReportedAt);
        if has_counts {
            instead.update_columns([Column::Counts, Column::Input, Column::Output, Column::Error]);
        }
        if has_checkpoint {
            instead.update_columns([Column::Checkpoint, Column::CheckpointEpoch, Column::CheckpointSequence]);
        }
        let longest = rows.iter().map(|row| row.counts.len() + row.checkpoint.as_ref().map_or(0, String::len)).max();
        let most = (BYTES_PER_STATEMENT / longest.unwrap_or(0).max(1)).clamp(1, ROWS_PER_STATEMENT);
        let mut rows = rows.into_iter().map(IntoActiveModel::into_active_model);
        while rows.len() > 0 {
            // Few sizes make few distinct statements, which stay prepared.
            let size = 1 << rows.len().min(most).ilog2();
            let insert = instance::Entity::insert_many(rows.by_ref().take(size).collect::<Vec<_>>());
            insert.on_conflict(instead.clone()).exec_without_returning(tx).await?;
        }
    }
    Ok(())
}

fn tamed(state: &RunState) -> RunState {
    let tame = |failure: &Failure| Failure {
        stage: failure.stage.as_deref().map(text::tamed),
        code: text::tamed(&failure.code),
        message: text::tamed(&failure.message),
    };
    match state {
        RunState::Retrying { retry } => RunState::Retrying { retry: Retry { failure: tame(&retry.failure), ..*retry } },
        RunState::Ended { outcome: Outcome::Failed(failure) } => {
            RunState::Ended { outcome: Outcome::Failed(tame(failure)) }
        }
        _ => state.clone(),
    }
}
