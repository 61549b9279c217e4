//! The hub's folder, whose files only their owner may read.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use crate::StartError;

#[derive(Clone)]
pub struct DataDir(PathBuf);

impl DataDir {
    pub fn create(path: PathBuf) -> Result<Self, StartError> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        match builder.recursive(true).create(&path) {
            Ok(()) => Ok(Self(path)),
            Err(cause) => Err(StartError::DataDir { path, cause }),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// The file's text without the space around it, if there is such a file.
    pub fn read(&self, name: &str) -> Result<Option<String>, StartError> {
        match fs::read(self.path(name)) {
            Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).trim().to_owned())),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(self.blame(name, cause)),
        }
    }

    /// Replaces the file with one line, in one step and with mode 600.
    pub fn write(&self, name: &str, line: &str) -> Result<(), StartError> {
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            writeln!(file, "{line}")?;
            file.as_file().sync_all()?;
            file.persist(self.path(name))?;
            #[cfg(unix)]
            fs::File::open(&self.0)?.sync_all()?;
            Ok(())
        };
        write().map_err(|cause| self.blame(name, cause))
    }

    /// Creates an empty file with mode 600, unless the file exists.
    pub fn touch(&self, name: &str) -> Result<(), StartError> {
        let mut options = fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        match options.write(true).create_new(true).open(self.path(name)) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(self.blame(name, cause)),
            _ => Ok(()),
        }
    }

    pub fn remove(&self, name: &str) -> Result<(), StartError> {
        match fs::remove_file(self.path(name)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(self.blame(name, cause)),
            _ => Ok(()),
        }
    }

    fn blame(&self, name: &str, cause: io::Error) -> StartError {
        StartError::DataDir { path: self.path(name), cause }
    }
}
