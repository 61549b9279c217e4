//! Export for Control Hub, and import. Both block.

use std::sync::Arc;

use millrace_import::Exported;
use millrace_model::{Portable, validate};
use millrace_protocol::{Export, ImportReport, ImportedPipeline, MAX_EXPORTED, ToExport};

use super::pipelines;
use crate::api::Refusal;
use crate::{Engine, lock};

/// Of valid pipelines only, and without their credentials.
pub fn export(engine: &Engine, request: &Export) -> Result<Exported, Refusal> {
    if !(1..=MAX_EXPORTED).contains(&request.pipelines.len()) {
        return Err(Refusal::bad_request("pipelines", format!("An export takes 1 to {MAX_EXPORTED} pipelines.")));
    }
    let one = |(at, wanted)| portable(engine, wanted).map_err(|refusal| refusal.at(format!("pipelines[{at}]")));
    let all = request.pipelines.iter().enumerate().map(one).collect::<Result<Vec<_>, _>>()?;
    Ok(millrace_import::export(&all, engine.driver().catalog()))
}

fn portable(engine: &Engine, ToExport { id, version }: &ToExport) -> Result<Portable, Refusal> {
    let document = match version {
        Some(version) => engine.home.version(id, version)?.document,
        None => Arc::unwrap_or_clone(pipelines::own(engine, id)?.readable()?),
    };
    Refusal::unless_valid(validate(&document, engine.driver().catalog()), &document.name, "exported")?;
    Ok(engine.home.folder.packed(document)?.into())
}

/// A member that cannot be kept does not stop the rest.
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
