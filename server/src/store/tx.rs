//! A transaction that belongs to one organization. The queries that it starts see no other's rows.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{
    ActiveModelTrait, ConnectionTrait, DatabaseTransaction, DbBackend, DbErr, DeleteMany, EntityTrait, ExecResult,
    QueryFilter, QueryResult, QuerySelect, Select, Statement, UpdateMany,
};
use serde::Serialize;
use tokio::sync::OnceCell;

use super::{Actor, is_id};
use crate::error::{Error, Result};
use crate::security::Rights;

/// Well within every database's limit on a statement's parameters.
pub const IDS_PER_QUERY: usize = 500;

pub struct Tx {
    inner: DatabaseTransaction,
    pub actor: Actor,
    /// When the transaction began, by the database's clock.
    pub now: i64,
    max_text_bytes: usize,
    has_announced: AtomicBool,
    /// When it got [the turn](Self::take_turn).
    pub(super) turn: OnceCell<i64>,
    /// Read through [`Self::rights`].
    pub(crate) rights: OnceCell<Rights>,
}

impl Tx {
    pub(super) fn new(inner: DatabaseTransaction, actor: Actor, now: i64, max_text_bytes: usize) -> Self {
        let (turn, rights) = (OnceCell::new(), OnceCell::new());
        Self { inner, actor, now, max_text_bytes, has_announced: AtomicBool::new(false), turn, rights }
    }

    pub fn organization(&self) -> String {
        self.actor.organization.clone()
    }

    /// The id of the user who is acting, for work that only a user can do.
    pub fn user(&self) -> Result<String> {
        self.actor.user.clone().ok_or_else(|| Error::internal("a user's work was asked of the hub"))
    }

    pub fn find<E: EntityTrait>(&self, _table: E) -> Select<E> {
        E::find().filter(self.scope())
    }

    /// The row with this id, which may be any text that a caller sent.
    pub async fn get<E: EntityTrait>(&self, table: E, id: &str) -> Result<Option<E::Model>> {
        if !is_id(id) {
            return Ok(None);
        }
        Ok(self.find(table).filter(Expr::col("id").eq(id)).one(self).await?)
    }

    /// The rows that exist, of those with these ids.
    pub async fn get_many<E: EntityTrait>(&self, table: E, ids: BTreeSet<String>) -> Result<Vec<E::Model>> {
        let mut rows = Vec::new();
        for query in self.with_ids(table, ids) {
            rows.extend(query.all(self).await?);
        }
        Ok(rows)
    }

    /// Those of these ids that have a row.
    pub async fn existing<E: EntityTrait>(&self, table: E, ids: BTreeSet<String>) -> Result<BTreeSet<String>> {
        let mut found = BTreeSet::new();
        for query in self.with_ids(table, ids) {
            found.extend(query.select_only().expr(Expr::col("id")).into_tuple::<String>().all(self).await?);
        }
        Ok(found)
    }

    pub async fn insert<A: ActiveModelTrait + Send>(&self, row: A) -> Result<()>
    where
        <A::Entity as EntityTrait>::Model: sea_orm::IntoActiveModel<A>,
    {
        <A::Entity as EntityTrait>::insert(row).exec_without_returning(self).await?;
        Ok(())
    }

    /// Writes the columns that are set in `values` to the row with this id, and to no row if a further filter fails.
    pub fn update<A: ActiveModelTrait>(&self, id: &str, values: A) -> UpdateMany<A::Entity> {
        self.update_all(values).filter(Expr::col("id").eq(id))
    }

    pub fn update_all<A: ActiveModelTrait>(&self, values: A) -> UpdateMany<A::Entity> {
        <A::Entity as EntityTrait>::update_many().set(values).filter(self.scope())
    }

    /// Compare-and-set: runs an update whose filters restate what was read, and has lost a race if no row matches.
    pub async fn swap<E: EntityTrait>(&self, update: UpdateMany<E>) -> Result<()> {
        if update.exec(self).await?.rows_affected == 0 { Err(Error::Raced) } else { Ok(()) }
    }

    pub fn delete<E: EntityTrait>(&self, table: E, id: &str) -> DeleteMany<E> {
        self.delete_all(table).filter(Expr::col("id").eq(id))
    }

    pub fn delete_all<E: EntityTrait>(&self, _table: E) -> DeleteMany<E> {
        E::delete_many().filter(self.scope())
    }

    /// A value as the JSON for a text column.
    pub fn encode(&self, value: &impl Serialize) -> Result<String> {
        let json = serde_json::to_string(value).map_err(Error::internal)?;
        if json.len() > self.max_text_bytes {
            return Err(Error::too_large(format!(
                "This is {} bytes long, and the hub's database takes {} at a time. Raise its max_allowed_packet.",
                json.len(),
                self.max_text_bytes
            )));
        }
        Ok(json)
    }

    /// Has the commit wake the delivery of events.
    pub fn announce(&self) {
        self.has_announced.store(true, Ordering::Relaxed);
    }

    /// Tells whether there is something to announce.
    pub(super) async fn commit(self) -> Result<bool> {
        self.inner.commit().await?;
        Ok(self.has_announced.into_inner())
    }

    pub(super) async fn rollback(self) -> Result<()> {
        Ok(self.inner.rollback().await?)
    }

    fn with_ids<E: EntityTrait>(&self, table: E, ids: BTreeSet<String>) -> Vec<Select<E>> {
        let ids: Vec<_> = ids.into_iter().filter(|id| is_id(id)).collect();
        ids.chunks(IDS_PER_QUERY).map(|chunk| self.find(table).filter(Expr::col("id").is_in(chunk.to_vec()))).collect()
    }

    fn scope(&self) -> Expr {
        Expr::col("organization_id").eq(self.actor.organization.as_str())
    }
}

#[async_trait::async_trait]
impl ConnectionTrait for Tx {
    fn get_database_backend(&self) -> DbBackend {
        self.inner.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.inner.execute_raw(statement).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.inner.execute_unprepared(sql).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.inner.query_one_raw(statement).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.inner.query_all_raw(statement).await
    }
}
