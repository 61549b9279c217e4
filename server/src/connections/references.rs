//! The connections that documents refer to.

use std::collections::BTreeSet;

use millrace_model::connection::{self as chosen, referenced_ids};
use millrace_model::{Catalog, Issue, Pipeline, codes};
use millrace_protocol::Subject;
use sea_orm::{ColumnTrait, QueryFilter};

use super::connection::{self, Column};
use crate::access;
use crate::error::{Error, Result};
use crate::store::Tx;

/// What an export calls a connection whose name its user may not learn.
pub(super) const UNNAMED: &str = "A connection that was not shared";

/// An issue for each reference to a connection that is gone, or of another type than its stage takes.
pub async fn unusable(tx: &Tx, document: &Pipeline, catalog: &Catalog) -> Result<Vec<Issue>> {
    let rows = tx.get_many(connection::Entity, ids_in(document)).await?;
    let judge = |choice: chosen::Choice| {
        let id = choice.id()?;
        let message = match rows.iter().find(|row| row.id == id) {
            Some(row) if row.connection_type == choice.connection_type => return None,
            Some(_) => "This connection is of another type than the setting takes. Choose another.",
            None => "This hub does not have this connection. Choose another.",
        };
        Some(choice.blame(Issue::new(codes::BAD_VALUE, message)))
    };
    Ok(if referenced_ids(document).is_empty() {
        Vec::new()
    } else {
        chosen::choices(document, catalog).into_iter().filter_map(judge).collect()
    })
}

/// Refuses to have the document run in the name of a user who may not read all its connections.
pub async fn check_readable(tx: &Tx, document: &Pipeline) -> Result<()> {
    let ids = ids_in(document);
    if ids.is_empty() || access::visible(tx, ids.clone()).await? == ids {
        return Ok(());
    }
    let name = &tx.rights().await?.name;
    Err(Error::forbidden(format!(
        "This takes read permission on each of the pipeline's connections, and {name} lacks it on one. Ask its owner."
    )))
}

/// For an export: puts each connection's name in the place of its reference.
pub async fn name_all(tx: &Tx, document: &mut Pipeline, catalog: &Catalog) -> Result<()> {
    let rows = tx.get_many(connection::Entity, access::visible(tx, ids_in(document)).await?).await?;
    let name = |id: &str| rows.iter().find(|row| row.id == id).map_or(UNNAMED, |row| &row.name).to_owned();
    chosen::replace(document, catalog, |choice| choice.id().map(name));
    Ok(())
}

/// For an import: matches each name for which the acting user has a connection of that name and type, and tells of it.
pub async fn match_by_name(tx: &Tx, document: &mut Pipeline, catalog: &Catalog) -> Result<Vec<Issue>> {
    let mut matched = Vec::new();
    if chosen::choices(document, catalog).iter().all(|choice| choice.id().is_some()) {
        return Ok(matched);
    }
    let readable = access::readable(tx, Subject::Connection, Column::Id).await?;
    let rows = tx.find(connection::Entity).filter(readable).filter(Column::Name.ne(UNNAMED)).all(tx).await?;
    chosen::replace(document, catalog, |choice| {
        let row = rows.iter().find(|row| row.name == choice.value && row.connection_type == choice.connection_type)?;
        let message = format!("It uses this hub's connection “{}”, which has the name that the file gives.", row.name);
        matched.push(choice.blame(Issue::new("matched_connection", message)));
        Some(chosen::reference(&row.id))
    });
    Ok(matched)
}

fn ids_in(document: &Pipeline) -> BTreeSet<String> {
    referenced_ids(document).into_iter().map(str::to_owned).collect()
}
