//! The audit trail: the events that users caused.

use axum::extract::State;
use axum::response::Response;
use millrace_protocol::{AuditEntry, AuditQuery, ListQuery, MAX_AUDIT_EXPORT, Named, Page};
use sea_orm::{ColumnTrait, Condition, PaginatorTrait, QueryFilter, QueryOrder, Select};
use utoipa_axum::routes;

use super::event::{self, Column};
use crate::access::may;
use crate::error::{Error, Result};
use crate::http::{Json, Query, Routes, attachment};
use crate::security::{Caller, users};
use crate::spreadsheet::{self, Spreadsheet};
use crate::store::{Tx, decode, holding, page_of};
use crate::{Hub, text};

/// The one user who can act in an organization that is not theirs.
const VISITOR: &str = "System administrator";

pub fn routes() -> Routes {
    Routes::new().routes(routes!(search_audit)).routes(routes!(download_audit))
}

/// Lists every sign-in and every change that a user made, newest first.
#[utoipa::path(get, path = "/audit", tag = "audit", params(AuditQuery), responses((status = OK, body = Page<AuditEntry>)))]
async fn search_audit(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Query(query): Query<AuditQuery>,
) -> Result<Json<Page<AuditEntry>>> {
    let tx = hub.store.read(&caller.actor).await?;
    let paging = ListQuery { search: None, offset: query.offset, limit: query.limit };
    let Page { items, total } = page_of(&tx, matching(&tx, &query)?, Column::Folded, &paging).await?;
    Ok(Json(Page { items: describe(&tx, items).await?, total }))
}

/// Gives every entry that matches, up to 100,000, as a CSV file.
#[utoipa::path(
    get, path = "/audit/download", tag = "audit", params(AuditQuery),
    responses((status = OK, body = String, content_type = "text/csv"))
)]
async fn download_audit(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Query(query): Query<AuditQuery>,
) -> Result<Response> {
    let tx = hub.store.read(&caller.actor).await?;
    let rows = matching(&tx, &query)?;
    if rows.clone().count(&tx).await? > MAX_AUDIT_EXPORT {
        return Err(Error::too_large(format!("Over {MAX_AUDIT_EXPORT} entries match. Choose a shorter time.")));
    }
    let entries = describe(&tx, rows.all(&tx).await?).await?;
    Ok(attachment("audit.csv", spreadsheet::MEDIA_TYPE, as_csv(entries)?.into()))
}

fn matching(tx: &Tx, query: &AuditQuery) -> Result<Select<event::Entity>> {
    let id = |field, given: &Option<String>| given.as_deref().map(|id| text::name(field, id)).transpose();
    let filters = Condition::all()
        .add(Column::UserId.is_not_null())
        .add_option(query.search.as_deref().map(|search| holding(Column::Folded, search)).transpose()?)
        .add_option(id("user", &query.user)?.map(|user| Column::UserId.eq(user)))
        .add_option(id("thing", &query.thing)?.map(|thing| Column::SubjectId.eq(thing)))
        .add_option(query.subject.map(|subject| tx.encode(&subject)).transpose()?.map(|it| Column::Subject.eq(it)))
        .add_option(query.from.map(|from| Column::At.gte(from)))
        .add_option(query.to.map(|to| Column::At.lt(to)));
    Ok(tx.find(event::Entity).filter(filters).order_by_desc(Column::Id))
}

async fn describe(tx: &Tx, rows: Vec<event::Model>) -> Result<Vec<AuditEntry>> {
    let names = users::names(tx, rows.iter().filter_map(|row| row.user_id.clone()).collect()).await?;
    let describe = |row: event::Model| {
        let id = row.user_id.unwrap_or_default();
        Ok(AuditEntry {
            at: row.at,
            user: Named { name: names.get(&id).map_or(VISITOR, String::as_str).to_owned(), id },
            token: row.token,
            address: row.address,
            subject: decode(&row.subject)?,
            thing: Named { id: row.subject_id, name: row.name },
            action: row.action,
            detail: row.detail,
        })
    };
    rows.into_iter().map(describe).collect()
}

fn as_csv(entries: Vec<AuditEntry>) -> Result<String> {
    let mut sheet = Spreadsheet::new(&["time", "user", "token", "address", "kind", "name", "id", "action", "detail"])?;
    for AuditEntry { at, user, token, address, subject, thing, action, detail } in entries {
        let time = format!("{:.3}", jiff::Timestamp::from_millisecond(at).map_err(Error::internal)?);
        let (token, address, kind) = (token.unwrap_or_default(), address.unwrap_or_default(), subject.noun());
        sheet.add(&[&time, &user.name, &token, &address, kind, &thing.name, &thing.id, &action, &detail], &[])?;
    }
    sheet.finish()
}
