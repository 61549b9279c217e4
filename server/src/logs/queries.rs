//! The queries of set-based jobs. They wait in memory as lines do, and each job keeps its latest.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use millrace_protocol::{MAX_QUERY_CHARS, QUERIES_PER_JOB, RunQuery, RunQueryFilter};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use self::query::Column;
use crate::error::Result;
use crate::store::{Actor, Store, Tx, is_id};
use crate::{jobs, text};

/// While the database is away or slow, the oldest queries beyond these are dropped.
const MAX_WAITING_BYTES: usize = 32 * 1024 * 1024;
/// A transaction holds its organization's turn, which renewals wait for.
const QUERIES_PER_TRANSACTION: usize = 20;

mod query {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "job_queries")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub organization_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub job_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub at: i64,
        pub run_id: String,
        pub stage: Option<String>,
        pub statement: String,
    }

    crate::store::without_relations!();
}

#[derive(Default)]
pub struct Backlog(Mutex<VecDeque<query::Model>>);

impl Backlog {
    /// Queries whose ids are not ids are ignored, and text that is too long is cut off.
    pub fn accept(&self, organization: &str, queries: Vec<RunQuery>) {
        let sound = queries.into_iter().filter(|query| is_id(&query.id) && is_id(&query.job) && is_id(&query.run));
        let rows = sound.map(|query| query::Model {
            organization_id: organization.to_owned(),
            job_id: query.job,
            id: query.id,
            at: query.at,
            run_id: query.run,
            stage: query.stage.map(|stage| text::tamed_within(&stage, text::MAX_NAME_CHARS)),
            statement: text::tamed_within(&query.sql, MAX_QUERY_CHARS),
        });
        let weight = |row: &query::Model| 2 * size_of::<query::Model>() + row.statement.len();
        let mut waiting = self.waiting();
        waiting.extend(rows);
        let mut bytes: usize = waiting.iter().map(weight).sum();
        while bytes > MAX_WAITING_BYTES
            && let Some(oldest) = waiting.pop_front()
        {
            bytes -= weight(&oldest);
        }
    }

    /// Stores those that wait now. What a failure keeps it from storing waits on.
    pub async fn store(&self, store: &Store) -> Result<()> {
        let mut rows = Vec::from(std::mem::take(&mut *self.waiting()));
        rows.sort_by(|one, other| one.organization_id.cmp(&other.organization_id));
        let organizations = rows.chunk_by(|one, other| one.organization_id == other.organization_id);
        let batches: Vec<_> = organizations.flat_map(|own| own.chunks(QUERIES_PER_TRANSACTION)).collect();
        for (at, batch) in batches.iter().enumerate() {
            let actor = Actor::system(&batch[0].organization_id);
            if let Err(error) = store.write(&actor, async |tx| insert(tx, batch).await).await {
                let mut waiting = self.waiting();
                batches[at..].concat().into_iter().rev().for_each(|row| waiting.push_front(row));
                return Err(error);
            }
        }
        Ok(())
    }

    fn waiting(&self) -> MutexGuard<'_, VecDeque<query::Model>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Oldest first.
pub async fn of_job(tx: &Tx, job: &str, filter: &RunQueryFilter) -> Result<Vec<RunQuery>> {
    let checked = |field, given: &Option<String>| {
        given.as_deref().map(|given| text::within(field, given, text::MAX_NAME_CHARS)).transpose()
    };
    let rows = tx
        .find(query::Entity)
        .filter(Column::JobId.eq(job))
        .apply_if(checked("run", &filter.run)?, |rows, run| rows.filter(Column::RunId.eq(run)))
        .apply_if(checked("stage", &filter.stage)?, |rows, stage| rows.filter(Column::Stage.eq(stage)));
    let described = |query::Model { id, at, job_id, run_id, stage, statement, .. }| RunQuery {
        id,
        at,
        job: job_id,
        run: run_id,
        stage,
        sql: statement,
    };
    Ok(rows.order_by_asc(Column::Id).all(tx).await?.into_iter().map(described).collect())
}

pub async fn forget(tx: &Tx, job: &str) -> Result<()> {
    tx.delete_all(query::Entity).filter(Column::JobId.eq(job)).exec(tx).await?;
    Ok(())
}

/// Leaves out the queries of jobs that this organization does not have, and those that are stored already.
async fn insert(tx: &Tx, batch: &[query::Model]) -> Result<()> {
    // So that no job is deleted meanwhile.
    tx.take_turn().await?;
    let jobs = jobs::existing(tx, batch.iter().map(|row| row.job_id.clone()).collect()).await?;
    for row in batch.iter().filter(|row| jobs.contains(&row.job_id)) {
        let key = [Column::OrganizationId, Column::JobId, Column::Id];
        let once = OnConflict::columns(key).do_nothing_on([Column::Id]).to_owned();
        query::Entity::insert(row.clone().into_active_model()).on_conflict(once).exec_without_returning(tx).await?;
    }
    for job in &jobs {
        trim(tx, job).await?;
    }
    Ok(())
}

async fn trim(tx: &Tx, job: &str) -> Result<()> {
    let ids = tx.find(query::Entity).filter(Column::JobId.eq(job)).select_only().column(Column::Id);
    let first_too_old = ids.order_by_desc(Column::Id).offset(QUERIES_PER_JOB).limit(1).into_tuple::<String>();
    if let Some(id) = first_too_old.one(tx).await? {
        tx.delete_all(query::Entity).filter(Column::JobId.eq(job)).filter(Column::Id.lte(id)).exec(tx).await?;
    }
    Ok(())
}
