//! The offset inside a checkpoint, which users can see and replace.

use millrace_model::{Pipeline, Role};
use millrace_stage::{Json, Registry, Upload, json};
use serde::Deserialize;

use super::{CHECKPOINT_FILE, Offset, Snapshot, Stored};
use crate::run::ALL_ORIGINS;

pub fn offset_of(checkpoint_body: &Json) -> Option<Offset> {
    Offset::deserialize(&checkpoint_body["offset"]).ok()
}

/// As the origin shapes it. Null if there is none.
pub fn offset_in(checkpoint_body: &Json) -> Json {
    offset_of(checkpoint_body).map_or(Json::Null, |offset| offset.value)
}

/// The body of a checkpoint at an uploaded offset, in which the stages remember nothing. It touches no disk.
pub fn checkpoint_from(registry: &Registry, document: &Pipeline, offset: &Json) -> Result<Json, String> {
    let (upload, pipeline) = (Upload::read(offset)?, document.expanded(registry.catalog()));
    let snapshot = |origin_type: &str, value| {
        let offset = Some(Offset { origin_type: origin_type.to_owned(), value });
        json!(Snapshot { offset, has_read: true, closed: true, ..Snapshot::default() })
    };
    if document.engine.is_set_based() {
        let by_origin = upload.own()?.as_object().filter(|all| all.keys().all(|id| pipeline.stage(id).is_some()));
        let by_origin =
            by_origin.ok_or("This offset will not do. It must be a map from the ids of origins to theirs.")?;
        return Ok(snapshot(ALL_ORIGINS, json!(by_origin)));
    }
    let mut known = pipeline.stages.iter().filter_map(|stage| Some((stage, registry.get(&stage.stage_type)?)));
    let (stage, entry) = known
        .find(|(_, entry)| entry.about.role == Role::Origin)
        .ok_or("The pipeline has no origin that this version of Millrace knows.")?;
    let refused = |why| format!("This offset will not do for {}. {why}", entry.about.label);
    let value = (entry.accept_offset)(&stage.settings, upload).map_err(refused)?;
    Ok(snapshot(&stage.stage_type, value))
}

/// The name and the content of the one file with which a new state folder resumes from this checkpoint.
pub fn state_file(checkpoint_body: &Json) -> serde_json::Result<(&'static str, String)> {
    let stored = Stored { snapshot: Snapshot::deserialize(checkpoint_body)?, ..Stored::default() };
    Ok((CHECKPOINT_FILE, serde_json::to_string(&stored)?))
}
