//! Publishing a document that was written away from the hub, as on an engine.

use millrace_protocol::{Commit, Committed, Permission, Subject, Validation};

use super::entities::version;
use super::{creation, find, import, publishing, versions};
use crate::error::{Error, Result};
use crate::store::Tx;
use crate::{Hub, access, connections, text};

pub async fn commit(tx: &Tx, hub: &Hub, request: &Commit) -> Result<Committed> {
    let (vault, message) = (&hub.vault, text::prose("message", &request.message)?);
    if let Some(id) = &request.pipeline {
        access::require(tx, Subject::Pipeline, id, Permission::Write).await.map_err(|error| error.at("pipeline"))?;
    }
    let mut arrived = request.document.clone();
    connections::match_by_name(tx, &mut arrived, hub.system.catalog()).await?;
    let mut document = vault.seal(tx, import::with_filed_fragments(tx, hub, &arrived).await?.0).await?;
    let verdict = publishing::prepare(tx, vault, &mut document).await?;
    if !verdict.is_valid() {
        return Err(Error::invalid_pipeline("The hub cannot publish it until its problems are mended.", verdict));
    }

    let version = match &request.pipeline {
        None => {
            let (mut row, _) = creation::insert(tx, vault, document.clone(), &[], None).await?;
            publishing::record(tx, vault, &mut row, &document, message, &Validation::Implicit).await?
        }
        Some(id) => {
            let mut row = find(tx, id).await?;
            let edited = match &request.based_on {
                Some(base) => tx.get(version::Entity, base).await?.filter(|version| version.pipeline_id == *id),
                None => None,
            };
            let base = edited.or(versions::current(tx, &row).await?).map(|version| version.number);
            publishing::record_beside_draft(tx, vault, &mut row, &document, base, message).await?
        }
    };
    Ok(Committed { pipeline: version.pipeline_id.clone(), version: versions::described(tx, version).await? })
}
