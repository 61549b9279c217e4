//! A zip of pipelines, as Control Hub exports them.

use std::io::{Cursor, Read};

use millrace_model::connection;
use millrace_stage::Registry;
use serde_json::Value;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::{MAX_EXPANDED_BYTES, MAX_FILE_BYTES, MAX_MEMBERS, OpenError, Opened, open_one};

const CONNECTIONS: &str = "connections_metadata.json";

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

pub fn is_zip(file: &[u8]) -> bool {
    file.starts_with(b"PK\x03\x04") || file.starts_with(b"PK\x05\x06")
}

pub fn open(file: &[u8], registry: &Registry) -> Result<Opened, OpenError> {
    let mut archive = ZipArchive::new(Cursor::new(file)).map_err(damaged)?;
    let named = (0..archive.len()).filter_map(|at| Some((at, archive.name_for_index(at)?.ok()?.into_owned())));
    let members: Vec<_> = named.filter(|(_, name)| may_hold_a_pipeline(name)).collect();
    if members.len() > MAX_MEMBERS {
        return Err(OpenError::TooManyMembers);
    }
    let (mut opened, mut expanded) = (Opened::default(), 0);
    for (at, name) in members {
        let mut content = Vec::new();
        let read = expand(&mut archive, at, &mut content);
        expanded += content.len();
        if expanded > MAX_EXPANDED_BYTES {
            return Err(OpenError::ExpandsTooFar);
        }
        match read.and_then(|()| open_one(&content, registry)) {
            Ok(pipeline) => opened.pipelines.push(pipeline),
            Err(error) => opened.refused.push(format!("{}: {error}", name.replace(char::is_control, "?"))),
        }
    }
    name_connections(&mut archive, &mut opened, registry);
    if opened.pipelines.is_empty() { Err(OpenError::NoPipelineInZip(opened.refused)) } else { Ok(opened) }
}

/// Stages have only the ids of Control Hub's connections, which tell a user nothing.
fn name_connections(archive: &mut Archive<'_>, opened: &mut Opened, registry: &Registry) {
    let is_list = |at: &usize| matches!(archive.name_for_index(*at), Some(Ok(name)) if name.ends_with(CONNECTIONS));
    let (Some(at), mut content) = ((0..archive.len()).find(is_list), Vec::new()) else { return };
    let listed = expand(archive, at, &mut content).ok().and_then(|()| serde_json::from_slice::<Value>(&content).ok());
    for member in &mut opened.pipelines {
        connection::replace(&mut member.pipeline, registry.catalog(), |choice| {
            listed.as_ref()?[&choice.value]["name"].as_str().filter(|name| !name.is_empty()).map(str::to_owned)
        });
    }
}

/// The size that a zip states is not trusted: reading stops just past the limit.
fn expand(archive: &mut Archive<'_>, at: usize, content: &mut Vec<u8>) -> Result<(), OpenError> {
    let member = archive.by_index(at).map_err(damaged)?;
    member.take(MAX_FILE_BYTES as u64 + 1).read_to_end(content).map(drop).map_err(|error| damaged(error.into()))
}

fn may_hold_a_pipeline(member: &str) -> bool {
    let member = member.to_lowercase();
    let name = member.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_clutter = member.starts_with("__macosx") || name.starts_with('.') || name == CONNECTIONS;
    !is_clutter && [".json", ".yaml", ".yml"].iter().any(|extension| name.ends_with(extension))
}

fn damaged(error: ZipError) -> OpenError {
    OpenError::Zip(match error {
        ZipError::Io(cause) => cause.to_string(),
        other => other.to_string(),
    })
}
