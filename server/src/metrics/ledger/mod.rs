//! The exact record of what each job moved, by the quarter hour. History may lose a moment; this does not.
//!
//! All that an instance has counted beyond its [`Mark`] was stored in the quarter hour of its last report. Before a
//! report of another quarter hour or a new run replaces those counts, the same transaction enters that remainder on a
//! page. So the pages and the remainders always add up to the runs' counts, and most reports cost nothing here.

mod account;
mod destinations;
mod entities;
mod marks;
mod roll_up;
#[cfg(test)]
mod tests;

use millrace_protocol::InstanceCounts;
use sea_orm::{ColumnTrait, QueryFilter, QuerySelect};

pub use account::{Account, slot_of};
pub use destinations::{Destination, destinations};
pub use marks::{begin_run, enter_remainders};
pub use roll_up::prune;

use crate::error::Result;
use crate::store::{DAY_MILLIS, Tx, decode};
use entities::{mark, page};

/// The job's account of at least the time between `from` and `to`. `live` are its latest run's counts in this same
/// view of the database.
pub async fn account(tx: &Tx, job: &str, live: &[InstanceCounts], from: i64, to: i64) -> Result<Account> {
    let pages = tx.find(page::Entity).filter(page::Column::JobId.eq(job));
    let pages = pages.filter(page::Column::Day.between(day_of(from), to)).select_only().column(page::Column::Body);
    let mut account = marks::remainder(tx, job, live).await?;
    for body in pages.into_tuple::<String>().all(tx).await? {
        account.absorb(decode(&body)?);
    }
    Ok(account)
}

pub async fn forget_job(tx: &Tx, job: &str) -> Result<()> {
    tx.delete_all(mark::Entity).filter(mark::Column::JobId.eq(job)).exec(tx).await?;
    tx.delete_all(page::Entity).filter(page::Column::JobId.eq(job)).exec(tx).await?;
    Ok(())
}

fn day_of(time: i64) -> i64 {
    time - time.rem_euclid(DAY_MILLIS)
}
