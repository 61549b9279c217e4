//! Export for Control Hub, and import.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::Method;
use millrace_import::Exported;
use millrace_model::{Portable, connection, validate};
use millrace_protocol::{Connection, Export, ImportReport, ImportedPipeline, MAX_EXPORTED, ToExport};

use super::hub_user::answer;
use super::pipelines;
use crate::api::{Refusal, blocking};
use crate::{Engine, lock};

/// Of valid pipelines only, and without their credentials.
pub async fn export(engine: &Arc<Engine>, request: Export) -> Result<Exported, Refusal> {
    if !(1..=MAX_EXPORTED).contains(&request.pipelines.len()) {
        return Err(Refusal::bad_request("pipelines", format!("An export takes 1 to {MAX_EXPORTED} pipelines.")));
    }
    let mut all = Vec::new();
    for (at, wanted) in request.pipelines.into_iter().enumerate() {
        all.push(portable(engine, wanted).await.map_err(|refusal| refusal.at(format!("pipelines[{at}]")))?);
    }
    blocking(engine, move |engine| Ok(millrace_import::export(&all, engine.driver().catalog()))).await
}

async fn portable(engine: &Arc<Engine>, ToExport { id, version }: ToExport) -> Result<Portable, Refusal> {
    let read = move |engine: &Arc<Engine>| match version {
        Some(version) => Ok(engine.home.version(&id, &version)?.document),
        None => engine.home.folder.packed(&pipelines::own(engine, &id)?),
    };
    let (mut document, driver) = (blocking(engine, read).await?, engine.driver());
    Refusal::unless_valid(validate(&document, driver.catalog()), &document.name, "exported")?;
    // Another hub matches a connection by its name.
    let mut names = HashMap::new();
    for id in connection::referenced_ids(&document) {
        let Connection { name, .. } = answer(engine.as_hub_user(Method::GET, &["connections", id])?).await?;
        names.insert(id.to_owned(), name);
    }
    connection::replace(&mut document, driver.catalog(), |choice| names.get(choice.id()?).cloned());
    Ok(document.into())
}

/// A member that cannot be kept does not stop the rest. It blocks.
pub fn import(engine: &Engine, file: &[u8]) -> Result<ImportReport, Refusal> {
    let unreadable = |reason: String| Refusal::bad_request("file", format!("The file cannot be imported: {reason}"));
    let registry = lock(&engine.libraries).registry();
    let opened = millrace_import::open(file, &registry).map_err(|error| unreadable(format!("{error}.")))?;
    let mut report = ImportReport { refused: opened.refused, ..ImportReport::default() };
    for Portable { pipeline, secrets_needed, .. } in opened.pipelines {
        let (name, kind, mut verdict) = (pipeline.name.clone(), pipeline.kind, validate(&pipeline, registry.catalog()));
        verdict
            .issues
            .retain(|it| secrets_needed.iter().all(|need| (&need.stage, &need.field) != (&it.stage, &it.field)));
        match pipelines::add(engine, pipeline) {
            Ok(id) => report.pipelines.push(ImportedPipeline {
                id,
                kind,
                name,
                is_reused: false,
                secrets_needed,
                connections_needed: Vec::new(),
                verdict,
            }),
            Err(refusal) => report.refused.push(format!("{name}: {}", refusal.message())),
        }
    }
    if report.pipelines.is_empty() { Err(unreadable(report.refused.join(" "))) } else { Ok(report) }
}
