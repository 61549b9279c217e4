//! Gathering pipelines for a file.

use millrace_model::Portable;
use millrace_protocol::{Export, MAX_EXPORTED, ToExport};

use super::{documents, find_readable, labels, versions};
use crate::error::{Error, Result};
use crate::store::{Actor, Tx};
use crate::{Exported, Hub, connections};

/// All of an export's documents are in memory at once.
const MAX_BYTES: usize = 128 << 20;

pub async fn export(hub: &Hub, actor: &Actor, request: &Export) -> Result<Exported> {
    if !(1..=MAX_EXPORTED).contains(&request.pipelines.len()) {
        return Err(Error::bad_request(format!("An export takes 1 to {MAX_EXPORTED} pipelines.")).at("pipelines"));
    }
    let pipelines = gather(&hub.store.read(actor).await?, hub, request).await?;
    let system = hub.system.clone();
    tokio::task::spawn_blocking(move || system.export(pipelines)).await.map_err(Error::internal)
}

async fn gather(tx: &Tx, hub: &Hub, request: &Export) -> Result<Vec<Portable>> {
    let (mut pipelines, mut bytes) = (Vec::new(), 0);
    for (at, wanted) in request.pipelines.iter().enumerate() {
        let portable =
            portable(tx, hub, wanted, request.published).await.map_err(|error| error.at(format!("pipelines[{at}]")))?;
        bytes += tx.encode(&portable.pipeline)?.len();
        if bytes > MAX_BYTES {
            return Err(Error::too_large(format!("These hold over {} MiB. Export fewer at a time.", MAX_BYTES >> 20)));
        }
        pipelines.push(portable);
    }
    Ok(pipelines)
}

/// Without a version, it is the working copy or, if `published`, the current version.
pub async fn portable(tx: &Tx, hub: &Hub, ToExport { id, version }: &ToExport, published: bool) -> Result<Portable> {
    let row = find_readable(tx, id).await?;
    let mut document = if published || version.is_some() {
        versions::get(tx, id, version.as_deref()).await?.document
    } else {
        documents::load(tx, row.working_copy_id()).await?
    };
    connections::name_all(tx, &mut document, hub.system.catalog()).await?;
    Ok(Portable { labels: labels::of(tx, id).await?, ..document.into() })
}
