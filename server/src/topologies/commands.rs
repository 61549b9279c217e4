//! Creating, changing and deleting topologies. Each change raises the revision, by compare-and-set.

use millrace_protocol::{EditMap, MapEdit, NewTopology, PublishTopology, Subject, TopologyTitle};
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::{member, topology, version};
use super::map::Map;
use super::{editing, find, versions};
use crate::error::{Error, Result};
use crate::security::users;
use crate::store::{Tx, decode, new_id};
use crate::{Hub, access, events, reports, slas, text};

/// Gives its id.
pub async fn create(tx: &Tx, hub: &Hub, new: &NewTopology) -> Result<String> {
    let blank = topology::Model { id: new_id(), organization_id: tx.organization(), ..Default::default() };
    let titled = titled(blank, &new.name, &new.description)?;
    let map = editing::proposed(tx, hub, &new.jobs).await?;
    let row = revised(tx, topology::Model { draft: Some(tx.encode(&map)?), ..titled })?;
    tx.insert(row.clone().into_active_model()).await?;
    set_members(tx, &row.id, &map).await?;
    access::enrol(tx, Subject::Topology, &row.id, &tx.user()?).await?;
    events::append(tx, Subject::Topology, &row.id, &row.name, "created").await?;
    Ok(row.id)
}

pub async fn retitle(tx: &Tx, id: &str, title: &TopologyTitle) -> Result<()> {
    save(tx, titled(find(tx, id).await?, &title.name, &title.description)?, Some(("renamed", ""))).await
}

/// Starts a draft from the latest version, if there is none.
pub async fn edit(tx: &Tx, hub: &Hub, id: &str, request: &EditMap) -> Result<()> {
    let mut row = find_at(tx, id, request.revision).await?;
    let before = versions::working_copy(tx, &row).await?;
    let mut map = before.clone();
    let done = editing::apply(tx, hub, id, &mut map, &request.edit).await?;
    if map == before {
        return Ok(());
    }
    row.draft = Some(tx.encode(&map)?);
    let is_published = row.latest.is_some();
    // Moves would drown the audit trail.
    save(tx, row, (!matches!(request.edit, MapEdit::Move { .. })).then_some(("edited", &done))).await?;
    if is_published { Ok(()) } else { set_members(tx, id, &map).await }
}

pub async fn publish(tx: &Tx, id: &str, request: &PublishTopology) -> Result<()> {
    let message = text::prose("message", request.message.trim())?;
    if message.is_empty() {
        return Err(Error::bad_request("The message cannot be blank. Say what has changed.").at("message"));
    }
    let mut row = find_at(tx, id, request.revision).await?;
    let draft = row.draft.take().ok_or_else(|| Error::conflict("Nothing has changed since the latest version."))?;
    let (map, number): (Map, _) = (decode(&draft)?, row.latest.unwrap_or(0) + 1);
    let detail = format!("Version {number}: {message}");
    save(tx, topology::Model { latest: Some(number), ..row }, Some(("published", &detail))).await?;
    let version = version::Model {
        id: new_id(),
        organization_id: tx.organization(),
        topology_id: id.to_owned(),
        number,
        message,
        map: draft,
        job_count: map.jobs().len().try_into().map_err(Error::internal)?,
        published_at: tx.now,
        published_by: tx.user()?,
    };
    tx.insert(version.into_active_model()).await?;
    set_members(tx, id, &map).await
}

pub async fn discard(tx: &Tx, id: &str, revision: Option<i64>) -> Result<()> {
    let row = find_at(tx, id, revision).await?;
    match (&row.draft, row.latest) {
        (None, _) => Err(Error::conflict("This topology has no draft.")),
        (_, None) => Err(Error::conflict("This topology has never been published, so its draft is all it has.")),
        _ => save(tx, topology::Model { draft: None, ..row }, Some(("draft_discarded", ""))).await,
    }
}

pub async fn delete(tx: &Tx, id: &str) -> Result<()> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    // Its row is changed first, as by every other command, so that none of them comes in between.
    save(tx, row.clone(), Some(("deleted", ""))).await?;
    slas::forget_topology(tx, id).await?;
    reports::forget_target(tx, id).await?;
    set_members(tx, id, &Map::default()).await?;
    tx.delete_all(version::Entity).filter(version::Column::TopologyId.eq(id)).exec(tx).await?;
    tx.delete(topology::Entity, &row.id).exec(tx).await?;
    access::forget(tx, id).await
}

async fn find_at(tx: &Tx, id: &str, revision: Option<i64>) -> Result<topology::Model> {
    let row = find(tx, id).await?;
    if revision.is_none_or(|revision| revision == row.revision) {
        return Ok(row);
    }
    let editor = users::names(tx, [row.updated_by].into()).await?.into_values().next();
    let editor = editor.unwrap_or_else(|| "Someone".to_owned());
    Err(Error::conflict(format!("{editor} has changed this topology meanwhile. Look at it, and try again."))
        .at("revision"))
}

fn titled(row: topology::Model, name: &str, description: &str) -> Result<topology::Model> {
    let (name, description) = (text::name("name", name)?, text::prose("description", description)?);
    Ok(topology::Model { folded_name: name.to_lowercase(), name, description, ..row })
}

fn revised(tx: &Tx, row: topology::Model) -> Result<topology::Model> {
    Ok(topology::Model { revision: row.revision + 1, updated_at: tx.now, updated_by: tx.user()?, ..row })
}

/// `audited` is the action and the detail for the audit trail.
async fn save(tx: &Tx, row: topology::Model, audited: Option<(&'static str, &str)>) -> Result<()> {
    let values = revised(tx, row.clone())?.into_active_model().reset_all();
    tx.swap(tx.update(&row.id, values).filter(topology::Column::Revision.eq(row.revision))).await?;
    match audited {
        Some((action, detail)) => {
            events::append_detailed(tx, Subject::Topology, &row.id, &row.name, action, detail).await
        }
        None => events::signal(tx, Subject::Topology, &row.id, "edited").await,
    }
}

async fn set_members(tx: &Tx, id: &str, map: &Map) -> Result<()> {
    let (own, mut new) = (member::Column::TopologyId.eq(id), map.jobs());
    let present = tx.find(member::Entity).filter(own.clone()).all(tx).await?.into_iter().map(|member| member.job_id);
    let gone: Vec<_> = present.filter(|job| !new.remove(job)).collect();
    if !gone.is_empty() {
        tx.delete_all(member::Entity).filter(own).filter(member::Column::JobId.is_in(gone)).exec(tx).await?;
    }
    for job_id in new {
        let member = member::Model { topology_id: id.to_owned(), job_id, organization_id: tx.organization() };
        tx.insert(member.into_active_model()).await?;
    }
    Ok(())
}
