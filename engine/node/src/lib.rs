//! An engine process: its HTTP API, its link to the hub and its local store.

mod api;
mod data_dir;
mod driver;
mod link;
mod secrets;
mod supervisor;
mod trust;

use std::path::PathBuf;
use std::sync::Arc;

use millrace_protocol::EngineProfile;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use url::Url;

pub use driver::Driver;

use crate::data_dir::DataDir;
use crate::trust::Trust;

pub struct EngineConfig {
    /// An `http` or `https` URL.
    pub hub: Url,
    pub token: String,
    pub name: String,
    pub labels: Vec<String>,
    /// Where browsers reach this engine.
    pub public_url: String,
    pub data_dir: PathBuf,
    /// What the `runtime:` functions read.
    pub resources_dir: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error("cannot use the data folder {}: {reason}; choose another with --data-dir", path.display())]
    DataDir { path: PathBuf, reason: String },
    #[error("the hub refused this engine: {0}")]
    Refused(String),
    #[error("cannot set up the HTTP client: {0}")]
    Client(reqwest::Error),
    #[error("the engine's HTTP server failed: {0}")]
    Serve(std::io::Error),
}

/// What the API, the link and the runs share.
struct Engine {
    hub: Url,
    token: String,
    profile: EngineProfile,
    data_dir: DataDir,
    resources_dir: PathBuf,
    driver: Arc<dyn Driver>,
    trust: Trust,
    http: reqwest::Client,
}

impl Engine {
    /// A route of the hub's API. The hub may be served under a path.
    fn hub_route(&self, path: &str) -> String {
        format!("{}{}{path}", self.hub.as_str().trim_end_matches('/'), millrace_protocol::API)
    }
}

/// Serves browsers and follows the hub until `shutdown`, or until the hub refuses this engine. Runs are closed cleanly
/// either way, and resume when the engine is back.
pub async fn serve(
    config: EngineConfig,
    driver: Arc<dyn Driver>,
    listener: TcpListener,
    shutdown: CancellationToken,
) -> Result<(), EngineError> {
    let EngineConfig { hub, token, name, labels, public_url, data_dir, resources_dir } = config;
    let version = env!("CARGO_PKG_VERSION").to_owned();
    let engine = Arc::new(Engine {
        hub,
        token,
        profile: EngineProfile {
            name,
            version,
            public_url,
            labels,
            libraries: driver.libraries(),
            engine_type: driver.engine_type(),
        },
        data_dir: DataDir::open(&data_dir)?,
        resources_dir,
        driver,
        trust: Trust::default(),
        // The link takes no proxy either, and a token must not reach one by accident.
        http: reqwest::Client::builder().no_proxy().build().map_err(EngineError::Client)?,
    });
    let server = axum::serve(listener, api::router(engine.clone()));
    tokio::select! {
        followed = link::follow(engine, shutdown) => followed,
        Err(error) = server => Err(EngineError::Serve(error)),
    }
}
