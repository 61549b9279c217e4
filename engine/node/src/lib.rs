//! An engine process: its HTTP API, its link to a hub if it has one, and its own Home.

mod api;
mod data_dir;
mod driver;
mod home;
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

use axum::Router;
use axum::serve::Listener;
use millrace_libraries::{Libraries, LibraryError, Policy};
use millrace_model::Pipeline;
use millrace_protocol::{EngineProfile, Named};
use millrace_runtime::{Bounds, Courier, Credentials, Facts, Launch};
use millrace_telemetry::Meter;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use url::Url;

pub use driver::Driver;
pub use logbook::Logbook;

use crate::data_dir::DataDir;
use crate::home::Home;
use crate::link::Hubs;
use crate::replays::Replays;
use crate::supervisor::HeldRuns;
use crate::troubles::Watches;
use crate::trust::{OwnTickets, Trust};

/// The id by which its own pages know the engine.
const OWN_ID: &str = "this";

pub struct Registration {
    /// The `http` or `https` URLs of one or more hubs that share a database.
    pub hubs: Vec<Url>,
    pub token: String,
}

pub struct EngineConfig {
    /// Without one, it has only its own pipelines.
    pub registration: Option<Registration>,
    pub name: String,
    pub labels: Vec<String>,
    /// Where browsers reach this engine.
    pub public_url: String,
    pub data_dir: PathBuf,
    /// Where the files of its own pipelines are.
    pub pipelines_dir: PathBuf,
    /// What a new one of those can start from, by id.
    pub samples: Vec<(String, Pipeline)>,
    /// The browser application.
    pub pages: Router,
    /// Called once it is ready, with the code that creates its administrator if it has none yet.
    pub announce: Box<dyn FnOnce(Option<String>) + Send>,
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
    #[error("cannot open the engine's own pipelines: {0}")]
    Home(std::io::Error),
    #[error("the hub refused this engine: {0}")]
    Refused(String),
    #[error("cannot set up the HTTP client: {0}")]
    Client(reqwest::Error),
    #[error("the engine's HTTP server failed: {0}")]
    Serve(std::io::Error),
}

/// What the API, the link and the runs share.
struct Engine {
    hubs: Option<Hubs>,
    home: Home,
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
    own_tickets: OwnTickets,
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

    fn as_named(&self) -> Named {
        Named { id: OWN_ID.to_owned(), name: self.profile.borrow().name.clone() }
    }

    fn launch(&self, pipeline: Pipeline, facts: Facts) -> Launch {
        let (engine_id, resources_dir) = (self.trust.engine_id(), Some(self.resources_dir.clone()));
        let (base_dir, bounds, credentials) = (self.data_dir.files(), self.bounds.clone(), self.credentials.clone());
        let (facts, external_dir) = (Facts { engine_id, resources_dir, ..facts }, Some(self.external_dir.clone()));
        Launch { pipeline, facts, base_dir, bounds, credentials, external_dir, hides_records: false }
    }
}

/// Serves browsers and follows any hub until `shutdown`, or until that refuses this engine. Either way the runs' files
/// are closed.
pub async fn serve(
    config: EngineConfig,
    driver: Arc<dyn Driver>,
    listener: impl Listener<Addr = SocketAddr>,
    shutdown: CancellationToken,
) -> Result<(), EngineError> {
    let EngineConfig {
        registration,
        state_key,
        name,
        labels,
        public_url,
        data_dir: data_path,
        pipelines_dir,
        samples,
        pages,
        announce,
        resources_dir,
        allowed_folders,
        mut denied_paths,
        credentials,
        libraries,
        metrics_token,
        logbook,
    } = config;
    let version = env!("CARGO_PKG_VERSION").to_owned();
    let data_dir = DataDir::open(&data_path)?;
    let home = Home::open(data_dir.root(), &pipelines_dir, &public_url, samples).map_err(EngineError::Home)?;
    denied_paths.extend(credentials.files().chain([resources_dir.clone()]));
    let bounds = Bounds::new(&data_dir.files(), &allowed_folders, &denied_paths).map_err(EngineError::Bounds)?;
    let libraries = Libraries::open(&data_dir.libraries(), libraries)?;
    let driver = driver.offering(libraries.registry());
    let engine = Arc::new(Engine {
        hubs: registration.and_then(Hubs::new),
        home,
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
        own_tickets: OwnTickets::new().map_err(EngineError::Home)?,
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
    home::runs::resume_all(&engine);
    announce(engine.home.account.setup_code());
    let server = axum::serve(listener, api::router(engine.clone(), pages));
    let ended = tokio::select! {
        followed = link::follow(engine.clone(), shutdown) => followed,
        Err(error) = server => Err(EngineError::Serve(error)),
    };
    tokio::join!(engine.replays.pause_all(), engine.home.runs.pause_all());
    ended
}

/// A panic in one task must not take what others share with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
