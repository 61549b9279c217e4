//! Runs of local pipelines. One that the engine's end cuts short goes on from its checkpoint when the engine is back.

mod chart;
mod job;
mod journal;
mod task;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use millrace_model::{Pipeline, validate};
use millrace_protocol::{JobAction, StartDraftRun};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::job::{document, history, job, metrics, queries, summaries};
use self::journal::Journal;
use self::task::Going;
use super::{pipelines, views};
use crate::api::Refusal;
use crate::supervisor::state_of;
use crate::{Engine, lock};

const IS_GOING: &str = "This pipeline is running. Stop it first.";

#[derive(Default)]
pub struct Runs {
    /// By pipeline id, those that have been asked about.
    tracks: Mutex<HashMap<String, Arc<Mutex<Track>>>>,
    /// Stops them all, to be resumed.
    leaving: CancellationToken,
    tasks: TaskTracker,
}

/// All that is known of one pipeline's runs.
struct Track {
    journal: Journal,
    going: Option<Going>,
    samples: chart::Samples,
}

impl Runs {
    /// Closes their files, and leaves them unfinished.
    pub async fn pause_all(&self) {
        self.leaving.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    pub fn going_ids(&self) -> Vec<String> {
        let tracks = lock(&self.tracks).clone();
        tracks.into_iter().filter(|(_, track)| lock(track).going.is_some()).map(|(id, _)| id).collect()
    }

    /// The documents of those that are going, by id.
    pub fn going(&self) -> HashMap<String, Pipeline> {
        let tracks = lock(&self.tracks).clone();
        let running = |track: &Track| track.going.as_ref().and_then(|_| track.journal.document.clone());
        tracks.into_iter().filter_map(|(id, track)| Some((id, running(&lock(&track))?))).collect()
    }

    pub(super) fn forget(&self, id: &str) -> Result<(), Refusal> {
        let mut tracks = lock(&self.tracks);
        if tracks.get(id).is_some_and(|track| lock(track).going.is_some()) {
            return Err(Refusal::conflict(IS_GOING));
        }
        tracks.remove(id);
        Ok(())
    }
}

/// It blocks. A run stays within reach even if its pipeline's file has gone.
fn track(engine: &Engine, id: &str) -> Result<Arc<Mutex<Track>>, Refusal> {
    if let Some(known) = lock(&engine.home.runs.tracks).get(id) {
        return Ok(known.clone());
    }
    pipelines::own(engine, id)?;
    load(engine, id)
}

fn load(engine: &Engine, id: &str) -> Result<Arc<Mutex<Track>>, Refusal> {
    let journal = Journal::load(&engine.home.state_of(id))?;
    let track = Track { journal, going: None, samples: chart::Samples::default() };
    Ok(lock(&engine.home.runs.tracks).entry(id.to_owned()).or_insert(Arc::new(Mutex::new(track))).clone())
}

/// Where its checkpoint, error records and snapshots are. It blocks.
pub fn state_dir(engine: &Engine, id: &str) -> Result<PathBuf, Refusal> {
    match views::controlled(engine, id)? {
        Some(run) => Ok(engine.data_dir.job(&run.job)),
        None => track(engine, id).map(|_| task::state_dir(engine, id)),
    }
}

/// A text that differs whenever its latest run is in another state. It is cheap, and reads no file.
pub fn mark(engine: &Engine, id: &str) -> Option<String> {
    if let Ok(Some(run)) = views::controlled(engine, id) {
        return Some(format!("{:?} {}", run.state(), run.is_stopping()));
    }
    let shared = lock(&engine.home.runs.tracks).get(id)?.clone();
    let Track { journal, going, .. } = &*lock(&shared);
    let state = going.as_ref().map(|going| state_of(&going.progress.borrow()));
    Some(format!("{} {state:?} {:?}", journal.runs.first()?.run.number, journal.stop_asked_at))
}

/// Runs the pipeline as its file has it now. It blocks.
pub fn start(engine: &Arc<Engine>, id: &str, request: StartDraftRun, user: String) -> Result<(), Refusal> {
    let (home, driver) = (&engine.home, engine.driver());
    let _turn = lock(&home.editing);
    let filed = pipelines::own(engine, id)?;
    filed.check_revision(request.revision)?;
    let written = filed.readable()?;
    let mut document = Pipeline::clone(&written).without_tests();
    document.set_parameters(&request.parameters).map_err(|unknown| {
        Refusal::bad_request(
            &format!("parameters.{}", unknown.name),
            format!("These values cannot be used: {unknown}."),
        )
    })?;
    let document = home.vault.seal(document, driver.catalog())?;
    Refusal::unless_valid(validate(&document, driver.catalog()), &document.name, "started")?;
    let version = home.history(id)?.filter(|history| !home.has_changed(&filed, history)).map(|it| it.base.number);

    let shared = track(engine, id)?;
    let mut track = lock(&shared);
    if track.going.is_some() {
        return Err(Refusal::conflict(IS_GOING));
    }
    track.journal.change(|journal| {
        journal.begin(engine, document, version, &request, user);
        journal.written = Some(Pipeline::clone(&written).without_tests());
    })?;
    track.samples = chart::Samples::default();
    track.going = Some(task::spawn(engine, id, &shared));
    Ok(())
}

/// It blocks.
pub fn act(engine: &Engine, id: &str, action: JobAction, user: &str) -> Result<(), Refusal> {
    if let Some(run) = views::controlled(engine, id)?.filter(|_| action == JobAction::Stop) {
        run.stop_for(user);
        return Ok(());
    }
    let shared = track(engine, id)?;
    let Track { journal, going, .. } = &mut *lock(&shared);
    match (action, going) {
        (JobAction::Stop | JobAction::ForceStop, None) => Ok(()),
        (JobAction::Stop | JobAction::ForceStop, Some(going)) => {
            // A full disk must not keep a run from being stopped.
            let noted = journal.change(|journal| journal.ask_to_stop(user));
            going.stop(action == JobAction::ForceStop);
            Ok(noted?)
        }
        (JobAction::ResetOrigin, None) => Ok(journal.change(|journal| journal.generation += 1)?),
        (JobAction::ResetOrigin, Some(_)) => Err(Refusal::conflict(IS_GOING)),
        _ => Err(Refusal::bad_request("action", "A local pipeline can be stopped, forced to stop, or reset.")),
    }
}

/// It blocks. It must be called before any request is served, so that no run is started twice.
pub fn resume_all(engine: &Arc<Engine>) {
    let folders = std::fs::read_dir(&engine.home.state).into_iter().flatten().flatten();
    for id in folders.filter_map(|folder| folder.file_name().into_string().ok()) {
        match load(engine, &id) {
            Ok(shared) if lock(&shared).journal.is_unfinished() => {
                let mut track = lock(&shared);
                track.going = Some(task::spawn(engine, &id, &shared));
            }
            Ok(_) => {}
            Err(refusal) => tracing::warn!(detail = refusal.message(), "a local pipeline's runs cannot be read"),
        }
    }
}
