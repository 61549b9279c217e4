//! An engine's stage libraries: the built-in ones that are on, custom ones, and the files that are uploaded for them.
//!
//! In its folder, `switches.json` has what was installed or uninstalled, `custom/NAME@VERSION` is an unpacked custom
//! library, and `external/LIBRARY` has a library's files.

mod archive;
mod custom;
mod files;
mod manifest;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use millrace_protocol::{LibraryChange, StageLibrary};
use millrace_stage::{Entry, Registry, SetEngine};

pub use self::custom::CustomLibrary;

/// A hub stores a hundred names of libraries for an engine.
const MAX_CUSTOM_LIBRARIES: usize = 60;
const SWITCHES_FILE: &str = "switches.json";

/// What the engine's operator has decided.
#[derive(Clone, Default)]
pub struct Policy {
    pub built_in: Vec<Entry>,
    /// What compiles them, unless they work on records.
    pub set_engine: Option<Arc<dyn SetEngine>>,
    /// The libraries that run programs on the host. They start off.
    pub unconfined: Vec<String>,
    /// Those that are on whatever is asked.
    pub pinned: Vec<String>,
    /// Pipelines are confined to some folders, so only the operator can turn on an unconfined library.
    pub is_confined: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    #[error("{0}")]
    NotFound(String),
    /// The cause and the remedy.
    #[error("{0}")]
    Refused(String),
    #[error("The engine cannot use its folder of libraries: {0}.")]
    Disk(#[from] io::Error),
}

type Result<T> = std::result::Result<T, LibraryError>;

pub struct Libraries {
    folder: PathBuf,
    policy: Policy,
    switches: BTreeMap<String, bool>,
    /// By folder. One that no longer loads is listed with the reason, and does not keep the engine from starting.
    custom: BTreeMap<String, std::result::Result<CustomLibrary, String>>,
}

impl Libraries {
    pub fn open(folder: &Path, policy: Policy) -> Result<Self> {
        fs::create_dir_all(folder.join("custom"))?;
        let switches = match fs::read(folder.join(SWITCHES_FILE)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => BTreeMap::new(),
            read => serde_json::from_slice(&read?).map_err(|_| {
                LibraryError::Refused(format!("libraries/{SWITCHES_FILE} is damaged. Delete it for the defaults."))
            })?,
        };
        let mut custom = BTreeMap::new();
        for entry in fs::read_dir(folder.join("custom"))? {
            let (entry, built_in) = (entry?, &policy.built_in);
            custom
                .insert(entry.file_name().to_string_lossy().into_owned(), CustomLibrary::read(&entry.path(), built_in));
        }
        Ok(Self { folder: folder.to_owned(), policy, switches, custom })
    }

    pub fn registry(&self) -> Registry {
        let custom = self.custom.values().flatten().flat_map(|library| &library.stages);
        let all = self.policy.built_in.iter().chain(custom).cloned();
        let registry = Registry::with_installed(all, |name| self.is_installed(name));
        self.policy.set_engine.iter().cloned().fold(registry, Registry::compiled_by)
    }

    /// It has a folder for each library.
    pub fn external_dir(&self) -> PathBuf {
        self.folder.join("external")
    }

    /// The built-in ones by name, and then the custom ones.
    pub fn list(&self) -> Result<Vec<StageLibrary>> {
        let built_in: BTreeSet<_> = self.policy.built_in.iter().map(|entry| &entry.definition.library).collect();
        built_in.into_iter().chain(self.custom.keys()).map(|name| self.describe(name)).collect()
    }

    /// `body` is the file of an upload.
    pub fn change(&mut self, change: &LibraryChange, body: &[u8]) -> Result<()> {
        match change {
            LibraryChange::Install { library } => match self.describe(library)? {
                StageLibrary { obstacle: Some(obstacle), .. } => Err(LibraryError::Refused(obstacle)),
                StageLibrary { is_custom: true, .. } => Ok(()),
                StageLibrary { .. } => self.switch(library, true),
            },
            LibraryChange::Uninstall { library } => self.uninstall(library),
            LibraryChange::Upload { .. } => self.upload(body),
            LibraryChange::AddFile { library, file } => files::add(&self.files_of(library)?, file, body),
            LibraryChange::RemoveFile { library, file } => files::remove(&self.files_of(library)?, file),
        }
    }

    fn is_installed(&self, name: &str) -> bool {
        let is_on = || self.switches.get(name).copied().unwrap_or(!self.is_unconfined(name));
        self.is_pinned(name) || (self.obstacle(name).is_none() && (self.custom.contains_key(name) || is_on()))
    }

    fn is_pinned(&self, name: &str) -> bool {
        self.policy.pinned.iter().any(|pinned| pinned == name)
    }

    fn is_unconfined(&self, name: &str) -> bool {
        self.policy.unconfined.iter().any(|unconfined| unconfined == name)
    }

    fn obstacle(&self, name: &str) -> Option<String> {
        match self.custom.get(name) {
            Some(Ok(custom)) => self.unmet_need(custom),
            Some(Err(reason)) => Some(reason.clone()),
            None => (self.policy.is_confined && self.is_unconfined(name) && !self.is_pinned(name)).then(|| {
                let cause =
                    "This engine confines pipelines to some folders, and this library's programs could leave them";
                format!("{cause}. Its operator can start it with --install {name}.")
            }),
        }
    }

    fn unmet_need(&self, custom: &CustomLibrary) -> Option<String> {
        let need = custom.needs.iter().find(|need| !self.is_installed(need))?;
        Some(format!("Its scripts need the library {need}. Install that first."))
    }

    fn describe(&self, name: &str) -> Result<StageLibrary> {
        let custom = self.custom.values().flatten().flat_map(|library| &library.stages);
        let definitions = self.policy.built_in.iter().chain(custom).map(|entry| &entry.definition);
        let stages: Vec<_> = definitions.filter(|definition| definition.library == name).collect();
        let is_custom = self.custom.contains_key(name);
        if stages.is_empty() && !is_custom {
            return Err(LibraryError::NotFound(format!("This engine has no library {name}.")));
        }
        Ok(StageLibrary {
            name: name.to_owned(),
            is_custom,
            is_installed: self.is_installed(name),
            is_unconfined: self.is_unconfined(name),
            obstacle: self.obstacle(name),
            stages: stages.iter().map(|stage| stage.label.clone()).collect(),
            external: stages.iter().map(|stage| &stage.external).find(|it| !it.is_empty()).cloned().unwrap_or_default(),
            files: files::list(&self.external_dir().join(name))?,
        })
    }

    fn files_of(&self, library: &str) -> Result<PathBuf> {
        match self.describe(library)?.external.is_empty() {
            true => Err(LibraryError::Refused(format!("The stages of {library} use no uploaded files."))),
            false => Ok(self.external_dir().join(library)),
        }
    }

    fn switch(&mut self, library: &str, is_on: bool) -> Result<()> {
        let mut switches = self.switches.clone();
        switches.insert(library.to_owned(), is_on);
        files::write(&self.folder, SWITCHES_FILE, &serde_json::to_vec_pretty(&switches).map_err(io::Error::from)?)?;
        self.switches = switches;
        Ok(())
    }

    fn uninstall(&mut self, library: &str) -> Result<()> {
        if self.describe(library)?.is_custom {
            fs::remove_dir_all(self.folder.join("custom").join(library))?;
            self.custom.remove(library);
            return Ok(());
        }
        if self.is_pinned(library) {
            return Err(LibraryError::Refused(format!("The engine's command line names {library}, so it stays.")));
        }
        match self.custom.values().flatten().find(|custom| custom.needs.contains(library)) {
            Some(custom) => Err(LibraryError::Refused(format!("{} needs it. Uninstall that first.", custom.name))),
            None => self.switch(library, false),
        }
    }

    fn upload(&mut self, zip: &[u8]) -> Result<()> {
        let scratch = tempfile::tempdir_in(&self.folder)?;
        let unpacked = archive::unpack(zip, scratch.path())?;
        let library = CustomLibrary::read(&unpacked, &self.policy.built_in).map_err(LibraryError::Refused)?;
        let (name, home) = (&library.name, self.folder.join("custom").join(&library.name));
        // A version means one thing on every engine, and to the jobs that run with it.
        let taken = || format!("{name} is installed already. Give the library a new version, or uninstall that one.");
        let full = || format!("An engine holds {MAX_CUSTOM_LIBRARIES} custom libraries. Uninstall an old version.");
        let refusal = self.custom.contains_key(name).then(taken).or_else(|| self.unmet_need(&library));
        if let Some(refusal) = refusal.or_else(|| (self.custom.len() >= MAX_CUSTOM_LIBRARIES).then(full)) {
            return Err(LibraryError::Refused(refusal));
        }
        fs::rename(unpacked, &home)?;
        self.custom.insert(name.clone(), CustomLibrary::read(&home, &self.policy.built_in));
        Ok(())
    }
}
