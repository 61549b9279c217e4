//! Subscriptions and deliveries as the API shows them.

use std::collections::HashMap;

use millrace_protocol::{Delivery, DeliveryQuery, ListQuery, Named, Page, Subject, Subscription};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, Iterable, QueryFilter, QuerySelect, QueryTrait, Select};

use super::entities::{delivery, subscription};
use super::{find, publishing};
use crate::access;
use crate::error::{Error, Result};
use crate::security::users;
use crate::store::{Tx, decode, is_id, page_of, sorted};

pub async fn get(tx: &Tx, id: &str) -> Result<Subscription> {
    describe(tx, vec![find(tx, id).await?]).await?.pop().ok_or_else(|| Error::not_found("subscription"))
}

pub async fn list(tx: &Tx, query: &ListQuery) -> Result<Page<Subscription>> {
    use subscription::Column::{FoldedName, Id};
    let rows = tx.find(subscription::Entity).filter(access::readable(tx, Subject::Subscription, Id).await?);
    let Page { items, total } = page_of(tx, sorted(rows, FoldedName, false), FoldedName, query).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

pub async fn delivery(tx: &Tx, id: &str) -> Result<Delivery> {
    let rows = tx.get(delivery::Entity, id).await?.into_iter().collect();
    describe_deliveries(tx, rows).await?.pop().ok_or_else(|| Error::not_found("delivery"))
}

/// Newest first.
pub async fn deliveries(tx: &Tx, query: &DeliveryQuery) -> Result<Page<Delivery>> {
    use delivery::Column::{About, CreatedAt, Status, Summary};
    let rows = match &query.about {
        Some(about) if is_id(about) && !access::visible(tx, [about.clone()].into()).await?.is_empty() => {
            headings(tx).filter(About.eq(about))
        }
        Some(_) => return Err(Error::not_found("subscription, job or report").at("about")),
        None if tx.rights().await?.is_administrator() => headings(tx),
        None => {
            let readable = access::readable(tx, Subject::Subscription, subscription::Column::Id).await?;
            let readable =
                tx.find(subscription::Entity).filter(readable).select_only().column(subscription::Column::Id);
            headings(tx).filter(About.in_subquery(readable.into_query()))
        }
    };
    let status = query.status.map(|status| tx.encode(&status)).transpose()?;
    let rows = sorted(rows.apply_if(status, |rows, status| rows.filter(Status.eq(status))), CreatedAt, true);
    let page = ListQuery { search: None, offset: query.offset, limit: query.limit };
    let Page { items, total } = page_of(tx, rows, Summary, &page).await?;
    Ok(Page { items: describe_deliveries(tx, items).await?, total })
}

/// Deliveries without their payloads, which may be whole reports.
fn headings(tx: &Tx) -> Select<delivery::Entity> {
    let columns = delivery::Column::iter().filter(|column| !matches!(column, delivery::Column::Payload));
    tx.find(delivery::Entity).select_only().columns(columns).expr_as(Expr::cust("''"), "payload")
}

async fn describe(tx: &Tx, rows: Vec<subscription::Model>) -> Result<Vec<Subscription>> {
    let names = users::names(tx, rows.iter().map(|row| row.saved_by.clone()).collect()).await?;
    let latest = tx.get_many(delivery::Entity, rows.iter().filter_map(|row| row.last_delivery_id.clone()).collect());
    let latest = describe_deliveries(tx, latest.await?).await?;
    let mut latest: HashMap<_, _> = latest.into_iter().map(|delivery| (delivery.about.clone(), delivery)).collect();
    let mut problems = HashMap::new();
    for row in &rows {
        problems.extend(publishing::obstacle(tx, row).await?.map(|problem| (row.id.clone(), problem)));
    }
    let describe = |row: subscription::Model| {
        Ok(Subscription {
            problem: problems.remove(&row.id),
            last_delivery: latest.remove(&row.id),
            saved_by: Named { name: names.get(&row.saved_by).cloned().unwrap_or_default(), id: row.saved_by },
            event: decode(&row.event)?,
            action: decode(&row.action)?,
            id: row.id,
            name: row.name,
            condition: row.condition_text,
            target: row.target,
            enabled: row.enabled,
            triggered_count: row.triggered_count,
        })
    };
    rows.into_iter().map(describe).collect()
}

async fn describe_deliveries(tx: &Tx, rows: Vec<delivery::Model>) -> Result<Vec<Delivery>> {
    let visible = access::visible(tx, rows.iter().flat_map(|row| row.things()).map(str::to_owned).collect()).await?;
    let describe = |row: delivery::Model| {
        let is_visible = row.things().iter().all(|id| visible.contains(*id));
        Ok(Delivery {
            summary: if is_visible { row.summary } else { "(not shared with you)".to_owned() },
            next_attempt_at: row.due_at.filter(|_| row.claim.is_none()),
            status: decode(&row.status)?,
            id: row.id,
            about: row.about,
            target: row.target,
            outcome: row.outcome,
            attempts: row.attempts,
            created_at: row.created_at,
            ended_at: row.ended_at,
        })
    };
    rows.into_iter().map(describe).collect()
}
