//! `millrace library`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use millrace_protocol::ticket::{Grant, Ticket};
use millrace_protocol::{LibraryChange, MAX_UPLOAD_BYTES, StageLibrary};
use reqwest::Method;

use super::{Client, Verb, engines};
use crate::output;

/// ENGINE is an engine's id or its name. These call the engine itself, at its public URL.
#[derive(Subcommand)]
pub enum LibraryVerb {
    /// List an engine's stage libraries, and their external files
    List { engine: String },
    /// Turn on a built-in library
    Install { engine: String, library: String },
    /// Turn off a built-in library, or delete a custom one, which is named as in acme@1.2.0
    Uninstall { engine: String, library: String },
    /// Install a custom library from its zip
    Upload { engine: String, zip: PathBuf },
    /// Upload a file that a library's stages need, such as a module, a jar or Geo IP data
    AddFile { engine: String, library: String, file: PathBuf },
    /// Delete a file that was uploaded for a library
    RemoveFile { engine: String, library: String, file: String },
}

impl Verb for LibraryVerb {
    async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let (engine, change, body) = match self {
            Self::List { engine } => (engine, None, Vec::new()),
            Self::Install { engine, library } => (engine, Some(LibraryChange::Install { library }), Vec::new()),
            Self::Uninstall { engine, library } => (engine, Some(LibraryChange::Uninstall { library }), Vec::new()),
            Self::Upload { engine, zip } => (engine, Some(LibraryChange::Upload { file: name(&zip) }), read(&zip)?),
            Self::AddFile { engine, library, file } => {
                (engine, Some(LibraryChange::AddFile { library, file: name(&file) }), read(&file)?)
            }
            Self::RemoveFile { engine, library, file } => {
                (engine, Some(LibraryChange::RemoveFile { library, file }), Vec::new())
            }
        };
        let (id, is_change) = (engines::find(hub, &engine).await?.id, change.is_some());
        let ask = hub.request(Method::POST, &["engines", &id, "tickets"]).json(&Grant::Libraries { change });
        let engine = Client::of_engine(hub.send::<Ticket>(ask).await?)?;
        let libraries: Vec<StageLibrary> = match is_change {
            true => engine.send(engine.upload(&["libraries"], body).timeout(super::client::LONG_TIMEOUT)).await?,
            false => engine.get(&["libraries"]).await?,
        };
        if json { Ok(output::json(&libraries)?) } else { table(&libraries) }
    }
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = || format!("cannot read {}", path.display());
    let size = std::fs::metadata(path).with_context(unreadable)?.len();
    ensure!(
        size <= MAX_UPLOAD_BYTES as u64,
        "{} is over the {} MiB that an engine takes",
        path.display(),
        MAX_UPLOAD_BYTES >> 20
    );
    std::fs::read(path).with_context(unreadable)
}

fn table(libraries: &[StageLibrary]) -> Result<()> {
    let row = |library: &StageLibrary| {
        let state = if library.is_installed { "installed" } else { "not installed" };
        let files: Vec<_> = library.files.iter().map(|file| file.name.as_str()).collect();
        let note = library.obstacle.clone().unwrap_or_default();
        [library.name.clone(), state.to_owned(), library.stages.len().to_string(), files.join(", "), note]
    };
    Ok(output::table(["LIBRARY", "STATE", "STAGES", "FILES", "NOTE"], libraries.iter().map(row))?)
}
