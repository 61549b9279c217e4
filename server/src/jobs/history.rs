//! Reading a job's past runs, and letting old ones go.

use millrace_model::Pipeline;
use millrace_protocol::{Run, RunSummary, Totals};
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect, Select};

use super::entities::run::{self, Column};
use super::loaded::Loaded;
use super::views;
use crate::error::{Error, Result};
use crate::security::users;
use crate::store::{Actor, DAY_MILLIS, Tx, decode};
use crate::{Hub, organization};

const LATEST_NUMBER: &str = "(SELECT jobs.run_count FROM jobs WHERE jobs.id = job_runs.job_id)";

/// A run's row without its long texts.
#[derive(FromQueryResult)]
struct Heading {
    id: String,
    number: i64,
    version: String,
    engines: String,
    started_at: i64,
    ended_at: Option<i64>,
    outcome: Option<String>,
    records: Option<String>,
}

/// Newest first.
pub async fn runs(tx: &Tx, job: &str) -> Result<Vec<Run>> {
    describe(tx, job, tx.find(run::Entity)).await
}

pub async fn run(tx: &Tx, job: &str, number: i64) -> Result<Option<Run>> {
    Ok(describe(tx, job, tx.find(run::Entity).filter(Column::Number.eq(number))).await?.pop())
}

pub(super) async fn summary(tx: &Tx, job: &str, id: &str) -> Result<RunSummary> {
    let missing = || Error::not_found("run of this job");
    let row = tx.get(run::Entity, id).await?.filter(|row| row.job_id == job).ok_or_else(missing)?;
    let instances = match &row.instances {
        Some(instances) => decode(instances)?,
        None => views::metrics(tx, job).await?.instances,
    };
    Ok(RunSummary {
        run: run(tx, job, row.number).await?.ok_or_else(missing)?,
        started_by: users::names(tx, [row.started_by].into()).await?.into_values().next().unwrap_or_default(),
        parameters: decode(&row.parameters)?,
        stages: decode(&row.stages)?,
        counts: instances.iter().map(|instance| &instance.counts).sum(),
        instances,
        offsets: row.offsets.as_deref().map(decode).transpose()?.unwrap_or_default(),
        events: decode(&row.events)?,
    })
}

pub(super) async fn document(tx: &Tx, job: &str) -> Result<Pipeline> {
    let job = Loaded::find(tx, job).await?.row;
    if job.run_id.is_none() {
        return Err(Error::conflict("This job has never run. Read its version instead."));
    }
    super::runs::document(tx, &job).await
}

/// Deletes the runs that are past their organization's limits. A job's latest always stays.
pub async fn prune_runs(hub: &Hub, now: i64) -> Result<()> {
    let organizations = run::Entity::find().select_only().column(Column::OrganizationId).distinct();
    for organization in organizations.into_tuple::<String>().all(hub.store.read_unscoped()).await? {
        let prune = async |tx: &Tx| {
            let settings = organization::settings(tx).await?;
            let behind = Expr::cust(LATEST_NUMBER).sub(Expr::col(Column::Number));
            let is_old = Column::EndedAt.lt(now - i64::from(settings.run_days_kept) * DAY_MILLIS);
            let is_surplus = behind.clone().gte(i64::from(settings.runs_kept));
            tx.delete_all(run::Entity).filter(is_old.and(behind.gt(0_i64)).or(is_surplus)).exec(tx).await?;
            Ok(())
        };
        hub.store.write(&Actor::system(&organization), prune).await?;
    }
    Ok(())
}

async fn describe(tx: &Tx, job: &str, rows: Select<run::Entity>) -> Result<Vec<Run>> {
    use Column::{EndedAt, Engines, Id, JobId, Number, Outcome, Records, StartedAt, Version};
    let live: Totals = views::metrics(tx, job).await?.counts.records;
    let rows = rows.filter(JobId.eq(job)).order_by_desc(Number).select_only();
    let rows = rows.columns([Id, Number, Version, Engines, StartedAt, EndedAt, Outcome, Records]);
    let describe = |row: Heading| {
        Ok(Run {
            id: row.id,
            number: row.number,
            version: decode(&row.version)?,
            engines: decode(&row.engines)?,
            started_at: row.started_at,
            ended_at: row.ended_at,
            outcome: row.outcome.as_deref().map(decode).transpose()?,
            records: row.records.as_deref().map_or(Ok(live), decode)?,
        })
    };
    rows.into_model::<Heading>().all(tx).await?.into_iter().map(describe).collect()
}
