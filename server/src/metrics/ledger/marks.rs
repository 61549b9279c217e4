//! Entering counts in the ledger. The caller has the organization's turn, as whoever changes counts has.

use std::collections::{BTreeSet, HashMap};

use millrace_protocol::InstanceCounts;
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter};

use super::account::{Account, Mark};
use super::day_of;
use super::destinations::Destination;
use super::entities::mark::{self, Column};
use super::entities::page;
use crate::error::Result;
use crate::store::{IDS_PER_QUERY, Tx, decode, new_id};

const ROWS_PER_STATEMENT: usize = 500;
/// Well within MariaDB's default limit on a statement.
const BYTES_PER_STATEMENT: usize = 1024 * 1024;

/// An instance's counts as they are stored, with the id of its job.
type Standing = (String, InstanceCounts);

/// `previous` are the counts of the run before, which are about to be cleared.
pub async fn begin_run(
    tx: &Tx,
    job: &str,
    previous: Vec<InstanceCounts>,
    instances: u32,
    destinations: Vec<(String, Destination)>,
) -> Result<()> {
    let previous: Vec<_> = previous.into_iter().map(|counts| (job.to_owned(), counts)).collect();
    enter_remainders(tx, &previous).await?;
    tx.delete_all(mark::Entity).filter(Column::JobId.eq(job)).exec(tx).await?;
    let body = tx.encode(&Mark::at_start(destinations))?;
    save(tx, (1..=instances).map(|instance| row(tx, job, instance, body.clone())).collect()).await
}

/// Takes three statements for hundreds of instances, and changes no account if it is done twice.
pub async fn enter_remainders(tx: &Tx, standings: &[Standing]) -> Result<()> {
    let (mut pages, mut moved) = (Vec::new(), Vec::new());
    for some in standings.chunks(IDS_PER_QUERY) {
        let mut marks = load(tx, some.iter().map(|(job, live)| (job.as_str(), live.instance)).collect()).await?;
        for (job, live) in some {
            let mark = marks.remove(&(job.clone(), live.instance.into()));
            let Some((mut mark, time)) = mark.zip(live.reported_at) else { continue };
            let remainder = mark.advance(&live.counts, time);
            if !remainder.is_empty() {
                moved.push(row(tx, job, live.instance, tx.encode(&mark)?));
                pages.push(page::Model {
                    id: new_id(),
                    organization_id: tx.organization(),
                    job_id: job.clone(),
                    day: day_of(time),
                    is_rolled_up: false,
                    body: tx.encode(&remainder)?,
                });
            }
        }
    }
    for some in pages.chunks(rows_per_statement(pages.iter().map(|page| &page.body))) {
        let rows = some.iter().cloned().map(IntoActiveModel::into_active_model);
        page::Entity::insert_many(rows).exec_without_returning(tx).await?;
    }
    save(tx, moved).await
}

/// What the job's instances have counted that is on no page yet.
pub(super) async fn remainder(tx: &Tx, job: &str, live: &[InstanceCounts]) -> Result<Account> {
    let mut marks = load(tx, live.iter().map(|live| (job, live.instance)).collect()).await?;
    let mut account = Account::default();
    for live in live {
        if let Some((mut mark, time)) = marks.remove(&(job.to_owned(), live.instance.into())).zip(live.reported_at) {
            account.absorb(mark.advance(&live.counts, time));
        }
    }
    Ok(account)
}

/// At least those of these jobs' instances.
async fn load(tx: &Tx, wanted: Vec<(&str, u32)>) -> Result<HashMap<(String, i64), Mark>> {
    let (jobs, instances): (BTreeSet<_>, BTreeSet<_>) = wanted.into_iter().unzip();
    if jobs.is_empty() {
        return Ok(HashMap::new());
    }
    let rows = tx.find(mark::Entity).filter(Column::JobId.is_in(jobs));
    let rows = rows.filter(Column::Instance.is_in(instances.into_iter().map(i64::from))).all(tx).await?;
    rows.into_iter().map(|row| Ok(((row.job_id, row.instance), decode(&row.body)?))).collect()
}

async fn save(tx: &Tx, rows: Vec<mark::Model>) -> Result<()> {
    let instead = OnConflict::columns([Column::JobId, Column::Instance]).update_column(Column::Body).to_owned();
    for some in rows.chunks(rows_per_statement(rows.iter().map(|row| &row.body))) {
        let insert = mark::Entity::insert_many(some.iter().cloned().map(IntoActiveModel::into_active_model));
        insert.on_conflict(instead.clone()).exec_without_returning(tx).await?;
    }
    Ok(())
}

fn row(tx: &Tx, job: &str, instance: u32, body: String) -> mark::Model {
    mark::Model { job_id: job.to_owned(), instance: instance.into(), organization_id: tx.organization(), body }
}

fn rows_per_statement<'a>(bodies: impl Iterator<Item = &'a String>) -> usize {
    (BYTES_PER_STATEMENT / bodies.map(String::len).fold(1, usize::max)).clamp(1, ROWS_PER_STATEMENT)
}
