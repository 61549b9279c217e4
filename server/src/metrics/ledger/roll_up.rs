//! Keeping the ledger small: a day that is over becomes one page for each job, with every quarter hour still on it.

use millrace_protocol::REPORT_DAYS_KEPT;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect};

use super::account::Account;
use super::day_of;
use super::entities::page::{self, Column};
use crate::error::{Error, Result};
use crate::store::{Actor, DAY_MILLIS, IDS_PER_QUERY, Store, Tx, decode, new_id};

/// Deletes the days that no report can ask for, and rolls up the others.
pub async fn prune(store: &Store, now: i64) -> Result<()> {
    let oldest = day_of(now - i64::from(REPORT_DAYS_KEPT) * DAY_MILLIS);
    page::Entity::delete_many().filter(Column::Day.lt(oldest)).exec(store.write_unscoped()).await?;
    let loose = page::Entity::find().filter(Column::IsRolledUp.eq(false)).filter(Column::Day.lt(day_of(now)));
    let days = loose.select_only().columns([Column::OrganizationId, Column::JobId, Column::Day]).distinct();
    for (organization, job, day) in days.into_tuple::<(String, String, i64)>().all(store.read_unscoped()).await? {
        store.write(&Actor::system(&organization), async |tx| roll_up(tx, &job, day).await).await?;
    }
    Ok(())
}

async fn roll_up(tx: &Tx, job: &str, day: i64) -> Result<()> {
    let pages = tx.find(page::Entity).filter(Column::JobId.eq(job)).filter(Column::Day.eq(day)).all(tx).await?;
    if pages.iter().all(|page| page.is_rolled_up) {
        return Ok(());
    }
    let mut account = Account::default();
    for some in pages.chunks(IDS_PER_QUERY) {
        let delete = tx.delete_all(page::Entity).filter(Column::Id.is_in(some.iter().map(|page| &page.id)));
        // Another hub has rolled some of them up, and they must not count twice.
        if delete.exec(tx).await?.rows_affected != some.len() as u64 {
            return Err(Error::Raced);
        }
        for page in some {
            account.absorb(decode(&page.body)?);
        }
    }
    let (organization_id, job_id, body) = (tx.organization(), job.to_owned(), tx.encode(&account)?);
    tx.insert(page::Model { id: new_id(), organization_id, job_id, day, is_rolled_up: true, body }.into_active_model())
        .await
}
