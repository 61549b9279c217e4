//! Files that are replaced whole or not at all. Every error names its file.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Of what Home keeps in the data folder.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u32,
    content: T,
}

/// The default if there is no such file.
pub fn load<T: DeserializeOwned + Default>(path: &Path) -> io::Result<T> {
    let Some(bytes) = read(path)? else { return Ok(T::default()) };
    let damaged = |error| naming(path, &io::Error::new(ErrorKind::InvalidData, format!("it is damaged: {error}")));
    let Envelope::<Value> { format, content } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format > FORMAT {
        return Err(naming(path, &io::Error::other("a newer Millrace wrote it; upgrade this one")));
    }
    T::deserialize(content).map_err(damaged)
}

pub fn store(path: &Path, content: &impl Serialize) -> io::Result<()> {
    write_private(path, &serde_json::to_vec(&Envelope { format: FORMAT, content })?)
}

pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    if_there(path, fs::read(path))
}

pub fn written(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

pub fn remove(path: &Path) -> io::Result<()> {
    if_there(path, if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }).map(drop)
}

/// With mode 600.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace(path, bytes, None).map_err(|error| naming(path, &error))
}

/// For a file that people edit too. It keeps its mode, and a link to it stays one.
pub fn write_shared(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mode = fs::metadata(&real).map(|there| there.permissions()).ok().or_else(usual_mode);
    replace(&real, bytes, mode).map_err(|error| naming(path, &error))
}

fn replace(path: &Path, bytes: &[u8], mode: Option<Permissions>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    mode.map_or(Ok(()), |mode| file.as_file().set_permissions(mode))?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

fn usual_mode() -> Option<Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(0o644));
    #[cfg(not(unix))]
    None
}

fn if_there<T>(path: &Path, result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(|error| naming(path, &error)),
    }
}

pub fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
