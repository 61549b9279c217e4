//! Searching, sorting and paging.

use millrace_protocol::{ListQuery, Page};
use sea_orm::sea_query::{Expr, LikeExpr};
use sea_orm::{ColumnTrait, EntityTrait, Order, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect, Select};

use super::Tx;
use crate::error::Result;
use crate::text;

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 500;

/// One page of `rows`. The column `folded_name` holds each row's name in lower case, since no two databases agree on
/// how to ignore case.
pub async fn page_of<E>(tx: &Tx, rows: Select<E>, folded_name: E::Column, query: &ListQuery) -> Result<Page<E::Model>>
where
    E: EntityTrait<Model: Sync>,
{
    let (rows, total) = narrowed(tx, rows, folded_name, query).await?;
    Ok(Page { items: rows.all(tx).await?, total })
}

/// As [`page_of`], with ids in place of rows. It spares the database the sorting of thousands of wide rows.
pub async fn page_of_ids<E>(tx: &Tx, rows: Select<E>, folded_name: E::Column, query: &ListQuery) -> Result<Page<String>>
where
    E: EntityTrait<Model: Sync>,
{
    let (rows, total) = narrowed(tx, rows.select_only().expr(Expr::col("id")), folded_name, query).await?;
    Ok(Page { items: rows.into_tuple().all(tx).await?, total })
}

/// As [`page_of`], for a list that is put together in memory.
pub fn page_in<T>(mut all: Vec<T>, name: fn(&T) -> &str, query: &ListQuery) -> Page<T> {
    let search = query.search.as_deref().unwrap_or_default().trim().to_lowercase();
    all.retain(|item| name(item).to_lowercase().contains(&search));
    let (total, limit) = (all.len() as u64, query.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT));
    Page { items: all.into_iter().skip(query.offset.unwrap_or(0) as usize).take(limit as usize).collect(), total }
}

/// Whether a column of text in lower case holds what the user searches for.
pub fn holding(folded: impl ColumnTrait, search: &str) -> Result<Expr> {
    let search = text::within("search", search.trim(), text::MAX_NAME_CHARS)?.to_lowercase();
    let literal = search.replace('!', "!!").replace('%', "!%").replace('_', "!_");
    Ok(folded.like(LikeExpr::new(format!("%{literal}%")).escape('!')))
}

/// Ties go by id, so that no row is on two pages.
pub fn sorted<E: EntityTrait>(rows: Select<E>, column: E::Column, descending: bool) -> Select<E> {
    let order = if descending { Order::Desc } else { Order::Asc };
    rows.order_by(column, order.clone()).order_by(Expr::col("id"), order)
}

/// The query for the page, and how many rows there are on all pages.
async fn narrowed<E>(
    tx: &Tx,
    mut rows: Select<E>,
    folded_name: E::Column,
    query: &ListQuery,
) -> Result<(Select<E>, u64)>
where
    E: EntityTrait<Model: Sync>,
{
    if let Some(search) = &query.search {
        rows = rows.filter(holding(folded_name, search)?);
    }
    let total = rows.clone().count(tx).await?;
    let limit = query.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    Ok((rows.offset(u64::from(query.offset.unwrap_or(0))).limit(u64::from(limit)), total))
}
