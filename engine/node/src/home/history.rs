//! What ties a local pipeline to one on the hub, and the engine's copies of that one's versions.

use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use millrace_model::Pipeline;
use millrace_protocol::{Version, VersionDetail};
use serde::{Deserialize, Serialize};

use super::folder::Filed;
use super::vault::digest;
use super::{Home, disk};
use crate::api::Refusal;

const FILE: &str = "history.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct History {
    /// Its id on the hub.
    pub pipeline: String,
    /// The version that it was last published as, or got from.
    pub base: Version,
    /// Its files as they were then, packed. It differs from the hub's copy in whose secrets it refers to.
    pub unchanged: Pipeline,
    /// Newest first.
    pub versions: Vec<Version>,
}

impl Home {
    /// Moving stages is a change too, since a version holds their positions.
    pub(super) fn has_changed(&self, filed: &Filed, history: &History) -> bool {
        self.folder.packed(filed).ok().is_none_or(|document| document != history.unchanged)
    }

    pub(super) fn history(&self, id: &str) -> io::Result<Option<History>> {
        disk::load(&self.state_of(id).join(FILE))
    }

    pub(super) fn keep_history(&self, id: &str, history: &History) -> io::Result<()> {
        disk::store(&self.state_of(id).join(FILE), history)
    }

    pub fn history_written(&self, id: &str) -> Option<SystemTime> {
        disk::written(&self.state_of(id).join(FILE))
    }

    pub fn version(&self, id: &str, version: &str) -> Result<VersionDetail, Refusal> {
        self.folder.read(id)?;
        disk::load::<Option<_>>(&self.version_file(id, version))?.ok_or_else(|| Refusal::not_found("version"))
    }

    pub(super) fn has_version(&self, id: &str, version: &str) -> bool {
        self.version_file(id, version).exists()
    }

    pub(super) fn keep_version(&self, id: &str, detail: &VersionDetail) -> io::Result<()> {
        disk::store(&self.version_file(id, &detail.version.id), detail)
    }

    /// Newest first.
    pub fn versions(&self, id: &str) -> Result<Vec<Version>, Refusal> {
        self.folder.read(id)?;
        Ok(self.history(id)?.map(|history| history.versions).unwrap_or_default())
    }

    /// A version's id comes over the network, so it is never trusted to be a plain name.
    fn version_file(&self, id: &str, version: &str) -> PathBuf {
        self.state_of(id).join("versions").join(format!("{}.json", &digest(version)[..32]))
    }
}
