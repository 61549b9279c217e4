//! A zip of pipelines, as Control Hub exports them, and the limits that it shares with the zips inside it.

use std::io::{Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::{Collection, MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_FILE_BYTES, MAX_MEMBERS, OpenError};

/// What an outermost zip has used up.
#[derive(Clone, Default)]
pub struct Spent {
    depth: usize,
    bytes: Arc<AtomicUsize>,
    members: Arc<AtomicUsize>,
}

pub fn is_zip(file: &[u8]) -> bool {
    file.starts_with(b"PK\x03\x04") || file.starts_with(b"PK\x05\x06")
}

pub fn collection<'a>(file: &'a [u8], outer: Option<&Spent>) -> Result<Collection<'a>, OpenError> {
    let spent = outer.map_or_else(Spent::default, |outer| Spent { depth: outer.depth + 1, ..outer.clone() });
    if file.len() > MAX_FILE_BYTES {
        return Err(OpenError::TooLarge);
    } else if spent.depth >= MAX_DEPTH {
        return Err(OpenError::NestedTooDeep);
    }
    let archive = ZipArchive::new(Cursor::new(file)).map_err(damaged)?;
    let name = |at| archive.name_for_index(at).and_then(Result::ok).unwrap_or_default().replace('\\', "/");
    let (paths, bytes) = ((0..archive.len()).map(name).collect(), spent.bytes.clone());
    let collection = Collection::new(paths, move |at| expand(archive.clone(), at, &bytes));
    let members = collection.candidates().len();
    if spent.members.fetch_add(members, Ordering::Relaxed) + members > MAX_MEMBERS {
        return Err(OpenError::TooManyMembers);
    }
    Ok(collection.zipped(spent))
}

/// The size that a zip states is not trusted: reading stops just past the limit.
fn expand(mut archive: ZipArchive<Cursor<&[u8]>>, at: usize, spent: &AtomicUsize) -> Result<Vec<u8>, OpenError> {
    let allowed = MAX_EXPANDED_BYTES.saturating_sub(spent.load(Ordering::Relaxed));
    let (member, mut content) = (archive.by_index(at).map_err(damaged)?, Vec::new());
    let read = member.take(allowed.min(MAX_FILE_BYTES) as u64 + 1).read_to_end(&mut content);
    spent.fetch_add(content.len(), Ordering::Relaxed);
    if content.len() > allowed {
        return Err(OpenError::ExpandsTooFar);
    }
    read.map(|_| content).map_err(|error| damaged(error.into()))
}

fn damaged(error: ZipError) -> OpenError {
    OpenError::Zip(match error {
        ZipError::Io(cause) => cause.to_string(),
        other => other.to_string(),
    })
}
