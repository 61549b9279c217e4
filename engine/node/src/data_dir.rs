//! The engine's data folder: who the engine is, and a state folder for each job.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::EngineError;

pub struct DataDir {
    root: PathBuf,
    instance: String,
    _lock: File,
}

impl DataDir {
    pub fn open(root: &Path) -> Result<Self, EngineError> {
        Self::lock(root).map_err(|error| EngineError::DataDir { path: root.to_owned(), reason: error.to_string() })
    }

    fn lock(root: &Path) -> io::Result<Self> {
        let root = std::path::absolute(root)?;
        fs::create_dir_all(root.join("files"))?;
        let mut file = File::options().read(true).append(true).create(true).open(root.join("instance"))?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another engine is using it"),
            TryLockError::Error(error) => error,
        })?;
        let mut instance = String::new();
        file.read_to_string(&mut instance)?;
        if instance.is_empty() {
            instance = uuid::Uuid::new_v4().to_string();
            file.write_all(instance.as_bytes())?;
            file.sync_all()?;
        }
        Ok(Self { root, instance: instance.trim().to_owned(), _lock: file })
    }

    /// Stays the same across restarts, names and ports.
    pub fn instance(&self) -> &str {
        &self.instance
    }

    /// Where the relative paths of pipelines start.
    pub fn files(&self) -> PathBuf {
        self.root.join("files")
    }

    pub fn job(&self, id: &str) -> PathBuf {
        // The id comes over the network, so it is never trusted to be a plain name.
        let name: String = url::form_urlencoded::byte_serialize(id.as_bytes()).collect();
        self.root.join("jobs").join(name.replace('.', "%2E"))
    }
}
