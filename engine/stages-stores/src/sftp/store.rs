//! A folder of an SFTP server, as the origin's store.

use std::ops::Range;
use std::path::Path;

use bytes::Bytes;
use globset::GlobMatcher;
use millrace_connect::{Abandoned, Waiter};
use millrace_record::java::Regex;
use millrace_record::{Map, Value};
use millrace_stage::{SettingError, StageError};

use super::files::{Entry, Failure, Session, is_plain};
use super::session::Server;
use crate::reading::{Codes, Description, Fault, Finished, Listing, Stamp, Store};

const MAX_DEPTH: usize = 64;
const CANNOT_READ: &str = "REMOTE_DOWNLOAD_03";

pub struct Folder {
    pub server: Server,
    pub url: String,
    /// As the server is given it. Files are named by their path from here.
    pub root: String,
    /// As records and events give it.
    pub shown: String,
    pub pattern: Pattern,
    pub subfolders: bool,
    pub first_file: String,
    pub read: Fate,
    pub unreadable: Fate,
}

pub enum Pattern {
    Glob(GlobMatcher),
    Regex(Regex),
}

#[derive(Clone, PartialEq)]
pub enum Fate {
    Keep,
    MoveTo(String),
    Delete,
}

pub const CODES: Codes = Codes { unreadable: "REMOTE_DOWNLOAD_02", too_long: "REMOTE_DOWNLOAD_01" };

impl Store for Folder {
    fn codes(&self) -> Codes {
        CODES
    }

    fn check(&self) -> Result<(), SettingError> {
        let root = self.root.clone();
        self.call(move |session| session.try_folder(&root))?.map_err(|failure| failure.blaming("folder"))?;
        self.put_away_in()?.map_err(|failure| failure.blaming("folder")).and_then(|folders| match folders.first() {
            Some((field, name)) if name.is_empty() => {
                Err(SettingError::new(*field, "This must differ from the folder that is read."))
            }
            _ => Ok(()),
        })
    }

    fn selects(&self, name: &str) -> bool {
        let (folders, last) = name.rsplit_once('/').unwrap_or(("", name));
        let matches = match &self.pattern {
            Pattern::Glob(glob) => glob.is_match(last),
            Pattern::Regex(regex) => regex.matches(last).unwrap_or(false),
        };
        matches && name.split('/').all(is_plain) && (self.subfolders || folders.is_empty())
    }

    fn list(&self, listing: &mut Listing) -> Result<(), Fault> {
        let outage = |failure: Failure| Fault::Outage(failure.ending_run(CANNOT_READ, "The folder cannot be listed"));
        let excluded = if self.subfolders { self.put_away_in()?.map_err(outage)? } else { Vec::new() };
        let mut folders = vec![String::new()];
        while let Some(folder) = folders.pop() {
            let path = join(&self.root, &folder);
            let entries = match self.call(move |session| session.entries(&path))? {
                // Such as `lost+found`, or one that has just been removed.
                Err(Failure::Missing | Failure::Denied) if !folder.is_empty() => continue,
                entries => entries.map_err(outage)?,
            };
            for Entry { file, is_folder } in entries {
                let name = if folder.is_empty() { file.name } else { format!("{folder}/{}", file.name) };
                let is_excluded = || excluded.iter().any(|(_, excluded)| *excluded == name);
                if is_folder && self.subfolders && !is_excluded() && name.matches('/').count() < MAX_DEPTH {
                    folders.push(name);
                } else if !is_folder && self.selects(&name) {
                    listing.offer(Stamp { name, ..file });
                }
            }
        }
        Ok(())
    }

    fn first(&self) -> Result<Option<Stamp>, Fault> {
        if self.first_file.is_empty() {
            return Ok(None);
        }
        let (path, name) = (join(&self.root, &self.first_file), self.first_file.clone());
        let found = self.call(move |session| session.stat(&path, &name)?.ok_or(Failure::Missing))?;
        let what = format!("The first file, {}, cannot be read", self.first_file);
        found.map(Some).map_err(|failure| Fault::Outage(failure.ending_run("REMOTE_DOWNLOAD_06", &what)))
    }

    fn path(&self, name: &str) -> String {
        join(&self.shown, name)
    }

    fn describe(&self, file: &Stamp) -> Result<Description, Fault> {
        let path = self.path(&file.name);
        let texts = [("remoteUri", self.url.as_str()), ("file", &path), ("filename", file.file_name())];
        let mut description = Description {
            attributes: texts.into_iter().map(|(name, text)| (name, text.into())).collect(),
            position_attribute: Some("offset"),
            info: Map::from_iter(texts.map(|(name, text)| (name, Value::from(text)))),
        };
        description.attributes.insert("mtime", file.modified.to_string().into());
        description.info.insert("size", Value::Long(file.size.cast_signed()));
        description.info.insert("mtime", Value::Long(file.modified));
        Ok(description)
    }

    fn fetch(&self, file: &Stamp, range: Range<u64>) -> Result<Bytes, Fault> {
        let (path, wanted) = (join(&self.root, &file.name), file.clone());
        match self.call(move |session| session.read(&path, &wanted, range.clone()))? {
            Ok(bytes) => Ok(bytes.into()),
            Err(Failure::Missing) => Err(Fault::Changed),
            Err(denied @ Failure::Denied) => Err(Fault::Unreadable(denied.blaming("").message)),
            Err(failure) => {
                Err(Fault::Outage(failure.ending_run(CANNOT_READ, &format!("{} cannot be read", file.name))))
            }
        }
    }

    fn has_to_tidy(&self, finished: &Finished) -> bool {
        *self.fate(finished) != Fate::Keep
    }

    fn tidy(&self, finished: &Finished) -> Result<(), StageError> {
        let (file, fate) = (finished.file.clone(), self.fate(finished).clone());
        let path = join(&self.root, &file.name);
        let outcome = self.server.call(&Waiter::until_halt(&self.server.context), move |session| match &fate {
            _ if session.stat(&path, &file.name)?.as_ref() != Some(&file) => Ok(()),
            Fate::Keep => Ok(()),
            Fate::MoveTo(folder) => session.rename(&path, &join(folder, &file.name)),
            Fate::Delete => session.delete(&path),
        })?;
        let what = format!("{} cannot be put away", finished.file.name);
        outcome.map_err(|failure| failure.ending_run("REMOTE_DOWNLOAD_08", &what))
    }
}

type Answer<T> = Result<Result<T, Failure>, Abandoned>;

impl Folder {
    fn call<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Session) -> Result<T, Failure> + Send + Sync + 'static,
    ) -> Answer<T> {
        self.server.call(&Waiter::until_stop(&self.server.context), work)
    }

    fn fate(&self, finished: &Finished) -> &Fate {
        if finished.is_unreadable { &self.unreadable } else { &self.read }
    }

    /// Each setting that moves files to somewhere in the folder that is read, with the path from there, shortest first.
    fn put_away_in(&self) -> Answer<Vec<(&'static str, String)>> {
        let (root, fates) = (self.root.clone(), [self.read.clone(), self.unreadable.clone()]);
        self.call(move |session| {
            let mut inside = Vec::new();
            for (field, fate) in ["archive_folder", "error_folder"].into_iter().zip(&fates) {
                let Fate::MoveTo(folder) = fate else { continue };
                if let Some((root, folder)) = session.real_path(&root)?.zip(session.real_path(folder)?)
                    && let Ok(path) = Path::new(&folder).strip_prefix(root)
                {
                    inside.push((field, path.to_string_lossy().into_owned()));
                }
            }
            inside.sort_by_key(|(_, path)| path.len());
            Ok(inside)
        })
    }
}

/// The server's paths have slashes whatever the engine's have. A slash at the start of `rest` means nothing.
pub fn join(start: &str, rest: &str) -> String {
    let parts = start.split('/').chain(rest.split('/')).filter(|part| !matches!(*part, "" | "."));
    let path = parts.collect::<Vec<_>>().join("/");
    format!("{}/{path}", if start.starts_with('/') { "" } else { "." })
}
