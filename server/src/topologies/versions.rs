//! A topology's draft and its history.

use millrace_protocol::{ListQuery, Page, TopologyVersion, WhichMap};
use sea_orm::{ColumnTrait, QueryFilter, Select};

use super::entities::topology;
use super::entities::version::{self, Column};
use super::find;
use super::map::Map;
use crate::error::{Error, Result};
use crate::security::users;
use crate::store::{Tx, decode, page_of, sorted};

/// With the number of its version, unless it is the draft.
pub async fn chosen(tx: &Tx, row: &topology::Model, which: &WhichMap) -> Result<(Option<i64>, Map)> {
    let unreadable = |_| Error::bad_request("The version is a number, or `draft`.").at("version");
    let number = match which.version.as_deref() {
        None => row.latest,
        Some(WhichMap::DRAFT) => None,
        Some(number) => Some(number.parse().map_err(unreadable)?),
    };
    match number {
        Some(number) => Ok((Some(number), map_of(tx, &row.id, number).await?)),
        None => Ok((None, working_copy(tx, row).await?)),
    }
}

/// The draft, or what one would start as.
pub async fn working_copy(tx: &Tx, row: &topology::Model) -> Result<Map> {
    match &row.draft {
        Some(draft) => decode(draft),
        None => map_of(tx, &row.id, row.latest.unwrap_or_default()).await,
    }
}

pub async fn map_of(tx: &Tx, topology: &str, number: i64) -> Result<Map> {
    let row = rows_of(tx, topology).filter(Column::Number.eq(number)).one(tx).await?;
    decode(&row.ok_or_else(|| Error::not_found("version of this topology"))?.map)
}

/// Newest first.
pub async fn list(tx: &Tx, id: &str, query: &ListQuery) -> Result<Page<TopologyVersion>> {
    let rows = sorted(rows_of(tx, &find(tx, id).await?.id), Column::Number, true);
    let Page { items, total } =
        page_of(tx, rows, Column::Message, &ListQuery { search: None, ..query.clone() }).await?;
    let authors = users::names(tx, items.iter().map(|row| row.published_by.clone()).collect()).await?;
    let describe = |row: version::Model| TopologyVersion {
        number: row.number,
        message: row.message,
        jobs: row.job_count,
        published_at: row.published_at,
        published_by: authors.get(&row.published_by).cloned().unwrap_or_default(),
    };
    Ok(Page { items: items.into_iter().map(describe).collect(), total })
}

fn rows_of(tx: &Tx, topology: &str) -> Select<version::Entity> {
    tx.find(version::Entity).filter(Column::TopologyId.eq(topology))
}
