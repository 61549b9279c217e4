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
pub async fn page_of<E>(
    tx: &Tx,
    mut rows: Select<E>,
    folded_name: E::Column,
    query: &ListQuery,
) -> Result<Page<E::Model>>
where
    E: EntityTrait<Model: Sync>,
{
    if let Some(search) = &query.search {
        let search = text::within("search", search.trim(), text::MAX_NAME_CHARS)?.to_lowercase();
        let literal = search.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        rows = rows.filter(folded_name.like(LikeExpr::new(format!("%{literal}%")).escape('!')));
    }
    let total = rows.clone().count(tx).await?;
    let limit = query.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    let items = rows.offset(u64::from(query.offset.unwrap_or(0))).limit(u64::from(limit)).all(tx).await?;
    Ok(Page { items, total })
}

/// Ties go by id, so that no row is on two pages.
pub fn sorted<E: EntityTrait>(rows: Select<E>, column: E::Column, descending: bool) -> Select<E> {
    let order = if descending { Order::Desc } else { Order::Asc };
    rows.order_by(column, order.clone()).order_by(Expr::col("id"), order)
}
