//! Connections: named sets of settings that stages refer to. Reading one lets a user use it; only writing shows its values.

mod editing;
mod references;
mod routes;

use std::collections::{BTreeSet, HashMap};

use millrace_model::connection::ConnectionValues;
use millrace_protocol::{Connection, ConnectionQuery, ListQuery, Page, Permission, Subject};
use sea_orm::{ColumnTrait, QueryFilter, QueryTrait};

pub use references::{check_readable, match_by_name, name_all, unusable};
pub use routes::routes;

use crate::access;
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::security::{Rights, users};
use crate::store::{Tx, decode, page_of, sorted};

mod connection {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, Default, DeriveEntityModel)]
    #[sea_orm(table_name = "connections")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        pub organization_id: String,
        pub name: String,
        pub folded_name: String,
        pub description: String,
        pub connection_type: String,
        /// As JSON, and sealed.
        pub settings: String,
        pub revision: i64,
        pub updated_at: i64,
        pub updated_by: String,
    }

    crate::store::without_relations!();
}

/// Those that the acting user may read, by name.
async fn list(tx: &Tx, query: ConnectionQuery) -> Result<Page<Connection>> {
    use connection::Column;
    let ConnectionQuery { connection_type, search, offset, limit } = query;
    let connection_type = connection_type.map(|given| crate::text::name("type", &given)).transpose()?;
    let rows = tx.find(connection::Entity).filter(access::readable(tx, Subject::Connection, Column::Id).await?);
    let rows = rows.apply_if(connection_type, |rows, wanted| rows.filter(Column::ConnectionType.eq(wanted)));
    let rows = sorted(rows, Column::FoldedName, false);
    let Page { items, total } = page_of(tx, rows, Column::FoldedName, &ListQuery { search, offset, limit }).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

/// The caller has checked that the user may read it.
pub async fn get(tx: &Tx, id: &str) -> Result<Connection> {
    Ok(describe(tx, vec![find(tx, id).await?]).await?.remove(0))
}

/// Its values with their secrets, for an engine that acts for the user with these rights.
pub async fn open(tx: &Tx, vault: &Vault, rights: &Rights, id: &str) -> Result<ConnectionValues> {
    access::require_of(tx, rights, Subject::Connection, id, Permission::Read).await?;
    vault.open(tx, find(tx, id).await?.values()?.as_document()).await.map(ConnectionValues::from_document)
}

/// A connection for the hub's own use. Its secrets are sealed, and its other values are not to be shown.
pub struct Outline {
    /// As the acting user may know it.
    pub name: String,
    pub values: ConnectionValues,
}

/// By id, for those that exist.
pub async fn outlines(tx: &Tx, ids: BTreeSet<String>) -> Result<HashMap<String, Outline>> {
    let visible = access::visible(tx, ids.clone()).await?;
    let outline = |row: connection::Model| {
        let name = if visible.contains(&row.id) { &row.name } else { references::UNNAMED }.to_owned();
        Ok((row.id.clone(), Outline { name, values: row.values()? }))
    };
    tx.get_many(connection::Entity, ids).await?.into_iter().map(outline).collect()
}

async fn find(tx: &Tx, id: &str) -> Result<connection::Model> {
    tx.get(connection::Entity, id).await?.ok_or_else(|| Error::not_found("connection"))
}

async fn describe(tx: &Tx, rows: Vec<connection::Model>) -> Result<Vec<Connection>> {
    let rights = tx.rights().await?;
    let standings = access::standings(tx, rights, rows.iter().map(|row| row.id.clone()).collect()).await?;
    let names = users::names(tx, rows.iter().map(|row| row.updated_by.clone()).collect()).await?;
    let describe = |row: connection::Model| {
        let may_write = standings.get(&row.id).is_some_and(|standing| standing.allows(rights, Permission::Write));
        Ok(Connection {
            settings: may_write.then(|| decode(&row.settings)).transpose()?,
            updated_by: names.get(&row.updated_by).cloned().unwrap_or_default(),
            id: row.id,
            name: row.name,
            description: row.description,
            connection_type: row.connection_type,
            revision: row.revision,
            updated_at: row.updated_at,
        })
    };
    rows.into_iter().map(describe).collect()
}

impl connection::Model {
    fn values(&self) -> Result<ConnectionValues> {
        Ok(ConnectionValues { connection_type: self.connection_type.clone(), settings: decode(&self.settings)? })
    }
}
