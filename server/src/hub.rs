//! The hub as a whole: opening it, and what the process that hosts it can ask of it.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use tokio_util::sync::CancellationToken;

use crate::data_dir::DataDir;
use crate::events::Feed;
use crate::http::Sockets;
use crate::keys::Keys;
use crate::metrics::{self, InfluxConfig, Recorder};
use crate::peers::Peers;
use crate::secrets::Vault;
use crate::security::{Throttle, installation};
use crate::store::{Actor, Store};
use crate::subscriptions::{self, Outbound, OutboundConfig};
use crate::{StartError, SystemEngine, engines, http, logs, secrets, text, upkeep};

#[derive(Clone)]
pub struct HubConfig {
    /// Holds the keys, the first tokens and, unless `database` is given, the database.
    pub data_dir: PathBuf,
    /// A `postgres://`, `mysql://`, `mariadb://` or `sqlite://` URL.
    pub database: Option<String>,
    /// Where browsers reach the hub. Links use the first; if that is `https`, cookies are marked `Secure`.
    pub origins: Vec<String>,
    /// The reverse proxies whose `X-Forwarded-For` is believed.
    pub proxies: Vec<IpAddr>,
    /// Tells this hub from others on the same database, in their own metrics.
    pub name: String,
    /// Where history is kept, if not in the database.
    pub influx: Option<InfluxConfig>,
    /// Replaces the keys as the hub opens, and seals every secret anew. No other hub may be running.
    pub rotate_key: bool,
    pub outbound: OutboundConfig,
}

/// A handle on an open hub. Serve its [`router`](Self::router) while [`run`](Self::run) is running.
#[derive(Clone)]
pub struct Hub {
    pub(crate) store: Store,
    pub(crate) keys: Arc<Keys>,
    pub(crate) vault: Vault,
    pub(crate) system: Arc<dyn SystemEngine>,
    /// Never empty.
    pub(crate) origins: Arc<[String]>,
    pub(crate) proxies: Arc<[IpAddr]>,
    pub(crate) feed: Arc<Feed>,
    pub(crate) peers: Arc<Peers>,
    pub(crate) intake: Arc<engines::Intake>,
    pub(crate) logs: Arc<logs::Intake>,
    pub(crate) history: Arc<Recorder>,
    pub(crate) sockets: Sockets,
    pub(crate) throttle: Arc<Throttle>,
    pub(crate) outbound: Arc<Outbound>,
    /// The first administrator, for whom the hosting process acts.
    pub(crate) founder: Actor,
    data_dir: DataDir,
}

impl Hub {
    /// Creates or upgrades the data folder and the database. On return, `admin.token` is in the folder.
    pub async fn open(config: HubConfig, system: Arc<dyn SystemEngine>) -> Result<Self, StartError> {
        let origins = parse_origins(&config.origins)?;
        let outbound = Arc::new(Outbound::new(&config.outbound)?);
        let data_dir = DataDir::create(config.data_dir)?;
        data_dir.touch(millrace_model::PRIVATE_MARK)?;
        let store = Store::open(config.database.as_deref(), &data_dir).await?;
        let keys = Arc::new(secrets::open_keys(&store, &data_dir, config.rotate_key).await?);
        let founder = installation::establish(&store, &data_dir).await?;
        let history = Arc::new(Recorder::new(&config.name, config.influx, store.now().await?)?);
        let peers = Peers::join(&store, &founder, &keys.id, origins.clone()).await?;
        Ok(Self {
            peers: Arc::new(peers.ok_or_else(|| Keys::mismatch(&data_dir))?),
            proxies: config.proxies.into(),
            intake: Arc::default(),
            feed: Arc::new(Feed::open(&store).await?),
            vault: Vault::new(keys.clone(), system.clone()),
            logs: Arc::default(),
            sockets: Sockets::default(),
            throttle: Arc::default(),
            outbound,
            history,
            store,
            keys,
            system,
            origins,
            founder,
            data_dir,
        })
    }

    /// Whether browsers reach it over HTTPS.
    pub fn is_secure(&self) -> bool {
        self.origins[0].starts_with("https:")
    }

    /// `/healthz` and everything under `/api`. It has no fallback, so it merges with the site's router.
    pub fn router(&self) -> Router {
        http::router(self)
    }

    /// Places jobs, delivers updates, webhooks and mail, and prunes until `shutdown`. Then it closes the WebSockets.
    pub async fn run(&self, shutdown: CancellationToken) {
        tokio::join!(
            self.feed.deliver(self, &shutdown),
            self.intake.run(self, &shutdown),
            engines::keep_watch(self, &shutdown),
            self.logs.store_all(&self.store, &shutdown),
            upkeep::reconcile(self, &shutdown),
            upkeep::prune(self, &shutdown),
            metrics::run(self, &shutdown),
            crate::templates::tend(self, &shutdown),
            subscriptions::deliver(self, &shutdown),
        );
        self.sockets.close_all().await;
        self.peers.leave(&self.store).await;
        metrics::flush(self).await;
    }

    /// The link at which the first administrator chooses a password, until one is chosen.
    pub async fn setup_link(&self) -> Result<Option<String>, StartError> {
        let code = installation::setup_code(&self.store.read(&self.founder).await?, &self.keys).await?;
        Ok(code.map(|code| format!("{}/setup#{code}", self.origins[0])))
    }

    /// Forgets the first administrator's password and sessions, so that there is a setup link again.
    pub async fn reset_admin_password(&self) -> Result<(), StartError> {
        Ok(self.store.write(&self.founder, async |tx| installation::reopen_setup(tx).await).await?)
    }

    /// The origins of the registered engines, which a page must be allowed to call.
    pub async fn engine_origins(&self) -> Vec<String> {
        engines::origins(&self.store).await.unwrap_or_else(|error| {
            tracing::error!(%error, "cannot list the engines' origins");
            Vec::new()
        })
    }

    /// The token for an engine that the hub's own process starts. It stays the same until it is revoked.
    pub async fn local_engine_token(&self) -> Result<String, StartError> {
        installation::local_engine_token(&self.store, &self.founder, &self.data_dir).await
    }
}

fn parse_origins(given: &[String]) -> Result<Arc<[String]>, StartError> {
    if given.is_empty() {
        return Err(StartError::NoOrigin);
    }
    given.iter().map(|url| text::origin(url).ok_or(StartError::BadOrigin)).collect()
}
