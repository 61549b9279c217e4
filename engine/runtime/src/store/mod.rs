//! A pipeline's state folder: its checkpoint, its error records, and a lock that keeps a second run out.

mod digest;
mod errors;
mod offsets;

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use indexmap::IndexMap;
use millrace_protocol::link::{Checkpoint, CheckpointPosition};
use millrace_protocol::{Counts, Outcome};
use millrace_stage::{Json, Permit, StageError};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use errors::{ERRORS_FOLDER, ErrorLog, each_stored_line};
pub use offsets::{checkpoint_from, offset_in, offset_of, state_file};

use crate::lock;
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
    /// The hub keeps them beside the checkpoint, and not in it.
    #[serde(default)]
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
    /// Whether it was taken by a job that can fail over.
    #[serde(default)]
    pub can_fail_over: bool,
    /// Which of the job's instances it belongs to.
    #[serde(default = "first_instance")]
    instance: u32,
    /// The checkpoints of the other instances that this engine has held.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    parked: BTreeMap<u32, Parked>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Parked {
    position: CheckpointPosition,
    snapshot: Snapshot,
    can_fail_over: bool,
}

fn first_instance() -> u32 {
    1
}

impl Default for Stored {
    fn default() -> Self {
        Self {
            format: FORMAT,
            position: CheckpointPosition::default(),
            snapshot: Snapshot::default(),
            error_log: Json::Null,
            tallies: Tallies::default(),
            can_fail_over: false,
            instance: first_instance(),
            parked: BTreeMap::new(),
        }
    }
}

impl Stored {
    /// What the hub should keep, unless nothing has been read yet.
    pub fn for_hub(&self) -> Option<Checkpoint> {
        self.snapshot.has_read.then_some(())?;
        let mut body = serde_json::to_value(&self.snapshot).ok()?;
        body.as_object_mut()?.remove("counts");
        Some(Checkpoint { position: self.position, body })
    }

    /// Puts this instance's checkpoint in place, and keeps the one that was there.
    pub fn of_instance(mut self, instance: u32) -> Self {
        let Self { position, snapshot, can_fail_over, .. } = self;
        self.parked.insert(self.instance, Parked { position, snapshot, can_fail_over });
        let instance = instance.max(first_instance());
        let Parked { position, snapshot, can_fail_over } = self.parked.remove(&instance).unwrap_or_default();
        Self { position, snapshot, can_fail_over, instance, ..self }
    }

    /// Takes the hub's checkpoint if it is the newer, and tells whether it was.
    pub fn catch_up(&mut self, offered: &Checkpoint) -> Result<bool, StageError> {
        let is_newer = offered.position > self.position;
        if is_newer {
            self.snapshot = Snapshot::deserialize(&offered.body).map_err(|_| {
                StageError::new(
                    "bad_checkpoint",
                    "This engine cannot read the job's checkpoint. Upgrade it, or reset the origin.",
                )
            })?;
            self.position = offered.position;
        }
        Ok(is_newer)
    }
}

pub struct Store {
    dir: PathBuf,
    permit: Permit,
    /// Held throughout a write, so that none lands after the folder has been released.
    lock: Mutex<Option<File>>,
}

impl Store {
    pub fn open(dir: &Path, permit: Permit) -> Result<Self, StageError> {
        let lock = fs::create_dir_all(dir)
            .and_then(|()| File::create(dir.join("lock")))
            .map_err(|error| trouble(dir, &error))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { dir: dir.to_owned(), permit, lock: Mutex::new(Some(lock)) }),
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
        let _writing = lock(&self.lock);
        self.permit.check()?;
        write_json(&self.dir.join(CHECKPOINT_FILE), stored)
    }

    /// Lets the next run in, although an abandoned thread may still hold this.
    pub fn release(&self) {
        lock(&self.lock).take();
    }
}

/// The last checkpoint. A run may be storing the next.
pub fn load(state_dir: &Path) -> Result<Stored, StageError> {
    let path = state_dir.join(CHECKPOINT_FILE);
    let Some(bytes) = read_if_there(&path)? else { return Ok(Stored::default()) };
    serde_json::from_slice(&bytes).ok().filter(|stored: &Stored| stored.format == FORMAT).ok_or_else(|| {
        let remedy = "Restore it, or delete it to read from the beginning.";
        StageError::new("bad_checkpoint", format!("{} is damaged or from a newer Millrace. {remedy}", path.display()))
    })
}

pub fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>, StageError> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(|error| trouble(path, &error)),
    }
}

/// The files of a folder that are named by a number and this extension, lowest first.
pub fn numbered_files(dir: &Path, extension: &str) -> Result<Vec<(u64, PathBuf)>, StageError> {
    let paths = fs::read_dir(dir).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let paths: Vec<PathBuf> = match paths {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.map_err(|error| trouble(dir, &error))?,
    };
    let numbered = |path: PathBuf| Some((path.file_stem()?.to_str()?.parse().ok()?, path));
    let wanted = paths.into_iter().filter(|path| path.extension().is_some_and(|own| own == extension));
    let mut files: Vec<_> = wanted.filter_map(numbered).collect();
    files.sort_unstable();
    Ok(files)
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
