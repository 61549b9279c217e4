//! Keeping reports, and who may see which. One that a user may not see whole does not exist for them.

use std::collections::BTreeSet;

use millrace_protocol::{DeliveryReport, ListQuery, Page, REPORT_DAYS_KEPT, REPORTS_KEPT, ReportHeading};
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect, Select};

use super::entities::report::{self, Column};
use super::find;
use crate::access;
use crate::error::{Error, Result};
use crate::store::{DAY_MILLIS, Store, Tx, decode, new_id, page_in};

/// The ids of its target and of its jobs.
pub fn sources(report: &DeliveryReport) -> BTreeSet<String> {
    report.jobs.iter().map(|row| &row.job).chain([&report.heading.target]).map(|thing| thing.id.clone()).collect()
}

pub async fn add(tx: &Tx, report: &DeliveryReport) -> Result<()> {
    let heading = &report.heading;
    let row = report::Model {
        id: new_id(),
        organization_id: tx.organization(),
        definition_id: heading.definition.id.clone(),
        number: heading.number,
        generated_at: heading.generated_at,
        user_id: heading.generated_for.id.clone(),
        sources: tx.encode(&sources(report))?,
        heading: tx.encode(heading)?,
        body: tx.encode(report)?,
    };
    tx.insert(row.into_active_model()).await?;
    let own = tx.delete_all(report::Entity).filter(Column::DefinitionId.eq(&heading.definition.id));
    own.filter(Column::Number.lte(heading.number - i64::from(REPORTS_KEPT))).exec(tx).await?;
    Ok(())
}

pub async fn get(tx: &Tx, definition: &str, number: i64) -> Result<DeliveryReport> {
    let rows = of(tx, definition).await?.filter(Column::Number.eq(number));
    let body = visible(tx, rows, Column::Body).await?.pop();
    decode(&body.ok_or_else(|| Error::not_found("stored report"))?)
}

/// Newest first. A search looks at the period.
pub async fn list(tx: &Tx, definition: &str, query: &ListQuery) -> Result<Page<ReportHeading>> {
    let headings = visible(tx, of(tx, definition).await?.order_by_desc(Column::Number), Column::Heading).await?;
    let headings: Vec<ReportHeading> = headings.iter().map(|heading| decode(heading)).collect::<Result<_>>()?;
    Ok(page_in(headings, |heading| &heading.period, query))
}

pub async fn prune(store: &Store, now: i64) -> Result<()> {
    let is_old = Column::GeneratedAt.lt(now - i64::from(REPORT_DAYS_KEPT) * DAY_MILLIS);
    report::Entity::delete_many().filter(is_old).exec(store.write_unscoped()).await?;
    Ok(())
}

async fn of(tx: &Tx, definition: &str) -> Result<Select<report::Entity>> {
    Ok(tx.find(report::Entity).filter(Column::DefinitionId.eq(find(tx, definition).await?.id)))
}

/// One column of those rows that were generated for the acting user, or whose every source they may read.
async fn visible(tx: &Tx, rows: Select<report::Entity>, column: Column) -> Result<Vec<String>> {
    let rows = rows.select_only().columns([Column::UserId, Column::Sources, column]);
    let rows = rows.into_tuple::<(String, String, String)>().all(tx).await?;
    let sources: Vec<BTreeSet<String>> = rows.iter().map(|(_, ids, _)| decode(ids)).collect::<Result<_>>()?;
    let (readable, me) = (access::visible(tx, sources.iter().flatten().cloned().collect()).await?, tx.user()?);
    let shown = rows.into_iter().zip(sources).filter(|((user, ..), ids)| *user == me || ids.is_subset(&readable));
    Ok(shown.map(|((.., text), _)| text).collect())
}
