//! Snapshots: single batches of a live run, stage by stage, kept in its state folder.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use millrace_model::Pipeline;
use millrace_protocol::{
    DEFAULT_PREVIEW_RECORDS, MAX_PREVIEW_RECORDS, MAX_SNAPSHOT_BYTES, MAX_SNAPSHOT_NAME_CHARS, MAX_SNAPSHOTS,
    NewSnapshot, Preview, Snapshot, SnapshotInfo,
};
use millrace_stage::StageError;
use serde::{Deserialize, Serialize};

use super::WatchError;
use crate::batch::{Batch, ORIGIN};
use crate::fault::Fault;
use crate::plan::Node;
use crate::tap::{self, Tap};
use crate::{lock, now, store};

const FOLDER: &str = "snapshots";
const INDEX_FILE: &str = "index.json";

pub struct Snapshots {
    dir: PathBuf,
    /// All that a run looks at while no snapshot is asked for.
    is_wanted: AtomicBool,
    shelf: Mutex<Shelf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Shelf {
    last_number: u64,
    /// Oldest first.
    infos: Vec<SnapshotInfo>,
    /// That of the live run, if there is one.
    #[serde(skip)]
    document: Option<Arc<Pipeline>>,
    /// The ids of the pending snapshots that have a batch on its way.
    #[serde(skip)]
    claimed: Vec<String>,
}

/// A batch's claim on a pending snapshot. If it is dropped unfinished, a later batch can take it.
pub struct Capture {
    snapshots: Arc<Snapshots>,
    id: String,
    document: Arc<Pipeline>,
    pub records: usize,
}

/// While it lives, snapshots can be asked for. Those still pending at its end fail.
pub struct Live(Arc<Snapshots>);

impl Snapshots {
    pub(super) fn load(state_dir: &Path) -> Self {
        let dir = state_dir.join(FOLDER);
        let mut shelf: Shelf = store::read_or_default(&dir.join(INDEX_FILE));
        shelf.fail_pending("The engine stopped before the next batch came.");
        Self { dir, is_wanted: AtomicBool::new(false), shelf: Mutex::new(shelf) }
    }

    /// Asks the live run for its next batch that has records.
    pub fn request(&self, request: &NewSnapshot, user: &str) -> Result<SnapshotInfo, WatchError> {
        let (name, records) = (request.name.trim(), request.records.unwrap_or(DEFAULT_PREVIEW_RECORDS));
        if !(1..=MAX_PREVIEW_RECORDS).contains(&records) {
            let message = format!("A snapshot holds from 1 to {MAX_PREVIEW_RECORDS} records.");
            return Err(WatchError::BadRequest { field: "records", message });
        }
        if name.chars().count() > MAX_SNAPSHOT_NAME_CHARS {
            let message = format!("A snapshot's name has {MAX_SNAPSHOT_NAME_CHARS} characters at most.");
            return Err(WatchError::BadRequest { field: "name", message });
        }
        let mut shelf = lock(&self.shelf);
        if shelf.document.is_none() {
            let message = "The job is not running on this engine. Start it, and then capture a snapshot.".to_owned();
            return Err(WatchError::Conflict { code: "not_running", message });
        }
        if shelf.infos.len() >= MAX_SNAPSHOTS {
            let message = format!("An engine keeps {MAX_SNAPSHOTS} snapshots of a job. Delete one first.");
            return Err(WatchError::Conflict { code: "too_many_snapshots", message });
        }
        shelf.last_number += 1;
        let id = shelf.last_number.to_string();
        let name = if name.is_empty() { format!("Snapshot {id}") } else { name.to_owned() };
        let user = user.to_owned();
        let info = SnapshotInfo { id, name, requested_at: now(), captured_at: None, user, records, failure: None };
        shelf.infos.push(info.clone());
        self.save(&shelf).inspect_err(|_| drop(shelf.infos.pop()))?;
        self.is_wanted.store(true, Ordering::Relaxed);
        Ok(info)
    }

    /// Newest first.
    pub fn list(&self) -> Vec<SnapshotInfo> {
        lock(&self.shelf).infos.iter().rev().cloned().collect()
    }

    pub fn get(&self, id: &str) -> Result<Snapshot, WatchError> {
        let info = {
            let shelf = lock(&self.shelf);
            shelf.infos[shelf.position(id)?].clone()
        };
        if info.captured_at.is_none() {
            let waiting = || "The snapshot still waits for the job's next batch.".to_owned();
            return Err(WatchError::Conflict { code: "not_captured", message: info.failure.unwrap_or_else(waiting) });
        }
        let path = self.file(id);
        let read = fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        let (document, preview) = read.map_err(|error| store::trouble(&path, &error))?;
        Ok(Snapshot { info, document, preview })
    }

    pub fn delete(&self, id: &str) -> Result<(), WatchError> {
        let mut shelf = lock(&self.shelf);
        let (at, path) = (shelf.position(id)?, self.file(id));
        if let Some(error) = fs::remove_file(&path).err().filter(|error| error.kind() != ErrorKind::NotFound) {
            return Err(store::trouble(&path, &error).into());
        }
        shelf.infos.remove(at);
        Ok(self.save(&shelf)?)
    }

    pub(crate) fn go_live(self: &Arc<Self>, document: Pipeline) -> Live {
        lock(&self.shelf).document = Some(Arc::new(document));
        Live(self.clone())
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.is_wanted.load(Ordering::Relaxed)
    }

    /// The oldest pending snapshot that no batch has claimed.
    pub(crate) fn claim(self: &Arc<Self>) -> Option<Capture> {
        let mut shelf = lock(&self.shelf);
        let next = shelf.infos.iter().find(|info| info.is_pending() && !shelf.claimed.contains(&info.id));
        self.is_wanted.store(next.is_some(), Ordering::Relaxed);
        let (id, records, document) = (next?.id.clone(), next?.records as usize, shelf.document.clone()?);
        shelf.claimed.push(id.clone());
        Some(Capture { snapshots: self.clone(), id, document, records })
    }

    /// Only for an id that the shelf has, as any other may come from the network.
    fn file(&self, id: &str) -> PathBuf {
        self.dir.join(format!("{id}.json"))
    }

    fn save(&self, shelf: &Shelf) -> Result<(), StageError> {
        fs::create_dir_all(&self.dir).map_err(|error| store::trouble(&self.dir, &error))?;
        store::write_json(&self.dir.join(INDEX_FILE), shelf)
    }

    fn save_or_warn(&self, shelf: &Shelf) {
        if let Err(error) = self.save(shelf) {
            tracing::warn!(%error, "the list of snapshots could not be stored");
        }
    }
}

impl Shelf {
    fn position(&self, id: &str) -> Result<usize, WatchError> {
        let missing = || WatchError::NotFound("This engine has no such snapshot. It may have been deleted.".to_owned());
        self.infos.iter().position(|info| info.id == id).ok_or_else(missing)
    }

    /// Tells whether there were any.
    fn fail_pending(&mut self, reason: &str) -> bool {
        let pending = self.infos.iter_mut().filter(|info| info.is_pending());
        pending.fold(false, |_, info| info.failure.replace(reason.to_owned()).is_none())
    }
}

impl Capture {
    /// Stores a batch that has been through all stages, or as far as a fault let it. The run goes on either way.
    pub(crate) fn finish(self, nodes: &[Node], batch: &Batch, fault: Option<&Fault>) {
        let content = self.content(nodes, batch, fault);
        let mut shelf = lock(&self.snapshots.shelf);
        let Some(info) = shelf.infos.iter_mut().find(|info| info.id == self.id && info.is_pending()) else { return };
        let write =
            |bytes: Vec<u8>| store::write(&self.snapshots.file(&self.id), &bytes).map_err(|error| error.message);
        match content.and_then(write) {
            Ok(()) => (info.captured_at, info.records) = (Some(now()), batch.counts[ORIGIN].input as u32),
            Err(reason) => info.failure = Some(reason),
        }
        self.snapshots.save_or_warn(&shelf);
    }

    fn content(&self, nodes: &[Node], batch: &Batch, fault: Option<&Fault>) -> Result<Vec<u8>, String> {
        let too_large =
            || format!("The snapshot would take over {} MiB. Ask for fewer records.", MAX_SNAPSHOT_BYTES >> 20);
        if batch.tap.as_ref().is_some_and(Tap::has_overflowed) {
            return Err(too_large());
        }
        let mut preview = Preview::default();
        tap::describe(nodes, batch, &mut preview);
        fault.into_iter().for_each(|fault| tap::describe_fault(fault, &mut preview));
        let bytes = serde_json::to_vec(&(&*self.document, preview)).map_err(|error| error.to_string())?;
        if bytes.len() > MAX_SNAPSHOT_BYTES { Err(too_large()) } else { Ok(bytes) }
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        let mut shelf = lock(&self.snapshots.shelf);
        shelf.claimed.retain(|id| *id != self.id);
        self.snapshots.is_wanted.store(shelf.infos.iter().any(SnapshotInfo::is_pending), Ordering::Relaxed);
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let mut shelf = lock(&self.0.shelf);
        shelf.document = None;
        if shelf.fail_pending("The run ended before its next batch came.") {
            self.0.save_or_warn(&shelf);
        }
    }
}
