//! Turning an uploaded file into pipelines.

use axum::body::Bytes;
use millrace_model::Pipeline;
use millrace_protocol::{ImportReport, ImportedPipeline};

use super::drafts;
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Actor, Tx};
use crate::{Hub, Opened, text};

/// Stores each pipeline in a transaction of its own, so that a bad one does not stop the rest.
pub async fn import(hub: &Hub, actor: &Actor, file: Bytes) -> Result<ImportReport> {
    let system = hub.system.clone();
    let opened = tokio::task::spawn_blocking(move || system.import(&file)).await.map_err(Error::internal)?;
    let Opened { pipelines, refused } = opened.map_err(|reason| unreadable(&reason))?;
    let mut report = ImportReport { pipelines: Vec::new(), refused };
    for document in &pipelines {
        match hub.store.write(actor, async |tx| store(tx, &hub.vault, document).await).await {
            Ok(imported) => report.pipelines.push(imported),
            Err(Error::Refused(_, refusal)) => {
                let name: String = document.name.chars().take(text::MAX_NAME_CHARS).collect();
                report.refused.push(format!("{name}: {}", refusal.message));
            }
            Err(error) => return Err(error),
        }
    }
    match (report.pipelines.is_empty(), report.refused.is_empty()) {
        (false, _) => Ok(report),
        (true, true) => Err(unreadable("it holds no pipeline")),
        (true, false) => Err(unreadable(&report.refused.join("; "))),
    }
}

async fn store(tx: &Tx, vault: &Vault, document: &Pipeline) -> Result<ImportedPipeline> {
    let created = drafts::create(tx, vault, document, None).await?;
    let verdict = vault.validate(tx, &created.document).await?;
    Ok(ImportedPipeline { id: created.summary.id, name: created.summary.name, verdict })
}

fn unreadable(reason: &str) -> Error {
    Error::bad_request(format!("The file cannot be imported: {}.", reason.trim_end_matches('.')))
}
