//! The engine's data folder: who the engine is, and a state folder for each job.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use millrace_model::PRIVATE_MARK;
use millrace_protocol::link::Assignment;

use crate::EngineError;

/// In a job's folder: the assignment of a run that has not closed its files, which is all that is needed to close them.
const UNSETTLED_FILE: &str = "unsettled.json";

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
        fs::write(root.join(PRIVATE_MARK), "")?;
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

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the relative paths of pipelines start.
    pub fn files(&self) -> PathBuf {
        self.root.join("files")
    }

    pub fn libraries(&self) -> PathBuf {
        self.root.join("libraries")
    }

    pub fn job(&self, id: &str) -> PathBuf {
        // The id comes over the network, so it is never trusted to be a plain name.
        let name: String = url::form_urlencoded::byte_serialize(id.as_bytes()).collect();
        self.root.join("jobs").join(name.replace('.', "%2E"))
    }

    /// The ids of those that have a folder.
    pub fn jobs(&self) -> Vec<String> {
        let names = fs::read_dir(self.root.join("jobs")).into_iter().flatten().flatten().map(|entry| entry.file_name());
        names.filter_map(|name| Some(url::form_urlencoded::parse(name.as_encoded_bytes()).next()?.0.into())).collect()
    }

    pub fn unsettled_jobs(&self) -> Vec<String> {
        self.jobs().into_iter().filter(|job| self.is_unsettled(job)).collect()
    }

    pub fn is_unsettled(&self, job: &str) -> bool {
        self.job(job).join(UNSETTLED_FILE).exists()
    }

    pub fn unsettled(&self, job: &str) -> io::Result<Option<Assignment>> {
        let bytes = if_there(fs::read(self.job(job).join(UNSETTLED_FILE)))?;
        Ok(bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
    }

    pub fn note_unsettled(&self, assignment: &Assignment) -> io::Result<()> {
        let folder = self.job(&assignment.job);
        let draft = folder.join(UNSETTLED_FILE).with_extension("new");
        fs::create_dir_all(&folder)?;
        fs::write(&draft, serde_json::to_vec(assignment)?)?;
        fs::rename(draft, folder.join(UNSETTLED_FILE))
    }

    pub fn note_settled(&self, job: &str) -> io::Result<()> {
        if_there(fs::remove_file(self.job(job).join(UNSETTLED_FILE))).map(drop)
    }

    pub fn remove(&self, job: &str) -> io::Result<()> {
        // The folder of an empty id would be that of all jobs.
        if job.is_empty() { Ok(()) } else { if_there(fs::remove_dir_all(self.job(job))).map(drop) }
    }
}

fn if_there<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
