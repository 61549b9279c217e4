//! The connections that stored documents use, and those that they still want.

use std::collections::{BTreeSet, HashMap};

use millrace_model::{Catalog, Pipeline, connection};
use millrace_protocol::{
    ConnectionUse, ConnectionUses, MatchConnection, Named, Permission, PipelineSummary, Subject, WantedConnection,
};
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::connection_use::{self, Column};
use super::entities::{pipeline, version};
use super::{documents, drafts, find, summaries};
use crate::error::{Error, Result};
use crate::store::{Tx, is_id};
use crate::{Hub, access, connections, jobs};

/// Notes the connections in the document `id` of `pipeline`, in place of those that it held before.
pub(super) async fn note(tx: &Tx, pipeline: &str, id: &str, document: &Pipeline) -> Result<()> {
    forget(tx, id).await?;
    for used in BTreeSet::from_iter(connection::referenced_ids(document)).into_iter().filter(|used| is_id(used)) {
        let (document_id, connection_id, pipeline_id) = (id.to_owned(), used.to_owned(), pipeline.to_owned());
        let row = connection_use::Model { document_id, connection_id, pipeline_id, organization_id: tx.organization() };
        tx.insert(row.into_active_model()).await?;
    }
    Ok(())
}

pub(super) async fn forget(tx: &Tx, document: &str) -> Result<()> {
    tx.delete_all(connection_use::Entity).filter(Column::DocumentId.eq(document)).exec(tx).await?;
    Ok(())
}

/// By pipeline, and there the draft and then the newest version first. What is in the trash does not count.
pub async fn uses_of_connection(tx: &Tx, id: &str) -> Result<ConnectionUses> {
    let rows = tx.find(connection_use::Entity).filter(Column::ConnectionId.eq(id)).all(tx).await?;
    let hosts = tx.get_many(pipeline::Entity, rows.iter().map(|row| row.pipeline_id.clone()).collect()).await?;
    let hosts: HashMap<_, _> = hosts.iter().filter(|row| !row.in_trash).map(|row| (&row.id, row)).collect();
    let versions = tx.get_many(version::Entity, rows.iter().map(|row| row.document_id.clone()).collect()).await?;
    let place = |row: &connection_use::Model| {
        let version = versions.iter().find(|version| version.id == row.document_id);
        let host = *hosts.get(&row.pipeline_id)?;
        (version.is_some() || row.document_id == host.id).then_some((host, version))
    };
    let mut places: Vec<_> = rows.iter().filter_map(place).collect();
    places.sort_by_key(|(host, version)| (&host.folded_name, &host.id, version.map(|version| -version.ordinal)));

    let visible = access::visible(tx, hosts.keys().map(|id| (*id).clone()).collect()).await?;
    let mut uses = ConnectionUses::default();
    for (host, version) in places {
        if !visible.contains(&host.id) {
            uses.hidden += 1;
            continue;
        }
        let (pipeline, jobs) = (Named { id: host.id.clone(), name: host.name.clone() }, jobs_on(tx, version).await?);
        uses.documents.push(ConnectionUse {
            pipeline,
            kind: host.kind()?,
            version: version.map(|it| it.number.clone()),
            jobs,
        });
    }
    Ok(uses)
}

async fn jobs_on(tx: &Tx, version: Option<&version::Model>) -> Result<Vec<Named>> {
    let Some(version) = version else { return Ok(Vec::new()) };
    let mut jobs = jobs::users_of(tx, &version.pipeline_id, Some(&version.id)).await?;
    let visible = access::visible(tx, jobs.iter().map(|job| job.id.clone()).collect()).await?;
    jobs.retain(|job| visible.contains(&job.id));
    Ok(jobs)
}

/// Those in its boxes are for their fragments to match.
pub(super) fn wanted(document: &Pipeline, catalog: &Catalog) -> Vec<WantedConnection> {
    let mut wanted = Vec::new();
    for choice in connection::choices(document, catalog).into_iter().filter(is_wanted) {
        let one = WantedConnection { name: choice.value, connection_type: choice.connection_type };
        if !wanted.contains(&one) {
            wanted.push(one);
        }
    }
    wanted
}

fn is_wanted(choice: &connection::Choice) -> bool {
    choice.id().is_none() && !choice.is_in_box()
}

/// Changes the working copy, as a draft.
pub(super) async fn match_connection(
    tx: &Tx,
    hub: &Hub,
    id: &str,
    request: &MatchConnection,
) -> Result<PipelineSummary> {
    let at_fault = |error: Error| error.at("connection");
    access::require(tx, Subject::Connection, &request.connection, Permission::Read).await.map_err(at_fault)?;
    let chosen = connections::get(tx, &request.connection).await.map_err(at_fault)?;
    let mut row = find(tx, id).await?;
    let before = documents::load(tx, row.working_copy_id()).await?;
    let mut document = before.clone();
    connection::replace(&mut document, hub.system.catalog(), |choice| {
        let fits =
            is_wanted(&choice) && choice.value == request.name && choice.connection_type == chosen.connection_type;
        fits.then(|| connection::reference(&chosen.id))
    });
    if document == before {
        let message = format!("Nothing in it waits for a {} connection of that name.", chosen.connection_type);
        return Err(Error::conflict(message).at("name"));
    }
    drafts::write(tx, &hub.vault, &mut row, &document, "saved").await?;
    summaries::of(tx, row).await
}
