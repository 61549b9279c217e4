//! An engine process: its HTTP API, its link to the hub and its local store.

mod api;
mod data_dir;
mod driver;
mod link;
mod logbook;
mod replays;
mod secrets;
mod supervisor;
mod troubles;
mod trust;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::serve::Listener;
use millrace_libraries::{Libraries, LibraryError, Policy};
use millrace_model::Pipeline;
use millrace_protocol::EngineProfile;
use millrace_runtime::{Bounds, Courier, Credentials, Facts, Launch};
use millrace_telemetry::Meter;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

pub use driver::Driver;
pub use logbook::Logbook;

use crate::data_dir::DataDir;
use crate::link::Hubs;
use crate::replays::Replays;
use crate::supervisor::HeldRuns;
use crate::troubles::Watches;
use crate::trust::Trust;

pub struct EngineConfig {
    /// The `http` or `https` URLs of one or more hubs that share a database.
    pub hubs: Vec<Url>,
    pub token: String,
    pub name: String,
    pub labels: Vec<String>,
    /// Where browsers reach this engine.
    pub public_url: String,
    pub data_dir: PathBuf,
    /// What the `runtime:` functions read.
    pub resources_dir: PathBuf,
    /// If there are any, pipelines can use no other folders.
    pub allowed_folders: Vec<PathBuf>,
    /// What pipelines cannot use, beside data folders, the resources and the credentials' files.
    pub denied_paths: Vec<PathBuf>,
    pub credentials: Credentials,
    pub libraries: Policy,
    /// What the engines of a fleet encrypt their stages' memory with, on its way through the hub.
    pub state_key: Option<String>,
    /// The process gives its layer to `tracing`.
    pub logbook: Logbook,
    /// Opens `/metrics` to whoever has it.
    pub metrics_token: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("cannot use the data folder {}: {reason}; choose another with --data-dir", path.display())]
    DataDir { path: PathBuf, reason: String },
    #[error("cannot tell where an allowed or denied path leads: {0}")]
    Bounds(std::io::Error),
    #[error("{0}")]
    Libraries(#[from] LibraryError),
    #[error("an engine needs a hub; name one with --hub")]
    NoHub,
    #[error("the hub refused this engine: {0}")]
    Refused(String),
    #[error("cannot set up the HTTP client: {0}")]
    Client(reqwest::Error),
    #[error("the engine's HTTP server failed: {0}")]
    Serve(std::io::Error),
}

/// What the API, the link and the runs share.
struct Engine {
    hubs: Hubs,
    token: String,
    /// When it changes, the link is opened anew to say so.
    profile: watch::Sender<EngineProfile>,
    data_dir: DataDir,
    resources_dir: PathBuf,
    bounds: Bounds,
    credentials: Credentials,
    libraries: Mutex<Libraries>,
    external_dir: PathBuf,
    driver: Mutex<Arc<dyn Driver>>,
    trust: Trust,
    runs: HeldRuns,
    watches: Watches,
    replays: Replays,
    logbook: Logbook,
    courier: Courier,
    vitals: Meter,
    metrics_token: Option<String>,
    http: reqwest::Client,
}

impl Engine {
    fn driver(&self) -> Arc<dyn Driver> {
        lock(&self.driver).clone()
    }

    fn launch(&self, pipeline: Pipeline, facts: Facts) -> Launch {
        let (engine_id, resources_dir) = (self.trust.engine_id(), Some(self.resources_dir.clone()));
        let (base_dir, bounds, credentials) = (self.data_dir.files(), self.bounds.clone(), self.credentials.clone());
        let (facts, external_dir) = (Facts { engine_id, resources_dir, ..facts }, Some(self.external_dir.clone()));
        Launch { pipeline, facts, base_dir, bounds, credentials, external_dir, hides_records: false }
    }
}

/// Serves browsers and follows the hub until `shutdown`, or until the hub refuses this engine. Either way the runs' files
/// are closed.
pub async fn serve(
    config: EngineConfig,
    driver: Arc<dyn Driver>,
    listener: impl Listener<Addr = SocketAddr>,
    shutdown: CancellationToken,
) -> Result<(), EngineError> {
    let EngineConfig {
        hubs,
        state_key,
        token,
        name,
        labels,
        public_url,
        data_dir,
        resources_dir,
        allowed_folders,
        mut denied_paths,
        credentials,
        libraries,
        metrics_token,
        logbook,
    } = config;
    let version = env!("CARGO_PKG_VERSION").to_owned();
    let data_dir = DataDir::open(&data_dir)?;
    denied_paths.extend(credentials.files().chain([resources_dir.clone()]));
    let bounds = Bounds::new(&data_dir.files(), &allowed_folders, &denied_paths).map_err(EngineError::Bounds)?;
    let libraries = Libraries::open(&data_dir.libraries(), libraries)?;
    let driver = driver.offering(libraries.registry());
    let engine = Arc::new(Engine {
        hubs: Hubs::new(hubs).ok_or(EngineError::NoHub)?,
        token,
        profile: watch::Sender::new(EngineProfile {
            name,
            version,
            public_url,
            labels,
            libraries: driver.libraries(),
            engine_type: driver.engine_type(),
        }),
        data_dir,
        resources_dir,
        bounds,
        credentials,
        external_dir: libraries.external_dir(),
        libraries: Mutex::new(libraries),
        driver: Mutex::new(driver),
        trust: Trust::default(),
        runs: HeldRuns::default(),
        watches: Watches::default(),
        replays: Replays::default(),
        logbook,
        courier: state_key.as_deref().map(Courier::with_key).unwrap_or_default(),
        vitals: Meter::new(),
        metrics_token,
        // The link takes no proxy either, and a token must not reach one by accident.
        http: reqwest::Client::builder().no_proxy().build().map_err(EngineError::Client)?,
    });
    engine.data_dir.jobs().iter().for_each(|job| engine.keep_watch_on(job));
    replays::resume_all(&engine);
    let server = axum::serve(listener, api::router(engine.clone()));
    let ended = tokio::select! {
        followed = link::follow(engine.clone(), shutdown) => followed,
        Err(error) = server => Err(EngineError::Serve(error)),
    };
    engine.replays.pause_all().await;
    ended
}

/// A panic in one task must not take what others share with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
