//! Keeps the open window on the engine, in step with checkpoints. Its groups quote records, so a checkpoint names its
//! file, and holds a copy for the next engine only where the courier takes one.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use millrace_stage::{Contents, Context, Json, Prepared, StageError, json};
use uuid::Uuid;

use super::windows::Window;

const EXTENSION: &str = "window";

pub struct Shelf {
    context: Context,
    contents: Contents,
    /// Names the file of the latest checkpoint.
    current: Option<Uuid>,
    parcel: Json,
}

impl Shelf {
    pub fn new(context: &Context, contents: Contents) -> Self {
        Self { context: context.clone(), contents, current: None, parcel: Json::Null }
    }

    /// The window is empty if the checkpoint was taken on another engine, and could not bring it along.
    pub fn restore(&mut self, state: Option<&Json>) -> Result<Window, StageError> {
        self.current = state.and_then(|state| state["window"].as_str()?.parse().ok());
        let bytes = match self.file().map(fs::read) {
            Some(Err(error)) if error.kind() == ErrorKind::NotFound => {
                self.context.courier.as_ref().zip(state).and_then(|(courier, state)| courier.unpack(&state["parcel"]))
            }
            read => read.transpose().map_err(fault)?,
        };
        if bytes.is_none() && self.current.is_some() {
            self.context.log.warn("The totals of the open window stayed on the last engine, so it starts empty.");
        }
        bytes.map_or(Ok(Window::default()), |bytes| {
            serde_json::from_slice(&bytes).map_err(|_| fault("their file is damaged"))
        })
    }

    pub fn prepare(&mut self, window: &Window, has_changed: bool) -> Result<Prepared, StageError> {
        let mut prepared = Prepared::default();
        if has_changed {
            self.current = window.end().map(|_| Uuid::new_v4());
        }
        if let Some(path) = self.file().filter(|_| has_changed) {
            let (folder, bytes) = (self.context.private_dir.clone(), serde_json::to_vec(window).map_err(fault)?);
            // A run that closes has no window left.
            self.parcel =
                self.context.courier_for(false).map_or(Json::Null, |courier| courier.pack(&bytes, self.contents));
            let write = move || -> io::Result<()> {
                fs::create_dir_all(&folder)?;
                let mut file = File::create(path)?;
                file.write_all(&bytes)?;
                file.sync_all()?;
                File::open(folder)?.sync_all()
            };
            prepared.flush = Some(Box::new(|| write().map_err(fault)));
        }
        prepared.state =
            self.current.map_or(Json::Null, |name| json!({"window": name.to_string(), "parcel": self.parcel}));
        Ok(prepared)
    }

    /// Removes the files of all other checkpoints.
    pub fn commit(&self) -> Result<(), StageError> {
        let files = fs::read_dir(&self.context.private_dir).into_iter().flatten().flatten().map(|entry| entry.path());
        let ours = files.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        ours.filter(|path| Some(path) != self.file().as_ref()).try_for_each(fs::remove_file).map_err(fault)
    }

    fn file(&self) -> Option<PathBuf> {
        self.current.map(|name| self.context.private_dir.join(format!("{name}.{EXTENSION}")))
    }
}

fn fault(cause: impl Display) -> StageError {
    let remedy = "Check the disk of the engine's data folder, or reset the origin to start afresh.";
    StageError::new("AGGREGATOR_02", format!("The totals of the open window cannot be kept: {cause}. {remedy}"))
}
