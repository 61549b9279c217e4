//! Keeps the open window on the engine, in step with checkpoints. Its groups quote records, so a checkpoint only names its file.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use millrace_stage::{Json, Prepared, StageError, json};
use uuid::Uuid;

use super::windows::Window;

const EXTENSION: &str = "window";

pub struct Shelf {
    folder: PathBuf,
    /// Names the file of the latest checkpoint.
    current: Option<Uuid>,
}

impl Shelf {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, current: None }
    }

    /// The window is empty if the checkpoint was taken on another engine.
    pub fn restore(&mut self, state: Option<&Json>) -> Result<Window, StageError> {
        self.current = state.and_then(|state| state["window"].as_str()?.parse().ok());
        match self.file().map(fs::read) {
            None => Ok(Window::default()),
            Some(Err(error)) if error.kind() == ErrorKind::NotFound => Ok(Window::default()),
            Some(read) => serde_json::from_slice(&read.map_err(fault)?).map_err(|_| fault("their file is damaged")),
        }
    }

    pub fn prepare(&mut self, window: &Window, has_changed: bool) -> Result<Prepared, StageError> {
        let mut prepared = Prepared::default();
        if has_changed {
            self.current = window.end().map(|_| Uuid::new_v4());
        }
        if let Some(path) = self.file().filter(|_| has_changed) {
            let (folder, bytes) = (self.folder.clone(), serde_json::to_vec(window).map_err(fault)?);
            let write = move || -> io::Result<()> {
                fs::create_dir_all(&folder)?;
                let mut file = File::create(path)?;
                file.write_all(&bytes)?;
                file.sync_all()?;
                File::open(folder)?.sync_all()
            };
            prepared.flush = Some(Box::new(|| write().map_err(fault)));
        }
        prepared.state = self.current.map_or(Json::Null, |name| json!({"window": name.to_string()}));
        Ok(prepared)
    }

    /// Removes the files of all other checkpoints.
    pub fn commit(&self) -> Result<(), StageError> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let ours = files.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        ours.filter(|path| Some(path) != self.file().as_ref()).try_for_each(fs::remove_file).map_err(fault)
    }

    fn file(&self) -> Option<PathBuf> {
        self.current.map(|name| self.folder.join(format!("{name}.{EXTENSION}")))
    }
}

fn fault(cause: impl Display) -> StageError {
    let remedy = "Check the disk of the engine's data folder, or reset the origin to start afresh.";
    StageError::new("AGGREGATOR_02", format!("The totals of the open window cannot be kept: {cause}. {remedy}"))
}
