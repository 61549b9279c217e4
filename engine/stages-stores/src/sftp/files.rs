//! What is asked of a server once the user is logged in. Everything here blocks.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use millrace_stage::{SettingError, StageError};
use ssh2::{ErrorCode, FileStat, Sftp};

use crate::reading::Stamp;

/// How libssh2 says that a folder has no more entries.
const END_OF_FOLDER: ErrorCode = ErrorCode::Session(-16);
const MAX_FOLDER_ENTRIES: usize = 1_000_000;

pub struct Session {
    /// The file that was last read, and where. libssh2 has asked for what follows already.
    open: Option<(String, u64, ssh2::File)>,
    sftp: Sftp,
    pub banner: String,
}

#[derive(Debug)]
pub enum Failure {
    Login(SettingError),
    /// The connection is of no more use.
    Lost(String),
    Missing,
    Denied,
    Refused(String),
}

pub struct Entry {
    pub file: Stamp,
    pub is_folder: bool,
}

impl Session {
    pub fn new(sftp: Sftp, banner: &str) -> Self {
        Self { open: None, sftp, banner: banner.trim_start_matches("SSH-2.0-").to_owned() }
    }

    /// Plain files and folders. Links are left out, and so are names that no path could be made of.
    pub fn entries(&mut self, folder: &str) -> Result<Vec<Entry>, Failure> {
        let (mut handle, mut entries) = (self.sftp.opendir(Path::new(folder))?, Vec::new());
        while entries.len() <= MAX_FOLDER_ENTRIES {
            let (name, stat) = match handle.readdir() {
                Err(error) if error.code() == END_OF_FOLDER => return Ok(entries),
                entry => entry?,
            };
            let name = name.to_str().filter(|name| is_plain(name) && (stat.is_file() || stat.is_dir()));
            entries.extend(name.map(|name| Entry { file: stamp(name, &stat), is_folder: stat.is_dir() }));
        }
        Err(Failure::Refused(format!("a folder has over {MAX_FOLDER_ENTRIES} entries")))
    }

    pub fn try_folder(&self, folder: &str) -> Result<(), Failure> {
        Ok(self.sftp.opendir(Path::new(folder)).map(drop)?)
    }

    /// The path without links and dots, if there is anything there.
    pub fn real_path(&self, path: &str) -> Result<Option<String>, Failure> {
        let real = absent_or(self.sftp.realpath(Path::new(path)))?;
        Ok(real.map(|real| real.to_string_lossy().into_owned()))
    }

    /// The stamp has this `name`.
    pub fn stat(&self, path: &str, name: &str) -> Result<Option<Stamp>, Failure> {
        Ok(absent_or(self.sftp.stat(Path::new(path)))?.map(|stat| stamp(name, &stat)))
    }

    /// Fails as for a missing file if it is another version by now.
    pub fn read(&mut self, path: &str, file: &Stamp, range: Range<u64>) -> Result<Vec<u8>, Failure> {
        let lost = |error: std::io::Error| Failure::Lost(error.to_string());
        let mut handle = match self.open.take() {
            Some((open, position, handle)) if open == path && position == range.start => handle,
            _ => {
                let mut handle = self.sftp.open(Path::new(path))?;
                handle.seek(SeekFrom::Start(range.start)).map_err(lost)?;
                handle
            }
        };
        let mut bytes = Vec::with_capacity((range.end - range.start) as usize);
        Read::by_ref(&mut handle).take(range.end - range.start).read_to_end(&mut bytes).map_err(lost)?;
        if self.stat(path, &file.name)?.as_ref() != Some(file) {
            return Err(Failure::Missing);
        }
        self.open = (range.end < file.size).then(|| (path.to_owned(), range.end, handle));
        Ok(bytes)
    }

    pub fn delete(&self, path: &str) -> Result<(), Failure> {
        Ok(self.sftp.unlink(Path::new(path))?)
    }

    /// Makes the folders on the way. If the name is taken, the file gets a number after it.
    pub fn rename(&self, path: &str, to: &str) -> Result<(), Failure> {
        for (end, _) in to.match_indices('/').filter(|(end, _)| *end > 0) {
            if self.stat(&to[..end], "")?.is_none() {
                self.sftp.mkdir(Path::new(&to[..end]), 0o777)?;
            }
        }
        let (mut free, mut number) = (to.to_owned(), 0);
        while self.stat(&free, "")?.is_some() {
            number += 1;
            free = format!("{to}.{number}");
        }
        Ok(self.sftp.rename(Path::new(path), Path::new(&free), None)?)
    }
}

/// Whether it can be one part of a path that only leads down.
pub fn is_plain(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\0'])
}

fn stamp(name: &str, stat: &FileStat) -> Stamp {
    let modified = stat.mtime.unwrap_or(0).cast_signed().saturating_mul(1000);
    Stamp { name: name.to_owned(), modified, size: stat.size.unwrap_or(0), tag: String::new() }
}

fn absent_or<T>(outcome: Result<T, ssh2::Error>) -> Result<Option<T>, Failure> {
    match outcome.map_err(Failure::from) {
        Err(Failure::Missing) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl From<ssh2::Error> for Failure {
    fn from(error: ssh2::Error) -> Self {
        // The protocol's status codes.
        match error.code() {
            ErrorCode::SFTP(2 | 10) => Self::Missing,
            ErrorCode::SFTP(3) => Self::Denied,
            ErrorCode::SFTP(6 | 7) | ErrorCode::Session(_) => Self::Lost(error.message().to_owned()),
            ErrorCode::SFTP(_) => Self::Refused(error.message().to_owned()),
        }
    }
}

impl Failure {
    /// Against the connection's setting that is at fault, or else against `field`.
    pub fn blaming(self, field: &str) -> SettingError {
        let (field, message) = match self {
            Self::Login(error) => return error,
            Self::Lost(cause) => ("url", format!("The connection to the SFTP server was lost: {cause}.")),
            Self::Missing => (field, "The server has no such file or folder.".to_owned()),
            Self::Denied => (field, "The server denies the user access.".to_owned()),
            Self::Refused(cause) => (field, format!("The server refuses: {cause}.")),
        };
        SettingError::new(field, message).with_code("REMOTE_09")
    }

    /// `what` could not be done.
    pub fn ending_run(self, code: &'static str, what: &str) -> StageError {
        StageError::new(code, format!("{what}. {}", self.blaming("").message))
    }
}
