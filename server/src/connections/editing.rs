//! Creating, changing and deleting connections. Each takes the organization's turn, which keeps names unique.

use millrace_model::connection::ConnectionValues;
use millrace_model::{Settings, validate_connection};
use millrace_protocol::{Connection, NewConnection, Subject};
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter};

use super::connection::{self, Column};
use super::{find, get};
use crate::error::{Error, Result};
use crate::store::{Tx, decode, new_id};
use crate::{Hub, access, events, pipelines, text};

pub async fn create(tx: &Tx, hub: &Hub, new: &NewConnection) -> Result<Connection> {
    tx.take_turn().await?;
    let connection_type = text::name("type", &new.connection_type)?;
    let blank =
        connection::Model { id: new_id(), organization_id: tx.organization(), connection_type, ..Default::default() };
    access::enrol(tx, Subject::Connection, &blank.id, &tx.user()?).await?;
    let row = filled(tx, hub, blank, new).await?;
    tx.insert(row.clone().into_active_model()).await?;
    events::append(tx, Subject::Connection, &row.id, &row.name, "created").await?;
    get(tx, &row.id).await
}

pub async fn edit(tx: &Tx, hub: &Hub, id: &str, new: &NewConnection) -> Result<Connection> {
    tx.take_turn().await?;
    let before = find(tx, id).await?;
    if new.connection_type != before.connection_type {
        return Err(Error::bad_request("A connection's type cannot be changed. Create another.").at("type"));
    }
    if new.revision.is_some_and(|revision| revision != before.revision) {
        let message = "This connection was saved from somewhere else meanwhile. Open it again to see those changes.";
        return Err(Error::conflict(message).at("revision"));
    }
    let row = filled(tx, hub, before.clone(), new).await?;
    tx.update(id, row.clone().into_active_model().reset_all()).exec(tx).await?;
    let detail = changes(&decode(&before.settings)?, &decode(&row.settings)?);
    events::append_detailed(tx, Subject::Connection, id, &row.name, "edited", &detail).await?;
    get(tx, id).await
}

pub async fn delete(tx: &Tx, hub: &Hub, id: &str) -> Result<()> {
    tx.take_turn().await?;
    let (row, uses) = (find(tx, id).await?, pipelines::uses_of_connection(tx, id).await?);
    let places = uses.documents.iter().map(|found| match &found.version {
        Some(number) => format!("“{}” v{number}", found.pipeline.name),
        None => format!("the draft of “{}”", found.pipeline.name),
    });
    let places: Vec<_> =
        places.chain((uses.hidden > 0).then(|| "a pipeline that is not shared with you".to_owned())).collect();
    if !places.is_empty() {
        let remedy = "Take it out of any draft, and delete any version that uses it";
        return Err(Error::conflict(format!("This connection is used by {}. {remedy}.", text::some_of(&places))));
    }
    tx.delete(connection::Entity, id).exec(tx).await?;
    hub.vault.release(tx, id).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Connection, id, &row.name, "deleted").await
}

/// Seals and holds its secrets, and refuses what is not valid.
async fn filled(tx: &Tx, hub: &Hub, row: connection::Model, new: &NewConnection) -> Result<connection::Model> {
    let (name, description) = (text::name("name", &new.name)?, text::prose("description", &new.description)?);
    let namesakes = tx.find(connection::Entity).filter(Column::FoldedName.eq(name.to_lowercase()));
    if namesakes.filter(Column::Id.ne(&row.id)).one(tx).await?.is_some() {
        return Err(Error::conflict("There is a connection of that name already.").at("name"));
    }
    let given = ConnectionValues { connection_type: row.connection_type.clone(), settings: new.settings.clone() };
    let sealed = hub.vault.seal(tx, given.as_document()).await?;
    let values = ConnectionValues::from_document(sealed.clone());
    let mut verdict = validate_connection(&values, hub.system.catalog());
    verdict.issues.extend(hub.vault.unredeemable(tx, &sealed).await?);
    let first = verdict.blockers().next().cloned();
    if let Some(first) = first {
        let field = format!("settings.{}", first.field.unwrap_or_default());
        return Err(Error::invalid("invalid_connection", first.message, verdict).at(field));
    }
    hub.vault.hold(tx, &row.id, &row.id, &sealed).await?;
    Ok(connection::Model {
        folded_name: name.to_lowercase(),
        name,
        description,
        settings: tx.encode(&values.settings)?,
        revision: row.revision + 1,
        updated_at: tx.now,
        updated_by: tx.user()?,
        ..row
    })
}

/// Only their names, since the audit trail must hold no secret.
fn changes(before: &Settings, after: &Settings) -> String {
    let names = after.keys().chain(before.keys().filter(|name| !after.contains_key(*name)));
    let changed = names.filter(|name| before.get(*name) != after.get(*name));
    format!("Settings changed: {}.", text::or_none(changed.map(String::as_str)))
}
