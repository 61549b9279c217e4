//! The external files of one library.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::UNIX_EPOCH;

use millrace_protocol::ExternalFile;

use crate::{LibraryError, Result};

const MAX_NAME_BYTES: usize = 200;

pub fn list(folder: &Path) -> io::Result<Vec<ExternalFile>> {
    let mut files = Vec::new();
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(files),
        entries => entries?,
    };
    for entry in entries {
        let entry = entry?;
        let (name, metadata) = (entry.file_name().to_string_lossy().into_owned(), entry.metadata()?);
        let uploaded_at = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
        if metadata.is_file() && is_plain_name(&name) {
            files.push(ExternalFile { name, bytes: metadata.len(), uploaded_at });
        }
    }
    files.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(files)
}

pub fn add(folder: &Path, name: &str, content: &[u8]) -> Result<()> {
    if !is_plain_name(name) {
        let rule = "starts with no dot, and has no slash, colon or control character";
        return Err(LibraryError::Refused(format!("A file's name has up to {MAX_NAME_BYTES} bytes, {rule}.")));
    }
    fs::create_dir_all(folder)?;
    Ok(write(folder, name, content)?)
}

pub fn remove(folder: &Path, name: &str) -> Result<()> {
    if list(folder)?.iter().all(|file| file.name != name) {
        return Err(LibraryError::NotFound(format!("The library has no file {name}.")));
    }
    Ok(fs::remove_file(folder.join(name))?)
}

/// Atomic, so a stage that has the old file open keeps all of it.
pub fn write(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    draft.persist(folder.join(name)).map(drop).map_err(|failed| failed.error)
}

/// A colon would split a class path.
fn is_plain_name(name: &str) -> bool {
    let is_special = |letter: char| letter.is_control() || matches!(letter, '/' | '\\' | ':');
    (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.starts_with('.') && !name.contains(is_special)
}
