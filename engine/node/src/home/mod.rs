//! An engine's Home: pipelines of its own, which its administrator designs and runs with no hub, and may publish to one.

mod account;
mod disk;
mod exchange;
mod folder;
mod history;
mod hub_user;
mod ids;
pub mod pipelines;
pub mod publishing;
pub mod runs;
mod vault;
pub mod views;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use millrace_model::Pipeline;

pub use self::account::{Account, SESSION_SECONDS};
pub use self::exchange::{export, import};
use self::folder::Folder;
pub use self::hub_user::HubUser;
use self::runs::Runs;
use self::vault::Vault;

/// In the data folder: a folder for each pipeline, with its versions and its runs.
const STATE_FOLDER: &str = "local";
/// In the data folder: where the command line finds the engine.
const URL_FILE: &str = "url";

pub struct Home {
    pub account: Account,
    pub folder: Folder,
    pub vault: Vault,
    pub runs: Runs,
    pub hub_user: HubUser,
    /// By id.
    pub samples: Vec<(String, Pipeline)>,
    state: PathBuf,
    /// Held while a pipeline's file is compared and replaced, or its run is started.
    editing: Mutex<()>,
    /// Held while the hub is asked, so that two clicks publish one version.
    publishing: tokio::sync::Mutex<()>,
}

impl Home {
    pub fn open(
        data_dir: &Path,
        pipelines_dir: &Path,
        url: &str,
        samples: Vec<(String, Pipeline)>,
    ) -> io::Result<Self> {
        disk::write_private(&data_dir.join(URL_FILE), format!("{url}\n").as_bytes())?;
        Ok(Self {
            account: Account::open(data_dir)?,
            folder: Folder::open(pipelines_dir, data_dir.join("trash"))?,
            vault: Vault::open(data_dir)?,
            runs: Runs::default(),
            hub_user: HubUser::open(data_dir)?,
            samples,
            state: data_dir.join(STATE_FOLDER),
            editing: Mutex::default(),
            publishing: tokio::sync::Mutex::default(),
        })
    }

    /// `id` must be one that the folder has given or accepted, and so a plain name.
    fn state_of(&self, id: &str) -> PathBuf {
        self.state.join(id)
    }
}
