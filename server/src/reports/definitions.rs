//! Creating, reading, editing and deleting definitions.

use std::collections::{BTreeSet, HashMap};

use millrace_protocol::{
    ListQuery, Named, NewReportDefinition, Page, Permission, ReportDefinition, ReportScope, Subject,
};
use sea_orm::ActiveValue::Set;
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::definition::{self, Column};
use super::entities::{order, report};
use super::find;
use super::period::Calendar;
use crate::error::{Error, Result};
use crate::store::{Tx, decode, new_id, page_of, sorted};
use crate::{access, events, jobs, schedules, subscriptions, text, topologies};

pub async fn get(tx: &Tx, id: &str) -> Result<ReportDefinition> {
    describe(tx, vec![find(tx, id).await?]).await?.pop().ok_or_else(|| Error::not_found("report"))
}

pub async fn list(tx: &Tx, query: &ListQuery) -> Result<Page<ReportDefinition>> {
    let rows = tx.find(definition::Entity).filter(access::readable(tx, Subject::Report, Column::Id).await?);
    let Page { items, total } = page_of(tx, sorted(rows, Column::FoldedName, false), Column::FoldedName, query).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

/// Definitions' names by their ids.
pub async fn names(tx: &Tx, ids: BTreeSet<String>) -> Result<HashMap<String, String>> {
    Ok(tx.get_many(definition::Entity, ids).await?.into_iter().map(|row| (row.id, row.name)).collect())
}

pub async fn create(tx: &Tx, new: &NewReportDefinition) -> Result<ReportDefinition> {
    tx.take_turn().await?;
    let blank = definition::Model { id: new_id(), organization_id: tx.organization(), ..Default::default() };
    let row = filled(tx, blank, new).await?;
    tx.insert(row.clone().into_active_model()).await?;
    access::enrol(tx, Subject::Report, &row.id, &row.editor_id).await?;
    audit(tx, &row, "created").await?;
    get(tx, &row.id).await
}

pub async fn edit(tx: &Tx, id: &str, new: &NewReportDefinition) -> Result<ReportDefinition> {
    tx.take_turn().await?;
    let row = filled(tx, find(tx, id).await?, new).await?;
    tx.update(id, row.clone().into_active_model().reset_all()).exec(tx).await?;
    audit(tx, &row, "edited").await?;
    get(tx, id).await
}

pub async fn delete(tx: &Tx, id: &str) -> Result<()> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    schedules::forget_report(tx, id).await?;
    tx.delete_all(order::Entity).filter(order::Column::DefinitionId.eq(id)).exec(tx).await?;
    tx.delete_all(report::Entity).filter(report::Column::DefinitionId.eq(id)).exec(tx).await?;
    tx.delete(definition::Entity, id).exec(tx).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Report, id, &row.name, "deleted").await
}

/// For a job or a topology that is being deleted. Its definitions lose their schedules, and keep their reports.
pub async fn forget_target(tx: &Tx, target: &str) -> Result<()> {
    tx.take_turn().await?;
    for row in tx.find(definition::Entity).filter(Column::TargetId.eq(target)).all(tx).await? {
        schedules::forget_report(tx, &row.id).await?;
        tx.update(&row.id, definition::ActiveModel { target_id: Set(None), ..Default::default() }).exec(tx).await?;
        events::signal(tx, Subject::Report, &row.id, "target_deleted").await?;
    }
    Ok(())
}

/// The definition's job or topology, provided that the acting user may read it.
pub async fn target_of(tx: &Tx, row: &definition::Model) -> Result<Named> {
    let scope: ReportScope = decode(&row.scope)?;
    let noun = scope.subject().noun();
    let deleted = || Error::conflict(format!("This report’s {noun} has been deleted. Edit it, and choose another."));
    let id = row.target_id.clone().ok_or_else(deleted)?;
    access::require(tx, scope.subject(), &id, Permission::Read).await?;
    let name = match scope {
        ReportScope::Topology => topologies::name(tx, &id).await?,
        ReportScope::Job => match jobs::get(tx, &id).await? {
            job if job.is_draft_run() => {
                return Err(Error::bad_request("A draft run has no reports. Publish its pipeline, and create a job."));
            }
            job => job.name,
        },
    };
    Ok(Named { id, name })
}

async fn filled(tx: &Tx, row: definition::Model, new: &NewReportDefinition) -> Result<definition::Model> {
    let name = text::name("name", &new.name)?;
    Calendar::new(&new.time_zone)?.check(&new.period)?;
    let recipients = subscriptions::recipients("recipients", &new.recipients)?;
    let row = definition::Model {
        folded_name: name.to_lowercase(),
        name,
        scope: tx.encode(&new.scope)?,
        target_id: Some(new.target.clone()),
        period: tx.encode(&new.period)?,
        time_zone: new.time_zone.trim().to_owned(),
        recipients: tx.encode(&recipients)?,
        editor_id: tx.user()?,
        ..row
    };
    target_of(tx, &row).await.map_err(|error| error.at("target"))?;
    Ok(row)
}

async fn audit(tx: &Tx, row: &definition::Model, action: &'static str) -> Result<()> {
    let recipients: Vec<String> = decode(&row.recipients)?;
    let detail = format!("Recipients: {}", text::or_none(recipients.iter().map(String::as_str)));
    events::append_detailed(tx, Subject::Report, &row.id, &row.name, action, &detail).await
}

async fn describe(tx: &Tx, rows: Vec<definition::Model>) -> Result<Vec<ReportDefinition>> {
    let visible = access::visible(tx, rows.iter().filter_map(|row| row.target_id.clone()).collect()).await?;
    let jobs = jobs::get_many(tx, visible.clone()).await?;
    let mut names: HashMap<_, _> = jobs.into_iter().map(|job| (job.id, job.name)).collect();
    let mut described = Vec::new();
    for row in rows {
        let (scope, target) = (decode(&row.scope)?, row.target_id.filter(|id| visible.contains(id)));
        if let Some(id) = target.as_ref().filter(|id| scope == ReportScope::Topology && !names.contains_key(*id)) {
            names.insert(id.clone(), topologies::name(tx, id).await?);
        }
        described.push(ReportDefinition {
            id: row.id,
            name: row.name,
            scope,
            target: target.and_then(|id| Some(Named { name: names.get(&id)?.clone(), id })),
            period: decode(&row.period)?,
            time_zone: row.time_zone,
            recipients: decode(&row.recipients)?,
        });
    }
    Ok(described)
}
