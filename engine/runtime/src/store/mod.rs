//! A pipeline's state folder: its checkpoint, its error records, and a lock that keeps a second run out.

mod errors;

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use millrace_protocol::link::{Checkpoint, CheckpointPosition};
use millrace_protocol::{Counts, Outcome};
use millrace_stage::{Json, StageError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use errors::{ERRORS_FOLDER, ErrorLog, recent_errors};

use crate::rules::Tallies;

const FORMAT: u32 = 1;
const CHECKPOINT_FILE: &str = "checkpoint.json";

/// Everything that a run needs in order to go on from where another left off.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub offset: Option<Offset>,
    /// Stays true when a stage resets the offset, so that the hub learns of that.
    pub has_read: bool,
    /// By stage id.
    pub states: IndexMap<String, Json>,
    /// The run that the counts and the outcome belong to.
    pub run: String,
    pub counts: Counts,
    /// Set once the run has finished or failed, so that a restarted engine does not run it again.
    pub outcome: Option<Outcome>,
    /// Whether the stages were closed.
    pub closed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Offset {
    pub origin_type: String,
    pub value: Json,
}

/// The content of the checkpoint file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stored {
    format: u32,
    pub position: CheckpointPosition,
    pub snapshot: Snapshot,
    /// The error log stays on this engine, so its state is not part of the snapshot.
    pub error_log: Json,
    /// So does what rules have found, which quotes records.
    #[serde(default)]
    pub tallies: Tallies,
}

impl Default for Stored {
    fn default() -> Self {
        Self {
            format: FORMAT,
            position: CheckpointPosition::default(),
            snapshot: Snapshot::default(),
            error_log: Json::Null,
            tallies: Tallies::default(),
        }
    }
}

impl Stored {
    /// What the hub should keep, unless nothing has been read yet.
    pub fn for_hub(&self) -> Option<Checkpoint> {
        self.snapshot.has_read.then_some(())?;
        Some(Checkpoint { position: self.position, body: serde_json::to_value(&self.snapshot).ok()? })
    }

    /// Takes the hub's checkpoint if it is the newer.
    pub fn catch_up(&mut self, offered: &Checkpoint) -> Result<(), StageError> {
        if offered.position > self.position {
            self.snapshot = Snapshot::deserialize(&offered.body).map_err(|_| {
                StageError::new(
                    "bad_checkpoint",
                    "This engine cannot read the job's checkpoint. Upgrade it, or reset the origin.",
                )
            })?;
            self.position = offered.position;
        }
        Ok(())
    }
}

pub struct Store {
    dir: PathBuf,
    _lock: File,
}

impl Store {
    pub fn open(dir: &Path) -> Result<Self, StageError> {
        let lock = fs::create_dir_all(dir)
            .and_then(|()| File::create(dir.join("lock")))
            .map_err(|error| trouble(dir, &error))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { dir: dir.to_owned(), _lock: lock }),
            Err(TryLockError::Error(error)) => Err(trouble(dir, &error)),
            Err(TryLockError::WouldBlock) => Err(StageError::new(
                "state_in_use",
                format!("Another run is using the state folder {}. Stop it, or use another folder.", dir.display()),
            )),
        }
    }

    pub fn load(&self) -> Result<Stored, StageError> {
        load(&self.dir)
    }

    pub fn save(&self, stored: &Stored) -> Result<(), StageError> {
        write_json(&self.dir.join(CHECKPOINT_FILE), stored)
    }
}

/// The last checkpoint. A run may be storing the next.
pub fn load(state_dir: &Path) -> Result<Stored, StageError> {
    let path = state_dir.join(CHECKPOINT_FILE);
    let bytes = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Stored::default()),
        other => other.map_err(|error| trouble(&path, &error))?,
    };
    serde_json::from_slice(&bytes).ok().filter(|stored: &Stored| stored.format == FORMAT).ok_or_else(|| {
        let remedy = "Restore it, or delete it to read from the beginning.";
        StageError::new("bad_checkpoint", format!("{} is damaged or from a newer Millrace. {remedy}", path.display()))
    })
}

/// For a file that no run depends on.
pub fn read_or_default<T: DeserializeOwned + Default>(path: &Path) -> T {
    fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).unwrap_or_else(|error| {
        if error.kind() != io::ErrorKind::NotFound {
            tracing::warn!(path = %path.display(), %error, "a file cannot be read, and is taken to be empty");
        }
        T::default()
    })
}

pub fn write_json(path: &Path, content: &impl Serialize) -> Result<(), StageError> {
    write(path, &serde_json::to_vec(content).map_err(|error| trouble(path, &error.into()))?)
}

/// Atomic and durable.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), StageError> {
    let draft = path.with_extension("new");
    let write = || {
        let mut file = File::create(&draft)?;
        file.write_all(bytes)?;
        file.sync_data()?;
        fs::rename(&draft, path)?;
        path.parent().map_or(Ok(()), sync_folder)
    };
    write().map_err(|error| trouble(path, &error))
}

/// Whether a run in this state folder would resume.
pub fn has_checkpoint(state_dir: &Path) -> bool {
    state_dir.join(CHECKPOINT_FILE).exists()
}

/// Makes a new or renamed entry durable. Only Unix needs, or allows, this.
fn sync_folder(dir: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(dir)?.sync_all() } else { Ok(()) }
}

pub fn trouble(path: &Path, error: &io::Error) -> StageError {
    let remedy = "Check the folder's permissions and free space.";
    StageError::new("state_io", format!("Cannot keep the pipeline's state in {}: {error}. {remedy}", path.display()))
}
