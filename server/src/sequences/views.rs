//! Sequences and their runs as the API shows them.

use std::collections::{BTreeSet, HashMap};

use millrace_protocol::{
    Job, ListQuery, Named, NewStep, Page, Sequence, SequenceQuery, SequenceRun, SequenceStep, StepJob, Subject,
};
use sea_orm::{ColumnTrait, QueryFilter, QuerySelect, QueryTrait, Select};

use super::entities::sequence::{self, Column};
use super::entities::{member, run};
use super::find;
use super::progress::Progress;
use crate::error::{Error, Result};
use crate::security::users;
use crate::store::{Tx, decode, page_of, sorted};
use crate::{access, jobs, text};

pub async fn get(tx: &Tx, id: &str) -> Result<Sequence> {
    describe(tx, vec![find(tx, id).await?]).await?.pop().ok_or_else(|| Error::not_found("sequence"))
}

pub async fn list(tx: &Tx, query: &SequenceQuery) -> Result<Page<Sequence>> {
    let job = query.job.as_deref().map(|id| text::name("job", id)).transpose()?;
    let page = ListQuery { search: query.search.clone(), offset: query.offset, limit: query.limit };
    let rows = by_name(tx, job.as_deref()).filter(access::readable(tx, Subject::Sequence, Column::Id).await?);
    let Page { items, total } = page_of(tx, rows, Column::FoldedName, &page).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

/// Those that have this job in a step.
pub async fn with_job(tx: &Tx, job: &str) -> Result<Vec<Named>> {
    Ok(by_name(tx, Some(job)).all(tx).await?.into_iter().map(|row| Named { id: row.id, name: row.name }).collect())
}

/// Sequences' names by their ids.
pub async fn names(tx: &Tx, ids: BTreeSet<String>) -> Result<HashMap<String, String>> {
    Ok(tx.get_many(sequence::Entity, ids).await?.into_iter().map(|row| (row.id, row.name)).collect())
}

pub async fn runs(tx: &Tx, id: &str, query: &ListQuery) -> Result<Page<SequenceRun>> {
    find(tx, id).await?;
    let rows = sorted(tx.find(run::Entity).filter(run::Column::SequenceId.eq(id)), run::Column::Number, true);
    let page = ListQuery { search: None, ..query.clone() };
    let Page { items, total } = page_of(tx, rows, run::Column::Schedule, &page).await?;
    Ok(Page { items: describe_runs(tx, items).await?, total })
}

fn by_name(tx: &Tx, with_job: Option<&str>) -> Select<sequence::Entity> {
    let rows = sorted(tx.find(sequence::Entity), Column::FoldedName, false);
    rows.apply_if(with_job, |rows, job| {
        let members = tx.find(member::Entity).filter(member::Column::JobId.eq(job));
        rows.filter(Column::Id.in_subquery(members.select_only().column(member::Column::SequenceId).into_query()))
    })
}

async fn describe(tx: &Tx, rows: Vec<sequence::Model>) -> Result<Vec<Sequence>> {
    let plans: Vec<Vec<NewStep>> = rows.iter().map(|row| decode(&row.steps)).collect::<Result<_>>()?;
    let jobs = jobs_by_id(tx, plans.iter().flatten().flat_map(|step| step.jobs.clone()).collect()).await?;
    let latest = tx.get_many(run::Entity, rows.iter().filter_map(|row| row.run_id.clone()).collect()).await?;
    let owners: Vec<_> = latest.iter().map(|run| run.sequence_id.clone()).collect();
    let mut latest: HashMap<_, _> = owners.into_iter().zip(describe_runs(tx, latest).await?).collect();

    let named = |id: String| Named { name: jobs.get(&id).map(|job| job.name.clone()).unwrap_or_default(), id };
    let step = |NewStep { jobs, ignore_error }| SequenceStep {
        jobs: jobs.into_iter().map(named).map(StepJob::pending).collect(),
        ignore_error,
    };
    let sequence = |(row, plan): (sequence::Model, Vec<NewStep>)| Sequence {
        run: latest.remove(&row.id),
        steps: plan.into_iter().map(step).collect(),
        limit_minutes: row.limit_minutes.and_then(|minutes| minutes.try_into().ok()),
        id: row.id,
        name: row.name,
    };
    Ok(rows.into_iter().zip(plans).map(sequence).collect())
}

async fn describe_runs(tx: &Tx, rows: Vec<run::Model>) -> Result<Vec<SequenceRun>> {
    let users = users::names(tx, rows.iter().map(|row| row.user_id.clone()).collect()).await?;
    let progress: Vec<Progress> = rows.iter().map(|row| decode(&row.progress)).collect::<Result<_>>()?;
    let under_way = progress.iter().flat_map(Progress::jobs).filter(|part| part.state.is_under_way());
    let under_way = under_way.map(|part| part.job.id.clone()).collect();
    let jobs = jobs_by_id(tx, under_way).await?;
    let describe = |(row, mut progress): (run::Model, Progress)| {
        for part in progress.jobs_mut().filter(|part| part.state.is_under_way()) {
            if let Some(job) = jobs.get(&part.job.id) {
                (part.records, part.note) = (job.records, job.problem.as_ref().map(|problem| problem.message.clone()));
            }
        }
        SequenceRun {
            number: row.number,
            status: progress.status(row.ended_at.is_some()),
            reason: progress.cut_short.map(|ending| ending.reason),
            started_by: users.get(&row.user_id).cloned().unwrap_or_default(),
            schedule: row.schedule,
            started_at: row.started_at,
            finish_by: progress.finish_by,
            ended_at: row.ended_at,
            steps: progress.steps,
        }
    };
    Ok(rows.into_iter().zip(progress).map(describe).collect())
}

async fn jobs_by_id(tx: &Tx, ids: BTreeSet<String>) -> Result<HashMap<String, Job>> {
    Ok(jobs::get_many(tx, ids).await?.into_iter().map(|job| (job.id.clone(), job)).collect())
}
