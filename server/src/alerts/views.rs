//! Alerts as users see them: those about what they may read.

use std::collections::BTreeSet;

use millrace_protocol::{AlertEntry, AlertKind, AlertQuery, AlertState, ListQuery, Named, Page, Permission, Subject};
use sea_orm::{ColumnTrait, Condition, QueryFilter, Select};

use super::entities::alert::{self, Column};
use super::ledger::one_of;
use crate::error::{Error, Result};
use crate::security::users;
use crate::store::{Tx, decode, holding, is_id, page_of, sorted};
use crate::{access, text};

pub async fn list(tx: &Tx, query: &AlertQuery) -> Result<Page<AlertEntry>> {
    latest_of(tx, matching(tx, query).await?, query.offset, query.limit).await
}

pub async fn open_but_for(tx: &Tx, kinds: &[AlertKind], limit: u32) -> Result<Page<AlertEntry>> {
    let others = one_of(Column::Kind, AlertKind::ALL.into_iter().filter(|kind| !kinds.contains(kind)));
    let rows = readable(tx).await?.filter(one_of(Column::State, [AlertState::Open])).filter(others);
    latest_of(tx, rows, None, Some(limit)).await
}

async fn latest_of(
    tx: &Tx,
    rows: Select<alert::Entity>,
    offset: Option<u32>,
    limit: Option<u32>,
) -> Result<Page<AlertEntry>> {
    let page = ListQuery { search: None, offset, limit };
    let Page { items, total } = page_of(tx, sorted(rows, Column::RaisedAt, true), Column::Folded, &page).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

pub async fn get(tx: &Tx, id: &str) -> Result<AlertEntry> {
    let rows = readable(tx).await?.filter(Column::Id.eq(text::tamed(id))).all(tx).await?;
    describe(tx, rows).await?.pop().ok_or_else(|| Error::not_found("alert"))
}

pub(super) async fn matching(tx: &Tx, query: &AlertQuery) -> Result<Select<alert::Entity>> {
    let is = |column: Column, given: &Option<String>| given.as_deref().map(|given| column.eq(text::tamed(given)));
    let about = query.about.as_deref();
    if about.is_some_and(|given| !is_id(given)) {
        return Err(
            Error::bad_request("Give the id of a job, a topology, an engine or a schedule, not its name.").at("about")
        );
    }
    let filters = Condition::all()
        .add_option(query.search.as_deref().map(|search| holding(Column::Folded, search)).transpose()?)
        .add_option(query.state.map(|state| one_of(Column::State, [state])))
        .add_option(query.kind.map(|kind| one_of(Column::Kind, [kind])))
        .add_option(about.map(|id| Condition::any().add(Column::AboutId.eq(id)).add(Column::JobId.eq(id))))
        .add_option(is(Column::EngineId, &query.engine))
        .add_option(is(Column::Rule, &query.rule));
    Ok(readable(tx).await?.filter(filters))
}

pub(super) async fn readable(tx: &Tx) -> Result<Select<alert::Entity>> {
    if tx.rights().await?.is_administrator() {
        return Ok(tx.find(alert::Entity));
    }
    let mut is_about_theirs = Condition::any();
    for subject in [Subject::Job, Subject::Topology, Subject::Engine, Subject::Schedule] {
        let kinds = one_of(Column::Kind, AlertKind::ALL.into_iter().filter(|kind| kind.subject() == subject));
        is_about_theirs = is_about_theirs.add(access::readable(tx, subject, Column::AboutId).await?.add(kinds));
    }
    let is_their_job = access::readable(tx, Subject::Job, Column::JobId).await?;
    let names_no_other = Condition::any().add(Column::JobId.is_null()).add(is_their_job);
    Ok(tx.find(alert::Entity).filter(is_about_theirs).filter(names_no_other))
}

/// Of the things that these alerts are about, those whose alerts the acting user may acknowledge.
pub(super) async fn in_their_care(tx: &Tx, rows: &[alert::Model]) -> Result<BTreeSet<String>> {
    let (rights, ids) = (tx.rights().await?, rows.iter().map(|row| row.about_id.clone()).collect());
    if rights.is_administrator() {
        return Ok(ids);
    }
    let standings = access::standings(tx, rights, ids).await?.into_iter();
    Ok(standings.filter(|(_, standing)| standing.allows(rights, Permission::Execute)).map(|(id, _)| id).collect())
}

async fn describe(tx: &Tx, rows: Vec<alert::Model>) -> Result<Vec<AlertEntry>> {
    let theirs = in_their_care(tx, &rows).await?;
    let names = users::names(tx, rows.iter().filter_map(|row| row.acknowledged_by.clone()).collect()).await?;
    let entry = |row: alert::Model| {
        let state = decode(&row.state)?;
        Ok(AlertEntry {
            can_acknowledge: state == AlertState::Open && theirs.contains(&row.about_id),
            kind: decode(&row.kind)?,
            state,
            id: row.id,
            title: row.title,
            text: row.text,
            about: Named { id: row.about_id, name: row.about_name },
            engine: row.engine_id,
            rule: row.rule,
            times: row.times.try_into().unwrap_or(u32::MAX),
            raised_at: row.raised_at,
            resolved_at: row.resolved_at,
            acknowledged_at: row.acknowledged_at,
            acknowledged_by: row.acknowledged_by.and_then(|user| names.get(&user).cloned()),
        })
    };
    rows.into_iter().map(entry).collect()
}
