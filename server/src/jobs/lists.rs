//! Finding and counting jobs, and the queue as users see it.

use std::collections::BTreeSet;

use millrace_protocol::{
    Dependent, Failover, Job, JobQuery, JobSettings, JobSort, JobStatus, JobTally, ListQuery, Named, Page, QueueEntry,
    Subject,
};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select};

use super::course::Step;
use super::entities::instance;
use super::entities::job::{self, Column};
use super::loaded::Loaded;
use super::{marks, steering, views};
use crate::access;
use crate::error::Result;
use crate::store::{DAY_MILLIS, Tx, decode, holding, is_id, page_in, page_of_ids, sorted};

/// Without the draft runs.
pub async fn list(tx: &Tx, query: &JobQuery) -> Result<Page<Job>> {
    let paging = ListQuery { search: query.search.clone(), offset: query.offset, limit: query.limit };
    page(tx, ordered(filtered(tx, query).await?, query), &paging).await
}

/// Every job that [`list`] would give on any page.
pub async fn matching(tx: &Tx, query: &JobQuery) -> Result<Vec<Named>> {
    let rows = ordered(filtered(tx, query).await?, query)
        .filter(holding(Column::FoldedName, query.search.as_deref().unwrap_or(""))?);
    named(tx, rows).await
}

/// Those that are going come first, so that a forgotten one is seen, and then those that ended last.
pub(super) async fn draft_runs(tx: &Tx, query: &ListQuery) -> Result<Page<Job>> {
    let at_rest = [tx.encode(&JobStatus::Inactive)?, tx.encode(&JobStatus::InactiveError)?];
    let readable = access::readable(tx, Subject::Pipeline, Column::Id).await?;
    let rows = tx
        .find(job::Entity)
        .filter(Column::DraftOf.is_not_null())
        .filter(readable)
        .order_by_asc(Column::Status.is_in(at_rest));
    page(tx, sorted(rows, Column::StatusSince, true), query).await
}

/// Those of these ids that are a job's or a draft run's.
pub async fn existing(tx: &Tx, ids: BTreeSet<String>) -> Result<BTreeSet<String>> {
    tx.existing(job::Entity, ids).await
}

/// Whether a failover job is going, whoever may read it.
pub async fn any_under_lease(tx: &Tx) -> Result<bool> {
    let going = [tx.encode(&JobStatus::Activating)?, tx.encode(&JobStatus::Active)?];
    let rows = tx.find(job::Entity).filter(Column::Status.is_in(going)).select_only().column(Column::Settings);
    let settings = rows.into_tuple::<String>().all(tx).await?;
    let settings = settings.iter().map(|json| decode(json)).collect::<Result<Vec<JobSettings>>>()?;
    Ok(settings.iter().any(|settings| settings.failover != Failover::Off))
}

pub async fn tally(tx: &Tx) -> Result<JobTally> {
    let groups = jobs(tx).await?.group_by(Column::Status).group_by(Column::HasProblem).select_only();
    let groups = groups.columns([Column::Status, Column::HasProblem]).column_as(Column::Id.count(), "jobs");
    let mut tally = JobTally::default();
    for (status, has_problem, count) in groups.into_tuple::<(String, bool, i64)>().all(tx).await? {
        *match decode(&status)? {
            JobStatus::Inactive => &mut tally.inactive,
            JobStatus::InactiveError => &mut tally.inactive_error,
            JobStatus::Activating => &mut tally.activating,
            JobStatus::Active => &mut tally.active,
            JobStatus::Deactivating => &mut tally.deactivating,
        } += count.unsigned_abs();
        tally.attention += if has_problem { count.unsigned_abs() } else { 0 };
    }
    Ok(tally)
}

/// A position counts the entries that the acting user may not read too.
pub async fn queue(tx: &Tx, query: &ListQuery) -> Result<Page<QueueEntry>> {
    let jobs = steering::queue(tx).await?;
    let visible = access::visible(tx, jobs.iter().map(|job| job.row.id.clone()).collect()).await?;
    let waiting = jobs.iter().flat_map(|job| job.course.slots.iter().map(move |slot| (job, slot)));
    let entries =
        waiting.filter(|(_, slot)| slot.step == Step::Queued).zip(1..).map(|((job, slot), position)| QueueEntry {
            position,
            job: Named { id: job.row.id.clone(), name: job.row.name.clone() },
            instance: slot.number,
            priority: job.settings.priority,
            since: slot.since,
            reason: slot.problem.as_ref().map(|problem| problem.message.clone()).unwrap_or_default(),
        });
    Ok(page_in(entries.filter(|entry| visible.contains(&entry.job.id)).collect(), |entry| &entry.job.name, query))
}

/// How many instances wait for an engine.
pub async fn queue_length(tx: &Tx) -> Result<u64> {
    Ok(queue(tx, &ListQuery::default()).await?.total)
}

/// The jobs that the acting user may read and that use a version of the pipeline, oldest first.
pub async fn dependents(tx: &Tx, pipeline: &str) -> Result<Vec<Dependent>> {
    let rows = sorted(jobs(tx).await?.filter(Column::PipelineId.eq(pipeline)), Column::CreatedAt, false);
    let jobs = views::describe(tx, Loaded::all(tx, rows).await?).await?.into_iter();
    Ok(jobs
        .map(|Job { id, name, version, status, .. }| Dependent { id, name, version, is_active: !status.is_inactive() })
        .collect())
}

/// The jobs that use a pipeline, or only this version of it, whoever may read them. Oldest first.
pub async fn users_of(tx: &Tx, pipeline: &str, version: Option<&str>) -> Result<Vec<Named>> {
    let rows = tx.find(job::Entity).filter(Column::DraftOf.is_null()).filter(Column::PipelineId.eq(pipeline));
    let rows = rows.apply_if(version, |rows, version| rows.filter(Column::VersionId.eq(version)));
    named(tx, sorted(rows, Column::CreatedAt, false)).await
}

/// Those that the acting user may read, without the draft runs.
async fn jobs(tx: &Tx) -> Result<Select<job::Entity>> {
    let readable = access::readable(tx, Subject::Job, Column::Id).await?;
    Ok(tx.find(job::Entity).filter(Column::DraftOf.is_null()).filter(readable))
}

async fn named(tx: &Tx, rows: Select<job::Entity>) -> Result<Vec<Named>> {
    let rows = rows.select_only().columns([Column::Id, Column::Name]).into_tuple::<(String, String)>();
    Ok(rows.all(tx).await?.into_iter().map(|(id, name)| Named { id, name }).collect())
}

async fn filtered(tx: &Tx, query: &JobQuery) -> Result<Select<job::Entity>> {
    // No row has a blank id, and no database can object to one.
    let id = |given: &Option<String>| given.clone().map(|id| if is_id(&id) { id } else { String::new() });
    let mut rows = jobs(tx)
        .await?
        .apply_if(query.attention, |rows, wanted| rows.filter(Column::HasProblem.eq(wanted)))
        .apply_if(id(&query.pipeline), |rows, id| rows.filter(Column::PipelineId.eq(id)))
        .apply_if(id(&query.template), |rows, id| rows.filter(Column::TemplateId.eq(id)));
    if let Some(status) = &query.status {
        rows = rows.filter(Column::Status.eq(tx.encode(status)?));
    }
    if let Some(days) = query.idle_days {
        let is_inactive = Column::Status.eq(tx.encode(&JobStatus::Inactive)?);
        rows = rows.filter(is_inactive).filter(Column::StatusSince.lte(tx.now - i64::from(days) * DAY_MILLIS));
    }
    for (kind, mark) in [(marks::TAG, &query.tag), (marks::LABEL, &query.label)] {
        if let Some(mark) = mark {
            rows = rows.filter(Column::Id.in_subquery(marks::bearers(tx, kind, mark)?));
        }
    }
    if let Some(engine) = id(&query.engine) {
        let held = tx.find(instance::Entity).filter(instance::Column::EngineId.eq(engine));
        rows = rows.filter(Column::Id.in_subquery(held.select_only().column(instance::Column::JobId).into_query()));
    }
    Ok(rows)
}

fn ordered(rows: Select<job::Entity>, query: &JobQuery) -> Select<job::Entity> {
    let descending = query.descending.unwrap_or(query.sort.is_none());
    match query.sort.unwrap_or(JobSort::Created) {
        JobSort::Name => sorted(rows, Column::FoldedName, descending),
        JobSort::Status if descending => sorted(rows.order_by_asc(Column::HasProblem), Column::Status, true),
        JobSort::Status => sorted(rows.order_by_desc(Column::HasProblem), Column::Status, false),
        JobSort::Changed => sorted(rows, Column::StatusSince, descending),
        JobSort::Created => sorted(rows, Column::CreatedAt, descending),
    }
}

async fn page(tx: &Tx, rows: Select<job::Entity>, query: &ListQuery) -> Result<Page<Job>> {
    let Page { items: ids, total } = page_of_ids(tx, rows, Column::FoldedName, query).await?;
    let mut jobs = Loaded::many(tx, ids.iter().cloned().collect()).await?;
    jobs.sort_by_cached_key(|job| ids.iter().position(|id| *id == job.row.id));
    Ok(Page { items: views::describe(tx, jobs).await?, total })
}
